"""An idle queue has few rows, and still reads as if every sample had been written."""

from collections import defaultdict
from dataclasses import replace
from random import Random

import pytest

from queues.model.sample import Flow, Trend, new_revision
from queues.monitor.history import History
from queues.monitor.history_writer import HistoryWriter, point_of
from queues.store.history import CHECKPOINT, TIERS, series_of
from queues.store.tables import history
from tests.support import series

START, SERVER = 1_800_000_000, "server"


def stats(depth, age=None, name="mail"):
    trend = Trend(depth, oldest=age, stalled=age or 0, flow=Flow(depth * 2, depth))
    return replace(series.stats(depth, name=name), trend=trend)


def past(deck, seconds, now, until=None):
    return History(deck.store.history, 2).past(SERVER, stats(0).id, seconds, now, until)


@pytest.mark.parametrize(("seed", "poll"), [(1, 2), (2, 2), (3, 7), (4, 25), (5, 90)])
def test_every_tier_reads_as_the_peaks_of_all_samples(deck, seed, poll):
    random, writer = Random(seed), HistoryWriter(deck.store.history, SERVER)
    truth, depth, since, mode = [], 5, START - 50, "there"
    for now in range(START, START + 1500, poll):
        if random.random() < poll / 70:
            depth, since = random.choice([0, 5, 5, 9000]), now - 1
            mode = random.choice(["there"] * 5 + ["missing", "outage", "restart"])
        if mode == "restart":
            writer.flush()
            writer, mode = HistoryWriter(deck.store.history, SERVER), "there"
        mail = stats(depth, now - since if depth else None)
        sample = series.sample(now, stats(1, name="other"), *([] if mode == "missing" else [mail]))
        writer.note(replace(sample, error="Connection refused") if mode == "outage" else sample)
        if mode == "there":
            truth.append(point_of(mail, now))
    writer.flush()
    for step, kept in TIERS.items():
        steps = defaultdict(list)
        for point in truth:
            steps[point.at - point.at % step].append(point)
        read = {point.at: point for point in past(deck, kept, now) if point.backlog is not None}
        assert read.keys() == steps.keys()
        for at, points in steps.items():
            depths, got = [each.backlog for each in points], read[at]
            assert (got.backlog, got.lowest_backlog, got.inflow) == (
                max(depths),
                min(depths),
                2 * max(depths),
            )
            oldest = max(each.oldest or 0 for each in points)
            assert abs((got.oldest or 0) - oldest) <= max(poll, min(step, CHECKPOINT))


def test_an_idle_queue_is_written_only_at_checkpoints_and_its_ages_run_on(deck):
    writer = HistoryWriter(deck.store.history, SERVER)
    for now in range(START, START + 1200, 2):
        if now % 20 == 0:
            mail, revision = stats(5, now - START + 100), new_revision()
        writer.note(replace(series.sample(now, mail), revisions={mail.id: revision}))
    mine = (history.c.series == series_of(SERVER, mail.id)) & (history.c.at > START + 60)
    rows = deck.store.database.rows(history.select().where(mine))
    assert {row.at - START for row in rows} == {300, 600, 900}
    writer.flush()
    points = past(deck, 450, now)
    assert [point.at - START for point in points] == list(range(740, 1200, 10))
    assert [point.stalled for point in points] == list(range(848, 1308, 10))


def test_a_range_is_read_at_the_finest_step_that_reaches_its_start(deck):
    writer = HistoryWriter(deck.store.history, SERVER)
    for now in range(START, START + 600, 10):
        writer.note(series.sample(now, stats(5)))
    for ago, step in ((3000, 10), (4000, 60), (100_000, 300)):
        points = past(deck, ago, START + ago, until=START + 300)
        assert [point.at for point in points] == list(range(START, START + 301, step))


def test_a_stall_in_history_ends_when_its_queue_is_paused(deck):
    writer = HistoryWriter(deck.store.history, SERVER)
    for now in range(START, START + 100, 2):
        writer.note(series.sample(now, replace(stats(5, now - START + 100), paused=now >= START + 50)))
    writer.flush()
    assert [point.stalled > 0 for point in past(deck, 98, now)] == [True] * 5 + [False] * 5
