import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import faults
from tests.browser.test_actions import DEAD, confirm, press
from tests.support.operations import MAIL
from tests.support.policies import retry
from tests.support.processes import eventually
from tests.support.workers import job


@pytest.mark.slow
def test_a_requeue_is_undone_and_what_a_worker_dropped_is_restored(r, visit):
    r.lpush("mail:dead", *(job(at) for at in range(1, 11)))
    page = visit(DEAD)
    press(page, "Requeue 10 dead letters")
    expect(page.get_by_role("dialog")).to_contain_text("Until then a copy holds about")
    confirm(page, "Requeue 10 dead letters", "10 waiting")
    r.rpop("mail", 4)
    notices = page.locator("#notices")
    expect(notices).to_contain_text("6 waiting, 4 taken with no record of a finish.")
    notices.get_by_role("button", name="Undo").click()
    expect(notices).to_contain_text("Restored 6 dead letters.")
    page.goto("/activity")
    press(page, "Restore the taken…")
    expect(page.get_by_role("dialog")).to_contain_text("Some may have run all the same.")
    found = faults(page, "the dialog")
    confirm(page, "Restore 4 dead letters", "Restored 4 dead letters.")
    assert (r.lrange("mail:dead", 0, -1)[::-1], found) == ([job(at) for at in range(1, 11)], [])


def test_a_copy_that_does_not_fit_is_said_before_the_confirmation(r, visit):
    r.lpush("mail:dead", *(job(at, "x" * 1000) for at in range(1, 3001)))
    page = visit(DEAD)
    r.config_set("maxmemory", r.info("memory")["used_memory"] + 2_500_000)
    press(page, "Requeue 3,000 dead letters")
    expect(page.get_by_role("dialog")).to_contain_text("to spare below its memory limit")
    expect(page.locator("#go")).to_be_disabled()
    page.get_by_label("Keep no copy, no undo").check()
    expect(page.get_by_role("dialog")).to_contain_text("This has no undo")
    confirm(page, "Requeue 3,000 dead letters", "Requeued 3,000 dead letters.")


@pytest.mark.slow
def test_all_that_a_policy_sent_is_restored_in_two_clicks(r, visit, worker):
    r.lpush("mail:dead", *(job(at) for at in range(1, 21)))
    worker.start()
    page = visit("/policies", MAIL + retry("100ms"))
    eventually(lambda: worker.ran.total() == 20, 60)
    expect(page.locator(".policy")).to_contain_text("20 messages that it sent were taken")
    press(page, "Restore them…")
    expect(page.get_by_role("dialog")).to_contain_text("This also stops the policy")
    confirm(page, "Restore 20 dead letters", "Restored 20 dead letters.")
    expect(page.locator(".policy")).to_contain_text("Stopped by")
    assert r.llen("mail:dead") == 20
