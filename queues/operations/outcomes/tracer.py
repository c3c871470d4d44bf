"""One look at a queue, which brings the outcomes of all its recent requeues up to date.

Any worker may look: the leader's upkeep, a policy, or an operation between two batches. A look counts only
if no other has been stored since it began, so each new dead letter is counted once.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from queues import codec
from queues.broker.client import Client
from queues.broker.keys import own_key
from queues.broker.progress import Progress
from queues.broker.receipts import REVIEWED_FOR
from queues.broker.replies import info_fields
from queues.browse.selection import NO_FILTER, Selection
from queues.catalog.catalog import Catalog
from queues.errors import Conflict, Refused
from queues.layouts import layout_of
from queues.model.outcome import Fingerprint, Outcome, Outcomes
from queues.model.queue import Kind, Queue, State
from queues.monitor.own_moves import effects
from queues.monitor.vitals import read_calls
from queues.operations.actions.registry import KINDS
from queues.operations.caps import CapWatch, lower_cap, shown_cap
from queues.operations.outcomes.dead_letters import MOST_READ, SEARCHED, NewestDead
from queues.operations.outcomes.ledger import Ledger
from queues.operations.outcomes.whereabouts import Whereabouts
from queues.operations.plan import UNDO, Plan
from queues.store import Store
from queues.store.followed import FollowedBatch
from queues.store.operations import OperationMoves, Requeue, Status

WATCHED_FOR = 900
"""Seconds for which a message may still come back dead, after it was last seen in its queue."""
LONGEST_TRACE = 86400
"""A policy waits for its messages however long they take, so this does not hold for its batches."""
MOST_TRACED = 50_000
"""Of a queue's followed messages, a look considers the newest so many."""
OLDER = 100
"""How many older dead letters a look reads too, since others may remove some as new ones arrive."""
_CLOCKS_DIFFER = 5


@dataclass(frozen=True)
class TraceCursor:
    """A queue as the last look found it."""

    at: float = 0
    dead: int = 0
    changed: dict[str, int] = field(default_factory=dict)
    """How far each recent operation had got, so that its moves are not taken for the application's."""
    run_ids: tuple[str, ...] = ()
    """Of the Redis processes. After a restart or a failover, Redis may have gone back in time."""
    caps: CapWatch = field(default_factory=CapWatch)
    newest_dead: tuple[str, ...] = ()
    trims: dict[str, int] = field(default_factory=dict)
    """How often each recent operation had run LTRIM."""


def known_cap(catalog: Catalog, store: Store, queue: Queue) -> int | None:
    if not layout_of(queue).hand_made:
        return None
    client = catalog.clients[queue.server]
    cursor = codec.load(TraceCursor, store.followed.cursor(client.id, queue.id).body)
    cap = lower_cap(cursor.caps.cap, shown_cap(client, store, queue), store.clock.now())
    return cap.length if cap else None


class Tracer:
    """Make one for each look."""

    def __init__(self, catalog: Catalog, store: Store, queue: Queue) -> None:
        self._catalog, self._store, self._queue = catalog, store, queue
        self._client, self._whereabouts = catalog.clients[queue.server], Whereabouts(catalog, queue)
        self._version, body = store.followed.cursor(self._client.id, queue.id)
        self._last, self._now = codec.load(TraceCursor, body), store.clock.now()
        self._requeues = {each.id: each for each in store.operations.traced(self._client.id, queue.id)}
        self._run_ids = _run_ids(self._client)
        self._restarted = bool(self._requeues and self._last.run_ids not in ((), self._run_ids))
        since = self._last.at if self._requeues and self._version else self._now
        if self._restarted:
            since = min(since, *(each.started_at for each in self._requeues.values()))
        self._moves = [
            each
            for each in store.operations.moves(self._client.id, since - _CLOCKS_DIFFER)
            if queue.id in (each.queue_id, each.target_id)
        ]
        self._trims = {each.id: codec.load(Progress, each.progress or "{}").trims for each in self._moves}
        self._changed = self._read_changed()
        self._cursor, self._located, self._unmatched = self._last, True, 0
        self._beginning = False
        self._cut_short = False
        """A running operation has yet to note which messages of its last batch stayed behind."""

    @property
    def last_look_at(self) -> float:
        return self._last.at

    def look(
        self, *, again: Collection[str] = (), unique: Collection[str] = (), older: int = OLDER
    ) -> dict[str, Outcomes] | None:
        """By operation id. None if an operation moved messages meanwhile, so that the look proves nothing.

        The operations in `again` are looked for in the queue even if their messages have left it. The
        identities in `unique` are known to have no copies, so they are dead again wherever they are found.
        """
        if self._restarted and self._awaits_review():
            return None
        if again or any(map(self._is_in_the_queue, self._requeues.values())):
            self._locate(again)
        if not self._read_lengths(unique, older):
            return None
        held = self._whereabouts.count_held() if again and layout_of(self._queue).hand_made else 0
        return {id: self._outcomes(each, held if id in again else 0) for id, each in self._requeues.items()}

    def update(
        self, *, again: Collection[str] = (), unique: Collection[str] = (), older: int = OLDER
    ) -> bool:
        """Looks, and stores what it finds. Tells whether that is now stored."""
        outcomes = self.look(again=again, unique=unique, older=older)
        return outcomes is not None and self._save(outcomes)

    def begin(self, operation_id: str) -> None:
        """Before a requeue's first batch, so that no earlier dead letter is taken for one of its messages."""
        self._beginning = True
        with suppress(Conflict):
            self.update()
        held = self._whereabouts.count_held() if layout_of(self._queue).hand_made else 0
        traced = codec.dump(Outcomes(held_before=held, busy_at=self._now))
        self._store.operations.update(operation_id, tracing=True, traced=traced)

    def _locate(self, again: Collection[str] = ()) -> None:
        ledger = self._ledger
        if not (places := ledger.to_locate(again)):
            return
        self._located = self._whereabouts.locate(ledger, places)
        gone = [at for at in places if ledger.outcomes[at] in (Outcome.TAKEN, Outcome.TRIMMED)]
        ledger.assign(gone, self._removed_by_operators(), Outcome.REMOVED)

    def _removed_by_operators(self) -> Iterator[Fingerprint]:
        for each in self._moves:
            if KINDS[each.action].removes and each.queue_id == self._queue.id and each.state != State.DEAD:
                removed = self._store.followed.fingerprints(each.id, self._changed[each.id])
                yield from removed[self._last.changed.get(each.id, 0) :]

    def _awaits_review(self) -> bool:
        """Until the leader has compared the operations with their receipts, their counts may be wrong."""
        settled = self._store.operations.run_ids(self._client.id, self._now - REVIEWED_FOR)
        return any(each.unsettled for each in self._moves) or any(
            settled[id] not in self._run_ids for id in self._requeues if id in settled
        )

    def _is_in_the_queue(self, requeue: Requeue) -> bool:
        outcomes, changed = requeue.outcomes, self._changed[requeue.id]
        is_new = changed != self._last.changed.get(requeue.id, 0)
        return bool(outcomes.waiting or outcomes.held or is_new or self._restarted)

    @cached_property
    def _ledger(self) -> Ledger:
        batches, room = list[FollowedBatch](), MOST_TRACED
        for requeue in reversed(self._requeues.values()):
            changed = self._changed[requeue.id]
            for batch in self._store.followed.batches(requeue.id, changed, newest_first=True):
                self._cut_short |= batch.end > changed and requeue.running
                batches.append(batch)
                if (room := room - len(batch.outcomes)) <= 0:
                    return Ledger(batches[::-1])
        return Ledger(batches[::-1])

    def _read_changed(self) -> dict[str, int]:
        """The store runs a little behind an operation that is at work, so its receipt is read."""
        changed = {id: each.changed for id, each in self._requeues.items()}
        changed |= {each.id: each.changed for each in self._moves}
        for each in self._moves:
            recalls = each.action == UNDO and each.target_id
            bins = self._queue.bins.get(self._queue.home if recalls else State(each.state))
            if each.status == Status.RUNNING and each.queue_id == self._queue.id and bins:
                receipt = self._client.call("GET", own_key(bins[0].key, each.id, "receipt"))
                if receipt or self._restarted:
                    progress = codec.load(Progress, receipt or "{}")
                    changed[each.id], self._trims[each.id] = progress.changed, progress.trims
        return changed

    def _read_lengths(self, unique: Collection[str], older: int) -> bool:
        dead = NewestDead(self._whereabouts.select(State.DEAD)) if State.DEAD in self._queue.bins else None
        caps = self._watch_cap() if layout_of(self._queue).hand_made else CapWatch()
        self._cursor = TraceCursor(self._now, dead.length if dead else 0, self._changed, self._run_ids, caps)
        self._cursor = replace(self._cursor, newest_dead=dead.newest() if dead else (), trims=self._trims)
        if not (self._requeues and self._version):
            return True
        if dead and self._is_unchanged():
            self._match(dead, unique, older)
        return self._is_unchanged() and not self._cut_short

    def _is_unchanged(self) -> bool:
        """Whether no operation has moved a message, and Redis has not restarted, since this look began."""
        return self._read_changed() == self._changed and _run_ids(self._client) == self._run_ids

    def _match(self, dead: NewestDead, unique: Collection[str], older: int) -> None:
        added, removed = self._own_moves(State.DEAD)
        arrived = dead.length - self._last.dead - added + removed
        # What qdeck has added may stand among the new deaths.
        among_them = max(0, added)
        if self._restarted:
            # A name proves nothing of equal dead letters, so their deaths are counted again by place.
            distinct = Counter(name for name, count in dead.identities(MOST_READ).items() if count == 1)
            arrived += self._ledger.reopen(distinct, -arrived)
            among_them += min(len(distinct), self._ledger.outcomes.count(Outcome.DEAD))
        elif self._last.newest_dead and self._cursor.newest_dead not in ((), self._last.newest_dead):
            # Where the application trims its dead letters, their number does not show a death.
            behind = dead.arrived_behind(self._last.newest_dead)
            if behind is None and not removed and arrived >= 0:
                behind = min(dead.length, SEARCHED)
            arrived = max(arrived, (behind or 0) - added)
        arrived, hand_made = max(0, arrived), layout_of(self._queue).hand_made
        if (arrived and hand_made) or self._restarted:
            # One that has died since it was located may have changed, and is then told only by its absence.
            self._locate()
        if arrived:
            deaths = dead.deaths(self._ledger, arrived + among_them, self._expected)
            located = hand_made and self._located
            self._unmatched = self._ledger.match_deaths(deaths, arrived, guess=hand_made, located=located)
        by_id = not layout_of(self._queue).hand_made and self._whereabouts.select(State.DEAD).layout.by_id
        found = set(dead.identities(arrived + older)) if unique or by_id else set()
        if found := found if by_id else found.intersection(unique):
            self._ledger.match_older(found)

    def _expected(self) -> Selection:
        plan = self._store.operations.get(next(reversed(self._requeues))).plan
        filter = codec.load(Plan, plan).expected if plan else NO_FILTER
        return Selection(self._client, self._queue, State.DEAD, self._catalog.mask, filter)

    def _own_moves(self, state: State) -> tuple[int, int]:
        """How many messages qdeck has added to a state since the last look, and how many it has removed."""
        counts = Counter[bool]()
        for each in self._moves:
            for adds in _directions(each, self._queue, state):
                ended_before = (each.ended_at or self._now) < self._last.at - _CLOCKS_DIFFER
                known = self._last.changed.get(each.id, each.changed if ended_before else 0)
                counts[adds] += self._changed[each.id] - known
        return counts[True], counts[False]

    def _watch_cap(self) -> CapWatch:
        queue, watch = self._queue, self._last.caps
        watch = replace(
            watch, cap=lower_cap(watch.cap, shown_cap(self._client, self._store, queue), self._now)
        )
        if queue.bins[queue.home][0].kind is not Kind.LIST:
            return watch
        if self._restarted or not self._requeues:
            watch = replace(watch, calls=None)
        length = self._whereabouts.select(queue.home).length()
        idle = (
            self._requeues
            and not self._beginning
            and not any(map(self._is_in_the_queue, self._requeues.values()))
        )
        calls = None if idle else read_calls(self._client)
        return watch.after(length, calls, *self._own_moves(queue.home), self._own_trims(), self._now)

    def _own_trims(self) -> int:
        moved = (id for id, count in self._changed.items() if count != self._last.changed.get(id, 0))
        return sum(self._trims.get(id, 0) - self._last.trims.get(id, 0) for id in moved)

    @cached_property
    def _changed_batches(self) -> list[FollowedBatch]:
        return list(self._ledger.changed_batches()) if "_ledger" in vars(self) else []

    def _outcomes(self, requeue: Requeue, held: int) -> Outcomes:
        before, changed = requeue.outcomes, self._changed[requeue.id]
        fresh = {
            each.first: each.outcomes for each in self._changed_batches if each.operation_id == requeue.id
        }
        outcomes, caps = before, self._cursor.caps
        if fresh or changed != before.total:
            letters = self._store.followed.outcomes(requeue.id, changed) | fresh
            outcomes = before.counted("".join(text[: changed - first] for first, text in letters.items()))
        if self._is_in_the_queue(requeue):
            cap = caps.length if caps.just_trimmed else outcomes.cap
            outcomes = replace(outcomes, located=self._located, cap=cap)
        if requeue.id == next(reversed(self._requeues)):
            outcomes = replace(outcomes, unmatched=outcomes.unmatched + self._unmatched)
        maybe_held = min(self._taken_without_id(requeue.id), held - outcomes.held_before) if held else 0
        cap = None if caps.read_in_batches else outcomes.cap
        return self._timed(before, replace(outcomes, maybe_held=max(0, maybe_held), cap=cap))

    def _taken_without_id(self, operation_id: str) -> int:
        ledger = self._ledger
        sent = zip(ledger.batch_at, ledger.fingerprints, ledger.outcomes, strict=True)
        return sum(
            batch.operation_id == operation_id and outcome == Outcome.TAKEN and not fingerprint.has_id
            for batch, fingerprint, outcome in sent
        )

    def _timed(self, before: Outcomes, now: Outcomes) -> Outcomes:
        """A failure is timed up to the previous look, so that time without looks does not count."""
        left_at = None if now.waiting or not now.total else now.left_at or self._now
        if now.waiting or now.held or before.waiting or before.held or not before.total:
            now = replace(now, busy_at=self._now)
        if left_at and now.dead + now.maybe_dead > before.dead + before.maybe_dead:
            now = replace(now, failure_time=max(0, self._last.at - left_at))
        return replace(now, left_at=left_at)

    def _save(self, outcomes: Mapping[str, Outcomes]) -> bool:
        store, batches = self._store, self._changed_batches
        with store.database.together():
            place = (self._client.id, self._queue.id)
            if not store.followed.save_cursor(*place, self._version, codec.dump(self._cursor)):
                return False
            for batch in batches:
                store.followed.save_outcomes(batch)
            for id, each in outcomes.items():
                self._save_outcomes(self._requeues[id], each)
        return True

    def _save_outcomes(self, requeue: Requeue, outcomes: Outcomes) -> None:
        quiet = self._now - outcomes.busy_at > WATCHED_FOR
        too_old = not requeue.policy_id and self._now - requeue.started_at > LONGEST_TRACE
        ended = not requeue.running and (quiet or too_old)
        if outcomes != requeue.outcomes or ended:
            values = {"followed": outcomes.total, "returned": outcomes.dead, "tracing": not ended}
            self._store.operations.update(requeue.id, traced=codec.dump(outcomes), **values)
        if ended and not requeue._replace(outcomes=outcomes).unaccounted:
            self._store.operations.give_up_undo(requeue.id)


def _directions(moves: OperationMoves, queue: Queue, state: State) -> Iterable[bool]:
    """True where an operation adds to a state of a queue, and False where it removes.

    The undo of a requeue names no state, since it takes only some of its messages from the queue.
    """
    return (adds for id, named, adds in effects(moves) if (id, named or queue.home) == (queue.id, state))


def _run_ids(client: Client) -> tuple[str, ...]:
    with suppress(Refused):
        return tuple(
            sorted(info_fields(each).get("run_id", "") for each in client.everywhere("INFO", "server"))
        )
    return ()
