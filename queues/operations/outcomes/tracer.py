"""One look at a queue, which brings the outcomes of all its recent requeues up to date.

Any worker may look: the leader's upkeep, a policy, or an operation between two batches. A look counts only
if no other has been stored since it began, so each new dead letter is counted once.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

from queues import codec
from queues.browse.selection import NO_FILTER, Selection
from queues.catalog.catalog import Catalog
from queues.layouts import layout_of
from queues.layouts.runs import RecordsRuns
from queues.model.outcome import Outcome, Outcomes
from queues.model.queue import Kind, Queue, State
from queues.monitor.vitals import read_calls
from queues.operations.caps import CapWatch, ListLook, lower_cap, shown_cap
from queues.operations.outcomes.cursor import TraceCursor
from queues.operations.outcomes.dead_letters import MOST_READ, NewestDead
from queues.operations.outcomes.deaths import NewDeaths, count_deaths, has_only_grown
from queues.operations.outcomes.ledger import Ledger
from queues.operations.outcomes.recent import RecentOperations
from queues.operations.outcomes.recorded_runs import RECORDED_WITHIN, finish_by_runs
from queues.operations.outcomes.whereabouts import Whereabouts
from queues.operations.plan import Plan
from queues.store import Store
from queues.store.followed import FollowedBatch
from queues.store.operations import RequeueRecord

WATCHED_FOR = 900
"""Seconds for which a message may still come back dead, after it was last seen in its queue."""
LONGEST_TRACE = 86400
"""A policy waits for its messages however long they take, so this does not hold for its batches."""
MOST_TRACED = 50_000
"""Of a queue's followed messages, a look considers the newest so many."""
OLDER = 100
"""How many older dead letters a look reads too, since others may remove some as new ones arrive."""


def known_cap(catalog: Catalog, store: Store, queue: Queue) -> int | None:
    if not layout_of(queue).hand_made:
        return None
    client = catalog.clients[queue.server]
    cursor = codec.load(TraceCursor, store.followed.cursor(client.id, queue.id).body)
    cap = lower_cap(cursor.caps.cap, shown_cap(client, store, queue, cursor.caps), store.clock.now())
    return cap.length if cap else None


class Tracer:
    """Takes one look at a queue. Make a new one for each look."""

    def __init__(
        self, catalog: Catalog, store: Store, queue: Queue, *, before_a_requeue: bool = False
    ) -> None:
        self._catalog, self._store, self._queue = catalog, store, queue
        self._client, self._whereabouts = catalog.clients[queue.server], Whereabouts(catalog, queue)
        self._version, body = store.followed.cursor(self._client.id, queue.id)
        self._last, self._now = codec.load(TraceCursor, body), store.clock.now()
        self._recent = RecentOperations(catalog, store, queue, self._last, self._now)
        self._requeues, self._changed = self._recent.requeues, self._recent.changed
        self._hand_made = layout_of(queue).hand_made
        self._cursor, self._located, self._unmatched = self._last, True, 0
        self._before_a_requeue = before_a_requeue
        self._cut_short = False
        """A running operation has yet to note which messages of its last batch stayed behind."""

    @property
    def last_look_at(self) -> float:
        return self._last.at

    def look(
        self, *, again: Collection[str] = (), unique: Collection[str] = (), older: int = OLDER
    ) -> dict[str, Outcomes] | None:
        """Returns the outcomes by operation id, or None if an operation moved messages meanwhile.

        The operations in `again` are looked for in the queue even if their messages have left it. The
        identities in `unique` are known to have no copies, so they are dead again wherever they are found.
        """
        if self._recent.awaits_review():
            return None
        if again or self._recent.any_in_the_queue():
            if put_back := list(self._recent.put_back_by_undos()):
                self._ledger.put_back(put_back)
            self._locate(again)
        if not self._read_lengths(unique, older):
            return None
        self._consult_runs()
        held = self._whereabouts.count_held() if again and self._hand_made else 0
        return {id: self._outcomes(each, held if id in again else 0) for id, each in self._requeues.items()}

    def update(
        self, *, again: Collection[str] = (), unique: Collection[str] = (), older: int = OLDER
    ) -> bool:
        """Looks, and stores what it finds. Tells whether that is now stored."""
        outcomes = self.look(again=again, unique=unique, older=older)
        return outcomes is not None and self._save(outcomes)

    def begin(self, operation_id: str) -> None:
        """Starts to trace a requeue. Update first, or an earlier dead letter may count as its own."""
        held = self._whereabouts.count_held() if self._hand_made else 0
        traced = codec.dump(Outcomes(held_before=held, busy_at=self._now))
        self._store.operations.update(operation_id, tracing=True, traced=traced)

    def set_checkpoint(self, operation_id: str) -> None:
        """Stores the latest look with an operation that is about to begin, unless Redis has restarted."""
        body = self._store.followed.cursor(self._client.id, self._queue.id).body
        if codec.load(TraceCursor, body).run_ids == self._recent.run_ids:
            self._store.operations.update(operation_id, checkpoint=body)

    def _locate(self, again: Collection[str] = ()) -> None:
        ledger = self._ledger
        if not (places := ledger.to_locate(again)):
            return
        # Of equal messages the last places count as those that still wait, and an undo has taken its own.
        undone = self._recent.undone()
        places.sort(key=lambda at: ledger.batch_at[at].operation_id not in undone)
        self._located = self._whereabouts.locate(ledger, places)
        gone = [at for at in places if ledger.outcomes[at] in (Outcome.TAKEN, Outcome.TRIMMED)]
        ledger.assign(gone, self._recent.removed_by_operators(), Outcome.REMOVED)

    def _consult_runs(self) -> None:
        if self._hand_made or not isinstance(layout_of(self._queue), RecordsRuns):
            return
        awaited = any(
            each.outcomes.taken and self._now - each.outcomes.busy_at < RECORDED_WITHIN
            for each in self._requeues.values()
        )
        if awaited or self._recent.any_in_the_queue():
            began = {id: each.started_at for id, each in self._requeues.items()}
            finish_by_runs(self._store, self._client.id, self._queue, self._ledger, began)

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

    def _read_lengths(self, unique: Collection[str], older: int) -> bool:
        """Makes the new cursor, and matches the new dead letters. Returns whether the look is valid."""
        recent = self._recent
        dead = NewestDead(self._whereabouts.select(State.DEAD)) if State.DEAD in self._queue.bins else None
        caps = self._watch_cap() if self._hand_made else CapWatch()
        self._cursor = TraceCursor(self._now, 0, self._changed, recent.run_ids, caps, trims=recent.trims)
        if dead:
            self._cursor = replace(self._cursor, dead=dead.length, newest_dead=dead.newest())
        if dead and recent.undone():
            self._cursor = replace(self._cursor, front_dead=dead.front())
        if not (self._requeues and self._version):
            return True
        if dead and recent.is_unchanged():
            new, ids = self._reopen(dead) if recent.restarted else (self._count_deaths(dead), set())
            self._match_new_deaths(dead, new)
            self._match_older_deaths(dead, {*unique, *ids}, MOST_READ if ids else new.arrived + older)
            if removed := recent.ids_of_removed_dead():
                self._ledger.match_older(removed)
        return recent.is_unchanged() and not self._cut_short

    def _count_deaths(self, dead: NewestDead) -> NewDeaths:
        return count_deaths(dead, self._recent.start, self._cursor, self._recent.moved(State.DEAD))

    def _reopen(self, dead: NewestDead) -> tuple[NewDeaths, set[str]]:
        """After a restart, takes back what Redis may have forgotten, so that it is found again or not.

        Returns the deaths that are to be matched, and the ids of the messages that had counted as dead.
        """
        ledger = self._ledger
        places = ledger.found_since(self._recent.start.at)
        if self._recent.stand_as_last_seen() and has_only_grown(dead, self._last):
            ledger.decide((at for at in places if ledger.outcomes[at] != Outcome.DEAD), Outcome.WAITING)
            arrived = dead.length - self._last.dead
            return NewDeaths(arrived, arrived), set()
        died = [ledger.fingerprints[at] for at in places if ledger.outcomes[at] == Outcome.DEAD]
        ledger.decide(places, Outcome.WAITING)
        return self._count_deaths(dead), {each.identity for each in died if each.has_id}

    def _match_new_deaths(self, dead: NewestDead, new: NewDeaths) -> None:
        hand_made = self._hand_made
        if (new.arrived and hand_made) or self._recent.restarted:
            # One that has died since it was located may have changed, and is then told only by its absence.
            self._locate()
        if new.arrived:
            # An undo puts messages at the front, where they would pass for new deaths.
            front_is_old = self._cursor.front_dead and self._cursor.front_dead == self._last.front_dead
            deaths = dead.deaths(self._ledger, new.to_read, self._expected, either_end=not front_is_old)
            located = hand_made and self._located
            self._unmatched = self._ledger.match_deaths(deaths, new.arrived, guess=hand_made, located=located)

    def _match_older_deaths(self, dead: NewestDead, unique: Collection[str], count: int) -> None:
        """Marks a message as dead again if its identity is unique, and among the newest `count` dead."""
        selection = self._whereabouts.select(State.DEAD)
        all_unique = not self._hand_made and (selection.layout.by_id or selection.bins[0].keyed)
        if not (all_unique or unique):
            return
        unique = set(unique)
        if found := {each for each in dead.identities(count) if all_unique or each in unique}:
            self._ledger.match_older(found)

    def _expected(self) -> Selection:
        plan = self._store.operations.get(self._recent.latest_requeue).plan
        filter = codec.load(Plan, plan).expected if plan else NO_FILTER
        return Selection(self._client, self._queue, State.DEAD, self._catalog.mask, filter)

    def _watch_cap(self) -> CapWatch:
        queue, recent = self._queue, self._recent
        shown = shown_cap(self._client, self._store, queue, self._last.caps)
        watch = replace(self._last.caps, cap=lower_cap(self._last.caps.cap, shown, self._now))
        if queue.bins[queue.home][0].kind is not Kind.LIST:
            return watch
        if recent.restarted or not self._requeues:
            watch = replace(watch, calls=None)
        length, in_the_queue = self._whereabouts.select(queue.home).length(), recent.any_in_the_queue()
        idle = self._requeues and not (self._before_a_requeue or in_the_queue)
        calls = None if idle else read_calls(self._client)
        survivors = in_the_queue and Outcome.WAITING in self._ledger.outcomes
        look = ListLook(length, calls, *recent.moved(queue.home), recent.own_trims(), survivors)
        return watch.after(look, self._now)

    @cached_property
    def _changed_batches(self) -> list[FollowedBatch]:
        return list(self._ledger.changed_batches(self._now)) if "_ledger" in vars(self) else []

    def _outcomes(self, requeue: RequeueRecord, held: int) -> Outcomes:
        before, changed = requeue.outcomes, self._changed[requeue.id]
        fresh = {
            each.first: each.outcomes for each in self._changed_batches if each.operation_id == requeue.id
        }
        outcomes, caps = before, self._cursor.caps
        if fresh or changed != before.total:
            letters = self._store.followed.outcomes(requeue.id, changed) | fresh
            outcomes = before.counted("".join(text[: changed - first] for first, text in letters.items()))
        if self._recent.may_be_in_the_queue(requeue):
            cap = caps.length if caps.just_trimmed else outcomes.cap
            outcomes = replace(outcomes, located=self._located, cap=cap)
        if requeue.id == self._recent.latest_requeue:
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
        """Adds times to new outcomes. A failure is timed up to the previous look, so gaps do not count."""
        all_have_left = now.total and not now.waiting
        left_at = (now.left_at or self._now) if all_have_left else None
        if now.waiting or now.held or before.waiting or before.held or not before.total:
            now = replace(now, busy_at=self._now)
        if now.dead + now.maybe_dead > before.dead + before.maybe_dead:
            failure_time = max(0, self._last.at - left_at) if left_at else now.failure_time
            now = replace(now, died_at=self._now, failure_time=failure_time)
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

    def _save_outcomes(self, requeue: RequeueRecord, outcomes: Outcomes) -> None:
        quiet = self._now - outcomes.busy_at > WATCHED_FOR
        too_old = not requeue.policy_id and self._now - requeue.started_at > LONGEST_TRACE
        ended = not requeue.running and (quiet or too_old)
        if outcomes != requeue.outcomes or ended:
            values = {"followed": outcomes.total, "returned": outcomes.dead, "tracing": not ended}
            self._store.operations.update(requeue.id, traced=codec.dump(outcomes), **values)
        if ended and not requeue._replace(outcomes=outcomes).unaccounted:
            self._store.operations.give_up_undo(requeue.id)
