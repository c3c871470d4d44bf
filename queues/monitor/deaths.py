"""Counting one queue's new dead letters."""

from collections import deque

from queues.layouts import layout_of
from queues.model.queue import State
from queues.model.sample import Deaths, Delta, QueueStats
from queues.monitor.death_pace import follow_pace
from queues.monitor.flow import LEAST_POLLS, RECENT, SLICE
from queues.monitor.own_moves import OwnEffect
from queues.monitor.repeat_deaths import PendingDeaths

NEW_FOR = 600
"""Seconds for which a dead letter counts as new."""


class DeathCount:
    __slots__ = (
        "_arrived",
        "_began",
        "_count",
        "_pending",
        "_poll",
        "_recent",
        "_touched_at",
        "_uncounted",
        "_unexplained",
        "_watched_before",
    )

    def __init__(self, poll: float, now: float, before: QueueStats | None) -> None:
        self._poll, self._began = poll, now
        self._watched_before = bool(before and before.deaths and before.deaths.rate is not None)
        self._count = before.counts.get(State.DEAD) if before else None
        self._recent: deque[tuple[float, int]] | None = None
        self._pending: PendingDeaths | None = None
        """It is set only while a policy is at work on the queue."""
        self._touched_at = 0.0
        self._uncounted = False
        """Whether the queue may have had dead letters that could not be counted."""
        self._unexplained = 0
        """While an operation runs, the growth that it does not explain and that has not been reported yet."""
        self._arrived = 0
        """While an operation runs, the arrivals that have been counted and not been reported yet."""

    @property
    def undecided(self) -> bool:
        return self._pending is not None

    def follow(
        self,
        stats: QueueStats,
        last: Deaths | None,
        now: float,
        own: OwnEffect | None,
        appeared: bool,
        returned: int | None = None,
    ) -> Deaths | None:
        """Returns the new dead letters as of this poll.

        `appeared` says that dead letters which are counted for the first time were not there before.
        `returned` is how many a policy has recognised as its own since the last poll, if one is at work.
        """
        if (dead := stats.counts.get(State.DEAD)) is None:
            self._uncounted |= bool(stats.error) or not layout_of(stats).hand_made
            if own and self._count is not None and not own.deferred:
                # The next count is compared with what the operation's moves would have left.
                expected = self._count + own.net(State.DEAD) - self._unexplained
                self._count, self._unexplained = expected if own.known else None, 0
                self._touched_at, self._uncounted = now, True
            return last
        if self._count is None and appeared and not self._uncounted:
            self._count = 0
        fresh, self._count = self._fresh(stats, dead, now, own), dead
        new, last_at = (last.new, last.last_at) if last else (0, None)
        if fresh:
            self._recent = self._recent or deque()
            self._recent.append((now, fresh))
        if fresh := self._without_repeats(fresh, returned, now):
            new, last_at = new + fresh, now
        new = min(dead, new) if last_at is not None and now - last_at < NEW_FOR else 0
        pace = last.pace if last else None
        if pace or fresh:
            watched = self._watched_before or now - self._began >= NEW_FOR
            pace = follow_pace(pace, fresh, now, stats.trend.flow if stats.trend else None, watched)
        return Deaths(new, last_at if new else None, self._rate(now), pace)

    def _without_repeats(self, died: int, returned: int | None, now: float) -> int:
        if returned is None and self._pending is None:
            return died
        pending = self._pending or PendingDeaths(self._poll)
        new = pending.release(died, returned or 0, now)
        self._pending = pending if returned is not None or pending.undecided else None
        return new

    def _fresh(self, stats: QueueStats, dead: int, now: float, own: OwnEffect | None) -> int:
        """Counts the messages that have died since the last poll."""
        change = 0 if self._count is None else dead - self._count
        delta = stats.dead_delta
        if own:
            return self._fresh_beside_operation(change, delta, now, own)
        self._unexplained = self._arrived = 0
        # An operation moves the elements from which arrivals are counted.
        if delta and (delta.leads or now - delta.seconds >= self._touched_at):
            return max(0, change, delta.arrived)
        return max(0, change)

    def _fresh_beside_operation(self, change: int, delta: Delta | None, now: float, own: OwnEffect) -> int:
        self._touched_at = now
        self._unexplained += change - own.net(State.DEAD)
        self._arrived += delta.arrived if delta else 0
        if own.deferred:
            return 0
        if not own.known:
            self._unexplained = 0
        # The count of a running operation may be off by as much as it moves in one poll.
        doubt = own.added[State.DEAD] + own.removed[State.DEAD] + 2 if own.running else 0
        fresh = max(0, self._unexplained - doubt)
        if delta and delta.leads:
            fresh = min(fresh, self._arrived)
        self._unexplained, self._arrived = self._unexplained - fresh, self._arrived - fresh
        return fresh

    def _rate(self, now: float) -> float | None:
        seconds = min(now - self._began, RECENT * SLICE * self._poll)
        while self._recent and self._recent[0][0] <= now - RECENT * SLICE * self._poll:
            self._recent.popleft()
        if seconds < (LEAST_POLLS - 0.5) * self._poll:
            return None
        return round(sum(count for _, count in self._recent) * 60 / seconds, 1) if self._recent else 0
