"""What became of the entries that a requeue added to a stream. Their ids tell them from all others."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from queues.broker.readers.spans import StreamSpan
from queues.broker.readers.streams import Item, order, read_groups
from queues.browse.selection import Selection
from queues.browse.tracing import fingerprints_of, selected_among
from queues.model.outcome import Fingerprint, Outcome
from queues.operations.caps import stream_info
from queues.store.followed import FollowedBatch, IdRange

_ABSENT = (Outcome.TAKEN, Outcome.TRIMMED, Outcome.REMOVED)
_OTHERS = 20_000
"""How many entries of others may stand in the range of one batch, if its end is not known."""


def range_of(batch: FollowedBatch) -> IdRange:
    """Returns where the entries of a batch that was requeued to a stream stand."""
    assert batch.marker.id_range
    return batch.marker.id_range


def is_in_any(ranges: Sequence[IdRange], id: bytes) -> bool:
    """`ranges` are in their order."""
    after = bisect_left(ranges, order(id), key=lambda each: order(each.before.encode()))
    if not after:
        return False
    last = ranges[after - 1].last
    return last == "+" or order(id) <= order(last.encode())


class StreamEntries:
    """Reads a stream for one look. `stream` selects all its entries."""

    def __init__(self, stream: Selection) -> None:
        self._stream, self._key = stream, stream.bins[0].key
        self._groups = read_groups(stream.client, self._key)
        self._info = stream_info(stream.client, self._key)
        self._delivered = self._groups[0].delivered if self._groups else b"0-0"

    def is_surely_unread(self, batch: FollowedBatch) -> bool:
        """Whether all of it waits, as far as that can be told without reading it."""
        before = order(range_of(batch).before.encode())
        counts_removals = self._info.removed is not None
        return counts_removals and order(self._delivered) <= before and self._info.holds_all_after(before)

    def outcomes(self, batch: FollowedBatch, before: Sequence[str]) -> list[str]:
        """`before` has the outcomes so far. Those that were waiting or held are decided anew."""
        span, outcomes = range_of(batch), list(before)
        # In this order, an entry that a worker acknowledges and deletes meanwhile is never a finished one.
        pending = self._pending(span, len(before) + _OTHERS)
        found = self._ids_of(batch, span)
        # The group is read again, since it may have taken some while the entries were read.
        groups = read_groups(self._stream.client, self._key)
        none_read = groups and order(groups[0].delivered) <= order(span.before.encode())
        absent = Outcome.TRIMMED if none_read else Outcome.TAKEN
        places = defaultdict[Fingerprint, list[int]](list)
        for at, fingerprint in enumerate(batch.fingerprints):
            places[fingerprint].append(at)
        for fingerprint, equal in places.items():
            present = [self._outcome_of(id, pending) for id in found[fingerprint]]
            undecided = [at for at in equal if before[at] in (Outcome.WAITING, Outcome.HELD)]
            missing = len(equal) - len(present) - sum(before[at] in _ABSENT for at in equal)
            # Equal entries are counted. Those that are still to be done come last, and then the missing.
            finished = present.count(Outcome.FINISHED)
            ranked = [Outcome.FINISHED] * finished + [absent] * missing
            ranked += [each for each in present if each != Outcome.FINISHED]
            for at in reversed(undecided):
                outcomes[at] = ranked.pop() if ranked else absent
        return outcomes

    def read_after(self, id: str) -> Iterator[Fingerprint]:
        """The later entries that every group has been given."""
        span = IdRange(id, self._delivered.decode())
        return (fingerprint for _, fingerprint in self._entries(span, self._info.length))

    def _outcome_of(self, id: bytes, pending: Collection[bytes]) -> Outcome:
        """An entry that is in the stream, and is neither unread nor pending, has been acknowledged."""
        if order(id) > order(self._delivered):
            return Outcome.WAITING
        return Outcome.HELD if id in pending else Outcome.FINISHED

    def _ids_of(self, batch: FollowedBatch, span: IdRange) -> dict[Fingerprint, list[bytes]]:
        found = defaultdict[Fingerprint, list[bytes]](list)
        wanted, left = Counter(batch.fingerprints), len(batch.fingerprints)
        for id, fingerprint in self._entries(span, left + _OTHERS):
            if len(found[fingerprint]) < wanted[fingerprint]:
                found[fingerprint].append(id)
                if not (left := left - 1):
                    break
        return found

    def _entries(self, span: IdRange, most: int) -> Iterator[tuple[bytes, Fingerprint]]:
        size = self._stream.reader(0).measure()[1]
        whole = StreamSpan(most, size, f"({span.before}", span.last, 0, most, mean=size)
        for entries in selected_among(self._stream, 0, whole, most):
            ids = (Item.of(entry.value).id for entry in entries)
            yield from zip(ids, fingerprints_of(self._stream, 0, entries), strict=True)

    def _pending(self, span: IdRange, most: int) -> set[bytes]:
        bounds = (f"({span.before}", span.last, most)
        commands = [("XPENDING", self._key, each.name, *bounds) for each in self._groups if each.pending]
        return {each[0] for reply in self._stream.client.all(commands) for each in reply}
