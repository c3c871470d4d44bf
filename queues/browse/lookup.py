"""Finding a framework's job by its id, in a fixed number of round trips."""

from collections.abc import Iterator, Sequence

from queues.broker.client import Client
from queues.broker.readers.bins import length_command
from queues.layouts import LAYOUTS
from queues.model.change import Command
from queues.model.message import Entry
from queues.model.queue import Bin, Kind, Queue, State

REACH = 100_000
"""How far a list is searched from each end. Redis must walk there, in one command."""


def look_up(client: Client, queues: Sequence[Queue], text: str) -> Iterator[tuple[Queue, State, int, Entry]]:
    """The queues are of one layout, whose elements are ids."""
    id = text.strip().encode(errors="surrogatepass")
    places = [
        (queue, state, part, bin)
        for queue in LAYOUTS[queues[0].layout].having(client, queues, id)
        for state, bins in queue.bins.items()
        for part, bin in enumerate(bins)
        if bin.kind in (Kind.LIST, Kind.ZSET)
    ]
    replies = client.each([command for *_, bin in places for command in _asking(bin, id)])
    for at, (queue, state, part, _) in enumerate(places):
        length, one, other = replies[3 * at : 3 * at + 3]
        index = next((each for each in (one, other) if isinstance(each, int)), None)
        if index is not None and isinstance(length, int):
            score = other.decode() if isinstance(other, bytes) else None
            yield queue, state, part, Entry(id, index, max(length, index + 1), score)


def _asking(bin: Bin, id: bytes) -> list[Command]:
    if bin.kind is Kind.ZSET:
        return [length_command(bin), ("ZRANK", bin.key, id), ("ZSCORE", bin.key, id)]
    return [length_command(bin), *(("LPOS", bin.key, id, "RANK", end, "MAXLEN", REACH) for end in (1, -1))]
