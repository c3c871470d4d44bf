"""Looking for requeued messages among those that wait, those that workers hold, and those that are done."""

from collections.abc import Callable, Sequence
from itertools import chain, islice

from queues.broker.readers.streams import Item, order, read_groups
from queues.browse.selection import Selection
from queues.browse.tracing import fingerprints_in, selected_among
from queues.catalog.catalog import Catalog
from queues.model.outcome import Outcome
from queues.model.queue import Kind, Queue, State
from queues.operations.caps import stream_info
from queues.operations.outcomes.ledger import Ledger

LOOKED_AT, BYTES_READ = 20_000, 100_000_000
"""The most of a queue that a look reads."""
_OTHERS_DONE = 1000
"""So many other jobs may have finished since the last look, and a requeued one is still found behind them."""


class Whereabouts:
    """It reads the states in the order in which a message passes through them, so that none slips past."""

    def __init__(self, catalog: Catalog, queue: Queue) -> None:
        self._catalog, self._queue, self._client = catalog, queue, catalog.clients[queue.server]
        self._home = queue.bins[queue.home][0]

    def locate(self, ledger: Ledger, places: Sequence[int]) -> bool:
        """False if the queue is too long to be searched. Those that were waiting then stay so."""
        line = self.select(self._queue.home)
        most = min(LOOKED_AT, max(1, BYTES_READ // max(1, line.reader(0).measure()[1])))
        if self._home.kind is not Kind.STREAM and line.length() > most:
            return False
        waiting = fingerprints_in(line, most + 1)
        places = ledger.assign(places, islice(waiting, most), Outcome.WAITING)
        if places and any(waiting):
            return False
        held = chain.from_iterable(fingerprints_in(each, most) for each in self.held())
        if places := ledger.assign(places, held, Outcome.HELD):
            of_a_stream = self._home.kind is Kind.STREAM
            ledger.decide(places, (self._in_the_stream if of_a_stream else self._as_recorded)(ledger, places))
        return True

    def held(self) -> list[Selection]:
        """The states in which a message is neither in line nor at its end."""
        states = (State.ACTIVE, State.DELAYED, State.PARKED)
        return [self.select(each) for each in states if each in self._queue.bins and each != self._queue.home]

    def count_held(self) -> int:
        """In the queue's own keys."""
        return sum(each.length() for each in self.held() if not any(bin.shared for bin in each.bins))

    def select(self, state: State) -> Selection:
        selection = Selection(self._client, self._queue, state, self._catalog.mask)
        selection.patience = 0
        return selection

    def _as_recorded(self, ledger: Ledger, places: Sequence[int]) -> Callable[[int], Outcome]:
        finished = set()
        if State.DONE in self._queue.bins:
            most = min(LOOKED_AT, len(places) + _OTHERS_DONE)
            finished = {each.identity for each in fingerprints_in(self.select(State.DONE), most, True)}
        return lambda at: Outcome.FINISHED if ledger.fingerprints[at].identity in finished else Outcome.TAKEN

    def _in_the_stream(self, ledger: Ledger, places: Sequence[int]) -> Callable[[int], Outcome]:
        """An entry that is in the stream, and is neither unread nor pending, has been acknowledged."""
        newest = self._newest_ids(min(order(ledger.batch_at[at].marker.encode()) for at in places))
        groups, info = read_groups(self._client, self._home.key), stream_info(self._client, self._home.key)

        def outcome_of(place: int) -> Outcome:
            before = order(ledger.batch_at[place].marker.encode())
            if newest.get(ledger.fingerprints[place].identity, before) > before:
                # Of equal entries, the one that was found may be another's.
                if ledger.is_unique(place) or info.holds_all_after(before):
                    return Outcome.FINISHED
            elif groups and order(groups[0].delivered) <= before:
                return Outcome.TRIMMED
            return Outcome.TAKEN

        return outcome_of

    def _newest_ids(self, after: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
        """For the identity of each of the stream's latest entries, the last id under which it stands."""
        done, newest = self.select(State.DONE), dict[str, tuple[int, ...]]()
        for entries in selected_among(done, 0, done.reader(0).open(), LOOKED_AT, backward=True):
            ids = [order(Item.of(entry.value).id) for entry in entries]
            later = entries[: sum(id > after for id in ids)]
            for identity, id in zip(done.identities(0, later), ids, strict=False):
                newest.setdefault(identity, id)
            if len(later) < len(entries):
                break
        return newest
