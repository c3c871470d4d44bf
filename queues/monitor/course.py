"""Following one queue's backlog from look to look."""

from math import ceil, inf, sqrt

from queues.layouts import layout_of
from queues.model.queue import State
from queues.model.sample import Flow, Movement, Reading, Rise, Trend
from queues.monitor import stalls
from queues.monitor.evidence import Cap
from queues.monitor.flow import KEPT, RECENT, SLICE, Meter, Streak
from queues.monitor.own_moves import Own
from queues.monitor.stalls import STALL_POLLS, is_stalled
from queues.monitor.trend import BEYOND_CHANCE, Floors, Growth

LEAST_RISE = 5
STEADY = 0.05
"""In and out are level if they differ by less than this share, unless the backlog shows the difference."""
RISE_SETTLES = 60
"""Polls for which the start of a rise is still worked out anew."""


class Course:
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
        "_workers",
        "growth",
        "trend",
    )

    def __init__(self, poll: float, trend: Trend | None) -> None:
        self._poll, self._rates, self._meter = poll, Floors(3 * poll), Meter(poll)
        self.trend = trend
        """The last that there was. It outlives looks at which the queue cannot be counted."""
        self.growth: dict[float, Floors] = {}
        self._deferred: int | None = None
        """The backlog's change that has been put down to an operation whose count is yet to come."""
        self._touched_at = self._dropped_at = self._resumed_at = 0.0
        self._streak = Streak()
        self._active: int | None = None
        self._done: int | None = None
        self._workers: int | None = None
        """The counts of active messages, finished jobs and workers at the last look."""

    def follow(self, reading: Reading, backlog: int, now: float, own: Own | None, cap: Cap | None) -> Trend:
        last = self.trend or Trend(backlog)
        change = backlog - last.backlog
        shift, moved = self._without_own(reading, change, now, own)
        if moved and moved.dropped:
            # What was dropped unread would have been backlog.
            shift, self._dropped_at = shift - moved.dropped, now
        capped = bool(cap) or (last.capped and not change and not layout_of(reading).has_groups)
        if (
            moved
            and capped
            and (cap is Cap.REACHED or (last.capped and is_stalled(last.stalled, 0, self._poll)))
        ):
            # What leaves may all be trimmed.
            moved = moved._replace(left=0, exact=False, taken=False)
        shift += last.shift
        if moved:
            self._meter.add(now, moved)
        self._streak = self._streak.after(moved)
        self._rates.add(now, backlog - shift)
        for floors in self.growth.values():
            floors.add(now, backlog - shift)

        taken = moved.taken if moved else False
        if self.trend and not moved:
            taken = stalls.seems_taken(reading, last, change - shift + last.shift, now, own)
        stalled_since = stalls.stalled_since(reading, last, now, taken)
        stalled = max((head.seen - (stalled_since or now) for head in reading.heads), default=0)
        went_on = taken and stalled <= last.stalled
        pause = max(last.stalled, 0.9 * last.usual_pause) if went_on else last.usual_pause
        left_at = now if taken else last.left_at
        oldest, exact = stalls.oldest(reading, now, left_at)

        active = reading.counts.get(State.ACTIVE)
        more_held = 0 if own or active is None or self._active is None else active - self._active
        finished = 0 if own else self._finished(reading)
        worked = finished > 0 or _let_go(moved, taken, change, more_held)
        worked_at = now if worked else last.worked_at
        # A worker that is shutting down leaves the record before it finishes what it holds.
        began = taken or (finished > 0 and finished + more_held > 0)
        unrecorded_at = now if began and reading.workers == self._workers == 0 else last.unrecorded_at
        self._active, self._done, self._workers = active, reading.counts.get(State.DONE), reading.workers

        slope, rise = self._rates.rate(), last.rise
        if went_on and is_stalled(last.stalled, last.usual_pause, self._poll):
            # What was measured while workers were away says nothing of them now.
            self._resumed_at, self._streak, rise = now, Streak(), None
        rise = self._rise(rise, last.flow, backlog, slope, now)
        if rise is None and backlog and self._streak.is_flood(self._poll, pause):
            rise = self._meter.rise(now, now - self._streak.seconds)
        since = now - stalled if is_stalled(stalled, pause, self._poll) else self._resumed_at
        flow = self._meter.flow(now, max(since, rise.since + SLICE * self._poll if rise else 0))
        flow = flow or (last.flow if own else None)
        self.trend = Trend(
            backlog=backlog,
            shift=shift,
            rate=slope if capped or flow is None else _net_rate(flow, slope),
            oldest=oldest,
            oldest_exact=exact,
            stalled=max(0, stalled),
            stalled_since=stalled_since,
            left_at=left_at,
            worked_at=worked_at,
            working=worked_at is not None and now - worked_at <= max(RECENT * SLICE * self._poll, 2 * pause),
            unrecorded_at=unrecorded_at if not reading.workers else None,
            usual_pause=pause if pause >= self._poll else 0,
            measured=moved.exact if moved else last.measured,
            flow=flow,
            rise=rise,
            capped=capped or now - self._dropped_at < RECENT * SLICE * self._poll,
            held=self._held(reading, now, oldest or 0),
            overdue_for=_overdue_for(reading, now),
        )
        return self.trend

    def _finished(self, reading: Reading) -> int:
        """Work shows in a framework's finished jobs, although its queue is empty at each look."""
        done = reading.counts.get(State.DONE)
        # A stream's count is that of all its entries, read or not.
        return 0 if layout_of(reading).has_groups or done is None or self._done is None else done - self._done

    def _without_own(
        self, reading: Reading, change: int, now: float, own: Own | None
    ) -> tuple[int, Movement | None]:
        """The part of the change that was an operation's doing, and the movement that was not."""
        moved, deferred = reading.movement, self._deferred
        if own is None:
            self._deferred = None
            return 0, moved if moved and now - moved.seconds >= self._touched_at else None
        self._touched_at = now
        if own.deferred:
            self._deferred = (deferred or 0) + change
            return change, None
        self._deferred = None
        if not (own.known and _counts_apply(reading, own)):
            return change, None
        net = own.net(State.WAITING)
        if moved is None or deferred is not None or not own.running:
            return net - (deferred or 0), None
        # Taking messages from a line, or adding some at its front, moves the elements that are watched.
        if own.front or own.removed[State.WAITING]:
            # Workers cannot be seen beside it, so only a stall that had begun before goes on.
            taken = (
                not (self.trend and is_stalled(self.trend.stalled, 0, self._poll))
                or net - change > abs(net) + 2
            )
            return net, Movement.at_least(moved.seconds, change - net, taken=taken)
        arrived = moved.arrived - (0 if moved.by_counter else net)
        return net, moved._replace(arrived=arrived, left=arrived - change + net, dropped=0)

    def _rise(
        self, last: Rise | None, flow: Flow | None, backlog: int, rate: float | None, now: float
    ) -> Rise | None:
        back_for = (now - self._resumed_at) / self._poll
        if not backlog or back_for < 2 * SLICE:
            return None
        if last and rate is None:
            return last
        traffic = flow.inflow + flow.outflow if flow and not flow.lower_bound else None
        lasting = any(
            floors.growth(backlog, traffic) is Growth.YES
            for window, floors in self.growth.items()
            if window <= KEPT * SLICE * self._poll
        )
        if not (last or lasting or (rate and rate > 0)):
            return None
        age = (now - last.since) / self._poll if last else inf
        lately, moved = self._meter.net(now, ceil(min(RECENT * SLICE, back_for - SLICE, age)))
        drains = lately < -BEYOND_CHANCE * sqrt(max(0, moved))
        if drains or (lately <= 0 and back_for < RISE_SETTLES):
            return None
        if last:
            if lately <= 0 and not lasting:
                return None
            if now - last.since > RISE_SETTLES * self._poll:
                return last
        elif not lasting:
            net, moved = self._meter.net(now, 2 * RECENT * SLICE)
            if lately <= 0 or net < LEAST_RISE:
                return None
            if net < BEYOND_CHANCE * sqrt(max(0, moved)) and not self._rates.even():
                return None
        found = self._meter.rise(now, last.since if last else 0)
        # After a restart the meter no longer reaches back to the time before.
        return last if last and not found.before else found

    def _held(self, reading: Reading, now: float, wait: float) -> float | None:
        if (head := reading.held) is None:
            return 0 if reading.counts.get(State.ACTIVE) == 0 else None
        held = head.seen - head.since
        if head.time and held >= STALL_POLLS * self._poll:
            # Nobody saw when it was taken. It is likely to have waited as long as the next one has.
            return max(held, now - head.time - wait)
        return held


def _let_go(moved: Movement | None, taken: bool, change: int, more_held: int) -> bool:
    """Whether workers are through with any message. One that they have taken and still hold is not done."""
    if taken:
        return max(1, moved.left if moved else -change) > more_held
    # A message that is given back is no longer held either.
    return more_held < 0 and change <= 0


def _net_rate(flow: Flow, slope: float | None) -> float:
    """In less out, so that the three figures agree. Lower bounds too differ by just the backlog's change."""
    net = round(flow.inflow - flow.outflow, 1)
    shows = slope is not None and slope * net > 0
    return net if shows or abs(net) > STEADY * max(flow.inflow, flow.outflow) else 0


def _counts_apply(reading: Reading, own: Own) -> bool:
    """Whether each message that was moved changed the backlog by one, or not at all."""
    touched = own.added.keys() | own.removed.keys()
    if layout_of(reading).has_groups:
        return touched <= {State.WAITING, State.DEAD} and not reading.backlog_is_lower_bound
    return State.WAITING in reading.counts


def _overdue_for(reading: Reading, now: float) -> float | None:
    if reading.due_since is not None:
        return max(0, now - reading.due_since)
    return 0 if reading.counts.get(State.DELAYED) == 0 else None
