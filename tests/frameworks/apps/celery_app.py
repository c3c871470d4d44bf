"""A Celery application. TEST_CELERY holds further settings as JSON."""

import json
import os
import sys

import redis
from celery import Celery, chord
from kombu import Exchange, Queue

URL = os.environ["TEST_REDIS_URL"]
r = redis.Redis.from_url(URL)
app = Celery("celery_app", broker=URL, backend=URL)
app.conf.update(json.loads(os.environ["TEST_CELERY"]))
app.conf.task_queues = [Queue("topical", Exchange("topics", "topic"), "news.#")]


@app.task(name="record")
def record(tag, **ignored):
    if r.exists("test:failing"):
        raise RuntimeError(f"boom {tag}")
    r.append("test:order", tag)
    r.hincrby("test:ran", tag, 1)
    if tag == "slow":
        r.blpop("test:release")


def enqueue(queue, tags, delay, priorities=(), kwargs=None, in_chord=False, **options):
    if in_chord:
        members = [record.si(tag).set(queue=queue) for tag in tags]
        if in_chord == "chain":
            members = [member | record.si("next").set(queue=queue) for member in members]
        chord(members)(record.si("end").set(queue=queue))
        return
    for tag, priority in zip(tags, priorities or [None] * len(tags), strict=True):
        record.apply_async([tag], kwargs, queue=queue, countdown=delay or None, priority=priority, **options)


def counts(queue):
    with app.connection() as connection:
        # A passive declaration fails for a queue that is empty.
        print(json.dumps({"waiting": connection.default_channel.queue_declare(queue).message_count}))


if __name__ == "__main__":
    call = json.loads(sys.argv[1])
    {"enqueue": enqueue, "counts": counts}[call.pop("call")](**call)
