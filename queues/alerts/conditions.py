"""The conditions that a rule can have.

To add one, write its class here or in type_conditions.py, and give its key a field in `AlertConfig`. The
config is a lower layer, and checks the file without these classes.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar, TypeVar

from queues import phrases
from queues.alerts.facts import Facts
from queues.config.alerts import AlertConfig
from queues.model.queue import State
from queues.model.sample import QueueStats
from queues.monitor.minima import LEAST_RISE, Growth
from queues.monitor.reasons import stranded_words

CLEAR_BELOW = 0.8
"""An alert on a limit clears below this share of it."""
WINDOWS = (1, 3, 12)
"""Growth is also judged over these multiples of a rule's window, to catch a slow or stepwise rise."""
SURGE_MEASURED_FOR = 60
"""Seconds from finding a surge of deaths to its alert. Sooner, its rate would be partly the old one."""


class ConditionState(IntEnum):
    """Ordered so that the state of several conditions is the lowest of theirs."""

    CLEAR = 0
    NEAR = 1
    """It is under the limit, but not by much."""
    UNKNOWN = 2
    HOLDING = 3
    """It is not bad enough to fire an alert, but too bad to resolve one."""
    BROKEN = 4


@dataclass(frozen=True)
class Condition(ABC):
    """One thing that a rule watches for, with the limit that the rule gives it."""

    limit: float = 0
    key: ClassVar[str]
    """Its field in `AlertConfig`."""
    state: ClassVar[State | None] = None
    """The state of the messages that it is about, or None for the backlog."""
    expected_while_paused: ClassVar[bool] = False
    told_by_reason: ClassVar[bool] = False
    """Whether the sentence on why a backlog stands or grows already says all that its alert would."""
    of_types: ClassVar[bool] = False
    """Whether it is judged for each job type, and not for the queue."""

    @property
    @abstractmethod
    def terms(self) -> str:
        """What it watches for, in words."""

    @abstractmethod
    def judge(self, facts: Facts) -> ConditionState: ...

    @abstractmethod
    def describe(self, facts: Facts) -> str:
        """Says what is wrong, with the present numbers."""

    @abstractmethod
    def extent(self, stats: QueueStats) -> float:
        """Says how badly a queue breaks it, so that the worst of several queues can be named."""

    def why_over(self, facts: Facts) -> str | None:
        """Says why its alert ends although nothing has recovered, if it does."""
        return None

    def may_be_broken(self, stats: QueueStats) -> bool:
        """A cheap test that spares most queues a full evaluation. It must be true for every broken one."""
        return self.extent(stats) > 0

    def affected(self, stats: QueueStats) -> int:
        """Counts the messages that its alert is about. It may be a lower bound."""
        return stats.backlog or 0

    def is_measured(self, stats: QueueStats) -> bool:
        """Tells whether a queue has the figure that it needs. A preview replays those queues first."""
        return True

    @property
    def window(self) -> float | None:
        """The seconds of history that it is judged on, or None if one sample is enough."""
        return None

    @property
    def warm_up(self) -> float:
        """The seconds for which qdeck must have watched a queue before it can find it broken."""
        return 0

    def _against(self, value: float | None) -> ConditionState:
        if value is None:
            return ConditionState.UNKNOWN
        if value > self.limit:
            return ConditionState.BROKEN
        return ConditionState.NEAR if value > CLEAR_BELOW * self.limit else ConditionState.CLEAR

    def _age_and_limit(self, age: float | None) -> str:
        return f"{phrases.duration(age or 0)}, limit {phrases.duration(self.limit)}"


class BacklogCondition(Condition):
    """A condition for which a larger backlog is worse."""

    def extent(self, stats: QueueStats) -> float:
        return stats.backlog or 0


KINDS: dict[str, type[Condition]] = {}
"""The classes by key, in the order in which an alert's text names the conditions."""
_Kind = TypeVar("_Kind", bound=Condition)


def register(kind: type[_Kind]) -> type[_Kind]:
    KINDS[kind.key] = kind
    return kind


@register
class NoWorkers(BacklogCondition):
    key = "no_workers"
    expected_while_paused = told_by_reason = True
    terms = "no workers"

    def judge(self, facts: Facts) -> ConditionState:
        workers = facts.measure("workers")
        if workers or facts.leaving:
            return ConditionState.CLEAR
        return ConditionState.UNKNOWN if workers is None else ConditionState.BROKEN

    def describe(self, facts: Facts) -> str:
        return self.terms

    def may_be_broken(self, stats: QueueStats) -> bool:
        return stats.workers == 0

    def is_measured(self, stats: QueueStats) -> bool:
        return stats.workers is not None


@register
class WorkerGone(Condition):
    key, state = "worker_gone", State.ACTIVE
    terms = "a worker gone with its jobs"

    def judge(self, facts: Facts) -> ConditionState:
        return self._against(facts.stranded)

    def describe(self, facts: Facts) -> str:
        return stranded_words(facts.stranded or 0)

    def affected(self, stats: QueueStats) -> int:
        return stats.stranded

    extent = affected


@register
class Stalled(BacklogCondition):
    key = "stalled_for"
    expected_while_paused = told_by_reason = True

    @property
    def terms(self) -> str:
        return f"stalled for {phrases.duration(self.limit)}"

    @property
    def warm_up(self) -> float:
        return self.limit

    def judge(self, facts: Facts) -> ConditionState:
        if facts.stalled is None:
            return ConditionState.UNKNOWN
        return ConditionState.BROKEN if facts.stalled >= self.limit else ConditionState.CLEAR

    def describe(self, facts: Facts) -> str:
        return f"stalled: no message was taken for {phrases.duration(facts.stalled or 0)}"


@register
class Growing(BacklogCondition):
    key, told_by_reason = "growing_for", True

    @property
    def terms(self) -> str:
        return f"growing for {phrases.duration(self.limit)}"

    @property
    def window(self) -> float:
        return self.limit

    def judge(self, facts: Facts) -> ConditionState:
        if not facts.backlog:
            return ConditionState.UNKNOWN if facts.backlog is None else ConditionState.CLEAR
        found = self._by_window(facts)
        if Growth.YES in found.values():
            return ConditionState.BROKEN
        if Growth.UNCLEAR in found.values() or found[self.limit] is Growth.STILL or facts.capped:
            return ConditionState.HOLDING
        if found[self.limit] is Growth.UNKNOWN or facts.backlog_is_lower_bound:
            return ConditionState.UNKNOWN
        return ConditionState.CLEAR

    def describe(self, facts: Facts) -> str:
        if facts.capped:
            return f"grew to its cap, with {_waiting(facts)}"
        found = self._by_window(facts)
        window = next((each for each in found if found[each] in (Growth.YES, Growth.UNCLEAR)), self.limit)
        lasted = f"for over {phrases.duration(window)}"
        if facts.rate is not None and facts.rate <= 0:
            return f"grew {lasted}, and is now {'shrinking' if facts.rate else 'steady'}"
        return f"growing {phrases.per_minute(facts.minima(window).slope())} {lasted}"

    def _by_window(self, facts: Facts) -> dict[float, Growth]:
        backlog = facts.backlog or 0
        windows = [self.limit * times for times in WINDOWS] if backlog >= LEAST_RISE else [self.limit]
        return {each: facts.minima(each).growth(backlog, facts.traffic) for each in windows}


@register
class DepthAbove(BacklogCondition):
    key = "depth_above"

    @property
    def terms(self) -> str:
        return f"more than {self.limit:,} waiting"

    def judge(self, facts: Facts) -> ConditionState:
        state = self._against(facts.backlog)
        return max(state, ConditionState.UNKNOWN) if facts.backlog_is_lower_bound else state

    def describe(self, facts: Facts) -> str:
        return f"{_waiting(facts)}, limit {self.limit:,}" if self.limit else _waiting(facts)


@register
class DeadAbove(Condition):
    key, state = "dead_above", State.DEAD

    @property
    def terms(self) -> str:
        return f"more than {self.limit:,} dead"

    def judge(self, facts: Facts) -> ConditionState:
        return self._against(facts.dead)

    def describe(self, facts: Facts) -> str:
        return f"{phrases.counted(facts.dead or 0, State.DEAD)}, limit {self.limit:,}"

    def affected(self, stats: QueueStats) -> int:
        return stats.counts.get(State.DEAD, 0)

    extent = affected


class NewDead(Condition):
    """Only a built-in rule has it. A rule with `dead_above` replaces that one, so they share a key."""

    key, state = DeadAbove.key, State.DEAD
    terms = "new dead letters"

    def judge(self, facts: Facts) -> ConditionState:
        if facts.dead is None:
            return ConditionState.UNKNOWN
        return self._against(0 if facts.pace and facts.pace.steady_rate else facts.new_dead)

    def why_over(self, facts: Facts) -> str | None:
        if not (facts.new_dead and facts.pace and facts.pace.steady_rate):
            return None
        return f"{phrases.steady_deaths(facts.pace.steady_rate)}, which now counts as usual"

    def describe(self, facts: Facts) -> str:
        return phrases.counted(facts.new_dead, State.DEAD).replace(" ", " new ", 1)

    def affected(self, stats: QueueStats) -> int:
        return stats.deaths.new if stats.deaths else 0

    extent = affected


class DeadSurge(Condition):
    """Only a built-in rule has it."""

    key, state = "dead_surge", State.DEAD
    terms = "far more dead letters than usual"

    def judge(self, facts: Facts) -> ConditionState:
        if facts.dead is None:
            return ConditionState.UNKNOWN
        if not (facts.pace and facts.pace.surge):
            return ConditionState.CLEAR
        is_measured = facts.pace.at - facts.pace.surge.found_at >= SURGE_MEASURED_FOR
        return ConditionState.BROKEN if is_measured else ConditionState.HOLDING

    def describe(self, facts: Facts) -> str:
        surge = facts.pace.surge if facts.pace else None
        assert surge
        before = phrases.per_minute(surge.before).removesuffix("/min")
        return f"new dead letters rose from {before} to {phrases.per_minute(surge.now)}"

    def why_over(self, facts: Facts) -> str | None:
        lasted = facts.pace and facts.pace.became_usual
        return "it has been so for a day, and no longer counts as a surge" if lasted else None

    def affected(self, stats: QueueStats) -> int:
        return stats.deaths.new if stats.deaths else 0

    def extent(self, stats: QueueStats) -> float:
        pace = stats.deaths.pace if stats.deaths else None
        return pace.surge.now if pace and pace.surge else 0


@register
class OldestAbove(Condition):
    key = "oldest_above"

    @property
    def terms(self) -> str:
        return f"oldest over {phrases.duration(self.limit)}"

    def judge(self, facts: Facts) -> ConditionState:
        return self._against(facts.oldest)

    def describe(self, facts: Facts) -> str:
        return f"oldest {self._age_and_limit(facts.oldest)}"

    def extent(self, stats: QueueStats) -> float:
        return (stats.backlog and stats.trend and stats.trend.oldest) or 0


@register
class HeldAbove(Condition):
    key, state = "held_above", State.ACTIVE

    @property
    def terms(self) -> str:
        return f"held over {phrases.duration(self.limit)}"

    @property
    def warm_up(self) -> float:
        return self.limit

    def judge(self, facts: Facts) -> ConditionState:
        return self._against(facts.held)

    def describe(self, facts: Facts) -> str:
        return f"a message held for {self._age_and_limit(facts.held)}"

    def affected(self, stats: QueueStats) -> int:
        return stats.stuck

    def extent(self, stats: QueueStats) -> float:
        return (stats.trend and stats.trend.held) or 0


@register
class OverdueAbove(Condition):
    key, state = "overdue_above", State.DELAYED
    expected_while_paused = True

    @property
    def terms(self) -> str:
        return f"overdue over {phrases.duration(self.limit)}"

    def judge(self, facts: Facts) -> ConditionState:
        return self._against(facts.overdue_for)

    def describe(self, facts: Facts) -> str:
        return f"a delayed message overdue by {self._age_and_limit(facts.overdue_for)}"

    def affected(self, stats: QueueStats) -> int:
        return stats.overdue or 1

    def extent(self, stats: QueueStats) -> float:
        return (stats.trend and stats.trend.overdue_for) or 0


class MissedSchedule(Condition):
    """Only a built-in rule has it. schedule_evaluator.py judges each schedule; a queue never breaks it."""

    key, state = "missed_schedule", State.DELAYED
    terms = "a schedule that is overdue or has no next job"

    def judge(self, facts: Facts) -> ConditionState:
        return ConditionState.CLEAR

    def describe(self, facts: Facts) -> str:
        return self.terms

    def affected(self, stats: QueueStats) -> int:
        return 1

    def extent(self, stats: QueueStats) -> float:
        return 0


def conditions_of(config: AlertConfig) -> tuple[Condition, ...]:
    given = config.conditions
    values = ((kind, getattr(config, key)) for key, kind in KINDS.items() if key in given)
    # A checkbox has no limit.
    return tuple(kind() if value is True else kind(value) for kind, value in values)


def _waiting(facts: Facts) -> str:
    return f"{'at least ' if facts.backlog_is_lower_bound else ''}{facts.backlog or 0:,} waiting"
