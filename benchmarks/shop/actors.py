"""The producers and consumers of one queue. Each side has a thread and a connection of its own."""

import json
import time
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from random import Random

import redis

Rate = Callable[[float], float]
"""Messages a second, given the seconds since the start."""


class Pace:
    """Turns a rate into whole events, at random moments or evenly."""

    def __init__(self, rate: Rate, random: Random, even: bool = False) -> None:
        self._rate, self._gap = rate, (lambda: 1.0) if even else lambda: random.expovariate(1)
        self._at, self._owed = 0.0, -self._gap()

    def due(self, at: float) -> int:
        self._owed, self._at, events = self._owed + self._rate(at) * (at - self._at), at, 0
        while self._owed >= 0:
            self._owed, events = self._owed - self._gap(), events + 1
        return events


@dataclass
class Ledger:
    """The true times of a queue's arrivals or departures."""

    times: list[float] = field(default_factory=list)

    def per_minute(self, start: float, end: float) -> float:
        return (bisect_right(self.times, end) - bisect_right(self.times, start)) * 60 / (end - start)


class ListQueue:
    def __init__(self, key: str, pop: str, size: int = 0, equal: bool = False) -> None:
        self.key, self.pop, self._size, self._equal = key, pop, size, equal
        self._push = "LPUSH" if pop == "right" else "RPUSH"
        self._numbers = count()

    def body(self, age: float = 0) -> str:
        job = {"id": next(self._numbers), "enqueued_at": time.time() - age, "data": "x" * self._size}
        return "tick" if self._equal else json.dumps(job)

    def prepare(self, client: redis.Redis) -> None:
        pass

    def produce(self, client: redis.Redis, how_many: int) -> None:
        client.execute_command(self._push, self.key, *(self.body() for _ in range(how_many)))

    def consume(self, client: redis.Redis, how_many: int) -> int:
        return len(client.execute_command(f"{self.pop[0]}POP", self.key, how_many) or ())


class Stack(ListQueue):
    def __init__(self, key: str, pop: str) -> None:
        super().__init__(key, pop)
        self._push = f"{pop[0]}PUSH"


class ReliableList(ListQueue):
    """Its worker holds one message at a time. `abandoned` puts one there that a worker left yesterday."""

    def __init__(self, key: str, pop: str, abandoned: bool = False) -> None:
        super().__init__(key, pop)
        self._active, self._abandoned, self._holding = f"{key}:processing", abandoned, None

    def prepare(self, client: redis.Redis) -> None:
        if self._abandoned:
            client.lpush(self._active, self.body(86400))

    def consume(self, client: redis.Redis, how_many: int) -> int:
        for taken in range(how_many):
            if self._holding:
                client.lrem(self._active, 1, self._holding)
            self._holding = client.lmove(self.key, self._active, self.pop, "left")
            if not self._holding:
                return taken
        return how_many


class FailingList(ListQueue):
    """From `failing_at`, one message in ten goes to a dead list, which may be at its cap."""

    failing_at = float("inf")

    def __init__(self, key: str, pop: str, cap: int) -> None:
        super().__init__(key, pop)
        self._cap, self._taken = cap, count()

    def prepare(self, client: redis.Redis) -> None:
        client.lpush(f"{self.key}:dead", *(self.body() for _ in range(50)))

    def consume(self, client: redis.Redis, how_many: int) -> int:
        taken = super().consume(client, how_many)
        for _ in range(taken):
            if next(self._taken) % 10 == 0 and time.time() > self.failing_at:
                client.pipeline().lpush(dead := f"{self.key}:dead", self.body()).ltrim(
                    dead, 0, self._cap - 1
                ).execute()
        return taken


class RetryingList(ListQueue):
    """One message in ten is retried through a delayed set, whose mover stops at `failing_at`."""

    failing_at = float("inf")

    def consume(self, client: redis.Redis, how_many: int) -> int:
        delayed, now = f"{self.key}:delayed", time.time()
        if next(self._numbers) % 10 == 0:
            client.zadd(delayed, {self.body(): now + 10})
        if now < self.failing_at:
            client.zremrangebyscore(delayed, 0, now)
        return super().consume(client, how_many)


class PrioritySet(ListQueue):
    def produce(self, client: redis.Redis, how_many: int) -> None:
        sign = 1 if self.pop == "min" else -1
        client.zadd(self.key, {self.body(): sign * next(self._numbers) for _ in range(how_many)})

    def consume(self, client: redis.Redis, how_many: int) -> int:
        return len(getattr(client, f"zpop{self.pop}")(self.key, how_many))


class DelayedSet(ListQueue):
    def produce(self, client: redis.Redis, how_many: int) -> None:
        client.zadd(self.key, {self.body(): time.time() + 20 for _ in range(how_many)})

    def consume(self, client: redis.Redis, how_many: int) -> int:
        due = client.zrangebyscore(self.key, 0, time.time(), 0, how_many)
        return client.zrem(self.key, *due) if due else 0


class Stream(ListQueue):
    def __init__(self, key: str, abandoned: bool = False) -> None:
        super().__init__(key, "")
        self._abandoned = abandoned

    def prepare(self, client: redis.Redis) -> None:
        client.xgroup_create(self.key, "workers", mkstream=True)
        if self._abandoned:
            id = client.xadd(self.key, {"job": self.body()})
            client.xreadgroup("workers", "gone", {self.key: ">"})
            client.xclaim(self.key, "workers", "gone", 0, [id], idle=86_400_000)

    def produce(self, client: redis.Redis, how_many: int) -> None:
        for _ in range(how_many):
            client.xadd(self.key, {"job": self.body()})

    def consume(self, client: redis.Redis, how_many: int) -> int:
        read = client.xreadgroup("workers", "one", {self.key: ">"}, count=how_many)
        return client.xack(self.key, "workers", *(id for id, _ in read[0][1])) if read else 0
