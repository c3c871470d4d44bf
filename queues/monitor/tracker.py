"""Following the queues of one server from sample to sample."""

from collections.abc import Callable, Collection
from dataclasses import replace

from queues.model.queue import State
from queues.model.sample import Deaths, Point, Reading, Sample, Trend
from queues.monitor.trend import Floors

NEW_DEAD_FOR = 600
"""Seconds for which a dead letter counts as new."""

Past = Callable[[str, float, float], list[Point]]
"""A queue's stored points, given its id, how many seconds back, and the time now."""


class Tracker:
    def __init__(self, poll: float, last: Sample | None, past: Past) -> None:
        self.last, self._past = last, past
        self._rate_slice = 3 * poll
        self._rates: dict[str, Floors] = {}
        self._growth: dict[str, dict[float, Floors]] = {}
        # The last trends of queues that cannot be counted. Their floors go on from the same shift.
        self._suspended: dict[str, Trend] = {}
        self._memory = Floors(15 * poll)

    def follow(self, sample: Sample, operated: Collection[str]) -> Sample:
        """Adds trends to a sample. `operated` holds the queues that operators have changed since the last."""
        before = self.last.by_id if self.last else {}
        if sample.error:
            readings = (
                replace(each, trend=before[each.id].trend) if each.id in before else each
                for each in sample.readings
            )
        else:
            readings = (
                replace(
                    each,
                    trend=self._trend(each, before.get(each.id), sample.at, each.id in operated),
                    deaths=_deaths(each, before.get(each.id), sample.at, each.id in operated),
                )
                for each in sample.readings
            )
        if vitals := sample.vitals:
            self._memory.add(sample.at, vitals.used)
            vitals = replace(vitals, rate=self._memory.rate())
        self.last = replace(sample, readings=tuple(readings), vitals=vitals)
        if len(self._rates) > len(sample.readings):
            for id in self._rates.keys() - self.last.by_id.keys():
                del self._rates[id]
                self._growth.pop(id, None)
                self._suspended.pop(id, None)
        return self.last

    def floors(self, reading: Reading, window: float, now: float) -> Floors:
        """Made from stored history at first use, so that neither a restart nor a new rule starts blind."""
        windows = self._growth.setdefault(reading.id, {})
        if window not in windows:
            floors = windows[window] = Floors.for_growth(window)
            for point in self._past(reading.id, window * 1.3, now):
                if point.floor is not None:
                    floors.add(point.at, point.floor)
            if reading.trend:
                floors.add(now, reading.trend.backlog - reading.trend.shift)
        return windows[window]

    def _trend(self, reading: Reading, before: Reading | None, now: float, operated: bool) -> Trend | None:
        backlog = reading.backlog
        if backlog is None:
            if before and before.trend:
                self._suspended[reading.id] = before.trend
            return None
        last = (before and before.trend) or self._suspended.pop(reading.id, None) or Trend(backlog)
        shift = last.shift + (backlog - last.backlog if operated else 0)
        left_at = now if backlog < last.backlog and not operated else last.left_at
        if (rates := self._rates.get(reading.id)) is None:
            rates = self._rates[reading.id] = Floors(self._rate_slice)
        for floors in (rates, *self._growth.get(reading.id, {}).values()):
            floors.add(now, backlog - shift)

        # With equal bodies a head can seem to stand while it moves, but then the backlog dips.
        stood = max((head.seen - max(head.since, left_at or 0) for head in reading.heads), default=0)
        times = [head.time for head in reading.heads if head.time and head.time < now + 60]
        oldest = max(0, stood) if reading.heads else None
        if times:
            oldest = max(0, now - min(times))

        return Trend(backlog, shift, rates.rate(), oldest, bool(times), max(0, stood), left_at)


def _deaths(reading: Reading, before: Reading | None, now: float, operated: bool) -> Deaths:
    dead, last = reading.counts.get(State.DEAD, 0), (before and before.deaths) or Deaths()
    fresh = dead - before.counts.get(State.DEAD, dead) if before and not operated else 0
    grew_at = now if fresh > 0 else last.last_at
    recent = grew_at is not None and now - grew_at < NEW_DEAD_FOR
    new = min(dead, last.new + max(0, fresh)) if recent else 0
    return Deaths(new, grew_at if new else None)
