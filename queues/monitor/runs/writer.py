"""Turning the batches of one server's sources into figures, and storing each exactly once."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import isfinite

from queues.config.schema import Settings
from queues.messages.mask import Mask
from queues.model.run import Run, RunBatch, RunFigures, RunGap, StoredRun
from queues.monitor.runs.masking import stored_run
from queues.monitor.runs.type_names import JobTypes
from queues.store import Store
from queues.store.run_figures import KEPT, MINUTE
from queues.store.run_sources import HeardWorkers, LayoutAnd, RunProgress, StoredCoverage
from queues.store.runs import MOST_RUNS

PRUNE_EVERY = 60
CLOCK_SLACK = 300
"""Seconds. A run that ends no further ahead is counted now. One from further ahead is skipped."""
LONGEST_DURATION = 366 * 86400
SKEWED = "from a skewed clock"


@dataclass
class _Unsaved:
    figures: dict[tuple[int, int], RunFigures] = field(default_factory=lambda: defaultdict(RunFigures))
    runs: list[StoredRun] = field(default_factory=list)
    cursors: dict[LayoutAnd, str | None] = field(default_factory=dict)
    coverage: dict[LayoutAnd, StoredCoverage] = field(default_factory=dict)
    workers: dict[str, HeardWorkers] = field(default_factory=dict)
    gaps: dict[tuple[str, str, float], float] = field(default_factory=dict)
    """The end of each, by its layout, queue and start."""


class RunWriter:
    """After a save that fails in any way, it no longer agrees with the store, and a new one is needed."""

    def __init__(self, settings: Settings, store: Store, server_id: str, mask: Mask) -> None:
        self._keep, self._store, self._server_id, self._mask = settings.keep_runs, store, server_id, mask
        self.progress = store.run_sources.progress(server_id)
        self._types = JobTypes(server_id, store.run_figures.types([server_id]), mask)
        self._coverage = store.run_sources.coverage(server_id)
        self._skipped = defaultdict(Counter[str], {k: Counter(v) for k, v in self.progress.skipped.items()})
        now = store.clock.now()
        recent = store.run_sources.gaps(server_id, now - KEPT, now)
        self._last_gaps = {(layout, gap.queue_id): gap for layout, gaps in recent.items() for gap in gaps}
        self._unsaved = _Unsaved()
        self._pruned_at: float | None = None
        self._unpruned = 0

    def add(self, layout: str, batch: RunBatch, queue_names: Mapping[str, str], now: float) -> None:
        unsaved, type_for = self._unsaved, self._types.type_for
        for reported in batch.runs:
            if run := _in_time(reported, batch, now):
                minute = _minute(run.ended_at)
                job_type = type_for(layout, run.queue_id, queue_names.get(run.queue_id), run.type, minute)
                unsaved.figures[job_type.id, minute].add(run)
                if run.ended_at > now - self._keep:
                    unsaved.runs.append(stored_run(run, job_type, self._mask))
        for queue_id, name, at, figures in batch.counts:
            if at > now - KEPT:
                minute = _minute(min(at, now))
                job_type = type_for(layout, queue_id, queue_names.get(queue_id), name, minute)
                unsaved.figures[job_type.id, minute].merge(figures)
        for gap in batch.gaps:
            self._add_gap(layout, gap)
        for queue_id, coverage in batch.coverage.items():
            known = self._coverage.get((layout, queue_id))
            if known is None or known.coverage != coverage:
                stored = StoredCoverage(coverage, known.since if known and known.coverage.counts else now)
                self._coverage[layout, queue_id] = unsaved.coverage[layout, queue_id] = stored
        unsaved.cursors |= {(layout, name): body for name, body in batch.cursors.items()}
        if batch.workers is not None:
            unsaved.workers[layout] = HeardWorkers(now, tuple(batch.workers))
        if batch.skipped:
            self._skipped[layout].update(batch.skipped)

    def save(self, now: float) -> bool:
        """Stores the figures with the cursors. It stores nothing if another worker has recorded meanwhile."""
        store, id, unsaved = self._store, self._server_id, self._unsaved
        skipped = {layout: dict(reasons) for layout, reasons in self._skipped.items()}
        progress = RunProgress(self.progress.version + 1, now, skipped)
        gaps = [(layout, RunGap(queue, start, end)) for (layout, queue, start), end in unsaved.gaps.items()]
        with store.database.together():
            if not store.run_sources.advance(id, progress):
                return False
            store.run_figures.save_types(self._types.take_changed())
            store.run_figures.add(unsaved.figures)
            store.runs.add(unsaved.runs)
            store.run_sources.save_cursors(id, unsaved.cursors)
            store.run_sources.save_coverage(id, unsaved.coverage)
            store.run_sources.save_workers(id, unsaved.workers)
            store.run_sources.save_gaps(id, gaps)
        self.progress, self._unsaved = progress, _Unsaved()
        self._unpruned += len(unsaved.runs)
        return True

    def prune_if_due(self, now: float) -> None:
        recently = self._pruned_at is not None and 0 <= now - self._pruned_at < PRUNE_EVERY
        if recently and self._unpruned < MOST_RUNS // 10:
            return
        self._store.runs.prune(self._server_id, self._keep)
        self._types.forget(self._store.run_figures.prune(self._server_id))
        self._store.run_sources.prune()
        self._pruned_at, self._unpruned = now, 0

    def _add_gap(self, layout: str, gap: RunGap) -> None:
        """Joins a gap to the one before if they are under a minute apart, which bounds their number."""
        last = self._last_gaps.get((layout, gap.queue_id))
        if last and last.start <= gap.start <= last.end + MINUTE:
            gap = last._replace(end=max(last.end, gap.end))
        if last is None or gap.start >= last.start:
            self._last_gaps[layout, gap.queue_id] = gap
        key = (layout, gap.queue_id, gap.start)
        self._unsaved.gaps[key] = max(gap.end, self._unsaved.gaps.get(key, 0))


def _minute(at: float) -> int:
    return int(at) // MINUTE * MINUTE


def _in_time(run: Run, batch: RunBatch, now: float) -> Run | None:
    """Returns a run with times that can be true, or None for one that is too old or too far ahead."""
    if not run.ended_at <= now + CLOCK_SLACK:
        batch.skip(SKEWED)
        batch.gaps.append(RunGap(run.queue_id, now, now))
        return None
    if run.ended_at < now - KEPT:
        return None
    run_seconds, wait_seconds = _duration(run.run_seconds), _duration(run.wait_seconds)
    if run.ended_at <= now and run_seconds is run.run_seconds and wait_seconds is run.wait_seconds:
        return run
    return run._replace(ended_at=min(run.ended_at, now), run_seconds=run_seconds, wait_seconds=wait_seconds)


def _duration(seconds: float | None) -> float | None:
    """The two ends of a duration may be by different clocks. Up to a second below 0 counts as 0."""
    if seconds is None or not isfinite(seconds) or not -1 <= seconds <= LONGEST_DURATION:
        return None
    return max(seconds, 0)
