"""A selection as the lines of a file."""

from collections.abc import Iterator

from queues.broker.readers.streams import Item
from queues.browse.selection import Selection
from queues.messages.jsonl import ExportLine, write_line
from queues.model.message import Entry
from queues.model.queue import Bin, Kind


def export(selection: Selection, limit: int | None = None) -> Iterator[list[bytes]]:
    """The lines of each page, in the order of consumption."""
    selection.patience, selection.complete = 600, True
    for selected in selection.pages():
        bin, picks = selection.bins[selected.part], selected.picks[:limit]
        entries = map(selected.page.entry, picks)
        # A queue of ids is exported as it is, so that the file can be imported again.
        lines = (
            line_of(bin, each._replace(body=None) if selection.layout.bare else each) for each in entries
        )
        # A pending entry that has been deleted has nothing left to export.
        yield [write_line(line) for line in lines if line.fields != []]
        if limit is not None and not (limit := limit - len(picks)):
            return


def line_of(bin: Bin, entry: Entry) -> ExportLine:
    if bin.kind is Kind.STREAM:
        return ExportLine(b"", fields=Item.of(entry.value).fields)
    unknown_end = bin.kind is Kind.LIST and bin.head is None
    assumed = bin.head.value if bin.head and bin.head_assumed else None
    body = entry.value if entry.body is None else entry.body
    return ExportLine(body, entry.score, unknown_end, assumed_oldest=assumed)
