"""A rule, and what it says of a queue."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

from queues import phrases
from queues.alerts.facts import Facts
from queues.config.alerts import ALL, BUILT_IN_NAMES, DEFAULT_ROUTE, AlertConfig
from queues.model.queue import State
from queues.model.sample import Reading
from queues.model.severity import Severity
from queues.monitor.reasons import stranded_words
from queues.monitor.trend import LEAST_RISE, Growth

CLEAR_BELOW = 0.8
"""An alert on a limit clears below this share of it."""
WINDOWS = (1, 3, 12)
"""Growth is also judged over these multiples of a rule's window, to catch a slow or stepwise rise."""

_OF_BACKLOG = {"depth_above", "oldest_above", "growing_for", "stalled_for", "no_workers"}
_EXPECTED_WHILE_PAUSED = {"stalled_for", "no_workers", "overdue_above"}
_STATES = {
    "dead_above": State.DEAD,
    "held_above": State.ACTIVE,
    "worker_gone": State.ACTIVE,
    "overdue_above": State.DELAYED,
}


class ConditionState(IntEnum):
    """Ordered so that the verdict on several conditions is the lowest of theirs."""

    CLEAR = 0
    NEAR = 1
    """Under the limit, but not by much."""
    UNKNOWN = 2
    HOLDING = 3
    """Not enough to fire, and too much to recover."""
    BROKEN = 4


@dataclass(frozen=True)
class Rule:
    id: str
    config: AlertConfig | None
    """None for the rule on new dead letters, which has nothing to set."""
    typed: dict[str, Any] | None = None
    """What was entered in the browser. A rule from the file has none."""

    @cached_property
    def key(self) -> str:
        """What its alerts are filed under. It changes with the conditions, so an edit is no recovery."""
        return f"{self.id}:{self.config.fingerprint}" if self.typed and self.config else self.id

    @cached_property
    def topics(self) -> frozenset[str]:
        """Its conditions, less a depth that only says how much of a backlog matters."""
        given = self.config.conditions if self.config else frozenset({"dead_above"})
        if len(given) > 1 and given <= _OF_BACKLOG:
            return given - {"depth_above"}
        return given

    @cached_property
    def replaces(self) -> str | None:
        """The built-in rule of its kind. A rule on two topics misses either alone, so it replaces none."""
        return next((rule.id for rule in BUILT_IN if rule.topics == self.topics), None)

    @cached_property
    def turns_off(self) -> tuple[str, ...]:
        names = self.config.built_in_off if self.config else []
        return tuple(name for name in BUILT_IN_NAMES if name in names or ALL in names)

    @cached_property
    def about_backlog(self) -> bool:
        return bool(self.topics & _OF_BACKLOG)

    @cached_property
    def told_by_reason(self) -> bool:
        return self.topics <= {"growing_for", "stalled_for", "no_workers"}

    @cached_property
    def rests_while_paused(self) -> bool:
        return bool(self.topics & _EXPECTED_WHILE_PAUSED)

    @cached_property
    def state(self) -> State | None:
        """The state that a link to its alert opens, if that is not the queue's usual one."""
        return next((state for topic, state in _STATES.items() if topic in self.topics), None)

    @property
    def wait(self) -> float:
        return self.config.wait if self.config else 0

    @property
    def window(self) -> float | None:
        return self.config.growing_for if self.config else None

    @property
    def routes(self) -> list[str]:
        return self.config.notify if self.config else [DEFAULT_ROUTE]

    @property
    def severity(self) -> Severity:
        return self.config.severity if self.config else Severity.WARNING

    @property
    def name(self) -> str:
        """For a receiver: a built-in rule's name, or the keys of its conditions."""
        if self.config is None or self.id in BUILT_IN_NAMES or not self.config.conditions:
            return self.id
        return "+".join(sorted(self.config.conditions))

    def judge(self, facts: Facts) -> ConditionState:
        if self.config is None:
            if facts.dead is None:
                return ConditionState.UNKNOWN
            return ConditionState.BROKEN if facts.new_dead else ConditionState.CLEAR
        return min(_verdicts(self.config, facts))

    def affected(self, reading: Reading) -> int:
        """How many messages its alert on a queue is about, at least."""
        if self.config is None:
            return reading.deaths.new if reading.deaths else 0
        if self.state is State.DEAD:
            return reading.counts.get(State.DEAD, 0)
        if "worker_gone" in self.topics:
            return reading.stranded
        if self.state is State.DELAYED:
            return reading.overdue or 1
        return reading.stuck if self.state is State.ACTIVE else reading.backlog or 0

    def extent(self, reading: Reading) -> float:
        """How badly a queue breaks it, to tell the worst of several."""
        if self.state is State.DEAD or "worker_gone" in self.topics:
            return self.affected(reading)
        if (trend := reading.trend) is None:
            return 0
        if self.state is State.ACTIVE:
            return trend.held or 0
        if self.state is State.DELAYED:
            return trend.overdue_for or 0
        return (trend.oldest or 0) if "oldest_above" in self.topics else trend.backlog

    def describe(self, facts: Facts) -> str:
        """What is wrong, in today's numbers."""
        if (config := self.config) is None:
            return phrases.counted(facts.new_dead, State.DEAD).replace(" ", " new ", 1)
        waiting = f"{'at least ' if facts.backlog_is_lower_bound else ''}{facts.backlog or 0:,} waiting"
        parts = ["no workers"] if config.no_workers else []
        if config.worker_gone:
            parts.append(stranded_words(facts.stranded or 0))
        if config.stalled_for:
            parts.append(f"stalled: no message was taken for {phrases.duration(facts.stalled or 0)}")
        if config.growing_for:
            parts.append(_describe_growth(config.growing_for, facts, waiting))
        if config.depth_above is not None:
            parts.append(f"{waiting}, limit {config.depth_above:,}" if config.depth_above else waiting)
        if config.dead_above is not None:
            parts.append(f"{phrases.counted(facts.dead or 0, State.DEAD)}, limit {config.dead_above:,}")
        ages = (
            ("oldest", facts.oldest, config.oldest_above),
            ("a message held for", facts.held, config.held_above),
            ("a delayed message overdue by", facts.overdue_for, config.overdue_above),
        )
        for text, age, limit in ages:
            if limit:
                parts.append(f"{text} {phrases.duration(age or 0)}, limit {phrases.duration(limit)}")
        return "; ".join(parts)

    @property
    def conditions(self) -> str:
        if (config := self.config) is None:
            return "new dead letters"
        counts = {"more than {:,} waiting": config.depth_above, "more than {:,} dead": config.dead_above}
        times = {
            "oldest over": config.oldest_above,
            "growing for": config.growing_for,
            "stalled for": config.stalled_for,
            "held over": config.held_above,
            "overdue over": config.overdue_above,
        }
        switches = {"no workers": config.no_workers, "a worker gone with its jobs": config.worker_gone}
        parts = [text for text, given in switches.items() if given]
        parts += [text.format(limit) for text, limit in counts.items() if limit is not None]
        parts += [f"{text} {phrases.duration(limit)}" for text, limit in times.items() if limit]
        wait = f", for {phrases.duration(config.wait)}" if config.wait and parts else ""
        return " and ".join(parts) + wait


def _built_in(id: str, terms: dict[str, object]) -> Rule:
    return Rule(id, AlertConfig.model_validate({"queue": "*", **terms}))


GROWING = _built_in("growing", {"growing_for": "10m", "severity": "warning"})
BUILT_IN = [
    GROWING,
    _built_in("stalled", {"stalled_for": "5m"}),
    Rule("new-dead", None),
    _built_in("no-workers", {"no_workers": True, "depth_above": 0, "for": "1m"}),
    _built_in("worker-gone", {"worker_gone": True, "for": "10s", "severity": "warning"}),
    _built_in("held", {"held_above": "30m", "for": "1m", "severity": "warning"}),
    _built_in("overdue", {"overdue_above": "15m", "for": "1m", "severity": "warning"}),
]


def state_of_rule(key: str, own: list[Rule]) -> State | None:
    return next((rule.state for rule in (*BUILT_IN, *own) if rule.key == key), None)


def _verdicts(config: AlertConfig, facts: Facts) -> Iterator[ConditionState]:
    if config.depth_above is not None:
        depth = _against(facts.backlog, config.depth_above)
        yield max(depth, ConditionState.UNKNOWN) if facts.backlog_is_lower_bound else depth
    if config.dead_above is not None:
        yield _against(facts.dead, config.dead_above)
    if config.oldest_above:
        yield _against(facts.oldest, config.oldest_above)
    if config.held_above:
        yield _against(facts.held, config.held_above)
    if config.overdue_above:
        yield _against(facts.overdue_for, config.overdue_above)
    if config.worker_gone:
        yield _against(facts.stranded, 0)
    if config.no_workers:
        if facts.workers or facts.leaving:
            yield ConditionState.CLEAR
        else:
            yield ConditionState.UNKNOWN if facts.workers is None else ConditionState.BROKEN
    if config.stalled_for:
        if facts.stalled is None:
            yield ConditionState.UNKNOWN
        else:
            yield ConditionState.BROKEN if facts.stalled >= config.stalled_for else ConditionState.CLEAR
    if config.growing_for:
        yield _growth(config.growing_for, facts)


def _against(value: float | None, limit: float) -> ConditionState:
    if value is None:
        return ConditionState.UNKNOWN
    if value > limit:
        return ConditionState.BROKEN
    return ConditionState.NEAR if value > CLEAR_BELOW * limit else ConditionState.CLEAR


def _growth(window: float, facts: Facts) -> ConditionState:
    if not facts.backlog:
        return ConditionState.UNKNOWN if facts.backlog is None else ConditionState.CLEAR
    found = _growths(window, facts)
    if Growth.YES in found.values():
        return ConditionState.BROKEN
    if Growth.UNCLEAR in found.values() or found[window] is Growth.STILL or facts.capped:
        return ConditionState.HOLDING
    if found[window] is Growth.UNKNOWN or facts.backlog_is_lower_bound:
        return ConditionState.UNKNOWN
    return ConditionState.CLEAR


def _growths(window: float, facts: Facts) -> dict[float, Growth]:
    backlog = facts.backlog or 0
    windows = [window * times for times in WINDOWS] if backlog >= LEAST_RISE else [window]
    return {each: facts.floors(each).growth(backlog, facts.traffic) for each in windows}


def _describe_growth(window: float, facts: Facts, waiting: str) -> str:
    if facts.capped:
        return f"grew to its cap, with {waiting}"
    rising = (
        each for each, growth in _growths(window, facts).items() if growth in (Growth.YES, Growth.UNCLEAR)
    )
    window = next(rising, window)
    lasted = f"for over {phrases.duration(window)}"
    if facts.rate is not None and facts.rate <= 0:
        return f"grew {lasted}, and is now {'shrinking' if facts.rate else 'steady'}"
    return f"growing {phrases.per_minute(facts.floors(window).slope())} {lasted}"
