"""What qdeck.toml may say."""

import socket
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from platformdirs import user_data_path
from pydantic import AfterValidator, Field, PlainValidator, model_validator

from queues.config.address import Address, parse_address
from queues.config.alerting import DEFAULT_ROUTE, AlertConfig, NotifyConfig, NotifyUrl
from queues.config.values import AnyCase, Duration, Expanded, Strict, expand, expand_home
from queues.model import End

DEFAULT_SERVER = "default"

Name = Annotated[str, Field(min_length=1, max_length=500)]
Pop = Annotated[Literal["left", "right", "min", "max"], AnyCase]
Folder = Annotated[Path, AfterValidator(expand_home)]
RedisUrl = Annotated[Address, PlainValidator(lambda url: parse_address(str(expand(url))))]


class ServerConfig(Strict):
    name: Name
    url: RedisUrl


class QueueConfig(Strict):
    name: Name
    key: Name | None = None
    pop: Pop | None = None
    score: Annotated[Literal["priority", "seconds", "milliseconds"], AnyCase] | None = None
    dead: Name | None = None
    dead_oldest: Annotated[End, AnyCase] | None = None
    active: Name | None = None
    delayed: Name | None = None
    time_field: Name | None = None
    error_field: Name | None = None
    id_field: Name | None = None

    @property
    def main_key(self) -> bytes:
        return (self.key or self.name).encode()

    @property
    def paths(self) -> dict[str, Any]:
        return self.model_dump(include={"time_field", "error_field", "id_field"})

    @property
    def keys(self) -> list[str]:
        return [key for key in (self.key or self.name, self.dead, self.active, self.delayed) if key]

    @model_validator(mode="before")
    @classmethod
    def _hold_no_global_key(cls, given: Any) -> Any:
        """TOML gives a line that is appended to the file to the last section."""
        for key in given if isinstance(given, dict) else ():
            if key in Settings.model_fields.keys() - cls.model_fields.keys() - {"queue"}:
                raise ValueError(f"{key!r} is not a queue's setting; move it above the first [[queue]]")
        return given

    @model_validator(mode="after")
    def _use_each_key_once(self) -> Self:
        if repeated := _repeated(self.keys):
            raise ValueError(f"the key {repeated!r} is given for two states; give each state its own key")
        return self


class PrefixesConfig(Strict):
    """Key prefixes that a framework has been given in place of its usual one."""

    rq: list[Name] = []
    bullmq: list[Name] = []
    sidekiq: list[Name] = []
    dramatiq: list[Name] = []
    laravel: list[Name] = []


class Settings(Strict):
    redis: RedisUrl = parse_address("redis://127.0.0.1:6379/0")
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: int = Field(2, ge=1, le=64)
    data: Folder = Field(default_factory=lambda: user_data_path("qdeck"))
    token: Expanded | None = Field(None, min_length=1, repr=False)
    read_only: bool = False
    poll: Duration = 2
    undo_window: Duration = 3600
    mask: list[Name] = [
        "password",
        "passwd",
        "secret",
        "token",
        "authorization",
        "api_key",
        "private_key",
        "cookie",
    ]
    discover: bool = True
    include: list[str] = ["*"]
    exclude: list[str] = []
    public_url: str | None = Field(None, pattern=r"^https?://[^\s?#]+$")
    notify_url: NotifyUrl | None = Field(None, repr=False)
    memory_alert: float = Field(0.9, gt=0, le=1)
    queue: list[QueueConfig] = []
    alert: list[AlertConfig] = []
    notify: NotifyConfig = NotifyConfig()
    prefixes: PrefixesConfig = PrefixesConfig()

    @property
    def wants_all(self) -> bool:
        return self.include == ["*"] and not self.exclude

    def wants(self, *names: str) -> bool:
        """Whether discovery is to show something that goes by these names."""

        def matches(patterns: list[str]) -> bool:
            return any(
                name == pattern or fnmatchcase(name, pattern) for name in names for pattern in patterns
            )

        return matches(self.include) and not matches(self.exclude)

    @property
    def link(self) -> str:
        """Where a notice's links lead."""
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        return (self.public_url or f"http://{host}:{self.port}").rstrip("/")

    @property
    def routes(self) -> dict[str, list[str]]:
        usual = [
            *self.notify.urls,
            *self.notify.routes.get(DEFAULT_ROUTE, ()),
            *filter(None, [self.notify_url]),
        ]
        return self.notify.routes | {DEFAULT_ROUTE: usual}

    def check_routes(self, rule: AlertConfig) -> None:
        for route in rule.notify:
            if route not in self.routes:
                raise ValueError(
                    f"notify: no route is named {route!r}; the routes are {', '.join(self.routes)}"
                )

    @property
    def servers(self) -> list[ServerConfig]:
        return [ServerConfig.model_construct(name=DEFAULT_SERVER, url=self.redis)]

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.poll < 0.1:
            raise ValueError('poll: should be at least "100ms"')
        if repeated := _repeated([queue.name for queue in self.queue]):
            raise ValueError(f"two queues have the name {repeated!r}; rename one")
        for number, rule in enumerate(self.alert, 1):
            try:
                self.check_routes(rule)
            except ValueError as error:
                raise ValueError(f"alert #{number}, {error}") from None
        return self


def _repeated(names: list[str]) -> str | None:
    return next((name for name, times in Counter(names).items() if times > 1), None)
