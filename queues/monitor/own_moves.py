"""What qdeck's own operations did to each queue, so that it is not taken for the application's traffic.

An operation's count in the store runs a little behind Redis, or ahead of a sample. That is large beside
a fast operation, and nothing beside a long one. So a count is used once it is final, or has run for a while.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from queues.model.queue import State
from queues.store.operations import OperationMoves, Status

DEFERRED_LOOKS = 5
_PUTTING_BACK = ("undo", "add")
_MOVING_NOTHING = ("claim", "pause", "resume")


@dataclass(slots=True)
class Own:
    """One queue's part, since the last look that was not deferred."""

    added: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)
    """Both by state."""
    deferred: bool = False
    """The counts come with a later look."""
    running: bool = False
    known: bool = True
    front: bool = False
    restarted: bool = False
    """It was not an operation that changed the queue, but a restart or failover of Redis."""

    def net(self, state: State) -> int:
        return self.added[state] - self.removed[state]


@dataclass(slots=True)
class _Followed:
    counted: int | None
    """None if it began before this process looked, so that some of it is in earlier samples."""
    looks: int = 0


class OwnMoves:
    def __init__(self) -> None:
        self._followed: dict[str, _Followed] = {}
        self._first = True

    def at(self, now: float, since: float, operations: Sequence[OperationMoves]) -> dict[str, Own]:
        """By queue id, for the look at `now`. The one before it was at `since`."""
        followed, owns = {}, dict[str, Own]()
        for each in operations:
            late = self._first and each.started_at < since
            state = followed[each.id] = self._followed.get(each.id) or _Followed(None if late else 0)
            state.looks += 1
            running = each.ended_at is None or each.ended_at >= now
            for id, _, _ in effects(each):
                own = owns.setdefault(id, Own())
                own.running |= running
                own.deferred |= running and state.looks <= DEFERRED_LOOKS
        for each in operations:
            state, its_effects = followed[each.id], list(effects(each))
            if any(owns[id].deferred for id, _, _ in its_effects):
                for id, _, _ in its_effects:
                    owns[id].deferred = True
                continue
            sure = state.counted is not None and each.status != Status.FAILED
            count, state.counted = each.changed - (state.counted or 0), each.changed
            for id, bin_state, adds in its_effects:
                own = owns[id]
                (own.added if adds else own.removed)[bin_state] += count
                own.known &= sure and bin_state != ""
                own.front |= bool(adds and (each.front or each.action == "undo"))
        self._followed, self._first = followed, False
        return owns


def effects(each: OperationMoves) -> Iterator[tuple[str, str, bool]]:
    """The queue, the state, and whether messages are added there. The state is empty if it is not known."""
    if each.target_id:
        yield each.target_id, each.target_state or "", True
    if each.action in _PUTTING_BACK:
        if not each.target_id:
            yield each.queue_id, each.state, True
        elif each.action == "undo":
            # The undo of a requeue takes some of its messages from the queue, and the rest from its copy.
            yield each.queue_id, "", False
    elif each.action not in _MOVING_NOTHING and (each.target_id or each.action != "edit"):
        yield each.queue_id, each.state, False
