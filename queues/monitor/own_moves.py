"""What qdeck's own operations did to each queue, so that it is not taken for the application's traffic.

An operation's count in the store may be a little behind Redis, or ahead of a sample. That error matters in a
short operation but not in a long one, so a count is used once it is final or the operation has run a while.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from queues.model.queue import State
from queues.store.operations import OperationMoves, Status

DEFERRED_POLLS = 5
"""For so many polls, a running operation's effect is left out until its exact count is known."""
_PUTTING_BACK = ("undo", "add")
_TAKING_OUT = ("requeue", "move", "park", "delete", "trim")


@dataclass(slots=True)
class OwnEffect:
    """What operations have done to one queue since the last poll that was not deferred."""

    added: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)
    """Like `added`, it counts messages by state."""
    deferred: bool = False
    """Whether the counts are held back until a later poll, because an operation has only just begun."""
    running: bool = False
    is_exact: bool = True
    """Whether the counts are right to the message. One that was read while its operation ran may not be."""
    known: bool = True
    """Whether the counts are complete."""
    front: bool = False
    """Whether messages were added at the head."""
    restarted: bool = False
    """It was not an operation that changed the queue, but a restart or failover of Redis."""

    def net(self, state: State) -> int:
        return self.added[state] - self.removed[state]


@dataclass(slots=True)
class _Followed:
    counted: int | None
    """How many of its moves have been counted. None if it began before this process's first sample."""
    polls: int = 0


class OwnMoves:
    def __init__(self) -> None:
        self._followed: dict[str, _Followed] = {}
        self._first = True

    def at(self, now: float, since: float, operations: Sequence[OperationMoves]) -> dict[str, OwnEffect]:
        """Returns the effects by queue id for the poll at `now`. The poll before it was at `since`."""
        self._follow(since, operations)
        owns: dict[str, OwnEffect] = {}
        for each in operations:
            running = each.ended_at is None or each.ended_at >= now
            for id, _, _ in effects(each):
                own = owns.setdefault(id, OwnEffect())
                own.running |= running
                own.is_exact &= not (running or self._followed[each.id].counted)
                own.deferred |= running and self._followed[each.id].polls <= DEFERRED_POLLS
        for each in operations:
            self._count(each, owns)
        return owns

    def _follow(self, since: float, operations: Sequence[OperationMoves]) -> None:
        """Counts this poll for each operation, and forgets those that are no longer listed."""
        followed = {}
        for each in operations:
            late = self._first and each.started_at < since
            followed[each.id] = self._followed.get(each.id) or _Followed(None if late else 0)
            followed[each.id].polls += 1
        self._followed, self._first = followed, False

    def _count(self, operation: OperationMoves, owns: dict[str, OwnEffect]) -> None:
        """Adds an operation's new moves to its queues. If one of them is deferred, all are."""
        followed, its_effects = self._followed[operation.id], list(effects(operation))
        if any(owns[id].deferred for id, _, _ in its_effects):
            for id, _, _ in its_effects:
                owns[id].deferred = True
            return
        sure = followed.counted is not None and operation.status != Status.FAILED
        count = operation.changed - (followed.counted or 0)
        followed.counted = operation.changed
        for id, state, adds in its_effects:
            own = owns[id]
            (own.added if adds else own.removed)[state] += count
            own.known &= sure and state != ""
            own.front |= bool(adds and (operation.front or operation.action == "undo"))


def effects(each: OperationMoves) -> Iterator[tuple[str, str, bool]]:
    """Yields each queue id and state that an operation changes, and whether it adds messages there.

    The state is empty if it is not known.
    """
    if each.target_id:
        yield each.target_id, each.target_state or "", True
    if each.action in _PUTTING_BACK:
        if not each.target_id:
            yield each.queue_id, each.state, True
        elif each.action == "undo":
            # The undo of a requeue takes some of its messages from the queue, and the rest from its copy.
            yield each.queue_id, "", False
    elif each.target_id or each.action in _TAKING_OUT:
        yield each.queue_id, each.state, False
