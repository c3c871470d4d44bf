import pytest
import requests
from playwright.sync_api import expect

from tests.browser.test_actions import DEAD, press
from tests.support.people import PASSWORD
from tests.support.processes import TOKEN


@pytest.mark.slow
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
    press(admin, "Remove…")
    expect(admin.get_by_role("heading", name="Remove kim?")).to_be_visible()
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


def test_a_password_saved_in_an_older_dialog_does_not_bring_the_role_back(serve, visit):
    dashboard = serve()
    kim = {"kind": "user", "name": "kim"}
    dashboard.http.post(f"{dashboard.url}/people/add", data=kim | {"role": "admin", "password": PASSWORD})
    page = visit("/people", dashboard=dashboard)
    press(page, "Edit kim")
    page.get_by_label("New password").fill("another long one")
    dashboard.http.post(f"{dashboard.url}/people/change", data=kim | {"role": "viewer"})
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.reload()
    expect(page.get_by_role("row", name="kim")).to_contain_text("viewer")


def test_an_admin_ends_the_sign_in_of_another_browser(serve, visit):
    dashboard = serve()
    admin, other = visit("/people", dashboard=dashboard), visit(dashboard=dashboard, user_agent="Lost phone")
    press(admin, "Sign-ins of the admin token")
    phone = admin.get_by_role("row", name="Lost phone")
    phone.get_by_role("button", name="End").click()
    expect(phone).to_have_count(0)
    expect(admin.get_by_role("row", name="this browser")).to_be_visible()
    expect(other.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_page_from_an_earlier_sign_in_says_to_reload(serve, visit):
    page = visit("/people")
    press(page, "Add a token…")
    page.get_by_label("Name").fill("ci")
    # Both requests pass between two refreshes of the page, as they do while its tab is hidden.
    with page.expect_response(lambda answer: answer.status == 204):
        page.route("**/people", lambda route: route.fulfill(status=204))
    token = page.locator("header [name=csrf_token]").input_value()
    page.request.post("/signout", form={"csrf_token": token})
    page.request.get(f"/signin?token={TOKEN}")
    press(page, "Save")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Reload the page")
