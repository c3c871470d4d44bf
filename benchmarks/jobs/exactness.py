"""Counts and percentiles, against a ledger that real workers keep."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from math import ceil
from random import Random

from benchmarks.report import Figure, Section
from benchmarks.rig import own_dashboard, own_redis
from tests.frameworks.drivers.bull_runs import TypedBullMQ, job
from tests.support.processes import Dashboard, eventually

MEDIAN_MS = {"mail": 150, "charge": 250, "render": 500}
"""A framework's own time includes a few milliseconds of its work, so these are long beside that."""
OUTCOMES = ("succeeded", "failed", "retried")


class LedgerRQ(TypedBullMQ):
    layout, libraries = "rq", ("rq.cli", "celery")
    workers = 8

    def app_command(self):
        return [sys.executable, "ledger_app.py", self.layout]

    def worker_command(self, queue):
        """The worker loads the jobs' module as it starts. RQ would count that in its first job's time."""
        # As if it had had a job before, so that qdeck knows the queue before the first run.
        self.r.sadd("rq:queues", f"rq:queue:{queue}")
        options = ["--url", self.server.url, "--worker-class", "ledger_app.Worker", "--quiet"]
        return [sys.executable, "-m", "rq.cli", "worker", *options, queue]


class LedgerCelery(LedgerRQ):
    layout, workers = "celery", 1

    def worker_command(self, queue):
        options = ["--task-events", "--concurrency=8", "--without-mingle", f"--queues={queue}"]
        return [sys.executable, "-m", "celery", "--app=ledger_app", "worker", *options]


def run() -> Iterator[Section]:
    cases = [
        ("BullMQ, with a kill -9 of qdeck", TypedBullMQ, 2000, {}),
        (
            "BullMQ with removeOnComplete, with a kill -9 of qdeck",
            TypedBullMQ,
            2000,
            {"removeOnComplete": True},
        ),
        ("RQ", LedgerRQ, 400, {}),
        ("Celery", LedgerCelery, 400, {}),
    ]
    for title, kind, count, options in cases:
        with own_redis() as server, own_dashboard(server, "") as dashboard:
            yield Section(title, _compare(kind(server), dashboard, _jobs(count, options)))


def _jobs(count: int, options: dict) -> list[dict]:
    chance, jobs = Random(1), []
    for name in chance.choices(list(MEDIAN_MS), (3, 2, 1), k=count):
        data = {
            "ms": MEDIAN_MS[name] * chance.lognormvariate(0, 0.4),
            "fails": chance.choice([0] * 10 + [1, 2]),
        }
        jobs.append(job(name, data, attempts=2, **options))
    return jobs


def _compare(driver: TypedBullMQ, dashboard: Dashboard, jobs: list[dict]) -> list[Figure]:
    attempts = sum(2 if each["data"]["fails"] else 1 for each in jobs)

    def ledger_reaches(count: float) -> None:
        eventually(lambda: time.sleep(0.1) or driver.r.llen("test:ledger") >= count, 300)

    with ExitStack() as workers:
        for _ in range(getattr(driver, "workers", 1)):
            workers.enter_context(driver.worker("jobs", TEST_CONCURRENCY="40"))
        eventually(lambda: "jobs" in dashboard.queues(), 60)
        time.sleep(5)
        for start in range(0, len(jobs), 500):
            driver.add("jobs", jobs[start : start + 500])
        if driver.layout == "bullmq":
            ledger_reaches(attempts * 0.3)
            dashboard.kill()
            ledger_reaches(attempts * 0.5)
            dashboard.start()
        ledger_reaches(attempts)
        with suppress(AssertionError):
            eventually(lambda: time.sleep(0.5) or _counted(_types(dashboard)).total() >= attempts, 20)
    time.sleep(3)
    before = _types(dashboard)
    dashboard.kill()
    dashboard.start()
    time.sleep(8)
    found, true = _counted(before), driver.counted()
    if driver.layout == "rq":
        # RQ keeps no record of an attempt that it retries at once, so those are only counted.
        retries = Counter({key: count for key, count in true.items() if key[1] == "retried"})
        true = true - retries + Counter({(None, "retried"): retries.total()})
    timed = [each for each in driver.ledger() if (each["type"], each["outcome"]) in true]
    return [
        Figure(
            "runs miscounted",
            _apart(found, true),
            "",
            at_most=0,
            note=f"of {attempts:,}, by type and outcome",
        ),
        Figure(
            "worst error of a median or 95th percentile",
            _worst_error(before, timed),
            "%",
            at_most=5,
        ),
        Figure("runs changed by a restart", _apart(found, _counted(_types(dashboard))), "", at_most=0),
    ]


def _types(dashboard: Dashboard) -> list[dict]:
    return dashboard.get("/api/v1/job-types").json()["types"]


def _counted(types: list[dict]) -> Counter:
    counts = Counter()
    for each in types:
        counts.update({(each["type"], outcome): each[outcome] or 0 for outcome in OUTCOMES})
        counts[each["type"], None] += each["runs"] - sum(each[outcome] or 0 for outcome in OUTCOMES)
    return +counts


def _apart(one: Counter, other: Counter) -> int:
    return ((one - other) + (other - one)).total()


def _worst_error(types: list[dict], ledger: list[dict]) -> float:
    errors = []
    for name in {each["type"] for each in ledger}:
        true = sorted(each["seconds"] for each in ledger if each["type"] == name)
        found = next((each["run_seconds"] for each in types if each["type"] == name), {})
        for percent in (50, 95):
            expected = true[ceil(len(true) * percent / 100) - 1]
            errors.append(100 * abs((found.get(f"p{percent}") or 0) / expected - 1))
    return max(errors)
