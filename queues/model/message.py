"""One message: as it is read, named and shown."""

from dataclasses import dataclass
from typing import NamedTuple

from queues.model.identity import MessageIdentity
from queues.model.queue import Bin, End, State
from queues.model.worker import Hold


class Entry(NamedTuple):
    """One element of a bin, and where it stood when it was read."""

    value: bytes
    index: int  # type: ignore[assignment]
    """Counted from the left, whichever end is the head."""
    length: int
    score: str | None = None
    """As Redis printed it, so that it goes back unrounded."""
    body: bytes | None = None
    """What the layout shows for it, once that has been read."""
    hold: Hold | None = None

    def depth(self, bin: Bin) -> int:
        """How many elements stood between it and the head."""
        return self.length - 1 - self.index if bin.head is End.RIGHT else self.index


@dataclass(frozen=True)
class Ref:
    """Names one message. The digest is its identity; the rest says where to look first."""

    queue_id: str
    state: State
    part: int
    digest: str
    index: int
    length: int
    score: str | None = None


@dataclass(frozen=True)
class Message:
    ref: Ref
    body: bytes
    preview: str
    """Masked, as is all that follows."""
    error: str | None
    time: float | None
    """When it was sent, was taken, died or is due, whichever its state is about."""
    id: str | None
    kind: str | None
    holder: str | None = None
    identity: MessageIdentity | None = None
    """What policies know a dead letter by."""
