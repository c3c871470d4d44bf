"""The one gate in front of every route: sign-in, roles, CSRF protection, read-only mode, and safe headers."""

import time
from contextlib import suppress

from flask import Flask, Response, current_app, g, request, session
from flask_wtf import CSRFProtect

from queues.auth.people import Pass, Person
from queues.errors import Forbidden, Problem, Unauthenticated
from queues.model.role import Role
from queues.operations.uploads import MAX_IMPORT_BYTES
from queues.web.context import deck, require
from queues.web.proxy import PROXY_USER

PUBLIC = {
    "static",
    "api.health",
    "signin.form",
    "signin.submit",
    "signin.to_provider",
    "signin.from_provider",
}
NOT_CHANGES = {"signin.submit", "signin.leave"}
UNMASKED = {"api.raw", "api.export"}
UPLOADS = {"actions.upload", "api.import_"}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def install(app: Flask) -> None:
    # The token is proof enough. The referrer would fail behind a proxy that changes the host.
    app.config.update(WTF_CSRF_CHECK_DEFAULT=False, WTF_CSRF_TIME_LIMIT=None, WTF_CSRF_SSL_STRICT=False)
    CSRFProtect(app)
    app.before_request(_admit)
    app.after_request(_protect)


def sign_in(pass_: Pass, seconds: float) -> None:
    session.update(user=pass_.user, nonce=pass_.nonce, until=time.time() + seconds)
    session.permanent = True


def _admit() -> None:
    if request.endpoint is None:
        # The answer is an error either way. Knowing who asks only gives its page the navigation.
        with suppress(Problem):
            g.person = _identify(None)
    if request.endpoint in (None, "static"):
        return
    header = request.authorization
    bearer = (
        (header.token or "")
        if header and header.type == "bearer" and request.endpoint not in PUBLIC
        else None
    )
    changes = request.method not in ("GET", "HEAD", "OPTIONS")
    if request.endpoint not in PUBLIC:
        g.person = _identify(bearer)
        if request.endpoint in UNMASKED or request.blueprint == "people":
            require(Role.ADMIN)
    if changes and request.endpoint not in NOT_CHANGES:
        require(Role.OPERATOR)
        if deck().settings.read_only:
            raise Forbidden("qdeck is in read-only mode.")
    if request.endpoint in UPLOADS:
        request.max_content_length = MAX_IMPORT_BYTES
    # Another site can make a browser send its cookie, or pass its proxy, but never send a bearer token.
    if changes and bearer is None:
        current_app.extensions["csrf"].protect()


def _identify(bearer: str | None) -> Person:
    people = deck().people
    if bearer is not None:
        return people.with_bearer(bearer, request.remote_addr or "")
    if name := request.environ.get(PROXY_USER):
        return people.from_proxy(name)
    if session.get("until", 0) > time.time() and (
        person := people.with_pass(Pass(session["user"], session["nonce"]))
    ):
        return person
    raise Unauthenticated("Sign in, or send a token as `Authorization: Bearer`.")


def _protect(response: Response) -> Response:
    response.headers.update(HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response
