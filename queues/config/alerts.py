"""Alert rules and notification routes, as the file and the browser give them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from queues.config.receivers import NotifyUrl, WebhookUrl
from queues.config.values import AnyCase, Duration, Strict, matches, refuse_switch
from queues.model.keys import digest
from queues.model.severity import Severity

DEFAULT_ROUTE = "default"
BUILT_IN_NAMES = ("growing", "stalled", "new-dead", "no-workers", "worker-gone", "held", "overdue")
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


Limit = Annotated[int, Field(ge=0, lt=2**53), BeforeValidator(refuse_switch)]
Period = Annotated[Duration, Field(gt=0, le=7 * 86400)]


@dataclass(frozen=True)
class ConditionInput:
    """Marks a field of `AlertConfig` as a condition, and says how the rule's form asks for it."""

    type: Literal["number", "text", "checkbox"]
    label: str
    example: str = ""


class AlertConfig(Strict):
    """A rule. Every condition that is given must hold.

    The order of the fields is part of `fingerprint`, which stored alerts are filed under.
    """

    queue: str = Field(min_length=1, max_length=500)
    server: str = "*"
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
