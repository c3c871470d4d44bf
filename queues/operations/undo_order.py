"""Undos that must wait for a later one. A list gets its order back only by undoing in reverse."""

from collections.abc import Iterable

from queues import codec
from queues.broker.client import Client
from queues.broker.readers.bins import reader
from queues.broker.trash import Record, TrashBins
from queues.errors import Conflict
from queues.model.keys import digest
from queues.model.queue import Kind
from queues.operations.plan import Plan, Strategy
from queues.store.operations import Operation

FRONT = ""


def check_undo_order(client: Client, operation: Operation, others: Iterable[Operation]) -> None:
    """Refuses an undo that must wait for a later one. `others` are on the same queue, newest first."""
    if not any(bin.kind is Kind.LIST for bin in codec.load(Plan, operation.plan).bins):
        return
    for later in others:
        follows = (later.ended_at or 0) > (operation.ended_at or 0) and later.state == operation.state
        # The undo of a requeue has no place to go back to, so none waits for it.
        in_the_trash = later.undoable and later.changed and not later.traced
        if follows and in_the_trash and _interfere(client, operation, later):
            raise Conflict(
                f"Undo the later operation {later.id} first ({later.summary}), or free its trash. "
                "Otherwise the messages would come back out of order."
            )


def _interfere(client: Client, earlier: Operation, later: Operation) -> bool:
    """Whether the earlier one's messages go back to a place that the later one has removed, or also uses."""
    first, second = _records(client, earlier), _records(client, later)
    if second is None:
        return True
    places = {FRONT} if first is None else {record.neighbour or FRONT for record in first}
    if first is None and codec.load(Plan, earlier.plan).undo is Strategy.REINSERT:
        return True
    return any({record.neighbour or FRONT, digest(record.value)} & places for record in second)


def _records(client: Client, operation: Operation) -> list[Record] | None:
    """Returns the trash's records, or None if they go back to the front or are too many to read at once."""
    plan = codec.load(Plan, operation.plan)
    if plan.undo is not Strategy.REINSERT:
        return None
    trash = reader(client, TrashBins.of(plan.bins[0], operation.id).records)
    if (span := trash.open()) is None:
        return []
    values = trash.read(span).values
    return list(map(Record.unpack, values)) if len(values) == span.count else None
