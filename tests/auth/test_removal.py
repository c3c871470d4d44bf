"""A removed name comes back by no other way in, and a proxy's sign-in is not qdeck's to end."""

from tests.auth.test_provider import ROLES, sign_in_as
from tests.support.people import new_browser, user, who
from tests.support.provider import Provider

BOSS = "boss@example.com"
PROXY = {"addresses": ["127.0.0.1"], "user_header": "X-Forwarded-User"}


def behind_the_proxy(app):
    browser = new_browser(app)
    browser.environ_base["HTTP_X_FORWARDED_USER"] = BOSS.title()
    return browser


def test_a_removed_password_user_is_shut_out_of_single_sign_on(open_app, cleanup):
    provider = Provider()
    cleanup.callback(provider.stop)
    app = open_app(oidc=provider.config, roles=ROLES)
    admin, boss = user(app, "root", "admin"), {"kind": "user", "name": BOSS}
    user(app, BOSS, "viewer")
    assert admin.post("/people/remove", data=boss).status_code == 204
    _, answer = sign_in_as(app, provider, email=BOSS)
    assert (answer.status_code, "has been removed" in answer.text) == (403, True)
    assert "Shut out of single sign-on" in admin.get("/people").text
    admin.post("/people/follow-provider", data=boss)
    assert who(sign_in_as(app, provider, email=BOSS)[0].get("/").text) == (BOSS, "admin")


def test_a_removed_user_is_shut_out_behind_a_proxy_until_added_again(open_app):
    app = open_app(proxy=PROXY, roles=ROLES)
    user(app, BOSS, "viewer")
    browser = behind_the_proxy(app)
    app.extensions["deck"].people.remove_user(BOSS, "tester")
    assert browser.get("/").status_code == 403
    user(app, BOSS, "viewer")
    assert browser.get("/").status_code == 200


def test_signing_out_is_not_offered_behind_a_proxy(open_app):
    app = open_app(proxy=PROXY, roles=ROLES)
    assert "Sign out" in user(app, "kim", "viewer").get("/").text
    browser = behind_the_proxy(app)
    page = browser.get("/").text
    assert (who(page), "Sign out" in page) == ((BOSS, "admin"), False)
    answer = browser.post("/signout")
    assert (answer.status_code, "You are still signed in." in answer.text) == (400, True)
