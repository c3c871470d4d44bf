"""Evaluating the rule on missed schedules. Each schedule has an alert of its own."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from queues.alerts.conditions import ConditionState
from queues.alerts.evaluator import Evaluation
from queues.alerts.rulebook import Rulebook
from queues.alerts.rules import MISSED_SCHEDULE, type_name_in, without_type
from queues.alerts.type_evaluator import Followed
from queues.layouts.schedulers.base import ScheduleState
from queues.model.sample import Sample
from queues.monitor.schedules.schedule import Schedule, ServerSchedules
from queues.store.alerts import unqueued_id

_OVER = {
    ScheduleState.DISABLED: "the schedule was disabled",
    ScheduleState.PAUSED: "the queue was paused",
}
_REMOVED = "the schedule was removed"


class WatchedSchedule(NamedTuple):
    schedule: Schedule
    is_fresh: bool


def alerted_on(server: str, reads: Iterable[ServerSchedules], now: float) -> Iterator[WatchedSchedule]:
    """A schedule's alert is on the server of its queue, which for RedBeat may be another than its own."""
    for read in reads:
        for each in read.schedules:
            if (each.queue_server or each.server) == server:
                yield WatchedSchedule(each, read.is_fresh(now))


def add_schedules(
    found: dict[str, list[Evaluation]],
    watched: Iterable[WatchedSchedule],
    sample: Sample,
    rules: Rulebook,
    followed: Followed,
) -> None:
    """Adds the evaluations that are followed, and those that are broken."""
    unseen = {
        (subject, type_name_in(key) or "")
        for subject, keys in followed.items()
        for key in keys
        if without_type(key) == MISSED_SCHEDULE.id
    }
    for schedule, is_fresh in watched:
        stats = sample.by_id.get(schedule.queue_id or "")
        subject = stats.id if stats else unqueued_id(schedule.layout)
        name = schedule.name if stats or not schedule.queue else f"{schedule.name} on {schedule.queue}"
        result = _result(schedule) if is_fresh else ConditionState.UNKNOWN
        if result is not ConditionState.BROKEN and (subject, name) not in unseen:
            continue
        unseen.discard((subject, name))
        if MISSED_SCHEDULE in rules.rules_for(stats) if stats else _is_on(rules, schedule, sample):
            text = f"the schedule “{name}” {schedule.trouble(sample.at)}" if schedule.missed else ""
            rule, over = MISSED_SCHEDULE.for_type(name), _OVER.get(schedule.state)
            found.setdefault(subject, []).append(Evaluation(stats, rule, result, text, over))
    for subject, name in unseen:
        rule, stats = MISSED_SCHEDULE.for_type(name), sample.by_id.get(subject)
        found.setdefault(subject, []).append(Evaluation(stats, rule, ConditionState.UNKNOWN, "", _REMOVED))


def _result(schedule: Schedule) -> ConditionState:
    if schedule.missed:
        return ConditionState.BROKEN if schedule.confirmed else ConditionState.HOLDING
    return ConditionState.UNKNOWN if schedule.is_doubtful else ConditionState.CLEAR


def _is_on(rules: Rulebook, schedule: Schedule, sample: Sample) -> bool:
    """With no known queue, it is turned off by a rule for its queue's name, or for all that it may have."""
    names: Sequence[str] = [each.name for each in sample.of_layout(schedule.layout)]
    names = [schedule.queue] if schedule.queue else names or ["*"]
    return not any(
        all(rule.config.names(schedule.server, name, None) for name in names)
        for rule in rules.own
        if rule.config and MISSED_SCHEDULE.id in rule.turns_off
    )
