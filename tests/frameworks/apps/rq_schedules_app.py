"""Schedules the job of rq_app.py with rq-scheduler or with RQ's cron, taking one call as JSON."""

import json
import os
import sys
from datetime import UTC, datetime, timedelta

import rq_app
from redis import Redis
from rq.cron import CronScheduler
from rq_scheduler import Scheduler

connection = Redis.from_url(os.environ["TEST_REDIS_URL"])


def schedule(queue, one_offs=0):
    scheduler, later = Scheduler(queue, connection=connection), datetime.now(UTC) + timedelta(hours=1)
    scheduler.schedule(later, rq_app.send, ["hourly"], interval=3600, id="hourly")
    scheduler.cron("0 0 1 7 *", rq_app.send, ["yearly"], {"password": "hunter2"})
    for number in range(one_offs):
        scheduler.enqueue_in(timedelta(hours=-1), rq_app.send, f"once{number}")


def poll(queue):
    Scheduler(queue, connection=connection).enqueue_jobs()


def cron(queue, names):
    """Does what one turn of `rq cron` does."""
    process = CronScheduler(connection)
    for name in names:
        process.register(rq_app.send, queue, (name,), {"password": "hunter2"}, interval=600, name=name)
    process.register_birth()
    process.enqueue_jobs()
    process.save()
    return process.name


def stop_cron(queue, process):
    CronScheduler.fetch(process, connection).register_death()


if __name__ == "__main__":
    call = json.loads(sys.argv[1])
    calls = {"schedule": schedule, "poll": poll, "cron": cron, "stop_cron": stop_cron}
    print(json.dumps(calls[call.pop("call")](**call)))
