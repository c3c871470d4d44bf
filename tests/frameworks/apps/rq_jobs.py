"""RQ jobs that note each attempt in the list `test:ledger`, and a producer of a mix of them."""

import json
import os
import time

from redis import Redis
from rq import Queue, Retry, get_current_job


def _attempt(name, seconds, fails):
    began, job = time.time(), get_current_job()
    time.sleep(seconds)
    outcome = "succeeded" if not fails else "retried" if job.retries_left else "failed"
    job.connection.rpush("test:ledger", json.dumps([f"rq_jobs.{name}", outcome, time.time() - began]))
    if fails:
        raise RuntimeError(f"{name} broke")


def render(seconds):
    _attempt("render", seconds, False)


def charge(failures):
    job = get_current_job()
    _attempt("charge", 0, job.connection.hincrby("test:tries", job.id) <= failures)


if __name__ == "__main__":
    queue = Queue("mail", connection=Redis.from_url(os.environ["TEST_REDIS_URL"]))
    for at in range(20):
        queue.enqueue("rq_jobs.render", 0.2 + at / 100, result_ttl=(500, 86400, -1, 400)[at % 4])
        queue.enqueue("rq_jobs.charge", at % 4, retry=Retry(2), failure_ttl=(None, 600, -1)[at % 3])
    for _ in range(3):
        queue.enqueue("rq_jobs.charge", 0, job_id="again")
