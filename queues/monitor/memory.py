"""About how much memory each queue holds: its keys, and the data of its jobs."""

from collections.abc import Sequence
from statistics import fmean

from queues.broker.client import Client
from queues.layouts import LAYOUTS
from queues.model.queue import Bin, Kind, Queue, State
from queues.model.sample import Reading

FULLEST = 100
WEIGHED_JOBS = 2000
"""How many jobs one report weighs, shared among the states that hold any."""


def memory_by_queue(
    client: Client, queues: Sequence[Queue], readings: Sequence[Reading]
) -> list[tuple[Queue, int]]:
    """Of those with the most messages, largest first. Redis estimates each key from some of its elements."""
    known = {queue.id: queue for queue in queues}
    fullest = sorted(
        (each for each in readings if each.id in known), key=lambda each: -sum(each.counts.values())
    )
    counts = {each.id: each.counts for each in fullest[:FULLEST]}
    # The states of a stream are all in one key.
    keys = list({key for id in counts for key in known[id].keys})
    sizes = dict(
        zip(keys, client.all([("MEMORY", "USAGE", key, "SAMPLES", 200) for key in keys]), strict=True)
    )
    occupied = sum(bool(count) for each in counts.values() for count in each.values())
    weighed = min(200, WEIGHED_JOBS // max(occupied, 1))
    totals = [(known[id], _memory(client, known[id], counts[id], sizes, weighed)) for id in counts]
    return sorted(totals, key=lambda pair: -pair[1])


def _memory(
    client: Client, queue: Queue, counts: dict[State, int], sizes: dict[bytes, int | None], weighed: int
) -> int:
    total = float(sum(sizes[key] or 0 for key in set(queue.keys) - _shared_sets(queue)))
    for state, bins in queue.bins.items():
        if not counts.get(state):
            continue
        if LAYOUTS[queue.layout].by_id:
            total += counts[state] * _mean_job(client, queue, bins, weighed)
        for key in _shared_sets(queue).intersection(bin.key for bin in bins):
            total += (sizes[key] or 0) * min(1, counts[state] / max(1, client.call("ZCARD", key)))
    return round(total)


def _shared_sets(queue: Queue) -> set[bytes]:
    """Sorted sets that also hold other queues' jobs. A queue counts for its share of each."""
    return {bin.key for bins in queue.bins.values() for bin in bins if bin.shared and bin.kind is Kind.ZSET}


def _mean_job(client: Client, queue: Queue, bins: Sequence[Bin], weighed: int) -> float:
    layout, sizes = LAYOUTS[queue.layout], []
    for bin in bins:
        reader = layout.reader(client, queue, bin)
        if span := reader.open():
            sizes += layout.body_sizes(client, queue, bin, reader.read(span, max(1, weighed)).values)
    return fmean(sizes) if sizes else 0
