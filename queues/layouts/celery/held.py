"""The messages that Celery's workers have taken, which all queues keep in one hash."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from queues.broker.client import Client
from queues.errors import Problem, Refused
from queues.layouts.celery.bindings import BINDING, read_bindings
from queues.layouts.celery.envelopes import job_of
from queues.layouts.shared.documents import parsed
from queues.messages.fields import moment

HELD, HELD_INDEX = b"unacked", b"unacked_index"
HELD_STEPS = 5
"""Steps of about a thousand held messages in one sample."""


@dataclass
class Held:
    """What workers hold under one prefix. A message is read once; after that, only its tag is."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    known: dict[bytes, tuple[bytes, float]] = field(default_factory=dict)
    seen: set[bytes] = field(default_factory=set)
    cursor: bytes = b"0"
    mark: list[Any] | None = None
    """The index's size and newest member when the last pass began."""
    dues: dict[bytes, list[float]] | None = None
    """By queue and in order, as of the last complete pass. A message with no ETA has 0."""

    def refresh(self, client: Client, prefix: bytes) -> dict[bytes, list[float]] | None:
        with self.lock:
            try:
                self._go_on(client, prefix)
            except Refused:
                self.cursor, self.dues = b"0", None
            except Problem:
                self.cursor, self.dues = b"0", None
                raise
            return self.dues

    def _go_on(self, client: Client, prefix: bytes) -> None:
        index = prefix + HELD_INDEX
        if self.cursor == b"0":
            mark = client.all([("ZCARD", index), ("ZRANGE", index, -1, -1, "WITHSCORES")])
            if mark == self.mark and self.dues is not None:
                return
            self.mark, self.seen = mark, set()
        for _ in range(HELD_STEPS):
            self.cursor, pairs = client.call("ZSCAN", index, self.cursor, "COUNT", 1000)
            self.seen.update(pairs[::2])
            self.known |= read_held(client, prefix, [tag for tag in pairs[::2] if tag not in self.known])
            if self.cursor == b"0":
                self.known = {tag: self.known[tag] for tag in self.seen & self.known.keys()}
                self.dues = {}
                for stem, due in sorted(self.known.values()):
                    self.dues.setdefault(stem, []).append(due)
                return


def read_held(client: Client, prefix: bytes, tags: Sequence[bytes]) -> dict[bytes, tuple[bytes, float]]:
    """The queue and the ETA of each message that is still held."""

    @cache
    def queue_of(exchange: bytes, route: bytes) -> bytes:
        table = prefix + BINDING + exchange
        bound = (
            each.queue
            for each in (read_bindings(client, [table])[table] if exchange else ())
            if each.route == route or (each.is_pattern and fnmatchcase(route, each.route.replace(b"#", b"*")))
        )
        return min(bound, default=route)

    places = {}
    # Bodies may be large, so few are in memory at once.
    for start in range(0, len(tags), 100):
        some = tags[start : start + 100]
        for tag, text in zip(some, client.all([("HGET", prefix + HELD, tag) for tag in some]), strict=True):
            match parsed(text or b""):
                case [dict() as envelope, exchange, route]:
                    names = (str(each or "").encode(errors="replace") for each in (exchange, route))
                    places[tag] = queue_of(*names), moment(job_of(envelope).get("eta"), assume_utc=True) or 0
    return places
