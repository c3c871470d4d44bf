import sys

from tests.frameworks.drivers.base import Driver


class ListDriver(Driver):
    """The queue `mail`, whose bodies are bare tags."""

    layout = "plain"
    kind = "list"
    config = '[[queue]]\nname = "mail"\npop = "right"\ndead = "mail:dead"\n'

    def app_command(self):
        return [sys.executable, "hand_made_app.py"]

    def worker_command(self, queue):
        return [*self.app_command(), self.kind, "first"]

    def enqueue(self, queue, tags):
        self.r.lpush(queue, *tags)


class StreamDriver(ListDriver):
    layout = kind = "stream"
    config = ""

    def enqueue(self, queue, tags):
        if not self.r.exists(queue):
            self.r.xgroup_create(queue, "workers", mkstream=True)
        pipe = self.r.pipeline()
        for tag in tags:
            pipe.xadd(queue, {"tag": tag})
        pipe.execute()
