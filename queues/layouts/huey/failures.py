"""The errors among Huey's results: in one hash, or with an expiring storage in a key each."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any

from queues.broker.client import Client
from queues.broker.readers.spans import BATCH_BYTES, fitting
from queues.layouts.huey.documents import failure_of
from queues.model.change import Command

RESULTS, EXPIRING = b"huey.results.", b"huey.r."
READ_AGAIN = 30
"""Seconds after which a hash is read again although its length is the same."""


@dataclass
class HashCount:
    """Each sample takes one bounded step through the hash."""

    known: set[bytes] | None = None
    """The failed tasks, as of the last complete pass."""
    added: int = 0
    _found: set[bytes] = field(default_factory=set)
    _cursor: bytes = b"0"
    _length: int = 0
    _began: float = 0

    def step(self, key: bytes, length: int | None, now: float) -> Generator[list[Command], list[Any], None]:
        if length is None:
            self.known, self._cursor = None, b"0"
            return
        if self._cursor == b"0":
            if self.known is not None and length == self._length and now - self._began < READ_AGAIN:
                return
            self._found, self._length, self._began = set(), length, now
        reply: Any = [b"0", []]
        if length:
            (memory,) = yield [_memory(key)]
            (reply,) = yield [_scan(key, self._cursor, length, memory)]
        if not isinstance(reply, list):
            self.known, self._cursor = None, b"0"
            return
        self._cursor = reply[0]
        self._found.update(_failed(reply[1]))
        if self._cursor == b"0":
            self.added += 0 if self.known is None else len(self._found - self.known)
            self.known = self._found


def scan_hash(client: Client, key: bytes, cursor: str) -> tuple[list[bytes], str | None]:
    length, memory = client.each([("HLEN", key), _memory(key)])
    after, pairs = client.call(*_scan(key, cursor.encode() or b"0", length, memory))
    return sorted(_failed(pairs)), None if after == b"0" else after.decode()


def queue_of_expiring(key: bytes, value: bytes) -> bytes | None:
    name, _, id = key.removeprefix(EXPIRING).rpartition(b".")
    return name if failure_of(id, value) else None


def _memory(key: bytes) -> Command:
    return ("MEMORY", "USAGE", key, "SAMPLES", 100)


def _scan(key: bytes, cursor: bytes, length: Any, memory: Any) -> Command:
    """A step brings the values too, and a result can be large."""
    measured = isinstance(length, int) and isinstance(memory, int)
    return (
        "HSCAN",
        key,
        cursor,
        "COUNT",
        fitting(memory // max(length, 1) if measured else BATCH_BYTES // 50),
    )


def _failed(pairs: list[bytes]) -> list[bytes]:
    return [id for id, value in zip(pairs[::2], pairs[1::2], strict=True) if failure_of(id, value)]
