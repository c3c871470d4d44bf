"""Finding a framework's job by its id, in a fixed number of round trips."""

from collections.abc import Iterator, Sequence
from typing import Any

from queues.broker.client import Client
from queues.broker.readers.bins import length_command
from queues.layouts import LAYOUTS
from queues.layouts.capabilities import FindsIds
from queues.model.change import Command
from queues.model.message import Entry
from queues.model.queue import Bin, Kind, Queue, State

MOST_RUNNING = 1000
REACH = 100_000
"""How far a list is searched from each end. Redis must walk there, in one command."""


def look_up(client: Client, queues: Sequence[Queue], id: bytes) -> Iterator[tuple[Queue, State, int, Entry]]:
    """Yields where a job stands, in queues whose elements are job ids."""
    places = [
        (queue, state, part, bin)
        for queue in queues
        for state, bins in queue.bins.items()
        for part, bin in enumerate(bins)
        if bin.kind in (Kind.LIST, Kind.ZSET)
    ]
    replies = client.each([command for _, state, _, bin in places for command in _asking(state, bin, id)])
    for at, (queue, state, part, _) in enumerate(places):
        if entry := _entry(id, *replies[3 * at : 3 * at + 3]):
            yield queue, state, part, entry


def _asking(state: State, bin: Bin, id: bytes) -> list[Command]:
    if bin.kind is Kind.LIST:
        return [
            length_command(bin),
            *(("LPOS", bin.key, id, "RANK", end, "MAXLEN", REACH) for end in (1, -1)),
        ]
    if state is State.ACTIVE:
        # A running job may be listed as ID:EXECUTION.
        return [length_command(bin), ("ZRANGE", bin.key, 0, MOST_RUNNING, "WITHSCORES"), length_command(bin)]
    return [length_command(bin), ("ZRANK", bin.key, id), ("ZSCORE", bin.key, id)]


def _entry(id: bytes, length: Any, one: Any, other: Any) -> Entry | None:
    if isinstance(one, list):
        running = (at for at, member in enumerate(one[::2]) if member.partition(b":")[0] == id)
        at = next(running, None)
        return None if at is None else Entry(one[2 * at], at, len(one) // 2, one[2 * at + 1].decode())
    index = next((each for each in (one, other) if isinstance(each, int)), None)
    if index is None or not isinstance(length, int):
        return None
    return Entry(id, index, max(length, index + 1), other.decode() if isinstance(other, bytes) else None)


def queues_having(client: Client, queues: Sequence[Queue], id: bytes) -> list[Queue]:
    """Of some queues of one layout whose elements are ids, those that may have that job."""
    if isinstance(layout := LAYOUTS[queues[0].layout], FindsIds):
        return layout.having(client, queues, id)
    keys = [layout.body_key(queue, queue.bins[queue.home][0], id) or b"" for queue in queues]
    found = client.each([("EXISTS", key) for key in keys])
    return [queue for queue, exists in zip(queues, found, strict=True) if exists == 1]
