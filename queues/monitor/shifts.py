"""Noticing when a queue's flow shifts, for the timeline."""

from queues import phrases
from queues.model.keys import digest
from queues.model.sample import QueueStats, Sample
from queues.monitor.reasons import reason
from queues.monitor.stalls import is_stalled
from queues.store.shifts import Shift

LASTING = 20
"""Polls. A shorter one is left out, and by then a sentence has its figures."""
MOST_AT_ONCE = 200
STALLED, GROWING, OVER = "stalled", "growing", "over"
PAUSED, RESUMED = "paused", "resumed"


class ShiftWatch:
    def __init__(self, server_id: str, poll: float, last: Sample | None) -> None:
        self._server_id, self._poll = server_id, poll
        self._told: dict[str, str] = {}
        self._paused: dict[str, bool] = {}
        for stats in last.readings if last else ():
            self._paused[stats.id] = stats.paused
            if last and (trouble := self._trouble(stats, last.at)):
                self._told[stats.id] = trouble[0]

    def notice(self, sample: Sample) -> list[Shift]:
        found: list[Shift] = []
        for stats in () if sample.error else sample.readings:
            trend, told = stats.trend, self._told.get(stats.id)
            if len(found) >= MOST_AT_ONCE or trend is None:
                continue
            if self._paused.setdefault(stats.id, stats.paused) != stats.paused:
                self._paused[stats.id], kind = stats.paused, PAUSED if stats.paused else RESUMED
                found.append(self._shift(stats, kind, sample.at, f"Seen {kind}."))
            if not (told or trend.rise or trend.stalled):
                continue
            if trouble := self._trouble(stats, sample.at):
                if trouble[0] != told:
                    self._told[stats.id] = trouble[0]
                    found.append(self._shift(stats, *trouble))
            elif told and not (stats.paused or reason(stats, sample.at, self._poll)):
                del self._told[stats.id]
                flow = f"; {phrases.flow(trend.flow)}" if trend.flow else ""
                text = f"No longer {told}, with {trend.backlog:,} waiting{flow}."
                found.append(self._shift(stats, OVER, sample.at, text))
        if len(self._paused) > 2 * len(sample.readings):
            self._paused = {each.id: each.paused for each in sample.readings}
            self._told = {id: kind for id, kind in self._told.items() if id in self._paused}
        return found

    def _trouble(self, stats: QueueStats, now: float) -> tuple[str, float, str] | None:
        """Its kind, when it began, and its sentence."""
        trend = stats.trend
        if trend is None or not (why := reason(stats, now, self._poll)):
            return None
        kind, began = GROWING, trend.rise.since if trend.rise else now
        if is_stalled(trend.stalled, trend.usual_pause, self._poll):
            kind, began = STALLED, trend.stalled_since or now
        elif self._told.get(stats.id) == STALLED:
            # Workers are back, and too few. The rise itself began with the stall.
            return kind, now, why
        return (kind, began, why) if now - began >= LASTING * self._poll else None

    def _shift(self, stats: QueueStats, kind: str, at: float, text: str) -> Shift:
        id = digest(f"{self._server_id}{stats.id}{kind}{at}".encode())
        return Shift(id, at, self._server_id, stats.id, stats.layout, stats.name, kind, text)
