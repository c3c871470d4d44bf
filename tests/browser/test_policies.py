import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import faults
from tests.browser.test_actions import DEAD, confirm, press
from tests.support.processes import eventually
from tests.support.workers import job


@pytest.mark.slow
def test_a_cause_is_retried_when_it_works_again_in_two_clicks(r, visit, worker):
    r.lpush("mail:dead", *(job(at) for at in range(1, 31)), job(99, "KeyError: 'to'"))
    worker.start().down = True
    page = visit(DEAD, '[[queue]]\nname = "mail"\n')
    page.get_by_role("button", name="Retry when it works again: timeout").click()
    page.get_by_role("button", name="The right").click()
    expect(page.get_by_role("dialog")).to_contain_text("Retry 30 dead letters when it works again?")
    found = faults(page, "the dialog")
    page.get_by_label("First wait").fill("300ms")
    page.get_by_role("dialog").get_by_role("button", name="Retry when it works again").click()
    expect(page.locator("#live")).to_contain_text("came back dead")
    worker.down = False
    eventually(lambda: worker.ran.total() == 30, 60)
    page.get_by_role("link", name="Policies", exact=True).click()
    expect(page.locator(".policy")).to_contain_text("Finished after")
    assert (r.llen("mail:dead"), found + faults(page, "the page")) == (1, [])


@pytest.mark.slow
def test_a_policy_is_previewed_saved_and_stopped_and_marks_what_it_gave_up_on(r, visit, worker):
    r.lpush("mail:dead", job(1), job(2, "bad address"))
    worker.start().down = True
    page = visit("/policies")
    press(page, "Add a recover policy…")
    expect(page.get_by_role("dialog")).to_contain_text("runs twice")
    press(page, "Cancel")
    press(page, "Add a retry policy…")
    for label, text in {
        "Queue name": "mail",
        "Only those": "timeout",
        "First wait": "x",
        "Attempts": "1",
    }.items():
        page.get_by_label(label).fill(text)
    expect(page.locator(".preview")).to_contain_text("not a duration")
    page.get_by_label("First wait").fill("200ms")
    expect(page.locator(".preview")).to_contain_text("It would take 1 dead letter now")
    found = faults(page, "the form")
    press(page, "Save the policy")
    expect(page.locator(".policy")).to_contain_text("It gave up on 1 dead letter.")
    press(page, "Stop all")
    expect(page.locator(".policy")).to_contain_text("All policies were stopped")
    page.goto(DEAD)
    expect(page.locator("#rows li", has_text="gave up")).to_contain_text("timeout")
    assert found == []


def test_a_requeue_is_put_off_and_cancelled_from_the_policies_page(r, visit):
    r.lpush("mail:dead", job(1), job(2))
    page = visit(DEAD)
    press(page, "Requeue 2 dead letters")
    page.get_by_label("Per second").fill("5")
    page.get_by_label("Stop if they come back dead").uncheck()
    page.get_by_label("Requeue at").fill("3h")
    confirm(page, "Requeue 2 dead letters later", "starts in 3 h")
    page.goto("/policies")
    page.locator("#scheduled").get_by_role("button", name="Cancel").click()
    expect(page.locator("#notices")).to_contain_text("Cancelled")
    assert r.llen("mail:dead") == 2
