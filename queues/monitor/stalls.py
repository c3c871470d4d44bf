"""For how long workers have taken nothing from a queue, and how long its next message has waited."""

from queues.layouts import layout_of
from queues.model.sample import QueueStats, Trend
from queues.monitor.own_moves import OwnEffect

STALL_POLLS = 10
"""Polls in which nothing leaves before a queue is stalled. A restart of its workers takes fewer."""


def is_stalled(stood: float, usual_pause: float, poll: float) -> bool:
    """Whether nothing has left for longer than this queue's workers usually take."""
    return stood >= max(STALL_POLLS * poll, min(2 * usual_pause, 300))


def seems_taken(stats: QueueStats, last: Trend, change: int, now: float, own: OwnEffect | None) -> bool:
    """Infers whether workers took a message, for a poll with no delta. `change` leaves out operations."""
    if own:
        return own.known and own.is_exact and not own.deferred and change < 0
    return change < 0 or bool(last.backlog and stats.heads and all(head.since == now for head in stats.heads))


def stalled_since(stats: QueueStats, last: Trend, now: float, taken: bool) -> float | None:
    if not stats.heads:
        return None
    earliest = min(head.since for head in stats.heads)
    if layout_of(stats).has_groups:
        return earliest
    if taken:
        return now
    return last.stalled_since or max(earliest, last.left_at or 0)


def oldest(stats: QueueStats, now: float, left_at: float | None) -> tuple[float | None, bool]:
    """The age of the next message, or of an older one that priorities keep back, and whether it is exact."""
    times = [head.time for head in stats.heads if head.time and head.time < now + 60]
    if stats.earliest and stats.earliest < min(times, default=now):
        return now - stats.earliest, False
    if times:
        return max(0, now - min(times)), True
    # With equal bodies a head can seem to stand while it moves, but then the backlog dips.
    stood = (max(0, head.seen - max(head.since, left_at or 0)) for head in stats.heads)
    return max(stood, default=None), False
