"""Noticing the messages that a restart, a failover, a flush or an eviction has taken from a queue."""

from queues.layouts import layout_of
from queues.model.queue import State
from queues.model.sample import Calls, Loss, LossCause, QueueStats

SHOWN_FOR = 600
"""Seconds for which a loss is shown."""
WORKERS_LINGER = 60
"""Seconds for which workers that have taken a message may take more, whether or not they finish any."""
LEAST_FALL = 5
"""Workers may take fewer than this between two polls, however slow they are."""

_SETTLED = (State.DEAD, State.PARKED)
"""No worker takes a message from these."""
_IN_A_KEY = (State.WAITING, State.DELAYED, *_SETTLED)
_LARGEST_BATCH = 100
"""Messages that a worker is assumed to take with one command, at most."""


def after_restart(before: QueueStats, after: QueueStats, now: float) -> Loss | None:
    """Returns the counts that fell across a restart or failover by more than workers can account for."""
    earlier, later = _counts(before), _counts(after)
    falls = {
        state: (count, later[state]) for state, count in earlier.items() if later.get(state, count) < count
    }
    records_wiped = any(falls[state][1] == 0 for state in (*_SETTLED, State.DONE) if state in falls)
    trend = before.trend
    workers_took_none = not (trend and (trend.working or now - (trend.left_at or 0) <= WORKERS_LINGER))
    falls.pop(State.DONE, None)
    if not (records_wiped or workers_took_none):
        falls = {state: fall for state, fall in falls.items() if state in _SETTLED or _is_steep(*fall)}
    return Loss(now, falls) if falls else None


def after_flush(before: QueueStats, after: QueueStats, now: float) -> Loss | None:
    """The flush may have been of another database, so a queue that still holds as much has lost nothing."""
    loss = after_restart(before, after, now)
    if loss is None or 2 * sum(_counts(after).values()) >= sum(_counts(before).values()):
        return None
    return Loss(now, loss.counts, LossCause.FLUSH)


def after_eviction(before: QueueStats, after: QueueStats, now: float, calls: Calls) -> Loss | None:
    """A cache evicts all the time, and takes a key whole. So only a fall that workers cannot explain counts.

    `calls` are those of all clients since `before`. A producer may have made the key anew meanwhile.
    """
    most_taken, later = _LARGEST_BATCH * (calls.pops + calls.trims + calls.removals), _counts(after)
    # A stream's active entries are in its own key. A framework's may go with a worker's record.
    states = (*_IN_A_KEY, State.ACTIVE) if layout_of(after).has_groups else _IN_A_KEY
    falls = {
        state: (count, later[state])
        for state, count in _counts(before).items()
        if state in states and 10 * later.get(state, count) <= count and count > most_taken
    }
    return Loss(now, falls, LossCause.EVICTION) if falls else None


def still_shown(before: QueueStats | None, now: float) -> Loss | None:
    loss = before.loss if before else None
    return loss if loss and now - loss.at < SHOWN_FOR else None


def _counts(stats: QueueStats) -> dict[State, int]:
    if stats.backlog_is_lower_bound:
        return {State.WAITING: stats.backlog or 0} | stats.counts
    return stats.counts


def _is_steep(before: int, after: int) -> bool:
    return before - after >= max(LEAST_FALL, before / 2)
