"""Noticing the messages that a restart, a failover, a flush or an eviction has taken from a queue."""

from queues.model.queue import State
from queues.model.sample import Loss, QueueStats

SHOWN_FOR = 600
"""Seconds for which a loss is shown."""
WORKERS_LINGER = 60
"""Seconds for which workers that have taken a message may take more, whether or not they finish any."""
LEAST_FALL = 5
"""Workers may take fewer than this between two polls, however slow they are."""

_SETTLED = (State.DEAD, State.PARKED)
"""No worker takes a message from these."""


def after_restart(before: QueueStats, after: QueueStats, now: float) -> Loss | None:
    """Returns the counts that fell across a restart or failover by more than workers can account for."""
    earlier, later = _counts(before), _counts(after)
    falls = {
        state: (count, later[state]) for state, count in earlier.items() if later.get(state, count) < count
    }
    records_wiped = any(falls[state][1] == 0 for state in (*_SETTLED, State.DONE) if state in falls)
    falls.pop(State.DONE, None)
    if not (records_wiped or _workers_took_none(before, now)):
        falls = {state: fall for state, fall in falls.items() if state in _SETTLED or _is_steep(*fall)}
    return Loss(now, falls) if falls else None


def after_flush(before: QueueStats, after: QueueStats, now: float) -> Loss | None:
    """The flush may have been of another database, so a queue that still holds as much has lost nothing."""
    loss = after_restart(before, after, now)
    if loss is None or 2 * sum(_counts(after).values()) >= sum(_counts(before).values()):
        return None
    return Loss(now, loss.counts, flushed=True)


def after_eviction(before: QueueStats, after: QueueStats, now: float, pops: int) -> Loss | None:
    """A cache evicts all the time, and takes a key whole. So only a state that nothing else emptied counts.

    `pops` is how often any client has popped from a list meanwhile.
    """
    earlier, later = _counts(before), _counts(after)
    emptied = {state: (count, 0) for state, count in earlier.items() if count and later.get(state) == 0}
    if any(count > earlier.get(state, count) for state, count in later.items()):
        return None
    records_wiped = emptied.pop(State.DONE, None) is not None
    line_was_still = _workers_took_none(before, now) and pops < earlier.get(State.WAITING, 0)
    if not records_wiped:
        lost = (*_SETTLED, State.WAITING) if line_was_still else _SETTLED
        emptied = {state: fall for state, fall in emptied.items() if state in lost and _is_steep(*fall)}
    return Loss(now, emptied, evicted=True) if emptied else None


def still_shown(before: QueueStats | None, now: float) -> Loss | None:
    loss = before.loss if before else None
    return loss if loss and now - loss.at < SHOWN_FOR else None


def _counts(stats: QueueStats) -> dict[State, int]:
    if stats.backlog_is_lower_bound:
        return {State.WAITING: stats.backlog or 0} | stats.counts
    return stats.counts


def _workers_took_none(stats: QueueStats, now: float) -> bool:
    trend = stats.trend
    return not (trend and (trend.working or now - (trend.left_at or 0) <= WORKERS_LINGER))


def _is_steep(before: int, after: int) -> bool:
    return before - after >= max(LEAST_FALL, before / 2)
