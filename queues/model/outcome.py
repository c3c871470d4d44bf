"""What became of requeued messages."""

from collections import Counter
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from queues.model.identity import MessageIdentity


class Outcome(StrEnum):
    """What became of one requeued message. The values are stored, one letter for each message."""

    WAITING = "w"
    HELD = "h"
    """A worker has it, or has put it off to try again."""
    DEAD = "d"
    MAYBE_DEAD = "m"
    """It was taken, and a dead letter arrived that may be it, changed by the worker."""
    FINISHED = "f"
    """Redis holds a record that a worker completed it, or qdeck has recorded such a run."""
    TAKEN = "t"
    """It has left the queue, and nothing says what became of it."""
    TRIMMED = "x"
    """It left a stream before the stream's group had read it."""
    REMOVED = "r"
    """Another operation of qdeck's has deleted it, or moved it elsewhere."""


class Fingerprint(NamedTuple):
    """What a message is recognised by in any state. Equal messages have the same one."""

    identity: MessageIdentity
    payload: str | None = None
    """A digest of its fields other than the id and what workers note when it fails."""

    @property
    def has_id(self) -> bool:
        return self.identity.is_id


@dataclass(frozen=True)
class Outcomes:
    """What became of the followed messages of one operation."""

    waiting: int = 0
    held: int = 0
    dead: int = 0
    finished: int = 0
    removed: int = 0
    taken: int = 0
    """With no record. It includes the next three."""
    maybe_dead: int = 0
    trimmed: int = 0
    maybe_held: int = 0
    """Messages with no id, while as many unknown ones have joined the active or delayed messages."""
    restored: int = 0
    """By undos. The tracer finds them gone from the queue; `with_restored` takes them out of its counts."""
    unmatched: int = 0
    """New dead letters that are none of these, unless a worker gave them new ids."""
    located: bool = True
    """False while the queue is too long to be searched. `waiting` is then an upper bound."""
    cap: int | None = None
    """The length to which the application trimmed the queue while these waited in it."""
    held_before: int = 0
    """How many active and delayed messages the queue had when the operation began."""
    died_at: float = 0
    """When one was last found to have died."""
    left_at: float | None = None
    """Since when none has been waiting."""
    busy_at: float = 0
    """When one was last seen waiting or held."""
    failure_time: float | None = None
    """The least that the latest death can have taken, counted from `left_at`."""

    def counted(self, letters: str) -> "Outcomes":
        count = Counter(letters)
        return replace(
            self,
            waiting=count[Outcome.WAITING],
            held=count[Outcome.HELD],
            dead=count[Outcome.DEAD],
            finished=count[Outcome.FINISHED],
            removed=count[Outcome.REMOVED],
            taken=count[Outcome.TAKEN] + count[Outcome.MAYBE_DEAD] + count[Outcome.TRIMMED],
            maybe_dead=count[Outcome.MAYBE_DEAD],
            trimmed=count[Outcome.TRIMMED],
        )

    def with_restored(self, restored: int) -> "Outcomes":
        from_taken = min(restored, self.taken)
        waiting = max(0, self.waiting - restored + from_taken)
        return replace(self, restored=restored, taken=self.taken - from_taken, waiting=waiting)

    @property
    def total(self) -> int:
        return (
            self.waiting + self.held + self.dead + self.finished + self.removed + self.taken + self.restored
        )
