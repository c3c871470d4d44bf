"""Parked lists: qdeck's own keys, in which waiting messages are set aside until an operator returns them.

A key's name says which waiting list it is for, so discovery finds it again whatever the store has lost.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from queues.broker.client import Client
from queues.broker.keys import own_key
from queues.layouts import LAYOUTS
from queues.layouts.shared.shapes import PLAIN, is_of_one_key
from queues.model.keys import OWN_PREFIX
from queues.model.queue import Bin, DiscoveredKey, End, Kind, Queue, State

PARKED = "parked"
"""What the discovered key of a parked list has in place of a layout."""

Line = tuple[str, bytes]
"""A layout, and the key of a waiting list."""

_NAME = re.compile(re.escape(OWN_PREFIX) + rb"\{\d+\}:parked:([a-z]+):(.+)", re.DOTALL)


def is_parked(key: bytes) -> bool:
    return key.startswith(OWN_PREFIX) and bool(_NAME.fullmatch(key))


def lines_of(keys: Iterable[bytes]) -> set[Line]:
    """Returns the waiting lists that some parked lists belong to."""
    return {(found[1].decode(), found[2]) for found in map(_NAME.fullmatch, keys) if found}


def bins_of(queue: Queue) -> tuple[Bin, ...]:
    """Returns a parked list for each waiting list, so that a job returns with its priority."""
    return tuple(
        Bin(own_key(line.key, PARKED, f"{queue.layout}:") + line.key, Kind.LIST, End.LEFT)
        for line in queue.bins[State.WAITING]
    )


def discovered_key(key: bytes) -> DiscoveredKey:
    return DiscoveredKey(PARKED, key, Kind.LIST.value)


def has_any(queue: Queue, lines: Collection[Line]) -> bool:
    return any((queue.layout, bin.key) in lines for bin in queue.bins.get(State.WAITING, ()))


def with_parked(queue: Queue, lines: Collection[Line]) -> Queue:
    if not (lines and has_any(queue, lines)):
        return queue
    return replace(queue, bins=queue.bins | {State.PARKED: bins_of(queue)})


def keeping(
    keys: Sequence[bytes], queues: Sequence[Queue], discovered_keys: Collection[DiscoveredKey]
) -> list[DiscoveredKey]:
    """Returns what to remember of parked lists and their queues, whose own keys may all have gone."""
    if not keys:
        return []
    lines = lines_of(keys)
    mains = {key for layout, key in lines if layout in LAYOUTS and LAYOUTS[layout].bare}
    owners = (queue for queue in queues if has_any(queue, lines))
    names = {(queue.layout, queue.prefix + b"\0" + queue.stem) for queue in owners}
    names |= {(PLAIN, key) for key in mains}
    known = [each for each in discovered_keys if (each.layout, each.key) in names]
    lost = mains - {each.key for each in known if is_of_one_key(each)}
    return [
        *map(discovered_key, keys),
        *known,
        *(DiscoveredKey(PLAIN, key, Kind.LIST.value) for key in sorted(lost)),
    ]


def existing(client: Client, queues: Sequence[Queue]) -> list[DiscoveredKey]:
    """Finds the parked lists of known queues, on a server whose keys are never scanned."""
    keys = [bin.key for queue in queues if State.WAITING in queue.bins for bin in bins_of(queue)]
    replies = client.each([("EXISTS", key) for key in keys])
    return [discovered_key(key) for key, exists in zip(keys, replies, strict=True) if exists == 1]
