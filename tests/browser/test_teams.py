import requests
from playwright.sync_api import expect

from tests.browser.test_actions import DEAD, press
from tests.support.people import PASSWORD


def test_an_admin_adds_promotes_and_removes_a_user(r, serve, visit):
    r.lpush("mail:dead", "a")
    dashboard = serve()
    admin, kim = visit("/people", dashboard=dashboard), visit(dashboard=dashboard)
    press(admin, "Add a user…")
    admin.get_by_label("Name").fill("kim lee")
    admin.get_by_label("Password").fill(PASSWORD)
    press(admin, "Save")
    expect(admin.get_by_role("dialog").get_by_role("alert")).to_contain_text("A name has")
    admin.get_by_label("Name").fill("kim")
    press(admin, "Save")
    expect(admin.get_by_role("row", name="kim")).to_contain_text("viewer")

    press(kim, "Sign out")
    kim.goto(DEAD)
    kim.get_by_label("Name").fill("kim")
    kim.get_by_label("Password or token").fill(PASSWORD)
    press(kim, "Sign in")
    expect(kim.locator(".messages li")).to_have_count(1)
    requeue = kim.get_by_role("button", name="Requeue 1 dead letter")
    expect(requeue).to_have_count(0)

    press(admin, "Edit kim")
    admin.get_by_label("Role").select_option("operator")
    press(admin, "Save")
    expect(admin.get_by_role("row", name="kim")).to_contain_text("operator")
    kim.reload()
    expect(requeue).to_be_visible()

    press(admin, "Edit kim")
    press(admin, "Remove the user")
    expect(admin.get_by_text("There are no users yet")).to_be_visible()
    expect(kim.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_token_is_shown_once_and_revoked(serve, visit):
    dashboard = serve()
    page = visit("/people", dashboard=dashboard)
    press(page, "Add a token…")
    page.get_by_label("Name").fill("prometheus")
    press(page, "Save")
    token = page.get_by_role("dialog").locator("pre").inner_text()
    dashboard.http.headers["Authorization"] = f"Bearer {token}"
    assert dashboard.get("/metrics").ok
    press(page, "Close")
    press(page, "Revoke prometheus")
    expect(page.get_by_role("heading", name="Revoke prometheus?")).to_be_visible()
    assert token not in page.content()
    press(page, "Revoke the token")
    expect(page.get_by_text("There are no API tokens yet")).to_be_visible()
    assert dashboard.get("/metrics").status_code == requests.codes.unauthorized
