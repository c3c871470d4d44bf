"""A real worker is killed in mid-job, beside one that lives."""

import os
import signal
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from queues.errors import Conflict
from queues.layouts import LAYOUTS
from queues.layouts.base import Intent
from queues.layouts.rq.actions import ALIVE, MAY_BE_ALIVE, MAY_OUTLIVE
from queues.layouts.shared.doubts import MAY_BE_RUNNING
from queues.messages.search import Filter
from queues.model.queue import State
from tests.frameworks.drivers.base import Driver
from tests.frameworks.drivers.bullmq import BullMQ5, BullMQ6
from tests.frameworks.drivers.rq import RQ1Driver, RQDriver
from tests.frameworks.suite import stats
from tests.support.operations import act, messages, refs
from tests.support.processes import eventually

# Neither worker looks for stalled jobs, and a lock lapses soon.
BULLMQ = '{"lockDuration": 3000, "skipStalledCheck": true}'


class ReliableList(Driver):
    layout, kind, names = "plain", "list", iter(range(10**6))

    def app_command(self):
        return [sys.executable, "hand_made_app.py", self.kind]

    def worker_command(self, queue):
        return [*self.app_command(), f"w{next(self.names)}"]

    def enqueue(self, queue, tags):
        self.r.lpush(queue, *tags)


class Stream(ReliableList):
    layout, kind = "stream", "stream"

    def enqueue(self, queue, tags):
        if not self.r.exists(queue):
            self.r.xgroup_create(queue, "workers", mkstream=True)
        for tag in tags:
            self.r.xadd(queue, {"tag": tag})


DRIVERS = [ReliableList, Stream, RQDriver, BullMQ5, BullMQ6]


@pytest.fixture(params=DRIVERS)
def driver(request, server):
    return request.param(server)


@pytest.fixture
def deck(open_deck, driver):
    config = '[[queue]]\nname = "mail"\npop = "right"\n' if driver.layout == "plain" else ""
    return open_deck(config, poll="100ms")


def rq_job(r, tag):
    return next(
        key for key in r.scan_iter("rq:job:*", _type="hash") if tag.encode() in r.hget(key, "description")
    )


def let_heartbeat_run_out(r, tag):
    assert r.pexpire(b"rq:worker:" + r.hget(rq_job(r, tag), "worker_name"), 0)


def let_time_pass(r, tag):
    """As it is 100 s after the start of an RQ job whose worker was killed, well within its timeout."""
    let_heartbeat_run_out(r, tag)
    started = datetime.now(UTC) - timedelta(seconds=100)
    r.hset(rq_job(r, tag), "started_at", started.strftime("%Y-%m-%dT%H:%M:%S.%fZ"))


@pytest.fixture
def crash(r, driver, deck, cleanup):
    """Gives the workers, of which the first has died holding "lost". The second is running "live"."""
    r.set("test:slow", 1)
    driver.enqueue("mail", ["lost"])
    deck.start()
    with driver.worker("mail", TEST_WORKER="one", TEST_OPTIONS=BULLMQ):
        pid = int(eventually(lambda: r.hget("test:pids", "lost"), 60))
        cleanup.enter_context(driver.worker("mail", TEST_WORKER="two", TEST_OPTIONS=BULLMQ))
        driver.enqueue("mail", ["live"])
        eventually(lambda: r.hget("test:pids", "live"), 60)
    # RQ runs a job in a process group of its own.
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
    cleanup.callback(r.delete, "test:slow")
    if driver.layout == "rq":
        let_time_pass(r, "lost")

    def both():
        deck.monitor.look_now()
        workers = deck.workers(deck.catalog.find("mail"))
        known = len(workers) == 2 and all(each.held_since for each in workers)
        return known and (driver.layout in ("plain", "stream") or workers[0].alive is False) and workers

    return eventually(both, 60)


def finish(r, driver):
    r.delete("test:slow")
    driver.wait_until_ran(["lost", "live"])
    driver.enqueue("mail", ["last"])
    driver.wait_until_ran(["last"])
    assert driver.ran() == {"lost": 1, "live": 1, "last": 1}


@pytest.mark.parametrize("driver", [*DRIVERS, RQ1Driver], indirect=True)
def test_a_dead_workers_job_runs_once_more_and_the_live_one_once(r, driver, deck, crash):
    dead, live = crash
    held = {each.holder: each for each in messages(deck, state="active")}
    assert ([each.held for each in crash], held.keys()) == ([1, 1], {dead.name, live.name})
    assert held[dead.name].time == pytest.approx(dead.held_since, abs=1)
    assert act(deck, "requeue", worker=dead.name).changed == 1
    assert [each.holder for each in messages(deck, state="active")] == [live.name]
    finish(r, driver)


def test_only_what_has_been_held_long_enough_is_requeued(r, driver, deck, crash):
    assert act(deck, "requeue", held_for="1h").total == 0
    # A list's hold is the time between samples, so it takes two.
    eventually(lambda: len(messages(deck, state="active", held_for=0.001)) == 2)
    if driver.layout in ("plain", "stream"):
        assert act(deck, "requeue", held_for="1ms", worker=crash[0].name).changed == 1
    else:
        done = act(deck, "requeue", held_for="1ms")
        assert (done.changed, done.refused) == (1, 1)
    finish(r, driver)


@pytest.mark.parametrize("driver", [RQDriver, BullMQ6], indirect=True)
def test_a_frameworks_live_job_is_left_even_if_it_is_named(r, driver, deck, crash):
    with pytest.raises(Conflict, match="say whose"):
        act(deck, "requeue", state="active", all=True)
    assert act(deck, "requeue", worker=crash[1].name).refused == 1
    assert act(deck, "requeue", refs=refs(messages(deck, state="active"))).changed == 1
    finish(r, driver)


@pytest.fixture
def running(r, driver, cleanup):
    """Starts an RQ worker with some options, and gives its process once it is running the job "slow"."""

    def start(*options):
        r.set("test:slow", 1)
        driver.enqueue("mail", ["slow"])
        command = driver.worker_command
        driver.worker_command = lambda queue: [*command(queue), *options]
        process = cleanup.enter_context(driver.worker("mail"))
        cleanup.callback(r.delete, "test:slow")
        eventually(lambda: r.hget("test:pids", "slow"), 60)
        return process

    return start


def refusal(deck):
    """Why the one active job would not be requeued, if so."""
    queue = deck.catalog.find("mail")
    selection = deck.select(queue, State.ACTIVE, Filter())
    (message,) = messages(deck, state="active")
    intent = Intent(selection.client, queue, State.ACTIVE, selection.bin(0))
    return selection.layout.requeue(intent, [selection.find(message.ref)])[0].refusal


@pytest.mark.parametrize("driver", [RQDriver, RQ1Driver], indirect=True)
def test_a_worker_that_no_longer_listens_keeps_its_job_and_counts_while_it_beats(r, driver, deck, running):
    running("--job-monitoring-interval", "1")
    r.execute_command("ACL", "SETUSER", "default", "-subscribe")
    assert r.client_kill_filter(_type="pubsub") == 1
    eventually(lambda: stats(deck, "mail").workers == 1, 60)
    (worker,) = deck.workers(deck.catalog.find("mail"))
    assert (worker.alive, worker.held, refusal(deck)) == (None, 1, MAY_BE_ALIVE)
    r.delete("test:slow")
    driver.wait_until_ran(["slow"])
    assert (driver.ran(), r.llen("rq:queue:mail")) == ({"slow": 1}, 0)


@pytest.mark.parametrize("driver", [RQDriver], indirect=True)
def test_a_killed_worker_is_uncounted_at_once_and_gone_once_its_heartbeat_has_run_out(r, deck, running):
    process = running()
    assert stats(deck, "mail").workers == 1
    for pid in (process.pid, int(r.hget("test:pids", "slow"))):
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: not r.pubsub_channels())
    assert (stats(deck, "mail").workers, refusal(deck)) == (0, MAY_BE_ALIVE)
    let_time_pass(r, "slow")
    assert (deck.workers(deck.catalog.find("mail"))[0].alive, refusal(deck)) == (False, None)


@pytest.mark.parametrize(
    ("driver", "kind", "reason"),
    [(RQDriver, "Worker", ALIVE), (RQ1Driver, "Worker", ALIVE), (RQDriver, "SpawnWorker", MAY_OUTLIVE)],
    indirect=["driver"],
)
def test_a_job_that_outlives_its_worker_is_left_even_after_the_last_heartbeat(
    r, driver, deck, running, kind, reason
):
    process = running("--worker-class", f"rq.worker.{kind}")
    process.kill()
    process.wait()
    let_heartbeat_run_out(r, "slow")
    stats(deck, "mail")
    assert refusal(deck) == reason
    r.delete("test:slow")
    driver.wait_until_ran(["slow"])


@pytest.mark.parametrize("driver", [RQDriver, RQ1Driver], indirect=True)
def test_no_policy_sends_a_job_that_rq_failed_as_abandoned_until_its_timeout(r, driver, deck, running):
    running()
    r.zadd("rq:wip:mail", dict.fromkeys(r.zrange("rq:wip:mail", 0, -1), 1))
    assert driver.counts("mail")["dead"] == 1
    stats(deck, "mail")
    (dead,), now = messages(deck), time.time()
    doubts = [LAYOUTS["rq"].doubt(dead.body, deck.settings, at) for at in (now, now + 181)]
    assert doubts == [MAY_BE_RUNNING, None]


@pytest.mark.parametrize("driver", [BullMQ5], indirect=True)
def test_no_policy_sends_a_job_that_bullmq_failed_as_stalled_for_an_hour(r, driver, deck):
    options = '{"skipLockRenewal": true, "lockDuration": 300, "stalledInterval": 300, "maxStalledCount": 0}'
    r.set("test:slow", 1)
    driver.enqueue("mail", ["slow"])
    with driver.worker("mail", TEST_OPTIONS=options), driver.worker("mail", TEST_OPTIONS=options):
        eventually(lambda: r.zcard("bull:mail:failed"), 60)
    stats(deck, "mail")
    (dead,), now = messages(deck), time.time()
    doubts = [LAYOUTS["bullmq"].doubt(dead.body, deck.settings, at) for at in (now, now + 3601)]
    assert doubts == [MAY_BE_RUNNING, None]
