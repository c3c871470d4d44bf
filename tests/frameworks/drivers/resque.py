import json

from tests.frameworks.drivers.base import Driver


class NodeResque(Driver):
    layout = "resque"
    package = "node-resque"
    namespace = "resque"
    runs_delayed_now = False

    def app_command(self):
        return ["node", "resque_app.js", self.package, self.namespace]

    def worker_command(self, queue):
        return [*self.app_command(), json.dumps({"call": "work", "queue": queue})]


class OldestNodeResque(NodeResque):
    package = "node-resque-oldest"
    old = True
