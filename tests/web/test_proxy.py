import pytest

from tests.support.people import new_browser, sign_in, who
from tests.support.processes import TOKEN

PROXY = {"addresses": ["127.0.0.2"], "user_header": "X-Forwarded-User"}
ROLES = {"kim": "operator"}
KIM = {"X-Forwarded-User": "kim"}


@pytest.mark.parametrize(
    ("more", "address", "status"),
    [
        ({"proxy": PROXY}, "127.0.0.2", 200),
        ({"proxy": PROXY}, "::ffff:127.0.0.2", 200),
        ({"proxy": PROXY}, "127.0.0.1", 401),
        ({"proxy": {"addresses": ["127.0.0.2"]}}, "127.0.0.2", 401),
        ({}, "127.0.0.2", 401),
    ],
)
def test_the_user_header_counts_only_when_configured_and_from_the_proxy(open_app, more, address, status):
    browser = new_browser(open_app(roles=ROLES, **more), address)
    assert browser.get("/api/v1/queues", headers=KIM | {"X-Forwarded-For": "127.0.0.2"}).status_code == status


def test_somebody_from_the_proxy_needs_a_role_and_the_csrf_token(open_app):
    browser = new_browser(open_app(proxy=PROXY, roles=ROLES), "127.0.0.2")
    assert who(browser.get("/", headers=KIM).text) == ("kim", "operator")
    assert browser.get("/", headers={"X-Forwarded-User": "lee"}).status_code == 403
    order = {"action": "delete", "queue": "mail", "state": "waiting", "all": True}
    assert browser.post("/api/v1/operations", json=order, headers=KIM).status_code == 200
    del browser.environ_base["HTTP_X_CSRFTOKEN"]
    assert "CSRF" in browser.post("/api/v1/operations", json=order, headers=KIM).json["error"]


def test_an_underscore_spelling_cannot_stand_in_for_the_user_header(serve):
    dashboard = serve(
        '[proxy]\naddresses = ["127.0.0.1"]\nuser_header = "X-Forwarded-User"\n'
        '[roles]\nkim = "viewer"\nboss = "admin"'
    )
    del dashboard.http.headers["Authorization"]
    for name in ("X_Forwarded_User", "X-Forwarded_User"):
        assert dashboard.http.get(f"{dashboard.url}/metrics", headers={name: "boss"}).status_code == 401
        assert who(dashboard.http.get(dashboard.url, headers=KIM | {name: "boss"}).text) == ("kim", "viewer")


@pytest.mark.parametrize(("address", "trusted"), [("127.0.0.2", True), ("127.0.0.1", False)])
def test_the_forwarded_prefix_scheme_and_address_count_only_from_the_proxy(open_app, address, trusted):
    app = open_app(proxy=PROXY)
    browser = new_browser(app, address)
    headers = {"X-Forwarded-Prefix": "/ops", "X-Forwarded-Proto": "https"}
    answer = new_browser(app, address).get(f"/signin?token={TOKEN}", headers=headers)
    assert answer.location == ("/ops/" if trusted else "/")
    assert ("Secure" in answer.headers["Set-Cookie"]) == trusted
    for number in range(11):
        browser.environ_base["HTTP_X_FORWARDED_FOR"] = f"127.0.1.{number}"
        status = sign_in(browser, "", "wrong").status_code
    assert status == (401 if trusted else 429)
