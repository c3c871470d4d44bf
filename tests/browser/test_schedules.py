"""The Schedules page, its API call and its commands."""

import pytest
from playwright.sync_api import expect

from tests.frameworks.drivers.bullmq import BullMQ6
from tests.frameworks.drivers.schedulers import BullScheduling


@pytest.mark.slow
def test_a_missed_schedule_comes_first_and_run_now_adds_one_job(server, r, visit):
    for name in ("a <b>digest</b>", "cleanup"):
        BullScheduling(BullMQ6(server)).call("upsert", "mail", tag=name, rule={"pattern": "0 0 1 7 *"})
    r.zrem("bull:mail:delayed", *(id for id in r.zrange("bull:mail:delayed", 0, -1) if b"cleanup" in id))
    page = visit("/schedules", config="")
    rows = page.locator("#schedules tr")
    expect(rows).to_contain_text(["has no next job", "a <b>digest</b>"])
    expect(page.locator("main")).not_to_contain_text("hunter2")
    first = page.request.get("/api/v1/schedules").json()["schedules"][0]
    assert first.keys() >= {"server", "layout", "name", "queue", "every", "last_at", "next_at", "missed"}
    assert (first["name"], first["missed"], first["next_at"]) == ("cleanup", True, None)
    page.get_by_role("button", name="Run now: cleanup").click()
    page.locator("#go").click()
    expect(page.locator("#notices")).to_contain_text("Added 1 job.")
    assert r.llen("bull:mail:wait") == 1
    page.goto("/alerts")
    expect(page.locator("#open-alerts")).to_contain_text("“cleanup” has no next job")
