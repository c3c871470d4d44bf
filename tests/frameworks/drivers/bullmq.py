import json

from tests.frameworks.drivers.base import Driver


class BullMQ5(Driver):
    layout = "bullmq"
    package = "bullmq5"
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
