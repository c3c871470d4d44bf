"""Bull and BullMQ with jobs of several types, and a ledger of their attempts."""

import json
from collections import Counter

from tests.frameworks.drivers.bullmq import BullMQ5
from tests.support.processes import eventually


def job(name, data=None, **options):
    return {"name": name, "data": data or {}, "opts": options}


class TypedBullMQ(BullMQ5):
    package = "bullmq6"
    old = False

    def app_command(self):
        return ["node", "bull_runs_app.js", self.package]

    def add(self, queue, jobs, **options):
        self.call("add", queue, jobs=jobs, options=options)

    def ledger(self):
        return [json.loads(each) for each in self.r.lrange("test:ledger", 0, -1)]

    def counted(self):
        return Counter((each["type"], each["outcome"]) for each in self.ledger())

    def finish(self, queue, **variables):
        """Runs a worker until no job is left."""
        keys = [f"bull:{queue}:{name}" for name in ("wait", "prioritized", "delayed", "active")]
        with self.worker(queue, **variables):
            eventually(lambda: not self.r.exists(*keys), 60)


class TypedBullMQ5(TypedBullMQ):
    package = "bullmq5-oldest"
    old = True


class TypedBullMQ4(TypedBullMQ5):
    package = "bullmq4-oldest"


class TypedBull(TypedBullMQ):
    layout = "bull"
    package = "bull4"
