"""The kinds of batch. Each is one bounded, atomic script that leaves a receipt.

Each takes the progress that follows if all goes well, and returns the real one. None means that the bin
has moved and nothing was written.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from queues.broker.client import Client
from queues.broker.preflight import examples
from queues.broker.progress import Progress
from queues.broker.readers.bins import length_command
from queues.broker.receipts import SEEK_BUDGET, Receipt
from queues.broker.requests import (
    Fields,
    Minimum,
    bin_fields,
    change_fields,
    commands_of,
    database_fields,
    entry_fields,
    removing,
    template_commands,
    template_fields,
)
from queues.broker.trash import Recording
from queues.broker.turns import TurnHolder, turn_key
from queues.model.change import Change, Command
from queues.model.message import Entry
from queues.model.queue import Bin, End, Kind
from queues.model.template import Template

MOST_PASSED = 1000
"""How many refused ids may stand at the head of a list. Taking one from behind them costs a step for each."""
MOST_SHIFTED = 4000
"""List elements in one batch that never leave Redis."""


@dataclass(frozen=True)
class Removal:
    """The bin that a batch takes messages from, and the terms on which it may."""

    bin: Bin
    part: int = 0
    undoable: bool = False
    minimum: Minimum | None = None
    private: bool = False
    """The bin is the operation's own trash, which must not expire while it runs."""

    @property
    def needs(self) -> list[Command]:
        return examples("PTTL EXISTS", self.bin.key) if self.undoable else []

    @property
    def bins(self) -> tuple[Bin, ...]:
        return self.minimum.bins if self.minimum else (self.bin,)

    @property
    def fields(self) -> Fields:
        minimum = self.minimum.fields if self.minimum else None
        return {
            "source": bin_fields(self.bin),
            "part": self.part,
            "undoable": self.undoable,
            "minimum": minimum,
        }


@dataclass(frozen=True)
class Restoration:
    """One record of the trash, with the writes that put its message back."""

    record: Entry
    change: Change
    value: bytes | None = None
    """For a list that is restored in place: the message, and the element to put it behind."""
    behind: Entry | None = None


class Batches:
    def __init__(self, client: Client, operation_id: str, source: bytes, target: bytes | None = None) -> None:
        self._clock, self._operation_id = client.clock, operation_id
        self._database = client.database
        self.receipt = Receipt(client, operation_id, source, target or source)

    def take(
        self, progress: Progress, removal: Removal, bounds: Fields | None, trash: Bin | None
    ) -> Progress | None:
        """Takes the whole bin, unless it holds something that was not counted."""
        key = removal.bin.key
        return self.receipt.write(
            "take",
            progress,
            [*removal.needs, ("RENAME", key, trash.key) if trash else ("UNLINK", key)],
            removal.bins,
            [trash.key] if trash else [],
            length_command=length_command(removal.bin)[0],
            bounds=bounds,
            trash=trash and trash.key,
            **removal.fields,
        )

    def shift(
        self,
        progress: Progress,
        removal: Removal,
        target: Bin | None,
        most: int,
        counted: Mapping[str, int] | None,
        copy: Bin | None = None,
        noted: int | None = None,
    ) -> Progress | None:
        """Moves the oldest of `progress.span` to the back of `target`, which may be the trash."""
        needs, bins = [*removing(removal.bin), *removal.needs], removal.bins
        if target:
            needs += examples("LPUSH" if target.head is End.RIGHT else "RPUSH", target.key)
            bins += (target,)
        if copy:
            needs += examples("RPUSH", copy.key)
        return self.receipt.write(
            "shift",
            progress,
            needs,
            bins,
            target=target and bin_fields(target),
            copy=copy and copy.key,
            most=most,
            noted=noted,
            counted=counted,
            **removal.fields,
        )

    def apply(
        self,
        progress: Progress,
        removal: Removal,
        entries: Sequence[Entry],
        changes: Sequence[Change],
        *,
        trash: Recording | None = None,
        freeing: bool = False,
    ) -> Progress | None:
        bin, cross_slot = removal.bin, self.receipt.cross_slot
        items, needs = self._items(progress, changes)
        needs += [*removing(bin), *removal.needs]
        for key in (key for change in changes for key in change.stash):
            needs += examples("UNLINK DUMP PTTL RESTORE" if trash else "UNLINK", key)
        if trash:
            needs += examples("LPUSH" if trash.newest_first else "RPUSH", trash.key)
        after = self.receipt.write(
            "apply",
            progress,
            needs,
            removal.bins,
            [trash.key] if trash else [bin.key] * removal.private,
            items=[entry_fields(bin, entry) | item for entry, item in zip(entries, items, strict=True)],
            trash=trash and asdict(trash),
            transfer_list=cross_slot and cross_slot.transfer_list,
            database=database_fields(bin, self._database),
            freeing=freeing or bool(cross_slot),
            **removal.fields,
        )
        if cross_slot:
            cross_slot.deliver(after or progress)
        return after

    def apply_template(
        self,
        progress: Progress,
        removal: Removal,
        ids: Sequence[bytes],
        highest: str | None,
        template: Template,
        trash: Recording | None,
    ) -> Progress | None:
        """Takes the first of some ids from the head of their bin. Returns None if any is not ordinary."""
        needs = [*removing(removal.bin), *removal.needs, *template_commands(template, ids[0], bool(trash))]
        return self.receipt.write(
            "template",
            progress,
            needs + (examples("RPUSH", trash.key) if trash else []),
            removal.bins,
            [trash.key] if trash else [],
            ids=ids,
            highest=highest,
            most_passed=MOST_PASSED,
            template=template_fields(template),
            trash=trash and trash.key,
            **removal.fields,
        )

    def add(self, progress: Progress, bin: Bin, changes: Sequence[Change]) -> Progress | None:
        cross_slot, (items, needs) = self.receipt.cross_slot, self._items(progress, changes)
        after = self.receipt.write(
            "add", progress, needs, [bin], items=items, transfer_list=cross_slot and cross_slot.transfer_list
        )
        if cross_slot:
            cross_slot.deliver(after or progress)
        return after

    def _items(self, progress: Progress, changes: Sequence[Change]) -> tuple[list[Fields], list[Command]]:
        """The changes as a script reads them, and the commands that it may run for them."""
        if not (cross_slot := self.receipt.cross_slot):
            return list(map(change_fields, changes)), commands_of(changes)
        near, far = cross_slot.divide(progress, changes)
        items = [change_fields(each) | {"far_writes": writes} for each, writes in zip(near, far, strict=True)]
        return items, [*examples("RPUSH", cross_slot.transfer_list), *commands_of(near)]

    def restore(
        self, progress: Progress, trash: Bin, target: Bin, items: Sequence[Restoration]
    ) -> Progress | None:
        needs = [*removing(trash), *commands_of(item.change for item in items)]
        in_place = items[0].value is not None
        if in_place:
            needs += examples("LPUSH RPUSH LINSERT LSET LTRIM", target.key)
        packed = []
        for item in items:
            fields = change_fields(item.change) | {"depth": item.record.depth(trash)}
            if in_place:
                fields["value"] = item.value
            if item.behind:
                fields["behind"] = entry_fields(target, item.behind)
            packed.append(fields)
        return self.receipt.write(
            "restore",
            progress,
            needs,
            [trash, target],
            [trash.key],
            source=bin_fields(trash),
            length=items[0].record.length,
            target=bin_fields(target) if in_place else None,
            database=database_fields(target, self._database),
            items=packed,
        )

    def join(self, progress: Progress, trash: Bin, target: Bin) -> Progress | None:
        """Puts the trash back whole. Returns None if a sorted set or a list of unknown head has arrivals."""
        needs = [("RENAME", trash.key, target.key), *examples("PERSIST PTTL EXPIRE", target.key)]
        if target.kind is Kind.LIST:
            needs += [*examples("LPUSH RPUSH", target.key), *removing(trash)]
        return self.receipt.write(
            "join",
            progress,
            needs,
            [trash, target],
            [trash.key],
            source=bin_fields(replace(trash, head=target.head)),
            target=bin_fields(target),
            length_command=length_command(target)[0],
            merges=target.kind is Kind.LIST and target.head is not None,
        )

    def rotate(self, progress: Progress, bin: Bin, *, finishing: bool = False) -> Progress | None:
        return self.receipt.write(
            "rotate",
            progress,
            [*examples("LPUSH" if bin.head is End.RIGHT else "RPUSH", bin.key), *examples("LTRIM", bin.key)],
            [bin],
            source=bin_fields(bin),
            turn_key=turn_key(bin),
            holder=str(TurnHolder(self._operation_id, self._clock.now())),
            finishing=finishing,
        )

    def finish(self, progress: Progress, bin: Bin, expire: Mapping[bytes, int]) -> Progress | None:
        """Runs the last batch, which closes the receipt. `expire` gives keys their seconds to live."""
        needs = [each for key in expire for each in examples("PTTL EXPIRE", key)]
        turn = turn_key(bin) if bin.may_rotate else None
        return self.receipt.write(
            "finish",
            progress,
            needs + (examples("GET", turn) if turn else []),
            (),
            expire=[{"key": key, "seconds": seconds} for key, seconds in expire.items()],
            turn_key=turn,
        )


def picks_per_batch(bin: Bin, entry: Entry) -> int:
    """Removing from the middle of a list costs a seek for each element, so deep batches are small."""
    depth = min(entry.index, entry.length - entry.index) if bin.kind is Kind.LIST else 0
    return max(4, SEEK_BUDGET // (depth + 1))
