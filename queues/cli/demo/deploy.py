"""The demo's bad deploy: one of an RQ queue's job types turns slow, and another begins to fail."""

import random
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

import redis

from queues.cli.demo.scenes import CYCLE, TROUBLE
from queues.model.run import RunCount, RunFigures

QUEUE = "billing"
DEPLOYED_BEFORE = 180
"""Seconds. The first bad deploy came so long before the demo, so that it shows at once."""
USUAL_SECONDS = {"render_pdf": 0.15, "charge_card": 0.04, "send_receipt": 0.02}
"""Each of these jobs arrives once a second."""
SLOWER, USUAL_FAILURES, MORE_FAILURES = 9, 0.02, 0.35


def render_pdf(invoice: int, release: str) -> str:
    time.sleep(_seconds("render_pdf", release == "bad"))
    return f"invoices/{invoice}.pdf"


def charge_card(invoice: int, release: str) -> str:
    time.sleep(_seconds("charge_card", release == "bad"))
    if random.random() < _failure_share("charge_card", release == "bad"):
        raise ValueError("unknown field 'billing_address'" if release == "bad" else "the card was declined")
    return "charged"


def send_receipt(invoice: int, release: str) -> str:
    time.sleep(_seconds("send_receipt", release == "bad"))
    return "sent"


def enqueue_forever(client: redis.Redis) -> None:
    """The bad release is rolled back when the demo's other incidents end."""
    from rq import Queue

    queue, began = Queue(QUEUE, connection=client), time.time()
    for invoice in count(7001):
        release = "bad" if (time.time() - began) % CYCLE < TROUBLE else "good"
        # The visitor may pause the worker or fill the server.
        with suppress(redis.RedisError):
            for job in (render_pdf, charge_card, send_receipt) if queue.count < 10_000 else ():
                queue.enqueue(job, invoice=invoice, release=release, failure_ttl=3600)
        time.sleep(1)


def past_counts(queue_id: str, start: float, now: float) -> Iterator[RunCount]:
    """Yields made-up figures for each minute, which end with the first minutes of the bad deploy."""
    for at in range(int(start) // 60 * 60, int(now), 60):
        is_bad, runs = at + 60 > now - DEPLOYED_BEFORE, min(60, int(now) - at)
        for name in USUAL_SECONDS:
            share = _failure_share(name, is_bad)
            failed = sum(random.random() < share for _ in range(runs)) if share else 0
            figures = RunFigures(runs - failed, failed, arrived=runs)
            for tenth in range(10):
                if times := len(range(tenth, runs, 10)):
                    figures.run_time.add(_seconds(name, is_bad), times)
                    figures.wait.add(random.uniform(0.01, 2 if is_bad else 0.2), times)
            yield RunCount(queue_id, f"{__name__}.{name}", at, figures)


def _seconds(name: str, is_bad: bool) -> float:
    return USUAL_SECONDS[name] * random.uniform(0.8, 1.2) * (SLOWER if is_bad and name == "render_pdf" else 1)


def _failure_share(name: str, is_bad: bool) -> float:
    if name != "charge_card":
        return 0
    return MORE_FAILURES if is_bad else USUAL_FAILURES
