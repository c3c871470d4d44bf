"""A Celery worker whose task notes that it has begun. With the tag "slow" it then waits to be released."""

import json
import os
import time

import redis
from celery import Celery
from kombu import Exchange, Queue

URL = os.environ["TEST_REDIS_URL"]
r = redis.Redis.from_url(URL)
app = Celery("celery_hanging_app", broker=URL, backend=URL)
app.conf.update(json.loads(os.environ["TEST_CELERY"]))
app.conf.task_queues = [Queue("topical", Exchange("topics", "topic"), "news.#")]


@app.task(name="record")
def record(tag):
    r.hincrby("test:ran", tag, 1)
    while tag == "slow" and not r.exists("test:release"):
        time.sleep(0.05)
