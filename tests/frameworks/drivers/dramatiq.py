import json
import sys

from tests.frameworks.drivers.base import Driver


class DramatiqDriver(Driver):
    layout = "dramatiq"
    libraries = ("dramatiq.brokers.redis",)
    runs_delayed_now = False
    records_workers = False
    namespace = "dramatiq"

    def app_command(self):
        return [sys.executable, "dramatiq_app.py"]

    def worker_command(self, queue):
        return [*self.app_command(), json.dumps({"call": "work", "queue": queue})]

    def environment(self):
        return super().environment() | {"TEST_NAMESPACE": self.namespace}
