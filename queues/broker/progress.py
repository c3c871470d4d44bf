"""How far an operation has got. Its receipt in Redis holds this, written in the same step as each batch."""

from dataclasses import dataclass, field
from typing import Annotated

from queues.broker.readers.spans import Span, also_read_as
from queues.errors import Conflict
from queues.model.message import Ref


@dataclass(frozen=True)
class Turn:
    """A rotation that is under way; see lua/rotate.lua."""

    rotated: int
    arrivals: int
    length: int
    changed: int
    seam: str
    """The digest of the element just ahead of the arrivals."""
    first: str | None = None
    """The digest of the element that was rotated first."""


@dataclass(frozen=True)
class Progress:
    batch: int = 0
    stamp: str = ""
    """Random for each batch, so that two histories with the same number of batches differ."""
    position: Annotated[int, also_read_as("position", "leg")] = 0
    """How many of its key ranges have been opened. For the undo of requeues: how many of those are done."""
    span: Span | None = None
    """What is left of the key range that was opened last."""
    picking: bool = False
    """A fast path has declined for good, so the rest of the messages are picked one by one."""
    listed_done: int = 0
    """How many of its listed ids the bulk path had handled when it declined."""
    repeats: bool = False
    """An action that moves no messages needs another batch."""
    changed: int = 0
    gone: int = 0
    refused: int = 0
    reason: str | None = None
    """Why the last refused message was left where it is."""
    skipped: tuple[int, ...] = ()
    """Which of the messages of the last batch stayed where they were, or had gone."""
    trims: int = 0
    """How often its scripts have run LTRIM, which must not pass for the application's."""
    at_minimum: Annotated[bool, also_read_as("at_minimum", "at_floor")] = False
    """A trim has stopped so as not to leave fewer than it keeps."""
    lost_place: bool = False
    """Others removed the messages that marked the selection's end, so some may not have been reached."""
    disturbed: bool = False
    """Others changed the list while it was rotated, and so out of its order."""
    ttls: dict[int, int] = field(default_factory=dict)
    """By part: the seconds that a bin had left to live when it was emptied."""
    last: Ref | None = None
    """The message that an undo put back last."""
    turn: Turn | None = None
    staged: int = 0
    """How many batches have been staged for another slot. `ticket` is the stamp of the last."""
    ticket: str = ""
    run_id: str = ""
    """The run id of the Redis process that last showed this receipt."""
    target_run_id: str = ""
    finished: bool = False
    """Nothing selected is left."""
    closed: bool = False
    """The last batch has run, however the operation ended."""

    @property
    def handled(self) -> int:
        return self.changed + self.gone + self.refused

    def same_batch(self, other: "Progress") -> bool:
        return (self.batch, self.stamp) == (other.batch, other.stamp)


class Diverged(Exception):
    """Redis holds another receipt than was expected. Nothing was written."""


class OutOfStep(Conflict):
    """Redis no longer holds what the operation needs to go on. `progress` is what is known."""

    def __init__(self, text: str, progress: Progress) -> None:
        super().__init__(text)
        self.progress = progress
