"""Puts each of the trash's records back behind its old neighbour in a list."""

from collections.abc import Sequence
from dataclasses import replace

from queues.broker.batches import Restoration
from queues.broker.progress import Progress
from queues.broker.readers.bins import reader
from queues.broker.readers.spans import BATCH, BATCH_BYTES, fitting
from queues.broker.trash import Record
from queues.model.change import Change
from queues.model.keys import digest
from queues.model.message import Entry, Ref
from queues.model.queue import Bin, End, Kind
from queues.operations.plan import COSTLY
from queues.operations.steps.restore import RestoreSteps

WALK_BUDGET = 400_000
"""List elements that one batch may walk past: LINSERT compares each, from the left end."""


class ReinsertSteps(RestoreSteps):
    def _newest_first(self) -> bool:
        return False

    def _change(self, bin: Bin, record: Record) -> Change:
        return Change() if bin.kind is Kind.LIST else super()._change(bin, record)

    def _arranged(
        self, bin: Bin, items: list[Restoration], records: list[Record], progress: Progress
    ) -> tuple[list[Restoration], Progress]:
        if bin.kind is not Kind.LIST:
            return items, progress
        if self.plan.mirrored:
            records = [record.mirrored() for record in records]
        source = reader(self.client, bin)
        (length, width), part = source.measure(), records[0].part
        last = progress.last if progress.last and progress.last.part == part else None
        neighbours = {
            at: self._ref(bin, part, record.neighbour, record.depth - 1 - at, length)
            for at, record in enumerate(records)
            if record.neighbour and _begins_a_run(records, at, last)
        }
        found = source.find(list(dict.fromkeys([*([last] if last else []), *neighbours.values()])))
        # A message whose neighbour has gone follows the one restored before it, so their order always holds.
        behind = found.get(last) if last else None
        arranged: list[Restoration] = []
        walked = size = 0
        for at, (item, record) in enumerate(zip(items, records, strict=True)):
            neighbour = found.get(neighbours[at]) if at in neighbours else None
            moves_on = _depth(bin, neighbour) > _depth(bin, behind)
            ahead = neighbour if moves_on else behind
            if ahead and _walk(ahead, width) * (self.plan.total - progress.handled) > COSTLY and not at:
                # So many have arrived behind a trimmed tail that going past them would take minutes.
                ahead = next(source.walk(source.open(), backward=True), None)
            walked += _walk(ahead, width) + moves_on * BATCH * 2
            size += len(record.value) + (len(ahead.value) if ahead and (moves_on or not at) else 0)
            if at and (walked > WALK_BUDGET or size > BATCH_BYTES):
                break
            behind = ahead
            arranged.append(replace(item, value=record.value, behind=behind if moves_on or not at else None))
        count = len(arranged)
        self._page_size = max(50, 2 * count)
        newest = self._ref(
            bin, part, digest(records[count - 1].value), _depth(bin, behind) + count, length + count
        )
        return arranged, replace(progress, last=newest)

    def _ref(self, bin: Bin, part: int, name: str, depth: int, length: int) -> Ref:
        depth = min(max(depth, 0), max(length - 1, 0))
        index = length - 1 - depth if bin.head is End.RIGHT else depth
        return Ref(self.plan.queue.id, self.plan.state, part, name, index, length)


def _begins_a_run(records: Sequence[Record], at: int, last: Ref | None) -> bool:
    """Whether a record stood behind a message that was not deleted with it."""
    if at:
        # A consumer may have made two depths consecutive that were not.
        before, record = records[at - 1], records[at]
        return record.depth != before.depth + 1 or record.neighbour not in (
            before.neighbour,
            digest(before.value),
        )
    return not last or last.digest != records[0].neighbour


def _depth(bin: Bin, entry: Entry | None) -> int:
    return entry.depth(bin) if entry else -1


def _walk(neighbour: Entry | None, width: int) -> int:
    """How many elements Redis walks past to insert one message there: none, if it rewrites the right end."""
    return 0 if neighbour is None or neighbour.length - neighbour.index <= fitting(width) else neighbour.index
