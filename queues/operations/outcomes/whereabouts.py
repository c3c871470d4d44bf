"""Looking for requeued messages among those that wait, those that workers hold, and those that are done."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from queues.browse.selection import Selection
from queues.browse.tracing import fingerprints_in
from queues.catalog.catalog import Catalog
from queues.model.outcome import Fingerprint, Outcome
from queues.model.queue import Kind, Queue, State
from queues.operations.outcomes.ledger import IN_THE_QUEUE, Ledger
from queues.operations.outcomes.stream_entries import StreamEntries

LOOKED_AT, BYTES_READ = 20_000, 100_000_000
"""The most of a queue that a look reads."""
_OTHERS_DONE = 1000
"""So many other jobs may have finished since the last look, and a requeued one is still found behind them."""


class Whereabouts:
    """Finds messages in a queue. It reads waiting, held and done in turn, so one that moves on is found."""

    def __init__(self, catalog: Catalog, queue: Queue) -> None:
        self._catalog, self._queue, self._client = catalog, queue, catalog.clients[queue.server]
        self._home = queue.bins[queue.home][0]

    def locate(self, ledger: Ledger, places: Sequence[int]) -> bool:
        """False if the queue is too long to be searched. Those that no worker holds then count as waiting."""
        line = self.select(self._queue.home)
        most = min(LOOKED_AT, max(1, BYTES_READ // max(1, line.reader(0).measure()[1])))
        if self._home.kind is Kind.STREAM:
            self._locate_entries(ledger, places, most)
            return True
        if searched := line.length() <= most:
            waiting = list(fingerprints_in(line, most + 1))
            places = ledger.assign_waiting(places, waiting[:most])
            searched = not places or len(waiting) <= most
        places = ledger.assign(places, _fingerprints(self.held(), most), Outcome.HELD)
        if not searched:
            held = (at for at in places if ledger.outcomes[at] == Outcome.HELD)
            ledger.decide(held, Outcome.WAITING)
        elif places:
            self._locate_finished(ledger, places)
        return searched

    def stream_entries(self) -> StreamEntries | None:
        return StreamEntries(self.select(State.DONE)) if self._home.kind is Kind.STREAM else None

    def held(self) -> list[Selection]:
        """The states in which a message is neither in line nor at its end."""
        states = (State.ACTIVE, State.DELAYED, State.PARKED)
        return [self.select(each) for each in states if each in self._queue.bins and each != self._queue.home]

    def count_held(self) -> int:
        """Counts the held messages, except in keys that other queues share."""
        return sum(each.length() for each in self.held() if not any(bin.shared for bin in each.bins))

    def select(self, state: State) -> Selection:
        selection = Selection(self._client, self._queue, state, self._catalog.mask)
        selection.patience = 0
        return selection

    def _locate_finished(self, ledger: Ledger, places: Sequence[int]) -> None:
        """Each record of a finish stands for one message. Those that have none count as taken."""
        if State.DONE in self._queue.bins:
            most = min(LOOKED_AT, len(places) + _OTHERS_DONE)
            places = ledger.assign(
                places, fingerprints_in(self.select(State.DONE), most, True), Outcome.FINISHED
            )
        ledger.decide(places, Outcome.TAKEN)

    def _locate_entries(self, ledger: Ledger, places: Sequence[int], most: int) -> None:
        stream = StreamEntries(self.select(State.DONE))
        for start in {ledger.start_at[at] for at in places}:
            batch = ledger.batch_at[start]
            if not stream.is_surely_unread(batch):
                its_places = slice(start, start + len(batch.outcomes))
                ledger.outcomes[its_places] = stream.outcomes(batch, ledger.outcomes[its_places])
        # A worker may have put one off to try again: in another key, or as a new entry that has its id.
        gone = [at for at in places if ledger.outcomes[at] not in IN_THE_QUEUE]
        elsewhere = [each for each in self.held() if each.state is not State.ACTIVE]
        gone = ledger.assign(gone, _fingerprints(elsewhere, most), Outcome.HELD)
        unsettled = [self.select(each) for each in (State.WAITING, State.ACTIVE) if each in self._queue.bins]
        with_id = [at for at in gone if ledger.fingerprints[at].has_id and ledger.is_unique(at)]
        ledger.assign(with_id, _fingerprints(unsettled, most), Outcome.HELD)


def _fingerprints(states: Iterable[Selection], most: int) -> Iterator[Fingerprint]:
    return chain.from_iterable(fingerprints_in(each, most) for each in states)
