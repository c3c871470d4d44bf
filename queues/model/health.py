"""How a queue is doing: a level, and the reason in words."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum


class Level(StrEnum):
    CRITICAL = "critical"
    WARNING = "warning"
    UNKNOWN = "unknown"
    OK = "ok"


class Rank(IntEnum):
    """The overview's order. No count is part of it, so rows keep their places while the numbers change."""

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

    @property
    def level(self) -> Level:
        return _LEVELS[self.rank]
