"""An operation's receipt in Redis, which is the truth about its progress, also when it is behind."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from queues import codec
from queues.broker.client import Client
from queues.broker.cross_slot import CrossSlot
from queues.broker.keys import own_key
from queues.broker.preflight import Preflight, examples
from queues.broker.progress import Diverged, OutOfStep, Progress
from queues.broker.readers.spans import BATCH_BYTES
from queues.broker.replicas import Replicas
from queues.broker.turns import rotating, turn_key
from queues.model.change import Command
from queues.model.queue import Bin

SEEK_BUDGET = 5_000_000
"""List elements that one batch may seek past. Redis skips them a node at a time, so this is cheap."""
RECEIPT_TTL = 600
"""Seconds that a receipt outlives its operation. A batch may be on its way, or Redis may go back."""
REVIEWED_FOR = RECEIPT_TTL - 60
"""Seconds for which an operation that has ended is compared with its receipt after a restart."""


class Receipt:
    def __init__(self, client: Client, operation_id: str, source: bytes, target: bytes) -> None:
        self._client, self._operation_id = client, operation_id
        self.key = own_key(source, operation_id, "receipt")
        self.replicas = Replicas(client, self.key)
        self._preflight = Preflight(client, self.key)
        self._keys = source, target
        self._cross_slot = CrossSlot(client, operation_id, source, target, self.confirm)

    @property
    def cross_slot(self) -> CrossSlot | None:
        return self._cross_slot if self._client.apart(*self._keys) else None

    def read(self, progress: Progress) -> Progress | None:
        """What Redis says has been done. None if batches have run, and it has no receipt of them."""
        text = self._client.call("GET", self.key)
        if text is None:
            return None if progress.batch else progress
        receipt = codec.load(Progress, text)
        # The caller's copy may also know of pages that held nothing to write.
        return progress if receipt.same_batch(progress) else receipt

    def catch_up(self, progress: Progress) -> Progress:
        """Returns the progress that the receipt shows, and delivers any batch staged for another slot."""
        node, receipt = self.replicas.look(), self.read(progress)
        if receipt is None:
            # A failover may have come between the two reads.
            raise _missing(progress, self.replicas.look().run_id)
        receipt = replace(receipt, run_id=node.run_id)
        return self.cross_slot.catch_up(receipt) if self.cross_slot else receipt

    def write(
        self,
        script: str,
        progress: Progress,
        needs: list[Command],
        bins: Sequence[Bin],
        persist: Sequence[bytes] = (),
        **request: Any,
    ) -> Progress | None:
        """Runs one batch. `progress` is what follows if all goes well, and the real one is returned.

        None means that the bin has moved and nothing was written: read it again.
        """
        turns = [turn_key(bin) for bin in bins if bin.may_rotate]
        needs = needs + [each for key in turns for each in examples("GET", key)]
        needs += [each for key in persist for each in examples("PERSIST", key)]
        request |= {
            "operation": self._operation_id,
            "follows": progress.stamp,
            "turns": turns,
            "persist": persist,
            "budget": BATCH_BYTES,
            "seek_budget": SEEK_BUDGET,
        }
        numbered = replace(progress, batch=progress.batch + 1, stamp=secrets.token_hex(6))
        status, *receipt = self._preflight.run(script, codec.dump(numbered), needs, bins, request)
        if status == b"diverged":
            raise Diverged
        if status == b"busy":
            raise rotating()
        return codec.load(Progress, receipt[0]) if receipt else None

    def confirm(self, progress: Progress) -> None:
        """Returns once the primary and its replicas hold this very receipt."""
        text = self.replicas.confirm()
        if text is None or not codec.load(Progress, text).same_batch(progress):
            raise Diverged

    def close(self) -> None:
        self._client.each([("EXPIRE", self.key, RECEIPT_TTL)])
        if self.cross_slot:
            self.cross_slot.close(RECEIPT_TTL)


def _missing(progress: Progress, run_id: str) -> OutOfStep:
    if run_id and progress.run_id and run_id != progress.run_id:
        return OutOfStep(
            "Redis restarted or failed over, and went back to before this operation began. Run it again.",
            Progress(run_id=run_id),
        )
    return OutOfStep(
        "Its receipt has been evicted or removed from Redis, so it stopped. "
        "The counts are the last that were known, and more may have been done.",
        replace(progress, batch=0, stamp="", run_id=run_id, finished=False, closed=False),
    )
