"""Which rules apply to a queue, and what they say of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from pydantic import ValidationError

from queues import phrases
from queues.config.alerts import DEFAULT_ROUTE, AlertConfig
from queues.config.schema import Settings
from queues.config.values import explain
from queues.errors import Invalid
from queues.model.queue import KeyUse, State
from queues.model.sample import Reading
from queues.monitor.trend import Floors, Growth
from queues.store.alerts import AlertRecords

CLEAR_BELOW = 0.8
"""An alert on a limit clears below this share of it."""


class Verdict(IntEnum):
    """Ordered so that the verdict on several conditions is the lowest of theirs."""

    CLEAR = 0
    NEAR = 1
    """Under the limit, but not by much."""
    UNKNOWN = 2
    HOLDING = 3
    """Not enough to fire, and too much to recover."""
    BROKEN = 4


@dataclass(frozen=True)
class Facts:
    """What a rule looks at. They come from a sample, or from history for a preview."""

    backlog: int | None
    dead: int | None
    oldest: float | None
    stalled: float | None
    floors: Callable[[float], Floors]
    new_dead: int = 0
    workers: int | None = None

    @classmethod
    def of(cls, reading: Reading, floors: Callable[[float], Floors]) -> "Facts":
        dead = reading.counts.get(State.DEAD, None if reading.error else 0)
        if (trend := reading.trend) is None:
            return cls(None, dead, None, None, floors, 0, reading.workers)
        return cls(
            trend.backlog,
            dead,
            trend.oldest or 0,
            trend.stalled,
            floors,
            reading.deaths.new if reading.deaths else 0,
            reading.workers,
        )


@dataclass(frozen=True)
class Rule:
    id: str
    config: AlertConfig | None
    """None for the rule on new dead letters, which has nothing to set."""
    typed: dict[str, Any] | None = None
    """What was entered in the browser. A rule from the file has none."""

    @property
    def wait(self) -> float:
        return self.config.wait if self.config else 0

    @property
    def routes(self) -> list[str]:
        return self.config.notify if self.config else [DEFAULT_ROUTE]

    @property
    def state(self) -> State | None:
        """The state that a link to its alert opens, if that is not the queue's usual one."""
        return State.DEAD if self.config is None or self.config.dead_above is not None else None

    def judge(self, facts: Facts) -> Verdict:
        if self.config is None:
            if facts.dead is None:
                return Verdict.UNKNOWN
            return Verdict.BROKEN if facts.new_dead else Verdict.CLEAR
        return min(_verdicts(self.config, facts))

    def describe(self, facts: Facts) -> str:
        """What is wrong, in today's numbers."""
        if (config := self.config) is None:
            return phrases.counted(facts.new_dead, State.DEAD).replace(" ", " new ", 1)
        parts = ["no workers"] if config.no_workers else []
        if config.stalled_for:
            parts.append(f"stalled: the head has not moved for {phrases.duration(facts.stalled or 0)}")
        if config.growing_for:
            rate = phrases.per_minute(facts.floors(config.growing_for).slope())
            parts.append(f"growing {rate} for over {phrases.duration(config.growing_for)}")
        if config.depth_above == 0:
            parts.append(f"{facts.backlog or 0:,} waiting")
        elif config.depth_above is not None:
            parts.append(f"{facts.backlog or 0:,} waiting, limit {config.depth_above:,}")
        if config.dead_above is not None:
            parts.append(f"{phrases.counted(facts.dead or 0, State.DEAD)}, limit {config.dead_above:,}")
        if config.oldest_above:
            parts.append(
                f"oldest {phrases.duration(facts.oldest or 0)}, limit {phrases.duration(config.oldest_above)}"
            )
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
        }
        parts = ["no workers"] * bool(config.no_workers) + [
            text.format(limit) for text, limit in counts.items() if limit is not None
        ]
        parts += [f"{text} {phrases.duration(limit)}" for text, limit in times.items() if limit]
        return " and ".join(parts) + (f", for {phrases.duration(config.wait)}" if config.wait else "")


BUILT_IN = [
    Rule("stalled", AlertConfig.model_validate({"queue": "*", "stalled_for": "5m"})),
    Rule("growing", AlertConfig.model_validate({"queue": "*", "growing_for": "10m"})),
    Rule("new-dead", None),
    Rule(
        "no-workers",
        AlertConfig.model_validate({"queue": "*", "no_workers": True, "depth_above": 0, "for": "1m"}),
    ),
]


def parse_rule(settings: Settings, typed: dict[str, Any]) -> AlertConfig:
    try:
        config = AlertConfig.model_validate(typed)
        settings.check_routes(config)
    except ValidationError as error:
        raise Invalid(explain(error)) from None
    except ValueError as error:
        raise Invalid(str(error)) from None
    return config


def own_rules(settings: Settings, records: AlertRecords) -> list[Rule]:
    """Those of the file, then those made in the browser."""
    filed = {config.fingerprint: Rule(config.fingerprint, config) for config in settings.alert}
    stored = [Rule(id, AlertConfig.model_validate(typed), typed) for id, typed in records.rules().items()]
    return [*filed.values(), *stored]


def state_of_rule(id: str, own: list[Rule]) -> State | None:
    return next((rule.state for rule in (*BUILT_IN, *own) if rule.id == id), None)


def rules_for(reading: Reading, own: list[Rule]) -> list[Rule]:
    named = [rule for rule in own if rule.config and rule.config.names(reading.server, reading.name)]
    # A list that nobody has been seen to consume may be a log or a feed, and must not make noise.
    return named or (BUILT_IN if reading.use is KeyUse.QUEUE else [])


def _verdicts(config: AlertConfig, facts: Facts) -> Iterator[Verdict]:
    limits = (
        (facts.backlog, config.depth_above),
        (facts.dead, config.dead_above),
        (facts.oldest, config.oldest_above),
    )
    for value, limit in limits:
        if limit is None:
            continue
        if value is None:
            yield Verdict.UNKNOWN
        elif value > limit:
            yield Verdict.BROKEN
        else:
            yield Verdict.NEAR if value > CLEAR_BELOW * limit else Verdict.CLEAR
    if config.no_workers:
        if facts.workers is None:
            yield Verdict.UNKNOWN
        else:
            yield Verdict.CLEAR if facts.workers else Verdict.BROKEN
    if config.stalled_for:
        if facts.stalled is None:
            yield Verdict.UNKNOWN
        else:
            yield Verdict.BROKEN if facts.stalled >= config.stalled_for else Verdict.CLEAR
    if config.growing_for:
        if not facts.backlog:
            yield Verdict.UNKNOWN if facts.backlog is None else Verdict.CLEAR
        else:
            yield _GROWTH[facts.floors(config.growing_for).growth(facts.backlog)]


_GROWTH = {
    Growth.UNKNOWN: Verdict.UNKNOWN,
    Growth.NO: Verdict.CLEAR,
    Growth.STILL: Verdict.HOLDING,
    Growth.CHANCE: Verdict.HOLDING,
    Growth.YES: Verdict.BROKEN,
}
