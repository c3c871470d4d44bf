"""A real worker is killed in mid-job, beside one that lives."""

import os
import signal
import sys
from contextlib import suppress

import pytest

from queues.errors import Conflict
from tests.frameworks.drivers.base import Driver
from tests.frameworks.drivers.bullmq import BullMQ5, BullMQ6
from tests.frameworks.drivers.rq import RQ1Driver, RQDriver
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
    assert len(messages(deck, state="active", held_for=0.001)) == 2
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


@pytest.mark.parametrize("driver", [RQDriver], indirect=True)
def test_a_worker_that_has_only_lost_its_connection_keeps_its_job(r, driver, deck, crash):
    r.client_kill_filter(_type="pubsub")
    assert act(deck, "requeue", worker=crash[1].name).refused == 1
