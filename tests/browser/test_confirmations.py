"""A dialog counts what will move, and its questions leave the typing alone."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_actions import confirm, press
from tests.browser.test_questions import answer
from tests.frameworks.test_celery_retries import store_failures, waiting_ids
from tests.support.celery_events import bind
from tests.support.operations import numbered

EVENTS = '[[queue]]\nname = "events"'


def hold_entries(r, count, *groups):
    ids = [r.xadd("events", {"n": at}) for at in range(count)]
    for group in groups:
        r.xgroup_create("events", group, "0")
    r.xreadgroup(groups[0], "stuck", {"events": ">"})
    return ids


def test_the_question_of_the_dead_letters_order_does_not_interrupt_typing(r, visit):
    r.rpush("mail:dead", *numbered(100))
    config = '[[queue]]\nname = "mail"\npop = "right"\ndead = "mail:dead"'
    page = visit("/queue?queue=mail&state=dead", config)
    press(page, "Trim…")
    page.get_by_label("Keep").select_text()
    page.keyboard.type("8")
    expect(page.get_by_role("dialog")).to_contain_text("How are dead letters added?")
    expect(page.locator("#go")).to_be_disabled()
    page.keyboard.type("0")
    answer(page, "With RPUSH")
    confirm(page, "Trim 20 dead letters", "Trimmed 20")
    assert r.lrange("mail:dead", 0, -1) == numbered(100)[20:]


def test_a_requeue_that_can_move_nothing_says_why_and_cannot_be_confirmed(r, visit):
    hold_entries(r, 3, "senders", "audit")
    page = visit("/queue?queue=events&state=active", EVENTS)
    page.get_by_role("button", name="Requeue its 3").click()
    expect(page.locator("#dialog-title")).to_have_text("Nothing to requeue")
    expect(page.get_by_role("dialog")).to_contain_text("3 of the 3 selected will stay. Reason: the stream's")
    expect(page.locator("#go")).to_be_disabled()


def test_a_trim_counts_only_the_entries_that_are_not_pending(r, visit):
    r.xack("events", "senders", *hold_entries(r, 15, "senders")[:12])
    page = visit("/queue?queue=events&state=done", EVENTS)
    press(page, "Trim…")
    page.get_by_label("Keep").fill("0")
    expect(page.get_by_role("dialog")).to_contain_text("3 of the 15 selected will stay")
    confirm(page, "Trim 12 entries", "Trimmed 12")
    assert r.xlen("events") == 3


def test_a_stuck_consumers_entries_go_to_the_dead_letters_in_one_action(r, visit):
    hold_entries(r, 300, "senders")
    page = visit("/queue?queue=events&state=active", EVENTS)
    page.locator("#workers").get_by_role("button", name="To the dead letters").click()
    page.get_by_label("Create this key").check()
    confirm(page, "Move 300 active messages to the dead letters", "Moved 300")
    assert (r.xlen("events:dead"), r.xpending("events", "senders")["pending"]) == (300, 0)


@pytest.mark.slow
def test_a_failure_that_may_start_other_tasks_twice_is_requeued_only_once_the_box_is_ticked(r, visit):
    bind(r, "mail")
    store_failures(r, ["ordinary"])
    store_failures(r, ["lost"], traceback=None)
    page = visit("/queue?queue=mail&state=dead", "")
    page.get_by_role("button", name=re.compile("^Requeue (2 dead letters|all…)$")).click()
    expect(page.get_by_role("dialog")).to_contain_text("1 of the 2 selected will stay")
    page.get_by_label("Accept the risk").check()
    expect(page.get_by_role("dialog")).to_contain_text("1 of the 2 selected will go at a risk")
    confirm(page, "Requeue 2 dead letters", "Requeued 2")
    assert waiting_ids(r) == ["ordinary", "lost"]
