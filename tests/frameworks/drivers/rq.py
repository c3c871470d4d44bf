import sys

from tests.frameworks.drivers.base import Driver
from tests.support.processes import ROOT


class RQDriver(Driver):
    layout = "rq"
    libraries = ("rq.cli",)
    prefix = "rq"

    def app_command(self):
        return [sys.executable, "rq_app.py"]

    def worker_command(self, queue):
        return [sys.executable, "-m", "rq.cli", "worker", "--url", self.server.url, queue]

    def environment(self):
        return super().environment() | {"RQ_KEY_PREFIX": self.prefix}

    def steady(self, snapshot):
        for key, (value, _) in snapshot.items():
            if key.startswith(b"rq:job:") and b"enqueued_at" in value:
                value[b"enqueued_at"] = len(value[b"enqueued_at"])
        return snapshot


class RQ1Driver(RQDriver):
    old = True

    def worker_command(self, queue):
        return [sys.executable, str(ROOT / ".tools/rq-1.16/bin/rq"), *super().worker_command(queue)[3:]]

    def environment(self):
        return super().environment() | {"PYTHONPATH": str(ROOT / ".tools/rq-1.16")}

    def steady(self, snapshot):
        # Its own delete leaves a job's results behind.
        jobs = {key.removeprefix(b"rq:job:") for key in snapshot}
        left = {key for key in snapshot if key.startswith(b"rq:results:") and key[11:] not in jobs}
        return {key: value for key, value in super().steady(snapshot).items() if key not in left}
