"""The messages that Celery's workers have taken, which all queues keep in one hash."""

import threading
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from queues.broker.client import Client
from queues.errors import Problem, Refused
from queues.layouts.celery.bindings import BINDING, read_bindings
from queues.layouts.celery.callbacks import SeenCallbacks
from queues.layouts.celery.envelopes import has_callbacks, job_of
from queues.layouts.celery.events import LONGEST_NAME
from queues.layouts.shared.documents import parsed
from queues.messages.fields import moment

HELD, HELD_INDEX = b"unacked", b"unacked_index"
HELD_STEPS = 5
"""Steps of about a thousand held messages in one sample."""
_MOST_REFRESHES = 200


class HeldMessage(NamedTuple):
    queue: bytes
    has_eta: bool
    since: float
    """When its worker could first have run it: when it was taken, or its ETA if that is later."""
    id: str = ""


@dataclass
class Holds:
    """The times since which workers could have run the messages that they hold of one queue, in order."""

    delayed: list[float] = field(default_factory=list)
    active: list[float] = field(default_factory=list)


@dataclass
class Held:
    """What workers hold under one prefix. A message is read once; after that, only its tag is."""

    prefix: bytes
    lock: threading.Lock = field(default_factory=threading.Lock)
    known: dict[bytes, HeldMessage] = field(default_factory=dict)
    seen: set[bytes] = field(default_factory=set)
    cursor: bytes = b"0"
    mark: list[Any] | None = None
    """The index's size and newest member when the last pass began."""
    holds: dict[bytes, Holds] | None = None
    """By queue, as of the last complete pass."""
    new_ids: deque[str] = field(default_factory=lambda: deque(maxlen=5000))

    def take_ids(self) -> list[str]:
        """Returns the ids of the tasks that were first seen since the last call."""
        return [self.new_ids.popleft() for _ in range(len(self.new_ids))]

    def refresh(self, client: Client) -> dict[bytes, Holds] | None:
        with self.lock:
            try:
                self._scan(client)
            except Refused:
                self.cursor, self.holds = b"0", None
            except Problem:
                self.cursor, self.holds = b"0", None
                raise
            return self.holds

    def ids(self, client: Client) -> set[str] | None:
        """Returns the ids of all tasks that are held now, or None if they cannot be read."""
        for _ in range(_MOST_REFRESHES):
            holds = self.refresh(client)
            with self.lock:
                if self.cursor == b"0":
                    return None if holds is None else {each.id for each in self.known.values()}
        return None

    def _scan(self, client: Client) -> None:
        index = self.prefix + HELD_INDEX
        if self.cursor == b"0":
            mark = client.all([("ZCARD", index), ("ZRANGE", index, -1, -1, "WITHSCORES")])
            if mark == self.mark and self.holds is not None:
                return
            self.mark, self.seen = mark, set()
        for _ in range(HELD_STEPS):
            self.cursor, pairs = client.call("ZSCAN", index, self.cursor, "COUNT", 1000)
            taken = times_taken(pairs)
            self.seen.update(taken)
            # A message that was restored and taken again has its old tag.
            new = {
                tag: at for tag, at in taken.items() if tag not in self.known or self.known[tag].since < at
            }
            found = read_held(client, self.prefix, new)
            self.known |= found
            self.new_ids.extend(each.id for each in found.values())
            if self.cursor == b"0":
                self.known = {tag: self.known[tag] for tag in self.seen & self.known.keys()}
                self.holds = {}
                for each in sorted(self.known.values()):
                    own = self.holds.setdefault(each.queue, Holds())
                    (own.delayed if each.has_eta else own.active).append(each.since)
                return


def times_taken(pairs: Sequence[bytes]) -> dict[bytes, float]:
    """Returns when each tag was taken, from a page of the index."""
    return {tag: float(score) for tag, score in zip(pairs[::2], pairs[1::2], strict=True)}


def read_held(client: Client, prefix: bytes, taken: Mapping[bytes, float]) -> dict[bytes, HeldMessage]:
    """Reads those of the given messages that are still held."""

    @cache
    def queue_of(exchange: bytes, route: bytes) -> bytes:
        table = prefix + BINDING + exchange
        bound = (
            each.queue
            for each in (read_bindings(client, [table])[table] if exchange else ())
            if each.route == route or (each.is_pattern and fnmatchcase(route, each.route.replace(b"#", b"*")))
        )
        return min(bound, default=route)

    places, tags = {}, list(taken)
    # Bodies may be large, so few are in memory at once.
    for start in range(0, len(tags), 100):
        some = tags[start : start + 100]
        for tag, text in zip(some, client.all([("HGET", prefix + HELD, tag) for tag in some]), strict=True):
            match parsed(text or b""):
                case [dict() as envelope, exchange, route]:
                    names = (str(each or "").encode(errors="replace") for each in (exchange, route))
                    job = job_of(envelope)
                    if has_callbacks(envelope):
                        client.state(SeenCallbacks).note_linked(job.get("task"))
                    eta, id = moment(job.get("eta"), assume_utc=True), str(job.get("id"))[:LONGEST_NAME]
                    since = max(eta or 0, taken[tag])
                    places[tag] = HeldMessage(queue_of(*names), eta is not None, since, id)
    return places
