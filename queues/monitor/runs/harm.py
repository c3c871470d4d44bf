"""Which job types have an alert, are failing, or are much slower than usual. It only orders a table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from queues import phrases
from queues.model.run import JobType, RunFigures
from queues.model.sample import Sample
from queues.store.history import DAY, HOUR
from queues.store.run_figures import MINUTE, RunFigureRecords

ENOUGH_RUNS = 20
"""A type is judged by the shortest of its recent times that has so many runs, or else by the longest."""
LEAST_FAILURES, LEAST_SHARE, ALWAYS_FAILING, MORE_FAILURES = 3, 0.1, 0.25, 2
"""A tenth of the runs must fail, and that must be twice the usual share. A quarter always counts."""
LEAST_TIMED, SLOWER, LEAST_LOSS = 5, 3, 0.02
"""A median that has tripled counts, unless it has grown by only a few milliseconds."""


class HarmLevel(IntEnum):
    """The worst comes first."""

    ALERT = 0
    FAILING = 1
    SLOWER = 2


class Harm(NamedTuple):
    level: HarmLevel
    amount: float
    """The runs that failed, or the seconds that were lost, in each minute."""
    words: str

    @property
    def is_severe(self) -> bool:
        return self.level is not HarmLevel.SLOWER


def harm_by_type(records: RunFigureRecords, types: Sequence[JobType], now: float) -> dict[int, Harm]:
    """Compares each type's latest runs with all its runs of today and yesterday."""
    recent: dict[int, tuple[RunFigures, float]] = {}
    ids = [each.id for each in types if each.last_at > now - 2 * HOUR]
    for seconds, step in ((MINUTE, MINUTE), (10 * MINUTE, MINUTE), (HOUR, 10 * MINUTE)):
        start = (now - seconds) // step * step
        recent |= {id: (each, (now - start) / MINUTE) for id, each in records.totals(ids, start).items()}
        ids = [id for id in ids if id not in recent or recent[id][0].runs < ENOUGH_RUNS]
    usual = records.totals(recent, now // DAY * DAY - DAY)
    judged = {
        id: _harm(figures, usual.get(id, figures), minutes) for id, (figures, minutes) in recent.items()
    }
    return {id: harm for id, harm in judged.items() if harm}


def with_alerts(
    harm: dict[int, Harm], samples: Iterable[Sample], types: Sequence[JobType]
) -> dict[int, Harm]:
    """Puts a firing alert in place of any other harm, so that the page says what the notice did."""
    names, texts = {each.id: phrases.job_type(each.name) for each in types}, defaultdict[int, list[str]](list)
    for sample in samples:
        for alerts in sample.firing_alerts.values():
            for alert in alerts.values():
                if alert.type_id is not None and alert.type_id in names:
                    texts[alert.type_id].append(alert.text.removeprefix(f"{names[alert.type_id]} "))
    alerted = {}
    for id, own in texts.items():
        # Lost seconds do not compare with failures, so only the failures order these.
        failures = harm[id].amount if id in harm and harm[id].is_severe else 0
        alerted[id] = Harm(HarmLevel.ALERT, failures, "Alert: " + "; ".join(own))
    return harm | alerted


def _harm(recent: RunFigures, usual: RunFigures, minutes: float) -> Harm | None:
    failing, slower = _failing(recent, usual, minutes), _slower(recent, usual, minutes)
    if failing and slower:
        return failing._replace(words=f"{failing.words}. {slower.words}")
    return failing or slower


def _failing(recent: RunFigures, usual: RunFigures, minutes: float) -> Harm | None:
    failures, share, usual_share = recent.failed + recent.retried, recent.failure_share, usual.failure_share
    if not share or failures < LEAST_FAILURES or share < LEAST_SHARE:
        return None
    words = f"Failing: {phrases.share(share)} of its last {recent.judged:,} runs"
    if usual_share and share >= MORE_FAILURES * usual_share:
        return Harm(HarmLevel.FAILING, failures / minutes, f"{words}, usually {phrases.share(usual_share)}")
    return Harm(HarmLevel.FAILING, failures / minutes, words) if share >= ALWAYS_FAILING else None


def _slower(recent: RunFigures, usual: RunFigures, minutes: float) -> Harm | None:
    timed = recent.run_time.count
    median, usual_median = recent.run_time.percentile(50) or 0, usual.run_time.percentile(50) or 0
    if timed < LEAST_TIMED or median < max(SLOWER * usual_median, usual_median + LEAST_LOSS):
        return None
    words = f"Slower: now takes {phrases.run_time(median)}, usually {phrases.run_time(usual_median)}"
    return Harm(HarmLevel.SLOWER, (median - usual_median) * timed / minutes, words)
