"""What qdeck itself has done to a queue since the last look, and whether Redis has restarted meanwhile."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from queues import codec
from queues.broker.client import Client
from queues.broker.keys import own_key
from queues.broker.progress import Progress
from queues.broker.receipts import REVIEWED_FOR
from queues.broker.replies import info_fields
from queues.catalog.catalog import Catalog
from queues.errors import Refused
from queues.model.outcome import Fingerprint
from queues.model.queue import Kind, Queue, State
from queues.monitor.own_moves import effects
from queues.operations.actions.registry import KINDS
from queues.operations.outcomes.cursor import TraceCursor
from queues.operations.plan import UNDO
from queues.store import Store
from queues.store.operations import OperationMoves, RequeueRecord, Status

_CLOCKS_DIFFER = 5


class MovedCounts(NamedTuple):
    added: int
    removed: int


class RecentOperations:
    """The operations on one queue, as they stood when a look began."""

    def __init__(self, catalog: Catalog, store: Store, queue: Queue, last: TraceCursor, now: float) -> None:
        client = catalog.clients[queue.server]
        self._client, self._store, self._queue, self._last, self._now = client, store, queue, last, now
        self.requeues = {each.id: each for each in store.operations.traced(client.id, queue.id)}
        """Those that are being traced, oldest first."""
        self.run_ids = _run_ids(client)
        self.restarted = bool(self.requeues and last.run_ids not in ((), self.run_ids))
        since = last.at if self.requeues and last.at else now
        if self.restarted:
            since = min(since, *(each.started_at for each in self.requeues.values()))
        moves = store.operations.moves(client.id, since - _CLOCKS_DIFFER)
        self._moves = [each for each in moves if queue.id in (each.queue_id, each.target_id)]
        self._sharers = _sharers_of_dead_letters(catalog, queue) if self.requeues else {}
        self._beside = [each for each in moves if each.queue_id in self._sharers and each not in self._moves]
        """The operations on other queues whose dead letters are in the same key."""
        self.trims = {each.id: codec.load(Progress, each.progress or "{}").trims for each in self._moves}
        self.changed = self._read_changed()
        """How many messages each operation has changed."""
        self.start = self._checkpoint() if self.restarted else last
        """The look that this one goes on from."""

    @property
    def latest_requeue(self) -> str:
        return next(reversed(self.requeues))

    def is_unchanged(self) -> bool:
        """Tells whether no operation has moved a message, and Redis has not restarted, during the look."""
        return self._read_changed() == self.changed and _run_ids(self._client) == self.run_ids

    def awaits_review(self) -> bool:
        """After a restart, the counts may be wrong until the leader has compared them with the receipts."""
        if not self.restarted:
            return False
        settled = self._store.operations.run_ids(self._client.id, self._now - REVIEWED_FOR)
        return any(each.unsettled for each in self._moves) or any(
            settled[id] not in self.run_ids for id in self.requeues if id in settled
        )

    def _checkpoint(self) -> TraceCursor:
        """Returns the look before the latest operation that Redis still has. What it found is still true."""
        kept = [each.id for each in self._moves if each.queue_id == self._queue.id and self.changed[each.id]]
        stored = self._store.operations.checkpoints(kept)
        cursors = (codec.load(TraceCursor, each) for each in stored)
        return max(cursors, key=lambda each: each.at, default=self._last)

    def stand_as_last_seen(self) -> bool:
        """Tells whether no operation has moved a message, or been rolled back, since the last look."""
        return not any(self._moved_since(each, self._last) for each in self._moves)

    def undone(self) -> set[str]:
        """Returns the requeues of which an undo has restored some messages."""
        undos = (each for each in self._moves if each.action == UNDO and each.status == Status.RUNNING)
        batches = (
            one for each in undos for one in self._store.followed.batches(each.id, self.changed[each.id])
        )
        restored = {id for id, each in self.requeues.items() if each.restored}
        return restored | {each.marker.requeue_id for each in batches if each.marker.requeue_id}

    def may_be_in_the_queue(self, requeue: RequeueRecord) -> bool:
        """Tells whether some of a requeue's messages may be waiting or held."""
        has_sent_more = self.changed[requeue.id] != self._last.changed.get(requeue.id, 0)
        return bool(requeue.outcomes.waiting or requeue.outcomes.held or has_sent_more or self.restarted)

    def any_in_the_queue(self) -> bool:
        put_back = bool(self.requeues and self._undos())
        return put_back or any(map(self.may_be_in_the_queue, self.requeues.values()))

    def moved(self, state: State) -> MovedCounts:
        """Counts the messages that qdeck has added to a state, and removed from it, since the last look."""
        counts = Counter[bool]()
        for each in self._moves:
            for adds in _directions(each, self._queue, state):
                counts[adds] += self._moved_since(each, self.start)
        for each in self._beside if state is State.DEAD else ():
            for adds in _directions(each, self._sharers[each.queue_id], state):
                counts[adds] += self._moved_since(each, self.start)
        return MovedCounts(counts[True], counts[False])

    def own_trims(self) -> int:
        """Counts the LTRIM commands that qdeck has run since the last look."""
        moved = (id for id, count in self.changed.items() if count != self._last.changed.get(id, 0))
        return sum(self.trims.get(id, 0) - self._last.trims.get(id, 0) for id in moved)

    def removed_by_operators(self) -> Iterator[Fingerprint]:
        """Yields the messages that operations have taken out of the queue, and not put back."""
        undone = {each.undoes for each in self._undos()}
        return self._removed_by(each for each in self._in_the_queue() if each.id not in undone)

    def ids_of_removed_dead(self) -> set[str]:
        own = (each for each in self._moves if (each.queue_id, each.state) == (self._queue.id, State.DEAD))
        return {each.identity for each in self._removed_by(own) if each.has_id}

    def _removed_by(self, operations: Iterable[OperationMoves]) -> Iterator[Fingerprint]:
        for each in operations:
            changed, moved = self.changed[each.id], self._moved_since(each, self.start)
            if KINDS[each.action].removes and moved > 0:
                yield from self._store.followed.fingerprints(each.id, changed)[changed - moved :]

    def put_back_by_undos(self) -> Iterator[Fingerprint]:
        for each in self._undos():
            removal = self._store.operations.get(each.undoes or "")
            yield from self._store.followed.fingerprints(removal.id, removal.changed)

    def _undos(self) -> list[OperationMoves]:
        """Returns the undos of deletes that have just put all back. A stream gets new entries instead."""
        if self._queue.bins[self._queue.home][0].kind is Kind.STREAM:
            return []
        undos = (each for each in self._in_the_queue() if each.action == UNDO and not each.target_id)
        complete = (each for each in undos if self.changed[each.id] == each.total)
        return [each for each in complete if self._moved_since(each, self.start) > 0]

    def _in_the_queue(self) -> Iterator[OperationMoves]:
        """Yields the operations on the queue's messages, other than its dead letters."""
        return (each for each in self._moves if each.queue_id == self._queue.id and each.state != State.DEAD)

    def _moved_since(self, moves: OperationMoves, look: TraceCursor) -> int:
        ended_before = (moves.ended_at or self._now) < look.at - _CLOCKS_DIFFER
        return self.changed[moves.id] - look.changed.get(moves.id, moves.changed if ended_before else 0)

    def _read_changed(self) -> dict[str, int]:
        """The store runs a little behind an operation that is at work, so its receipt is read."""
        changed = {id: each.changed for id, each in self.requeues.items()}
        changed |= {each.id: each.changed for each in (*self._moves, *self._beside)}
        for each in self._moves:
            recalls = each.action == UNDO and each.target_id
            bins = self._queue.bins.get(self._queue.home if recalls else State(each.state))
            if each.status == Status.RUNNING and each.queue_id == self._queue.id and bins:
                receipt = self._client.call("GET", own_key(bins[0].key, each.id, "receipt"))
                if receipt or self.restarted:
                    progress = codec.load(Progress, receipt or "{}")
                    changed[each.id], self.trims[each.id] = progress.changed, progress.trims
        return changed


def _directions(moves: OperationMoves, queue: Queue, state: State) -> Iterable[bool]:
    """Yields True where an operation adds to a state of a queue, and False where it removes.

    The undo of a requeue names no state, since it takes only some of its messages from the queue.
    """
    return (adds for id, named, adds in effects(moves) if (id, named or queue.home) == (queue.id, state))


def _sharers_of_dead_letters(catalog: Catalog, queue: Queue) -> dict[str, Queue]:
    if not (keys := {bin.key for bin in queue.bins.get(State.DEAD, ()) if bin.shared}):
        return {}
    queues = catalog.queues(catalog.clients[queue.server])
    return {each.id: each for each in queues if any(bin.key in keys for bin in each.bins.get(State.DEAD, ()))}


def _run_ids(client: Client) -> tuple[str, ...]:
    with suppress(Refused):
        nodes = client.everywhere("INFO", "server")
        return tuple(sorted(info_fields(each).get("run_id", "") for each in nodes))
    return ()
