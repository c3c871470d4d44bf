"""Searching a million dead letters, and requeueing a scattered tenth of them, through the API."""

import json
from collections.abc import Iterator
from functools import partial
from random import Random
from statistics import median

import redis

from benchmarks.lists import CONFIG, LENGTH, ROUNDS
from benchmarks.memory import peak_megabytes
from benchmarks.report import Figure, Section
from benchmarks.rig import operate, own_dashboard, own_redis, seconds
from benchmarks.seeding import SIZE
from benchmarks.slowlog import Slowlog
from tests.support.processes import Dashboard, RedisServer

DEAD = "mail:dead"
NAMES = ["Ada Okafor", "John Hale", "Mei Tanaka", "Raj Patel", "Lena Fischer"] * 4 + ["Zoë Müller", "José"]
ERRORS = ["SMTP timeout after 30012 ms", "HTTP 500 from Billing"] * 4 + ['KeyError: "plan"\n  in charge']
TENTH, RARE = "Quota exceeded", "Mailbox Frozen"
RARE_EVERY = 10_000
SEARCHES = {"text in none": ("Connection Reset", 0), "text in 100": (RARE, 100)}
SEARCHES["field in one"] = ("customer.id=7654321", 1)


def run() -> Iterator[Section]:
    with own_redis() as server:
        small = _requeue(server, LENGTH // 10, _seed(server.client, LENGTH // 10))
        tenth = _seed(server.client, LENGTH)
        with own_dashboard(server, CONFIG) as dashboard:
            yield Section(f"Search: {LENGTH:,} messages of {SIZE} bytes", _searches(server.client, dashboard))
        large = _requeue(server, LENGTH, tenth)
        yield Section(
            "Search, then requeue a scattered 10%",
            [
                *small,
                *large,
                Figure("growth in time", large[0].value / small[0].value, "×", at_most=15),
                Figure("growth in memory", large[1].value / small[1].value, "×", at_most=1.1),
            ],
        )
        yield Section(
            "Filtered delete, with 1 message in 200 at 5 MB", [_mixed(server, each) for each in (False, True)]
        )


def _seed(client: redis.Redis, length: int) -> int:
    """Answers how many have the error that is to be requeued."""
    random, tenth = Random(0), 0
    client.flushall()
    for first in range(0, length, 5000):
        bodies = []
        for number in range(first, first + 5000):
            error = TENTH if random.random() < 0.1 else random.choice(ERRORS)
            error = error if number % RARE_EVERY else RARE
            tenth += error == TENTH
            customer = {"id": 7_000_000 + number, "name": random.choice(NAMES)}
            fields = {"id": f"{random.getrandbits(48):012x}", "task": "SendInvoice", "customer": customer}
            start = json.dumps(fields | {"error": error, "note": "Your order has shipped. " * 4})
            bodies.append(start[: SIZE - 2] + '"}')
        client.lpush(DEAD, *bodies)
    return tenth


def _search(dashboard: Dashboard, match: str, expected: int) -> None:
    found, query = 0, {"queue": "mail", "state": "dead", "match": match, "limit": 1000}
    page = {"cursor": None}
    while True:
        page = dashboard.get("/api/v1/messages", cursor=page["cursor"], **query).json()
        found += len(page["messages"])
        if not page["cursor"]:
            break
    assert found == expected, (match, found)


def _searches(client: redis.Redis, dashboard: Dashboard) -> list[Figure]:
    def read() -> None:
        for first in range(0, LENGTH, 1000):
            client.lrange(DEAD, first, first + 999)

    # They take turns, so that a busy spell on the machine does not fall on one alone.
    works = [read, *(partial(_search, dashboard, *search) for search in SEARCHES.values())]
    rounds = [[seconds(work) for work in works] for _ in range(ROUNDS)]
    bare, *ours = map(median, zip(*rounds, strict=True))
    return [Figure("bare paged LRANGE", bare, "s", note=f"median of {ROUNDS} rounds")] + [
        Figure(name, took / bare, "×", at_most=2, note=f"{took:.2f} s")
        for name, took in zip(SEARCHES, ours, strict=True)
    ]


def _requeue(server: RedisServer, length: int, tenth: int) -> list[Figure]:
    """Its time, memory and longest command, in a fresh worker."""
    log, took = Slowlog(server.client), []
    with own_dashboard(server, CONFIG) as dashboard, log.watching(f"{length:,}: longest command"):

        def work() -> None:
            _search(dashboard, RARE, length // RARE_EVERY)
            took.append(
                seconds(partial(operate, dashboard, tenth, action="requeue", queue="mail", match=TENTH))
            )

        peak = peak_megabytes(dashboard, work)
    return [
        Figure(f"{length:,}: requeue", took[0], "s", note=f"{tenth:,} moved"),
        Figure(f"{length:,}: peak worker memory", peak, "MB"),
        *log.figures,
    ]


def _mixed(server: RedisServer, large_ones_match: bool) -> Figure:
    client, size = server.client, 0
    client.flushall()
    for block in range(20):
        bodies = [b"%s %d" % (b"junk" if at % 2 else b"smtp", 200 * block + at) for at in range(199)]
        bodies.append((b"smtp %d " if large_ones_match else b"junk %d ") % block + b"x" * 5_000_000)
        client.lpush(DEAD, *bodies)
        size += sum(map(len, bodies))
    with own_dashboard(server, CONFIG) as dashboard:
        client.config_resetstat()
        operate(
            dashboard,
            20 * (100 + large_ones_match),
            action="delete",
            queue="mail",
            state="dead",
            match="smtp",
        )
        sent = client.info("stats")["total_net_output_bytes"]
    name = (
        f"bytes that Redis sends, against the list's; the large ones {'go' if large_ones_match else 'stay'}"
    )
    return Figure(name, sent / size, "×", at_most=4)
