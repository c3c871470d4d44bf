"""Writes to another slot of a Cluster, where no script can span both.

The script that removes the messages appends their writes to a transfer list in the same slot. Once the
source's replicas have it, a second script runs the writes in the target's slot, and leaves a receipt of its
own there. The transfer list is kept until the operation ends, so a target that goes back in time is given its
part again.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import msgpack
from redis.crc import key_slot

from queues.broker.client import Client
from queues.broker.keys import own_key
from queues.broker.preflight import Preflight
from queues.broker.progress import Diverged, OutOfStep, Progress
from queues.broker.replicas import Replicas
from queues.broker.trash import unpacked_command
from queues.errors import Busy, Conflict
from queues.model.change import Change, Command


class _Delivered(NamedTuple):
    """The target's receipt."""

    batches: int = 0
    ticket: str = ""
    changed: int = 0

    @classmethod
    def parse(cls, text: bytes) -> "_Delivered":
        return cls(*json.loads(text))


class CrossSlot:
    def __init__(
        self,
        client: Client,
        operation_id: str,
        source: bytes,
        target: bytes,
        confirm_source: Callable[[Progress], None],
    ) -> None:
        self._client, self._source, self._target = client, source, target
        self.transfer_list = own_key(source, operation_id, "outbox")
        self._receipt = own_key(target, operation_id, "delivered")
        self.replicas = Replicas(client, self._receipt)
        self._preflight, self._confirm_source = Preflight(client, self._receipt), confirm_source
        self._known: _Delivered | None = None
        self._abandoned = False
        self.in_transit = False
        """Whether the transfer list may hold messages that are nowhere else."""

    def divide(
        self, progress: Progress, changes: Sequence[Change]
    ) -> tuple[list[Change], list[list[Command]]]:
        """Splits each change into what runs at the source and what is staged. It first tries the target."""
        far_guards = [
            guard for change in changes for guard in change.guards if self._is_far(guard.command[1])
        ]
        replies = iter(self._client.all([guard.command for guard in far_guards]))
        near, far = [], []
        members: set[Command] = set()
        for change in changes:
            guards = [guard for guard in change.guards if self._is_far(guard.command[1])]
            failed = [guard for guard in guards if not guard.holds(next(replies)) or guard.command in members]
            members.update(guard.command for guard in guards if guard.command[0] == "ZSCORE")
            far.append([write for write in change.writes if self._is_far(write[1])])
            near.append(
                replace(
                    change,
                    writes=tuple(write for write in change.writes if not self._is_far(write[1])),
                    guards=tuple(guard for guard in change.guards if guard not in guards),
                    refusal=change.refusal or next((guard.reason for guard in failed), None),
                )
            )
        text, delivered = self._read(progress)
        self._run(list(chain.from_iterable(far)), text, delivered, trial=True)
        self.in_transit = True
        return near, far

    def catch_up(self, progress: Progress) -> Progress:
        self.in_transit = self.in_transit or bool(progress.staged)
        run_id = self.replicas.look().run_id
        self.deliver(progress)
        return replace(progress, target_run_id=run_id)

    def deliver(self, progress: Progress) -> None:
        """Brings the target up to the source's receipt."""
        while not self._abandoned:
            text, delivered = self._read(progress)
            if (delivered.batches, delivered.ticket) == (progress.staged, progress.ticket):
                break
            if delivered.batches >= progress.staged:
                doubled = max(0, delivered.changed - progress.changed)
                cause = f"The source went back in time, so {doubled:,} delivered messages are there again."
                raise self._abandon(cause, progress)
            # A source that forgot this batch in a failover would hand the messages out twice.
            self._confirm_source(progress)
            if (packed := self._client.call("LINDEX", self.transfer_list, delivered.batches)) is None:
                lost = progress.changed - delivered.changed
                cause = f"The target no longer holds {lost:,} of the messages, and their copies are gone."
                raise self._abandon(cause, replace(progress, changed=delivered.changed))
            stage = msgpack.unpackb(packed, raw=True, use_list=False)
            after = _Delivered(delivered.batches + 1, stage[b"ticket"].decode(), stage[b"changed"])
            self._run(list(map(unpacked_command, stage[b"writes"])), text, after)
        self.in_transit = False

    def release(self, progress: Progress) -> None:
        """Drops the transfer list, once the target's replicas hold all that was in it."""
        if progress.staged and not self._abandoned:
            text = self.replicas.confirm()
            if text is None or _Delivered.parse(text).ticket != progress.ticket:
                raise Diverged
        self._client.call("UNLINK", self.transfer_list)

    def close(self, seconds: int) -> None:
        self._client.each([("EXPIRE", self._receipt, seconds)])

    def _read(self, progress: Progress) -> tuple[bytes | None, _Delivered]:
        if text := self._client.call("GET", self._receipt):
            return text, _Delivered.parse(text)
        if not progress.staged or self.replicas.look().run_id != progress.target_run_id:
            return None, _Delivered()
        # The same process has evicted the receipt. To deliver the last batch twice is better than never.
        delivered = self._known or _Delivered(progress.staged - 1)
        self._run([], None, delivered)
        return json.dumps(delivered).encode(), delivered

    def _run(
        self, writes: list[Command], follows: bytes | None, after: _Delivered, trial: bool = False
    ) -> None:
        request = {
            "follows": follows or False,
            "receipt": json.dumps(after),
            "writes": None if trial else writes,
        }
        status = self._preflight.run("deliver", "", writes, (), request)
        if status == b"diverged":
            raise Diverged
        if status == b"merge":
            raise Busy("A batch waits until an equal message has left the target's sorted set.")
        self._known = after

    def _abandon(self, cause: str, progress: Progress) -> OutOfStep:
        self._abandoned, self.in_transit = True, False
        return OutOfStep(cause, progress)

    def _is_far(self, key: Any) -> bool:
        slot = key_slot(key)
        if slot not in (key_slot(self._source), key_slot(self._target)):
            raise Conflict(
                "This queue's keys lie in more than two slots of the Cluster. Give them a common {tag}."
            )
        return slot != key_slot(self._source)
