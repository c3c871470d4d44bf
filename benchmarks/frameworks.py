"""Sampling many framework queues, and acting on 100,000 dead jobs that the frameworks' own code made."""

import time
from collections.abc import Iterator
from contextlib import closing
from unittest.mock import patch

from rq import Queue

from benchmarks.report import Figure, Section
from benchmarks.rig import operate, own_dashboard, own_redis, undo
from benchmarks.seeding import fail_rq_jobs
from benchmarks.slowlog import Slowlog
from queues.broker.nodes import Node
from queues.deck import Deck
from queues.monitor.sampler import Sampler
from tests.frameworks.drivers.bullmq import BullMQ6
from tests.frameworks.drivers.sidekiq import SidekiqDriver
from tests.support.operations import settings_for
from tests.support.processes import Dashboard, RedisServer, eventually

DEAD = 100_000
BESIDE_A_FLOW = 10_000
FEW, MANY = 10, 1000
SHARERS = ["mail", "billing", "search", "reports"]
PATIENCE = 300


def run() -> Iterator[Section]:
    few, many = _round_trips(FEW), _round_trips(MANY)
    yield Section(
        "Round trips of one sample",
        [
            Figure(f"{FEW} RQ queues", few, "trips"),
            Figure(f"{MANY:,} RQ queues", many, "trips", at_least=few, at_most=few),
        ],
    )
    with own_redis() as server:
        fail_rq_jobs(server.client, DEAD)
        yield Section(f"Longest command: {DEAD:,} dead RQ jobs", _longest_commands(server, DEAD))
    with own_redis() as server:
        SidekiqDriver(server).kill(SHARERS, DEAD)
        own = DEAD // len(SHARERS)
        yield Section(
            f"Longest command: one queue's {own:,} jobs in a Sidekiq dead set of {DEAD:,}",
            _longest_commands(server, own),
        )
    yield _beside_a_flow(BESIDE_A_FLOW)


def _beside_a_flow(jobs: int) -> Section:
    alone, beside = _requeue_rate(jobs, flow=False), _requeue_rate(jobs, flow=True)
    return Section(
        f"Requeue all: {jobs:,} failed BullMQ jobs",
        [Figure("no flow", alone, "jobs/s"), Figure("the first is a flow's child", beside, "jobs/s")],
    )


def _requeue_rate(jobs: int, flow: bool) -> float:
    """The child has ignoreDependencyOnFailure, so its retry must also write its parent's keys."""
    with own_redis() as server:
        driver, r = BullMQ6(server), server.client
        if flow:
            child = {"tag": "child", "opts": {"ignoreDependencyOnFailure": True}}
            driver.call("tree", "mail", tree={"tag": "parent", "queue": "reports", "children": [child]})
        driver.enqueue("mail", map(str, range(jobs - flow)))
        r.set("test:failing", 1)
        with driver.worker("mail"):
            eventually(lambda: r.zcard("bull:mail:failed") == jobs, PATIENCE)
        with own_dashboard(server, "") as dashboard:
            eventually(lambda: _dead(dashboard) == jobs, PATIENCE)
            started = time.perf_counter()
            operate(dashboard, jobs, action="requeue", queue="mail", state="dead", all=True)
            return jobs / (time.perf_counter() - started)


def _round_trips(queues: int) -> int:
    """Of the dearest sample: one that has seen no head before, and so reads each one's time."""
    with own_redis() as server, closing(Deck(settings_for(server.url, server.folder / "data"))) as deck:
        for number in range(queues):
            Queue(f"queue-{number}", connection=server.client).enqueue("mail.send", number)
        deck.monitor.look_now()
        (client,) = deck.catalog.clients.values()
        with patch.object(Node, "send", autospec=True, side_effect=Node.send) as send:
            sample = Sampler(deck.catalog, client).take()
        assert [(each.layout, each.backlog) for each in sample.queue_stats] == [("rq", 1)] * queues
        return send.call_count


def _dead(dashboard: Dashboard) -> int | None:
    queues = dashboard.get("/api/v1/queues").json()["queues"]
    return next((each["counts"]["dead"] for each in queues if each["name"] == "mail"), None)


def _grouped(dashboard: Dashboard) -> int | None:
    answer = dashboard.get("/api/v1/causes", queue="mail").json()
    return sum(cause["count"] for cause in answer["causes"]) if answer["complete"] else None


def _longest_commands(server: RedisServer, dead: int) -> list[Figure]:
    log = Slowlog(server.client)
    with log.watching("discover and sample"), own_dashboard(server, "") as dashboard:
        eventually(lambda: _dead(dashboard) == dead, PATIENCE)
    with own_dashboard(server, "") as dashboard:
        eventually(lambda: _dead(dashboard) == dead, PATIENCE)
        with log.watching("causes"):
            assert eventually(lambda: _grouped(dashboard), PATIENCE) == dead
        with log.watching("purge"):
            purged = operate(dashboard, dead, action="delete", queue="mail", state="dead", all=True)
        with log.watching("  undo"):
            undo(dashboard, purged)
        with log.watching("requeue all"):
            started = time.perf_counter()
            operate(dashboard, dead, action="requeue", queue="mail", state="dead", all=True)
            seconds = time.perf_counter() - started
    return [*log.figures, Figure("requeue all", dead / seconds, "jobs/s")]
