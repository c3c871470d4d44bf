"""An RQ application. Its worker is `rq worker`, started in this folder."""

import json
import os
import sys
import time
from datetime import timedelta

from redis import Redis
from rq import Queue, get_current_job


def send(tag):
    connection = get_current_job().connection
    if connection.exists("test:slow"):
        connection.hset("test:pids", tag, os.getpid())
    while connection.exists("test:slow"):
        time.sleep(0.02)
    if connection.exists("test:tries"):
        connection.hincrby("test:tries", tag, 1)
    if connection.exists("test:failing") or connection.sismember("test:poison", tag):
        raise RuntimeError(f"boom {tag}")
    connection.hincrby("test:ran", tag, 1)


def enqueue(queue, tags, delay, **options):
    for tag in tags:
        if delay:
            queue.enqueue_in(timedelta(seconds=delay), "rq_app.send", tag, **options)
        else:
            queue.enqueue("rq_app.send", tag, **options)


def counts(queue):
    return {
        "waiting": queue.count,
        "delayed": queue.scheduled_job_registry.count,
        "active": queue.started_job_registry.count,
        "dead": queue.failed_job_registry.count,
        "done": queue.finished_job_registry.count,
    }


def retry(queue):
    for job_id in queue.failed_job_registry.get_job_ids():
        queue.failed_job_registry.requeue(job_id)


def remove(queue):
    for job_id in queue.failed_job_registry.get_job_ids():
        queue.fetch_job(job_id).delete()


if __name__ == "__main__":
    order = json.loads(sys.argv[1])
    call = {each.__name__: each for each in (enqueue, counts, retry, remove)}[order.pop("call")]
    queue = Queue(order.pop("queue"), connection=Redis.from_url(os.environ["TEST_REDIS_URL"]))
    print(json.dumps(call(queue, **order)))
