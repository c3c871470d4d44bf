"""Reading a stream: all of it, what its slowest group has yet to read, or what is pending."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgpack

from queues.broker.client import Client
from queues.broker.readers.base import Page, Reader
from queues.broker.readers.spans import BATCH, StreamSpan, fitting, next_size
from queues.broker.replies import pairs
from queues.errors import Problem
from queues.model.keys import digest
from queues.model.message import Entry, Ref


class Item(NamedTuple):
    """What an entry's value holds."""

    id: bytes
    fields: list[bytes]
    """Names and values in turn. Empty for a pending entry that has been deleted."""
    group: bytes | None = None

    @classmethod
    def of(cls, value: bytes) -> "Item":
        return cls(*msgpack.unpackb(value))

    def entry(self, index: int, length: int) -> Entry:
        # With a point for its dash, an id reads as the time in milliseconds that it usually is.
        return Entry(msgpack.packb(self), index, max(length, index + 1), self.id.decode().replace("-", "."))


@dataclass(frozen=True)
class ConsumerGroup:
    name: bytes
    consumers: int
    pending: int
    delivered: bytes
    lag: int | None
    """None before Redis 7, and after deletions that Redis cannot count past."""
    read: int | None = None


def parse_groups(reply: Any) -> list[ConsumerGroup]:
    """From XINFO GROUPS, the slowest first. A stream that does not exist has none."""
    if isinstance(reply, Problem):
        if "no such key" not in str(reply):
            raise reply
        return []
    groups = [
        ConsumerGroup(
            info[b"name"],
            info[b"consumers"],
            info[b"pending"],
            info[b"last-delivered-id"],
            info.get(b"lag"),
            info.get(b"entries-read"),
        )
        for info in map(pairs, reply)
    ]
    return sorted(groups, key=lambda group: order(group.delivered))


def read_groups(client: Client, key: bytes) -> list[ConsumerGroup]:
    return parse_groups(client.each([("XINFO", "GROUPS", key)])[0])


def order(id: bytes) -> tuple[int, ...]:
    return tuple(map(int, id.split(b"-")))


class StreamReader(Reader[StreamSpan]):
    LENGTH = "XLEN"
    SPAN = StreamSpan

    def open(self, *, skip: int = 0) -> StreamSpan | None:
        length, size = self.measure()
        newest = self.client.call("XREVRANGE", self.bin.key, "+", "-", "COUNT", 1) if length > skip else None
        if not newest:
            return None
        span = StreamSpan(length, size, self._start(), newest[0][0].decode(), 0, length, mean=size)
        if not skip:
            return span
        # Only an id bounds a span, and Redis gives one only by walking there.
        from_the_end = skip < length - skip
        walk = self.walk(
            replace(span, count=skip + 1 if from_the_end else length - skip), backward=from_the_end
        )
        last = deque(walk, maxlen=1)
        return replace(span, count=length - skip, last=Item.of(last[0].value).id.decode()) if last else None

    def read(self, span: StreamSpan, count: int = BATCH, *, backward: bool = False) -> Page[StreamSpan]:
        wanted = min(fitting(span.size, count), span.count)
        ends = ("XREVRANGE", span.last, span.first) if backward else ("XRANGE", span.first, span.last)
        items = [
            Item(*each) for each in self.client.call(ends[0], self.bin.key, *ends[1:], "COUNT", wanted + 1)
        ]
        places = (
            max(0, span.length - 1 - span.before - at) if backward else span.before + at
            for at in range(wanted)
        )
        entries = [item.entry(place, span.length) for item, place in zip(items, places, strict=False)]
        values = [entry.value for entry in entries]

        def rest(visited: int, removed: int) -> StreamSpan | None:
            if visited >= min(span.count, len(items)):
                return None
            left = replace(
                span,
                count=span.count - visited,
                size=next_size(span, values),
                before=span.before + visited,
            )
            following = items[visited].id.decode()
            return replace(left, last=following) if backward else replace(left, first=following)

        def through(origin: StreamSpan, count: int, picks: Sequence[int]) -> StreamSpan:
            return replace(origin, count=count, last=items[picks[-1]].id.decode())

        return Page(values, entries.__getitem__, rest, through)

    def find(self, refs: Sequence[Ref], *, thorough: bool = True) -> dict[Ref, Entry]:
        """An id is exact, so there is nothing to search for."""
        at = {digest(entry.value): entry for entry in self._guesses(refs)}
        return {
            ref: at[ref.digest]._replace(index=ref.index, length=ref.length)
            for ref in refs
            if ref.digest in at
        }

    def _guesses(self, refs: Sequence[Ref]) -> Iterable[Entry]:
        return (item.entry(0, 1) for item in self._items([_id(ref) for ref in refs]) if item.fields)

    def _items(self, ids: Sequence[bytes]) -> list[Item]:
        replies = self.client.all([("XRANGE", self.bin.key, id, id) for id in ids])
        return [Item(id, reply[0][1] if reply else []) for id, reply in zip(ids, replies, strict=True)]

    def _start(self) -> str:
        return "-"

    def _groups(self) -> list[ConsumerGroup]:
        groups = read_groups(self.client, self.bin.key)
        return [group for group in groups if self.bin.group in (None, group.name)]


class UnreadReader(StreamReader):
    def _start(self) -> str:
        return next((f"({group.delivered.decode()}" for group in self._groups()), "-")


class PendingReader(StreamReader):
    """Reads pending entries group by group. Redis lists them in one direction only."""

    def open(self, *, skip: int = 0) -> StreamSpan | None:
        groups = [group for group in self._groups() if group.pending]
        if not groups:
            return None
        total, size = sum(group.pending for group in groups), self.measure()[1]
        ends = tuple(sorted((group.name, group.delivered.decode()) for group in groups))
        return StreamSpan(total, size, "-", ends[0][1], 0, total, ends[0][0], ends, size)

    def read(self, span: StreamSpan, count: int = BATCH, *, backward: bool = False) -> Page[StreamSpan]:
        wanted = min(fitting(span.size, count), span.count)
        ids = [
            each[0]
            for each in self.client.call(
                "XPENDING", self.bin.key, span.group, span.first, span.last, wanted + 1
            )
        ]
        items = (item._replace(group=span.group) for item in self._items(ids[:wanted]))
        entries = [item.entry(span.before + at, span.length) for at, item in enumerate(items)]
        ends = span.ends or sorted((group.name, span.last) for group in self._groups())
        later = [(name, last) for name, last in ends if name > span.group]
        size = next_size(span, [entry.value for entry in entries])

        def rest(visited: int, removed: int) -> StreamSpan | None:
            left = replace(span, count=span.count - visited, size=size, before=span.before + visited)
            if left.count and visited < len(ids):
                return replace(left, first=ids[visited].decode())
            return (
                replace(left, first="-", group=later[0][0], last=later[0][1])
                if left.count and later
                else None
            )

        values = [entry.value for entry in entries]
        return Page(
            values, entries.__getitem__, rest, lambda origin, count, picks: replace(origin, count=count)
        )

    def _guesses(self, refs: Sequence[Ref]) -> Iterable[Entry]:
        items = self._items([_id(ref) for ref in refs])
        for group in self._groups():
            pending = self.client.all(
                [("XPENDING", self.bin.key, group.name, item.id, item.id, 1) for item in items]
            )
            yield from (
                item._replace(group=group.name).entry(0, 1)
                for item, there in zip(items, pending, strict=True)
                if there
            )


def _id(ref: Ref) -> bytes:
    return (ref.score or "0").replace(".", "-").encode()
