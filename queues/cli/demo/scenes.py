"""The demo's incidents, a family of queues, and keys that only look like queues."""

import json
import random
import time
from itertools import count
from typing import Any

import redis

CALM, TROUBLE, CYCLE = 40, 340, 600
"""Seconds into each cycle at which the incidents begin and end, and its length."""
STANDING = 30
"""A backlog that outlasts a poll, so that its flow can be counted exactly."""
NOTIFICATIONS, EXPORTS = 2, 1
"""Messages in and out in each tick, while all is calm."""
TENANTS, STUCK_TENANTS = range(1, 41), (7, 23)


class Scenes:
    def __init__(self, client: redis.Redis) -> None:
        self._redis: Any = client
        self._random, self._ids, self._began = random.Random(7), count(710_000), time.time()

    def seed(self) -> None:
        pipe, now = self._redis.pipeline(), time.time()
        for queue in ("notifications", "exports"):
            pipe.lpush(queue, *self._jobs(STANDING, now))
        for tenant in TENANTS:
            pipe.lpush(f"jobs:tenant:{tenant}", *self._jobs(3, now))
        for _ in range(200):
            self._use_other_keys(pipe, now)
        pipe.execute()

    def play(self, now: float) -> None:
        pipe, troubled = self._redis.pipeline(), CALM <= (now - self._began) % CYCLE < TROUBLE
        pipe.lpush("notifications", *self._jobs(NOTIFICATIONS * (3 if troubled else 1), now))
        pipe.lpush("exports", *self._jobs(EXPORTS, now))
        if troubled:
            pipe.rpop("notifications", NOTIFICATIONS)
        else:
            self._work(pipe, "notifications", NOTIFICATIONS)
            self._work(pipe, "exports", EXPORTS)
        for tenant in {*self._random.sample(TENANTS, 4), *STUCK_TENANTS}:
            queue = f"jobs:tenant:{tenant}"
            pipe.lpush(queue, *self._jobs(1, now))
            if not (troubled and tenant in STUCK_TENANTS):
                self._work(pipe, queue, 1, standing=4)
        self._use_other_keys(pipe, now)
        pipe.execute()

    def _work(self, pipe: Any, queue: str, usual: int, standing: int = STANDING) -> None:
        """Unevenly, as real consumers do, and faster while there is a backlog to work off."""
        excess = self._redis.llen(queue) - standing + self._random.randint(-2, 2)
        if many := usual + max(-usual, min(3 * usual, excess)):
            pipe.rpop(queue, many)

    def _use_other_keys(self, pipe: Any, now: float) -> None:
        limiter = f"ratelimit:10.0.0.{self._random.randint(1, 60)}"
        pipe.zremrangebyscore(limiter, "-inf", now - 60)
        pipe.zadd(limiter, {f"{now:.3f}-{next(self._ids)}": now})
        pipe.expire(limiter, 60)
        pipe.zincrby("leaderboard", self._random.randint(1, 50), f"player-{self._random.randint(1, 25)}")
        pipe.lpush("feed:recent", json.dumps({"id": next(self._ids), "event": "order placed"}))
        pipe.ltrim("feed:recent", 0, 99)

    def _jobs(self, many: int, now: float) -> list[str]:
        return [json.dumps({"id": next(self._ids), "enqueued_at": round(now, 3)}) for _ in range(many)]
