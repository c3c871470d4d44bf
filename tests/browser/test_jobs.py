import time

import pytest
from playwright.sync_api import expect

from queues.deck import Deck
from tests.browser.test_accessibility import faults
from tests.browser.test_actions import press
from tests.frameworks.drivers.celery import CeleryDriver
from tests.support.operations import MAIL, settings_for
from tests.support.processes import eventually
from tests.support.runs import record, run_of


@pytest.fixture
def page(serve, server, visit, cleanup):
    dashboard = serve()
    deck = Deck(settings_for(server.url, dashboard.folder / "data", MAIL))
    cleanup.callback(deck.close)
    mail, now = deck.catalog.find("mail"), time.time()
    runs = [
        run_of(mail, "send", now - 9 * at, id=f"s{at}", run_seconds=1, wait_seconds=2) for at in range(60)
    ]
    runs += [run_of(mail, "bill" * 40, now - at, "failed", f"b{at}", error="no card") for at in range(5)]
    record(deck, mail, runs)
    return visit("/", dashboard=dashboard)


@pytest.mark.slow
def test_the_keyboard_leads_from_the_jobs_page_to_one_run(page):
    page.get_by_role("link", name="Jobs", exact=True).click()
    expect(page.locator("#types tr").first).to_contain_text("Failing: 100% of its last 5 runs")
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("sen")
    expect(page.locator("#types tr")).to_have_count(1)
    page.locator("#search").blur()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".plot canvas")).to_have_count(3)
    page.get_by_role("button", name="7d").click()
    expect(page.locator(".of-type")).to_contain_text("Runs in 7d")
    page.get_by_label("Filter runs by id or text").fill("s59")
    expect(page.locator("#runs li")).to_have_count(1)
    page.locator("#runs summary").press("Enter")
    expect(page.locator("#runs dl")).to_contain_text("after a wait of 2 s")


@pytest.mark.slow
def test_the_pages_of_jobs_pass_axe_and_fit_a_phone(page):
    page.goto("/jobs")
    found = faults(page, "job types")
    page.locator("#types a").first.click()
    page.locator("#runs summary").first.click()
    found += faults(page, "one type")
    page.goto("/find?match=b1")
    assert found + faults(page, "a run that was found") == []


@pytest.mark.slow
def test_one_button_turns_on_celerys_events_and_its_tasks_get_their_names(server, visit):
    celery = CeleryDriver(server)
    celery.settings = {}
    celery.send("mail", ["ok"])
    with celery.worker("mail"):
        page = visit("/queue?queue=mail", "")
        press(page, "Turn on task events…")
        page.locator("#go").click()
        expect(page.locator("#notices")).to_contain_text("Task events are kept on")
        page.goto("/jobs")
        named = page.locator("#types").get_by_role("link", name="play")
        eventually(lambda: celery.send("mail", ["ok"]) and named.count(), 60)
