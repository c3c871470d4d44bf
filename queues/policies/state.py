"""How a policy stands on one queue. It is stored, so that any worker can go on from it."""

from dataclasses import dataclass, field

from queues.policies.breaker import Breaker
from queues.policies.budget import RetryBudget


@dataclass(frozen=True)
class Batch:
    """One request. It is stored first, and its key makes it one operation however often it is made."""

    key: str
    refs: tuple[str, ...] = ()
    copies: dict[str, int] = field(default_factory=dict)
    """For each of its identities, how many equal messages are still to be tried."""
    front: bool = False
    to_dead: bool = False
    operation_id: str | None = None


@dataclass(frozen=True)
class SentBatch:
    """A recent operation, with the counts that the policy has taken into account so far."""

    operation_id: str
    count: int
    at: float
    round: int = 0
    dead: int = 0
    maybe_dead: int = 0
    passed: bool = False
    """Its round ended as a success."""


@dataclass(frozen=True)
class RoundFacts:
    """What a retry policy notes about its latest round, beyond what the breaker needs."""

    began_at: float = 0
    attempts: int = 0
    """How many each of its messages had had before it."""
    sent: int = 0
    back: int = 0
    held: int = 0
    late: int = 0
    """How many messages of earlier, successful rounds have come back during it."""
    unique: tuple[str, ...] = ()
    """The identities of its last batch that no other dead letter has."""
    has_ids: bool = True
    causes: dict[str, str] = field(default_factory=dict)
    """Of a probe: the cause of each of its identities."""
    failed_causes: tuple[str, ...] = ()
    cut_short: bool = False

    @property
    def working_causes(self) -> set[str]:
        """Those of a probe, of which no message has come back."""
        return set(self.causes.values()) - set(self.failed_causes)


@dataclass(frozen=True)
class PolicyState:
    batch: Batch | None = None
    recent: tuple[SentBatch, ...] = ()
    requeued: int = 0
    gave_up: int = 0
    """Those that stay dead. For a recover policy, those that it has moved to the dead letters."""
    problem: str | None = None
    """Why nothing is being sent. The rest is only for a retry policy."""
    breaker: Breaker = field(default_factory=Breaker)
    budget: RetryBudget = field(default_factory=RetryBudget)
    facts: RoundFacts = field(default_factory=RoundFacts)
    rounds: int = 0
    pending: int = 0
    """How many dead letters it has yet to try."""
    left_alone: dict[str, int] = field(default_factory=dict)
    """By reason, how many dead letters no policy may send."""
    has_others: bool = False
    """Some dead letters are not the policy's."""
    next_at: float | None = None
    read_at: float | None = None
    death_rate: float = 0
    """Dead letters a second, as the last probe began."""
    unchanged: bool = False
    """Messages have been seen to come back recognisable."""
    causes: tuple[str, ...] = ()
    """Those that a narrow drain takes."""
    last_failure: str | None = None
    """Why the last request moved nothing."""
    told_of_bound: bool = False
