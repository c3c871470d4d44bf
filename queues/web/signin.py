"""Signing in and out: by token, by name and password, or through OpenID Connect."""

import re
from typing import Any

from flask import Blueprint, Flask, current_app, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from queues.config.access import OidcConfig
from queues.errors import NotFound, Problem, Unauthenticated, Unreachable
from queues.web import guard
from queues.web.context import deck

OWN_SIGN_IN = 30 * 86400
PROVIDER_SIGN_IN = 12 * 3600
"""Short, since qdeck does not hear when the provider drops somebody."""

blueprint = Blueprint("signin", __name__)


def install_provider(app: Flask, config: OidcConfig) -> None:
    from authlib.integrations.flask_client import OAuth

    app.extensions["provider"] = OAuth(app).register(
        "provider",
        client_id=config.client_id,
        client_secret=config.client_secret,
        server_metadata_url=f"{config.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": config.scope, "code_challenge_method": "S256", "default_timeout": 10},
    )


@blueprint.errorhandler(Problem)
def show_on_the_form(problem: Problem) -> ResponseReturnValue:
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
    session["next"] = request.args.get("next", "")[:1000]
    public = deck().settings.public_url
    back = f"{public.rstrip('/')}/signin/callback" if public else url_for(".from_provider", _external=True)
    response: ResponseReturnValue = _ask_provider("authorize_redirect", back)
    return response


@blueprint.get("/signin/callback")
def from_provider() -> ResponseReturnValue:
    claims, config = _ask_provider("authorize_access_token").get("userinfo") or {}, deck().settings.oidc
    # Anybody may type an address at some providers, so one that is marked unverified names nobody.
    name = claims.get("email") if claims.get("email_verified") not in (False, "false") else None
    if not config or not isinstance(name, str):
        raise Unauthenticated("The provider gave no verified e-mail address.")
    groups = claims.get(config.groups_claim)
    # Some providers give a single group as text.
    groups = [groups] if isinstance(groups, str) else groups
    guard.sign_in(
        deck().people.sign_in_from_provider(name, groups if isinstance(groups, list) else []),
        PROVIDER_SIGN_IN,
    )
    return _go_on(session.pop("next", ""))


@blueprint.post("/signout")
def leave() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for("signin.form"))


def _try(name: str, secret: str) -> ResponseReturnValue:
    guard.sign_in(deck().people.sign_in(name, secret, request.remote_addr or ""), OWN_SIGN_IN)
    return _go_on(request.values.get("next", ""))


def _go_on(wanted: str) -> ResponseReturnValue:
    local = re.fullmatch(r"/(?![/\\])[^\\\x00-\x20]*", wanted)
    return redirect(wanted if local else url_for("pages.overview"))


def _ask_provider(call: str, *arguments: str) -> Any:
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    if "provider" not in current_app.extensions:
        raise NotFound("Single sign-on is not set up.")
    try:
        return getattr(current_app.extensions["provider"], call)(*arguments)
    except (AuthlibBaseError, JoseError) as error:
        raise Unauthenticated(f"The provider's answer was refused: {str(error.error)[:100]}.") from None
    except OSError:
        raise Unreachable("The sign-in provider cannot be reached.") from None
