import json
import sys

from tests.frameworks.drivers.base import Driver


class CeleryDriver(Driver):
    layout = "celery"
    libraries = (
        *("celery.app.amqp", "celery.app.builtins", "celery.apps.worker", "celery.backends.redis"),
        *("celery.bin.celery", "celery.worker.consumer", "kombu.transport.redis"),
    )
    sorts_due_times = False
    keeps_dead = runs_delayed_now = records_workers = False

    def __init__(self, server):
        super().__init__(server)
        self.settings = {"task_ignore_result": True}
        self.variables = {}
        self.options = ["--pool=threads", "--concurrency=1"]

    def environment(self):
        return super().environment() | {"TEST_CELERY": json.dumps(self.settings)} | self.variables

    def app_command(self):
        return [sys.executable, "celery_app.py"]

    def send(self, queue, parts, **options):
        """Sends a task for each part, which says how it ends, and returns their ids."""
        return self.call("send", queue, parts=list(parts), **options)

    def worker_command(self, queue):
        options = [*self.options, "--without-mingle", f"--queues={queue}"]
        return [sys.executable, "-m", "celery", "--app=celery_app", "worker", *options]
