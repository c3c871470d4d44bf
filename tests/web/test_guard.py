import re

import pytest
import requests

from queues.web.guard import PUBLIC
from tests.support.processes import TOKEN

PURGE = {"action": "delete", "queue": "mail", "state": "waiting", "all": True}


def routes(app):
    for rule in app.url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            yield rule.endpoint, method, re.sub(r"<.*?>", "x", rule.rule)


def csrf(page):
    return re.search(r'"X-CSRFToken": "(.*?)"', page)[1]


def test_every_route_but_the_public_ones_needs_a_sign_in(open_app):
    app = open_app()
    assert {
        "static",
        "api.health",
        "signin.form",
        "signin.submit",
        "signin.to_provider",
        "signin.from_provider",
    } == PUBLIC
    for endpoint, method, path in routes(app):
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer "}):
            answer = app.test_client().open(path, method=method, headers=headers)
            refused = answer.status_code == 401 or (answer.location or "").startswith("/signin?next=")
            assert refused or endpoint in PUBLIC, endpoint


def test_every_post_from_a_browser_needs_the_csrf_token(open_app):
    app = open_app()
    browser = app.test_client()
    browser.get(f"/signin?token={TOKEN}")
    for endpoint, method, path in routes(app):
        if method == "POST":
            answer = browser.post(path, json=PURGE)
            assert (answer.status_code, "CSRF" in answer.text) == (400, True), endpoint
    headers = {"X-CSRFToken": csrf(browser.get("/").text)}
    assert browser.post("/api/v1/operations", json=PURGE, headers=headers).status_code == 200


def test_read_only_mode_refuses_every_change_and_offers_none(r, open_client):
    r.lpush("mail:dead", b"a")
    client = open_client(read_only=True)
    for endpoint, method, path in routes(client.application):
        if method == "POST" and not endpoint.startswith("signin."):
            assert client.post(path, json=PURGE).status_code == 403, endpoint
    page = client.get("/queue?queue=mail&state=dead").text
    assert "Read-only" in page
    assert "hx-post" not in page


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/activity?a=1", "/activity?a=1"),
        ("//example.com", "/"),
        ("/\\example.com", "/"),
        ("/\t/example.com", "/"),
    ],
)
def test_a_sign_in_leads_only_to_this_site(open_app, wanted, reached):
    answer = open_app().test_client().get("/signin", query_string={"token": TOKEN, "next": wanted})
    assert answer.location == reached


def test_a_new_token_ends_old_sign_ins(open_app):
    first = open_app()
    browser, name = first.test_client(), first.config["SESSION_COOKIE_NAME"]
    browser.get(f"/signin?token={TOKEN}")
    for token, status in ((TOKEN, 200), ("another", 302)):
        later = open_app(token=token).test_client()
        later.set_cookie(name, browser.get_cookie(name).value)
        assert later.get("/").status_code == status


def test_a_made_token_and_its_sign_in_are_good_on_four_workers_and_after_a_restart(serve):
    dashboard = serve("", "--workers", "4", environment={"QDECK_TOKEN": ""})
    browser = requests.Session()
    browser.headers["Connection"] = "close"
    token = csrf(browser.get(re.search(r"http\S+token=\S+", dashboard.log.read_text())[0]).text)
    for _ in range(2):
        for _ in range(20):
            answer = browser.post(
                f"{dashboard.url}/api/v1/operations", json=PURGE, headers={"X-CSRFToken": token}
            )
            assert answer.json() == {"error": "No queue is named 'mail'."}
        dashboard.kill()
        dashboard.start()


def test_a_chosen_token_is_not_logged(serve):
    log = serve().log.read_text()
    assert "ready" in log
    assert TOKEN not in log
