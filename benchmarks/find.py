"""Searching a million messages in a thousand queues, through the API."""

from collections.abc import Iterator
from statistics import median

import redis

from benchmarks import seeding
from benchmarks.memory import peak_megabytes
from benchmarks.report import Figure, Section
from benchmarks.rig import own_dashboard, own_redis, seconds, wait_for_queues
from benchmarks.slowlog import Slowlog
from tests.support.processes import Dashboard

QUEUES, EACH, ROUNDS = 1000, 1000, 5
NEEDLE = '{"id":"Needle-8841"}'


def run() -> Iterator[Section]:
    small, large = _measure(EACH // 10), _measure(EACH)
    growth = Figure("  against a tenth as many messages", large[-1].value / small[-1].value, "×", at_most=1.1)
    yield Section(
        f"Find: {QUEUES * EACH:,} messages in {QUEUES:,} queues, median of {ROUNDS}", [*large, growth]
    )


def _measure(each: int) -> list[Figure]:
    with own_redis() as server:
        for number in range(QUEUES):
            server.client.lpush(
                f"q{number}", *map(seeding.body, range(number * each, (number + 1) * each - 1))
            )
            server.client.lpush(f"q{number}", NEEDLE if number % (QUEUES // 5) == 0 else seeding.body(0))
        slowlog = Slowlog(server.client)
        with own_dashboard(server, "") as dashboard:
            wait_for_queues(dashboard, QUEUES)
            with slowlog.watching("longest command"):
                rounds = [
                    (seconds(lambda: _bare(server.client)), seconds(lambda: _find(dashboard)))
                    for _ in range(ROUNDS)
                ]
            peak = peak_megabytes(dashboard, lambda: _find(dashboard))
    bare, ours = map(median, zip(*rounds, strict=True))
    ratio = Figure(
        "against bare LRANGE", ours / bare, "×", at_most=3, note=f"{ours:.2f} s against {bare:.2f} s"
    )
    return [ratio, *slowlog.figures, Figure("peak worker memory", peak, "MB")]


def _bare(client: redis.Redis) -> None:
    for number in range(QUEUES):
        client.lrange(f"q{number}", 0, -1)


def _find(dashboard: Dashboard) -> None:
    hits, cursor = 0, None
    while True:
        answer = dashboard.get("/api/v1/search", match="needle-8841", cursor=cursor).json()
        hits += len(answer["hits"])
        if (cursor := answer["cursor"]) is None:
            break
    assert hits == 5, hits
