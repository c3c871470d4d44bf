import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import faults
from tests.browser.test_actions import confirm, press
from tests.support.inboxes import Webhook
from tests.support.operations import MAIL
from tests.support.processes import eventually
from tests.web.test_shares import jobs


def test_from_a_notices_link_the_flooding_tenant_is_named_with_no_click(r, serve, visit, cleanup):
    r.lpush("mail", *jobs(5000))
    inbox = Webhook()
    cleanup.callback(inbox.close)
    rule = f'[[alert]]\nqueue = "mail"\ndepth_above = 100\n[notify]\nurls = ["{inbox.url}"]\n'
    dashboard = serve(MAIL + rule)
    link = eventually(lambda: re.search(r"/queue\?[\w=&%.-]+", str(inbox.received)), 40)[0]
    page = visit(link, dashboard=dashboard)
    expect(page.locator("#causes h2")).to_have_text(
        re.compile(r"tenant acme is about (6\d|7[0-2])% of the backlog")
    )
    expect(page.locator("#causes")).to_contain_text("From a sample of 1,000.")


@pytest.mark.slow
def test_a_tenant_is_moved_to_the_back_parked_and_returned(r, visit):
    line = [{"tenant": "acme" if at < 69 else f"t{at % 4}", "n": at, "ts": 1700000000} for at in range(100)]
    r.lpush("mail", *map(json.dumps, line))
    page = visit("/queue?queue=mail&columns=ts")
    expect(page.locator("#causes h2")).to_have_text("tenant acme is 69% of the backlog")
    page.get_by_role("link", name="Show tenant as a column").click()
    expect(page.locator("#rows li").first.locator(".cell")).to_have_text(
        [re.compile("days ago"), "tenant acme"]
    )
    # Before any notice, which floats over whatever stands at the foot of the screen.
    found = faults(page, "shares")
    press(page, "To the back: tenant acme")
    confirm(page, "Move 69 waiting messages to the back", "69 waiting messages.")
    assert [json.loads(body)["n"] for body in r.lrange("mail", 0, -1)[::-1]] == [*range(69, 100), *range(69)]
    press(page, "Park tenant acme")
    confirm(page, "Park 69 waiting messages", "Parked 69")
    expect(page.locator("#tab-parked")).to_contain_text("69")
    expect(page.locator("#causes h2")).not_to_contain_text("acme")
    press(page, "Return all…")
    confirm(page, "Return 69 parked messages", "Returned 69")
    assert (r.llen("mail"), found) == (100, [])


def test_fields_are_suggested_for_dead_letters_when_asked_for(r, visit):
    r.lpush("mail:dead", *jobs(100))
    page = visit("/queue?queue=mail&state=dead")
    page.get_by_text("Suggest fields to group by").click()
    page.get_by_role("link", name="By tenant").click()
    expect(page.locator("#causes .cause > a").first).to_have_text("acme")
