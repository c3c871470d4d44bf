"""Finding messages again after they have been requeued."""

from collections.abc import Iterator

from queues.broker.readers.spans import BATCH
from queues.browse.selection import Selection
from queues.layouts.shared.shapes import PLAIN
from queues.messages.content import Content
from queues.model.message import Entry


def identified(
    selection: Selection, part: int, most: int, *, backward: bool = False
) -> Iterator[tuple[Entry, str]]:
    """The selected among a bin's first or last `most` entries, each with its identity."""
    span = selection.reader(part).open() if most > 0 else None
    while span and most > 0:
        selected = selection.read(
            part, span, min(most, BATCH), backward=backward, bodies=not selection.layout.by_id
        )
        entries, visited = [selected.page.entry(at) for at in selected.picks], len(selected.page.values)
        yield from zip(entries, selection.identities(part, entries), strict=True)
        span, most = selected.page.rest(visited, 0), most - visited


def payload_of(selection: Selection, part: int, entry: Entry, content: Content | None = None) -> str | None:
    """None for a job whose id is all that tells it."""
    if selection.layout.reads != PLAIN or selection.layout.by_id:
        return None
    return (content or selection.content(part, selection.loaded(part, [entry])[0])).payload
