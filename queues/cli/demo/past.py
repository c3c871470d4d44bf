"""A made-up month of history that leads up to the demo's first moment."""

import math
import random
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from queues.broker.client import Client
from queues.catalog.discovery import discover
from queues.cli.demo import deploy
from queues.cli.demo.scenes import EXPORTS, NOTIFICATIONS, STANDING
from queues.cli.demo.traffic import DEAD_PAYMENTS, THUMBNAILS, TICK
from queues.config.schema import Settings
from queues.deck import Deck
from queues.model.measures import Point
from queues.model.run import RunBatch, RunCoverage
from queues.monitor.runs.writer import RunWriter
from queues.store.history import DAY, HOUR, series_of


def write_past(settings: Settings) -> None:
    now, chance = time.time(), random.Random(7)

    def daytime(at: int) -> float:
        return 0.6 + 0.4 * math.sin(at / DAY * math.tau)

    def about(per_minute: float) -> float:
        return round(per_minute * chance.gauss(1, 0.02), 1)

    def thumbnails(at: int) -> Point:
        bulges = sum(1800 * max(0, 1 - abs(now - at - days * DAY) / HOUR) for days in (1.4, 3.2, 5.7, 12, 21))
        rise = max(THUMBNAILS - 2 * (now - at), 0)
        waiting = rise + bulges + (10 + chance.random() * 20) * daytime(at)
        return _point(at, waiting, about(360 if rise else 240), about(240))

    def emails(at: int) -> Point:
        flow = about(200 * daytime(at))
        return replace(_point(at, chance.random() * 12 * daytime(at), flow, flow), active=2, flow_bound=1)

    def payments(at: int) -> Point:
        dead = max(0, round(DEAD_PAYMENTS - (now - at) / 6))
        return Point(
            at, 0, dead=dead, backlog=0, lowest_backlog=0, flow_bound=1, dead_rate=about(10) if dead else 0
        )

    def level(waiting: int, per_minute: float) -> Callable[[int], Point]:
        return lambda at: _point(at, waiting, about(per_minute), about(per_minute))

    pasts = {
        "thumbnails": thumbnails,
        "emails": emails,
        "payments": payments,
        "reports": level(9, 5),
        "notifications": level(STANDING, NOTIFICATIONS * 60 / TICK),
        "exports": level(STANDING, EXPORTS * 60 / TICK),
    }
    with closing(Deck(settings)) as deck:
        (client,) = deck.catalog.clients.values()
        for name, past in pasts.items():
            deck.store.history.fill(series_of(client.id, deck.catalog.find(name).id), now, past)
        _write_runs(deck, client, level(1, 60 * len(deploy.USUAL_SECONDS)))


def _write_runs(deck: Deck, client: Client, flow: Callable[[int], Point]) -> None:
    """Gives the bad deploy's queue its past, and its types a day of figures. Without RQ it is absent."""
    for _ in discover(deck.catalog, client):
        pass
    now = deck.clock.now()
    for queue in deck.catalog.inventory(client).by_name.get(deploy.QUEUE, ()):
        writer, names = (
            RunWriter(deck.settings, deck.store, client.id, deck.catalog.mask),
            {queue.id: queue.name},
        )
        writer.add(queue.layout, RunBatch(coverage={queue.id: RunCoverage()}), names, now - DAY)
        writer.add(
            queue.layout, RunBatch(counts=list(deploy.past_counts(queue.id, now - DAY, now))), names, now
        )
        writer.save(now)
        deck.store.history.fill(series_of(client.id, queue.id), now, flow)


def _point(at: int, waiting: float, inflow: float, outflow: float) -> Point:
    count = max(0, round(waiting))
    return Point(
        at,
        count,
        backlog=count,
        oldest=round(60 * count / outflow),
        stalled=0,
        inflow=inflow,
        outflow=outflow,
        flow_bound=0,
        lowest_backlog=count,
    )
