"""The store's size with 200 busy job types over 30 days, and the Jobs page's time as the runs grow."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import msgpack

from benchmarks.report import Figure, Section
from benchmarks.rig import own_redis, seconds
from queues.deck import Deck
from queues.model.histogram import Histogram
from queues.store.run_figures import RUN_TIERS
from queues.store.runs import MOST_RUNS
from queues.store.tables import run_figures
from queues.web.app import create_app
from tests.support.operations import settings_for
from tests.support.processes import TOKEN
from tests.support.runs import job_types, record, run_of

TYPES, READS = 200, 7
FEW, MANY = 6, 600
"""Runs a minute of each type."""
RANGES = ("1h", "1d", "30d")
CONFIG = '[[queue]]\nname = "mail"\n'
_DRAWN = 50_000


def run() -> Iterator[Section]:
    with own_redis() as server, TemporaryDirectory(prefix="qdeck-bench-") as name:
        times = {}
        for rate, kept in ((FEW, MOST_RUNS // 100), (MANY, MOST_RUNS)):
            settings = settings_for(server.url, Path(name) / str(rate), CONFIG)
            with closing(Deck(settings)) as deck:
                _fill(deck, rate, kept)
            size = sum(file.stat().st_size for file in settings.data.iterdir()) / 1e6
            times[rate] = _page_times(settings)
        figures = [
            Figure(
                "store", size, "MB", at_most=300, note=f"{MANY:,} runs a minute each; {kept:,} single runs"
            )
        ]
        for each in RANGES:
            many, few = times[MANY][each], times[FEW][each]
            note = f"{many * 1000:.0f} ms against {few * 1000:.0f} ms"
            figures.append(
                Figure(f"Jobs page, {each}, with 100 times the runs", many / few, "×", at_most=1.5, note=note)
            )
        yield Section(f"{TYPES} job types over 30 days", figures)


def _fill(deck: Deck, rate: int, single_runs: int) -> None:
    chance, now, queue = Random(1), time.time(), deck.catalog.find("mail")
    runs = [
        run_of(
            queue,
            f"billing.tasks.type_{at % TYPES}",
            now - chance.random() * 600,
            id=f"{chance.getrandbits(128):032x}",
            run_seconds=1.0,
            wait_seconds=0.5,
            worker="celery@worker-1.example.com",
            data={"customer": at, "note": "x" * 250},
            result={"ok": True},
        )
        for at in range(single_runs)
    ]
    record(deck, queue, runs)
    ids = sorted(each.id for each in job_types(deck))
    rows = {step: _row(chance, rate * step // 60) for step in RUN_TIERS}
    # In order of time, as the recorder writes, so that pages are no more tightly packed than in use.
    steps = sorted(
        (at, step)
        for step, kept in RUN_TIERS.items()
        for at in range(int(now - kept) // step * step, int(now), step)
    )
    with deck.store.database.transaction() as connection:
        connection.execute(run_figures.delete().where(run_figures.c.step > 0))
        for at, step in steps:
            insert = "INSERT INTO run_figures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
            connection.exec_driver_sql(insert, [(step, at, id, *rows[step]) for id in ids])
        connection.exec_driver_sql("UPDATE job_types SET first_at = ?", (steps[0][0],))
    with deck.store.database.transaction() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _row(chance: Random, runs: int) -> tuple:
    """Run times and waits are log-normal. Nine in ten are within 5 and 12 times their median."""
    run_time, wait, drawn = Histogram(), Histogram(), min(runs, _DRAWN)
    for _ in range(drawn):
        run_time.add(chance.lognormvariate(-1, 1), runs // drawn)
        wait.add(chance.lognormvariate(0, 1.5), runs // drawn)
    return runs - runs // 50, runs // 100, runs // 100, 0, runs, msgpack.packb([run_time.pack(), wait.pack()])


def _page_times(settings) -> dict[str, float]:
    """Each is the first read by a new app, so that no cache can answer."""
    times = {each: [] for each in RANGES}
    for _ in range(READS):
        app = create_app(settings)
        with closing(app.extensions["deck"]):
            client = app.test_client()
            client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {TOKEN}"
            client.get("/jobs?range=15m")
            for each in RANGES:
                times[each].append(seconds(lambda client=client, each=each: _get(client, each)))
    return {each: median(own) for each, own in times.items()}


def _get(client, range: str) -> None:
    answer = client.get(f"/jobs?range={range}")
    assert answer.status_code == 200 and "billing.tasks.type_" in answer.text
