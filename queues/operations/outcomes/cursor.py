"""What one look at a queue stores for the next."""

from dataclasses import dataclass, field

from queues.operations.caps import CapWatch


@dataclass(frozen=True)
class TraceCursor:
    """A queue as the last look found it."""

    at: float = 0
    dead: int = 0
    changed: dict[str, int] = field(default_factory=dict)
    """How far each recent operation had got, so that its moves are not taken for the application's."""
    run_ids: tuple[str, ...] = ()
    """The ids of the Redis processes. After a restart or a failover, Redis may have gone back in time."""
    caps: CapWatch = field(default_factory=CapWatch)
    newest_dead: tuple[str, ...] = ()
    trims: dict[str, int] = field(default_factory=dict)
    """How often each recent operation had run LTRIM."""
    front_dead: str = ""
    """After an undo, a digest of the dead letter at the front of a list whose order is only assumed."""
