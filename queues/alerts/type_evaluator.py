"""Evaluating the rules on job types. Each type has an alert of its own for each rule."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from queues.alerts.conditions import ConditionState
from queues.alerts.evaluator import Evaluation
from queues.alerts.facts import Facts, TypeFacts
from queues.alerts.rulebook import Rulebook
from queues.alerts.rules import Rule, type_name_in
from queues.model.run import NO_QUEUE, JobType
from queues.model.sample import QueueStats, Sample
from queues.monitor.minima import Minima
from queues.monitor.runs.latest import LatestRuns
from queues.monitor.runs.watch import RunWatch
from queues.monitor.tracker import Tracker
from queues.store.alerts import unqueued_id
from queues.store.history import DAY

FRESH = 900
"""Seconds. Runs that are older fire no alert."""

Followed = Mapping[str, Collection[str]]
"""The keys of the rules that are pending or firing, by the id under which their alerts are filed."""


class _TypeAndRule(NamedTuple):
    job_type: JobType
    stats: QueueStats | None
    rules: list[Rule]
    followed: Collection[str]


def subject_of(job_type: JobType) -> str:
    """Returns the id under which a type's alerts are filed."""
    return unqueued_id(job_type.layout) if job_type.queue_id == NO_QUEUE else job_type.queue_id


class TypeEvaluator:
    def __init__(self) -> None:
        self._rules: Rulebook | None = None
        self._judged: dict[int, LatestRuns] = {}
        """By type, the runs on which `_rules` were last judged."""

    def add_to(
        self,
        found: dict[str, list[Evaluation]],
        sample: Sample,
        rules: Rulebook,
        tracker: Tracker,
        followed: Followed,
    ) -> None:
        """Adds the evaluations that are followed, and those that are broken."""
        watch = tracker.runs
        if watch is None or sample.error or rules is not self._rules:
            self._rules, self._judged = rules, {}
        if watch is None or sample.error or not watch.types:
            return
        candidates = list(_candidates(sample, rules, watch, followed))
        limited = [each.job_type for each in candidates if any(rule.config for rule in each.rules)]
        judged, self._judged = self._judged, watch.latest(limited)
        for job_type, stats, mine, keys in candidates:
            latest = self._judged.get(job_type.id)
            due = [
                rule
                for rule in mine
                if rule.key in keys or not rule.only_of_limits or latest is not judged.get(job_type.id)
            ]
            for rule in due:
                facts = _facts(job_type, stats, latest, tracker, watch, sample.at)
                evaluation = Evaluation.of(stats, rule, facts, job_type.id)
                if rule.key in keys or (evaluation.result is ConditionState.BROKEN and not evaluation.over):
                    found.setdefault(subject_of(job_type), []).append(evaluation)


def _candidates(
    sample: Sample, rules: Rulebook, watch: RunWatch, followed: Followed
) -> Iterator[_TypeAndRule]:
    """Yields the types that have changed, that have an alert, or that have run under a rule with a limit."""
    named = {(id, name) for id, keys in followed.items() for name in map(type_name_in, keys)}
    if not (watch.changes or rules.has_limits_on_types or any(name is not None for _, name in named)):
        return
    by_layout: dict[str, list[QueueStats]] = {}
    for job_type in watch.types.values():
        subject = subject_of(job_type)
        is_suspect = job_type.id in watch.changes or (subject, job_type.name) in named
        is_fresh = job_type.last_at >= sample.at - FRESH
        if not (is_suspect or (rules.has_limits_on_types and is_fresh)):
            continue
        stats = sample.by_id.get(job_type.queue_id)
        if job_type.queue_id == NO_QUEUE and job_type.layout not in by_layout:
            by_layout[job_type.layout] = sample.of_layout(job_type.layout)
        queues = by_layout[job_type.layout] if job_type.queue_id == NO_QUEUE else [stats] if stats else []
        keys = followed.get(subject, ())
        mine = [
            rule
            for rule in (rules.rules_for_type(job_type, queues) if queues else ())
            if rule.key in keys or (is_fresh if rule.config else is_suspect)
        ]
        yield _TypeAndRule(job_type, stats, mine, keys)


def _facts(
    job_type: JobType,
    stats: QueueStats | None,
    latest: LatestRuns | None,
    tracker: Tracker,
    watch: RunWatch,
    now: float,
) -> Facts:
    facts = Facts(minima=Minima.for_growth)
    if stats:
        facts = Facts.of(stats, partial(tracker.minima, stats, now=now))
    facts.runs = TypeFacts(
        job_type.name,
        is_known=watch.through is not None,
        is_compared=watch.detector(job_type) is not None,
        is_idle=now - job_type.last_at >= DAY,
        changes=watch.changes.get(job_type.id, {}),
        latest=latest,
    )
    return facts
