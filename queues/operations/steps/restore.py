"""Putting the trash back, in order, around whatever has arrived since."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from queues.broker.batches import Progress, Record
from queues.broker.client import Client
from queues.broker.preflight import INSERT_BEHIND, REVIVE
from queues.broker.readers.bins import reader
from queues.broker.readers.spans import BATCH, Span
from queues.errors import Conflict
from queues.layouts import LAYOUTS
from queues.layouts.shared.enqueue import add_member, push
from queues.model.change import Change, Command
from queues.model.keys import digest
from queues.model.message import Entry, Ref
from queues.model.queue import Bin, End, Kind
from queues.operations.plan import COSTLY, UNDO, Leg, Plan
from queues.operations.steps.base import Execution, Steps, trash_bins

BARE, RECORDS = 0, 1
WALK_BUDGET = 400_000
"""List elements that one batch may walk past: LINSERT compares each, from the left end."""


def plan_undo(client: Client, original: Plan, original_id: str) -> Plan:
    spans = (reader(client, bin).open() for bin in trash_bins(original, original_id))
    legs = tuple(Leg(part, span) for part, span in enumerate(spans) if span)
    if not legs:
        raise Conflict("Nothing is left to restore: Redis no longer holds that operation's trash.")
    total = sum(leg.span.count for leg in legs)
    return Plan(UNDO, original.queue, original.state, total, 0, legs=legs, in_place=original.in_place)


@dataclass
class _Run:
    """Records that go back side by side, behind one message that is in the list."""

    behind: Entry | None
    values: list[bytes] = field(default_factory=list)


class UndoSteps(Steps):
    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self._part = self.plan.legs[0].part
        self._trash = trash_bins(self.plan, execution.operation.undoes or "")[self._part]

    def next(self, progress: Progress) -> Progress:
        if not progress.leg:
            if self._part == BARE and (joined := self.batches.join(progress, self._trash, self.plan.bins[0])):
                return joined
            progress = replace(progress, leg=1, span=self.plan.legs[0].span)
        if progress.span is None:
            return replace(
                progress, finished=True, gone=self.plan.total - progress.changed - progress.refused
            )
        return self._restore(progress, progress.span)

    def _restore(self, progress: Progress, span: Span) -> Progress:
        # What goes to the front of a list goes newest first. A stream takes entries at its end.
        backward = (
            self._part == RECORDS and not self.plan.in_place and self.plan.bins[0].kind is not Kind.STREAM
        )
        page = reader(self.client, self._trash).read(span, backward=backward)
        if not (entries := page.entries):
            return replace(progress, span=page.rest(0, 0))
        if self._part == BARE:
            records = [Record(0, entry.value, entry.score, None, 0) for entry in entries]
        else:
            records = [Record.unpack(entry.value) for entry in entries]
        part = records[0].part
        records = records[: next((at for at, record in enumerate(records) if record.part != part), None)]
        bin, guards = LAYOUTS[self.plan.queue.layout].undo_target(
            self.client, self.plan.queue, self.plan.bins[part]
        )
        last = None
        records, taken = self._while_free(records[: LAYOUTS[self.plan.queue.layout].batch])
        if taken:
            changes, last = [Change(refusal="a new execution has taken its id")], progress.last
        elif bin.kind is Kind.STREAM:
            changes = [Change()] * len(records)
        elif bin.kind is Kind.ZSET:
            changes = [add_member(bin, record.value, record.score or "0") for record in records]
        elif self.plan.in_place:
            changes, last = self._back_in_place(bin, records, progress)
        else:
            changes = [Change((push(bin, record.value, front=True),)) for record in records]
        changes = [_with_its_keys(change, record) for change, record in zip(changes, records, strict=False)]
        if guards:
            changes = [replace(change, guards=change.guards + guards) for change in changes]
        after = replace(progress, span=page.rest(len(changes), len(changes)), last=last)
        items = list(zip(entries, changes, strict=False))
        return self.batches.apply(after, self._trash, items, size=span.size) or progress

    def _while_free(self, records: list[Record]) -> tuple[list[Record], bool]:
        """The records before the first whose keys exist again; or that one alone, and True."""
        owners = [at for at, record in enumerate(records) for _ in record.dumps]
        exists = self.client.all([("EXISTS", dump[0]) for record in records for dump in record.dumps])
        taken = next((at for at, there in zip(owners, exists, strict=True) if there), None)
        return (records[:1], True) if taken == 0 else (records[:taken], False)

    def _back_in_place(
        self, bin: Bin, records: Sequence[Record], progress: Progress
    ) -> tuple[list[Change], Ref]:
        """Changes for as many of the records as one batch can afford, and a ref to the last of them."""
        source = reader(self.client, bin)
        length, _ = source.measure()
        last = progress.last if progress.last and progress.last.part == records[0].part else None

        def ref(name: str, depth: int, length: int) -> Ref:
            index = min(max(depth, 0), max(length - 1, 0))
            index = length - 1 - index if bin.head is End.RIGHT else index
            return Ref(self.plan.queue.id, self.plan.state, records[0].part, name, index, length)

        def depth(entry: Entry | None) -> int:
            if entry is None:
                return -1
            return entry.length - 1 - entry.index if bin.head is End.RIGHT else entry.index

        neighbours = {
            at: ref(record.neighbour, record.depth - 1 - at, length)
            for at, record in enumerate(records)
            if record.neighbour
            and (
                record.depth != records[at - 1].depth + 1
                if at
                else not last or last.digest != record.neighbour
            )
        }
        found = source.find(list(dict.fromkeys([*([last] if last else []), *neighbours.values()])))

        # A message whose neighbour has gone follows the one restored before it, so order always holds.
        runs, walked = [_Run(found.get(last) if last else None)], 0
        for at, record in enumerate(records):
            neighbour = found.get(neighbours[at]) if at in neighbours else None
            if depth(neighbour) > depth(runs[-1].behind):
                runs.append(_Run(neighbour))
                walked += BATCH * 20
            walked += _walk(runs[-1].behind)
            if at and walked > WALK_BUDGET:
                break
            runs[-1].values.append(record.value)

        changes: list[Change] = []
        for run in runs:
            writes: tuple[Command, ...]
            if not run.values:
                continue
            if run.behind is None:
                writes = tuple(push(bin, value, front=True) for value in reversed(run.values))
            elif _walk(run.behind) * (self.plan.total - progress.handled) > COSTLY:
                # So many have arrived behind a trimmed tail that going past them would take minutes.
                writes = tuple(push(bin, record.value, front=False) for record in records)
                return [Change(writes)] + [Change()] * (len(records) - 1), ref(
                    digest(records[-1].value), length + len(records) - 1, length + len(records)
                )
            else:
                head = (bin.head or End.LEFT).value
                writes = (
                    (
                        INSERT_BEHIND,
                        bin.key,
                        head,
                        run.behind.value,
                        depth(run.behind) + len(changes),
                        *run.values,
                    ),
                )
            changes += [Change(writes)] + [Change()] * (len(run.values) - 1)
            newest = ref(digest(run.values[-1]), depth(run.behind) + len(changes), length + len(changes))
        return changes, newest


def _walk(neighbour: Entry | None) -> int:
    """How many elements Redis walks past to insert one message there."""
    return 0 if neighbour is None or neighbour.length - neighbour.index < BATCH else neighbour.index


def _with_its_keys(change: Change, record: Record) -> Change:
    revivals = tuple((REVIVE, *dump) for dump in record.dumps)
    return (
        replace(change, writes=(*change.writes, *revivals, *record.restore))
        if revivals or record.restore
        else change
    )
