import sys

from tests.frameworks.drivers.base import Driver


class RQDriver(Driver):
    layout = "rq"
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
