import re

import pytest
import requests
from joserfc.jwk import RSAKey

from tests.support.people import new_browser, sign_in, user, who
from tests.support.provider import Provider

ROLES = {"*@example.com": "viewer", "boss@example.com": "admin", "group:on-call": "operator"}


def approve(provider, browser, wanted="/activity", **claims):
    """The address to which the provider sends the browser back."""
    provider.claims = claims or None
    with requests.Session() as http:
        http.trust_env = False
        there = browser.get(f"/signin/provider?next={wanted}").location
        return http.get(there, allow_redirects=False).headers["Location"]


@pytest.fixture
def provider(cleanup):
    started = Provider()
    cleanup.callback(started.stop)
    return started


@pytest.fixture
def app(open_app, provider):
    return open_app(oidc=provider.config, roles=ROLES)


@pytest.fixture
def browser(app):
    return new_browser(app)


def assert_refused(browser, address, status, text):
    answer = browser.get(address)
    assert (answer.status_code, text in answer.text) == (status, True)
    assert browser.get("/").status_code == 302


@pytest.mark.parametrize(
    ("email", "groups", "role"),
    [
        ("Kim@Example.com", [], "viewer"),
        ("o'brien@example.com", None, "viewer"),
        ("boss@example.com", ["on-call"], "admin"),
        ("kim@example.org", ["sales", "on-call"], "operator"),
        ("kim@example.org", "on-call", "operator"),
    ],
)
def test_the_highest_role_of_the_address_and_the_groups_holds(provider, browser, email, groups, role):
    assert "Use single sign-on" in browser.get("/signin").text
    assert browser.get(approve(provider, browser, email=email, groups=groups)).location == "/activity"
    assert who(browser.get("/").text) == (email.lower(), role)


@pytest.mark.parametrize(
    ("claims", "status", "text"),
    [
        ({"email": "kim@example.com.example.org", "groups": ["on-call-2"]}, 403, "has no role"),
        ({"email": "kim@example.org", "groups": "not-on-call"}, 403, "has no role"),
        ({"email": "boss@example.com", "email_verified": False}, 401, "no verified e-mail"),
        ({"groups": ["on-call"]}, 401, "no verified e-mail"),
        ({}, 401, "access_denied"),
    ],
)
def test_somebody_with_no_role_or_no_verified_address_is_refused(provider, browser, claims, status, text):
    assert_refused(browser, approve(provider, browser, **claims), status, text)


@pytest.mark.parametrize(
    "claims", [{"aud": "another"}, {"iss": "http://127.0.0.1/another"}, {"nonce": "old"}, {"exp": 1}]
)
def test_an_id_token_that_is_not_for_this_sign_in_is_refused(provider, browser, claims):
    assert_refused(browser, approve(provider, browser, email="kim@example.com", **claims), 401, "was refused")


def test_an_id_token_signed_with_another_key_is_refused(provider, browser):
    provider.key = RSAKey.generate_key(2048)
    assert_refused(browser, approve(provider, browser, email="kim@example.com"), 401, "bad_signature")


def test_a_wrong_client_secret_is_named(open_app, provider):
    browser = new_browser(open_app(oidc=provider.config | {"client_secret": "wrong"}, roles=ROLES))
    assert_refused(browser, approve(provider, browser, email="kim@example.com"), 401, "invalid_client")


def test_an_answer_counts_once_with_its_own_state_in_its_own_browser(app, provider, browser):
    back = approve(provider, browser, email="kim@example.com")
    assert_refused(browser, back.replace("state=", "state=x"), 401, "mismatching_state")
    assert_refused(new_browser(app), back, 401, "mismatching_state")
    back = approve(provider, browser, email="kim@example.com")
    assert browser.get(back).status_code == 302
    assert browser.get(back).status_code == 401


def test_the_provider_cannot_stand_in_for_a_user_with_a_password(app, provider, browser):
    user(app, "kim@example.com", "admin")
    assert_refused(browser, approve(provider, browser, email="kim@example.com"), 403, "with a password")


def test_somebody_from_the_provider_has_no_password_and_is_signed_out_when_removed(app, provider, browser):
    browser.get(approve(provider, browser, email="kim@example.com"))
    assert sign_in(new_browser(app), "kim@example.com", "").status_code == 401
    app.extensions["deck"].people.remove_user("kim@example.com", "tester")
    assert browser.get("/").status_code == 302


def test_a_role_lost_at_the_provider_is_lost_in_every_browser_at_the_next_sign_in(app, provider, browser):
    browser.get(approve(provider, browser, email="kim@example.org", groups=["on-call"]))
    assert browser.get("/").status_code == 200
    second = new_browser(app)
    assert_refused(second, approve(provider, second, email="kim@example.org"), 403, "has no role")
    assert browser.get("/").status_code == 302


def test_a_provider_that_is_down_is_named_and_passwords_still_work(app, provider, browser, open_app):
    back = approve(provider, browser, email="kim@example.com")
    provider.stop()
    assert_refused(browser, back, 503, "cannot be reached")
    restarted = open_app(oidc=provider.config)
    assert_refused(new_browser(restarted), "/signin/provider", 503, "cannot be reached")
    assert who(user(restarted, "root", "admin").get("/").text) == ("root", "admin")


def test_without_a_provider_none_is_offered(open_app):
    browser = new_browser(open_app())
    assert "single sign-on" not in browser.get("/signin").text
    for path in ("/signin/provider", "/signin/callback"):
        assert_refused(browser, path, 404, "not set up")


def sign_in_as(app, provider, **claims):
    browser = new_browser(app)
    return browser, browser.get(approve(provider, browser, **claims))


def test_a_role_given_by_an_admin_holds_until_the_provider_is_followed_again(app, provider):
    admin, boss = user(app, "root", "admin"), {"kind": "user", "name": "boss@example.com"}
    first, _ = sign_in_as(app, provider, email=boss["name"])
    admin.post("/people/change", data=boss | {"role": "viewer"})
    second, _ = sign_in_as(app, provider, email=boss["name"])
    assert who(first.get("/").text) == who(second.get("/").text) == (boss["name"], "viewer")
    assert "set by root" in admin.get("/people").text
    assert admin.post("/people/follow-provider", data=boss).status_code == 204
    assert who(sign_in_as(app, provider, email=boss["name"])[0].get("/").text) == (boss["name"], "admin")


def test_a_role_given_by_an_admin_does_not_outlast_the_last_one_at_the_provider(app, provider):
    sign_in_as(app, provider, email="kim@example.org", groups=["on-call"])
    app.extensions["deck"].people.change_user("kim@example.org", "admin", None, "tester")
    assert sign_in_as(app, provider, email="kim@example.org")[1].status_code == 403


def test_a_removal_holds_until_an_admin_lets_the_user_in_again(app, provider, browser):
    admin, kim = user(app, "root", "admin"), {"kind": "user", "name": "kim@example.com"}
    sign_in_as(app, provider, email=kim["name"])
    admin.post("/people/remove", data=kim)
    assert_refused(browser, approve(provider, browser, email=kim["name"]), 403, "has been removed")
    assert [each.name for each in app.extensions["deck"].people.records.users()] == ["root"]
    assert "Let in again: kim@example.com" in admin.get("/people").text
    admin.post("/people/follow-provider", data=kim)
    assert sign_in_as(app, provider, email=kim["name"])[1].status_code == 302


def test_links_opened_at_once_each_lead_to_their_own_page(app, provider, browser):
    pages = [f"/queue?queue=q{number}" for number in range(8)]
    name = app.config["SESSION_COOKIE_NAME"]
    before = browser.get_cookie(name).value
    backs = [approve(provider, browser, page, email="kim@example.com") for page in pages]
    # Requests that overlap each see the cookie as it was before any of them.
    browser.set_cookie(name, before)
    assert [browser.get(back).location for back in backs] == pages
    assert len(app.extensions["deck"].people.open_sign_ins("kim@example.com")) == 1


@pytest.mark.parametrize(
    ("given", "status"),
    [
        ({"sub": "1", "email": "kim@example.org", "groups": ["on-call"]}, 302),
        ({"sub": "1", "email": "kim@example.com", "email_verified": False}, 401),
        ({"sub": "2", "email": "kim@example.com"}, 401),
    ],
)
def test_what_the_id_token_lacks_is_asked_of_the_userinfo_endpoint(app, provider, given, status):
    provider.answers["/userinfo"] = given
    assert sign_in_as(app, provider, name="Kim")[1].status_code == status


@pytest.mark.parametrize("answer", ["<html>Welcome</html>", [], {}, ("Bad gateway", 502)], ids=str)
@pytest.mark.parametrize("path", ["/.well-known/openid-configuration", "/token", "/keys", "/userinfo"])
def test_an_answer_that_is_not_openid_connect_is_a_clear_error_and_is_not_kept(
    app, provider, browser, path, answer
):
    provider.answers[path] = answer
    if "well-known" in path:
        refused = browser.get("/signin/provider")
    else:
        refused = browser.get(approve(provider, browser, name="Kim"))
    assert refused.status_code in (401, 503)
    assert re.search('role="alert">The (sign-in )?provider', refused.text)
    provider.answers.clear()
    assert sign_in_as(app, provider, email="kim@example.com")[1].status_code == 302
