import pytest

from queues.auth.people import WINDOW
from tests.support.people import PASSWORD, new_browser, script, sign_in, user, who
from tests.support.processes import TOKEN


@pytest.fixture
def app(open_app):
    return open_app()


@pytest.fixture
def admin(app):
    return user(app, "root", "admin")


def bearer(app, token):
    return app.test_client().get("/api/v1/queues", headers={"Authorization": f"Bearer {token}"}).status_code


def test_the_store_holds_no_password_and_no_token(app, tmp_path):
    user(app, "kim", "viewer")
    token = script(app, "ci", "viewer").environ_base["HTTP_AUTHORIZATION"].split()[1]
    stored = b"".join(file.read_bytes() for file in (tmp_path / "data").rglob("*") if file.is_file())
    assert b"$argon2id$" in stored
    assert PASSWORD.encode() not in stored
    assert token.encode() not in stored


def test_a_name_is_good_in_any_case_and_a_wrong_one_is_told_as_a_wrong_password_is(app, admin):
    browser = new_browser(app)
    for name, secret in (("root", "wrong"), ("nobody", PASSWORD), ("a\0b", PASSWORD), ("root", TOKEN)):
        answer = sign_in(browser, name, secret)
        assert (answer.status_code, "That name or password is wrong." in answer.text) == (401, True)
    sign_in(browser, " Root ")
    assert who(browser.get("/").text) == ("root", "admin")


@pytest.mark.parametrize(
    ("path", "form", "status"),
    [
        ("add", {"name": "ROOT", "password": PASSWORD}, 409),
        ("add", {"name": "kim", "password": "short"}, 400),
        ("add", {"name": "admin token", "password": PASSWORD}, 400),
        ("add", {"name": "kim", "password": PASSWORD, "role": "king"}, 400),
        ("change", {"name": "root"}, 400),
        ("change", {"name": "kim", "role": "admin"}, 404),
        ("remove", {"name": "kim"}, 404),
    ],
)
def test_a_bad_form_changes_nobody(app, admin, path, form, status):
    records = app.extensions["deck"].people.records
    before = records.users()
    assert admin.post(f"/people/{path}", data={"kind": "user"} | form).status_code == status
    assert records.users() == before


def test_a_new_role_holds_at_once_and_a_new_password_ends_sign_ins(app, admin):
    kim = user(app, "kim", "operator")
    admin.post("/people/change", data={"kind": "user", "name": "kim", "role": "viewer", "password": ""})
    assert who(kim.get("/").text) == ("kim", "viewer")
    admin.post("/people/change", data={"kind": "user", "name": "kim", "password": "another long one"})
    assert kim.get("/").status_code == 302
    assert sign_in(kim, "kim").status_code == 401
    assert sign_in(kim, "kim", "another long one").status_code == 302


def test_a_removed_user_stays_signed_out_when_the_name_is_used_again(app, admin):
    kim = user(app, "kim", "viewer")
    admin.post("/people/remove", data={"kind": "user", "name": "kim"})
    assert kim.get("/").status_code == 302
    user(app, "kim", "admin")
    assert kim.get("/").status_code == 302


def test_a_revoked_token_is_refused_by_every_worker(app, admin, open_app):
    token, other = app.extensions["deck"].people.add_token("ci", "viewer", "root"), open_app()
    assert bearer(other, token) == 200
    admin.post("/people/remove", data={"kind": "token", "name": "ci"})
    assert (bearer(app, token), bearer(other, token)) == (401, 401)


def test_ten_wrong_tries_stop_an_address_on_every_worker_for_five_minutes(app, admin, open_app, clock):
    browser, elsewhere = new_browser(app), new_browser(open_app())
    assert [sign_in(browser, "root", "wrong").status_code for _ in range(11)] == [401] * 10 + [429]
    assert sign_in(elsewhere, "root").status_code == 429
    assert browser.get(f"/signin?token={TOKEN}").status_code == 429
    assert admin.get("/").status_code == 200
    assert sign_in(new_browser(app, "127.0.0.2"), "root").status_code == 302
    clock.advance(WINDOW + 1)
    assert sign_in(browser, "root").status_code == 302


def test_thirty_wrong_tries_stop_a_name_from_any_address(app, admin):
    for number in range(30):
        assert sign_in(new_browser(app, f"127.0.1.{number}"), "root", "wrong").status_code == 401
    assert sign_in(new_browser(app), "root").status_code == 429


def test_right_tries_and_one_stale_token_lock_nobody_out(app):
    browser = new_browser(app)
    assert {sign_in(browser, "", TOKEN).status_code for _ in range(12)} == {302}
    assert {bearer(app, "stale") for _ in range(35)} == {401}


def test_thirty_wrong_bearers_stop_the_admin_token_but_not_a_named_one(app):
    named = script(app, "prometheus", "viewer")
    assert [bearer(app, f"wrong-{number}") for number in range(31)] == [401] * 30 + [429]
    assert bearer(app, TOKEN) == 429
    assert named.get("/metrics").status_code == 200


@pytest.mark.parametrize(
    ("base", "more", "secure"),
    [
        ("http://localhost", {}, False),
        ("https://localhost", {}, True),
        ("http://localhost", {"public_url": "https://localhost"}, True),
    ],
)
def test_the_cookie_is_http_only_same_site_and_secure_under_https(open_app, base, more, secure):
    answer = open_app(**more).test_client().get(f"/signin?token={TOKEN}", base_url=base)
    flags = answer.headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Lax"} <= set(flags)
    assert ("Secure" in flags) == secure


def test_a_sign_in_lasts_thirty_days(admin, clock):
    clock.advance(29 * 86400)
    assert admin.get("/people").status_code == 200
    clock.advance(2 * 86400)
    assert admin.get("/people").status_code == 302
