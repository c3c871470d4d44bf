"""An alert rule, and the built-in ones."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from queues import phrases
from queues.alerts.conditions import (
    Condition,
    ConditionState,
    DeadSurge,
    DepthAbove,
    HeldAbove,
    MissedSchedule,
    NewDead,
    WorkerGone,
    conditions_of,
)
from queues.alerts.facts import Facts
from queues.alerts.type_conditions import Failing, RunLimit, Slow
from queues.config.alerts import ALL, BUILT_IN_NAMES, BUILT_IN_ON_TYPES, DEFAULT_ROUTE, AlertConfig
from queues.model.queue import State
from queues.model.sample import QueueStats
from queues.model.severity import Severity

_BEFORE_TYPE = "@"
"""In a rule's key, it stands before the name of a job type."""


@dataclass(frozen=True)
class Rule:
    id: str
    config: AlertConfig | None
    """None for a built-in rule that has nothing to set."""
    typed: dict[str, Any] | None = None
    """What was entered in the browser. A rule from the file has none."""
    fixed: Condition | None = None
    """The condition of a rule with no config."""
    type_name: str | None = None
    """The one job type, schedule or worker that this copy of a rule is for."""

    def for_type(self, name: str) -> "Rule":
        return replace(self, type_name=name)

    @cached_property
    def key(self) -> str:
        """The key of its alerts. It changes with the conditions, so an edit never looks like a recovery."""
        key = f"{self.id}:{self.config.fingerprint}" if self.typed and self.config else self.id
        return key if self.type_name is None else f"{key}{_BEFORE_TYPE}{self.type_name}"

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        if self.config:
            return conditions_of(self.config)
        return (self.fixed,) if self.fixed else ()

    @cached_property
    def of_types(self) -> bool:
        """Whether it is judged for each job type, and not once for a queue."""
        return any(each.of_types for each in self.conditions)

    @cached_property
    def only_of_limits(self) -> bool:
        """Whether its result changes only when a type runs."""
        return all(isinstance(each, RunLimit) for each in self.conditions)

    @cached_property
    def _main_conditions(self) -> tuple[Condition, ...]:
        """Its conditions, without a depth that only sets a threshold for another condition on the backlog."""
        if len(self.conditions) > 1 and not any(each.state for each in self.conditions):
            return tuple(each for each in self.conditions if not isinstance(each, DepthAbove))
        return self.conditions

    @cached_property
    def topics(self) -> frozenset[str]:
        return frozenset(each.key for each in self._main_conditions)

    @property
    def worker_name(self) -> str | None:
        """The one worker that this copy of a rule is for, if it is for one."""
        return self.type_name if self.topics in ({WorkerGone.key}, {HeldAbove.key}) else None

    @cached_property
    def _leading(self) -> Condition:
        """The condition by which its alerts are ranked: one about other messages than the backlog, if any."""
        return max(self._main_conditions, key=lambda each: (bool(each.state), not each.told_by_reason))

    @cached_property
    def replaces(self) -> str | None:
        """The id of the built-in rule on the same topic. A rule on two topics replaces none."""
        return next((rule.id for rule in BUILT_IN if rule.topics == self.topics), None)

    @cached_property
    def turns_off(self) -> tuple[str, ...]:
        names = self.config.built_in_off if self.config else []
        if "new-dead" in names:
            # Whoever wants no alert on dead letters wants none on more of them either.
            names = [*names, "dead-surge"]
        known = BUILT_IN_ON_TYPES if self.config and self.config.type else BUILT_IN_NAMES
        return tuple(name for name in known if name in names or ALL in names)

    @cached_property
    def about_backlog(self) -> bool:
        return any(each.state is None and not each.of_types for each in self.conditions)

    @cached_property
    def told_by_reason(self) -> bool:
        return all(each.told_by_reason for each in self._main_conditions)

    @cached_property
    def rests_while_paused(self) -> bool:
        return any(each.expected_while_paused for each in self.conditions)

    @cached_property
    def state(self) -> State | None:
        """The state that a link to its alert opens, if that is not the queue's usual one."""
        return next((each.state for each in self.conditions if each.state), None)

    @property
    def wait(self) -> float:
        return self.config.wait if self.config else 0

    @cached_property
    def window(self) -> float | None:
        """The seconds of history that it is judged on, or None if one sample is enough."""
        return next((each.window for each in self.conditions if each.window), None)

    @property
    def warm_up(self) -> float:
        return max((each.warm_up for each in self.conditions), default=0)

    @property
    def routes(self) -> list[str]:
        return self.config.notify if self.config else [DEFAULT_ROUTE]

    @property
    def severity(self) -> Severity:
        return self.config.severity if self.config else Severity.WARNING

    @property
    def name(self) -> str:
        """The name that receivers see: a built-in rule's id, or the keys of the conditions."""
        if self.config is None or self.id in BUILT_IN_NAMES or not self.config.conditions:
            return self.id
        return "+".join(sorted(self.config.conditions))

    def judge(self, facts: Facts) -> ConditionState:
        return min(each.judge(facts) for each in self.conditions)

    def why_over(self, facts: Facts) -> str | None:
        return next(filter(None, (each.why_over(facts) for each in self.conditions)), None)

    def may_be_broken(self, stats: QueueStats) -> bool:
        # This runs for every rule and queue in each sample, where `all` with a generator is slower.
        for each in self.conditions:  # noqa: SIM110
            if not each.may_be_broken(stats):
                return False
        return True

    def is_measured(self, stats: QueueStats) -> bool:
        return all(each.is_measured(stats) for each in self.conditions)

    def affected(self, stats: QueueStats) -> int:
        return self._leading.affected(stats)

    def extent(self, stats: QueueStats) -> float:
        return self._leading.extent(stats)

    def describe(self, facts: Facts) -> str:
        return "; ".join(each.describe(facts) for each in self.conditions)

    @property
    def terms(self) -> str:
        """What it watches for, in words."""
        wait = f", for {phrases.duration(self.wait)}" if self.wait and self.conditions else ""
        return " and ".join(each.terms for each in self.conditions) + wait


def _built_in(id: str, terms: dict[str, object]) -> Rule:
    return Rule(id, AlertConfig.model_validate({"queue": "*", **terms}))


GROWING = _built_in("growing", {"growing_for": "10m", "severity": "warning"})
MISSED_SCHEDULE = Rule("missed-schedule", None, fixed=MissedSchedule())
BUILT_IN = [
    GROWING,
    _built_in("stalled", {"stalled_for": "5m"}),
    Rule("new-dead", None, fixed=NewDead()),
    Rule("dead-surge", None, fixed=DeadSurge()),
    _built_in("no-workers", {"no_workers": True, "depth_above": 0, "for": "1m"}),
    _built_in("worker-gone", {"worker_gone": True, "for": "10s", "severity": "warning"}),
    _built_in("held", {"held_above": "30m", "for": "1m", "severity": "warning"}),
    _built_in("overdue", {"overdue_above": "15m", "for": "1m", "severity": "warning"}),
    Rule("failing", None, fixed=Failing()),
    Rule("slow", None, fixed=Slow()),
    MISSED_SCHEDULE,
]


def type_name_in(key: str) -> str | None:
    """Returns the name of the job type that a rule's key is for, if it is for one."""
    _, found, name = key.partition(_BEFORE_TYPE)
    return name if found else None


def without_type(key: str) -> str:
    return key.partition(_BEFORE_TYPE)[0]


def worker_of_rule(key: str, own: list[Rule]) -> str | None:
    name = type_name_in(key)
    rule = next((each for each in (*BUILT_IN, *own) if each.key == without_type(key)), None)
    return rule.for_type(name).worker_name if rule and name else None


def state_of_rule(key: str, own: list[Rule]) -> State | None:
    return next((rule.state for rule in (*BUILT_IN, *own) if rule.key == key), None)
