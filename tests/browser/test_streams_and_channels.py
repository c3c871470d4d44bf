import pytest
from playwright.sync_api import expect

from tests.browser.test_actions import confirm, press
from tests.support.processes import eventually


@pytest.mark.slow
def test_a_streams_stuck_entries_are_claimed_and_a_trim_warns_of_unread_ones(r, visit):
    for at in range(10):
        r.xadd("events", {"n": at})
    r.xgroup_create("events", "readers", "0")
    r.xreadgroup("readers", "crashed", {"events": ">"}, 3)
    page = visit("/", "")
    page.get_by_role("link", name="3", exact=True).click()
    expect(page.locator("#panels")).to_contain_text("crashed")
    press(page, "Claim the stuck…")
    page.get_by_label("For the consumer").fill("fresh")
    page.get_by_label("If idle for").fill("0")
    press(page, "Continue")
    confirm(page, "Claim 3 active messages for fresh", "Claimed 3")
    assert r.xpending("events", "readers")["consumers"] == [{"name": b"fresh", "pending": 3}]
    page.locator("#tab-waiting").click()
    press(page, "Trim the stream…")
    page.get_by_label("Keep").fill("2")
    expect(page.get_by_role("dialog")).to_contain_text("drops 5 entries that the group readers has not read")
    confirm(page, "Trim 5 entries", "Trimmed 5 entries")
    assert (r.xlen("events"), r.xpending("events", "readers")["pending"]) == (5, 3)


@pytest.mark.slow
def test_a_tail_shows_masked_text_stops_with_its_page_and_is_bounded(r, visit):
    name = b"news/\xff#1"
    listener = r.pubsub()
    listener.subscribe(name)
    page = visit("/channels")
    expect(page.get_by_text("keeps no backlog")).to_be_visible()

    def open_tail():
        page.get_by_role("link", name=r"news/\xff#1").click()
        expect(page.get_by_role("status")).to_have_text("Listening.")

    open_tail()
    assert r.publish(name, '{"note": "<b>hi</b>", "password": "hunter2"}') == 2
    expect(page.locator("#tail code")).to_have_text('{"note": "<b>hi</b>", "password": "••••••"}')
    page.goto("/channels")
    eventually(lambda: r.pubsub_numsub(name) == [(name, 1)])
    open_tail()
    for at in range(600):
        r.publish(name, at)
    expect(page.get_by_role("status")).to_contain_text("reached its limit")
    expect(page.locator("#tail li")).to_have_count(500)
    listener.close()
