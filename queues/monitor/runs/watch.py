"""Following one server's job types in the store, with a bounded amount of reading for each sample."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from math import inf

from queues.model.run import NO_QUEUE, JobType, RunFigures, RunGap, RunOutcome
from queues.model.sample import ChangeKind, TypeChange
from queues.monitor.runs.detector import RECENT, ChangeDetector
from queues.monitor.runs.latest import (
    ENOUGH_RUNS,
    LEAST_JUDGED,
    LONGEST_WINDOW,
    RAREST_WINDOW,
    SHORTEST_WINDOW,
    LatestRuns,
    latest_runs,
)
from queues.monitor.runs.tallies import Tally, touches, trusted
from queues.monitor.runs.unnamed import unnamed_successes
from queues.store import Store
from queues.store.history import DAY, HOUR
from queues.store.run_figures import MINUTE, RUN_TIERS
from queues.store.run_sources import LayoutAnd, StoredCoverage
from queues.store.runs import RunQuery

READ_EVERY = 4
RUNNING_A_SECOND, LISTED_A_SECOND = 100, 500
"""Figures are read so many seconds apart, or less often if more types run, or more types and queues exist."""
LATE = 2 * MINUTE
"""A minute is read again for so long after its start, since runs reach the store a little late."""
STALE_AFTER = 5 * MINUTE
"""If no runs have been recorded for so long, nothing is known of the present."""
COARSE = 600
LEAST_PAST = 45
"""A type with fewer minutes of runs in the last hour is given older figures too, in coarser steps."""
ROWS_A_QUERY = 40
"""A query costs about as much as reading so many rows."""
FAILURES_READ = 100


class RunWatch:
    """A type's past is read once, when it is first seen to run. After that only its new minutes are."""

    def __init__(self, store: Store, server_id: str, changes: Iterable[TypeChange]) -> None:
        self._store, self._server_id = store, server_id
        self.rows_at_once = inf
        """About how many rows of the types' pasts one sample may read."""
        self.types: dict[int, JobType] = {}
        self.through: float | None = None
        """When the figures that it has were recorded. None if no runs are being recorded."""
        self._coverage: dict[LayoutAnd, StoredCoverage] = {}
        self.changes: dict[int, dict[ChangeKind, TypeChange]] = {}
        """The latest changes of the types that have had any of late, by the type's id."""
        for each in changes:
            self.changes.setdefault(each.type_id, {})[each.kind] = each
        self._by_queue: dict[LayoutAnd, list[JobType]] = {}
        self._detectors: dict[int, ChangeDetector] = {}
        self._unread: dict[int, None] = {}
        """The ids of the types that have run of late, and whose past has yet to be read."""
        self._gaps: dict[LayoutAnd, list[RunGap]] = {}
        self._latest: dict[int, LatestRuns] = {}
        self._read_at, self._rest = -inf, 0.0

    def follow(self, now: float) -> tuple[TypeChange, ...]:
        """Reads what is due, and returns the changes that the next leader needs to go on."""
        if not 0 <= now - self._read_at < self._rest:
            self._read(now)
            self._read_at = now
        rows = 0
        while self._unread and rows < self.rows_at_once:
            id = next(iter(self._unread))
            rows += self._read_past(self.types[id], now)
            del self._unread[id]
        return tuple(each for mine in self.changes.values() for each in mine.values())

    def types_of(self, layout: str, queue_id: str) -> list[JobType]:
        return self._by_queue.get((layout, queue_id), [])

    def detector(self, job_type: JobType) -> ChangeDetector | None:
        return self._detectors.get(job_type.id)

    def detectors_of(self, layout: str, queue_id: str) -> Iterator[tuple[JobType, ChangeDetector]]:
        """Yields the types of a queue that have been seen to run."""
        for each in self.types_of(layout, queue_id):
            if detector := self._detectors.get(each.id):
                yield each, detector

    def is_complete(self, layout: str, queue_id: str) -> bool:
        """Tells whether every type that has run on a queue of late has been read."""
        return not (self._unread and any(each.id in self._unread for each in self.types_of(layout, queue_id)))

    def coverage_of(self, layout: str, queue_id: str) -> StoredCoverage | None:
        return self._coverage.get((layout, queue_id)) or self._coverage.get((layout, NO_QUEUE))

    def gaps(self, layout: str, queue_id: str) -> list[RunGap]:
        everywhere = self._gaps.get((layout, NO_QUEUE), [])
        return everywhere if queue_id == NO_QUEUE else everywhere + self._gaps.get((layout, queue_id), [])

    def latest(self, types: list[JobType]) -> dict[int, LatestRuns]:
        """Returns the latest runs of some types. They are read again only once a type has run again."""
        by_minute: dict[int, list[int]] = defaultdict(list)
        for each in types:
            if each.id not in self._latest:
                by_minute[int(each.last_at)].append(each.id)
        for last, ids in by_minute.items():
            for window, enough in (
                (SHORTEST_WINDOW, ENOUGH_RUNS),
                (LONGEST_WINDOW, LEAST_JUDGED),
                (RAREST_WINDOW, 0),
            ):
                found = self._store.run_figures.series(ids, MINUTE, last + MINUTE - window, last)
                for id, minutes in found.items():
                    self._latest[id] = self._latest_of(self.types[id], minutes, last)
                if not (ids := [id for id in ids if self._latest[id].figures.runs < enough]):
                    break
        return {each.id: self._latest[each.id] for each in types}

    def _latest_of(self, job_type: JobType, minutes: dict[int, RunFigures], last: int) -> LatestRuns:
        """A type with only failures is given the successes that may be its own, so its share is the least."""
        latest = latest_runs(
            minutes, last, self.gaps(job_type.layout, job_type.queue_id), self.through or inf
        )
        if latest.figures.has_only_failures:
            latest.figures.succeeded = self._unnamed_successes(job_type, latest.start, last)
        return latest

    def _unnamed_successes(self, job_type: JobType, start: float, end: float | None = None) -> int:
        return unnamed_successes(self._store.run_figures, job_type, self.types.values(), start, end)

    def _read(self, now: float) -> None:
        sources, before = self._store.run_sources, self.through
        through = sources.progress(self._server_id).through
        self._rest = READ_EVERY
        if through is None or (now - through > STALE_AFTER and self.types):
            self.through = None
        elif through != before:
            self._read_types(now)
            self._read_minutes(through, min(before or 0, through) - LATE, now)
            self.through = through if now - through <= STALE_AFTER else None

    def _read_types(self, now: float) -> None:
        known, self._by_queue = self.types, {}
        self.types = {each.id: each for each in self._store.run_figures.types([self._server_id])}
        for each in self.types.values():
            self._by_queue.setdefault((each.layout, each.queue_id), []).append(each)
        for id in list(self._detectors):
            # A source that looks back may have stored older figures than those that were read.
            if id not in self.types or self.types[id].first_at < known[id].first_at:
                del self._detectors[id]
        self._latest = {id: each for id, each in self._latest.items() if known[id] == self.types.get(id)}
        self.changes = {
            id: mine
            for id, mine in self.changes.items()
            if id in self.types and any(now - (each.until or now) < 2 * HOUR for each in mine.values())
        }
        if self.types:
            self._coverage = self._store.run_sources.coverage(self._server_id)

    def _read_minutes(self, through: float, since: float, now: float) -> None:
        """Gives the detectors the minutes that may have changed since a time."""
        by_start: dict[int, list[JobType]] = defaultdict(list)
        self._unread = {}
        for each in self.types.values():
            detector = self._detectors.get(each.id)
            newest = detector.recent[-1].at if detector and detector.recent else None
            if newest is None or each.last_at - newest > HOUR:
                if each.last_at >= now - RECENT * MINUTE:
                    self._unread[each.id] = None
            elif each.last_at > newest or newest >= since:
                by_start[newest - MINUTE if newest - MINUTE >= since else newest].append(each)
        if by_start or self._unread or not self._gaps:
            self._read_gaps(now)
        for start, types in by_start.items():
            end = max(each.last_at for each in types)
            found = self._store.run_figures.series([each.id for each in types], MINUTE, start, end)
            for each in types:
                self._judge(each, self._detectors[each.id], self._tallies(each, found[each.id], through), now)
        running, listed = sum(map(len, by_start.values())), len(self.types) + len(self._coverage)
        self._rest = max(READ_EVERY, running / RUNNING_A_SECOND, listed / LISTED_A_SECOND)

    def _read_gaps(self, now: float) -> None:
        self._gaps = {}
        if self.types:
            for layout, gaps in self._store.run_sources.gaps(self._server_id, now - 2 * HOUR, now).items():
                for gap in gaps:
                    self._gaps.setdefault((layout, gap.queue_id), []).append(gap)

    def _read_past(self, job_type: JobType, now: float) -> int:
        """Makes a type's detector, and returns what that has cost, in rows."""
        id, series = job_type.id, self._store.run_figures.series
        seam = (now - HOUR) // COARSE * COARSE
        minutes = series([id], MINUTE, max(seam, job_type.first_at), now)[id]
        cost = ROWS_A_QUERY + len(minutes)
        if len(minutes) < LEAST_PAST and job_type.first_at < seam:
            start = max(job_type.first_at, now - RUN_TIERS[COARSE])
            older = series([id], COARSE, start, seam - 1)[id]
            cost += len(older) + ROWS_A_QUERY * (1 + int((seam - start) / DAY))
            minutes |= {at: older[at] for at in sorted(older)[-LEAST_PAST:]}
        detector = self._detectors[id] = ChangeDetector(id, self.changes.get(id, {}).values())
        self._judge(job_type, detector, self._tallies(job_type, minutes, self.through or now), now)
        return cost

    def _tallies(self, job_type: JobType, minutes: dict[int, RunFigures], through: float) -> list[Tally]:
        gaps = self.gaps(job_type.layout, job_type.queue_id)
        return [
            Tally.of(at, trusted(minutes[at], at, gaps, through), touches(gaps, at, at + MINUTE))
            for at in sorted(minutes)
        ]

    def _judge(self, job_type: JobType, detector: ChangeDetector, tallies: list[Tally], now: float) -> None:
        detector.add(tallies)
        detector.judge(
            now, partial(self._attempts_per_job, job_type.id), partial(self._unnamed_successes, job_type)
        )
        self._latest.pop(job_type.id, None)
        is_recent = any(now - (each.until or now) < 2 * HOUR for each in detector.changes.values())
        if is_recent or job_type.id in self.changes:
            self.changes[job_type.id] = detector.changes

    def _attempts_per_job(self, type_id: int, since: float) -> float | None:
        """Each last attempt is a job of its own, since an application may give all its jobs one id."""
        failed, retried = (
            self._ids(type_id, each, since) for each in (RunOutcome.FAILED, RunOutcome.RETRIED)
        )
        jobs = len(failed) + len(set(retried) - set(failed))
        return (len(failed) + len(retried)) / jobs if jobs else None

    def _ids(self, type_id: int, outcome: RunOutcome, since: float) -> list[str]:
        runs = self._store.runs.latest(RunQuery([type_id], outcome=outcome), FAILURES_READ)
        return [run.id for run in runs if run.ended_at >= since and run.id]
