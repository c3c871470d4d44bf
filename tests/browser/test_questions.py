"""What a dialog asks before it acts on a guess."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_actions import confirm, press
from tests.support.processes import eventually


def answer(page, name):
    page.get_by_role("dialog").get_by_role("button", name=name).click()


def test_a_key_that_has_never_been_seen_takes_a_tick(r, visit):
    r.rpush("shop:failed", "x")
    page = visit("/", "")
    page.get_by_role("button", name="Requeue").click()
    answer(page, "The left")
    expect(page.get_by_role("dialog")).to_contain_text("qdeck has never seen shop")
    expect(page.locator("#go")).to_be_disabled()
    page.get_by_label("Create this key").check()
    confirm(page, "Requeue 1 dead letter", "Requeued 1")
    assert r.lrange("shop", 0, -1) == [b"x"]


@pytest.mark.slow
def test_a_question_opens_although_a_refresh_would_have_removed_its_button(r, visit, serve):
    r.rpush("shop:failed", "x")
    dashboard, held = serve(""), []
    page = visit("/", dashboard=dashboard)
    page.route("**/confirm?*", lambda route: held.append((route, route.fetch())))
    page.get_by_role("button", name="Requeue").click()
    eventually(lambda: page.wait_for_timeout(20) or held)
    r.delete("shop:failed")
    eventually(lambda: not dashboard.queues()["shop"]["counts"]["dead"])
    page.wait_for_timeout(600)
    [(route, response)] = held
    route.fulfill(response=response)
    expect(page.get_by_role("dialog").get_by_role("button", name="The left")).to_be_visible()
    expect(page.locator("#live").get_by_role("button", name="Requeue")).to_have_count(0)


def test_an_undo_beside_arrivals_asks_for_the_end(r, visit):
    r.lpush("jobs", "a", "b")
    page = visit("/queue?queue=jobs", '[[queue]]\nname = "jobs"')
    press(page, "Purge…")
    confirm(page, "Delete 2 waiting messages", "Deleted 2")
    r.lpush("jobs", "late")
    press(page, "Undo")
    answer(page, "The right")
    expect(page.locator("#notices .notice")).to_have_text([re.compile("Restored 2")])
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert r.rpop("jobs", 3) == [b"a", b"b", b"late"]


def test_a_trim_asks_for_the_order_of_dead_letters(r, visit):
    r.rpush("mail:dead", *"abcde")
    page = visit(
        "/queue?queue=mail&state=dead", '[[queue]]\nname = "mail"\npop = "right"\ndead = "mail:dead"'
    )
    expect(page.get_by_role("link", name="Right end first")).to_have_attribute("aria-current", "true")
    press(page, "Trim…")
    page.get_by_label("Keep").fill("2")
    answer(page, "With RPUSH")
    confirm(page, "Trim 3 dead letters", "Trimmed 3")
    assert r.lrange("mail:dead", 0, -1) == [b"d", b"e"]


def test_a_claim_asks_for_the_group_and_names_it(r, visit):
    r.xadd("events", {"n": 1})
    for group in ("audit", "senders"):
        r.xgroup_create("events", group, "0")
        r.xreadgroup(group, "crashed", {"events": ">"})
    page = visit("/queue?queue=events&state=active", '[[queue]]\nname = "events"')
    press(page, "Claim the stuck…")
    page.get_by_label("For the consumer").fill("fresh")
    page.get_by_label("If idle for").fill("0")
    press(page, "Continue")
    answer(page, "senders")
    expect(page.locator("#dialog .summary")).to_contain_text("senders")
    confirm(page, "Claim 1 active message for fresh", "Claimed 1")
    assert [r.xpending("events", group)["consumers"][0]["name"] for group in ("audit", "senders")] == [
        b"crashed",
        b"fresh",
    ]
