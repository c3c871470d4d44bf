"""Every write to Redis: one bounded, atomic batch that leaves a receipt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgpack

from queues import codec
from queues.broker.client import Client
from queues.broker.cross_slot import CrossSlot
from queues.broker.keys import aside_of, own_key
from queues.broker.preflight import REMOVING, Preflight, example
from queues.broker.readers.bins import length_command, reader
from queues.broker.readers.spans import BATCH_BYTES, ListSpan, Span, ZsetSpan, fitting
from queues.model.change import Change, Command
from queues.model.keys import digest
from queues.model.message import Entry, Ref
from queues.model.queue import Bin, End, Kind

RECEIPT_TTL = 7 * 86400
SEEK_BUDGET = 5_000_000
"""List elements that one batch may seek past. Redis skips them a node at a time, so this is cheap."""


@dataclass(frozen=True)
class Progress:
    """How far an operation has got. The receipt holds it, written in the same step as the batch."""

    batch: int = 0
    leg: int = 0
    span: Span | None = None
    """What is left of that leg of the plan."""
    changed: int = 0
    gone: int = 0
    refused: int = 0
    reason: str | None = None
    """Why the last refused message was left where it is."""
    last: Ref | None = None
    """The message that an undo put back last."""
    finished: bool = False

    @property
    def handled(self) -> int:
        return self.changed + self.gone + self.refused


@dataclass(frozen=True)
class Trash:
    key: bytes
    ttl: int
    """Only a backstop: expiry frees a big key on Redis's main thread, so qdeck unlinks it first."""


@dataclass(frozen=True)
class Record:
    """A removed message in the trash, with what it takes to put it back."""

    part: int
    value: bytes
    score: str | None
    neighbour: str | None
    """The digest of the list element that stood just ahead of it."""
    depth: int
    """How far from the head it stood when the operation began."""
    dumps: Sequence[tuple[bytes, int, bytes]] = ()
    """A job's own keys: name, milliseconds to live or 0, and DUMP."""
    restore: Sequence[Command] = ()

    @classmethod
    def unpack(cls, packed: bytes) -> "Record":
        part, value, score, neighbour, depth, dumps, restore = msgpack.unpackb(
            packed, raw=True, use_list=False
        )
        commands = [(command[0].decode(), *command[1:]) for command in restore]
        return cls(
            part,
            value,
            score.decode() if score else None,
            neighbour.decode() if neighbour else None,
            depth,
            dumps,
            commands,
        )


class Batches:
    """The batches of one operation. Each takes its progress if all goes well, and answers the real one.

    An answer of None means that the bin has moved and nothing was written: look again, and retry.
    """

    def __init__(
        self,
        client: Client,
        operation_id: str,
        beside: bytes,
        target: bytes | None = None,
        resumed: bool = False,
    ) -> None:
        self.client, self._keys = client, (beside, target or beside)
        self._receipt = own_key(beside, operation_id, "receipt")
        self._jobs, self._cross_slot = (
            Preflight(client, self._receipt),
            CrossSlot(client, operation_id, *self._keys, resumed),
        )

    @property
    def crosses_slots(self) -> bool:
        return self.client.apart(*self._keys)

    @property
    def in_transit(self) -> bool:
        """Whether some messages may be staged between two slots."""
        return self.crosses_slots and self._cross_slot.may_be_loaded

    def catch_up(self, progress: Progress) -> Progress:
        """The receipt, if Redis has run batches whose replies never arrived. It delivers what is staged."""
        text = self.client.call("GET", self._receipt)
        receipt = codec.load(Progress, text) if text else progress
        if self.crosses_slots:
            self._cross_slot.unload()
        return receipt if receipt.batch > progress.batch else progress

    def close(self) -> None:
        """Keeps the receipt only as long as a stray copy of a batch might still arrive."""
        self.client.each([("EXPIRE", self._receipt, 600)])
        if self.crosses_slots:
            self._cross_slot.close()

    def take(self, progress: Progress, bin: Bin, span: Span | None, trash: Trash | None) -> Progress | None:
        """Takes the whole bin, unless it holds something that lies outside `span`."""
        bounds: dict[str, Any] = {}
        if span:
            if (most := reader(self.client, bin).covers(span)) is None:
                return None
            bounds = {"counted": span.count, "most": most}
            if isinstance(span, ListSpan):
                bounds["anchor"] = span.anchor
            elif isinstance(span, ZsetSpan):
                bounds |= {"low": span.low.score, "high": span.high.score}
        needs: list[Command] = [("RENAME", bin.key, trash.key) if trash else ("UNLINK", bin.key)]
        return self._run("take", progress, bin, needs, trash, **bounds)

    def shift(
        self, progress: Progress, bin: Bin, most: int, target: Bin | None, trash: Trash | None
    ) -> Progress | None:
        """Moves to the back of `target`, which is the trash if there is one."""
        to_left = target is not None and target.head is End.RIGHT
        needs = _removing(bin)
        if target:
            needs.append(("LPUSH" if to_left else "RPUSH", target.key, ""))
        key = target.key if target else None
        return self._run("shift", progress, bin, needs, trash, most=most, target=key, to_left=to_left)

    def join(self, progress: Progress, aside: Bin, target: Bin, *, counts: bool = True) -> Progress | None:
        """`counts` is false for messages that only go back to where they never should have left."""
        needs: list[Command] = [("RENAME", aside.key, target.key), ("PERSIST", target.key)]
        if target.kind is Kind.LIST:
            needs += [("LPUSH", target.key, ""), ("RPUSH", target.key, ""), *_removing(aside)]
        return self._run("join", progress, aside, needs, None, [target], target=target.key, counts=counts)

    def add(self, progress: Progress, bin: Bin, changes: Sequence[Change]) -> Progress:
        """Runs writes that take nothing out of any bin."""
        items = [(Entry(b"", 0, 0), change) for change in changes]
        return (
            self._run(
                "apply",
                progress,
                bin,
                _needs(changes),
                None,
                items=_packed(items, [()] * len(items)),
                adding=True,
            )
            or progress
        )

    def apply(
        self,
        progress: Progress,
        bin: Bin,
        items: Sequence[tuple[Entry, Change]],
        *,
        size: int,
        part: int = 0,
        trash: Trash | None = None,
        backward: bool = False,
        freeing: bool = False,
        sweep: Entry | None = None,
    ) -> Progress | None:
        """With `sweep`, every other element from the head as far as that one is set aside."""
        far: Sequence[Sequence[Command]] = [()] * len(items)
        if self.crosses_slots:
            near, far = self._cross_slot.load([change for _, change in items])
            items = [(entry, change) for (entry, _), change in zip(items, near, strict=True)]
        stage = self._cross_slot.stage if self.crosses_slots else None
        needs = [
            *_removing(bin),
            *_needs([change for _, change in items]),
            *([example("SET", stage)] if stage else []),
        ]
        for key in (key for _, change in items for key in change.stash):
            needs += [
                example(name, key)
                for name in (("UNLINK", "DUMP", "PTTL", "RESTORE") if trash else ("UNLINK",))
            ]
        if trash:
            needs.append(("LPUSH" if backward else "RPUSH", trash.key, ""))
        aside = aside_of(bin).key if sweep else None
        if aside:
            needs += [
                ("LPUSH", aside, ""),
                ("RPUSH", aside, ""),
                ("RENAME", aside, bin.key),
                ("PERSIST", bin.key),
            ]
        after = self._run(
            "apply",
            progress,
            bin,
            needs,
            trash,
            items=_packed(items, far),
            stage=stage,
            aside=aside,
            sweep=sweep and (sweep.length - sweep.index if bin.head is End.RIGHT else sweep.index + 1),
            sweep_to=sweep and digest(sweep.value),
            slack=fitting(size),
            part=part,
            backward=backward,
            freeing=freeing,
        )
        if stage:
            self._cross_slot.unload()
        return after

    def _run(
        self,
        script: str,
        progress: Progress,
        source: Bin,
        needs: list[Command],
        trash: Trash | None,
        others: Sequence[Bin] = (),
        **job: Any,
    ) -> Progress | None:
        needs = [*needs, example("SET", self._receipt), example("UNLINK", self._receipt)]
        # In a migrating slot, Redis would cut a script short at a key that the script has just removed.
        # Naming a key that never exists makes it refuse the whole script, until the slot has moved.
        needs.append(example("UNLINK", self._receipt + b":absent"))
        if trash:
            needs.append(example("EXPIRE", trash.key))
            job |= {"trash": trash.key, "trash_ttl": trash.ttl}
        job |= {
            "source": source.key,
            "kind": source.kind.value,
            "from_left": source.head is not End.RIGHT,
            "length_command": length_command(source)[0],
            "budget": BATCH_BYTES,
            "seek_budget": SEEK_BUDGET,
            "receipt_ttl": RECEIPT_TTL,
        }
        numbered = codec.dump(replace(progress, batch=progress.batch + 1))
        reply = self._jobs.run(script, numbered, needs, (source, *others), job)
        return codec.load(Progress, reply) if reply else None


def picks_per_batch(bin: Bin, entry: Entry) -> int:
    """Removing from the middle of a list costs a seek for each element, so deep batches are small."""
    depth = min(entry.index, entry.length - entry.index) if bin.kind is Kind.LIST else 0
    return max(10, SEEK_BUDGET // (depth + 1))


def _packed(
    items: Sequence[tuple[Entry, Change]], far: Sequence[Sequence[Command]]
) -> list[tuple[object, ...]]:
    return [
        (
            entry.value,
            entry.index,
            entry.length,
            [
                (guard.command, False if guard.expect is None else guard.expect, guard.reason)
                for guard in change.guards
            ],
            change.writes,
            change.stays,
            change.refusal or False,
            change.stash,
            change.restore,
            far_writes,
        )
        for (entry, change), far_writes in zip(items, far, strict=True)
    ]


def _needs(changes: Sequence[Change]) -> list[Command]:
    return [
        command
        for change in changes
        for command in (*change.writes, *(guard.command for guard in change.guards))
    ]


def _removing(bin: Bin) -> list[Command]:
    return [example(name, bin.key) for name in REMOVING[bin.kind]]
