"""The store's size and speed with 1,000 queues and a full history."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import mean, median
from tempfile import TemporaryDirectory

from benchmarks.report import Figure, Section
from queues.alerts.engine import judging_recorder
from queues.catalog.catalog import Catalog
from queues.model.measures import STORED_MEASURES, Point, Unit
from queues.model.sample import Deaths, Flow, Head, QueueStats, Trend, new_revision
from queues.monitor.history import History
from queues.monitor.history_writer import HistoryWriter
from queues.monitor.recorder import Recorder
from queues.store import Store
from queues.store.history import DAY, HOUR, TIERS, series_of, step_for
from tests.support import series
from tests.support.operations import settings_for

QUEUES, READS, TURNS = 1000, 15, 30
RANGES = {"15 min": 900, "1 hour": HOUR, "1 day": DAY, "7 days": 7 * DAY, "30 days": 30 * DAY}
# Every figure is present and takes several bytes, which few real queues manage.
TYPICAL = {Unit.COUNT: 5000, Unit.AGE: 600, Unit.PER_MINUTE: 600.5, Unit.FLAG: 0}
COLUMNS = ", ".join(["step", "at", "series", *(each.name for each in STORED_MEASURES)])
VALUES = ", ".join(str(TYPICAL[each.unit]) for each in STORED_MEASURES)
COPY = f"INSERT INTO history ({COLUMNS}) SELECT ?, ?, series, {VALUES} FROM wanted ORDER BY rowid"
IDLE_QUEUES, IDLE_SECONDS, POLL = 10_000, 900, 2


def run() -> Iterator[Section]:
    with TemporaryDirectory(prefix="qdeck-bench-") as name:
        folder, now = Path(name), time.time()
        # Only the server's name is used: nothing here connects to it.
        settings = settings_for(f"unix://{folder}/redis.sock", folder / "full")
        full = Store(settings.data)
        (client,) = Catalog(settings, full).clients.values()
        ids = [series.stats(0, name=f"queue-{number}").id for number in range(QUEUES)]
        _fill(full, [series_of(client.id, id) for id in ids], now)
        size = sum(file.stat().st_size for file in settings.data.iterdir()) / 1e6
        yield Section(f"History of {QUEUES:,} queues for 30 days", [Figure("store", size, "MB", at_most=500)])
        yield Section(
            "Chart read: the full store against one with only that chart's points",
            [_read(label, full, Store(folder / label), client.id, ids[0], now) for label in RANGES],
        )
        yield Section(
            f"One recorder turn, {QUEUES:,} queues", _turns(judging_recorder(settings, full, client), now)
        )
        yield Section(
            f"Writing the history of {IDLE_QUEUES:,} idle queues", _idle(Store(folder / "idle"), now)
        )


def _fill(store: Store, wanted: list[int], now: float) -> None:
    """In order of time, as the sampler writes, so that pages are no more tightly packed than in use."""
    times = sorted(
        (at, step)
        for step, kept in TIERS.items()
        for at in range(int(now - kept) // step * step, int(now), step)
    )
    with store.database.transaction() as connection:
        connection.exec_driver_sql("CREATE TEMP TABLE wanted (series)")
        connection.exec_driver_sql("INSERT INTO wanted VALUES (?)", [(each,) for each in wanted])
        connection.exec_driver_sql(COPY, [(step, at) for at, step in times])
    with store.database.transaction() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _read(label: str, full: Store, short: Store, server_id: str, id: str, now: float) -> Figure:
    seconds = RANGES[label]
    points: list[Point] = History(full.history, 2).past(server_id, id, seconds, now)
    with short.database.transaction() as connection:
        keys = (step_for(seconds), series_of(server_id, id))
        connection.exec_driver_sql(
            f"INSERT INTO history ({COLUMNS}) VALUES (?, ?, ?, {VALUES})",
            [(keys[0], point.at, keys[1]) for point in points],
        )

    def timed(store: Store) -> float:
        started = time.process_time()
        chart = History(store.history, 2).chart(server_id, id, seconds, now, series.sample(now))
        took = time.process_time() - started
        assert chart.points == points
        return took * 1000

    long, brief = map(median, zip(*((timed(full), timed(short)) for _ in range(READS)), strict=True))
    note = f"{len(points):,} points; {long:.1f} ms against {brief:.1f} ms"
    return Figure(label, long / brief, "×", at_most=2, note=note)


def _turns(recorder: Recorder, now: float) -> list[Figure]:
    random, took = Random(0), []
    for at in (now + 2 * turn for turn in range(TURNS + 1)):
        queue_stats = (
            replace(
                series.stats(random.randrange(49_000, 50_000), 1000, f"queue-{number}"),
                heads=(Head(f"{random.getrandbits(64):016x}", 200, at, at, at - 600),),
            )
            for number in range(QUEUES)
        )
        sample, started = series.sample(at, *queue_stats), time.process_time()
        recorder.record(sample)
        took.append((time.process_time() - started) * 1000)
    return [
        Figure("first turn", took[0], "ms", note="starts every queue's trend"),
        Figure(
            "mean turn", mean(took[1:]), "ms", note=f"of {TURNS}; the longest took {max(took[1:]):.0f} ms"
        ),
        Figure("share of a 2 s poll", mean(took[1:]) / 20, "%", at_most=25),
    ]


def _idle(store: Store, now: float) -> list[Figure]:
    """Half of the queues hold messages that grow older. A tenth of all is looked at in each poll."""

    def looked_at(number: int, at: float) -> QueueStats:
        depth, age = number % 2 * 5, at - now + 100
        trend = Trend(depth, flow=Flow(0, 0, not depth))
        if depth:
            trend = replace(trend, oldest=age, stalled=age)
        return replace(series.stats(depth, name=f"queue-{number}"), trend=trend, deaths=Deaths(rate=0))

    writer, took = HistoryWriter(store.history, "server"), 0.0
    queue_stats = [looked_at(number, now) for number in range(IDLE_QUEUES)]
    revisions = {each.id: new_revision() for each in queue_stats}
    for turn in range(IDLE_SECONDS // POLL):
        at = now + POLL * turn
        for number in range(turn % 10, IDLE_QUEUES, 10):
            queue_stats[number] = looked_at(number, at)
            revisions[queue_stats[number].id] = new_revision()
        sample, started = replace(series.sample(at, *queue_stats), revisions=revisions), time.process_time()
        writer.note(sample)
        took += time.process_time() - started
    note = f"over the first {IDLE_SECONDS // 60} min, at a {POLL} s poll"
    return [Figure("share of a core", 100 * took / IDLE_SECONDS, "%", at_most=1, note=note)]
