"""Made-up producers and workers: a healthy queue, a growing one, a delayed one, and dead letters."""

import json
import random
import time
from contextlib import suppress
from itertools import count
from typing import Any

import redis

from queues.cli.demo.outage import Outage
from queues.cli.demo.scenes import Scenes

TRACEBACK = """Traceback (most recent call last):
  File "billing/worker.py", line 41, in charge
    rate = rates[payment["currency"]]
KeyError: 'currency'"""
TICK = 0.25
THUMBNAILS, DEAD_PAYMENTS = 2400, 412


class Traffic:
    def __init__(self, client: redis.Redis) -> None:
        self._redis: Any = client
        self._random = random.Random(7)
        self._ids = count(48_100)
        self._scenes, self._outage = Scenes(client), Outage(client)

    def seed(self) -> None:
        now, pipe = time.time(), self._redis.pipeline()
        pipe.lpush("emails", self._email(now))
        pipe.lpush("emails:processing", self._email(now - 5400), self._email(now - 4100))
        pipe.rpush("thumbnails", *(self._thumbnail(now - (THUMBNAILS - at) / 6) for at in range(THUMBNAILS)))
        pipe.lpush(
            "payments:dead",
            *(self._failed_payment(now - (DEAD_PAYMENTS - at) * 6) for at in range(DEAD_PAYMENTS)),
        )
        pipe.zadd(
            "reminders", {self._reminder(): int(now + self._random.uniform(5, 7200)) for _ in range(240)}
        )
        pipe.zadd("reports", {self._message(now, report=f"sales-week-{at}"): at % 3 + 1 for at in range(9)})
        pipe.rpush(
            "webhooks:dlq", *(self._message(now - 900, url=f"https://hooks.example/{at}") for at in range(3))
        )
        pipe.execute()
        self._scenes.seed()
        self._outage.seed()
        for _ in range(300):
            self._add_order()
        for group in ("shipping", "analytics"):
            self._redis.xgroup_create("orders", group, "0")
        self._redis.xreadgroup("shipping", "crashed-1", {"orders": ">"}, 4)
        self._listener = self._redis.pubsub()
        self._listener.subscribe("orders.placed")

    def run(self) -> None:
        while True:
            # The operator may fill the server or change a key; the show goes on.
            with suppress(redis.RedisError):
                self._produce(time.time())
                self._consume(time.time())
                self._scenes.play(time.time())
                self._outage.play(time.time())
            time.sleep(TICK)

    def _produce(self, now: float) -> None:
        self._redis.lpush("emails", *(self._email(now) for _ in range(self._random.randint(1, 6))))
        if self._redis.llen("thumbnails") < 200_000:
            self._redis.rpush(
                "thumbnails", *(self._thumbnail(now) for _ in range(self._random.randint(1, 2)))
            )
        if self._random.random() < 0.3:
            self._redis.lpush("payments", self._payment(now))
            self._redis.publish("orders.placed", self._add_order())
        if self._random.random() < 0.01:
            self._redis.zadd("reminders", {self._reminder(): int(now + 7200)})

    def _consume(self, now: float) -> None:
        for _ in range(4):
            if email := self._redis.lmove("emails", "emails:processing", "RIGHT", "LEFT"):
                self._redis.lrem("emails:processing", 1, email)
        self._redis.lpop("thumbnails")
        while self._listener.get_message():
            pass
        for group, most in (("shipping", 50), ("analytics", 1)):
            for _, entries in self._redis.xreadgroup(group, f"{group}-1", {"orders": ">"}, most) or ():
                self._redis.xack("orders", group, *(id for id, _ in entries))
        for payment in self._redis.rpop("payments", 5) or ():
            # Timeouts have passed by now, but a payment with no currency fails every time.
            if b'"currency": ' not in payment:
                self._redis.lpush("payments:dead", payment)
        self._redis.zremrangebyscore("reminders", "-inf", now - 20)
        if self._random.random() < 0.02 and self._redis.zpopmin("reports"):
            self._redis.zadd(
                "reports", {self._message(now, report="stock-levels"): self._random.randint(1, 3)}
            )

    def _add_order(self) -> str:
        order = {"order": next(self._ids), "items": self._random.randint(1, 5)}
        self._redis.xadd("orders", order, maxlen=5000)
        return json.dumps(order)

    def _message(self, sent: float, **fields: object) -> str:
        return json.dumps({"id": next(self._ids), **fields, "enqueued_at": round(sent, 3)})

    def _email(self, sent: float) -> str:
        template = self._random.choice(["welcome", "receipt", "weekly-digest"])
        return self._message(sent, to=f"user{self._random.randint(100, 9999)}@example.com", template=template)

    def _thumbnail(self, sent: float) -> str:
        return self._message(
            sent, image=f"uploads/{self._random.getrandbits(40):010x}.jpg", widths=[160, 640]
        )

    def _reminder(self) -> str:
        return json.dumps(
            {"id": next(self._ids), "kind": "trial-ending", "account": self._random.randint(1, 900)}
        )

    def _payment(self, sent: float, currency: bool = True, **more: object) -> str:
        fields = {
            "customer": {"id": self._random.randint(1, 400)},
            "amount": self._random.randint(5, 400) * 50,
        }
        return self._message(
            sent,
            **fields,
            **{"currency": "EUR"} if currency else {},
            card_token=f"tok_{self._random.getrandbits(48):012x}",
            **more,
        )

    def _failed_payment(self, sent: float) -> str:
        counted, bits = self._random.random(), self._random.getrandbits
        if counted < 0.66:
            return self._payment(
                sent, error=f"gateway timeout after {30000 + bits(5)} ms (req {bits(32):08x})"
            )
        if counted < 0.92:
            return self._payment(sent, error=f"HTTP 503 from ledger-{bits(2)}.example")
        return self._payment(sent, currency=False, error="KeyError: 'currency'", traceback=TRACEBACK)
