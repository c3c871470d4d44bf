import time

import pytest

from queues.layouts.stream import runs
from tests.frameworks.recording import RunRecording, commands_during
from tests.support.runs import gaps, total


@pytest.fixture
def deck(open_deck):
    return open_deck('[[queue]]\nname = "orders"\nkey = "orders"')


@pytest.fixture
def recording(r, deck):
    r.xgroup_create("orders", "billing", "0", mkstream=True)
    return RunRecording(deck).catch_up()


def add(r, ages):
    now = time.time()
    return [r.xadd("orders", {"n": at}, id=f"{int((now - age) * 1000)}-{at}") for at, age in enumerate(ages)]


def read(r, count, group="billing", noack=True):
    r.xreadgroup(group, "one", {"orders": ">"}, count=count, noack=noack)


@pytest.mark.parametrize("noack", [True, False])
def test_each_read_is_a_run_with_its_wait_and_is_counted_once(r, deck, recording, noack):
    add(r, [9000, 6000, 3000, 0])
    read(r, 3, noack=noack)
    recording.catch_up().catch_up()
    RunRecording(deck).catch_up()
    figures = total(deck)
    assert (figures.unknown, figures.judged, figures.run_time.count, gaps(deck)) == (3, 0, 0, [])
    assert [figures.wait.percentile(each) for each in (50, 95)] == pytest.approx([6000, 9000], rel=0.05)


def test_reads_beyond_a_sample_are_counted_or_are_a_gap(r, deck, recording, monkeypatch):
    monkeypatch.setattr(runs, "SAMPLED", 5)
    monkeypatch.setattr(runs, "MOST_COUNTED", 5)
    add(r, range(10_100, 0, -100))
    read(r, 1)
    recording.catch_up()
    read(r, 100)
    recording.catch_up()
    if "entries-read" in r.xinfo_groups("orders")[0]:
        assert (total(deck).runs, gaps(deck)) == (101, [])
        assert total(deck).wait.percentile(50) == pytest.approx(5000, rel=0.1)
    else:
        assert (total(deck).runs, len(gaps(deck))) == (6, 1)


def test_ids_that_are_not_times_give_no_waits(r, deck, recording):
    r.xadd("orders", {"n": 1}, id="1-1")
    read(r, 1)
    recording.catch_up()
    assert (total(deck).runs, total(deck).wait.count) == (1, 0)


def test_reads_during_a_long_absence_are_a_gap(r, deck, recording, clock):
    add(r, [1])
    read(r, 1)
    clock.advance(600)
    RunRecording(deck).catch_up()
    assert (total(deck).runs, [gap.end - gap.start >= 600 for gap in gaps(deck)]) == (0, [True])


def test_a_quiet_stream_is_seldom_looked_at(r, recording):
    recording.turn(100)
    assert 0 < commands_during(r, lambda: [recording.turn(2) for _ in range(10)]) <= 4


def test_a_stream_with_no_group_records_nothing(r, open_deck):
    r.xadd("log", {"n": 1})
    recording = RunRecording(open_deck('[[queue]]\nname = "log"\nkey = "log"')).catch_up()
    assert not recording.coverage()["log"].counts
