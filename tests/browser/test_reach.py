"""Controls stay in sight, and ticks outlast a failure."""

import pytest
from playwright.sync_api import expect

from tests.browser import scenes
from tests.browser.test_actions import DEAD, confirm, press

PHONE = {"width": 360, "height": 740}


@pytest.mark.parametrize("viewport", [PHONE, {"width": 1200, "height": 600}])
def test_the_buttons_for_ticked_rows_stay_in_sight(r, visit, viewport):
    r.lpush("mail:dead", *range(50))
    page = visit(DEAD, viewport=viewport)
    page.get_by_label("Tick message 48").check()
    for verb in ("Requeue", "Delete"):
        expect(page.get_by_role("button", name=f"{verb} the ticked messages")).to_be_in_viewport(ratio=1)


def test_a_confirmation_that_fails_keeps_the_ticks(r, visit):
    r.lpush("mail:dead", *"abc")
    page = visit(DEAD)
    page.get_by_label("Tick message 2").check()
    press(page, "Requeue the ticked messages")
    expect(page.locator("#go")).to_be_enabled()
    page.context.set_offline(True)
    page.locator("#go").click()
    expect(page.get_by_role("dialog")).to_contain_text("qdeck did not answer")
    expect(page.get_by_label("Tick message 2")).to_be_checked()
    page.context.set_offline(False)
    confirm(page, "Requeue 1 dead letter", "Requeued 1 dead letter.")
    expect(page.locator("[name=refs]:checked")).to_have_count(0)


def test_on_a_phone_the_menu_covers_the_page_and_a_workers_button_is_on_the_screen(r, visit):
    scenes.fill_stream(r)
    page = visit("/", "", viewport=PHONE)
    page.get_by_role("link", name="events", exact=True).click()
    page.locator("#tab-active").click()
    button = page.locator("#workers").get_by_role("button", name="Requeue its 2")
    page.locator("#workers tbody th").scroll_into_view_if_needed()
    box = button.bounding_box()
    assert box["x"] + box["width"] <= PHONE["width"]
    assert page.locator("#workers .scrolls").evaluate("each => each.scrollWidth <= each.clientWidth")
    page.locator(".menu summary").click()
    outside = """menu => [...menu.children].filter((item) => {
        const [inner, outer] = [item, menu].map((each) => each.getBoundingClientRect());
        const offScreen = outer.right > innerWidth || outer.left < 0;
        return offScreen || inner.right > outer.right || inner.bottom > outer.bottom;
    }).length"""
    expect(page.locator(".menu > div")).to_be_visible()
    assert page.locator(".menu > div").evaluate(outside) == 0


def test_an_empty_dead_tab_shows_the_first_dead_letter(r, visit):
    r.lpush("jobs", "a")
    page = visit("/", "")
    page.get_by_role("link", name="jobs", exact=True).wait_for()
    page.goto("/queue?queue=jobs&state=dead")
    expect(page.get_by_role("heading", name="No dead letters")).to_be_visible()
    r.lpush("jobs:dead", "first-to-die")
    expect(page.locator("#messages")).to_contain_text("first-to-die")
