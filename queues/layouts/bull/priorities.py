"""Bull keeps prioritized jobs in order at the head of its list, and their priorities in a sorted set."""

from collections.abc import Mapping

from queues.broker.client import Client
from queues.layouts.bullmq.keys import key_of
from queues.model.change import Command
from queues.model.queue import Queue

MOST_PASSED = 1_000_000
"""LINSERT walks the list from its tail. A batch that would pass more elements goes to the very front."""


def placings(
    client: Client, queue: Queue, line: bytes, ranks: Mapping[bytes, int]
) -> dict[bytes, list[Command]]:
    """Returns, for each id, the writes that put it behind the last job of its own or a higher priority."""
    if not ranks:
        return {}
    key, levels = key_of(queue, b"priority"), sorted(set(ranks.values()))
    length, *counts = client.all([("LLEN", line), *(("ZCOUNT", key, 0, level) for level in levels)])
    ahead = {level: min(count, length) for level, count in zip(levels, counts, strict=True)}
    lasts = client.all([("LINDEX", line, -count) for count in ahead.values()])
    behind = {level: last for level, last in zip(levels, lasts, strict=True) if ahead[level]}
    affordable = length * len(ranks) <= MOST_PASSED
    newest: dict[int, bytes] = {}
    writes: dict[bytes, list[Command]] = {}
    for id, rank in ranks.items():
        adjoining = [level for level in newest if level <= rank and ahead[level] == ahead[rank]]
        pivot = newest[max(adjoining)] if adjoining else behind.get(rank)
        newest[rank], writes[id] = id, [("ZADD", key, rank, id)]
        if pivot and affordable:
            # A worker may have taken the pivot. A copy at the head then stands in for it, so no id is lost.
            writes[id] += [
                ("RPUSH", line, pivot),
                ("LINSERT", line, "BEFORE", pivot, id),
                ("LTRIM", line, 0, -2),
            ]
        else:
            writes[id].append(("RPUSH", line, id))
    return writes
