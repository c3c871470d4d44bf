"""What keeps a message from being lost once it is in a queue: a copy of it, and staying below a known cap."""

from dataclasses import replace

from queues.broker.readers.streams import read_groups
from queues.catalog.catalog import Catalog
from queues.errors import Conflict
from queues.layouts import LAYOUTS, layout_of
from queues.model.queue import Kind, State
from queues.monitor.sampler import read_queue
from queues.operations.actions.registry import KINDS
from queues.operations.caps import PendingCounter, room_below
from queues.operations.copies import check_room
from queues.operations.outcomes.tracer import known_cap
from queues.operations.outcomes.whereabouts import LOOKED_AT
from queues.operations.plan import Plan
from queues.store import Store


def with_copy(catalog: Catalog, plan: Plan) -> Plan:
    """Makes a requeue keep a copy, unless a person is using a framework's own retry."""
    layout = plan.queue.layout
    wanted = LAYOUTS[layout].hand_made or (plan.policy_id and LAYOUTS[layout].forgets_taken_jobs)
    if not (wanted and plan.requeues and plan.state is State.DEAD):
        return plan
    plan = replace(plan, keeps_copy=True)
    check_copy_fits(catalog, plan)
    return plan


def check_copy_fits(catalog: Catalog, plan: Plan) -> None:
    if plan.keeps_copy and plan.total:
        check_room(catalog.clients[plan.queue.server], plan.size, unattended=bool(plan.policy_id))


def with_cap(catalog: Catalog, store: Store, plan: Plan) -> Plan:
    """Makes a plan stay below its target's known cap, unless the operator has given a `max_depth`."""
    target = plan.target
    if not (target and plan.fills_queue) or plan.max_depth:
        return plan
    if (cap := known_cap(catalog, store, target.queue)) is None:
        return plan
    room = room_below(cap, target.bin.kind)
    if target.bin.kind is Kind.STREAM and not read_groups(catalog.clients[plan.queue.server], target.bin.key):
        if plan.total > room and not plan.rate:
            raise Conflict(
                f"The stream is trimmed to about {cap:,} entries, and has no consumer group that could show "
                f"what has been read. Send at most {room:,} at a time with `limit`, or give a `rate`."
            )
        return plan
    return replace(plan, cap=cap)


def with_removals_noted(catalog: Catalog, store: Store, plan: Plan) -> Plan:
    """Makes a removal note its messages, or a requeued one would count as taken and be restored too."""
    if not (KINDS[plan.action].removes and layout_of(plan.queue).hand_made and plan.total <= LOOKED_AT):
        return plan
    requeues = store.operations.traced(catalog.clients[plan.queue.server].id, plan.queue.id)
    # A running requeue may send a counted dead letter, which dies again just before it is removed.
    at_risk = any(each.running or plan.state is not State.DEAD for each in requeues)
    return replace(plan, notes_removals=at_risk)


def check_undo_fits(catalog: Catalog, store: Store, plan: Plan) -> None:
    """Refuses the undo of a delete that would pass the cap. It cannot wait for workers as a requeue does."""
    queue = plan.queue
    if plan.bins[0].key != queue.bins[queue.home][0].key or plan.state is State.ACTIVE:
        return
    cap = known_cap(catalog, store, queue)
    # These were all in the queue at once, so if they are more than the cap, that figure is wrong.
    if cap is None or plan.total > cap:
        return
    counts = read_queue(catalog.clients[queue.server], queue).counts
    present = counts.get(queue.home, 0)
    if plan.bins[0].kind is Kind.STREAM:
        present += PendingCounter(catalog.clients[queue.server], plan.bins[0].key).count(cap)
    if present and present + plan.total > cap:
        raise Conflict(
            f"The application trims this queue to about {cap:,}, and {present:,} are still to be done, "
            f"so {plan.total:,} more would push some out. Undo it once workers have taken those."
        )
