"""Finding when one job type begins to fail more or to run longer than it did, and when that ends."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate

from queues.model.sample import ChangeKind, TypeChange
from queues.monitor.runs.comparisons import COMPARISONS, FAILURE_SHARE, RUN_TIME, Comparison, evidence_needed
from queues.monitor.runs.tallies import NO_SUMS, Sums, Tally
from queues.store.history import DAY
from queues.store.run_figures import MINUTE

RECENT = 15
"""So many of the latest minutes with runs are kept apart. A change may have begun in any of them."""
FADING = 1 - 1 / 180
"""The weight that the past keeps with each further minute of runs. A rare type so remembers for longer."""
SETTLED = 90
"""Seconds from the start of a type's latest minute, after which no more of its runs are awaited."""
USUAL_AFTER = DAY
"""A change that lasts so long becomes the type's usual level."""
ONE_JOBS_RETRIES = 10
"""Where single runs are not kept, so many retries may all be those of one job."""
FAILS_SOONER = 1000
"""A run that fails may end so many times sooner than one that succeeds."""
ASSUMED_PAST = Sums(minutes=RECENT, runs=3000, total=1000)
"""A type with no past is compared with one that fails in a third of its runs, so it takes 60% to be worse."""

AttemptsPerJob = Callable[[float], float | None]
"""Given a time, it tells how often each job that has failed since then has failed, if that is known."""
UnnamedSuccesses = Callable[[float], int]
"""Given a time, it counts the successes since then that may be the type's, though they lack its name."""


class ChangeDetector:
    """It is given one type's minutes in order. The minutes of a change never become part of the past."""

    __slots__ = ("_earlier", "_replaced", "_type_id", "changes", "recent")

    def __init__(self, type_id: int, changes: Iterable[TypeChange] = ()) -> None:
        self._type_id = type_id
        self.changes = {each.kind: each for each in changes}
        """The latest change of each kind. It may have ended."""
        self._replaced: tuple[TypeChange, ...] = ()
        """The changes before those, while some of their minutes may be recent."""
        self.recent: list[Tally] = []
        self._earlier = dict.fromkeys(ChangeKind, NO_SUMS)

    def add(self, tallies: list[Tally]) -> None:
        """Takes minutes, oldest first, in place of those that it has from the first of them on."""
        if not tallies:
            return
        minutes = [each for each in self.recent if each.at < tallies[0].at] + tallies
        self.recent = minutes[-RECENT:]
        for comparison in COMPARISONS:
            for each in self._usual(comparison, minutes[:-RECENT]):
                if (sums := self._as_past(comparison, each)).runs:
                    self._earlier[comparison.kind] = self._earlier[comparison.kind].plus(sums, FADING)

    def past(self, comparison: Comparison, end: float) -> Sums:
        """Sums up the minutes that began before `end`. The older ones are always among them."""
        minutes = (self._as_past(comparison, each) for each in self.recent if each.at < end)
        return self._earlier[comparison.kind].plus(Sums.of(minutes))

    def judge(self, now: float, attempts_per_job: AttemptsPerJob, unnamed: UnnamedSuccesses) -> None:
        for comparison in COMPARISONS:
            change = self.changes.get(comparison.kind)
            if change and change.until is None:
                self.changes[comparison.kind] = self._followed(comparison, change, now)
                continue
            found = self._found(comparison, now, attempts_per_job)
            if found is None and comparison is FAILURE_SHARE:
                found = self._failing_from_the_start(now, attempts_per_job, unnamed)
            if found:
                earlier = filter(None, (*self._replaced, change))
                self._replaced = tuple(each for each in earlier if (each.until or now) > self.recent[0].at)
                self.changes[comparison.kind] = found

    def _is_in_change(self, kind: ChangeKind, minute: Tally) -> bool:
        if not self.changes:
            return False
        changes = (*self.changes.values(), *self._replaced)
        return any(each.kind == kind and each.covers(minute.at) for each in changes)

    def _as_past(self, comparison: Comparison, minute: Tally) -> Sums:
        """Runs that fail often end early, so the fix of a failing type would look like a slowdown."""
        return NO_SUMS if self._is_in_change(ChangeKind.FAILING, minute) else comparison.sums(minute)

    def _usual(self, comparison: Comparison, minutes: list[Tally]) -> list[Tally]:
        """Returns the minutes that have such figures, and are no part of a change."""
        kind = comparison.kind
        return [each for each in minutes if comparison.sums(each).runs and not self._is_in_change(kind, each)]

    def _found(self, comparison: Comparison, now: float, attempts: AttemptsPerJob) -> TypeChange | None:
        minutes = self._usual(comparison, self.recent)
        best, most = None, 0.0
        for start, past, window in self._worse_windows(comparison, minutes):
            if (evidence := comparison.evidence(past, window)) >= max(most, evidence_needed(past)):
                best, most = (start, past, window), evidence
        if best is None:
            return None
        start, past, window = best
        # The change began within the first minute, so only the later ones show its size, and that it lasts.
        present = Sums.of(map(comparison.sums, minutes[start + 1 :]))
        if present.runs < comparison.least_now:
            if now - minutes[-1].at < SETTLED:
                return None
            present = window
        before, level = comparison.level(past), comparison.level(present)
        if not comparison.is_worse(before, level):
            return None
        if comparison is RUN_TIME and not comparison.is_worse(
            before * self._by_fewer_failures(minutes[start:]), level
        ):
            return None
        if comparison is FAILURE_SHARE:
            by_job = _by_job(window, minutes[start:], attempts)
            if comparison.evidence(past, by_job) < evidence_needed(past):
                return None
        needs = comparison.runs_to_tell(past, window)
        change = TypeChange(self._type_id, comparison.kind, minutes[start].at, before, level, needs)
        return change if self._followed(comparison, change, now).until is None else None

    def _by_fewer_failures(self, minutes: list[Tally]) -> float:
        """Returns how much slower a type may seem after an outage that was too short to be a change."""
        past, window = self.past(FAILURE_SHARE, minutes[0].at), Sums.of(each.outcomes for each in minutes)
        if past.runs and window.runs and FAILURE_SHARE.is_worse(window.mean, past.mean):
            return float(FAILS_SOONER ** (past.mean - window.mean))
        return 1

    def _failing_from_the_start(
        self, now: float, attempts: AttemptsPerJob, unnamed: UnnamedSuccesses
    ) -> TypeChange | None:
        """Finds a new type that mostly fails. A gap may hide its successes, so only whole minutes count."""
        if self._earlier[ChangeKind.FAILING].runs or any(each.became_usual for each in self.changes.values()):
            return None
        usual = self._usual(FAILURE_SHARE, self.recent)
        minutes = [each for each in usual if not each.has_gap]
        window = Sums.of(each.outcomes for each in minutes)._replace(runs=sum(each.runs for each in minutes))
        needed = evidence_needed(ASSUMED_PAST)
        if FAILURE_SHARE.evidence(ASSUMED_PAST, window) < needed:
            return None
        by_job = _by_job(window, minutes, attempts)
        with_unnamed = by_job._replace(runs=by_job.runs + unnamed(minutes[0].at))
        if FAILURE_SHARE.evidence(ASSUMED_PAST, with_unnamed) < needed:
            return None
        needs = FAILURE_SHARE.runs_to_tell(ASSUMED_PAST, window)
        since, before = usual[0].at, ASSUMED_PAST.mean
        change = TypeChange(self._type_id, ChangeKind.FAILING, since, before, window.mean, needs)
        is_over = self._followed(FAILURE_SHARE, change, now).until is not None
        return None if is_over else replace(change, from_the_start=True)

    def _worse_windows(
        self, comparison: Comparison, minutes: list[Tally]
    ) -> Iterator[tuple[int, Sums, Sums]]:
        """Yields each index from which the minutes are worse, with the sums before it and from it on."""
        sums = [comparison.sums(each) for each in minutes]
        earlier = (self._as_past(comparison, each) for each in minutes[:-1])
        pasts = list(accumulate(earlier, Sums.plus, initial=self._earlier[comparison.kind]))
        window = NO_SUMS
        for start in reversed(range(len(sums))):
            past, window = pasts[start], window.plus(sums[start])
            if past.runs < comparison.least_past:
                return
            if comparison.is_worse(comparison.level(past), comparison.level(window)):
                yield start, past, window

    def _followed(self, comparison: Comparison, change: TypeChange, now: float) -> TypeChange:
        """Returns a change with the present level, or as ended."""
        minutes = [each for each in self.recent if each.at > change.since and comparison.sums(each).runs]
        latest, sums = _latest(comparison, minutes, change.runs_to_tell)
        enough = sums.runs >= change.runs_to_tell or len(latest) == RECENT
        if enough and not comparison.is_back(change.before, comparison.level(sums)):
            change = replace(change, now=comparison.level(sums))
        elif enough and not any(each.has_gap for each in latest):
            # The earlier of these minutes may still hold runs of the change.
            return replace(change, until=latest[-1].at)
        if now - change.since < USUAL_AFTER:
            return change
        self._earlier[comparison.kind] = NO_SUMS
        return replace(change, until=latest[-1].at if latest else now, became_usual=True)


def _latest(comparison: Comparison, minutes: list[Tally], runs: int) -> tuple[list[Tally], Sums]:
    """Returns the last three minutes, and as many before them as it takes to have so many runs."""
    start, sums = len(minutes), NO_SUMS
    while start and (sums.runs < runs or minutes[start - 1].at >= minutes[-1].at - 2 * MINUTE):
        start -= 1
        sums = sums.plus(comparison.sums(minutes[start]))
    return minutes[start:], sums


def _by_job(window: Sums, minutes: list[Tally], attempts_per_job: AttemptsPerJob) -> Sums:
    """Counts each job's failures once, since one job that fails again and again says little of its type."""
    if attempts := attempts_per_job(minutes[0].at):
        repeats = window.total - window.total / attempts
    else:
        repeats = min(ONE_JOBS_RETRIES, sum(each.retried for each in minutes))
    return window._replace(runs=window.runs - repeats, total=window.total - repeats)
