import json
import sys
from pathlib import Path

from tests.frameworks.drivers.base import Driver

TOOLS = Path(__file__).parents[3] / ".tools"


class PinnedDriver(Driver):
    """A Python framework that is installed from one of the files in pins/. Its app also takes `work`."""

    app: str
    pins: str

    def app_command(self):
        return [sys.executable, self.app]

    def worker_command(self, queue):
        return [*self.app_command(), json.dumps({"call": "work", "queue": queue})]

    def environment(self):
        return super().environment() | {"PYTHONPATH": str(TOOLS / self.pins)}

    def order(self):
        """The tags, as they ran. The list has qdeck's prefix so that it is not taken for a queue."""
        return [tag.decode() for tag in self.r.lrange("qdeck:test:order", 0, -1)]
