"""Which messages of a requeue's copy its undo may make dead letters again."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby

from queues import codec
from queues.broker.readers.bins import reader
from queues.browse.selection import Selection
from queues.browse.tracing import fingerprints_in
from queues.catalog.catalog import Catalog
from queues.layouts import layout_of
from queues.model.identity import MessageIdentity
from queues.model.message import Entry
from queues.model.outcome import Outcome
from queues.model.queue import State
from queues.operations.copies import Copied, Copy, body_digest
from queues.operations.manifest import Manifest
from queues.operations.outcomes.stream_entries import StreamEntries, range_of
from queues.operations.outcomes.tracer import MOST_TRACED
from queues.operations.outcomes.whereabouts import LOOKED_AT, Whereabouts
from queues.operations.plan import Plan
from queues.store import Store
from queues.store.followed import FollowedBatch, IdRange
from queues.store.operations import Operation

_ACCOUNTED = (Outcome.DEAD, Outcome.FINISHED, Outcome.HELD, Outcome.REMOVED)
_STEP = 1000


@dataclass
class Restorable:
    """The messages of a copy that may be restored, each counted under its `body_digest`."""

    missing: Manifest = field(default_factory=Manifest)
    """Those that are not known to be held, dead again, finished or restored."""
    waiting: Manifest = field(default_factory=Manifest)
    """Of those, the ones that have not been seen to leave the queue. An equal message there is another's."""
    may_wait: int = 0
    places: dict[str, tuple[int, str | None]] = field(default_factory=dict)
    """The part and score of each that may wait, unless the dead letters are one list."""
    ranges: list[IdRange] = field(default_factory=list)
    """Of a stream: where those that may wait stand."""

    def remove(self, name: str) -> None:
        self.may_wait -= bool(self.waiting.count(name))
        self.missing.add(name, -1)
        self.waiting.add(name, -1)


class _Identities:
    """A multiset of identities, from which each is taken at most as often as it was added."""

    def __init__(self) -> None:
        self._manifest, self.total = Manifest(), 0

    def add(self, identity: MessageIdentity) -> None:
        self._manifest.add(identity.digest, 1)
        self.total += 1

    def take(self, identity: MessageIdentity) -> bool:
        if not (self.total and self._manifest.count(identity.digest)):
            return False
        self._manifest.add(identity.digest, -1)
        self.total -= 1
        return True


def restored_by_undos(store: Store, undos: Mapping[str, int]) -> Iterator[FollowedBatch]:
    """`undos` says how many messages each has changed."""
    for id, changed in undos.items():
        for batch in store.followed.batches(id, changed):
            yield replace(batch, fingerprints=batch.fingerprints[: changed - batch.first])


def read_restorable(
    catalog: Catalog,
    store: Store,
    id: str,
    undone: Iterable[FollowedBatch],
    just_restored: int,
    *,
    takes_back: bool,
) -> Generator[None, None, Restorable]:
    """Finds what may be restored, yielding after each page. Waiting ones count only with `takes_back`."""
    operation = store.operations.get(id)
    operation = replace(operation, restored=(operation.restored or 0) + just_restored)
    plan = codec.load(Plan, operation.plan)
    restorable = Restorable()
    accounted, departed = yield from _read_outcomes(catalog, store, operation, plan, restorable, takes_back)
    dead, copy = Selection.of(catalog, plan.queue, State.DEAD), Copy(plan.bins, id)
    source = reader(dead.client, copy.bin)
    span = source.open()
    while span:
        page = source.read(span)
        for part, run in groupby(map(copy.unpack, page.values), lambda each: each.part):
            copied = list(run)
            identities = _identities(dead, part, copied) if accounted.total or departed.total else None
            for at, each in enumerate(copied):
                if identities and accounted.take(identities[at]):
                    continue
                name = body_digest(plan.bins[part], each.value)
                restorable.missing.add(name, 1)
                if not (identities and departed.take(identities[at])):
                    restorable.waiting.add(name, 1)
                    restorable.may_wait += 1
                    if not copy.bare:
                        restorable.places[name] = (part, each.score)
        span = page.rest(len(page.values), 0)
        yield
    for batch in undone:
        for fingerprint in batch.fingerprints:
            restorable.remove(fingerprint.identity.digest)
        yield
    return restorable


def _read_outcomes(
    catalog: Catalog, store: Store, operation: Operation, plan: Plan, restorable: Restorable, takes_back: bool
) -> Generator[None, None, tuple[_Identities, _Identities]]:
    """Returns the identities that have a known outcome, and those that left the queue without one."""
    accounted, departed, known, followed = _Identities(), _Identities(), _Identities(), 0
    whereabouts = Whereabouts(catalog, catalog.with_id(plan.queue.id))
    stream, last_range = whereabouts.stream_entries(), IdRange("0-0")
    leaves_waiting = not takes_back and (not layout_of(plan.queue).hand_made or _is_located(operation))
    settled = (*_ACCOUNTED, Outcome.WAITING) if leaves_waiting else _ACCOUNTED
    for batch in store.followed.batches(operation.id, operation.changed):
        outcomes: Sequence[str] = batch.outcomes
        if stream:
            last_range, outcomes = range_of(batch), _outcomes_in_stream(stream, batch, restorable)
        followed += len(outcomes)
        for fingerprint, outcome in zip(batch.fingerprints, outcomes, strict=True):
            if outcome in settled:
                accounted.add(fingerprint.identity)
                known.add(fingerprint.identity)
            elif outcome != Outcome.WAITING:
                departed.add(fingerprint.identity)
        yield
    unfollowed = followed < operation.changed
    if operation.tracing and not unfollowed:
        return accounted, departed
    found = _found_since(whereabouts, operation, plan, unfollowed)
    if stream and unfollowed:
        start = last_range.before if last_range.last == "+" else last_range.last
        restorable.ranges.append(IdRange(start))
        found = chain(found, (each.identity for each in stream.read_after(start)))
    yield from _add_unknown(found, known, accounted)
    return accounted, departed


def _outcomes_in_stream(stream: StreamEntries, batch: FollowedBatch, restorable: Restorable) -> Sequence[str]:
    """Reads a batch's outcomes afresh if some of it was waiting, and notes where those entries stand."""
    if Outcome.WAITING not in batch.outcomes:
        return batch.outcomes
    restorable.ranges.append(range_of(batch))
    pairs = zip(batch.outcomes, stream.outcomes(batch, batch.outcomes), strict=True)
    return [before if before == Outcome.HELD else now for before, now in pairs]


def _add_unknown(
    found: Iterable[MessageIdentity], known: _Identities, accounted: _Identities
) -> Iterator[None]:
    for at, identity in enumerate(found):
        if not known.take(identity):
            accounted.add(identity)
        if not at % _STEP:
            yield


def _is_located(operation: Operation) -> bool:
    """Whether the latest look found each message that counts as waiting."""
    outcomes = operation.outcomes
    return bool(operation.tracing and outcomes and outcomes.located and outcomes.total <= MOST_TRACED)


def _found_since(
    whereabouts: Whereabouts, operation: Operation, plan: Plan, unfollowed: bool
) -> Iterator[MessageIdentity]:
    """Yields what is held or has died since tracing ended. By then only an id identifies a message."""
    dead = whereabouts.select(State.DEAD)
    left_behind = max(0, plan.dead_before - operation.changed) + (operation.restored or 0)
    most = dead.length() - left_behind
    found = [fingerprints_in(each, LOOKED_AT) for each in whereabouts.held()]
    for fingerprints in (*found, fingerprints_in(dead, most, backward=True)):
        yield from (each.identity for each in fingerprints if unfollowed or each.has_id)


def _identities(dead: Selection, part: int, copied: list[Copied]) -> list[MessageIdentity]:
    return dead.identities(part, [Entry(each.value, 0, 1, each.score) for each in copied])
