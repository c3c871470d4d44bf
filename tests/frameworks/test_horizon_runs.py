import json
import time

import pytest

from queues.layouts.laravel import runs
from tests.frameworks.drivers.laravel import HorizonDriver, LaravelDriver
from tests.frameworks.recording import RunRecording
from tests.frameworks.test_horizon import HORIZON
from tests.support.processes import eventually
from tests.support.runs import gaps, stored_runs


@pytest.fixture
def deck(open_deck):
    return open_deck(HorizonDriver.config)


def end(r, id, at, listed="completed", attempts=1, **fields):
    payload = json.dumps({"uuid": id, "attempts": attempts, "data": {"invoice": id, "password": "hunter2-x"}})
    record = {"id": id, "connection": "redis", "queue": "mail", "name": "Send", "reserved_at": at - 2}
    status = "failed" if listed == "failed" else "completed"
    r.hset(HORIZON + id, mapping=record | {"status": status, "payload": payload} | fields)
    r.zadd(f"{HORIZON}{listed}_jobs", {id: -at})


@pytest.mark.slow
def test_the_jobs_of_a_real_worker_are_runs(server, r, deck):
    driver = HorizonDriver(server)
    driver.enqueue("mail", ["t1", "t2"])
    with driver.worker("mail"):
        driver.wait_until_ran(["t1", "t2"])
        r.set("test:failing", 1)
        driver.enqueue("mail", ["t3"])
        eventually(lambda: r.exists(f"{HORIZON}failed_jobs"), 60)
    RunRecording(deck).reaches({("mail", "Record"): (2, 1, 0)})


def test_each_job_of_the_last_hour_is_read_once_in_batches(r, deck, monkeypatch):
    monkeypatch.setattr(runs, "JOBS_AT_ONCE", 3)
    then = time.time() - 100
    for at in range(7):
        end(r, f"c{at}", then + at // 2)
    end(r, "quiet", then, "silenced", attempts=3)
    end(r, "bad", then, "failed", exception="RuntimeException: boom")
    end(r, "old", then - 7200, "failed")
    assert RunRecording(deck).turn()
    RunRecording(deck).reaches({("mail", "Send"): (8, 1, 2)})
    (bad,) = (each for each in stored_runs(deck) if each.id == "bad")
    assert (bad.error, bad.run_seconds) == ("RuntimeException: boom", pytest.approx(2))
    assert "invoice" in bad.preview and "hunter2" not in bad.preview


def test_a_missing_record_is_a_gap_and_a_huge_one_is_a_run(r, deck):
    then = time.time() - 100
    end(r, "bad", then, "failed", payload="x" * 2_000_000, reserved_at="soon")
    r.zadd(f"{HORIZON}completed_jobs", {"gone": -then})
    r.set(f"{HORIZON}silenced_jobs", "text")
    recording = RunRecording(deck)
    recording.reaches({("mail", "Send"): (0, 1, 0)})
    assert len(gaps(deck)) == 1 and len(recording.skipped()["laravel"]) == 2


def test_without_horizon_nothing_is_recorded_and_the_coverage_says_so(server, deck):
    LaravelDriver(server).enqueue("mail", ["t1"])
    coverage = RunRecording(deck).catch_up().coverage()["mail"]
    assert not coverage.counts and "Horizon" in coverage.note
