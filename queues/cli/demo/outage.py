"""The demo's outage: a carrier's API fails for a while, and a retry policy heals what died meanwhile."""

import json
import time
from contextlib import suppress
from itertools import count
from typing import Any

import redis

from queues.cli.demo.scenes import CYCLE

LASTS = 50
DIED_BEFORE = 300
QUEUE = {"name": "shipments", "pop": "right", "dead": "shipments:dead", "dead_oldest": "right"}
POLICY = {"queue": "shipments", "after": "5s", "max_attempts": 3}
OUTAGE = "HTTP 503 from carrier.example"


class Outage:
    def __init__(self, client: redis.Redis) -> None:
        self._redis: Any = client
        self._ids, self._began = count(930_000), time.time()

    def seed(self) -> None:
        jobs = [self._shipment() for _ in range(DIED_BEFORE)]
        for poison in jobs[40::130]:
            del poison["address"]
        self._redis.lpush("shipments:dead", *(json.dumps(job | {"error": OUTAGE}) for job in jobs))

    def play(self, now: float) -> None:
        self._redis.lpush("shipments", json.dumps(self._shipment()))
        for body in self._redis.rpop("shipments", 10) or ():
            job = _parsed(body)
            error = None if "address" in job else "KeyError: 'address'"
            if (now - self._began) % CYCLE < LASTS:
                error = OUTAGE
            if error:
                self._redis.lpush("shipments:dead", json.dumps(job | {"error": error}))

    def _shipment(self) -> dict[str, object]:
        id = next(self._ids)
        return {"id": id, "address": f"{id % 90 + 1} Station Road"}


def _parsed(body: bytes) -> dict[str, object]:
    """The visitor may add any message."""
    with suppress(ValueError, TypeError):
        return dict(json.loads(body))
    return {"body": body.decode(errors="replace")}
