"""The copy that a requeue keeps of its dead letters, until they are accounted for or its undo lapses."""

from collections.abc import Sequence
from typing import NamedTuple

import msgpack

from queues.broker.client import Client
from queues.broker.keys import own_key
from queues.broker.readers.streams import Item
from queues.errors import CopyTooLarge
from queues.model.change import Command
from queues.model.keys import digest
from queues.model.message import Entry
from queues.model.queue import Bin, End, Kind
from queues.monitor.vitals import read_vitals

POLICY_COPY_KEPT = 86400
FULLEST = 0.9
"""A copy may fill Redis up to this share of `maxmemory`."""
SMALL = 0.01
"""A copy below this share is kept even on a fuller server, which a cache always is."""


class Copied(NamedTuple):
    """One dead letter as it was."""

    part: int
    value: bytes
    score: str | None


class Copy:
    """A list, in the order of requeueing. It holds a lone dead list's bodies, or else packed `Copied`."""

    def __init__(self, dead: Sequence[Bin], operation_id: str) -> None:
        self.bin = Bin(own_key(dead[0].key, operation_id, "copy"), Kind.LIST, End.LEFT)
        self.bare = len(dead) == 1 and dead[0].kind is Kind.LIST

    def write(self, part: int, entry: Entry) -> Command:
        value = entry.value if self.bare else msgpack.packb(Copied(part, entry.value, entry.score))
        return ("RPUSH", self.bin.key, value)

    def unpack(self, value: bytes) -> Copied:
        return Copied(0, value, None) if self.bare else Copied(*msgpack.unpackb(value))


def body_digest(bin: Bin, value: bytes) -> str:
    """The same for a dead letter and for the waiting message that it became."""
    return digest(repr(Item.of(value).fields).encode() if bin.kind is Kind.STREAM else value)


def check_room(client: Client, size: int, *, unattended: bool) -> None:
    """Refuses a copy that does not fit. A policy's small ones add up, and must fit unless Redis evicts."""
    vitals = read_vitals(client)
    if not (vitals and vitals.limit) or size <= FULLEST * vitals.limit - vitals.used:
        return
    if size > SMALL * vitals.limit or (unattended and vitals.policy == "noeviction"):
        raise CopyTooLarge(size, max(0, int(FULLEST * vitals.limit) - vitals.used))
