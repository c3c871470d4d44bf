"""A deck that listens to Celery, turned by hand, and messages as Celery's workers publish them."""

import base64
import json
import time

from tests.support.processes import eventually
from tests.support.runs import figures, total

EVENTS = "/0.celeryev/"


def envelope(body, content_type="application/json"):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return json.dumps({"body": base64.b64encode(data).decode(), "content-type": content_type})


def bind(r, *queues):
    for queue in queues:
        r.sadd(f"_kombu.binding.{queue}", f"{queue}\x06\x16\x06\x16{queue}")


class Listener:
    """Its clock follows the real time until `settle`, since workers stamp their events with that."""

    def __init__(self, deck, r):
        self.deck, self.r, self.clock = deck, r, deck.clock
        self.client = next(iter(deck.catalog.clients.values()))
        self.loops = {loop.name.split()[0]: loop for loop in deck.loops}
        self.turn()

    def turn(self, names=("lease", "discovery", "runs")):
        for name in names:
            self.loops[name].turn()

    def until(self, check):
        return eventually(lambda: self.turn() or check(), 60)

    def skipped(self):
        skipped = self.deck.store.run_sources.progress(self.client.id).skipped.get("celery", {})
        return {reason: count for reason, count in skipped.items() if reason != "in an unknown serializer"}

    def unreadable(self):
        skipped = self.deck.store.run_sources.progress(self.client.id).skipped
        return skipped.get("celery", {}).get("in an unknown serializer", 0)

    def catch_up(self, names=("lease", "discovery", "runs")):
        """Returns once all that has been published is read."""
        before = self.unreadable()
        self.r.publish(f"/{self.client.database}.celeryev/mark", envelope(b"", "text/mark"))
        eventually(lambda: self.turn(names) or self.unreadable() > before, 60)

    def settle(self):
        """Lets every wait run out, and returns all figures together."""
        self.catch_up()
        for seconds in (6, 6, 30):
            self.clock.advance(seconds)
            self.turn()
        return total(self.deck)

    def outcomes(self):
        """By queue and type: how many succeeded, failed, were retried and are unknown."""
        self.settle()
        found = figures(self.deck).items()
        return {key: (each.succeeded, each.failed, each.retried, each.unknown) for key, each in found}

    def coverage(self, queue=None):
        id = self.deck.catalog.find(queue).id if queue else ""
        return self.deck.store.run_sources.coverage(self.client.id)["celery", id].coverage

    def workers(self):
        return self.deck.store.run_sources.workers(self.client.id)["celery"].workers

    def event(self, type, channel=EVENTS, **fields):
        event = {"type": type, "hostname": "w1", "pid": 1, "timestamp": self.clock.now()} | fields
        self.r.publish(channel + type.replace("-", "."), envelope(event))

    def beat(self, processed, type="worker-heartbeat", **fields):
        self.event(type, processed=processed, **{"active": 0, "freq": 2} | fields)

    def run(self, id, name="add", end="task-succeeded", **fields):
        at = self.clock.now()
        self.event("task-received", uuid=id, name=name, timestamp=at - 0.3, **fields)
        self.event("task-started", uuid=id, timestamp=at - 0.2, **fields)
        self.event(end, uuid=id, timestamp=at, **fields)


def store_result(r, id, status="SUCCESS", **fields):
    body = json.dumps({"status": status, "result": None, "children": [], "task_id": id} | fields)
    r.set(f"celery-task-meta-{id}", body)
    r.publish(f"celery-task-meta-{id}", body)


class Heartbeats:
    """What real workers say that they have done."""

    def __init__(self, r):
        self._subscription, self._finished = r.pubsub(ignore_subscribe_messages=True), {}
        self._subscription.psubscribe("*.celeryev/worker.*")

    def wait_for(self, finished, workers=1):
        deadline = time.monotonic() + 60
        while (sum(self._finished.values()), len(self._finished)) != (finished, workers):
            assert time.monotonic() < deadline, self._finished
            if message := self._subscription.get_message(timeout=0.2):
                event = json.loads(base64.b64decode(json.loads(message["data"])["body"]))
                self._finished[event["hostname"], event["pid"]] = event["processed"] - event["active"]

    def close(self):
        self._subscription.close()
