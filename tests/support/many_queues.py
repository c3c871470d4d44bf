"""Many queues of one kind, named q0, q1 and so on. A framework's own code writes the first."""

import json
import re
import time
from contextlib import contextmanager

import rq

from tests.frameworks.drivers.bullmq import BullMQ6
from tests.frameworks.drivers.celery import CeleryDriver
from tests.frameworks.drivers.rq import RQDriver
from tests.frameworks.drivers.sidekiq import SidekiqDriver
from tests.support.processes import eventually

TAGS = [f"tag{at}" for at in range(60)]
BACKLOG = [f"tag{at}" for at in range(1100)]
"""It is too long to be read whole."""


@contextmanager
def lists(server, count):
    bodies = [json.dumps({"to": tag, "error": "timeout"}) for tag in TAGS]
    with server.client.pipeline(transaction=False) as pipeline:
        for at in range(count):
            for ending in ("", ":dead", ":processing"):
                pipeline.lpush(f"q{at}{ending}", *bodies)
            pipeline.zadd(f"q{at}:delayed", dict.fromkeys(bodies, time.time() + 600))
        pipeline.lpush("q0", *BACKLOG).lpush("q0:dead", *BACKLOG)
        pipeline.execute()
    yield


@contextmanager
def streams(server, count):
    """The ids are fixed, since a search for "4" finds them too."""
    ids = [f"{1_700_000_000_002 + at // 10}-{at}" for at in range(len(TAGS))]
    with server.client.pipeline(transaction=False) as pipeline:
        for at in range(count):
            for id, tag in zip(ids, TAGS, strict=True):
                pipeline.xadd(f"q{at}", {"to": tag}, id)
            pipeline.xgroup_create(f"q{at}", "workers", 0).xreadgroup("workers", "one", {f"q{at}": ">"}, 5)
        pipeline.execute()
    yield


@contextmanager
def bullmq(server, count):
    r = server.client
    with _in_every_state(BullMQ6(server)), r.pipeline(transaction=False) as pipeline:
        for key in r.keys("bull:q0:*"):
            if re.search(rb":\d\d+$", key):
                continue
            for at in range(1, count):
                pipeline.copy(key, key.replace(b"q0", b"q%d" % at))
        pipeline.execute()
        yield


@contextmanager
def rq_queues(server, count):
    with _in_every_state(RQDriver(server)):
        for at in range(1, count):
            queue = rq.Queue(f"q{at}", connection=server.client)
            queue.enqueue("builtins.len", "")
            queue.failed_job_registry.add(queue.enqueue("builtins.len", ""))
        yield


@contextmanager
def sidekiq(server, count):
    r, driver = server.client, SidekiqDriver(server)
    driver.kill([f"q{at}" for at in range(count)], 10 * count)
    with _in_every_state(driver):
        _copy_list(r, "queue:{}", count)
        r.sadd("queues", *(f"q{at}" for at in range(count)))
        yield


@contextmanager
def celery(server, count):
    r, driver = server.client, CeleryDriver(server)
    driver.settings = {"result_backend": server.url, "result_extended": True}
    with _in_every_state(driver):
        _copy_list(r, "{}", count)
        for at in range(count):
            r.sadd(f"_kombu.binding.q{at}", f"q{at}\x06\x16\x06\x16q{at}")
        yield


SCENES = {
    "lists": lists,
    "streams": streams,
    "RQ": rq_queues,
    "BullMQ": bullmq,
    "Sidekiq": sidekiq,
    "Celery": celery,
}


@contextmanager
def _in_every_state(driver):
    """Leaves failed, finished, waiting and delayed jobs in q0, and a worker on the queue "spare"."""
    r = driver.r
    with driver.worker("q0"):
        r.set("test:failing", 1)
        driver.enqueue("q0", TAGS[:3])
        eventually(lambda: _failures(driver) >= 3, 60)
        r.delete("test:failing")
        driver.enqueue("q0", ["good"])
        eventually(lambda: not driver.counts("q0").get("active") and "good" in driver.ran(), 60)
    driver.enqueue("q0", BACKLOG)
    driver.enqueue("q0", TAGS[:3], delay=600)
    with driver.worker("spare"):
        driver.enqueue("spare", ["spare"])
        driver.wait_until_ran(["spare"])
        yield


def _failures(driver):
    return driver.counts("q0")["dead"] if driver.keeps_dead else len(driver.r.keys("celery-task-meta-*"))


def _copy_list(r, name, count):
    jobs = r.lrange(name.format("q0"), 0, 9)
    for at in range(1, count):
        r.rpush(name.format(f"q{at}"), *(job.replace(b'"q0"', b'"q%d"' % at) for job in jobs))
