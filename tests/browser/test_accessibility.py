import pytest
from playwright.sync_api import expect

from tests.browser import scenes
from tests.browser.test_actions import DEAD, confirm, press
from tests.support.processes import ROOT

AXE = ROOT / "tests/node_modules/axe-core/axe.min.js"
# Most rules do not depend on the look, so only the first look runs them all.
LOOKS = [
    ("light", 1280, None),
    ("dark", 1280, ["color-contrast", "link-in-text-block"]),
    ("dark", 390, ["color-contrast", "target-size", "scrollable-region-focusable"]),
]
VIOLATIONS = """async ([runOnly, within]) => {
  const options = { resultTypes: ["violations"], preload: false, ...(runOnly && { runOnly }) };
  const { violations } = await axe.run(within ?? document, options);
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 160)}`));
}"""
TOO_WIDE = """() => [document.documentElement, ...document.querySelectorAll("dialog[open]")]
  .filter((box) => box.scrollWidth > box.clientWidth).map((box) => `${box.localName} scrolls sideways`)"""


def faults(page, scene, within=None):
    """axe goes in through the debugger, so the page keeps its CSP."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    # The tests' five refreshes a second would compete with axe for the page's one thread.
    poll = page.evaluate("document.body.dataset.poll")
    page.evaluate("document.body.dataset.poll = 1")
    found = []
    for scheme, width, rules in LOOKS:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 844})
        seen = page.evaluate(VIOLATIONS, [rules, within]) + page.evaluate(TOO_WIDE)
        found += [f"{scene}, {scheme}, {width} px: {fault}" for fault in seen]
    page.set_viewport_size({"width": 1280, "height": 844})
    page.evaluate("(poll) => (document.body.dataset.poll = poll)", poll)
    return found


@pytest.mark.slow
def test_every_page_passes_axe_and_fits_a_phone(r, server, visit):
    scenes.fill(r)
    listener = r.pubsub()
    listener.subscribe(scenes.LONG)
    page, found, refused = visit(DEAD, scenes.CONFIG), [], []
    page.on("response", lambda answer: answer.status >= 400 and refused.append(answer.url))
    page.get_by_label("Tick message 2").check()
    page.locator(".messages summary").first.click()
    link = page.get_by_role("link", name="Link", exact=True).get_attribute("href")
    found += faults(page, "an opened and a ticked message")
    press(page, "Purge…")
    page.get_by_label("Only the first").fill("1")
    confirm(page, "Delete 1 dead letter", "Deleted 1")
    # A notice lies over whichever row is at the bottom of the screen, so only the notice itself is checked.
    found += faults(page, "a notice", "#notices")
    press(page, "Undo")
    expect(page.locator("#notices")).to_contain_text("Restored 1")
    for path, ready in {
        "/": ".status.bad",
        link: "pre.body",
        f"/queue?queue={scenes.LONG}&state=dead&match=e": ".causes",
        "/queue?queue=mail&state=delayed": ".tag.warn",
        "/queue?queue=events&state=active": ".panel",
        "/alerts": ".status.bad",
        "/activity": ".log",
        "/servers": ".share",
        "/people": "#live",
        "/channels": ".remarks",
        f"/channels/tail?channel={scenes.LONG}": "#tail-status",
    }.items():
        page.goto(path)
        expect(page.locator(ready).first).to_be_attached()
        found += faults(page, path)
    assert refused == []
    listener.close()
    server.stop()
    page.goto(DEAD)
    expect(page.locator("#live .banner.trouble")).to_be_visible()
    found += faults(page, "Redis is down")
    page.goto("/nowhere")
    found += faults(page, "not found")
    page.goto("/")
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert found + faults(page, "signing in") == []


@pytest.mark.slow
def test_every_dialog_passes_axe_and_fits_a_phone(r, visit):
    scenes.fill(r)
    page, found = visit(DEAD, scenes.CONFIG), []
    dialog = page.get_by_role("dialog")

    def check(scene):
        expect(dialog).to_be_visible()
        found.extend(faults(page, scene))
        page.keyboard.press("Escape")

    def open_(*names):
        for name in names:
            press(page, name)
            check(name)

    open_("Trim…", "Add an alert…")
    for item in ("Export…", "Move to another queue…", "Import…"):
        page.get_by_text("More", exact=True).click()
        open_(item)
    page.keyboard.press("?")
    check("the keys")
    page.locator(".messages summary").first.click()
    press(page, "Edit…")
    page.get_by_label("Body").fill('{"id": 7}')
    expect(page.locator(".diff")).to_be_visible()
    check("an edit")
    page.goto(f"/queue?queue={scenes.LONG}&state=dead")
    open_("Requeue 3 dead letters")
    press(page, "Purge…")
    confirm(page, "Delete 3 dead letters", "Deleted 3")
    page.goto("/activity")
    open_("Free memory…")
    page.goto(f"/queue?queue={scenes.MARKUP}")
    open_("Set pop direction")
    page.goto("/queue?queue=events&state=active")
    open_("Claim the stuck…")
    page.goto("/people")
    open_("Add a user…")
    press(page, "Add a token…")
    page.get_by_label("Name").fill("prometheus")
    press(page, "Save")
    expect(dialog.locator("pre")).to_be_visible()
    check("a new token")
    assert found == []


def tab_to(page, control):
    expect(control).to_be_enabled()
    for _ in range(120):
        if control.evaluate("(control) => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {control}")


def key_in(page, name, scope=None):
    tab_to(page, (scope or page).get_by_role("button", name=name, exact=True))
    page.keyboard.press("Enter")


def key_through(page, name, outcome):
    key_in(page, name, page.get_by_role("dialog"))
    expect(page.locator("#notices")).to_contain_text(outcome)


@pytest.mark.slow
def test_messages_are_requeued_deleted_restored_trimmed_and_edited_by_keyboard_alone(r, visit):
    r.lpush("mail:dead", *"abcde")
    page = visit(DEAD)
    gists = page.locator(".gist")
    key_in(page, "Requeue message 1")
    key_through(page, "Requeue 1 dead letter", "Requeued 1")
    expect(gists).to_have_text(list("bcde"))
    expect(page.locator(".messages li").first.locator(":focus")).to_have_count(1)

    key_in(page, "Delete message 4")
    key_through(page, "Delete 1 dead letter", "Deleted 1")
    expect(page.locator(".messages summary:focus")).to_contain_text("d")
    expect(page.locator(".notice", has_text="Deleted 1").get_by_role("button", name="Undo")).to_be_visible()
    page.keyboard.press("u")
    page.keyboard.press("Enter")
    expect(gists).to_have_text(list("bcde"))
    expect(page.locator(":focus")).to_have_count(1)

    key_in(page, "Trim…")
    expect(page.get_by_label("Keep")).to_be_focused()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("1")
    key_through(page, "Trim 3 dead letters", "Trimmed 3")
    expect(gists).to_have_text(["e"])
    expect(page.get_by_role("button", name="Trim…")).to_be_focused()

    page.keyboard.press("j")
    page.keyboard.press("Enter")
    key_in(page, "Edit…")
    expect(page.get_by_label("Body")).to_be_focused()
    page.keyboard.press("End")
    page.keyboard.type("dited")
    key_through(page, "Edit and requeue 1 dead letter", "Edited 1")
    expect(page.locator("#tab-dead")).to_be_focused()
    assert r.lrange("mail", 0, -1) == [b"edited", b"a"]


@pytest.mark.slow
def test_the_menu_works_by_keyboard_and_gets_the_focus_back(r, visit):
    r.lpush("mail", "a")
    page = visit("/queue?queue=mail")
    more = page.get_by_text("More", exact=True)
    tab_to(page, more)
    for key in ("Enter", "Tab", "Escape"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Export…")).to_be_hidden()
    for item in ("Export…", "Move to another queue…", "Import…"):
        expect(more).to_be_focused()
        page.keyboard.press("Enter")
        key_in(page, item)
        expect(page.locator("#dialog :focus")).to_be_visible()
        page.keyboard.press("Escape")
    expect(more).to_be_focused()
    page.keyboard.press("Enter")
    key_in(page, "Add a message…")
    expect(page.get_by_label("Body")).to_be_focused()
    page.keyboard.type("b")
    key_through(page, "Add 1 waiting message", "Added 1")
    expect(more).to_be_focused()
    assert r.lrange("mail", 0, -1) == [b"b", b"a"]


def test_an_alert_is_muted_and_unmuted_by_keyboard_alone(r, visit):
    r.lpush(f"{scenes.LONG}:dead", *"ab")
    page = visit("/alerts", scenes.CONFIG)
    key_in(page, "Mute for 8 h")
    expect(page.get_by_text("Muted, ends")).to_be_visible()
    expect(page.locator("tbody :focus")).to_have_count(1)
    key_in(page, "Unmute")
    expect(page.get_by_role("button", name="Mute for 8 h")).to_be_visible()
