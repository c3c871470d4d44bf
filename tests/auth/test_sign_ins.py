import sqlite3
from contextlib import closing

import pytest

from tests.support.people import copy_of, csrf, new_browser, script, sign_in, user, who
from tests.support.processes import TOKEN


@pytest.fixture
def app(open_app):
    return open_app()


@pytest.fixture
def people(app):
    return app.extensions["deck"].people


@pytest.fixture
def kim(app):
    return user(app, "kim", "admin")


ENDINGS = {
    "sign-out": lambda people, kim: kim.post("/signout"),
    "removal": lambda people, kim: people.remove_user("kim", "root"),
    "password": lambda people, kim: people.change_user("kim", None, "another long one", "root"),
    "role": lambda people, kim: people.change_user("kim", "viewer", None, "root"),
    "admin": lambda people, kim: people.end_sign_ins("kim", None, "root"),
}


@pytest.mark.parametrize("proof", [("kim",), ("", TOKEN)])
def test_signing_out_ends_a_copy_of_the_cookie_and_no_other_browser(app, kim, proof):
    leaving, staying = new_browser(app), new_browser(app)
    for browser in (leaving, staying):
        sign_in(browser, *proof)
    copy = copy_of(leaving)
    assert copy.get("/people").status_code == 200
    leaving.post("/signout")
    assert [each.get("/people").status_code for each in (leaving, copy, staying)] == [302, 302, 200]


@pytest.mark.parametrize("proof", [("kim",), ("", TOKEN)])
def test_signing_in_again_leaves_no_earlier_cookie_behind(kim, proof):
    copy = copy_of(kim)
    sign_in(kim, *proof)
    kim.post("/signout")
    assert copy.get("/").status_code == 302


def test_an_admin_sees_and_ends_one_sign_in_or_all(app, people, kim):
    root, phone, tablet = user(app, "root", "admin"), new_browser(app, "127.0.0.2"), new_browser(app)
    for browser in (phone, tablet):
        sign_in(browser, "kim")
    assert "127.0.0.2" in root.get("/people/sign-ins?name=kim").text
    [id] = [each.id for each in people.open_sign_ins("kim") if each.address == "127.0.0.2"]
    assert "127.0.0.2" not in root.post(f"/people/sign-ins/end?name=kim&id={id}").text
    assert [each.get("/").status_code for each in (phone, kim, tablet)] == [302, 200, 200]
    assert "No browser is signed in" in root.post("/people/sign-ins/end?name=kim").text
    assert [each.get("/").status_code for each in (kim, tablet, root)] == [302, 302, 200]


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_open_tail_shows_nothing_more_and_says_why(r, people, kim, ending):
    with closing(kim.get("/channels/events?channel=news")) as tail:
        pieces = tail.iter_encoded()
        next(pieces)
        ENDINGS[ending](people, kim)
        assert r.publish("news", "later") == 1
        [last] = pieces
    assert last.startswith(b'event: end\ndata: "You')


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_export_breaks_off_and_is_logged_as_failed(r, app, people, kim, ending):
    r.lpush("mail:dead", *range(5000))
    with closing(kim.get("/api/v1/export?queue=mail&state=dead")) as export:
        pieces = export.iter_encoded()
        next(pieces)
        ENDINGS[ending](people, kim)
        with pytest.raises(ConnectionResetError):
            next(pieces)
    assert [each.status for each in app.extensions["deck"].store.operations.recent(9)] == ["failed"]


def test_a_revoked_token_loses_its_tail(app, people):
    with closing(script(app, "ci", "viewer").get("/channels/events?channel=news")) as tail:
        people.revoke_token("ci", "root")
        assert b"no longer signed in" in list(tail.iter_encoded())[-1]


def test_a_promotion_leaves_a_tail_open(r, app, people):
    with closing(user(app, "vi", "viewer").get("/channels/events?channel=news")) as tail:
        people.change_user("vi", "admin", None, "root")
        r.publish("news", "later")
        assert any(b"later" in piece for piece in tail.iter_encoded())


def test_the_admin_token_signs_in_while_the_store_fails_and_can_be_ended_later(app, people, tmp_path):
    browser = new_browser(app)
    with closing(sqlite3.connect(tmp_path / "data/qdeck.sqlite")) as store:
        store.execute("ALTER TABLE sign_ins RENAME TO out_of_reach")
        sign_in(browser, "", TOKEN)
        assert who(browser.get("/").text) == ("admin token", "admin")
        store.execute("ALTER TABLE out_of_reach RENAME TO sign_ins")
    assert browser.get("/").status_code == 200
    people.end_sign_ins("admin token", None, "root")
    assert browser.get("/").status_code == 302


def test_a_cookie_that_the_store_does_not_know_leads_to_the_form(app):
    browser = app.test_client()
    with browser.session_transaction() as session:
        session.update(user=None, nonce="earlier", until=10**10)
    assert browser.get("/").location == "/signin?next=/"


def test_forms_from_an_earlier_sign_in_say_to_reload(kim):
    kim.post("/signout")
    stale = sign_in(kim, "kim")
    assert "Reload the page" in stale.text
    kim.post("/signin", data={"secret": TOKEN, "csrf_token": csrf(stale.text)})
    assert "You are still signed in" in kim.post("/signout").text
    assert "Reload the page" in kim.post("/alerts/test", headers={"HX-Request": "true"}).json["error"]


def test_a_user_with_a_password_is_not_handed_to_the_provider(people, kim):
    assert kim.post("/people/follow-provider?kind=user&name=kim").status_code == 404
    assert people.user("kim").role == "admin"
