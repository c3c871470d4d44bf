import json
import subprocess
import sys
import time
from collections import Counter
from math import ceil

import pytest
from rq import Queue, Repeat, Retry

from queues.layouts.rq.runs import registries, source
from tests.frameworks.drivers.launchers import APPS
from tests.frameworks.drivers.rq import RQ1Driver, RQDriver
from tests.frameworks.recording import RunRecording, commands_during
from tests.frameworks.test_rq import UnreachableWorker, work
from tests.support.processes import eventually
from tests.support.runs import figures, gaps, stored_runs, total

INT, UNTYPED = ("mail", "builtins.int"), ("mail", "")


@pytest.fixture
def deck(open_deck):
    return open_deck("")


@pytest.fixture
def mail(r):
    queue = Queue("mail", connection=r)
    r.sadd("rq:queues", queue.key)
    return queue


@pytest.fixture
def recording(deck, mail):
    return RunRecording(deck).catch_up()


def run(queue, *arguments, function="builtins.int", **options):
    jobs = [queue.enqueue(function, argument, **options) for argument in arguments]
    work(queue)
    return jobs


@pytest.mark.slow
@pytest.mark.parametrize("Driver", [RQDriver, RQ1Driver])
def test_the_figures_agree_with_a_ledger_although_qdeck_keeps_restarting(Driver, server, r, deck, recording):
    driver = Driver(server)
    subprocess.run([sys.executable, "rq_jobs.py"], cwd=APPS, env=driver.environment(), check=True)
    with driver.worker("mail"), driver.worker("mail"):
        eventually(lambda: RunRecording(deck).catch_up() and total(deck).runs >= 68, 120)
    ledger = [json.loads(each) for each in r.lrange("test:ledger", 0, -1)]
    expected = Counter((name, outcome) for name, outcome, _ in ledger)
    assert (len(ledger), gaps(deck)) == (68, [])
    recording.reaches(
        {
            ("mail", "rq_jobs.render"): (expected["rq_jobs.render", "succeeded"], 0, 0),
            ("mail", "rq_jobs.charge"): (
                *(expected["rq_jobs.charge", e] for e in ("succeeded", "failed")),
                0,
            ),
            UNTYPED: (0, 0, expected["rq_jobs.charge", "retried"]),
        }
    )
    # RQ's times include the import of the job's module, which a loaded machine makes long.
    jobs = Queue("mail", connection=r).finished_job_registry.get_job_ids()
    renders = [job for job in map(Queue("mail", connection=r).fetch_job, jobs) if "render" in job.description]
    recorded = figures(deck)["mail", "rq_jobs.render"]
    for percent in (50, 95):
        at = ceil(len(renders) * percent / 100) - 1
        noted = sorted(seconds for name, _, seconds in ledger if name == "rq_jobs.render")[at]
        own = sorted((job.ended_at - job.started_at).total_seconds() for job in renders)[at]
        assert recorded.run_time.percentile(percent) >= 0.95 * noted
        assert recorded.run_time.percentile(percent) == pytest.approx(own, rel=0.05, abs=0)


def test_a_run_has_its_worker_times_and_result_or_error_and_no_secret(deck, mail, recording):
    good = mail.enqueue("builtins.dict", password="hunter2-hunter2", customer=7)
    (bad,) = run(mail, "x", description="Invoice for customer 8")
    recording.reaches({("mail", "builtins.dict"): (1, 0, 0), INT: (0, 1, 0)})
    runs = {each.id: each for each in stored_runs(deck)}
    good.refresh()
    assert runs[good.id].worker == good.worker_name and "customer=7" in runs[good.id].preview
    assert runs[good.id].run_seconds == pytest.approx(
        (good.ended_at - good.started_at).total_seconds(), abs=1e-5
    )
    assert runs[good.id].wait_seconds == pytest.approx(
        (good.started_at - good.enqueued_at).total_seconds(), abs=1e-5
    )
    assert "customer" in runs[good.id].result and "hunter2" not in repr(runs)
    assert runs[bad.id].error.startswith("ValueError") and runs[bad.id].preview == "Invoice for customer 8"
    assert gaps(deck) == []


def test_a_secret_that_rq_has_cut_short_is_masked(deck, mail, recording):
    mail.enqueue("builtins.dict", token="hunter2 " * 20)
    run(mail, {"customer": 7, "password": "hunter3 " * 20}, function="builtins.len")
    recording.reaches({("mail", "builtins.dict"): (1, 0, 0), ("mail", "builtins.len"): (1, 0, 0)})
    assert "customer" in repr(stored_runs(deck)) and "hunter" not in repr(stored_runs(deck))


@pytest.mark.parametrize("description", [None, "Log in"])
def test_a_secret_that_the_description_leaves_out_is_masked_in_the_error(deck, mail, recording, description):
    account = {"note": "n " * 50, "password": "hunter-two"}
    mail.enqueue("builtins.eval", "int(list(vars().values())[1])", {}, account, description=description)
    work(mail)
    recording.reaches({("mail", "builtins.eval"): (0, 1, 0)})
    (stored,) = stored_runs(deck)
    assert stored.error.startswith("ValueError") and "hunter" not in repr(stored)


def test_a_new_job_is_found_wherever_its_expiry_puts_it(mail, recording, monkeypatch):
    monkeypatch.setattr(registries, "RANGE_SIZE", 1)
    monkeypatch.setattr(registries, "BLOCK", 2)
    for ttl in (-1, 90_000, 80_000, 70_000, 600, 75_000, 300, -1):
        run(mail, "1", "x", result_ttl=ttl, failure_ttl=ttl)
        recording.catch_up()
    recording.reaches({INT: (8, 8, 0)})


def test_a_new_job_costs_few_commands_however_large_its_registry_is(r, mail, recording, monkeypatch):
    monkeypatch.setattr(registries, "MOST_AT_ONCE", 10)
    r.zadd("rq:finished:mail", {f"old{at}": int(time.time()) + 1000 + at for at in range(50_000)})
    recording.catch_up()
    run(mail, "1")
    assert commands_during(r, recording.catch_up) < 150
    recording.reaches({INT: (1, 0, 0)})


def test_each_run_of_one_id_is_counted(mail, recording):
    for _ in range(3):
        run(mail, "1", job_id="same")
        recording.catch_up()
    run(mail, "1", repeat=Repeat(times=2))
    (failing,) = run(mail, "x")
    recording.reaches({INT: (6, 1, 0)})
    mail.failed_job_registry.requeue(failing.id)
    work(mail)
    recording.reaches({INT: (6, 2, 0)})


def test_a_retry_has_its_type_if_it_is_scheduled_or_returned(mail, recording):
    worker = UnreachableWorker([mail], connection=mail.connection)
    mail.enqueue("builtins.int", "x", retry=Retry(1, interval=600))
    mail.enqueue("rq.Retry", 2)
    worker.work(burst=True, logging_level="CRITICAL")
    recording.reaches({INT: (0, 0, 1), ("mail", "rq.Retry"): (0, 1, 2)})


def test_runs_that_leave_no_record_are_counted_with_no_type(deck, mail, recording):
    mail.enqueue("builtins.int", "1", result_ttl=0)
    run(mail, "x", retry=Retry(2))
    recording.reaches({INT: (0, 1, 0), UNTYPED: (1, 0, 2)})
    assert gaps(deck) == []


def test_they_have_no_queue_if_their_worker_serves_several(r, deck, mail):
    other = Queue("other", connection=r)
    other.enqueue("builtins.int", "1", result_ttl=0)
    mail.enqueue("builtins.int", "1")
    recording = RunRecording(deck).catch_up()
    UnreachableWorker([mail, other], connection=r).work(burst=True, logging_level="CRITICAL")
    recording.reaches({INT: (1, 0, 0), (None, ""): (1, 0, 0)})
    assert len(gaps(deck)) == 2


def test_the_runs_of_a_queue_that_is_discovered_late_are_counted_once(r, deck, mail, recording):
    other = Queue("other", connection=r)
    for queue in (mail, other):
        queue.enqueue("builtins.int", "1")
    UnreachableWorker([mail, other], connection=r).work(burst=True, logging_level="CRITICAL")
    eventually(lambda: recording.catch_up().counts())
    assert recording.catch_up().catch_up().counts() == {INT: (1, 0, 0)}
    RunRecording(deck).reaches({INT: (1, 0, 0), ("other", "builtins.int"): (1, 0, 0)})


def test_earlier_runs_are_read_in_batches_and_once_across_restarts(deck, mail, monkeypatch):
    monkeypatch.setattr(source, "JOBS_AT_ONCE", 2)
    run(mail, *"1234567xy")
    assert RunRecording(deck).turn() and total(deck).runs == 2
    run(mail, "8")
    assert RunRecording(deck).turn() and total(deck).runs <= 4
    RunRecording(deck).reaches({INT: (8, 2, 0)})


def test_what_has_expired_during_a_long_absence_is_a_gap(r, deck, mail, recording, clock):
    run(mail, "1")
    recording.reaches({INT: (1, 0, 0)})
    left = time.time()
    run(mail, "1")[0].delete()
    clock.advance(3600)
    RunRecording(deck).reaches({INT: (1, 0, 0)})
    (gap,) = gaps(deck)
    assert gap.start <= left and gap.end >= left + 3000


def test_a_job_that_its_worker_abandoned_is_a_failed_run(r, mail, recording):
    job = mail.enqueue("builtins.int", "1")
    r.delete(mail.key)
    job.set_status("started")
    r.zadd(mail.started_job_registry.key, {f"{job.id}:{'0' * 32}": 1})
    mail.started_job_registry.cleanup()
    recording.reaches({INT: (0, 1, 0)})


def test_a_huge_result_is_not_read_and_its_run_counts(r, deck, mail, recording):
    run(mail, 3_000_000, function="os.urandom")
    before = r.info("stats")["total_net_output_bytes"]
    recording.reaches({("mail", "os.urandom"): (1, 0, 0)})
    assert r.info("stats")["total_net_output_bytes"] - before < 1_000_000


def test_bad_records_are_skipped_and_the_rest_are_counted(r, mail, recording):
    run(mail, "1")
    r.set("rq:failed:mail", "no registry")
    r.zadd("rq:finished:mail", {"gone": 2**32, "text": 2**32, "odd": 2**32, "x" * 2000: 2**32})
    r.mset({"rq:job:text": "x", "rq:results:text": "x"})
    r.hset("rq:job:odd", mapping={"status": "finished", "ended_at": b"\xff", "data": b"\x80\x05"})
    r.xadd("rq:results:odd", {"type": "9"})
    recording.reaches({INT: (1, 0, 0)})
    assert recording.skipped()["rq"].keys() == {"malformed", "too large", "in a key of another type"}


def test_a_denied_command_is_named_and_loses_nothing(r, mail, recording):
    run(mail, "1")
    r.execute_command("ACL", "SETUSER", "default", "-xrevrange")
    assert "XREVRANGE" in recording.catch_up().coverage()["mail"].note
    r.execute_command("ACL", "SETUSER", "default", "+xrevrange")
    recording.reaches({INT: (1, 0, 0)})
    assert recording.coverage()["mail"].counts


def test_an_idle_queue_costs_under_a_command_a_turn(r, deck, mail):
    r.sadd("rq:queues", *(f"rq:queue:q{at}" for at in range(9)))
    recording = RunRecording(deck).catch_up()
    recording.turn(100)
    assert 0 < commands_during(r, lambda: [recording.turn(2) for _ in range(10)]) <= 100
