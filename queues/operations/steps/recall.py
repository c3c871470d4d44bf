"""Undoes requeues: takes back what still waits and, if asked, restores from the copy what was taken."""

import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from queues.broker.batches import Removal, picks_per_batch
from queues.broker.progress import Progress
from queues.broker.readers.bins import reader
from queues.broker.readers.spans import fit_in_budget
from queues.broker.readers.streams import Item
from queues.catalog.discovery import discover
from queues.errors import Refused
from queues.layouts import layout_of
from queues.layouts.base import Intent
from queues.layouts.capabilities import MovesMessages
from queues.layouts.shared.enqueue import add_member, push
from queues.model.change import Change
from queues.model.identity import MessageIdentity
from queues.model.message import Entry
from queues.model.outcome import Fingerprint
from queues.model.queue import Kind, State
from queues.operations.copies import Copied, Copy, body_digest
from queues.operations.outcomes.follower import Follower
from queues.operations.outcomes.stream_entries import is_in_any
from queues.operations.outcomes.tracer import Tracer
from queues.operations.restorable import Restorable, read_restorable, restored_by_undos
from queues.operations.steps.base import Execution, Steps
from queues.operations.steps.first_look import set_checkpoint
from queues.operations.throttle import BEAT
from queues.store.followed import BatchMarker, FollowedBatch

_LOST_PLACES = 20


class RecallSteps(Steps):
    """It undoes one requeue after another. Each restored message is noted, so a new start repeats none."""

    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self._store, self._home = execution.store, self.plan.source
        self._follower = Follower(self._store.followed, execution.operation.id)
        self._progress = Progress()
        self._work: Iterator[None] | None = None

    def reset(self) -> None:
        self._follower.reset()
        self._work = None

    def next(self, progress: Progress) -> Progress:
        self._follower.settle(progress)
        if progress.changed >= self.plan.total or progress.position >= len(self.plan.recalls):
            self._look()
            finished = self.plan.finished(progress)
            return replace(finished, gone=0) if self.plan.total_is_bound else finished
        if not progress.batch:
            # An empty batch comes first, so that an evicted receipt is never taken for "not begun".
            return self.batches.add(progress, self._home, []) or progress
        self._progress, work, self._work = progress, self._work, None
        work = work or self._undo(self.plan.recalls[progress.position])
        for _ in work:
            self._work = work
            return self._progress
        return replace(self._progress, position=progress.position + 1)

    def wind_up(self, progress: Progress) -> Progress | None:
        self._follower.settle(progress)
        counts = Counter[str | None]()
        for batch in self._restored(progress):
            counts[batch.marker.requeue_id] += len(batch.fingerprints)
        for id in self.plan.recalls:
            self._store.operations.update(id, restored=counts[id])
        return None

    def _restored(self, progress: Progress) -> Iterator[FollowedBatch]:
        since = min(each.started_at for each in self._store.operations.requeues(self.plan.recalls))
        undos = self._store.operations.undos(self.plan.queue.id, since)
        return restored_by_undos(self._store, undos | {self.execution.operation.id: progress.changed})

    def _look(self, again: Sequence[str] = ()) -> bool:
        return self._tracer().update(again=again)

    def _tracer(self) -> Tracer:
        catalog = self.execution.catalog
        return Tracer(catalog, self._store, catalog.with_id(self.plan.queue.id))

    def _await_a_look(self, again: Sequence[str] = ()) -> Iterator[None]:
        """Waits for fresh outcomes. Older ones could restore messages that have died, or leave taken ones."""
        while not self._look(again):
            self.note = "It waits until the other operations on this queue have settled."
            time.sleep(BEAT)
            yield
        self.note = None

    def _undo(self, id: str) -> Iterator[None]:
        """It yields after each bounded step."""
        takes_back = layout_of(self.plan.queue).hand_made
        if not self._progress.changed and not self._progress.position:
            if takes_back and self.plan.restores_taken:
                yield from self._find_new_keys()
            yield from self._await_a_look(again=self.plan.recalls)
            set_checkpoint(self.execution, self._tracer())
        restorable = yield from self._read_restorable(id, takes_back)
        if restorable.may_wait and takes_back:
            yield from self._take_back(id, restorable)
        if not self.plan.restores_taken:
            return
        if restorable.may_wait and takes_back and self._room:
            # These were not found by their bytes. A worker has just taken them, or has changed them.
            yield from self._await_a_look()
            restorable = yield from self._read_restorable(id, takes_back=False)
        yield from self._restore_taken(id, restorable)

    def _find_new_keys(self) -> Iterator[None]:
        """A worker may hold some of the messages in a processing list that has only just appeared."""
        with suppress(Refused):
            for _ in discover(self.execution.catalog, self.client):
                yield

    def _read_restorable(self, id: str, takes_back: bool) -> Generator[None, None, Restorable]:
        undone = (each for each in self._restored(self._progress) if each.marker.requeue_id == id)
        return read_restorable(
            self.execution.catalog, self._store, id, undone, self._progress.changed, takes_back=takes_back
        )

    def _take_back(self, id: str, restorable: Restorable) -> Iterator[None]:
        """Moves waiting messages back in order: newest first to a list's front, oldest first to a stream."""
        source, backward = self.layout.reader(self.client, self.plan.queue, self._home), not self._to_a_stream
        span, lost = source.open(), 0
        while span and restorable.may_wait and self._room:
            page = source.read(span, backward=backward)
            picks = self._still_waiting(restorable, page.values)
            entries = [page.entry(at) for at in picks[: self._room]]
            if entries:
                entries = entries[: min(self.layout.batch, picks_per_batch(self._home, entries[0]))]
                entries = entries[: fit_in_budget(len(each.value) for each in entries)]
            before = self._progress.changed
            if entries and not self._move_back(id, restorable, entries):
                yield
                continue
            visited = picks[len(entries)] if len(entries) < len(picks) else len(page.values)
            span = page.rest(visited, self._progress.changed - before)
            if page.lost and not span and (lost := lost + 1) <= _LOST_PLACES:
                span = source.open()
            yield

    def _still_waiting(self, restorable: Restorable, values: Sequence[bytes]) -> list[int]:
        places: Sequence[int] = range(len(values))
        if self._home.kind is Kind.STREAM:
            places = [at for at in places if is_in_any(restorable.ranges, Item.of(values[at]).id)]
        names = [body_digest(self._home, values[at]) for at in places]
        return [places[at] for at in restorable.waiting.select(names)]

    def _move_back(self, id: str, restorable: Restorable, entries: Sequence[Entry]) -> bool:
        names = [body_digest(self._home, each.value) for each in entries]
        self._note_restored(id, names)
        changes = self._changes_back(restorable, entries, names)
        after = self.batches.apply(self._progress, Removal(self._home), entries, changes)
        if after is None:
            return False
        for at, name in enumerate(names):
            if at not in after.skipped:
                restorable.remove(name)
        # One that a worker took first is counted with the others at the end.
        self._progress = replace(after, gone=0)
        return True

    def _note_restored(self, requeue_id: str, digests: Sequence[str]) -> None:
        """A copy is matched by its bytes, so these are noted by their bodies even if they have ids."""
        fingerprints = [Fingerprint(MessageIdentity.of_body_digest(each)) for each in digests]
        self._follower.expect(self._progress, fingerprints, BatchMarker(requeue_id=requeue_id))

    def _changes_back(
        self, restorable: Restorable, entries: Sequence[Entry], names: Sequence[str]
    ) -> list[Change]:
        if self._to_a_stream:
            assert isinstance(self.layout, MovesMessages)
            queue = self.plan.queue
            intent = Intent(self.client, queue, State.WAITING, self._home, target=self.plan.bins[0])
            return self.layout.move(intent, entries)
        places = (restorable.places.get(name, (0, None)) for name in names)
        return [
            self._as_dead(Copied(part, entry.value, score))
            for entry, (part, score) in zip(entries, places, strict=True)
        ]

    def _restore_taken(self, id: str, restorable: Restorable) -> Iterator[None]:
        copy = Copy(self.plan.bins, id)
        source = reader(self.client, copy.bin)
        span = source.open()
        while span and self._room:
            page = source.read(span, self.layout.batch, backward=self._from_the_end(id))
            copied = list(map(copy.unpack, page.values))
            names = [body_digest(self.plan.bins[each.part], each.value) for each in copied]
            if picks := restorable.missing.select(names)[: self._room]:
                self._note_restored(id, [names[at] for at in picks])
                changes = [self._as_dead(copied[at]) for at in picks]
                self._progress = self.batches.add(self._progress, self._home, changes) or self._progress
                for at in picks:
                    restorable.remove(names[at])
            span = page.rest(len(page.values), 0)
            yield

    def _from_the_end(self, id: str) -> bool:
        """The copy of a requeue to the front has the newest first."""
        return bool(self._store.operations.get(id).front) == self._to_a_stream

    def _as_dead(self, copied: Copied) -> Change:
        bin = self.plan.bins[copied.part]
        if bin.kind is Kind.STREAM:
            return Change((("XADD", bin.key, "*", *Item.of(copied.value).fields),))
        if bin.kind is Kind.ZSET:
            return add_member(bin, copied.value, copied.score or "0")
        return Change((push(bin, copied.value, front=True),))

    @property
    def _to_a_stream(self) -> bool:
        return self.plan.bins[0].kind is Kind.STREAM

    @property
    def _room(self) -> int:
        return self.plan.total - self._progress.changed
