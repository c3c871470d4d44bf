"""Detecting the start and end of a queue's stalls, rises and pauses, for the timeline."""

from typing import NamedTuple

from queues import phrases
from queues.model.keys import digest
from queues.model.sample import QueueStats, Sample, Trend
from queues.monitor.reasons import reason
from queues.monitor.stalls import is_stalled
from queues.store.flow_changes import FlowChange

LASTING = 20
"""A stall or rise is recorded once it has lasted so many polls. By then its rates have been measured."""
MOST_AT_ONCE = 200
STALLED, GROWING, OVER = "stalled", "growing", "over"
PAUSED, RESUMED = "paused", "resumed"


class _StallOrRise(NamedTuple):
    kind: str
    began: float
    text: str


class FlowChangeDetector:
    def __init__(self, server_id: str, poll: float, last: Sample | None) -> None:
        self._server_id, self._poll = server_id, poll
        self._recorded: dict[str, str] = {}
        """By queue id, the kind of the stall or rise whose start is on the timeline and whose end is not."""
        self._paused: dict[str, bool] = {}
        for stats in last.queue_stats if last else ():
            self._paused[stats.id] = stats.paused
            if last and (trouble := self._trouble(stats, last.at)):
                self._recorded[stats.id] = trouble.kind

    def detect(self, sample: Sample) -> list[FlowChange]:
        found: list[FlowChange] = []
        for stats in () if sample.error else sample.queue_stats:
            trend = stats.trend
            if len(found) >= MOST_AT_ONCE or trend is None:
                continue
            if self._paused.setdefault(stats.id, stats.paused) != stats.paused:
                self._paused[stats.id] = stats.paused
                kind = PAUSED if stats.paused else RESUMED
                found.append(self._change(stats, kind, sample.at, f"Seen {kind}."))
            may_change = trend.rise or trend.stalled or stats.id in self._recorded
            if may_change and (change := self._start_or_end(stats, trend, sample.at)):
                found.append(change)
        if len(self._paused) > 2 * len(sample.queue_stats):
            self._paused = {each.id: each.paused for each in sample.queue_stats}
            self._recorded = {id: kind for id, kind in self._recorded.items() if id in self._paused}
        return found

    def _start_or_end(self, stats: QueueStats, trend: Trend, now: float) -> FlowChange | None:
        recorded, trouble = self._recorded.get(stats.id), self._trouble(stats, now)
        if trouble and trouble.kind != recorded:
            self._recorded[stats.id] = trouble.kind
            return self._change(stats, trouble.kind, trouble.began, trouble.text)
        if recorded and not (trouble or stats.paused or reason(stats, now, self._poll)):
            del self._recorded[stats.id]
            flow = f"; {phrases.flow(trend.flow)}" if trend.flow else ""
            return self._change(
                stats, OVER, now, f"No longer {recorded}, with {trend.backlog:,} waiting{flow}."
            )
        return None

    def _trouble(self, stats: QueueStats, now: float) -> _StallOrRise | None:
        trend = stats.trend
        if trend is None or not (why := reason(stats, now, self._poll)):
            return None
        kind, began = GROWING, trend.rise.since if trend.rise else now
        if is_stalled(trend.stalled, trend.usual_pause, self._poll):
            kind, began = STALLED, trend.stalled_since or now
        elif self._recorded.get(stats.id) == STALLED:
            # Workers are back, and too few. The rise itself began with the stall.
            return _StallOrRise(kind, now, why)
        return _StallOrRise(kind, began, why) if now - began >= LASTING * self._poll else None

    def _change(self, stats: QueueStats, kind: str, at: float, text: str) -> FlowChange:
        id = digest(f"{self._server_id}{stats.id}{kind}{at}".encode())
        return FlowChange(id, at, self._server_id, stats.id, stats.layout, stats.name, kind, text)
