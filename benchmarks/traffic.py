"""Producers and consumers that stay exact through every fault, so that any difference is qdeck's.

Each push is noted in a ledger in the same script. What Redis drops of the application's writes is thus
missing from the ledger too, and is counted apart.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, ClassVar

import redis

from benchmarks.rig import repeating
from tests.support.processes import eventually

PUSH = """
for at = 3, #ARGV do
  if redis.call('SADD', KEYS[2], ARGV[at]) == 1 then
    if ARGV[1] == 'list' then redis.call('LPUSH', KEYS[1], ARGV[at])
    elseif ARGV[1] == 'zset' then redis.call('ZADD', KEYS[1], ARGV[2] + at, ARGV[at])
    else redis.call('XADD', KEYS[1], '*', 'body', ARGV[at]) end
  end
end
return 1
"""
TAKE = """
local body = ARGV[1] == 'list' and redis.call('RPOP', KEYS[1])
body = body or ARGV[1] == 'zset' and redis.call('ZPOPMIN', KEYS[1])[1]
if body then redis.call('LPUSH', KEYS[2], body) end
"""
Servers = Any
"""Indexed by a key, it gives a client of the primary that holds it."""


def beside(key: str, purpose: str) -> str:
    return f"{key}:{purpose}" if key.startswith("{") else f"{{{key}}}:{purpose}"


class Traffic:
    """One round's messages on a hand-made queue and its dead letters. Every body is distinct."""

    def __init__(self, servers: Servers, kind: str, queue: str, round: int) -> None:
        self.servers, self.kind, self.queue, self._round = servers, kind, queue, round
        self.keys = {"waiting": queue, "dead": f"{queue}:dead"}
        self._sent: Counter[str] = Counter()

    def bodies(self, origin: str, count: int) -> list[bytes]:
        first, self._sent[origin] = self._sent[origin], self._sent[origin] + count
        return [
            f'{{"id":"{self._round}/{origin}/{at}","error":"{"refused" if at % 3 else "timeout"}"}}'.encode()
            for at in range(first, first + count)
        ]

    def produce(self, state: str, count: int) -> None:
        key, score, bodies = self.keys[state], 1_700_000_000 + self._sent[state], self.bodies(state, count)

        def push() -> object:
            with suppress(redis.RedisError):
                return self.servers[key].eval(PUSH, 2, key, beside(key, "sent"), self.kind, score, *bodies)

        eventually(push, 60)

    def consume(self) -> None:
        key = self.keys["waiting"]
        self.servers[key].eval(TAKE, 2, key, beside(key, "sink"), self.kind)

    @contextmanager
    def flowing(self) -> Iterator[None]:
        def consume() -> None:
            with suppress(redis.RedisError):
                self.consume()

        with ExitStack() as threads:
            for state in self.keys:
                threads.enter_context(repeating(partial(self.produce, state, 2), 0.01))
            threads.enter_context(repeating(consume, 0.003))
            yield

    def ledger(self, state: str) -> set[bytes]:
        return self.servers[self.keys[state]].smembers(beside(self.keys[state], "sent"))

    def dropped(self) -> int:
        return sum(self._sent[state] - len(self.ledger(state)) for state in self.keys)

    def held(self, state: str) -> Counter[bytes]:
        """Waiting includes what has been consumed."""
        key = self.keys[state]
        client = self.servers[key]
        if client.type(key) == b"stream":
            found = [fields[b"body"] for _, fields in client.xrange(key)]
        else:
            found = client.zrange(key, 0, -1) if client.type(key) == b"zset" else client.lrange(key, 0, -1)
        return Counter(found + client.lrange(beside(key, "sink"), 0, -1))

    def clear(self) -> None:
        for key in self.keys.values():
            self.servers[key].unlink(key, beside(key, "sent"), beside(key, "sink"))


class JobTraffic(Traffic):
    """A copy of some failed jobs that the framework itself wrote. A job counts only while it has its data."""

    PLACES: ClassVar = {
        "rq": ("rq:queue:mail", "rq:failed:mail", b"rq:job:"),
        "bullmq": ("bull:mail:wait", "bull:mail:failed", b"bull:mail:"),
    }

    def __init__(self, servers: Servers, kind: str, dumps: dict[bytes, bytes]) -> None:
        super().__init__(servers, kind, "mail", 0)
        waiting, dead, self._prefix = self.PLACES[kind]
        self.keys, self._dumps, self._client = (
            {"waiting": waiting, "dead": dead},
            dumps,
            lambda: servers[dead],
        )
        pipeline = self._client().pipeline(transaction=False)
        for key, dump in dumps.items():
            pipeline.restore(key, 0, dump, replace=True)
        pipeline.execute()
        self._ids = set(self._client().zrange(dead, 0, -1))

    def produce(self, state: str, count: int) -> None:
        pass

    def consume(self) -> None:
        self._client().lmove(self.keys["waiting"], beside(self.keys["waiting"], "sink"), "RIGHT", "LEFT")

    def ledger(self, state: str) -> set[bytes]:
        return self._ids if state == "dead" else set()

    def dropped(self) -> int:
        return 0

    def held(self, state: str) -> Counter[bytes]:
        ids, pipeline = super().held(state), self._client().pipeline(transaction=False)
        for id in ids:
            pipeline.exists(self._prefix + id)
        return Counter({id: ids[id] for id, there in zip(ids, pipeline.execute(), strict=True) if there})

    def clear(self) -> None:
        super().clear()
        self._client().unlink(*self._dumps)
