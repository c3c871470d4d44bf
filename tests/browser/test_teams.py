import oidc_provider_mock
import requests
from playwright.sync_api import expect

from tests.browser.test_actions import DEAD, press
from tests.support.operations import MAIL
from tests.support.people import PASSWORD
from tests.support.processes import TOKEN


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
    page.route("**/people", lambda route: route.fulfill(status=204))
    token = page.locator("header [name=csrf_token]").input_value()
    page.request.post("/signout", form={"csrf_token": token})
    page.request.get(f"/signin?token={TOKEN}")
    press(page, "Save")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Reload the page")


def test_two_links_lead_to_their_own_pages_through_a_provider_written_by_others(r, serve, browser, cleanup):
    kim = oidc_provider_mock.User(sub="kim", claims={"email": "kim@example.com", "groups": ["on-call"]})
    provider = cleanup.enter_context(oidc_provider_mock.run_server_in_thread(user_claims=[kim]))
    issuer = f"http://localhost:{provider.server_port}"
    dashboard = serve(
        f'oidc = {{issuer = "{issuer}", client_id = "qdeck", client_secret = "secret"}}\n'
        f'roles = {{"group:on-call" = "operator"}}\n{MAIL}'
    )
    context = browser.new_context(base_url=dashboard.url)
    cleanup.callback(context.close)
    # The provider's page links to a style sheet on the internet.
    context.route(lambda url: not url.startswith((issuer, dashboard.url)), lambda route: route.abort())
    tabs = {path: context.new_page() for path in (DEAD, "/activity")}
    for path, tab in tabs.items():
        tab.goto(path)
        tab.get_by_role("link", name="Use single sign-on").click()
    for path, tab in tabs.items():
        press(tab, "kim")
        expect(tab).to_have_url(dashboard.url + path)
        expect(tab.get_by_title("Role: operator")).to_have_text("kim@example.com")
