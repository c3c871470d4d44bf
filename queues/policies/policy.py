"""A policy, and the list of those in force."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum

from queues import codec
from queues.broker.client import Client
from queues.config.policies import RecoverConfig, RetryConfig
from queues.config.schema import Settings
from queues.config.values import matches
from queues.layouts import layout_of
from queues.messages.render import one_line
from queues.messages.search import Filter
from queues.model.keys import digest
from queues.model.queue import Queue, State
from queues.model.sample import QueueStats
from queues.store import Store


class PolicyKind(StrEnum):
    RETRY = "retry"
    RECOVER = "recover"


@dataclass(frozen=True)
class Policy:
    id: str
    kind: PolicyKind
    name: str
    queue: str
    """A name or a glob."""
    server: str
    filter: Filter
    max_attempts: int
    after: float = 0
    only_queue: str | None = None
    """For "Retry when it works again": the id of its queue. It ends once nothing is left to retry."""
    typed: dict[str, str] = field(default_factory=dict)
    """This and the rest are for one that was made in the browser."""
    server_ids: tuple[str, ...] = ()
    """The Redis servers that it was made for. Dashboards of other servers may share the store."""
    actor: str | None = None
    created_at: float = 0
    ended_at: float | None = None

    @classmethod
    def of(cls, id: str, config: RetryConfig | RecoverConfig) -> "Policy":
        if isinstance(config, RetryConfig):
            kind, filter, after = PolicyKind.RETRY, Filter(config.match), config.after
        else:
            kind, filter, after = PolicyKind.RECOVER, Filter(held_for=config.held_for), 0
        name = one_line(config.name or f"{kind} {config.queue}", 100)
        return cls(id, kind, name, config.queue, config.server, filter, config.max_attempts, after)

    @property
    def state(self) -> State:
        """The state of the messages that it takes."""
        return State.DEAD if self.kind is PolicyKind.RETRY else State.ACTIVE

    @property
    def signature(self) -> str:
        """The name that the activity gives as the actor of its operations."""
        return f"policy “{self.name}”"

    def runs_on(self, client: Client) -> bool:
        return client.id in self.server_ids if self.actor else matches([client.name], [self.server])

    def covers(self, queue: Queue | QueueStats) -> bool:
        if self.only_queue:
            return queue.id == self.only_queue
        if self.kind is PolicyKind.RECOVER and not layout_of(queue).hand_made:
            return False
        return queue.family == self.queue or matches([queue.name], [self.queue])


def all_policies(settings: Settings, store: Store) -> list[Policy]:
    """Those of the file, then those made in the browser."""
    stored = [replace(codec.load(Policy, each.body), ended_at=each.ended_at) for each in store.policies.all()]
    return [*_filed(settings), *sorted(stored, key=lambda each: each.created_at)]


def _filed(settings: Settings) -> Iterator[Policy]:
    """Yields the config file's policies. Each keeps its id and state when its waits or limits change."""
    seen = Counter[str]()
    configs: list[RetryConfig | RecoverConfig] = [*settings.retry, *settings.recover]
    for config in configs:
        policy = Policy.of("", config)
        subject = ascii((policy.kind.value, policy.queue, policy.server, policy.filter.match))
        seen[subject] += 1
        yield replace(policy, id=digest(f"{subject} {seen[subject]}".encode()))
