"""The Workers page, with a real worker."""

import pytest
from playwright.sync_api import expect

from tests.frameworks.drivers.rq import RQDriver


@pytest.mark.slow
def test_a_hung_job_is_stopped_and_its_worker_drained_from_the_workers_page(server, r, visit):
    driver = RQDriver(server)
    r.set("test:slow", 1)
    driver.enqueue("mail", ["hung"], job_id="hung-1")
    with driver.worker("mail"):
        page = visit("/workers", config="", viewport={"width": 1100, "height": 800})
        for link in page.get_by_role("navigation", name="Main").get_by_role("link").all():
            expect(link).to_be_in_viewport(ratio=1)
        page.get_by_role("button", name="Stop hung-1").click(timeout=60_000)
        expect(page.locator("#dialog")).to_contain_text("RQ does not retry it")
        page.locator("#go").click()
        expect(page.locator("#notices")).to_contain_text("was stopped by its worker", timeout=60_000)
        page.get_by_role("button", name="Drain").click()
        expect(page.locator("#dialog")).to_contain_text("cannot be undone")
        page.locator("#go").click()
        expect(page.get_by_text("No workers are known")).to_be_visible(timeout=60_000)
