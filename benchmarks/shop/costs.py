"""What sampling costs: one sample against bare commands, and idle queues against the last release."""

import gc
import subprocess
import time
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks import seeding
from benchmarks.report import Figure, Section
from benchmarks.rig import own_redis, seconds, wait_for_queues
from queues.deck import Deck
from queues.monitor.sampler import Sampler
from tests.support.operations import settings_for
from tests.support.processes import Dashboard

QUEUES, MANY, ROUNDS = 1000, 10_000, 15
RELEASE = "a6d2373"
SETTLING, MEASURING = 60, 60


def one_sample() -> Section:
    """Each queue has 20 waiting messages and a dead letter."""
    entry = '[[queue]]\nname = "queue-{0}"\npop = "right"\ndead = "queue-{0}:dead"\n'
    config, numbers = "discover = false\n" + "".join(map(entry.format, range(QUEUES))), count()
    with (
        own_redis() as server,
        closing(Deck(settings_for(server.url, server.folder / "data", config))) as deck,
    ):
        sampler, pipeline = (
            Sampler(deck.catalog, *deck.catalog.clients.values()),
            server.client.pipeline(False),
        )
        for number in range(QUEUES):
            pipeline.lpush(f"queue-{number}", *(seeding.body(next(numbers)) for _ in range(20)))
            pipeline.lpush(f"queue-{number}:dead", seeding.body(number))
        pipeline.execute()

        def bare() -> None:
            for number in range(QUEUES):
                pipeline.llen(f"queue-{number}").llen(f"queue-{number}:dead")
            pipeline.execute()

        def one_round(moving: int) -> tuple[float, float]:
            for number in range(moving):
                pipeline.lpush(f"queue-{number}", *(seeding.body(next(numbers)) for _ in range(3)))
                pipeline.rpop(f"queue-{number}", 3)
            pipeline.execute()
            gc.collect()
            return seconds(bare), seconds(sampler.take)

        figures = []
        for moving in (0, QUEUES // 10, QUEUES):
            lengths, ours = map(median, zip(*(one_round(moving) for _ in range(ROUNDS)), strict=True))
            note = f"{ours * 1000:.0f} ms against {lengths * 1000:.0f} ms"
            figures.append(Figure(f"{moving:,} of them moving", ours / lengths, "×", at_most=4, note=note))
    return Section(
        f"A sample of {QUEUES:,} queues, against a pipeline of its LLENs: median of {ROUNDS}", figures
    )


def idle_queues() -> Section:
    """The two dashboards run side by side on one Redis, with no config and no open page."""
    with ExitStack() as stack:
        server, folder = stack.enter_context(own_redis()), Path(stack.enter_context(TemporaryDirectory()))
        pipeline = server.client.pipeline(transaction=False)
        for number in range(MANY):
            pipeline.lpush(f"queue{number}", *map(seeding.body, range(5)))
        pipeline.execute()
        archive = subprocess.run(["git", "archive", RELEASE], check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        workers = []
        for name, environment in (("released", {"PYTHONPATH": str(folder)}), ("today", None)):
            dashboard = Dashboard(folder / name, server.url, environment=environment)
            stack.callback(dashboard.kill)
            wait_for_queues(dashboard, MANY)
            assert ("health" in dashboard.queues()["queue0"]) == (name == "today")
            workers.append(psutil.Process(dashboard.process.pid).children()[0])
        time.sleep(SETTLING)
        before = [sum(each.cpu_times()[:2]) for each in workers]
        time.sleep(MEASURING)
        released, today = (
            (sum(each.cpu_times()[:2]) - spent) / MEASURING
            for each, spent in zip(workers, before, strict=True)
        )
    note = f"{today:.1%} of a core against {released:.1%}"
    figure = Figure(f"against {RELEASE}", today / released, "×", at_most=0.25, note=note)
    return Section(f"CPU with {MANY:,} idle queues, over {MEASURING} s", [figure])
