"""Failures that a framework keeps among its results, one string key each, counted during discovery."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from queues.broker.client import Client
from queues.errors import Denied
from queues.messages.decode import MAX_DECODED_BYTES

Judge = Callable[[bytes, bytes], bytes | None]
"""Given a result's key and value: its queue's name, if it is a failure."""
Search = Callable[[Client, Sequence[bytes]], Iterator[tuple[bytes, bytes]]]
"""Given some results' keys: each failure's, with its queue's name."""

REST = 50
"""After results have been counted, they are left alone for this multiple of the time that it took."""
LONGEST_REST = 900
_USUAL_BYTES = 4096


class FailedResults:
    """Counts one server's failed results for each queue, as the passes of discovery scan them."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._counting, self._denied = True, False
        self._spent = self._counted_at = 0.0
        self._found: dict[bytes, set[bytes]] = {}
        self._known: dict[bytes, set[bytes]] | None = None
        self.added: Counter[bytes] = Counter()
        """How many have been new since the first count. Results expire, so a count alone would hide them."""

    @property
    def is_counting(self) -> bool:
        """Whether this pass of discovery counts, or leaves the results alone."""
        return self._counting

    def look(self, client: Client, keys: Sequence[bytes]) -> set[bytes]:
        """Notes the failures among some keys, and returns their queues."""
        began, names = client.clock.stopwatch(), set()
        try:
            for key, name in self._search(client, keys if self._counting else ()):
                self._found.setdefault(name, set()).add(key)
                names.add(name)
        except Denied:
            self._denied = True
        self._spent += client.clock.stopwatch() - began
        return names

    def end_pass(self) -> None:
        now = time.monotonic()
        if self._counting:
            if self._known is not None:
                for name, keys in self._found.items():
                    self.added[name] += len(keys - self._known.get(name, set()))
            self._known = None if self._denied else self._found
            self._found, self._denied, self._counted_at = {}, False, now
        rest = min(self._spent * REST, LONGEST_REST)
        self._counting = rest < 1 or now - self._counted_at >= rest
        if self._counting:
            self._spent = 0

    def count(self, name: bytes) -> int | None:
        if self._known is None or time.monotonic() - self._counted_at > 4 * LONGEST_REST:
            return None
        return len(self._known.get(name, ()))


def by_whole_value(judge: Judge) -> Search:
    return partial(_failures_among, judge)


def _failures_among(judge: Judge, client: Client, keys: Sequence[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Yields each failure's key and queue. Few results are large, and those are read one at a time."""
    for at in range(0, len(keys), 250):
        some = keys[at : at + 250]
        starts = client.each([("GETRANGE", key, 0, _USUAL_BYTES - 1) for key in some])
        for key, value in zip(some, starts, strict=True):
            if isinstance(value, Denied):
                raise value
            if isinstance(value, bytes) and len(value) == _USUAL_BYTES:
                (value,) = client.each([("GETRANGE", key, 0, MAX_DECODED_BYTES)])
            if value and isinstance(value, bytes) and (name := judge(key, value)) is not None:
                yield key, name


def starting_with(prefix: bytes) -> bytes:
    """Returns the pattern for SCAN."""
    return re.sub(rb"[\\*?\[\]]", rb"\\\g<0>", prefix) + b"*"


def scan_failures(
    client: Client, prefix: bytes, name: bytes, search: Search, cursor: str
) -> tuple[list[bytes], str | None]:
    """One step of a view of a queue's failures, whose values are their keys."""
    after, keys = client.call("SCAN", cursor or 0, "MATCH", starting_with(prefix), "COUNT", 1000)
    own = sorted(key for key, owner in search(client, keys) if owner == name)
    return own, None if after == b"0" else after.decode()
