"""A queue whose worker notes what it does with each message, in the same script that takes it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import redis

from benchmarks.rig import repeating
from benchmarks.traffic import Servers, beside
from tests.support.processes import eventually

CAP = 200
PUSH = """
for at = 3, #ARGV do
  redis.call('RPUSH', KEYS[2], ARGV[at])
  if ARGV[1] == 'list' then
    redis.call('LPUSH', KEYS[1], ARGV[at])
    if ARGV[2] ~= '0' then redis.call('LTRIM', KEYS[1], 0, ARGV[2] - 1) end
  elseif ARGV[1] == 'zset' then redis.call('ZADD', KEYS[1], redis.call('LLEN', KEYS[2]) % 7, ARGV[at])
  elseif ARGV[2] ~= '0' then redis.call('XADD', KEYS[1], 'MAXLEN', '~', ARGV[2], '*', 'body', ARGV[at])
  else redis.call('XADD', KEYS[1], '*', 'body', ARGV[at]) end
end
return 1
"""
WORK = """
local stream = ARGV[1] == 'stream'
for _ = 1, 5 do
  local body, id
  if stream then
    local read = redis.call('XREADGROUP', 'GROUP', 'workers', 'w1', 'COUNT', 1, 'STREAMS', KEYS[1], '>')
    id, body = read and read[1][2][1][1], read and read[1][2][1][2][2]
  elseif ARGV[1] == 'zset' then body = redis.call('ZPOPMIN', KEYS[1])[1]
  else body = redis.call('RPOP', KEYS[1]) end
  if not body then return end
  local turn = string.find(body, 'live', 1, true) and 1 or redis.call('INCR', KEYS[3])
  if stream then redis.call('XACK', KEYS[1], 'workers', id) end
  if turn % 7 == 0 and ARGV[2] == 'drops' then
    if stream then redis.call('XDEL', KEYS[1], id) end
  elseif turn % 11 == 0 and KEYS[4] then
    if stream then redis.call('XADD', KEYS[4], '*', 'body', body) else redis.call('LPUSH', KEYS[4], body) end
  else redis.call('RPUSH', KEYS[2], body) end
end
"""


@dataclass(frozen=True)
class Line:
    """A kind of queue, with the application around it."""

    name: str
    kind: str
    cap: int = 0

    @property
    def config(self) -> str:
        ends = {"list": 'pop = "right"\ndead_oldest = "right"', "zset": 'pop = "min"', "stream": ""}
        return f'[[queue]]\nname = "{self.name}"\ndead = "{self.name}:dead"\n{ends[self.kind]}\n'


LINES = (
    Line("{work-list}", "list"),
    Line("work-list", "list"),
    Line("{work-stream}", "stream"),
    Line("{capped-list}", "list", CAP),
    Line("{capped-stream}", "stream", CAP),
)
"""In a Cluster the second lies in another slot than its dead letters, so its worker fails nothing."""
RANKED = Line("{ranked}", "zset")


class WorkerTraffic:
    """Of the requeued messages, its worker drops each 7th and fails each 11th."""

    def __init__(self, servers: Servers, line: Line, round: int, equal: bool) -> None:
        self.servers, self.line, self._round, self._equal = servers, line, round, equal
        self.keys = {"waiting": line.name, "dead": f"{line.name}:dead"}
        self._numbers: Counter[str] = Counter()
        self.faulty = True
        if line.kind == "stream":
            servers[line.name].xgroup_create(line.name, "workers", mkstream=True)

    def produce(self, state: str, count: int, origin: str) -> None:
        key, first = self.keys[state], self._numbers[origin]
        self._numbers[origin] += count
        bodies = [self._body(origin, at) for at in range(first, first + count)]
        cap = self.line.cap if state == "waiting" else 0
        self.servers[key].eval(PUSH, 2, key, beside(key, origin), self.line.kind, cap, *bodies)

    def work(self) -> None:
        key = self.line.name
        keys = [key, beside(key, "ran"), beside(key, "turn")]
        keys += [self.keys["dead"]] if self.faulty and key.startswith("{") else []
        self.servers[key].eval(WORK, len(keys), *keys, self.line.kind, "drops" if self.faulty else "")

    @contextmanager
    def flowing(self) -> Iterator[None]:
        with (
            self.repeating(self.work, 0.003),
            self.repeating(lambda: self.produce("waiting", 1, "live"), 0.01),
        ):
            yield

    @contextmanager
    def repeating(self, work, pause: float) -> Iterator[None]:
        def patiently() -> None:
            with suppress(redis.RedisError):
                work()

        with repeating(patiently, pause):
            yield

    def work_off(self) -> None:
        def idle() -> bool:
            self.work()
            return not self.held("waiting")

        eventually(idle, 120)

    def noted(self, state: str, purpose: str) -> list[bytes]:
        """In order: what was produced from an origin, or what "ran"."""
        return self.servers[self.keys[state]].lrange(beside(self.keys[state], purpose), 0, -1)

    def held(self, state: str) -> list[bytes]:
        """Oldest first. Of a stream's line, those that are unread."""
        key, client = self.keys[state], self.servers[self.keys[state]]
        if self.line.kind == "list":
            return client.lrange(key, 0, -1)[::-1]
        if self.line.kind == "zset":
            return client.zrange(key, 0, -1)
        start = b"(" + client.xinfo_groups(key)[0]["last-delivered-id"] if state == "waiting" else "-"
        return [fields[b"body"] for _, fields in client.xrange(key, start)]

    def clear(self) -> None:
        for key in self.keys.values():
            purposes = ("ran", "turn", "live", "sent", "early", "late")
            self.servers[key].unlink(key, *(beside(key, each) for each in purposes))

    def _body(self, origin: str, number: int) -> bytes:
        if self._equal and origin != "live":
            # Three bodies, in no cycle.
            return f"{self._round}/job {hash((number, 1)) % 3}".encode()
        return f'{{"id":"{self._round}/{origin}/{number}","job":"{number % 3}"}}'.encode()
