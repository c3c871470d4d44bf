import re
import shutil

from tests.frameworks.drivers.base import Driver
from tests.frameworks.drivers.launchers import APPS

APP = str(APPS / "sidekiq_app.rb")


class SidekiqDriver(Driver):
    layout = "sidekiq"
    libraries = ("sidekiq", "sidekiq/api")

    def app_command(self):
        return ["ruby", APP]

    def worker_command(self, queue):
        return ["ruby", shutil.which("sidekiq"), "-r", APP, "-q", queue, "-c", "1"]

    def kill(self, queues, count, **fields):
        """Makes `count` dead jobs with DeadSet#kill, dealt out to the queues in turn. It needs no worker."""
        self.call("kill", None, queues=list(queues), count=count, fields=fields)

    def steady(self, snapshot):
        def timeless(job):
            return re.sub(rb'"enqueued_at":\d{10}\.\d+', b'"enqueued_at":"seconds"', job)

        return {
            key: ([timeless(job) for job in value] if key.startswith(b"queue:") else value, expires)
            for key, (value, expires) in snapshot.items()
        }
