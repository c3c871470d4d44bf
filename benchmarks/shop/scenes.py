"""The shop's queues, and what happens to each. The causes are model-labelled."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

from benchmarks.shop.actors import (
    DelayedSet,
    FailingList,
    Ledger,
    ListQueue,
    PrioritySet,
    Rate,
    ReliableList,
    RetryingList,
    Stack,
    Stream,
)

CALM = 180
"""Seconds before the first incident."""
TENANTS = 300
STOPPED = r"Consumers (have )?stopped"


@dataclass
class Scene:
    kind: str
    queue: ListQueue
    arriving: Rate
    leaving: Rate
    """What its consumers could take."""
    backlog: int = 0
    """At the start."""
    onset: float | None = None
    cause: str = ""
    """What the sentence must match."""
    grows: bool = True
    even: bool = False
    arrivals: Ledger = field(default_factory=Ledger)
    departures: Ledger = field(default_factory=Ledger)


def scenes(random: Random) -> list[Scene]:
    both = [each for pop in ("left", "right") for each in (*_healthy(random, pop), *_incidents(random, pop))]
    return [*both, *_other_types(random), *_tenants(random)]


def _steady(rate: float) -> Rate:
    return lambda _: rate


def _healthy(random: Random, pop: str) -> Iterator[Scene]:
    def scene(kind: str, queue: ListQueue, leaving: float, backlog: int) -> Scene:
        rate = random.uniform(6, 20)
        return Scene(kind, queue, _steady(rate), _steady(leaving * rate), backlog)

    def key(name: str) -> str:
        return f"{name}-{pop[0]}"

    yield scene("keeps up", ListQueue(key("emails"), pop), 3, 200)
    yield scene("level backlog", ListQueue(key("exports"), pop), 1, 1500)
    yield scene("drains", ListQueue(key("reindex"), pop), 1.3, 20_000)
    yield scene("reliable list", ReliableList(key("payments"), pop), 1, 800)
    yield scene("equal bodies", ListQueue(key("ticks"), pop, equal=True), 1.2, 300)
    yield scene("large bodies", ListQueue(key("pdfs"), pop, size=20_000), 1.1, 300)
    yield scene("stack", Stack(key("previews"), pop), 1.2, 300)
    yield scene("retries", RetryingList(key("sms"), pop), 1.5, 200)
    batch: Rate = lambda at: 1000 if at % 60 < 1 else 0  # noqa: E731
    yield Scene("worked off each minute", ListQueue(key("digest"), pop), _steady(8), batch, 10)
    burst: Rate = lambda at: 200 if at % 90 < 3 else 0  # noqa: E731
    yield Scene("bursts", ListQueue(key("imports"), pop), burst, _steady(15), 10)
    yield Scene("slow jobs", ListQueue(key("videos"), pop), _steady(0.02), _steady(0.025), 15, even=True)


def _incident(
    random: Random,
    kind: str,
    queue: ListQueue,
    before: tuple[float, float],
    after: tuple[float, float],
    cause: str,
    **more: object,
) -> Scene:
    """`before` and `after` are in and out, as multiples of the queue's usual rate."""
    rate, onset = random.uniform(8, 20), 0 if before == after else CALM + random.uniform(0, 60)

    def side(at: int) -> Rate:
        return lambda seconds: rate * (before if seconds < onset else after)[at]

    given = {"backlog": 1000 if before[0] >= before[1] else 100, "onset": onset, "cause": cause} | more
    return Scene(kind, queue, side(0), side(1), **given)


def _incidents(random: Random, pop: str) -> Iterator[Scene]:
    surge, slower = r"In rose[^;]*; out is steady", r"Out fell[^;]*; in is steady"
    for kind, name, before, after, cause in (
        ("consumers stop", "orders", (1, 1), (1, 0), STOPPED + ".*still arrive"),
        ("consumers stop, after keeping up", "receipts", (1, 1.3), (1, 0), STOPPED + ".*still arrive"),
        ("surge", "webhooks", (1, 1), (3, 1), surge),
        ("mild surge", "search", (1, 1), (1.5, 1), surge),
        ("half the consumers", "thumbnails", (1, 1), (1, 0.5), slower),
        ("surge and fewer consumers", "stock", (1, 1), (1.8, 0.4), r"In rose.*and out fell"),
        ("surge, after keeping up", "push", (1, 1.5), (3, 1.5), r"Before that it kept up|In rose"),
        ("behind from the start", "ledger", (1.5, 1), (1.5, 1), r"In is .* and out .*before .* is unknown"),
        ("never consumed", "audit-sync", (0.5, 0), (0.5, 0), r"No consumer has been seen"),
    ):
        yield _incident(random, kind, ListQueue(f"{name}-{pop[0]}", pop), before, after, cause)
    everything = ListQueue(f"refunds-{pop[0]}", pop)
    yield _incident(
        random, "everything stops", everything, (1, 1), (0, 0), STOPPED + ".*none arrive", grows=False
    )


def _other_types(random: Random) -> Iterator[Scene]:
    def incident(
        kind: str, queue: ListQueue, after: tuple[float, float], cause: str, **more: object
    ) -> Scene:
        return _incident(random, kind, queue, (1, 1), after, cause, **more)

    def beside(kind: str, queue: ListQueue, onset: float, cause: str) -> Scene:
        return Scene(kind, queue, _steady(10), _steady(12), 300, onset, cause, grows=False)

    yield Scene("stream keeps up", Stream("clicks"), _steady(20), _steady(60))
    yield Scene("level priority set", PrioritySet("renders", "max"), _steady(10), _steady(10), 1000)
    yield Scene("delayed set keeps up", DelayedSet("reminders", "min"), _steady(5), _steady(50), 5)
    yield incident("stream's consumers stop", Stream("shipments"), (1, 0), STOPPED)
    yield incident("stream's surge", Stream("tracking"), (2.5, 1), "In rose")
    yield incident("priority set's consumers stop", PrioritySet("crawls", "min"), (1, 0), "not seen to take")
    yield incident(
        "equal bodies pile up", ListQueue("pings", "right", equal=True), (1, 0), "not seen to take"
    )
    yield _incident(
        random, "delayed set's worker stops", DelayedSet("renewals", "min"), (1, 5), (1, 0), STOPPED
    )
    leak: Rate = lambda at: 1 if at < CALM else 0.7  # noqa: E731
    yield Scene("slow leak", ListQueue("invoices", "left"), _steady(1), leak, 30, CALM, "Out fell", even=True)
    yield beside("abandoned in a processing list", ReliableList("payouts", "right", True), 0, "held")
    yield beside("pending since yesterday", Stream("returns", abandoned=True), 0, "held")
    yield beside("retries are not moved", RetryingList("faxes", "right"), CALM, "overdue")
    yield beside("new dead letters", FailingList("labels", "right", 10**6), CALM, "new dead letter")
    yield beside("dead list at its cap", FailingList("customs", "left", 50), CALM, "new dead letter")


def _tenants(random: Random) -> Iterator[Scene]:
    broken = random.randrange(TENANTS)
    for number in range(TENANTS):
        queue = ListQueue(f"jobs:tenant:{number + 1}", "right")
        if number == broken:
            yield _incident(random, "one tenant's consumer stops", queue, (0.1, 0.12), (0.1, 0), STOPPED)
        else:
            rate = random.uniform(0.05, 0.5)
            yield Scene("tenant", queue, _steady(rate), _steady(max(0.3, 2 * rate)), random.randint(5, 20))
