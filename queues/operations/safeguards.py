"""What keeps a message from being lost once it is in a queue: a copy of it, and staying below a known cap."""

from dataclasses import replace

from queues.broker.readers.streams import read_groups
from queues.catalog.catalog import Catalog
from queues.errors import Conflict
from queues.layouts import LAYOUTS, is_hand_made
from queues.model.queue import Kind, State
from queues.operations.caps import room_below
from queues.operations.copies import check_room
from queues.operations.outcomes.tracer import known_cap
from queues.operations.plan import Plan
from queues.store import Store


def with_copy(catalog: Catalog, plan: Plan) -> Plan:
    """A person's requeue of a framework's jobs is that framework's own retry, and keeps none."""
    layout = plan.queue.layout
    wanted = is_hand_made(layout) or (plan.policy_id and LAYOUTS[layout].forgets_taken_jobs)
    if not (wanted and plan.requeues and plan.state is State.DEAD):
        return plan
    plan = replace(plan, keeps_copy=True)
    check_copy_fits(catalog, plan)
    return plan


def check_copy_fits(catalog: Catalog, plan: Plan) -> None:
    if plan.keeps_copy and plan.total:
        check_room(catalog.clients[plan.queue.server], plan.size, unattended=bool(plan.policy_id))


def with_cap(catalog: Catalog, store: Store, plan: Plan) -> Plan:
    """An operator's own `max_depth` overrules it."""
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
