"""Planning an undo, from what the trash holds now."""

from dataclasses import replace

from queues import codec
from queues.broker.client import Client
from queues.broker.progress import Progress
from queues.broker.readers.bins import reader
from queues.broker.trash import Record, TrashBins
from queues.catalog.catalog import Catalog
from queues.errors import Conflict, EndUnknown
from queues.model.queue import Bin, End, Kind
from queues.operations.plan import UNDO, KeyRange, Plan, Strategy
from queues.operations.routing import with_pop
from queues.store.operations import Operation


def plan_undo(catalog: Catalog, operation: Operation, pop: str | None = None) -> Plan:
    original, client = codec.load(Plan, operation.plan), catalog.clients[operation.server]
    trash = TrashBins.of(original.bins[0], operation.id)
    bare, records = (reader(client, bin).open() for bin in trash)
    if (span := bare or records) is None:
        raise Conflict("Nothing is left to restore: Redis no longer holds that operation's trash.")
    plan = Plan(
        UNDO,
        original.queue,
        original.state,
        span.count,
        strategy=Strategy.JOIN if bare else original.undo,
        key_ranges=(KeyRange(0, span),),
        ttls=codec.load(Progress, operation.progress).ttls,
    )
    bin = original.bins[0]
    if bin.kind is not Kind.LIST or not (bin.head is None or (bare and bin.head_assumed)):
        return plan
    # The end was not known then. It may be by now.
    queue = catalog.with_id(original.queue.id)
    queue = with_pop(catalog, queue, pop) if pop else queue
    head = next((each.head for each in queue.bins.get(plan.state, ()) if each.key == bin.key), None)
    leftmost = None if bare else Record.unpack(client.call("LINDEX", trash.records.key, 0))
    if head is None and _depends_on_the_end(client, bin, plan, leftmost):
        raise EndUnknown(queue)
    if leftmost and plan.strategy is Strategy.REINSERT and leftmost.from_tail is None:
        # These records name their left neighbours only.
        return plan
    bins = tuple(replace(each, head=head) if each.key == bin.key else each for each in plan.bins)
    queue = replace(plan.queue, bins=plan.queue.bins | {plan.state: bins})
    return replace(plan, queue=queue, mirrored=not bare and head is End.RIGHT)


def _depends_on_the_end(client: Client, bin: Bin, plan: Plan, leftmost: Record | None) -> bool:
    """Tells whether the messages would go back to the left end, where others may have arrived."""
    present = client.call("LINDEX", bin.key, 0)
    if present is None:
        return False
    if leftmost is None or plan.strategy is not Strategy.REINSERT:
        return True
    if leftmost.neighbour or leftmost.from_tail is None:
        return False
    return bool(client.call("LLEN", bin.key) > leftmost.from_tail + 1 - plan.total)
