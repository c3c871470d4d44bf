"""Planning a pause or a resume, and ending a pause whose time is up."""

import time
from collections.abc import Iterator

from queues import codec
from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import Conflict
from queues.layouts import LAYOUTS
from queues.layouts.capabilities import Pauses
from queues.model.queue import Pausing
from queues.operations.order import OF_A_QUEUE, Action, Order
from queues.operations.plan import Plan, Strategy
from queues.operations.routing import check_writable
from queues.store import Store
from queues.store.operations import Operation, Status

TRY_AGAIN = 300
"""Seconds after a resume has failed."""
_STILL_RUNNING = "Workers finish the jobs that they hold, and producers can still add."


def pausing_of(name: str) -> Pauses:
    layout = LAYOUTS[name]
    assert isinstance(layout, Pauses)
    return layout


def plan_pause(catalog: Catalog, order: Order) -> Plan:
    queue = catalog.examined(catalog.find(order.queue, order.server, order.layout))
    if queue.pausing is None:
        raise Conflict(f"Cannot {order.action} {queue.name!r}: its workers would take no notice of a pause.")
    check_writable(queue)
    caveats = [_STILL_RUNNING] if order.action is Action.PAUSE else []
    if queue.pausing is Pausing.ALL:
        everything = f"This framework can only {order.action} the workers of all its queues at once."
        if not order.all:
            raise Conflict(f"{everything} Give --all (`all` in the API) to do that.")
        for other in catalog.queues(catalog.clients[queue.server]):
            if (other.layout, other.prefix) == (queue.layout, queue.prefix):
                check_writable(other)
        caveats.append(everything)
    if queue.pausing is Pausing.ALL and order.action is Action.PAUSE:
        caveats.append(
            "A worker that is already waiting takes one more job, and `rq worker` refuses to start meanwhile."
        )
    return Plan(
        order.action,
        queue,
        queue.home,
        total=1,
        strategy=Strategy.PAUSE,
        resume_after=order.resume_after,
        pause_mark=pausing_of(queue.layout).pause_mark(catalog.clients[queue.server], queue),
        caveats=tuple(caveats),
    )


def due_pauses(store: Store, client: Client) -> Iterator[Operation]:
    """Those to be resumed now. One that anybody has ended meanwhile is forgotten, so a later pause holds."""
    for pause in store.operations.timed_pauses(client.id):
        plan, due = codec.load(Plan, pause.plan), time.time() >= (pause.resume_at or 0)
        # A pause of all queues is a key that expires by itself.
        ended = due and (
            plan.queue.pausing is Pausing.ALL
            or pausing_of(pause.layout).resumed_since(client, plan.queue, plan.pause_mark)
        )
        if ended or pause.status != Status.DONE or _overtaken(store, pause):
            store.operations.update(pause.id, resume_at=None)
        elif due:
            store.operations.update(pause.id, resume_at=time.time() + TRY_AGAIN)
            yield pause


def _overtaken(store: Store, pause: Operation) -> bool:
    """By a later pause or resume, or by a sample that found the queue running."""
    mine = {"server_id": pause.server_id, "queue_id": pause.queue_id, "status": Status.DONE}
    latest = [
        each
        for action in OF_A_QUEUE
        for each in store.operations.recent(1, None, None, action=action, **mine)
    ]
    sample = store.samples.latest(pause.server_id)
    if sample and not sample.error and sample.at > (pause.ended_at or 0):
        reading = sample.by_id.get(pause.queue_id)
        if reading and not (reading.paused or reading.error):
            return True
    return any(each.started_at > pause.started_at for each in latest)
