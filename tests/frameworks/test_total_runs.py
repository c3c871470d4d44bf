"""The frameworks that only count their runs."""

import json

import pytest

from tests.frameworks.drivers.resque import NodeResque
from tests.frameworks.recording import RunRecording
from tests.frameworks.test_asynq import MAIL, add
from tests.support.processes import eventually
from tests.support.runs import gaps, total

UNTYPED = ("mail", "")


@pytest.fixture
def deck(open_deck):
    return open_deck("")


@pytest.fixture
def asynq(r, deck):
    add(r, "a")
    r.mset({f"{MAIL}:processed": 100, f"{MAIL}:failed": 10})
    return RunRecording(deck).catch_up()


def test_asynq_counts_what_its_totals_gain(r, deck, asynq):
    r.mset({f"{MAIL}:processed": 105, f"{MAIL}:failed": 12})
    asynq.reaches({UNTYPED: (3, 2, 0)})
    assert gaps(deck) == []


def test_a_failure_that_is_counted_before_it_is_processed_is_one_run(r, asynq):
    r.incr(f"{MAIL}:failed")
    asynq.reaches({UNTYPED: (0, 1, 0)})
    r.incrby(f"{MAIL}:processed", 2)
    asynq.reaches({UNTYPED: (1, 1, 0)})


@pytest.mark.parametrize(("total", "absence"), [(0, 1), ("text", 1), (5000, 3600)])
def test_a_total_that_is_reset_unreadable_or_long_unread_gives_a_gap(r, deck, asynq, clock, total, absence):
    r.set(f"{MAIL}:processed", total)
    clock.advance(absence)
    assert asynq.catch_up().counts() == {}
    assert [gap.end - gap.start >= absence for gap in gaps(deck)] == [True]


def test_rubys_resque_counts_a_failed_job_as_processed(r, deck):
    r.sadd("resque:queues", "mail")
    r.rpush("resque:queue:mail", json.dumps({"class": "Send", "args": []}))
    r.sadd("resque:workers", "host:1:mail")
    recording = RunRecording(deck).catch_up()
    r.mset({"resque:stat:processed": 5, "resque:stat:failed": 2})
    recording.reaches({UNTYPED: (3, 2, 0)})


@pytest.mark.slow
def test_node_resque_does_not(server, r, deck):
    driver = NodeResque(server)
    driver.enqueue("mail", ["t1", "t2"])
    recording = RunRecording(deck).catch_up()
    with driver.worker("mail"):
        driver.wait_until_ran(["t1", "t2"])
        r.set("test:failing", 1)
        driver.enqueue("mail", ["t3"])
        eventually(lambda: r.get("resque:stat:failed") and r.keys("resque:worker:ping:*"), 60)
        recording.reaches({UNTYPED: (2, 1, 0)})


@pytest.mark.slow
@pytest.mark.parametrize("restarts", [False, True])
def test_what_a_total_gains_while_redis_is_out_of_reach_is_a_gap(server, r, open_deck, background, restarts):
    add(r, "a")
    r.mset({f"{MAIL}:processed": 100, f"{MAIL}:failed": 0})
    deck = background.start(open_deck(""))
    background.run(15)
    r.incrby(f"{MAIL}:processed", 5000)
    r.save()
    server.stop()
    background.run(90)
    if restarts:
        background.stop(deck)
        deck = background.start(open_deck(""))
        background.run(10)
    server.start()
    background.until(lambda: gaps(deck), 30)
    r.incrby(f"{MAIL}:processed", 2)
    background.until(lambda: total(deck).runs == 2, 30)
