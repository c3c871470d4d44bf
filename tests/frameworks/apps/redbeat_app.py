"""Saves RedBeat's entries, and sends those that are due as beat does."""

import json
import sys

from celery.schedules import crontab, schedule
from celery_app import app
from redbeat import RedBeatScheduler, RedBeatSchedulerEntry


def save(queue, tag, every=None, cron=None, enabled=True):
    rule = schedule(every, app=app) if every else crontab(**cron, app=app)
    options = {"queue": queue} if queue else {}
    RedBeatSchedulerEntry(tag, "record", rule, [tag], {"token": "hunter2"}, enabled, options, app=app).save()


def tick(queue):
    beat = RedBeatScheduler(app=app)
    for entry in beat.schedule.values():
        beat.maybe_due(entry, producer=beat.producer)


if __name__ == "__main__":
    call = json.loads(sys.argv[1])
    {"save": save, "tick": tick}[call.pop("call")](**call)
