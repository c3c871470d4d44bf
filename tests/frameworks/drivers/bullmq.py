import json
import sys

from tests.frameworks.drivers.base import Driver
from tests.support.processes import ROOT


class BullMQ5(Driver):
    layout = "bullmq"
    package = "bullmq5"
    old = True
    prefix = "bull"

    def app_command(self):
        return ["node", "bullmq_app.js", self.package, self.prefix]

    def worker_command(self, queue):
        return [*self.app_command(), json.dumps({"call": "work", "queue": queue})]

    def steady(self, snapshot):
        # The stalled check's key expires by itself.
        return {key: value for key, value in snapshot.items() if not key.endswith(b":stalled-check")}


class BullMQ6(BullMQ5):
    package = "bullmq6"
    old = False


class UnversionedBullMQ5(BullMQ5):
    package = "bullmq5-unversioned"


class OldestBullMQ5(BullMQ5):
    package = "bullmq5-oldest"

    def steady(self, snapshot):
        # Its own retry sets no marker. qdeck sets one wherever no version is recorded.
        return {key: value for key, value in super().steady(snapshot).items() if not key.endswith(b":marker")}


class BullMQ4(OldestBullMQ5):
    package = "bullmq4"


class OldestBullMQ4(BullMQ4):
    package = "bullmq4-oldest"


class PythonBullMQ3(BullMQ5):
    package = "bullmq-3.4"
    libraries = ("bullmq",)

    def app_command(self):
        return [sys.executable, "bullmq_app.py"]

    def environment(self):
        return super().environment() | {"PYTHONPATH": str(ROOT / ".tools" / self.package)}


class PythonBullMQ2(PythonBullMQ3, OldestBullMQ5):
    package = "bullmq-2.0"
    records_workers = False
