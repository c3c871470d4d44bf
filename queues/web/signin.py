"""Signing in and out: by token, by name and password, or through OpenID Connect."""

import re

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from queues.errors import Problem
from queues.web import guard, provider
from queues.web.context import deck

OWN_SIGN_IN = 30 * 86400
PROVIDER_SIGN_IN = 12 * 3600
"""Short, since qdeck does not hear when the provider drops somebody."""

blueprint = Blueprint("signin", __name__)


@blueprint.errorhandler(Problem)
def show_on_the_form(problem: Problem) -> ResponseReturnValue:
    if "person" in g:
        return render_template("error.html", text=f"You are still signed in. {problem}", status=400), 400
    return render_template("signin.html", error=problem), problem.status


@blueprint.get("/signin")
def form() -> ResponseReturnValue:
    if "token" in request.args:
        return _try("", request.args["token"])
    return render_template("signin.html")


@blueprint.post("/signin")
def submit() -> ResponseReturnValue:
    return _try(request.form.get("name", ""), request.form.get("secret", ""))


@blueprint.get("/signin/provider")
def to_provider() -> ResponseReturnValue:
    return redirect(provider.begin(request.args.get("next", "")[:1000]))


@blueprint.get("/signin/callback")
def from_provider() -> ResponseReturnValue:
    answer = provider.finish()
    guard.sign_in(deck().people.identify_from_provider(answer.email, answer.groups), PROVIDER_SIGN_IN)
    return _go_on(answer.wanted)


@blueprint.post("/signout")
def leave() -> ResponseReturnValue:
    guard.sign_out()
    return redirect(url_for("signin.form"))


def _try(name: str, secret: str) -> ResponseReturnValue:
    guard.sign_in(deck().people.identify(name, secret, request.remote_addr or ""), OWN_SIGN_IN)
    return _go_on(request.values.get("next", ""))


def _go_on(wanted: str) -> ResponseReturnValue:
    local = re.fullmatch(r"/(?![/\\])[^\\\x00-\x20]*", wanted)
    return redirect(wanted if local else url_for("pages.overview"))
