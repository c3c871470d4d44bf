import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import faults
from tests.browser.test_actions import confirm, press
from tests.frameworks.drivers.bullmq import BullMQ6

POP = '[[queue]]\nname = "mail"\npop = "right"\n'


@pytest.mark.slow
def test_from_a_notices_link_a_dead_workers_messages_are_requeued_in_two_clicks(r, visit):
    r.lpush("mail", "waiting")
    r.lpush("mail:processing:dead-1", "a", "b")
    r.lpush("mail:processing:live-2", "c")
    page = visit("/queue?queue=mail&state=active", POP)
    expect(page.locator("#rows")).to_contain_text("dead-1 held")
    expect(page.locator("#worker-rows tr")).to_have_count(2)
    found = faults(page, "workers")
    page.get_by_role("button", name="Requeue its 2: dead-1").click()
    confirm(page, "Requeue 2 active messages", "Requeued 2")
    assert (r.lrange("mail", 0, -1), r.llen("mail:processing:live-2")) == ([b"b", b"a", b"waiting"], 1)
    press(page, "Requeue those held over 10 min…")
    expect(page.get_by_role("dialog")).to_contain_text("Nothing to requeue")
    found += faults(page, "held for")
    page.get_by_label("Held over").fill("1s")
    confirm(page, "Requeue 1 active message", "Requeued 1")
    assert found == []


@pytest.mark.slow
def test_ticked_stream_entries_are_claimed_or_dead_lettered_together(r, visit):
    r.xgroup_create("events", "readers", mkstream=True)
    r.xadd("events:dead", {"n": "old"})
    for at in range(5):
        r.xadd("events", {"n": at})
    r.xreadgroup("readers", "crashed", {"events": ">"})
    page = visit("/queue?queue=events&state=active", "")
    for place in (1, 2):
        page.get_by_label(f"Tick message {place}").check()
    page.get_by_role("button", name="Move the ticked entries to the dead letters").click()
    confirm(page, "Move 2 active messages to the dead letters", "Moved 2")
    expect(page.locator("#rows li")).to_have_count(3)
    for place in (1, 2):
        page.get_by_label(f"Tick message {place}").check()
    page.get_by_role("button", name="Claim the ticked entries").click()
    page.get_by_label("For the consumer").fill("fresh")
    page.get_by_label("If idle for").fill("0")
    press(page, "Continue")
    confirm(page, "Claim 2 active messages for fresh", "Claimed 2")
    assert {each["name"]: each["pending"] for each in r.xpending("events", "readers")["consumers"]} == {
        b"crashed": 1,
        b"fresh": 2,
    }


@pytest.mark.slow
def test_the_box_on_any_page_leads_to_a_message_and_its_actions(r, visit):
    r.lpush("mail", *(f"<b>needle</b> {at}" for at in range(120)))
    r.lpush("mail:dead", '{"order": 8841, "error": "timeout"}')
    page = visit("/alerts")
    page.get_by_label("Find a job").fill("needle")
    page.keyboard.press("Enter")
    expect(page.locator("#hits li")).to_have_count(120)
    expect(page.locator("#hits li").last).to_contain_text("<b>needle</b> 119")
    expect(page.locator("#hits li").last).to_contain_text("number 120 in line")
    page.get_by_label("Find a job").fill("order=8841")
    page.keyboard.press("Enter")
    expect(page.locator("#hits li")).to_have_count(1)
    assert faults(page, "hits") == []
    page.get_by_role("link", name="timeout").click()
    press(page, "Requeue")
    confirm(page, "Requeue 1 dead letter", "Requeued 1")


@pytest.mark.slow
def test_a_queue_is_paused_for_a_time_and_resumed_and_its_timeline_says_so(r, server, visit):
    BullMQ6(server).enqueue("mail", ["t1"])
    page = visit("/", "")
    page.get_by_role("link", name="mail", exact=True).click()
    press(page, "Pause…")
    page.get_by_label("Resume").select_option("900s")
    confirm(page, "Pause the queue for 15 min", "Paused.")
    expect(page.locator(".heading")).to_contain_text("resumes in 15 min")
    press(page, "Resume…")
    confirm(page, "Resume the queue", "Resumed.")
    assert not r.hexists("bull:mail:meta", "paused")
    page.locator(".heading").get_by_role("link", name="Timeline").click()
    expect(page.locator(".events")).to_contain_text("Pause the queue for 15 min. Paused.")
    expect(page.locator("#chart canvas").first).to_be_visible()
    assert faults(page, "timeline") == []
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as Markdown").click()
    assert "Resume the queue" in download.value.path().read_text()
