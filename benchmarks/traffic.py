"""Producers and consumers that stay exact through every fault, so that any difference is qdeck's."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import redis

from tests.support.cluster import RedisCluster
from tests.support.processes import eventually

# A push whose reply was lost is sent again, and the counter keeps it from running twice.
PUSH = """
if tonumber(redis.call('GET', KEYS[2]) or 0) == tonumber(ARGV[1]) then
  redis.call('LPUSH', KEYS[1], unpack(ARGV, 2))
  redis.call('INCRBY', KEYS[2], #ARGV - 1)
end
return 1
"""


def beside(key: str, purpose: str) -> str:
    return f"{key}:{purpose}" if key.startswith("{") else f"{{{key}}}:{purpose}"


class Traffic:
    """One round's messages on a queue and its dead letters. Every body is distinct."""

    def __init__(self, cluster: RedisCluster, queue: str, round: int) -> None:
        self._cluster, self._round = cluster, round
        self.keys = {"waiting": queue, "dead": f"{queue}:dead"}
        self._sink = beside(queue, "sink")
        self._sent: dict[str, list[bytes]] = {key: [] for key in self.keys.values()}

    def produce(self, key: str, count: int) -> None:
        first = len(self._sent[key])
        bodies = [
            f'{{"id":"{self._round}/{key}/{at}","error":"{"refused" if at % 3 else "timeout"}"}}'.encode()
            for at in range(first, first + count)
        ]

        def push() -> object:
            with suppress(redis.RedisError):
                return self._cluster[key].eval(PUSH, 2, key, beside(key, "sent"), first, *bodies)

        eventually(push, 60)
        self._sent[key] += bodies

    @contextmanager
    def flowing(self) -> Iterator[None]:
        stop = threading.Event()

        def produce(key: str) -> None:
            while not stop.wait(0.01):
                self.produce(key, 2)

        def consume(key: str) -> None:
            while not stop.is_set():
                with suppress(redis.RedisError):
                    self._cluster[key].lmove(key, self._sink, "RIGHT", "LEFT")
                time.sleep(0.003)

        with ThreadPoolExecutor(3) as pool:
            parts = [pool.submit(produce, key) for key in self.keys.values()]
            parts.append(pool.submit(consume, self.keys["waiting"]))
            try:
                yield
            finally:
                stop.set()
        for part in parts:
            part.result()

    def audit(self) -> Counter[str]:
        """Compares what was sent with what the queue, its dead letters and the sink hold. Empties them."""
        sent = Counter(body for bodies in self._sent.values() for body in bodies)
        found: Counter[bytes] = Counter()
        for key in (*self._sent, self._sink):
            found.update(self._cluster[key].lrange(key, 0, -1))
            self._cluster[key].unlink(key, beside(key, "sent"))
        return Counter(messages=sent.total(), lost=(sent - found).total(), doubled=(found - sent).total())
