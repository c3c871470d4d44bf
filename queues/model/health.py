"""How a queue is doing: a level, and the reason in words."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum


class Level(StrEnum):
    CRITICAL = "critical"
    WARNING = "warning"
    UNKNOWN = "unknown"
    OK = "ok"


class Rank(IntEnum):
    """The kinds of health, worst first."""

    FIRING = 0
    BACKING_UP = 1
    NEEDS_ATTENTION = 2
    OLD_DEAD_LETTERS = 3
    UNKNOWN = 4
    OK = 5
    UNSURE = 6


_LEVELS = {
    Rank.FIRING: Level.CRITICAL,
    Rank.BACKING_UP: Level.WARNING,
    Rank.NEEDS_ATTENTION: Level.WARNING,
    Rank.OLD_DEAD_LETTERS: Level.WARNING,
    Rank.UNKNOWN: Level.UNKNOWN,
    Rank.OK: Level.OK,
    Rank.UNSURE: Level.UNKNOWN,
}


@dataclass(frozen=True, slots=True)
class Health:
    rank: Rank
    summary: str
    affected: int = 0
    """How many messages the trouble holds up, or has lost."""
    neutral: bool = False
    """Nothing is known to be wrong, but nothing shows that it is well."""

    @property
    def order(self) -> tuple[int, int, int]:
        """The most harmful first. Counts go by powers of two, so that small changes move no row."""
        group = Rank.BACKING_UP if self.rank is Rank.NEEDS_ATTENTION else self.rank
        return group, -self.affected.bit_length(), self.rank

    @property
    def is_good(self) -> bool:
        """Work is seen to get done. A queue that is merely empty has no fault, and is not good either."""
        return self.rank is Rank.OK and not self.neutral

    @property
    def level(self) -> Level:
        return _LEVELS[self.rank]
