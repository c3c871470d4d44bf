import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_actions import DEAD, confirm, press
from tests.support.certificates import Authority
from tests.support.nginx import Nginx
from tests.support.operations import MAIL
from tests.support.processes import TOKEN, free_port

PREFIX = "/ops/queues"
PUBLIC_URL = 'public_url = "{home}"\n'
MOUNTS = {
    "stripped": (PUBLIC_URL, "proxy_pass {url}/;"),
    "kept": (PUBLIC_URL, "proxy_pass {url};"),
    "forwarded": (
        'proxy.addresses = ["127.0.0.1"]\n',
        f"proxy_pass {{url}}/; proxy_set_header X-Forwarded-Prefix {PREFIX};",
    ),
}
ADDRESSES = """() => [...document.querySelectorAll("*")].flatMap(element =>
  ["href", "src", "action", "hx-get", "hx-post", "data-url"].map(name => element.getAttribute(name))
    .filter(Boolean).map(address => new URL(address, location.href).href))"""


@pytest.mark.parametrize("mount", MOUNTS)
@pytest.mark.slow
def test_everything_works_under_a_prefix_and_nothing_leaves_it(r, serve, browser, cleanup, tmp_path, mount):
    r.lpush("mail:dead", '{"error": "timeout"}', '{"error": "refused"}')
    listener = cleanup.enter_context(r.pubsub())
    listener.subscribe("news")
    (config, location), port = MOUNTS[mount], free_port()
    home = f"http://127.0.0.1:{port}{PREFIX}/"
    location = location.format(url=serve(config.format(home=home) + MAIL).url)
    nginx = Nginx(
        tmp_path / "nginx", port, f"location {PREFIX}/ {{ {location} }} location / {{ return 404; }}"
    )
    cleanup.callback(nginx.stop)
    page, addresses, faults = browser.new_context().new_page(), [], []
    cleanup.callback(page.context.close)
    page.on("request", lambda request: addresses.append(request.url))
    page.on(
        "response", lambda answer: answer.status in (200, 204, 301, 302, 401) or faults.append(answer.url)
    )
    page.on("pageerror", lambda error: faults.append(str(error)))

    def sign_in():
        page.get_by_label("Password or token").fill(TOKEN)
        press(page, "Sign in")
        expect(page.locator(".who")).to_have_text("admin token")

    page.goto(nginx.url + PREFIX + DEAD)
    sign_in()
    expect(page.locator(".messages li")).to_have_count(2)
    assert [cookie["path"] for cookie in page.context.cookies()] == [PREFIX]
    expect(page.locator(".u-over").first).to_be_visible()
    page.locator(".messages summary").first.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_bytes() == b'{"error": "timeout"}'
    addresses += page.evaluate(ADDRESSES)
    r.lpush("mail:dead", "c")
    press(page, "Requeue 3 dead letters")
    confirm(page, "Requeue 3 dead letters", "Requeued 3 dead letters.")

    for name in ("Queues", "Alerts", "Activity", "Servers", "People", "Pub/Sub"):
        link = page.get_by_role("navigation", name="Main").get_by_role("link", name=name)
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        page.wait_for_load_state()
        addresses += page.evaluate(ADDRESSES)
    page.get_by_role("link", name="news").click()
    expect(page.get_by_role("status")).to_have_text("Listening.")
    r.publish("news", "hello")
    expect(page.locator("#tail code")).to_have_text("hello")

    api = page.request.get(f"{home}api/v1/openapi.json").json()["servers"][0]["url"]
    assert page.request.get(f"{nginx.url}{api}/queues").json()["queues"][0]["name"] == "mail"

    # A refresh that finds the sign-in gone leads to the form, and from there back.
    page.goto(f"{home}activity")
    page.context.clear_cookies()
    sign_in()
    assert page.url == f"{home}activity"
    press(page, "Sign out")
    # A refresh that is under way may find the sign-in gone first, and add `next`.
    expect(page).to_have_url(re.compile(f"^{home}signin"))
    page.goto(f"{home}signin")
    sign_in()
    assert page.url == home
    assert [address for address in addresses if not address.startswith(home)] == []
    assert faults == []


@pytest.mark.parametrize("config", [PUBLIC_URL, 'proxy.addresses = ["127.0.0.1"]\n'])
def test_behind_https_the_cookie_is_secure_and_actions_work(r, serve, browser, cleanup, tmp_path, config):
    r.lpush("mail:dead", "a")
    port, authority = free_port(), Authority(tmp_path / "authority")
    dashboard = serve(config.format(home=f"https://127.0.0.1:{port}") + MAIL)
    forwarded = "" if config == PUBLIC_URL else "proxy_set_header X-Forwarded-Proto $scheme;"
    location = f"location / {{ proxy_pass {dashboard.url}; {forwarded} }}"
    nginx = Nginx(tmp_path / "nginx", port, location, authority.issue("nginx"))
    cleanup.callback(nginx.stop)
    page = browser.new_context(ignore_https_errors=True).new_page()
    cleanup.callback(page.context.close)
    page.goto(nginx.url + DEAD)
    page.get_by_label("Password or token").fill(TOKEN)
    press(page, "Sign in")
    press(page, "Requeue 1 dead letter")
    confirm(page, "Requeue 1 dead letter", "Requeued 1 dead letter.")
    assert page.url == nginx.url + DEAD
    assert [(each["secure"], each["httpOnly"]) for each in page.context.cookies()] == [(True, True)]
