"""An outage kills 5,000 jobs and ends. A retry policy is to heal it, though qdeck is killed on the way."""

import time
from collections.abc import Iterator

from benchmarks.report import Figure, Section
from benchmarks.rig import own_dashboard, own_redis
from queues.policies.breaker import FIRST_WINDOW, PROBE
from tests.frameworks.drivers.base import Driver
from tests.frameworks.drivers.bullmq import BullMQ5
from tests.frameworks.drivers.hand_made import ListDriver, StreamDriver
from tests.frameworks.drivers.rq import RQDriver
from tests.support.processes import Dashboard, eventually

JOBS, POISON = 5000, 10
AFTER, MAX_ATTEMPTS = 1, 3
OUTAGE = 25
"""Seconds for which it goes on after the last job has died."""
POLICY = f'[[retry]]\nqueue = "mail"\nafter = "{AFTER}s"\nmax_attempts = {MAX_ATTEMPTS}\n'


class RQWithoutForks(RQDriver):
    def worker_command(self, queue: str) -> list[str]:
        return [*super().worker_command(queue), "--worker-class", "rq.worker.SimpleWorker", "--quiet"]


def run() -> Iterator[Section]:
    kinds = {"a list": ListDriver, "a stream": StreamDriver, "RQ": RQWithoutForks, "BullMQ": BullMQ5}
    for name, kind in kinds.items():
        with own_redis() as server:
            driver = kind(server)
            with own_dashboard(server, f"{driver.config}{POLICY}") as dashboard:
                yield Section(f"Healing {JOBS:,} jobs on {name}", heal(driver, dashboard))


def heal(driver: Driver, dashboard: Dashboard) -> list[Figure]:
    r, tags = driver.r, [f"job-{at}" for at in range(JOBS)]
    poison = tags[: POISON // 2] + tags[JOBS // POISON :: JOBS * 2 // POISON]
    r.set("test:failing", 1)
    r.sadd("test:poison", *poison)
    r.hset("test:tries", tags[0], 0)
    for at in range(0, JOBS, 1000):
        driver.enqueue("mail", tags[at : at + 1000])
    with driver.worker("mail"):
        eventually(lambda: r.hlen("test:tries") == JOBS, 600)
        time.sleep(OUTAGE)
        r.delete("test:failing")
        ended, spent = time.time(), sum(map(int, r.hvals("test:tries"))) - JOBS
        eventually(lambda: r.hlen("test:ran") > JOBS // 5, 600)
        dashboard.kill()
        dashboard.start()
        eventually(lambda: r.hlen("test:ran") == JOBS - POISON, 600)
        healed = time.time() - ended
        eventually(lambda: time.sleep(0.5) or standing(dashboard)["gave_up"] == POISON, 600)
    runs = dashboard.get("/api/v1/operations", limit=1000).json()["operations"]
    probes = sum(each["started_at"] < ended for each in runs)
    drained_at = min(each["started_at"] for each in runs if each["changed"] > PROBE)
    wait = AFTER * 2**probes
    return [
        Figure(
            "Good jobs that ran exactly once",
            list(driver.ran().values()).count(1),
            "",
            at_least=JOBS - POISON,
        ),
        Figure(
            "Retries during the outage, of the pile",
            100 * spent / JOBS,
            "%",
            at_most=2,
            note=f"all at each of {probes} waits: {100 * probes}%",
        ),
        Figure(
            "Retries of a poison job, at most",
            max(map(int, r.hmget("test:tries", poison))) - 1,
            "",
            at_most=MAX_ATTEMPTS,
        ),
        Figure(
            "From its end to the first drained batch",
            drained_at - ended,
            "s",
            at_most=wait + FIRST_WINDOW[0],
            note=f"a wait of {wait} s, and a probe",
        ),
        Figure("From its end to the last good job", healed, "s", note=f"{len(runs)} operations in all"),
    ]


def standing(dashboard: Dashboard) -> dict:
    return dashboard.get("/api/v1/policies").json()["policies"][0]["queues"][0]
