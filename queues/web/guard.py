"""The one gate in front of every route: sign-in, CSRF protection, read-only mode, and safe headers."""

import hmac

from flask import Flask, Response, current_app, g, request, session
from flask_wtf import CSRFProtect

from queues.errors import Forbidden, Unauthenticated
from queues.operations.transfer import MAX_IMPORT_BYTES
from queues.web.context import deck

PUBLIC = {"static", "api.health", "signin.form", "signin.submit"}
NOT_CHANGES = {"signin.submit", "signin.leave"}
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
    app.config.update(WTF_CSRF_CHECK_DEFAULT=False, WTF_CSRF_TIME_LIMIT=None)
    CSRFProtect(app)
    app.before_request(_admit)
    app.after_request(_protect)


def is_token(given: str) -> bool:
    return hmac.compare_digest(given.strip().encode(), deck().token.encode())


def sign_in() -> None:
    session["pass"] = _pass()
    session.permanent = True


def _pass() -> str:
    """What a signed-in cookie holds. It depends on the token, so a new token signs everybody out."""
    return hmac.new(current_app.config["SECRET_KEY"].encode(), deck().token.encode(), "sha256").hexdigest()


def _admit() -> None:
    if request.endpoint is None or request.endpoint == "static":
        return
    header = request.authorization
    bearer = header.token or "" if header and header.type == "bearer" else None
    if request.endpoint in PUBLIC:
        bearer = None
    elif bearer is not None:
        if not is_token(bearer):
            raise Unauthenticated("The token is wrong.")
        g.actor = "admin (API)"
    elif hmac.compare_digest(session.get("pass", ""), _pass()):
        g.actor = "admin"
    else:
        raise Unauthenticated("Sign in, or send the token as `Authorization: Bearer`.")
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        if request.endpoint in UPLOADS:
            request.max_content_length = MAX_IMPORT_BYTES
        # Another site can make a browser send its cookie, but never a bearer token.
        if bearer is None:
            current_app.extensions["csrf"].protect()
        if deck().settings.read_only and request.endpoint not in NOT_CHANGES:
            raise Forbidden("qdeck is in read-only mode.")


def _protect(response: Response) -> Response:
    response.headers.update(HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response
