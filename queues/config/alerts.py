"""Alert rules and notification routes, as the file and the browser give them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from queues.config.receivers import NotifyUrl, WebhookUrl
from queues.config.values import AnyCase, Duration, Strict, matches, refuse_switch
from queues.model.keys import digest
from queues.model.sample import QueueStats
from queues.model.severity import Severity

DEFAULT_ROUTE = "default"
BUILT_IN_ON_TYPES = ("failing", "slow")
BUILT_IN_NAMES = (
    *("growing", "stalled", "new-dead", "dead-surge", "no-workers", "worker-gone", "held", "overdue"),
    *BUILT_IN_ON_TYPES,
    "missed-schedule",
)
ALL = "all"


def _refuse_url(route: str) -> str:
    """The error for an unknown route quotes its name, and a URL holds a secret."""
    if "://" in route:
        raise ValueError("should be a route's name; put the URL under [notify.routes]")
    return route


def _check_built_in_names(given: object) -> object:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list) or any(name not in (ALL, *BUILT_IN_NAMES) for name in names):
        raise ValueError(f'should be "{ALL}", or a list of some of {", ".join(BUILT_IN_NAMES)}')
    return names


def _parse_share(given: object) -> float:
    with suppress(ValueError):
        text = str(given).strip()
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        if 0 <= share < 1:
            return share
    raise ValueError('should be a share from 0 to under 1; for 20%, write 0.2 or "20%"')


Share = Annotated[float, BeforeValidator(_parse_share)]
Limit = Annotated[int, Field(ge=0, lt=2**53), BeforeValidator(refuse_switch)]
Period = Annotated[Duration, Field(gt=0, le=7 * 86400)]


@dataclass(frozen=True)
class ConditionInput:
    """Marks a field of `AlertConfig` as a condition, and says how the rule's form asks for it."""

    type: Literal["number", "text", "checkbox"]
    label: str
    example: str = ""
    of_types: bool = False
    """It is about the runs of a job type, and not about a queue."""


class AlertConfig(Strict):
    """A rule. Every condition that is given must hold.

    The order of the fields is part of `fingerprint`, which stored alerts are filed under.
    """

    queue: str = Field(min_length=1, max_length=500)
    server: str = "*"
    type: str | None = Field(None, min_length=1, max_length=500)
    depth_above: Annotated[Limit | None, ConditionInput("number", "Waiting above", "1000")] = None
    dead_above: Annotated[Limit | None, ConditionInput("number", "Dead above", "0")] = None
    oldest_above: Annotated[Period | None, ConditionInput("text", "Oldest above", "1h")] = None
    growing_for: Annotated[Period | None, ConditionInput("text", "Growing for", "10m")] = None
    stalled_for: Annotated[Period | None, ConditionInput("text", "Stalled for", "5m")] = None
    held_above: Annotated[Period | None, ConditionInput("text", "Held above", "30m")] = None
    overdue_above: Annotated[Period | None, ConditionInput("text", "Overdue above", "15m")] = None
    no_workers: Annotated[
        bool | None, ConditionInput("checkbox", "No workers, where the framework records them")
    ] = None
    worker_gone: Annotated[
        bool | None, ConditionInput("checkbox", "A worker has gone while it held jobs")
    ] = None
    failure_rate_above: Annotated[Share | None, ConditionInput("text", "Failure rate above", "0.2", True)] = (
        None
    )
    run_time_above: Annotated[Period | None, ConditionInput("text", "Run time above", "30s", True)] = None
    wait_above: Annotated[Period | None, ConditionInput("text", "Wait above", "5m", True)] = None
    built_in_off: Annotated[list[str], BeforeValidator(_check_built_in_names)] = []
    wait: Annotated[Duration, Field(le=7 * 86400)] = Field(0, alias="for")
    notify: list[Annotated[str, AfterValidator(_refuse_url)]] = [DEFAULT_ROUTE]
    remind: Period | None = None
    severity: Annotated[Severity, AnyCase] = Severity.CRITICAL

    @model_validator(mode="after")
    def _have_a_condition(self) -> Self:
        if not self.conditions and not self.built_in_off:
            raise ValueError(
                f"the rule has no condition; give one of {', '.join(CONDITIONS)}, or built_in_off"
            )
        return self

    @model_validator(mode="after")
    def _use_its_type(self) -> Self:
        if self.type is None:
            return self
        on_types = [key for key, each in CONDITIONS.items() if each.of_types]
        if self.conditions and self.conditions.isdisjoint(on_types):
            raise ValueError(
                f"type: {' and '.join(sorted(self.conditions))} can only be judged for a whole queue; "
                f"remove the type, or add one of {', '.join(on_types)}"
            )
        if others := [name for name in self.built_in_off if name not in (ALL, *BUILT_IN_ON_TYPES)]:
            raise ValueError(
                f"type: only {' and '.join(BUILT_IN_ON_TYPES)} can be turned off for a job type; "
                f"turn {', '.join(others)} off in a rule with no type"
            )
        return self

    @property
    def conditions(self) -> frozenset[str]:
        """The keys of the conditions that are given. A limit of 0 counts as given."""
        values = {name: getattr(self, name) for name in CONDITIONS}
        return frozenset(name for name, value in values.items() if value is not None and value is not False)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of what the rule watches for. It does not change with the routes or the severity."""
        terms = self.model_dump_json(
            exclude={"notify", "remind", "built_in_off", "severity"}, exclude_defaults=True
        )
        return digest(terms.encode())

    def names(self, server: str, queue: str, family: str | None = None) -> bool:
        return (family == self.queue or matches([queue], [self.queue])) and matches([server], [self.server])

    def names_type(self, name: str) -> bool:
        return self.type is None or matches([name], [self.type])

    def covers(self, queues: Sequence[QueueStats]) -> bool:
        """Tells whether it is meant for a job that has run on one of some queues, and it is not known which.

        A rule that names a type has to name one of them. Any other has to name them all.
        """
        named = (self.names(each.server, each.name, each.family) for each in queues)
        return any(named) if self.type else bool(queues) and all(named)


CONDITIONS: dict[str, ConditionInput] = {
    key: marker
    for key, field in AlertConfig.model_fields.items()
    for marker in field.metadata
    if isinstance(marker, ConditionInput)
}
"""The keys of the conditions. Each has a class in queues/alerts/conditions.py."""


class NotifyConfig(Strict):
    urls: list[NotifyUrl] = Field(default=[], repr=False)
    webhooks: list[WebhookUrl] = Field(default=[], repr=False)
    routes: dict[str, list[NotifyUrl]] = Field(default={}, repr=False)
    remind: Period | None = None
    group_wait: Duration | None = None
