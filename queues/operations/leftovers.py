"""Messages that an operation of release 0.1.0 left in keys of its own, if it was stopped half way."""

import secrets
from collections.abc import Iterable
from dataclasses import replace

import msgpack

from queues.broker.batches import Batches
from queues.broker.client import Client
from queues.broker.keys import own_key
from queues.broker.preflight import Preflight
from queues.broker.progress import Progress
from queues.broker.receipts import RECEIPT_TTL
from queues.broker.trash import unpacked_command
from queues.errors import Busy
from queues.model.keys import digest
from queues.model.queue import Bin, End, Kind, Queue, State
from queues.operations.plan import Plan


class LeftoverSearch:
    """Only 0.1.0 wrote such keys, so a process looks for them once in each queue."""

    def __init__(self) -> None:
        self._searched: set[str] = set()

    def restore(self, client: Client, queues: Iterable[Queue]) -> bool:
        """Tells whether it has put any messages back."""
        writable = (queue for queue in queues if State.DEAD in queue.bins and not queue.read_only)
        new = [queue for queue in writable if queue.id not in self._searched]
        present = _restore_aside(client, new) if new else []
        if all(isinstance(reply, int) for reply in present):
            self._searched.update(queue.id for queue in new)
        return 1 in present


def restore_leftovers(client: Client, operation_id: str, plan: Plan) -> None:
    """Call it before an operation is resumed."""
    _restore_aside(client, [plan.queue])
    if plan.target and client.apart(plan.bins[0].key, plan.target.bin.key):
        _deliver_stage(client, operation_id, plan.bins[0].key, plan.target.bin.key)


def _restore_aside(client: Client, queues: Iterable[Queue]) -> list[object]:
    """Puts the unselected dead letters of a filtered action back in front. Returns each EXISTS reply."""
    lists = [
        bin
        for queue in queues
        for bin in queue.bins.get(State.DEAD, ())
        if bin.kind is Kind.LIST and not queue.read_only
    ]
    asides = [Bin(own_key(bin.key, digest(bin.key), "aside"), Kind.LIST, bin.head) for bin in lists]
    present = client.each([("EXISTS", aside.key) for aside in asides])
    for bin, aside, there in zip(lists, asides, present, strict=True):
        if there == 1:
            batches, progress = Batches(client, secrets.token_hex(6), bin.key), Progress()
            while not progress.finished:
                progress = batches.join(progress, aside, replace(bin, head=bin.head or End.LEFT)) or progress
            batches.receipt.close()
    return present


def _deliver_stage(client: Client, operation_id: str, source: bytes, target: bytes) -> None:
    """Delivers a batch that was on its way to another slot. Its ticket becomes the receipt."""
    stage = own_key(source, operation_id, "stage")
    if not (packed := client.call("GET", stage)):
        return
    ticket, stored = msgpack.unpackb(packed, raw=True, use_list=False)
    if not client.call("SISMEMBER", own_key(target, operation_id, "tickets"), ticket):
        writes = list(map(unpacked_command, stored))
        receipt = own_key(target, operation_id, "ticket")
        request = {"follows": False, "receipt": ticket, "writes": writes}
        if Preflight(client, receipt).run("deliver", "", writes, (), request) == b"merge":
            raise Busy("A batch waits until an equal message has left the target's sorted set.")
        client.call("EXPIRE", receipt, RECEIPT_TTL)
    client.call("UNLINK", stage)
