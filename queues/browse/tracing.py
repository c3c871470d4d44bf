"""Finding messages again after they have been requeued."""

from collections.abc import Iterator, Sequence

from queues.broker.readers.spans import BATCH, Span
from queues.browse.selection import Selection
from queues.messages.content import Content
from queues.model.message import Entry
from queues.model.outcome import Fingerprint


def selected_among(
    selection: Selection, part: int, span: Span | None, most: int, backward: bool = False
) -> Iterator[list[Entry]]:
    """Yields, page by page, the selected entries among a span's first or last `most`."""
    while span and most > 0:
        selected = selection.read(
            part, span, min(most, BATCH), backward=backward, bodies=not selection.layout.by_id
        )
        yield [selected.page.entry(at) for at in selected.picks]
        visited = len(selected.page.values)
        span, most = selected.page.rest(visited, 0), most - visited


def fingerprints_in(selection: Selection, most: int, backward: bool = False) -> Iterator[Fingerprint]:
    """Yields the fingerprints of the first or last `most` entries of each bin."""
    for part in range(len(selection.bins)):
        for entries in selected_among(selection, part, selection.reader(part).open(), most, backward):
            yield from fingerprints_of(selection, part, entries)


def fingerprints_of(selection: Selection, part: int, entries: Sequence[Entry]) -> list[Fingerprint]:
    if not _has_payloads(selection):
        return list(map(Fingerprint, selection.identities(part, entries)))
    entries = selection.loaded(part, entries)
    payloads = (selection.content(part, entry).payload for entry in entries)
    return list(map(Fingerprint, selection.identities(part, entries), payloads))


def payload_of(selection: Selection, content: Content) -> str | None:
    return content.payload if _has_payloads(selection) else None


def _has_payloads(selection: Selection) -> bool:
    """A framework's job is told by its id alone."""
    return selection.layout.hand_made and not selection.layout.by_id
