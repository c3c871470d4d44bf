"""Living behind a proxy: the public path and scheme, and headers that count only from that proxy."""

from collections.abc import Iterable
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, request
from flask.sessions import SecureCookieSessionInterface
from werkzeug.middleware.proxy_fix import ProxyFix

from queues.config.schema import Settings

PROXY_USER = "qdeck.proxy_user"


def install(app: Flask, settings: Settings) -> None:
    app.wsgi_app = _Mounted(app.wsgi_app, settings)  # type: ignore[method-assign]
    app.session_interface = _Sessions()


class _Mounted:
    def __init__(self, app: WSGIApplication, settings: Settings) -> None:
        self._app, self._proxy, self._public = app, settings.proxy, urlsplit(settings.public_url or "")
        self._forwarded = ProxyFix(self._at_public_url, x_for=1, x_proto=1, x_host=1, x_prefix=1)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not self._proxy or not self._proxy.trusts(environ.get("REMOTE_ADDR")):
            return self._at_public_url(environ, start_response)
        if header := self._proxy.user_header:
            environ[PROXY_USER] = environ.get("HTTP_" + header.upper().replace("-", "_"))
        return self._forwarded(environ, start_response)

    def _at_public_url(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """The proxy may strip the prefix or leave it on."""
        if self._public.scheme == "https":
            environ["wsgi.url_scheme"] = "https"
        if prefix := self._public.path.rstrip("/") or environ.get("SCRIPT_NAME", "").rstrip("/"):
            path = environ.get("PATH_INFO", "")
            environ["SCRIPT_NAME"] = prefix
            environ["PATH_INFO"] = (
                path.removeprefix(prefix) if (path + "/").startswith(prefix + "/") else path
            )
        return self._app(environ, start_response)


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure

    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root or "/"
