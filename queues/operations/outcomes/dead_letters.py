"""Reading the dead letters that have arrived since the last look."""

from collections.abc import Callable, Collection, Sequence

from queues.broker.readers.spans import Span
from queues.browse.selection import Selection
from queues.browse.tracing import fingerprints_of, selected_among
from queues.model.keys import digest
from queues.model.message import Entry
from queues.operations.outcomes.ledger import Death, Ledger

MOST_READ = 20_000
SEARCHED = 2000
_REMEMBERED = 8


class NewestDead:
    """The dead letters at one moment. Their newest can be read afterwards, whatever arrives meanwhile."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._spans: Sequence[Span | None] = selection.spans()
        self.length = sum(span.count for span in self._spans if span)

    def deaths(
        self, ledger: Ledger, count: int, expected: Callable[[], Selection], *, either_end: bool
    ) -> list[Death]:
        """Reads the newest `count` of each key. If its order is unsure, the end with more matches wins."""
        deaths, filtered = [], expected()
        for part, bin in enumerate(self._selection.bins):
            directions = (True, False) if either_end and bin.head_assumed else (True,)
            ends = [self._read(part, count, backward) for backward in directions]
            named = [(entries, fingerprints_of(self._selection, part, entries)) for entries in ends]
            entries, fingerprints = max(named, key=lambda each: ledger.count_matches(each[1]))
            kept = set(filtered.keeps(part, entries)) if filtered.filter and entries else range(len(entries))
            deaths += [Death(each, at in kept) for at, each in enumerate(fingerprints)]
        return deaths

    def newest(self, behind: int = 0) -> tuple[str, ...]:
        """Digests by which the next look can tell what has arrived. None unless the newest end is known."""
        bins = self._selection.bins
        if len(bins) > 1 or bins[0].head_assumed or bins[0].shared or self._selection.layout.by_id:
            return ()
        return tuple(digest(entry.value) for entry in self._read(0, behind + _REMEMBERED, True)[behind:])

    def front(self) -> str:
        """Returns a digest of the one that is assumed to be the oldest. Empty if the order is known."""
        entries = self._read(0, 1, False) if self._selection.bins[0].head_assumed else []
        return digest(entries[0].value) if entries else ""

    def arrived_behind(self, newest: Collection[str]) -> int | None:
        """Returns how many dead letters are newer than all the given digests, or None if those are gone."""
        pages = selected_among(self._selection, 0, self._spans[0], SEARCHED, True)
        entries = (entry for page in pages for entry in page)
        return next((at for at, entry in enumerate(entries) if digest(entry.value) in newest), None)

    def identities(self, count: int) -> set[str]:
        return {
            identity
            for part, bin in enumerate(self._selection.bins)
            for backward in (True, False)[: 1 + (bin.head_assumed and count < self.length)]
            for identity in self._selection.identities(part, self._read(part, count, backward))
        }

    def _read(self, part: int, count: int, backward: bool) -> list[Entry]:
        pages = selected_among(self._selection, part, self._spans[part], min(count, MOST_READ), backward)
        return [entry for page in pages for entry in page]
