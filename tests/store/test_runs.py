"""Figures, single runs and progress, on both databases."""

import random

import pytest

from queues.model.run import JobType, RunFigures, RunOutcome, StoredRun
from queues.monitor.runs.search import name_beside_value
from queues.store import Store
from queues.store.history import DAY, HOUR
from queues.store.run_sources import RunProgress
from queues.store.runs import RunQuery

NOW = 1_800_000_000 + 7 * HOUR + 23 * 60 + 5


@pytest.fixture
def store(tmp_path, database_url, clock, cleanup, with_store):
    clock.set(NOW)
    store = Store(with_store(tmp_path / "data"), database_url, clock=clock)
    cleanup.callback(store.database.engine.dispose)
    store.run_figures.save_types([JobType(id, "s", "rq", "q", "mail", f"t{id}", NOW, NOW) for id in (1, 2)])
    return store


def stored(type_id, at, outcome="succeeded", id="1", preview=None):
    return StoredRun(type_id, id, RunOutcome(outcome), at, at, 0, None, None, None, preview, None)


def test_totals_over_any_range_count_each_minute_once_until_it_ages_out(store, clock):
    chance = random.Random(1)
    minutes = {int(NOW - DAY * 30 * chance.random() ** 5) // 60 * 60 for _ in range(150)}
    store.run_figures.add({(1, minute): RunFigures(succeeded=1) for minute in minutes})
    store.run_figures.add({(1, minute): RunFigures(failed=2) for minute in minutes})
    store.run_figures.prune("s")
    for back, step in ((900, 60), (HOUR, 60), (DAY, 60), (3 * DAY, 600), (7 * DAY, HOUR), (30 * DAY, HOUR)):
        for end in (None, NOW - back * 0.3):
            first, last = (NOW - back) // step * step, (end or NOW) // step * step + step
            count = sum(first <= minute < last for minute in minutes)
            [total] = store.run_figures.totals([1, 2], NOW - back, end).values()
            assert (total.succeeded, total.failed) == (count, 2 * count)
    assert store.run_figures.all_time([1])[1].succeeded == len(minutes)
    clock.advance(33 * DAY)
    assert sorted(store.run_figures.prune("s")) == [1, 2]
    assert store.run_figures.all_time([1]) == {} and store.run_figures.totals([1], 0) == {}


def test_beyond_the_limit_the_oldest_runs_of_the_busiest_type_go_first(store):
    rare = [stored(2, NOW - 900), stored(1, NOW - 800, "failed")]
    store.runs.add([stored(2, NOW - 2 * DAY), *rare, *(stored(1, NOW - at) for at in range(50))])
    store.runs.prune("s", DAY, most=10)
    kept = store.runs.latest(RunQuery([1, 2]), 99)
    assert [run.at for run in kept] == [NOW - at for at in (*range(8), 800, 900)]


def test_pages_of_runs_with_equal_times_miss_none(store):
    store.runs.add([stored(1, NOW - at // 4, id=str(at)) for at in range(10)])
    found, before = [], None
    while page := store.runs.latest(RunQuery([1], before=before), 3):
        found, before = found + page, (page[-1].at, page[-1].number)
    assert sorted(run.id for run in found) == list("0123456789")


@pytest.mark.parametrize(
    ("text", "count"), [("INVOICE", 2), ("100%", 1), ("_", 0), ("müller (x", 1), ("\0", 0)]
)
def test_a_text_is_searched_as_it_is_in_either_case(store, text, count):
    store.runs.add([stored(1, NOW, preview=each) for each in ("invoice 100%", "Invoice 1000 MÜLLER (x")])
    assert len(store.runs.latest(RunQuery([1], text=text), 9)) == count


def test_both_databases_read_the_pattern_of_a_field_search_alike(store):
    texts = ['{"Größe":"a+b (1)"}', "f(größe='A+B (1)')", '{"größe":"a+b (1)x"}', '{"xgröße":"a+b (1)"}']
    store.runs.add([stored(1, NOW - at, preview=each) for at, each in enumerate([*texts, "[5,6]"])])
    for path, value, found in (("GRÖßE", "a+b (1)", texts[:2]), ("args.1", "6", ["[5,6]"])):
        runs = store.runs.latest(RunQuery([1], pattern=name_beside_value(path, value)), 9)
        assert [run.preview for run in runs] == found


def test_of_two_workers_that_record_from_the_same_progress_only_one_is_stored(store):
    for version in (1, 2):
        assert store.run_sources.advance("s", RunProgress(version, NOW))
        assert not store.run_sources.advance("s", RunProgress(version, NOW + 1))
    assert store.run_sources.progress("s") == RunProgress(2, NOW)


def test_all_runs_of_a_server_go_once_nobody_has_recorded_it_for_as_long_as_any_is_kept(store, clock):
    store.runs.add([stored(1, NOW)])
    for server in ("s", "other"):
        store.run_sources.advance(server, RunProgress(1, NOW))
        store.run_sources.save_cursors(server, {("rq", "rq"): "1"})
    clock.advance(31 * DAY)
    store.delete_runs_of_removed_servers()
    assert len(store.runs.latest(RunQuery([1]), 9)) == 1
    store.run_sources.advance("other", RunProgress(2, clock.now()))
    clock.advance(2 * DAY)
    store.delete_runs_of_removed_servers()
    assert store.runs.latest(RunQuery([1]), 9) == store.run_figures.types(["s"]) == []
    assert [store.run_sources.cursors(server, "rq") for server in ("s", "other")] == [{}, {"rq": "1"}]
