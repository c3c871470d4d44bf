"""What real browser tabs cost: bytes for a first visit, and Redis commands while they stay open."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import requests
from playwright.sync_api import Page, Request, sync_playwright

from benchmarks.report import Figure
from benchmarks.rig import repeating
from tests.support.chromium import launch_chromium
from tests.support.processes import TOKEN, Dashboard, RedisServer

TABS = 50
SAMPLES = 6
"""At the default poll, long enough for a tab's slowest refresh, which comes every 10 s."""
NOT_OURS = {"cmdstat_zadd", "cmdstat_info"}
"""The benchmark's traffic and its reading of the counters. This also leaves out one INFO in each sample."""


@dataclass(frozen=True)
class Asked:
    at: float
    url: str
    headers: dict[str, str]


@contextmanager
def signed_in_tab(dashboard: Dashboard) -> Iterator[Page]:
    """Signed in, with an empty cache."""
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        context = browser.new_context(base_url=dashboard.url)
        context.request.get(f"/signin?token={TOKEN}")
        yield context.new_page()
        browser.close()


def first_visit(dashboard: Dashboard, name: str, path: str) -> Figure:
    """Headers and bodies as they were sent."""
    loaded: list[Request] = []
    with signed_in_tab(dashboard) as page:
        page.on("requestfinished", lambda request: loaded.append(request))
        page.goto(path, wait_until="networkidle")
        assert page.locator("#live").count(), page.content()
        sizes = [request.sizes() for request in list(loaded)]
    total = sum(size["responseHeadersSize"] + size["responseBodySize"] for size in sizes)
    return Figure(name, total / 1000, "kB", at_most=100, note=f"{len(sizes)} requests")


def open_tabs(server: RedisServer, dashboard: Dashboard, name: str, path: str) -> list[Figure]:
    """One tab is Chromium's. Its requests are then replayed for each of the many, at their own pace."""
    script: list[Asked] = []
    with signed_in_tab(dashboard) as page:
        page.goto(path, wait_until="networkidle")
        began = time.monotonic()
        page.on(
            "request", lambda each: script.append(Asked(time.monotonic() - began, each.url, each.headers))
        )
        one = _commands_per_second(server, dashboard, lambda: page.wait_for_timeout(50))
        period = time.monotonic() - began
    assert script, "the tab asked for nothing"
    with _replaying(dashboard, script, period) as answered:
        began = time.monotonic()
        many = _commands_per_second(server, dashboard, lambda: time.sleep(0.05))
        pace = len(answered) / (time.monotonic() - began)
    wanted = TABS * len(script) / period
    return [
        Figure(f"{name}: one tab", one, "/s"),
        Figure(f"{name}: {TABS} tabs", many, "/s"),
        # A dashboard that falls behind sends fewer commands, which would flatter the growth.
        Figure(
            "  requests answered", 100 * pace / wanted, "%", at_least=90, note=f"of {wanted:.0f} a second"
        ),
        Figure("  growth", many / one, "×", at_most=1.1),
    ]


def _commands_per_second(server: RedisServer, dashboard: Dashboard, pause: Callable[[], None]) -> float:
    """From the end of one sample to the end of another, since they come in bursts."""

    def after_a_sample() -> tuple[float, int]:
        last = dashboard.get("/api/v1/queues").json()["sampled_at"]
        while dashboard.get("/api/v1/queues").json()["sampled_at"] == last:
            pause()
        counters = server.client.info("commandstats")
        return time.monotonic(), sum(each["calls"] for name, each in counters.items() if name not in NOT_OURS)

    (began, before), *_, (ended, after) = (after_a_sample() for _ in range(SAMPLES + 1))
    return (after - before) / (ended - began)


@contextmanager
def _replaying(dashboard: Dashboard, script: list[Asked], period: float) -> Iterator[list[Asked]]:
    """The tabs are spread evenly over the period, as if opened at different times."""
    due = [((each.at + period * tab / TABS) % period, each) for tab in range(TABS) for each in script]
    due.sort(key=lambda pair: pair[0])
    answered: list[Asked] = []
    sent, began = [], time.monotonic()

    def send(asked: Asked) -> None:
        with requests.Session() as http:
            http.trust_env = False
            http.get(asked.url, headers={**dashboard.http.headers, **asked.headers}).raise_for_status()
        answered.append(asked)

    def send_next() -> None:
        lap, index = divmod(len(sent), len(due))
        at, asked = due[index]
        time.sleep(max(0, began + lap * period + at - time.monotonic()))
        sent.append(pool.submit(send, asked))

    with ThreadPoolExecutor(TABS) as pool:
        with repeating(send_next, 0):
            yield answered
        pool.shutdown(cancel_futures=True)
    for request in sent:
        if not request.cancelled():
            request.result()
