"""An OpenID Connect provider on loopback: Authlib's code grant with PKCE, and signed ID tokens."""

import threading
import time
from dataclasses import dataclass

from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, AuthorizationCodeMixin, ClientMixin
from authlib.oauth2.rfc7636 import CodeChallenge
from flask import Flask, request
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey
from werkzeug.serving import make_server

CLIENT_ID, CLIENT_SECRET = "qdeck", "client-secret"
KEY = RSAKey.generate_key(2048, auto_kid=True)


class Client(ClientMixin):
    def get_client_id(self):
        return CLIENT_ID

    def get_allowed_scope(self, scope):
        return scope

    def check_redirect_uri(self, redirect_uri):
        return redirect_uri.endswith("/signin/callback")

    def check_client_secret(self, client_secret):
        return client_secret == CLIENT_SECRET

    def check_endpoint_auth_method(self, method, endpoint):
        return method == "client_secret_basic"

    def check_response_type(self, response_type):
        return response_type == "code"

    def check_grant_type(self, grant_type):
        return grant_type == "authorization_code"


@dataclass(frozen=True)
class Code(AuthorizationCodeMixin):
    code: str
    redirect_uri: str
    scope: str
    code_challenge: str
    code_challenge_method: str
    claims: dict

    def get_redirect_uri(self):
        return self.redirect_uri

    def get_scope(self):
        return self.scope


class Grant(AuthorizationCodeGrant):
    def save_authorization_code(self, code, request):
        asked = request.payload.data
        kept = (asked[name] for name in ("redirect_uri", "scope", "code_challenge", "code_challenge_method"))
        self.server.codes[code] = Code(code, *kept, {"nonce": asked["nonce"]} | request.user)

    def query_authorization_code(self, code, client):
        return self.server.codes.get(code)

    def delete_authorization_code(self, authorization_code):
        del self.server.codes[authorization_code.code]

    def authenticate_user(self, authorization_code):
        return authorization_code.claims


class Provider:
    """It signs in whoever `claims` describes, or with None it denies."""

    def __init__(self):
        self.claims, self.key, app = None, KEY, Flask("provider")
        self.answers = {}
        """By path, in place of the right ones."""
        self._http = make_server("127.0.0.1", 0, app, threaded=True)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.config = {"issuer": self.url, "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
        server = AuthorizationServer(
            app, lambda id: Client() if id == CLIENT_ID else None, self._add_id_token
        )
        server.codes = {}
        server.register_grant(Grant, [CodeChallenge()])

        @app.get("/.well-known/openid-configuration")
        def metadata():
            return {
                "issuer": self.url,
                "authorization_endpoint": f"{self.url}/authorize",
                "token_endpoint": f"{self.url}/token",
                "userinfo_endpoint": f"{self.url}/userinfo",
                "jwks_uri": f"{self.url}/keys",
                "id_token_signing_alg_values_supported": ["RS256"],
            }

        @app.before_request
        def answer_as_told():
            return self.answers.get(request.path)

        @app.get("/userinfo")
        def userinfo():
            return {"sub": "1"}

        @app.get("/keys")
        def keys():
            return KeySet([KEY]).as_dict(private=False)

        @app.get("/authorize")
        def authorize():
            grant = server.get_consent_grant(end_user=self.claims)
            return server.create_authorization_response(grant=grant, grant_user=self.claims)

        @app.post("/token")
        def token():
            return server.create_token_response()

        threading.Thread(target=self._http.serve_forever, args=(0.02,)).start()

    def _add_id_token(self, token, request):
        now = int(time.time())
        claims = {"iss": self.url, "aud": CLIENT_ID, "sub": "1", "iat": now, "exp": now + 60} | request.user
        token["id_token"] = jwt.encode({"alg": "RS256", "kid": KEY.kid}, claims, self.key)

    def stop(self):
        self._http.shutdown()
        self._http.server_close()
