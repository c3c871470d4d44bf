import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.chromium import launch_chromium
from tests.support.operations import MAIL
from tests.support.processes import TOKEN

# Only so that a broken test cannot hang the run.
expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def visit(browser, serve, cleanup):
    """Starts a dashboard and opens a page of it, signed in. A script error fails the test."""
    errors = []

    def note(message):
        # A refused or lost request is logged as an error too, and some tests ask for one.
        if message.type == "error" and not re.match(
            "Failed to load resource|Response Status|htmx:(afterRequest|sendError|sendAbort)", message.text
        ):
            errors.append(message.text)

    def visit_(path="/", config=MAIL, dashboard=None, **context):
        dashboard = dashboard or serve(config)
        page = browser.new_context(base_url=dashboard.url, **context).new_page()
        cleanup.callback(page.context.close)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", note)
        page.request.get(f"/signin?token={TOKEN}", max_redirects=0)
        page.goto(path)
        return page

    yield visit_
    assert errors == []
