"""Real workers are killed, hang, or leave cleanly."""

import os
import signal
import time

import pytest

from queues.layouts.bullmq.workers import MAY_BE_RUNNING
from tests.frameworks.drivers.bullmq import BullMQ4, BullMQ5, BullMQ6
from tests.frameworks.drivers.rq import RQDriver
from tests.support.operations import act
from tests.support.processes import eventually
from tests.support.watching import Watching

SHORT_LOCKS = '{"lockDuration": 2000, "skipStalledCheck": true}'


@pytest.fixture
def driver(request, server):
    return request.param(server)


@pytest.fixture
def deck(open_deck):
    return open_deck("")


def watching(deck):
    mail = Watching(deck)
    mail.discover()
    mail.look()
    return mail


def until(mail, condition):
    """The time of day stands still meanwhile. What the layouts remember for a few seconds is read again."""
    eventually(lambda: mail.deck.clock.rest(mail.poll) or condition(mail.look()), 60)


def let_the_heartbeats_go_stale(r):
    """RQ's last for minutes, and so would this test."""
    for key in r.scan_iter("rq:worker:*"):
        r.delete(key)
    for key in r.scan_iter("rq:job:*", _type="hash"):
        long_ago = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime(time.time() - 900))
        r.hset(key, mapping={"started_at": long_ago, "last_heartbeat": long_ago})
    for member in r.zrange("rq:wip:mail", 0, -1):
        r.zadd("rq:wip:mail", {member: time.time() - 600})


@pytest.mark.parametrize("driver", [RQDriver, BullMQ5, BullMQ6], indirect=True)
def test_killing_the_only_worker_in_mid_job_is_a_warning_at_once_and_then_an_alert(r, driver, deck):
    r.set("test:slow", 1)
    driver.enqueue("mail", ["lost"])
    mail = watching(deck)
    with driver.worker("mail", TEST_OPTIONS=SHORT_LOCKS) as worker:
        pid = int(eventually(lambda: r.hget("test:pids", "lost"), 60))
        until(mail, lambda stats: stats.workers == 1)
        assert (mail.run(10).stranded, mail.health.level) == (0, "ok")
    if pid != worker.pid:
        os.kill(pid, signal.SIGKILL)
    until(mail, lambda stats: stats.workers == 0)
    assert (mail.health.level, "No worker is up" in mail.health.summary) == ("warning", True)
    let_the_heartbeats_go_stale(r)
    until(mail, lambda stats: stats.stranded)
    mail.run(6)
    assert mail.firing == ["worker-gone"]
    assert mail.health.summary == "A worker is gone, and 1 job is stranded."
    assert deck.alerts.check().broken == ["mail: a worker is gone, and 1 job is stranded"]
    mail.restart()
    assert act(deck, "requeue", held_for="1ms").changed == 1
    mail.run(7)
    assert [each.kind for each in deck.store.notifications.events()] == ["firing", "resolved"]


@pytest.mark.parametrize(
    ("driver", "ending"),
    [
        (RQDriver, signal.SIGKILL),
        # RQ waits up to a minute for its Pub/Sub thread before it exits.
        pytest.param(RQDriver, signal.SIGTERM, marks=pytest.mark.slow),
        (BullMQ6, signal.SIGKILL),
        (BullMQ6, signal.SIGTERM),
    ],
    indirect=["driver"],
)
def test_an_empty_queue_whose_workers_end_is_a_warning_at_once_and_pages_nobody(driver, deck, ending):
    driver.enqueue("mail", ["first"])
    mail = watching(deck)
    with driver.worker("mail") as worker:
        until(mail, lambda stats: stats.workers == 1 and stats.counts["done"] == 1)
        mail.run(4)
        assert mail.health.level == "ok"
        os.killpg(worker.pid, ending)
        worker.wait()
    until(mail, lambda stats: stats.workers == 0)
    assert (mail.health.level, "No worker is up" in mail.health.summary) == ("warning", True)
    mail.run(200)
    assert (mail.health.level, deck.store.notifications.events()) == ("warning", [])


@pytest.mark.parametrize("driver", [RQDriver], indirect=True)
def test_a_finished_job_shows_work_although_the_queue_was_empty_at_each_look(r, driver, deck):
    driver.enqueue("mail", ["first"])
    with driver.worker("mail"):
        eventually(lambda: r.zcard("rq:finished:mail") == 1, 60)
        mail = watching(deck)
        assert (mail.run(4).workers, mail.health.summary) == (1, "Empty")
        driver.enqueue("mail", ["second"])
        eventually(lambda: r.zcard("rq:finished:mail") == 2, 60)
        mail.run(1)
        assert mail.health.summary == "Healthy"


@pytest.mark.parametrize("driver", [BullMQ4, BullMQ6], indirect=True)
def test_a_worker_too_busy_to_renew_its_lock_is_not_gone_and_keeps_its_job(r, driver, deck):
    r.set("test:slow", 1)
    driver.enqueue("mail", ["long"])
    mail = watching(deck)
    with driver.worker("mail") as worker:
        eventually(lambda: r.hget("test:pids", "long"), 60)
        until(mail, lambda stats: stats.workers == 1)
        os.kill(worker.pid, signal.SIGSTOP)
        assert r.delete("bull:mail:1:lock") == 1
        (listed,) = deck.workers(deck.catalog.find("mail"))
        assert (listed.alive, listed.held, listed.stranded) == (True, 1, 0)
        done = act(deck, "requeue", worker=listed.name)
        assert (done.changed, MAY_BE_RUNNING in done.note) == (0, True)
    assert r.lrange("bull:mail:active", 0, -1) == [b"1"]


@pytest.mark.parametrize("driver", [BullMQ6], indirect=True)
def test_where_connections_cannot_be_listed_a_lapsed_lock_is_stranded_but_no_worker_is_called_gone(
    r, driver, deck
):
    r.set("test:slow", 1)
    driver.enqueue("mail", ["lost"])
    with driver.worker("mail"):
        eventually(lambda: r.hget("test:pids", "lost"), 60)
    r.delete("bull:mail:1:lock")
    r.execute_command("ACL", "SETUSER", "default", "-client|list")
    mail = watching(deck)
    (listed,) = deck.workers(deck.catalog.find("mail"))
    assert (listed.alive, mail.stats.stranded, mail.health.level) == (None, 1, "warning")


@pytest.mark.parametrize("driver", [RQDriver], indirect=True)
def test_a_killed_worker_that_held_a_job_is_a_warning_at_once_although_another_is_up(r, driver, deck):
    r.set("test:slow", 1)
    driver.enqueue("mail", ["lost"])
    mail = watching(deck)
    with driver.worker("mail") as first:
        pid = int(eventually(lambda: r.hget("test:pids", "lost"), 60))
        with driver.worker("mail"):
            until(mail, lambda stats: stats.workers == 2)
            first.kill()
            os.kill(pid, signal.SIGKILL)
            until(mail, lambda stats: stats.workers == 1)
            mail.run(10)
            assert (mail.health.level, mail.firing) == ("warning", [])
            assert mail.health.summary == "A busy worker has fallen silent, and may be gone."


@pytest.mark.parametrize("driver", [RQDriver], indirect=True)
def test_a_job_that_has_outlived_its_worker_is_not_counted_as_a_worker(r, driver, deck):
    r.set("test:slow", 1)
    driver.enqueue("mail", ["orphan"])
    with driver.worker("mail"):
        pid = int(eventually(lambda: r.hget("test:pids", "orphan"), 60))
    try:
        r.delete(*r.scan_iter("rq:worker:*"))
        mail = watching(deck)
        (listed,) = deck.workers(deck.catalog.find("mail"))
        assert (mail.stats.workers, listed.processes, listed.held, listed.stranded) == (0, 0, 1, 0)
    finally:
        os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("driver", [BullMQ6], indirect=True)
def test_the_last_job_of_a_worker_that_shuts_down_is_no_sign_of_another_worker(r, driver, deck):
    r.set("test:slow", 1)
    driver.enqueue("mail", ["last"])
    with driver.worker("mail"):
        eventually(lambda: r.hget("test:pids", "last"), 60)
    mail = watching(deck)
    until(mail, lambda stats: stats.workers == 0)
    # A worker that closes drops its named connection first, and then does this.
    r.pipeline().lrem("bull:mail:active", 1, 1).zadd("bull:mail:completed", {1: time.time() * 1000}).execute()
    mail.run(2)
    assert (mail.health.level, mail.health.summary) == ("warning", "No worker is up.")


def test_the_workers_panel_counts_a_killed_worker_no_longer_than_the_figures_above_it(server, open_client):
    driver = RQDriver(server)
    driver.enqueue("mail", ["first"])
    client = open_client("")

    def panel_counts(count):
        return f'Workers <span class="count">{count}<' in client.get("/queue/panels?queue=mail").text

    with driver.worker("mail"):
        eventually(lambda: panel_counts(1) and server.client.zcard("rq:finished:mail"), 60)
    eventually(lambda: panel_counts(0))
    assert list(server.client.scan_iter("rq:worker:*"))
