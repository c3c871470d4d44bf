"""For which times a queue's runs are recorded, and what its source can tell."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from queues.broker.client import Client
from queues.model.run import NO_QUEUE, JobType, RunCoverage, RunGap
from queues.store import Store
from queues.store.run_figures import MINUTE

STOPPED_AFTER = 30
"""Seconds. The recorder saves every two, and a new leader takes over well within this time."""

Period = tuple[float, float]
_START, _END = itemgetter(0), itemgetter(1)


@dataclass(frozen=True)
class RunRecording:
    """How one queue's runs are recorded, or those that a layout reports with no queue."""

    coverage: RunCoverage
    since: float
    through: float
    stopped: bool
    gaps: tuple[RunGap, ...]
    """Oldest first."""

    def misses(self, start: float, end: float) -> bool:
        """Tells whether runs of a time may be missing, so that its figures are lower bounds."""
        if self.stopped and end > self.through:
            return True
        return bool(self._touching(start, end))

    def misses_most(self, start: float, end: float) -> bool:
        """Tells whether more than half of a time, as far as it was recorded at all, lies in gaps."""
        whole = min(end, self.through) - max(start, self.since)
        return sum(last - first for first, last in self.periods(start, end)) < whole / 2

    def periods(self, start: float, end: float) -> list[Period]:
        """Returns the parts of a time in which every run was recorded."""
        start, end, found = max(start, self.since), min(end, self.through), []
        for gap_start, gap_end in self._touching(start, end):
            found.append((start, gap_start))
            start = gap_end
        return [(first, last) for first, last in [*found, (start, end)] if first < last]

    def _touching(self, start: float, end: float) -> list[Period]:
        joined = self._joined
        return joined[bisect_right(joined, start, key=_END) : bisect_right(joined, end, key=_START)]

    @cached_property
    def _joined(self) -> list[Period]:
        """Returns the gaps with those that overlap joined, so that their ends are in order too."""
        joined: list[Period] = []
        for _, start, end in self.gaps:
            if joined and start <= joined[-1][1]:
                joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
            else:
                joined.append((start, end))
        return joined


class ServerRecordings:
    """The recordings of one server, with their gaps in one range of time."""

    def __init__(
        self, store: Store, client: Client, types: Iterable[JobType], start: float, end: float
    ) -> None:
        self.client = client
        self.progress = store.run_sources.progress(client.id)
        self.coverage = store.run_sources.coverage(client.id)
        self.through = self.progress.through or 0
        # The recorder goes on while Redis does not answer, but it reads nothing.
        if self.through and (sample := store.samples.latest(client.id)) and sample.error and sample.good_at:
            self.through = min(self.through, sample.good_at)
        self.stopped = store.clock.now() - self.through > STOPPED_AFTER
        self._gaps: dict[tuple[str, str], list[RunGap]] = defaultdict(list)
        for layout, gaps in store.run_sources.gaps(client.id, start, end).items():
            for gap in gaps:
                self._gaps[layout, gap.queue_id].append(gap)
        # A source may look back to before qdeck first asked it. The first minute of that is not whole.
        self._since = {key: each.since for key, each in self.coverage.items()}
        for each in types:
            key, whole_from = (each.layout, each.queue_id), each.first_at + MINUTE
            self._since[key] = min(whole_from, self._since.get(key, whole_from))
        self._made: dict[tuple[str, str], RunRecording] = {}

    def of(self, layout: str, queue_id: str) -> RunRecording:
        key = (layout, queue_id)
        if key not in self._made:
            stored = self.coverage.get(key) or self.coverage.get((layout, NO_QUEUE))
            gaps = {*self._gaps.get(key, ()), *self._gaps.get((layout, NO_QUEUE), ())}
            self._made[key] = RunRecording(
                stored.coverage if stored else RunCoverage(),
                self._since.get(key, self.through),
                self.through,
                self.stopped,
                tuple(sorted(gaps, key=lambda gap: gap.start)),
            )
        return self._made[key]
