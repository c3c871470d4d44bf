"""Following one queue's backlog from poll to poll."""

from math import ceil, inf, sqrt
from typing import NamedTuple

from queues.layouts import layout_of
from queues.model.queue import State
from queues.model.sample import Delta, Flow, QueueStats, Rise, SeenCap, Trend
from queues.monitor import stalls
from queues.monitor.evidence import Cap
from queues.monitor.flow import KEPT, RECENT, SLICE, Meter, Streak
from queues.monitor.minima import BEYOND_CHANCE, Growth, Minima
from queues.monitor.own_moves import OwnEffect
from queues.monitor.stalls import STALL_POLLS, is_stalled

LEAST_RISE = 5
STEADY = 0.05
"""In and out are level if they differ by less than this share, unless the backlog shows the difference."""
RISE_SETTLES = 60
"""For so many polls the start of a rise is estimated again. After that it is fixed."""


class _Step(NamedTuple):
    """What happened to a backlog between two polls."""

    change: int
    adjustment: int
    """The part of the change that qdeck's operations, or a trim, made."""
    delta: Delta | None
    taken: bool
    """Workers took a message."""
    capped: bool


class _Stall(NamedTuple):
    since: float | None
    seconds: float
    usual_pause: float
    ended: bool
    """Whether workers have taken a message again since the last poll."""


class TrendTracker:
    __slots__ = (
        "_active",
        "_deferred",
        "_done",
        "_dropped_at",
        "_meter",
        "_poll",
        "_rates",
        "_resumed_at",
        "_streak",
        "_touched_at",
        "_unexplained",
        "_was_working",
        "_workers",
        "growth",
        "trend",
    )

    def __init__(self, poll: float, trend: Trend | None) -> None:
        self._poll, self._rates, self._meter = poll, Minima(3 * poll), Meter(poll)
        self.trend = trend
        """The latest trend. It is kept through polls at which the queue cannot be counted."""
        self.growth: dict[float, Minima] = {}
        self._deferred: int | None = None
        """The backlog's change that has been put down to an operation whose count is yet to come."""
        self._touched_at = self._dropped_at = self._resumed_at = 0.0
        self._was_working, self._unexplained = bool(trend and trend.working), 0
        """Whether workers were at work before an operation, and how many more have left than it removed."""
        self._streak = Streak()
        self._active: int | None = None
        self._done: int | None = None
        self._workers: int | None = None
        """The counts of active messages, finished jobs and workers at the last poll."""

    def follow(
        self, stats: QueueStats, backlog: int, now: float, own: OwnEffect | None, cap: Cap | None
    ) -> Trend:
        last = self.trend or Trend(backlog)
        step = self._step(stats, last, backlog - last.backlog, now, own, cap)
        adjustment = last.shift + step.adjustment
        self._record(step.delta, backlog - adjustment, now)
        stall = _stall(stats, last, step.taken, now)
        worked_at, unrecorded_at = self._signs_of_work(stats, last, step, now, own)
        slope = self._rates.rate()
        rise = self._current_rise(last, stall, backlog, slope, now)
        flow = self._flow(stall, rise, now) or (last.flow if own else None)
        left_at = now if step.taken else last.left_at
        oldest, exact = stalls.oldest(stats, now, left_at)
        recent = RECENT * SLICE * self._poll
        self.trend = Trend(
            backlog=backlog,
            shift=adjustment,
            rate=slope if step.capped or flow is None else _net_rate(flow, slope),
            oldest=oldest,
            oldest_exact=exact,
            stalled=max(0, stall.seconds),
            stalled_since=stall.since,
            left_at=left_at,
            worked_at=worked_at,
            working=worked_at is not None and now - worked_at <= max(recent, 2 * stall.usual_pause),
            unrecorded_at=None if stats.workers else unrecorded_at,
            usual_pause=stall.usual_pause if stall.usual_pause >= self._poll else 0,
            measured=step.delta.exact if step.delta else last.measured,
            flow=flow,
            rise=rise,
            capped=step.capped or now - self._dropped_at < recent,
            seen_cap=_cap_shown(stats, step, now) or last.seen_cap,
            held=self._held(stats, now, oldest or 0),
            overdue_for=_overdue_for(stats, now),
        )
        return self.trend

    def _step(
        self, stats: QueueStats, last: Trend, change: int, now: float, own: OwnEffect | None, cap: Cap | None
    ) -> _Step:
        adjustment, delta = self._without_own(stats, change, now, own)
        if delta and delta.dropped:
            # What was dropped unread would have been backlog.
            adjustment, self._dropped_at = adjustment - delta.dropped, now
        capped = bool(cap) or (last.capped and not change and not layout_of(stats).has_groups)
        stood_at_its_cap = capped and last.capped and is_stalled(last.stalled, 0, self._poll)
        if delta and (cap is Cap.REACHED or stood_at_its_cap):
            # What leaves may all be trimmed.
            delta = delta._replace(left=0, exact=False, taken=False)
        if delta:
            taken = delta.taken
        else:
            taken = bool(self.trend) and stalls.seems_taken(stats, last, change - adjustment, now, own)
        return _Step(change, adjustment, delta, taken, capped)

    def _record(self, delta: Delta | None, level: int, now: float) -> None:
        """`level` is the backlog as it would be without qdeck's operations."""
        if delta:
            self._meter.add(now, delta)
        self._streak = self._streak.after(delta, self._poll)
        for minima in (self._rates, *self.growth.values()):
            minima.add(now, level)

    def _signs_of_work(
        self, stats: QueueStats, last: Trend, step: _Step, now: float, own: OwnEffect | None
    ) -> tuple[float | None, float | None]:
        """When a message was last finished, and when one was last begun with no worker on record."""
        active = stats.counts.get(State.ACTIVE)
        more_held = 0 if own or active is None or self._active is None else active - self._active
        finished = 0 if own else self._finished(stats)
        worked = finished > 0 or _finished_any(step, more_held)
        # A worker that is shutting down leaves the record before it finishes what it holds.
        began = step.taken or (finished > 0 and finished + more_held > 0)
        unrecorded = began and stats.workers == self._workers == 0
        self._active, self._done, self._workers = active, stats.counts.get(State.DONE), stats.workers
        return now if worked else last.worked_at, now if unrecorded else last.unrecorded_at

    def _current_rise(
        self, last: Trend, stall: _Stall, backlog: int, slope: float | None, now: float
    ) -> Rise | None:
        before = last.rise
        if stall.ended and is_stalled(last.stalled, last.usual_pause, self._poll):
            # What was measured while workers were away says nothing of them now.
            self._resumed_at, self._streak, before = now, Streak(), None
        if rise := self._rise(before, last.flow, backlog, slope, now):
            return rise
        if backlog and self._streak.is_flood(self._poll, stall.usual_pause):
            return self._meter.rise(now, now - self._streak.seconds)
        return None

    def _flow(self, stall: _Stall, rise: Rise | None, now: float) -> Flow | None:
        """Returns the flow since the latest change: a stall, its end, or the start of a rise."""
        stalled = is_stalled(stall.seconds, stall.usual_pause, self._poll)
        since = now - stall.seconds if stalled else self._resumed_at
        return self._meter.flow(now, max(since, rise.since + SLICE * self._poll if rise else 0))

    def _finished(self, stats: QueueStats) -> int:
        """Counts the jobs finished since the last poll. They show work in a queue that is always empty."""
        done = stats.counts.get(State.DONE)
        # A stream's count is that of all its entries, read or not.
        return 0 if layout_of(stats).has_groups or done is None or self._done is None else done - self._done

    def _without_own(
        self, stats: QueueStats, change: int, now: float, own: OwnEffect | None
    ) -> tuple[int, Delta | None]:
        """Returns the part of the change that operations made, and the delta without their moves."""
        delta, deferred = stats.delta, self._deferred
        if own is None:
            self._deferred, self._unexplained = None, 0
            self._was_working = bool(self.trend and self.trend.working)
            return 0, delta if delta and now - delta.seconds >= self._touched_at else None
        self._touched_at = now
        if own.deferred:
            self._deferred = (deferred or 0) + change
            return change, None
        self._deferred = None
        if not (own.known and _counts_apply(stats, own)):
            return change, None
        net = own.net(State.WAITING)
        if delta is None or deferred is not None or own.is_exact:
            return net - (deferred or 0), None
        # Taking messages from a line, or adding some at its front, moves the elements that are watched.
        if own.front or own.removed[State.WAITING]:
            taken = self._seems_worked_on(net, change)
            traffic = change - net if taken else max(0, change - net)
            return net, Delta.at_least(delta.seconds, traffic, taken=taken)
        arrived = delta.arrived - (0 if delta.by_counter else net)
        return net, delta._replace(arrived=arrived, left=arrived - change + net, dropped=0)

    def _seems_worked_on(self, net: int, change: int) -> bool:
        """Workers cannot be seen while an operation moves the head. Those that were at work count as such.

        Others show once more has left than the lag of the operation's count can explain.
        """
        lag = abs(net) + 2
        unexplained = self._unexplained + net - change
        self._unexplained = max(-lag, min(lag, unexplained))
        return self._was_working or unexplained > lag

    def _rise(
        self, last: Rise | None, flow: Flow | None, backlog: int, rate: float | None, now: float
    ) -> Rise | None:
        """Returns the rise that goes on or begins now. `last` is the one of the poll before."""
        polls_working = (now - self._resumed_at) / self._poll
        if not backlog or polls_working < 2 * SLICE:
            return None
        if last and rate is None:
            return last
        sustained = self._is_sustained(flow, backlog)
        if not (last or sustained or (rate and rate > 0)):
            return None
        age = (now - last.since) / self._poll if last else inf
        gain, traffic = self._meter.net(now, ceil(min(RECENT * SLICE, polls_working - SLICE, age)))
        drains = gain < -BEYOND_CHANCE * sqrt(max(0, traffic))
        # A sustained rise may pause, unless workers have only just come back.
        may_pause = sustained and polls_working >= RISE_SETTLES
        if drains or (gain <= 0 and not may_pause):
            return None
        if last is None:
            return self._meter.rise(now) if sustained or self._is_beyond_chance(now) else None
        if age > RISE_SETTLES:
            return last
        found = self._meter.rise(now, last.since)
        # After a restart the meter no longer reaches back to the time before the rise.
        return found if found.before else last

    def _is_sustained(self, flow: Flow | None, backlog: int) -> bool:
        """Tells whether the backlog grows over the window of any alert rule that the meter also covers."""
        traffic = flow.inflow + flow.outflow if flow and not flow.lower_bound else None
        return any(
            minima.growth(backlog, traffic) is Growth.YES
            for window, minima in self.growth.items()
            if window <= KEPT * SLICE * self._poll
        )

    def _is_beyond_chance(self, now: float) -> bool:
        """Tells whether the recent gain is too large, or too even, to come from random traffic."""
        gain, traffic = self._meter.net(now, 2 * RECENT * SLICE)
        return gain >= LEAST_RISE and (gain >= BEYOND_CHANCE * sqrt(max(0, traffic)) or self._rates.even())

    def _held(self, stats: QueueStats, now: float, wait: float) -> float | None:
        if (head := stats.held) is None:
            return 0 if stats.counts.get(State.ACTIVE) == 0 else None
        held = head.seen - head.since
        if head.time and held >= STALL_POLLS * self._poll:
            # Nobody saw when it was taken. It is likely to have waited as long as the next one has.
            return max(held, now - head.time - wait)
        return held


def _stall(stats: QueueStats, last: Trend, taken: bool, now: float) -> _Stall:
    since = stalls.stalled_since(stats, last, now, taken)
    seconds = max((head.seen - (since or now) for head in stats.heads), default=0)
    ended = taken and seconds <= last.stalled
    usual_pause = max(last.stalled, 0.9 * last.usual_pause) if ended else last.usual_pause
    return _Stall(since, seconds, usual_pause, ended)


def _cap_shown(stats: QueueStats, step: _Step, now: float) -> SeenCap | None:
    """A deletion also drops a stream's unread entries, but seldom just as others take their places."""
    arrived, dropped = (step.delta.arrived, step.delta.dropped) if step.delta else (0, 0)
    pushed_out = arrived and (dropped > 1 or dropped == arrived)
    length = stats.counts.get(State.DONE, stats.backlog)
    return SeenCap(length, now) if length and (step.capped or pushed_out) else None


def _finished_any(step: _Step, more_held: int) -> bool:
    """Tells whether workers have finished any message. One that they still hold does not count."""
    if step.taken:
        return max(1, step.delta.left if step.delta else -step.change) > more_held
    # A message that is given back is no longer held either.
    return more_held < 0 and step.change <= 0


def _net_rate(flow: Flow, slope: float | None) -> float:
    """Returns in less out, or 0 if the two are level. That difference is exact even for lower bounds."""
    net = round(flow.inflow - flow.outflow, 1)
    shows = slope is not None and slope * net > 0
    return net if shows or abs(net) > STEADY * max(flow.inflow, flow.outflow) else 0


def _counts_apply(stats: QueueStats, own: OwnEffect) -> bool:
    """Whether each message that was moved changed the backlog by one, or not at all."""
    touched = own.added.keys() | own.removed.keys()
    if layout_of(stats).has_groups:
        return touched <= {State.WAITING, State.DEAD} and not stats.backlog_is_lower_bound
    return State.WAITING in stats.counts


def _overdue_for(stats: QueueStats, now: float) -> float | None:
    if stats.due_since is not None:
        return max(0, now - stats.due_since)
    return 0 if stats.counts.get(State.DELAYED) == 0 else None
