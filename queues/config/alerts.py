"""Alert rules and notification routes, as the file and the browser give them."""

from functools import cached_property
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from queues.config.receivers import NotifyUrl, WebhookUrl
from queues.config.values import AnyCase, Duration, Strict, matches, refuse_switch
from queues.model.keys import digest
from queues.model.severity import Severity

DEFAULT_ROUTE = "default"
CONDITIONS = (
    "depth_above",
    "dead_above",
    "oldest_above",
    "growing_for",
    "stalled_for",
    "held_above",
    "overdue_above",
    "no_workers",
    "worker_gone",
)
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


class AlertConfig(Strict):
    """Every condition that is given must hold."""

    queue: str = Field(min_length=1, max_length=500)
    server: str = "*"
    depth_above: Limit | None = None
    dead_above: Limit | None = None
    oldest_above: Period | None = None
    growing_for: Period | None = None
    stalled_for: Period | None = None
    held_above: Period | None = None
    overdue_above: Period | None = None
    no_workers: bool | None = None
    worker_gone: bool | None = None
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
        """The names of those that are given. A limit of 0 is given."""
        values = {name: getattr(self, name) for name in CONDITIONS}
        return frozenset(name for name, value in values.items() if value is not None and value is not False)

    @cached_property
    def fingerprint(self) -> str:
        """The same while the rule watches for the same thing, wherever its notices go."""
        terms = self.model_dump_json(
            exclude={"notify", "remind", "built_in_off", "severity"}, exclude_defaults=True
        )
        return digest(terms.encode())

    def names(self, server: str, queue: str, family: str | None = None) -> bool:
        return (family == self.queue or matches([queue], [self.queue])) and matches([server], [self.server])


class NotifyConfig(Strict):
    urls: list[NotifyUrl] = Field(default=[], repr=False)
    webhooks: list[WebhookUrl] = Field(default=[], repr=False)
    routes: dict[str, list[NotifyUrl]] = Field(default={}, repr=False)
    remind: Period | None = None
    group_wait: Duration | None = None
