"""About how much memory each queue holds: its keys, and the data of its jobs."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean

from queues.broker.client import Client
from queues.broker.readers.bins import length_command
from queues.layouts import LAYOUTS
from queues.model.queue import Bin, Kind, Queue, State
from queues.model.sample import QueueStats

FULLEST = 100
SAMPLES = 5000
"""Of a list or a stream Redis samples whole nodes, so this covers most queues entirely."""
WEIGHED_JOBS = 2000
"""How many jobs one report weighs, shared among the states that hold any."""


def memory_by_queue(
    client: Client, queues: Sequence[Queue], queue_stats: Sequence[QueueStats]
) -> list[tuple[Queue, int]]:
    """Estimates the bytes of the queues that have the most messages, and returns the largest first."""
    known = {queue.id: queue for queue in queues}
    fullest = sorted(
        (each for each in queue_stats if each.id in known), key=lambda each: -sum(each.counts.values())
    )
    counts = {each.id: each.counts for each in fullest[:FULLEST]}
    # The states of a stream are all in one key.
    sizes = _key_sizes(client, list({key for id in counts for key in known[id].keys}))
    occupied = sum(bool(count) for each in counts.values() for count in each.values())
    weighed = min(200, WEIGHED_JOBS // max(occupied, 1))
    totals = [(known[id], _memory(client, known[id], counts[id], sizes, weighed)) for id in counts]
    return sorted(totals, key=lambda pair: -pair[1])


def _memory(
    client: Client, queue: Queue, counts: dict[State, int], sizes: dict[bytes, int | None], weighed: int
) -> int:
    shared = _shared_keys(queue)
    total = float(sum(sizes[key] or 0 for key in set(queue.keys) - shared))
    for state, bins in queue.bins.items():
        if not counts.get(state):
            continue
        if LAYOUTS[queue.layout].by_id:
            total += counts[state] * _mean_job(client, queue, bins, weighed)
        for bin in (bin for bin in bins if bin.key in shared):
            total += (sizes[bin.key] or 0) * min(1, counts[state] / max(1, client.call(*length_command(bin))))
    return round(total)


def _shared_keys(queue: Queue) -> set[bytes]:
    """Keys that also hold other queues' jobs. A queue counts for its share of each."""
    return {
        bin.key for bins in queue.bins.values() for bin in bins if bin.shared and bin.kind is not Kind.STREAM
    }


def _mean_job(client: Client, queue: Queue, bins: Sequence[Bin], weighed: int) -> float:
    """Returns a job's mean size, from jobs spread evenly along the bins, since large ones come together."""
    layout, sizes = LAYOUTS[queue.layout], []
    stored = [bin for bin in bins if bin.kind is not Kind.VIEW]
    lengths = client.all([length_command(bin) for bin in stored])
    step = max(1, ceil(sum(lengths) / max(1, weighed)))
    for bin, length in zip(stored, lengths, strict=True):
        read = "LRANGE" if bin.kind is Kind.LIST else "ZRANGE"
        found = client.all([(read, bin.key, at, at) for at in range(min(step, length) // 2, length, step)])
        sizes += layout.body_sizes(client, queue, bin, [each[0] for each in found if each])
    for bin in set(bins) - set(stored):
        sizes.append(layout.reader(client, queue, bin).measure()[1])
    return fmean(sizes) if sizes else 0


def _key_sizes(client: Client, keys: list[bytes]) -> dict[bytes, int | None]:
    """Asks for a few keys at a time, since Redis runs a pipeline without a break."""
    sizes = []
    for at in range(0, len(keys), 10):
        sizes += client.all([("MEMORY", "USAGE", key, "SAMPLES", SAMPLES) for key in keys[at : at + 10]])
    return dict(zip(keys, sizes, strict=True))
