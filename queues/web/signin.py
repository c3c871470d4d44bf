"""Signing in and out."""

import re

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from queues.web import guard

blueprint = Blueprint("signin", __name__)


@blueprint.get("/signin")
def form() -> ResponseReturnValue:
    if "token" in request.args:
        return _try(request.args["token"])
    return render_template("signin.html")


@blueprint.post("/signin")
def submit() -> ResponseReturnValue:
    return _try(request.form.get("token", ""))


@blueprint.post("/signout")
def leave() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for("signin.form"))


def _try(token: str) -> ResponseReturnValue:
    if not guard.is_token(token):
        return render_template("signin.html", error="That token is wrong."), 401
    guard.sign_in()
    wanted = request.values.get("next", "")
    local = re.fullmatch(r"/(?![/\\])[^\\\x00-\x20]*", wanted)
    return redirect(wanted if local else url_for("pages.overview"))
