"""Jobs of several types for RQ and Celery, whose workers keep a ledger of each attempt in test:ledger.

A job is told how many seconds it takes, and how many of its attempts fail. Each has two attempts.
"""

import json
import os
import sys
import time

import redis
from celery import Celery
from rq import Queue, Retry, SimpleWorker, get_current_job

URL = os.environ["TEST_REDIS_URL"]
TYPES = ("mail", "charge", "render")
r = redis.Redis.from_url(URL)
app = Celery("ledger_app", broker=URL, backend=URL)


def attempt(type, id, seconds, fails):
    started, number = time.perf_counter(), r.hincrby("test:attempts", id, 1)
    time.sleep(seconds)
    outcome = "succeeded" if number > fails else "retried" if number == 1 else "failed"
    entry = {"type": type, "id": id, "outcome": outcome, "seconds": time.perf_counter() - started}
    r.rpush("test:ledger", json.dumps(entry))
    if number <= fails:
        raise RuntimeError(f"boom {number}")


def for_rq(type):
    return lambda seconds, fails: attempt(f"ledger_app.{type}", get_current_job().id, seconds, fails)


def for_celery(type):
    @app.task(name=type, bind=True, autoretry_for=[RuntimeError], max_retries=1, default_retry_delay=0)
    def task(self, seconds, fails):
        attempt(type, self.request.id, seconds, fails)

    return task


Worker = SimpleWorker
mail, charge, render = map(for_rq, TYPES)
TASKS = {type: for_celery(type) for type in TYPES}

if __name__ == "__main__":
    order = json.loads(sys.argv[2])
    for job in order["jobs"]:
        arguments = (job["data"]["ms"] / 1000, job["data"]["fails"])
        if sys.argv[1] == "rq":
            Queue(order["queue"], connection=r).enqueue(
                f"ledger_app.{job['name']}", *arguments, retry=Retry(1)
            )
        else:
            TASKS[job["name"]].apply_async(arguments, queue=order["queue"])
