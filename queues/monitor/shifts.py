"""Noticing when a queue's flow shifts, for the timeline."""

from queues import phrases
from queues.model.keys import digest
from queues.model.sample import Reading, Sample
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
        for reading in last.readings if last else ():
            self._paused[reading.id] = reading.paused
            if last and (trouble := self._trouble(reading, last.at)):
                self._told[reading.id] = trouble[0]

    def notice(self, sample: Sample) -> list[Shift]:
        found: list[Shift] = []
        for reading in () if sample.error else sample.readings:
            trend, told = reading.trend, self._told.get(reading.id)
            if len(found) >= MOST_AT_ONCE or trend is None:
                continue
            if self._paused.setdefault(reading.id, reading.paused) != reading.paused:
                self._paused[reading.id], kind = reading.paused, PAUSED if reading.paused else RESUMED
                found.append(self._shift(reading, kind, sample.at, f"Seen {kind}."))
            if not (told or trend.rise or trend.stalled):
                continue
            if trouble := self._trouble(reading, sample.at):
                if trouble[0] != told:
                    self._told[reading.id] = trouble[0]
                    found.append(self._shift(reading, *trouble))
            elif told and not (reading.paused or reason(reading, sample.at, self._poll)):
                del self._told[reading.id]
                flow = f"; {phrases.flow(trend.flow)}" if trend.flow else ""
                text = f"No longer {told}, with {trend.backlog:,} waiting{flow}."
                found.append(self._shift(reading, OVER, sample.at, text))
        if len(self._paused) > 2 * len(sample.readings):
            self._paused = {each.id: each.paused for each in sample.readings}
            self._told = {id: kind for id, kind in self._told.items() if id in self._paused}
        return found

    def _trouble(self, reading: Reading, now: float) -> tuple[str, float, str] | None:
        """Its kind, when it began, and its sentence."""
        trend = reading.trend
        if trend is None or not (why := reason(reading, now, self._poll)):
            return None
        kind, began = GROWING, trend.rise.since if trend.rise else now
        if is_stalled(trend.stalled, trend.usual_pause, self._poll):
            kind, began = STALLED, trend.stalled_since or now
        elif self._told.get(reading.id) == STALLED:
            # Workers are back, and too few. The rise itself began with the stall.
            return kind, now, why
        return (kind, began, why) if now - began >= LASTING * self._poll else None

    def _shift(self, reading: Reading, kind: str, at: float, text: str) -> Shift:
        id = digest(f"{self._server_id}{reading.id}{kind}{at}".encode())
        return Shift(id, at, self._server_id, reading.id, reading.layout, reading.name, kind, text)
