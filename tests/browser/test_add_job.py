"""Adding a job, and running one again, from a queue's page."""

import pytest
from playwright.sync_api import expect

from tests.frameworks.drivers.bullmq import BullMQ6


@pytest.mark.slow
def test_a_job_is_added_and_another_is_run_again_with_edited_data(server, visit):
    driver = BullMQ6(server)
    driver.enqueue("mail", ["first"], delay=7200)
    page = visit("/queue?queue=mail&state=delayed", config="")
    expect(page.get_by_role("region", name="When they fall due")).to_contain_text("The most fall due")
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Add a job…").click()
    expect(page.locator("#go")).to_be_disabled()
    page.get_by_label("Name").fill("send")
    page.get_by_label("Data, as JSON").fill('{"tag": ')
    expect(page.locator("#dialog")).to_contain_text("must be valid JSON")
    page.get_by_label("Data, as JSON").fill('{"tag": "new"}')
    page.locator("#go").click()
    expect(page.locator(".notice")).to_contain_text("Added 1 job. Its id is qdeck-")

    page.locator(".messages summary").first.click()
    page.get_by_role("button", name="Run again as a new job…").click()
    page.get_by_label("Data, as JSON").fill('{"tag": "copy"}')
    expect(page.get_by_role("group", name="Changes")).to_contain_text("copy")
    page.locator("#go").click()
    with driver.worker("mail"):
        driver.wait_until_ran(["new", "copy"])
    assert driver.ran() == {"new": 1, "copy": 1}
