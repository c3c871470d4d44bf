"""Sidekiq 6 runs here. The figures of 7 and 8 are written as their source does."""

import json
from datetime import UTC, datetime

import pytest

from queues.layouts.sidekiq import runs
from tests.frameworks.drivers.sidekiq import SidekiqDriver
from tests.frameworks.recording import RunRecording, commands_during
from tests.support.runs import figures, gaps

NOW = datetime(2026, 3, 4, 8, 5, 30, tzinfo=UTC).timestamp()
KEYS = {
    "7.3.9": ("j|20260304|{hour}:{minute}", "{job}-04-{hour:02}:{minute}"),
    "8.0.1": ("j|260304|{hour}:{minute:02}", "h|{job}-4-{hour}:{minute}"),
}


@pytest.fixture
def deck(open_deck):
    return open_deck("")


@pytest.fixture(params=KEYS)
def flush(request, r, clock):
    clock.set(NOW)
    info = {"identity": "host:1:abc", "queues": ["mail"], "version": request.param}
    r.hset("host:1:abc", mapping={"info": json.dumps(info), "beat": NOW})
    r.sadd("processes", "host:1:abc")

    def write(job, succeeded, failed=0, hour=8, minute=5, milliseconds=280, bucket=7):
        hash, histogram = (each.format(job=job, hour=hour, minute=minute) for each in KEYS[request.param])
        r.incrby("stat:processed", succeeded + failed)
        r.incrby("stat:failed", failed)
        r.execute_command("BITFIELD", histogram, "INCRBY", "u16", f"#{bucket}", succeeded)
        for name, value in {"p": succeeded + failed, "f": failed, "ms": succeeded * milliseconds}.items():
            r.hincrby(hash, f"{job}|{name}", value)

    return write


def test_a_minute_that_grows_late_is_counted_once_with_its_times(deck, flush, clock):
    flush("Mail::Send", 3, 1)
    recording = RunRecording(deck)
    recording.reaches({("mail", "Mail::Send"): (3, 1, 0)})
    clock.advance(50)
    flush("Mail::Send", 2)
    flush("Report", 1, minute=6, milliseconds=9000, bucket=16)
    recording.reaches({("mail", "Mail::Send"): (5, 1, 0), ("mail", "Report"): (1, 0, 0)})
    times = {name: each.run_time for (_, name), each in figures(deck).items()}
    assert times["Mail::Send"].percentile(50) == pytest.approx(0.28, rel=0.05)
    assert (times["Report"].seconds, times["Mail::Send"].count, gaps(deck)) == (9, 5, [])


def test_earlier_hours_are_read_in_batches_and_once_across_restarts(deck, flush, monkeypatch):
    monkeypatch.setattr(runs, "HASHES_AT_ONCE", 2)
    for hour in range(1, 9):
        flush("Report", 1, hour=hour)
    assert RunRecording(deck).turn() and RunRecording(deck).turn()
    RunRecording(deck).reaches({("mail", "Report"): (8, 0, 0)})


def test_with_several_queues_the_figures_are_the_servers(r, deck, flush):
    r.sadd("queues", "mail", "other")
    flush("Report", 2)
    recording = RunRecording(deck)
    recording.reaches({(None, "Report"): (2, 0, 0)})
    assert {name: each.counts for name, each in recording.coverage().items()} == {
        None: True,
        "mail": False,
        "other": False,
    }


def test_bad_figures_are_skipped_and_an_absence_past_their_expiry_is_a_gap(r, deck, flush, clock):
    flush("Report", 2)
    r.set("j|20260304|8:4", "text")
    r.hset("j|260304|8:03", mapping={"Report|p": "many", "x" * 500 + "|p": 1, "odd": 1})
    recording = RunRecording(deck)
    recording.reaches({("mail", "Report"): (2, 0, 0)})
    assert recording.skipped()["sidekiq"].keys() == {"malformed", "in a key of another type"}
    clock.advance(10 * 3600)
    r.incr("stat:processed")
    recording.catch_up()
    assert [(gap.start, round((gap.end - gap.start) / 3600)) for gap in gaps(deck)] == [(NOW, 2)]


def test_the_hashes_are_left_alone_while_the_totals_stand_still(r, deck, flush):
    flush("Report", 2)
    recording = RunRecording(deck).catch_up()
    recording.turn(100)
    assert 0 < commands_during(r, lambda: [recording.turn(2) for _ in range(10)]) <= 20


@pytest.mark.slow
def test_sidekiq_6_gives_its_totals(server, r, deck):
    driver = SidekiqDriver(server)
    driver.enqueue("mail", ["t1", "t2"])
    driver.enqueue("mail", ["t3"], options={"class": "NoSuchJob", "retry": 0})
    recording = RunRecording(deck).catch_up()
    with driver.worker("mail"):
        driver.wait_until_ran(["t1", "t2"])
        recording.reaches({("mail", ""): (2, 1, 0)})
    assert not recording.coverage()["mail"].types
