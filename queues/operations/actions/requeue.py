"""Requeue: gives messages to their queue's workers, or moves waiting ones to an end of the line."""

from collections.abc import Sequence
from dataclasses import replace

from queues.errors import Invalid
from queues.layouts import layout_of
from queues.layouts.base import Intent, Layout
from queues.layouts.capabilities import HasTemplates, RanksInList
from queues.layouts.shared.enqueue import push
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Kind, Queue, State
from queues.model.template import Template
from queues.operations.actions.base import Planning, messages_of, to_the_front
from queues.operations.actions.messages import (
    SELECTION_FIELDS,
    SelectionAction,
    check_depth_can_fall,
)
from queues.operations.fields import RequestFields
from queues.operations.plan import Plan, Target
from queues.operations.start_time import parse_start
from queues.store.operations import Operation

LOSES_PRIORITY = "it could not keep its priority"


class Requeue(SelectionAction):
    name, past = "requeue", "Requeued"
    fields = SELECTION_FIELDS | {"front", "max_depth", "group", "stop_if_failing", "at", "accept_risk"}
    needs_one_group = has_template = True

    def label(self, plan: Plan) -> str:
        what, front = messages_of(plan), to_the_front(plan)
        by_state = {
            State.DELAYED: f"Run {what} now{front}",
            State.WAITING: f"Move {what} to the {'front' if plan.front else 'back'}",
            State.PARKED: f"Return {what}{front}",
        }
        return by_state.get(plan.state, f"Requeue {what}{front}")

    def disturbs_retries(self, state: State) -> bool:
        return state is State.DEAD

    def changes(self, plan: Plan, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        layout = layout_of(plan.queue)
        if plan.to_the_back:
            return _to_the_back(layout, intent, entries)
        if plan.state is State.PARKED:
            return _unpark(layout, intent, entries)
        changes = layout.requeue(intent, entries)
        return changes if plan.accepts_risk else list(map(_without_risk, changes))

    def template(self, layout: HasTemplates, intent: Intent) -> Template | None:
        return layout.requeue_template(intent)

    def _past_verb(self, operation: Operation) -> str:
        return "Returned" if operation.state == State.PARKED else self.past

    def _default_state(self, request: RequestFields, queue: Queue) -> State:
        return State.DEAD

    def _refusal(self, request: RequestFields, queue: Queue, state: State) -> str | None:
        if reason := super()._refusal(request, queue, state):
            return reason
        chosen = request.refs or request.worker or request.held_for
        if state is State.ACTIVE and not (chosen or layout_of(queue).bare):
            return "workers are running them; say whose with `worker`, or how long with `held_for`"
        return None

    def _target(self, request: RequestFields, queue: Queue, state: State, to: Queue) -> Target:
        target = Target(queue, queue.home)
        check_depth_can_fall(request, queue, state, target)
        return target

    def _with_options(self, plan: Plan, planning: Planning) -> Plan:
        request = planning.request
        stops = request.stop_if_failing and plan.state is State.DEAD and plan.paced
        start_at = _start_at(request.at, plan.state, planning.catalog.clock.now()) if request.at else None
        return replace(plan, stop_if_failing=stops, start_at=start_at, accepts_risk=request.accept_risk)


def _without_risk(change: Change) -> Change:
    if not change.risk:
        return change
    return Change(refusal=f"{change.risk}, and that risk was not accepted", risk=change.risk)


def _start_at(text: str, state: State, now: float) -> float:
    if state not in (State.DEAD, State.PARKED):
        raise Invalid("at: only dead letters and parked messages stay where they are until a later time.")
    try:
        return parse_start(text, now)
    except ValueError as error:
        raise Invalid(f"at: {error}") from None


def _to_the_back(layout: Layout, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    """Each message stays in its own bin, since a framework may keep one for each priority."""
    source = intent.source
    if isinstance(layout, RanksInList):
        ids = [entry.value for entry in entries]
        return [Change((push(source, id, front=False), layout.unrank(intent.queue, id))) for id in ids]
    if source.kind is Kind.LIST:
        return [Change((push(source, entry.value, front=False),)) for entry in entries]
    return [
        replace(change, stays=True)
        if any(write[:2] == ("ZADD", source.key) for write in change.writes)
        else Change(refusal=change.refusal or LOSES_PRIORITY)
        for change in layout.requeue(replace(intent, target=source), entries)
    ]


def _unpark(layout: Layout, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    """Parking deleted the job from its framework, so this queues it and writes what undoes that delete."""
    bins = intent.queue.bins
    line = bins[State.WAITING][0 if intent.front else bins[State.PARKED].index(intent.source)]
    waiting = replace(intent, state=State.WAITING, source=line, target=line)
    pairs = zip(layout.requeue(waiting, entries), layout.delete(waiting, entries), strict=True)
    return [replace(joining, writes=(*joining.writes, *leaving.restore)) for joining, leaving in pairs]
