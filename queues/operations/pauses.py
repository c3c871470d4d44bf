"""Telling qdeck's own pauses from the application's, and finding those whose time is up."""

from collections.abc import Iterator
from dataclasses import replace

from queues import codec, phrases
from queues.broker.client import Client
from queues.errors import Conflict
from queues.layouts import LAYOUTS
from queues.layouts.capabilities import Pauses
from queues.model.queue import Pausing, Queue
from queues.operations.plan import Confirmation, Plan
from queues.store import Store
from queues.store.operations import Operation, Status

PAUSE, RESUME = "pause", "resume"
_NOT_OURS = "not ours"
"""In place of a mark, for a pause that was made over one of the application's. qdeck never ends it."""


def pausing_of(name: str) -> Pauses:
    layout = LAYOUTS[name]
    assert isinstance(layout, Pauses)
    return layout


def over_present_pause(plan: Plan, client: Client, store: Store, confirmation: Confirmation | None) -> Plan:
    """Says what becomes of a pause that is in force, and refuses a confirmation that has not seen it."""
    name, paused = plan.queue.name, pausing_of(plan.queue.layout).is_paused(client, plan.queue)
    own = _own_pause(store, client, plan.queue) if paused else None
    found = ""
    if paused:
        found = own.id if own else _NOT_OURS
    if confirmation and confirmation.pause_found != found:
        raise Conflict(f"{name!r} has been paused or resumed since you were asked. Ask again.")
    if not paused:
        return plan
    if own:
        until = phrases.clock(own.resume_at, own.resume_at) if own.resume_at else "it is resumed by hand"
        caveat = f"{own.actor} has paused it until {until}. This takes the place of that."
    elif plan.resume_after:
        raise Conflict(
            f"The application has paused {name!r}, and a timer would end that pause too. Resume it by hand."
        )
    else:
        caveat = "The application has paused it."
    mark = plan.pause_mark if own else _NOT_OURS
    return replace(plan, pause_found=found, pause_mark=mark, caveats=(caveat, *plan.caveats))


def _own_pause(store: Store, client: Client, queue: Queue) -> Operation | None:
    """The pause of qdeck's that holds a paused queue, unless the application has paused it too."""
    scope = {"layout": queue.layout} if queue.pausing is Pausing.ALL else {"queue_id": queue.id}
    scope |= {"server_id": client.id, "status": Status.DONE}
    recent = [
        each
        for action in (PAUSE, RESUME)
        for each in store.operations.recent(20, None, None, action=action, **scope)
    ]
    for operation in sorted(recent, key=lambda each: -each.started_at):
        plan = codec.load(Plan, operation.plan) if operation.plan else None
        if plan and plan.queue.prefix == queue.prefix:
            holds = operation.action == PAUSE and _followed(client, operation, plan) is not None
            return operation if holds else None
    return None


def _followed(client: Client, pause: Operation, plan: Plan) -> str | None:
    """Returns the pause's updated mark, or None if the queue is not paused by this pause alone."""
    took_effect = pause.status == Status.DONE and (pause.changed or plan.pause_found)
    if not took_effect or plan.pause_mark == _NOT_OURS:
        return None
    return pausing_of(pause.layout).follow_pause(client, plan.queue, plan.pause_mark)


def due_pauses(store: Store, client: Client) -> Iterator[Operation]:
    """Those to be resumed now. The time is forgotten once anybody else pauses or resumes the queue."""
    for pause in store.operations.timed_pauses(client.id):
        plan, due = codec.load(Plan, pause.plan), store.clock.now() >= (pause.resume_at or 0)
        mark = _followed(client, pause, plan)
        # A pause of all queues is a key that expires by itself.
        expires = due and plan.queue.pausing is Pausing.ALL
        if mark is None or expires or _overtaken(store, pause):
            forgotten = codec.dump(replace(plan, pause_mark=_NOT_OURS))
            store.operations.update(pause.id, resume_at=None, plan=forgotten)
        elif due:
            yield pause
        elif mark != plan.pause_mark:
            store.operations.update(pause.id, plan=codec.dump(replace(plan, pause_mark=mark)))


def _overtaken(store: Store, pause: Operation) -> bool:
    """Tells whether a later pause or resume has replaced it, or a sample has found the queue running."""
    mine = {"server_id": pause.server_id, "queue_id": pause.queue_id, "status": Status.DONE}
    latest = [
        each
        for action in (PAUSE, RESUME)
        for each in store.operations.recent(1, None, None, action=action, **mine)
    ]
    sample = store.samples.latest(pause.server_id)
    if sample and not sample.error and sample.at > (pause.ended_at or 0):
        stats = sample.by_id.get(pause.queue_id)
        if stats and not (stats.paused or stats.error):
            return True
    return any(each.started_at > pause.started_at for each in latest)
