"""The exchange with an OpenID Connect provider."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from flask import Flask, Response, after_this_request, current_app, request, url_for

from queues.config.access import OidcConfig
from queues.errors import NotFound, Unauthenticated, Unreachable
from queues.web.context import deck

ATTEMPT_SECONDS = 1800


@dataclass(frozen=True)
class ProviderClaims:
    email: str
    groups: list[str]
    wanted: str
    """The page for which this sign-in was begun."""


def install(app: Flask, config: OidcConfig) -> None:
    from authlib.integrations.flask_client import OAuth

    app.extensions["provider"] = OAuth(app).register(
        "provider",
        client_id=config.client_id,
        client_secret=config.client_secret,
        server_metadata_url=f"{config.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": config.scope, "code_challenge_method": "S256", "default_timeout": 10},
    )


def begin(wanted: str) -> str:
    """The provider's address. Each attempt has its own cookie, since tabs would overwrite a shared one."""
    public = deck().settings.public_url
    back = (
        f"{public.rstrip('/')}/signin/callback" if public else url_for("signin.from_provider", _external=True)
    )
    with _client() as (client, _):
        attempt = client.create_authorization_url(back) | {"redirect_uri": back, "wanted": wanted}
    address = str(attempt.pop("url"))
    _set_cookie(attempt["state"], deck().cipher.encrypt(json.dumps(attempt)), ATTEMPT_SECONDS)
    return address


def finish() -> ProviderClaims:
    with _client() as (client, config):
        attempt = _take_attempt()
        wanted = attempt.pop("wanted")
        client.save_authorize_data(**attempt)
        token = client.authorize_access_token()
        if not (claims := token.get("userinfo")):
            raise Unauthenticated("The provider gave no ID token. The scope must include openid.")
        needs_groups = any(pattern.startswith("group:") for pattern in deck().settings.roles)
        lacking = "email" not in claims or (needs_groups and config.groups_claim not in claims)
        sources = [claims]
        if lacking and "userinfo_endpoint" in client.server_metadata:
            sources.append(client.userinfo(token=token))
    email = next((each["email"] for each in sources if "email" in each), None)
    # Anybody may type an address at some providers, so one that is marked unverified names nobody.
    if not isinstance(email, str) or any(each.get("email_verified") in (False, "false") for each in sources):
        raise Unauthenticated("The provider gave no verified e-mail address.")
    groups = next((each[config.groups_claim] for each in sources if config.groups_claim in each), None)
    # Some providers give a single group as text.
    groups = [groups] if isinstance(groups, str) else groups
    return ProviderClaims(email, groups if isinstance(groups, list) else [], wanted)


def _take_attempt() -> dict[str, str]:
    state = request.args.get("state", "")
    if not (kept := request.cookies.get(_cookie_name(state))):
        raise Unauthenticated(
            "This sign-in is used, too old, or was begun in another browser (mismatching_state). Try again."
        )
    _set_cookie(state, "", 0)
    attempt: dict[str, str] = json.loads(deck().cipher.decrypt(kept, "sign-in"))
    return attempt


def _cookie_name(state: str) -> str:
    return f"{current_app.config['SESSION_COOKIE_NAME']}-{state}"


def _set_cookie(state: str, value: str, seconds: int) -> None:
    @after_this_request
    def set_(response: Response) -> Response:
        response.set_cookie(
            _cookie_name(state),
            value,
            max_age=seconds,
            path=url_for("signin.from_provider"),
            secure=request.is_secure,
            httponly=True,
            samesite="Lax",
        )
        return response


@contextmanager
def _client() -> Iterator[tuple[Any, OidcConfig]]:
    """Authlib's client, with whatever the provider does wrong turned into a Problem."""
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError
    from requests import HTTPError

    if not (config := deck().settings.oidc):
        raise NotFound("Single sign-on is not set up.")
    client = current_app.extensions["provider"]
    try:
        yield client, config
    except (AuthlibBaseError, JoseError) as error:
        raise Unauthenticated(f"The provider's answer was refused: {str(error.error)[:100]}.") from None
    except HTTPError as error:
        status = getattr(error.response, "status_code", "")
        raise Unreachable(f"The sign-in provider answered with error {status}.") from None
    except (ValueError, TypeError, LookupError, AttributeError, RuntimeError) as error:
        # Authlib does not check the shape of an answer, and fails wherever it first uses it.
        current_app.logger.warning("The sign-in provider's answer was unreadable: %s", type(error).__name__)
        client.server_metadata.pop("_loaded_at", None)
        raise Unreachable(
            "The sign-in provider's answer is not OpenID Connect. Check `issuer` under [oidc], "
            "and any proxy on the way to it."
        ) from None
    except OSError:
        raise Unreachable("The sign-in provider cannot be reached.") from None
