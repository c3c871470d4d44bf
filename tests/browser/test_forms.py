"""What is on screen is what is sent, and what cannot be read is explained beside its field."""

import json
import re
import time

import pytest
from playwright.sync_api import expect

from tests.support.operations import MAIL

DEAD = "/queue?queue=mail&state=dead"
UNKNOWN_END = MAIL.replace('pop = "right"', "").replace('dead_oldest = "right"', "")
AWAIT_A_BUTTONS_REPLY = """() => {
  answered = new Promise((done) => {
    addEventListener("htmx:afterRequest", (event) => event.target.localName === "button" && done());
  });
}"""
LATE = """
const send = XMLHttpRequest.prototype.send;
XMLHttpRequest.prototype.send = function (body) {
  const loaded = this.onload;
  this.onload = (event) => setTimeout(() => loaded.call(this, event), 300);
  send.call(this, body);
};
"""


@pytest.fixture
def lagging(r, visit):
    """The dead letters' page, where every reply comes 300 ms late."""
    r.lpush("mail:dead", *(f"m{at}" for at in range(2000)))
    page = visit(DEAD)
    page.evaluate(f"() => {{{LATE}}}")
    return page


def type_across_a_reply(page, path):
    with page.expect_request(f"**/{path}"):
        page.keyboard.type("12")
    page.keyboard.type("34")


@pytest.mark.slow
def test_an_edit_sends_what_is_on_screen(r, lagging):
    lagging.locator(".messages summary").first.click()
    lagging.get_by_role("button", name="Edit…").click()
    lagging.get_by_label("Body").press("End")
    type_across_a_reply(lagging, "compose")
    lagging.keyboard.press("Tab")
    lagging.locator("#go").click()
    expect(lagging.locator(".notice")).to_contain_text("Edited 1")
    assert r.lrange("mail", 0, -1) == [b"m01234"]


@pytest.mark.slow
def test_a_number_field_keeps_its_digits(r, lagging):
    lagging.get_by_role("button", name="Requeue 2,000 dead letters").click()
    lagging.get_by_label("Only the first").focus()
    type_across_a_reply(lagging, "confirm")
    lagging.keyboard.press("Tab")
    lagging.locator("#go").click()
    expect(lagging.locator(".notice")).to_contain_text("Requeued 1,234")
    assert r.llen("mail") == 1234


@pytest.mark.slow
def test_fields_that_differ_from_what_was_counted_are_counted_again_and_not_acted_on(r, lagging):
    lagging.get_by_role("button", name="Purge…").click()
    lagging.get_by_label("Only the first").evaluate("field => field.value = 5")
    lagging.locator("#go").click()
    expect(lagging.locator("#go")).to_have_text("Delete 5 dead letters")
    assert r.llen("mail:dead") == 2000


@pytest.mark.slow
def test_a_number_that_is_out_of_range_is_explained_beside_its_field(lagging):
    lagging.get_by_role("button", name="Purge…").click()
    lagging.get_by_label("Only the first").fill("0")
    expect(lagging.get_by_label("Only the first")).to_have_accessible_description(
        re.compile("greater than or equal to 1")
    )
    expect(lagging.locator("#go")).to_be_disabled()
    lagging.get_by_label("Only the first").fill("3")
    expect(lagging.get_by_role("button", name="Delete 3 dead letters")).to_be_enabled()


@pytest.mark.slow
def test_a_confirmation_recovers_from_a_lost_request(lagging):
    lagging.get_by_role("button", name="Purge…").click()
    expect(lagging.locator("#go")).to_be_enabled()
    lagging.route("**/confirm", lambda route: route.abort(), times=1)
    lagging.get_by_label("Only the first").fill("3")
    expect(lagging.get_by_role("button", name="Delete 3 dead letters")).to_be_enabled()


def test_a_search_ignores_spaces_around_it_and_explains_a_time_that_it_cannot_read(r, visit):
    r.lpush("mail:dead", json.dumps({"to": "ann", "failed_at": time.time()}), '{"to":"ann"}', '{"to":"bob"}')
    page = visit(DEAD)
    page.get_by_role("searchbox", name="Search").fill(" ann ")
    page.get_by_label("Since").fill("soonish")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Since")).to_have_accessible_description(re.compile("“soonish” is not a time"))
    expect(page.get_by_role("button", name="Delete the matching")).to_have_count(0)
    page.get_by_label("Since").fill("30 min")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("Found 1 in 3")
    expect(page.locator("#status")).to_contain_text("1 message has no time")


def test_an_import_asks_for_the_end_keeps_its_file_and_shows_how_it_was_read(r, visit):
    r.lpush("mail", "old")
    page = visit("/queue?queue=mail", UNKNOWN_END)
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Import…").click()
    file = {"name": "ids.json", "mimeType": "application/json", "buffer": b'[{"id":1},{"id":2}]'}
    page.get_by_label("A file of messages").set_input_files(file)
    page.get_by_role("button", name="Check the file").click()
    expect(page.get_by_label("Pop direction")).to_have_accessible_description(re.compile("say which"))
    page.get_by_label("Pop direction").select_option("right")
    page.get_by_role("button", name="Check the file").click()
    expect(page.get_by_role("dialog")).to_contain_text("Read as a JSON array of messages. The first is: {")
    page.get_by_role("button", name="Add 2 waiting messages").click()
    expect(page.locator(".heading")).to_contain_text("Pop direction right")
    expect(page.locator(".notice")).to_contain_text("Added 2")
    assert r.lrange("mail", 0, -1) == [b'{"id":2}', b'{"id":1}', b"old"]


@pytest.mark.slow
def test_after_a_lost_reply_a_dialog_runs_once_although_a_field_has_changed(r, lagging):
    lagging.get_by_role("button", name="Requeue 2,000 dead letters").click()
    lagging.get_by_label("Only the first").fill("10")
    lagging.route("**/operations", lambda route: (route.fetch(), route.abort()), times=1)
    lagging.get_by_role("button", name="Requeue 10 dead letters").click()
    expect(lagging.get_by_role("dialog")).to_contain_text("It may have run")
    lagging.get_by_label("Per second").fill("500")
    lagging.locator("#go").click()
    expect(lagging.locator(".notice")).to_contain_text("Requeued 10")
    assert r.llen("mail") == 10


def test_only_the_latest_click_fills_the_dialog(r, visit):
    r.lpush("mail:dead", "a", "b")
    page, held = visit(DEAD), []
    page.route("**/confirm?*requeue*", lambda route: held.append(route))
    page.get_by_role("button", name="Requeue message 1").click()
    page.get_by_role("button", name="Delete message 2").click()
    expect(page.locator(".examples")).to_have_text("b")
    page.evaluate(AWAIT_A_BUTTONS_REPLY)
    held[0].continue_()
    page.evaluate("answered")
    page.locator("#go").click()
    expect(page.locator(".notice")).to_contain_text("Deleted 1")
    assert (r.lrange("mail:dead", 0, -1), r.llen("mail")) == ([b"a"], 0)


def test_an_export_while_redis_is_down_is_answered_with_a_page(server, r, visit):
    r.lpush("mail:dead", "a")
    page = visit(DEAD)
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Export…").click()
    download = page.get_by_role("button", name="Download")
    expect(download).to_be_visible()
    server.stop()
    with page.expect_navigation():
        download.click()
    expect(page.locator("main")).to_contain_text("Cannot reach Redis")
