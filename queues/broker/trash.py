"""Where an operation keeps what it removes, until its undo has lapsed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgpack

from queues.broker.keys import own_key
from queues.model.change import Command, Guard
from queues.model.queue import Bin, End, Kind


class TrashBins(NamedTuple):
    bare: Bin
    """The messages as they were in their bin."""
    records: Bin
    """A list of records, oldest on the left."""

    @classmethod
    def of(cls, source: Bin, operation_id: str) -> "TrashBins":
        kind = Kind.LIST if source.keyed else source.kind
        bare = Bin(own_key(source.key, operation_id, "trash"), kind, source.head, source.scores)
        return cls(bare, Bin(own_key(source.key, operation_id, "records"), Kind.LIST, End.LEFT))


@dataclass(frozen=True)
class Recording:
    """How lua/apply.lua is to record what it removes."""

    key: bytes
    newest_first: bool
    neighbours: bool
    followers: bool
    """Where the head is unknown, the neighbours on the other side are needed too."""


@dataclass(frozen=True)
class Record:
    """A removed message, with what it takes to put it back. It is stored as an array in this order."""

    part: int
    value: bytes
    score: str | None
    neighbour: str | None
    """The digest of the list element that stood just ahead of it."""
    depth: int
    """How far from the head it stood when the operation began."""
    dumps: Sequence[tuple[bytes, int, bytes]] = ()
    """A job's own keys: name, milliseconds to live or 0, and DUMP."""
    restore: Sequence[Command] = ()
    guards: Sequence[Guard] = ()
    follower: str | None = None
    """The digest of the element just behind it, if the head was unknown."""
    from_tail: int | None = None
    expanded: int = 0
    """The bytes of its larger keys, before DUMP compressed them. Each stands as a fourth item of its dump."""

    @classmethod
    def unpack(cls, packed: bytes) -> "Record":
        fields = msgpack.unpackb(packed, raw=True, use_list=False)
        part, value, score, neighbour, depth, dumps, restore = fields[:7]
        guards, follower, from_tail = fields[7:] or ((), False, False)
        return cls(
            part,
            value,
            _text(score),
            _text(neighbour),
            depth,
            [dump[:3] for dump in dumps],
            list(map(unpacked_command, restore)),
            list(map(_guard, guards)),
            _text(follower),
            None if from_tail is False else from_tail,
            sum(size for dump in dumps for size in dump[3:]),
        )

    def mirrored(self) -> "Record":
        """Returns the record as it would have been made with the head at the other end."""
        return replace(self, neighbour=self.follower, depth=self.from_tail or 0)


def unpacked_command(parts: Sequence[Any]) -> Command:
    return (parts[0].decode(), *parts[1:])


def _text(value: bytes | bool) -> str | None:
    return value.decode() if isinstance(value, bytes) else None


def _guard(fields: dict[bytes, Any]) -> Guard:
    expect = None if fields[b"expect"] is False else fields[b"expect"]
    return Guard(unpacked_command(fields[b"command"]), expect, fields[b"reason"].decode())
