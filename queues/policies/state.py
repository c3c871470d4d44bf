"""How a policy stands on one queue. It is stored, so that any worker can go on from it."""

from dataclasses import dataclass, field

from queues.policies.allowance import Allowance
from queues.policies.breaker import Breaker


@dataclass(frozen=True)
class Batch:
    """One order. It is stored before it is placed, and its key makes it one operation however often it is."""

    key: str
    refs: tuple[str, ...]
    identities: tuple[str, ...]
    front: bool = False
    to_dead: bool = False
    operation_id: str | None = None
    ended: bool = False


@dataclass(frozen=True)
class Outcomes:
    """What has become of the messages of a round."""

    began_at: float = 0
    attempts: int = 0
    """How many each had had before it."""
    sent: int = 0
    recognised: int = 0
    """They have come back, and were known by their identities."""
    late: int = 0
    """Of those, how many an earlier round had taken for successes."""
    without_id: int = 0
    """Of those sent. So is `copies`, which share their identity with others."""
    copies: int = 0
    strangers: int = 0
    """New dead letters that may be the round's, changed by a worker."""
    inherited: int = 0
    """So many of those have been given the round's count of attempts."""
    causes: dict[str, str] = field(default_factory=dict)
    """Of a probe: the cause of each of its identities."""
    failed_causes: tuple[str, ...] = ()
    delivered: str = ""
    """Of a stream: how far its slowest group had read when the last batch was sent."""
    cut_short: bool = False

    @property
    def working_causes(self) -> set[str]:
        """Those of a probe, of which no message has come back."""
        return set(self.causes.values()) - set(self.failed_causes)


@dataclass(frozen=True)
class RunState:
    batch: Batch | None = None
    requeued: int = 0
    gave_up: int = 0
    """Those that stay dead. For a recover policy, those that it has moved to the dead letters."""
    problem: str | None = None
    """Why nothing is being sent. The rest is only for a retry policy."""
    breaker: Breaker = field(default_factory=Breaker)
    allowance: Allowance = field(default_factory=Allowance)
    outcomes: Outcomes = field(default_factory=Outcomes)
    rounds: int = 0
    pending: int = 0
    """How many dead letters it has yet to try."""
    next_at: float | None = None
    read_at: float | None = None
    dead: int | None = None
    """How many dead letters there would be, had none arrived since the last look."""
    background: tuple[float, int] = (0, 0)
    """When the last wait began, and how many dead letters arrived during it."""
    background_rate: float = 0
    unchanged: bool = False
    """Messages have been seen to come back under their own identities."""
    causes: tuple[str, ...] = ()
    """Those that a narrow drain takes."""
    last_failure: str | None = None
    """Why the last order moved nothing."""
    told_of_bound: bool = False
