"""Families in the overview, and the panels of the chart."""

import re
import time
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from queues.deck import Deck
from queues.model.measures import Point
from queues.model.queue import KeyUse
from queues.store.history import series_of
from tests.browser.scenes import MARKUP
from tests.browser.test_accessibility import faults
from tests.support.operations import MAIL, settings_for
from tests.support.staged import SELDOM, flowing, stage, tenants

LAPTOP = {"width": 1280, "height": 720}


@pytest.fixture
def dashboard(serve):
    return serve(poll=SELDOM)


@pytest.fixture
def deck(dashboard, server, cleanup):
    """On the dashboard's store."""
    deck = Deck(settings_for(server.url, dashboard.folder / "data", MAIL))
    cleanup.callback(deck.close)
    return deck


@pytest.mark.slow
def test_a_family_opens_in_place_and_stays_open_at_its_address(dashboard, deck, visit):
    lone = [flowing("fast", 2, 12_000, 12_000, bound=True), flowing("list", 3, use=KeyUse.UNSURE)]
    stage(deck, [*tenants(300), *lone], ["jobs:tenant:7"])
    page = visit(dashboard=dashboard)
    names, family = page.locator("tbody th"), page.get_by_role("link", name="jobs:tenant:*")
    expect(names).to_have_text(["jobs:tenant:*", "fast", "list"])
    family.press("Enter")
    expect(names).to_have_count(13)
    expect(family).to_be_focused()
    page.reload()
    expect(names.nth(1)).to_have_text("jobs:tenant:7")
    assert faults(page, "an open family") == []
    family.click()
    expect(names).to_have_count(3)
    family.click()
    page.get_by_role("link", name="List all 300").click()
    expect(page.locator(".footing")).to_contain_text("Page 1 of 6")
    page.get_by_label("Filter by health").select_option("critical")
    expect(names).to_have_text(["jobs:tenant:7"])


def test_a_familys_name_stays_text(dashboard, deck, visit):
    pattern = f'"{MARKUP}&page=9:*'
    stage(deck, [replace(each, family=pattern) for each in tenants(2)])
    page = visit(dashboard=dashboard)
    page.get_by_role("link", name=pattern).click()
    expect(page.locator("tbody th")).to_have_text([pattern, "jobs:tenant:1", "jobs:tenant:2"])


def test_an_unsure_row_asks_what_its_key_is(r, visit):
    r.lpush(MARKUP, "a")
    page = visit()
    for label in ("Watch this", "Not a queue"):
        page.get_by_role("button", name=f"{label}: {MARKUP}").click()
        expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
        page.keyboard.press("Escape")


@pytest.mark.slow
def test_the_charts_panels_share_a_cursor_and_a_drag_zooms_to_an_address(r, dashboard, deck, visit):
    r.lpush("mail", "a")
    series = series_of(deck.catalog.clients["default"].id, deck.catalog.find("mail").id)
    point = Point(0, 40, dead=5000, backlog=40, inflow=120, outflow=60, flow_bound=1)
    deck.store.history.fill(series, time.time() - 300, lambda at: replace(point, at=at))
    page = visit("/queue?queue=mail", dashboard=dashboard, viewport=LAPTOP)
    keys = page.locator(".plot .key")
    expect(keys).to_have_count(3)
    expect(page.locator(".messages li").first).to_be_in_viewport(ratio=1)
    assert faults(page, "the chart") == []

    areas = page.locator(".u-over")
    page.reload()
    areas.last.hover()
    expect(keys).to_contain_text(["waiting 40", "in ≥ 120/min", "dead 5,000"])
    boxes = [area.bounding_box() for area in areas.all()]
    assert len({(box["x"], box["width"]) for box in boxes}) == 1
    page.mouse.down()
    page.mouse.move(boxes[2]["x"] + boxes[2]["width"] * 0.75, boxes[2]["y"] + 5, steps=3)
    page.mouse.up()
    expect(page).to_have_url(re.compile(r"from=\d+&to=\d+$"))
    start, end = map(int, re.findall(r"\d{10}", page.url))
    assert end - start == pytest.approx(900, abs=30)
    page = visit(page.url, dashboard=dashboard)
    expect(page.locator(".plot .key").first).to_contain_text("waiting 40")
    expect(page.locator("#chart [aria-pressed=true]")).to_have_count(0)
    page.goto("/queue?queue=mail&from=soon")
    expect(page.locator(".legend")).to_contain_text("from: is not a time")
