"""Looking at and acting on lists of millions of messages, through `qdeck serve` and its API."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from statistics import median

import redis

from benchmarks import seeding
from benchmarks.memory import peak_megabytes
from benchmarks.report import Figure, Section
from benchmarks.rig import operate, own_dashboard, own_redis, undo
from benchmarks.slowlog import Slowlog
from queues.cursors import Cipher
from queues.model.keys import digest
from queues.store import Store
from tests.support.processes import Dashboard, RedisServer, eventually

LENGTH, LONG = 1_000_000, 5_000_000
LMOVE_SAMPLE = 20_000
MOVED, TRIMMED = 100_000, 500_000
ROUNDS = 3
CONFIG = """
discover = false

[[queue]]
name = "mail"
pop = "right"
dead = "mail:dead"
dead_oldest = "right"
"""
# The least that a batched move can do: no receipt, no byte budget, and no bound on arrivals.
BARE_BATCH = """
local values = redis.call('LRANGE', KEYS[1], 0, 999)
if #values > 0 then
  redis.call('RPUSH', KEYS[2], unpack(values))
  redis.call('LTRIM', KEYS[1], #values, -1)
end
return #values
"""


def run() -> Iterator[Section]:
    with own_redis() as server:
        client = server.client
        seeding.push(client, "seed", range(LENGTH))
        what = f"{LENGTH:,} messages of {seeding.SIZE} bytes, Redis {client.info()['redis_version']}"
        yield Section(f"Requeue-all: {what}", _speed(server))
        with own_dashboard(server, CONFIG) as dashboard:
            yield Section(f"Longest command: {what}", _longest_commands(client, dashboard, LENGTH))
        yield Section("Peak worker memory: peek, requeue-all, trim, purge and undo", _memory(server))
        seeding.push(client, "seed", range(LENGTH, LONG))
        with own_dashboard(server, CONFIG) as dashboard:
            yield Section(f"Longest command: {LONG:,} messages", _longest_commands(client, dashboard, LONG))


def _fill(client: redis.Redis, key: str, length: int = LENGTH) -> None:
    client.unlink("mail", "mail:dead", *client.scan_iter("qdeck:*:copy"))
    # Freeing them would slow what is measured next.
    eventually(lambda: not client.info("memory")["lazyfree_pending_objects"], 60)
    client.copy("seed", key)
    client.ltrim(key, -length, -1)


def _peek(
    dashboard: Dashboard, backward: bool = False, limit: int = 1000, state: str = "waiting"
) -> list[dict]:
    answer = dashboard.get("/api/v1/messages", queue="mail", state=state, limit=limit, backward=backward)
    assert answer.ok, answer.text
    return answer.json()["messages"]


def _requeue(dashboard: Dashboard, length: int = LENGTH, **more: object) -> dict:
    return operate(dashboard, length, action="requeue", queue="mail", state="dead", all=True, **more)


def _trim(dashboard: Dashboard, drop: str, length: int = LENGTH) -> dict:
    dropped = min(length // 2, TRIMMED)
    return operate(dashboard, dropped, action="trim", queue="mail", keep=length - dropped, drop=drop)


def _purge(dashboard: Dashboard, length: int = LENGTH, **more: object) -> dict:
    return operate(dashboard, length, action="delete", queue="mail", state="waiting", all=True, **more)


def _middle_ref(dashboard: Dashboard, length: int, state: str = "waiting") -> str:
    """The ref that the API would give halfway through the pages."""
    index = length // 2
    cipher = Cipher(Store(dashboard.folder / "data").secrets.get("cookie"))
    first = cipher.ref(_peek(dashboard, limit=1, state=state)[0]["ref"])
    return cipher.ref_token(replace(first, index=index, digest=digest(seeding.body(length - 1 - index))))


def _bare_lrem(client: redis.Redis, length: int) -> float:
    """The milliseconds that Redis itself takes to remove the middle message of a copy of the queue."""
    times = []
    client.copy("mail", "copy")
    for at in range(5):
        log = Slowlog(client)
        with log.watching("LREM"):
            assert client.lrem("copy", 1, seeding.body(length // 2 + at))
        times.append(log.figures[0].value)
    client.unlink("copy")
    # Freeing the copy would slow what is measured next.
    eventually(lambda: not client.info("memory")["lazyfree_pending_objects"], 60)
    return median(times)


def _longest_commands(client: redis.Redis, dashboard: Dashboard, length: int) -> list[Figure]:
    log = Slowlog(client)
    _fill(client, "mail:dead", length)
    with log.watching("requeue all"):
        _requeue(dashboard, length)
    for end, backward in (("oldest", False), ("newest", True)):
        with log.watching(f"peek at the {end} 1,000"):
            _peek(dashboard, backward)
        with log.watching(f"trim the {end} {TRIMMED:,}"):
            trimmed = _trim(dashboard, end, length)
        with log.watching("  undo"):
            undo(dashboard, trimmed)
    bare = _bare_lrem(client, length)
    ref = _middle_ref(dashboard, length)
    with log.watching("delete one in the middle", bare):
        deleted = operate(dashboard, 1, action="delete", queue="mail", refs=[ref])
    with log.watching("  undo", bare):
        undo(dashboard, deleted)
    with log.watching("edit one in the middle, in place", bare):
        operate(dashboard, 1, action="edit", queue="mail", refs=[ref], body='{"id":"edited"}')
    with log.watching("add one"):
        operate(dashboard, 1, action="add", queue="mail", body='{"id":"added"}')
    with log.watching(f"move the first {MOVED:,}"):
        order = {"state": "waiting", "target_state": "dead", "all": True, "limit": MOVED}
        operate(dashboard, MOVED, action="move", queue="mail", **order)
    _fill(client, "mail:dead", length)
    with log.watching("requeue a scattered 1 in 10,000"):
        operate(dashboard, length // 10_000, action="requeue", queue="mail", match="4242,")
    _fill(client, "mail:dead", length)
    ref = _middle_ref(dashboard, length, "dead")
    with log.watching("edit and requeue one in the middle", bare):
        operate(dashboard, 1, action="edit", queue="mail", refs=[ref], body='{"id":"edited"}')
    # Undo has a path for no arrivals, one for a few, and one for more than a batch.
    for arrivals in (0, 500, 50_000):
        _fill(client, "mail", length)
        with log.watching("purge"):
            purged = _purge(dashboard, length)
        seeding.push(client, "mail", range(length, length + arrivals))
        with log.watching(f"  undo, after {arrivals:,} arrivals"):
            undo(dashboard, purged)
        assert client.llen("mail") == length + arrivals
    _fill(client, "mail", length)
    with log.watching("purge with no undo"):
        _purge(dashboard, length, undo=False)
    return log.figures


def _speed(server: RedisServer) -> list[Figure]:
    client = server.client
    batch = client.register_script(BARE_BATCH)

    def by_lmove(_: Dashboard) -> None:
        for _ in range(LMOVE_SAMPLE):
            client.lmove("mail:dead", "mail", "RIGHT", "LEFT")

    def by_bare_lua(_: Dashboard) -> None:
        while batch(keys=["mail:dead", "mail"]):
            pass

    def rate(move) -> float:
        _fill(client, "mail:dead")
        # The dashboard of the round before would take the refill for a million deaths, and read them.
        with own_dashboard(server, CONFIG) as dashboard:
            _peek(dashboard, limit=1, state="dead")
            started = time.perf_counter()
            move(dashboard)
            return client.llen("mail") / (time.perf_counter() - started)

    # They take turns, so that a busy spell on the machine does not fall on one alone.
    moves = (_requeue, partial(_requeue, undo=False), by_lmove, by_bare_lua)
    rounds = [[rate(move) for move in moves] for _ in range(ROUNDS)]
    ours, no_copy, lmove, bare = map(median, zip(*rounds, strict=True))
    return [
        Figure("qdeck", ours, "/s", note=f"median of {ROUNDS} rounds"),
        Figure("qdeck with no copy", no_copy, "/s"),
        Figure("redis-py loop of LMOVE", lmove, "/s", note=f"timed on {LMOVE_SAMPLE:,}"),
        Figure("bare Lua loop", bare, "/s", note="1,000 a batch"),
        Figure("speed against the LMOVE loop", ours / lmove, "×", at_least=10),
        Figure("time against the bare Lua loop", bare / ours, "×", at_most=3),
        Figure("the same with no copy", bare / no_copy, "×", at_most=2),
    ]


def _memory(server: RedisServer) -> list[Figure]:
    small, large = _peak(server, LENGTH // 10), _peak(server, LENGTH)
    return [
        Figure(f"{LENGTH // 10:,} messages", small, "MB"),
        Figure(f"{LENGTH:,} messages", large, "MB"),
        Figure("growth", large / small, "×", at_most=1.1),
    ]


def _peak(server: RedisServer, length: int) -> float:
    """In a fresh worker, since a process keeps memory that it once needed."""
    _fill(server.client, "mail:dead", length)
    with own_dashboard(server, CONFIG) as dashboard:

        def work() -> None:
            _requeue(dashboard, length)
            _peek(dashboard)
            undo(dashboard, _trim(dashboard, "newest", length))
            undo(dashboard, _purge(dashboard, length))

        return peak_megabytes(dashboard, work)
