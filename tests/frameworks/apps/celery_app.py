"""A Celery application. TEST_CELERY holds further settings as JSON."""

import json
import os
import signal
import sys
import time
from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

import redis
from celery import Celery, chain, chord, group
from celery.exceptions import Ignore, Reject
from kombu import Exchange, Queue

URL = os.environ["TEST_REDIS_URL"]
r = redis.Redis.from_url(URL)
app = Celery("celery_app", broker=URL, backend=os.environ.get("TEST_CELERY_RESULTS", URL))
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


@app.task(name="play", bind=True)
def play(self, part, seconds=0, **ignored):
    """Ends as its part says. A part that is tried again succeeds then."""
    time.sleep(seconds)
    first = r.hincrby("test:attempts", self.request.id) == 1
    if part == "fail":
        raise RuntimeError("boom")
    if part == "retry" and first:
        raise self.retry(countdown=0)
    if part == "reject" and first:
        raise Reject("later", requeue=True)
    if part == "ignore":
        raise Ignore
    if part == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    return part


@app.task(name="typed")
def typed(*args, **kwargs):
    r.rpush("test:typed", repr((args, kwargs)))
    if r.exists("test:failing"):
        raise RuntimeError("boom")


@app.task(name="spawn")
def spawn(queue):
    play.apply_async(["ok"], queue=queue)
    raise RuntimeError("boom")


@app.task(name="spawn_and_end")
def spawn_and_end(queue, ending):
    """Starts a task, and ends so that the worker's main process stores the failure."""
    record.apply_async([ending], queue=queue)
    if ending == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if ending == "reject":
        raise Reject("never", requeue=False)
    time.sleep(600)


def send_spawners(queue):
    for ending, limit in (("die", None), ("reject", None), ("hang", 3)):
        spawn_and_end.apply_async([queue, ending], queue=queue, time_limit=limit)


def send_typed(queue):
    args = [
        datetime(2030, 1, 2, 3, 4, 5, 6, UTC),
        b"\xff",
        b"a",
        UUID(int=7),
        Decimal("0.10"),
        2**70,
        0.1,
        "Zoë",
    ]
    print(json.dumps(typed.apply_async(args, {"password": "hunter2"}, queue=queue, kwargsrepr="{}").id))


def send_canvases(queue):
    """Each `record` is named after its place."""

    def step(tag):
        return record.si(tag).set(queue=queue)

    ok = play.si("ok").set(queue=queue)
    chain(step("first"), ok.clone())()
    chain(ok.clone(), step("middle"), ok.clone())()
    chain(ok.clone(), step("last"))()
    chain(step("before a group"), group(ok.clone(), ok.clone()))()
    chain(step("before a chord"), chord([ok.clone(), ok.clone()], ok.clone()))()
    chord([step("member"), ok.clone()])(ok.clone())
    spawn.apply_async([queue], queue=queue)
    step("alone").delay()


def send_linked(queue, tag, **options):
    record.apply_async([tag], queue=queue, link=play.si("ok").set(queue=queue), **options)


def state(queue, id):
    print(json.dumps(app.AsyncResult(id).state))


def send(queue, parts, kwargs=None, chained=False, **options):
    if chained:
        chain(play.si(part).set(queue=queue) for part in parts)()
        return
    print(json.dumps([play.apply_async([part], kwargs, queue=queue, **options).id for part in parts]))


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
    calls = (enqueue, counts, send, send_typed, send_canvases, send_linked, send_spawners, state)
    {each.__name__: each for each in calls}[call.pop("call")](**call)
