"""A made-up month of history that leads up to the demo's first moment."""

import math
import random
import time
from contextlib import closing

from queues.cli.demo.traffic import DEAD_PAYMENTS, THUMBNAILS
from queues.config.schema import Settings
from queues.deck import Deck
from queues.model.sample import Point
from queues.store.history import DAY, HOUR, series_of


def write_past(settings: Settings) -> None:
    now, chance = time.time(), random.Random(7)

    def daytime(at: int) -> float:
        return 0.6 + 0.4 * math.sin(at / DAY * math.tau)

    def point(at: int, waiting: float, active: int | None = None, dead: int | None = None) -> Point:
        count = max(0, round(waiting))
        return Point(at, count, None, active, dead, count, count // 2, 0, count)

    def thumbnails(at: int) -> Point:
        bulges = sum(1800 * max(0, 1 - abs(now - at - days * DAY) / HOUR) for days in (1.4, 3.2, 5.7, 12, 21))
        return point(at, max(THUMBNAILS - 2 * (now - at), 0) + bulges + chance.random() * 30 * daytime(at))

    pasts = {
        "thumbnails": thumbnails,
        "emails": lambda at: point(at, chance.random() * 12 * daytime(at), active=2),
        "payments": lambda at: point(
            at, chance.random() * 1.5, dead=max(0, round(DEAD_PAYMENTS - (now - at) / 6))
        ),
        "reports": lambda at: point(at, 9),
    }
    with closing(Deck(settings)) as deck:
        (client,) = deck.catalog.clients.values()
        for name, past in pasts.items():
            deck.store.history.fill(series_of(client.id, deck.catalog.find(name).id), now, past)
