"""What a plan writes for some of its messages. The confirmation and the operation both ask here."""

from collections.abc import Sequence

from queues.broker.client import Client
from queues.layouts import LAYOUTS
from queues.layouts.base import Intent
from queues.layouts.capabilities import Claims, MovesMessages
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Bin, State
from queues.operations.plan import Plan
from queues.operations.request import Action
from queues.operations.steps import waiting


def intent_of(plan: Plan, client: Client, bin: Bin) -> Intent:
    return Intent(
        client,
        plan.queue,
        plan.state,
        bin,
        plan.front,
        plan.target.bin if plan.target else None,
        plan.consumer,
        plan.idle,
        plan.filter.worker,
        plan.filter.held_for,
    )


def changes_of(plan: Plan, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    layout = LAYOUTS[plan.queue.layout]
    if plan.to_the_back:
        return waiting.to_the_back(layout, intent, entries)
    if plan.action == Action.PARK:
        return waiting.park(layout, intent, entries)
    if plan.action == Action.REQUEUE and plan.state is State.PARKED:
        return waiting.unpark(layout, intent, entries)
    if plan.action == Action.MOVE:
        assert isinstance(layout, MovesMessages)
        return layout.move(intent, entries)
    if plan.action == Action.CLAIM:
        assert isinstance(layout, Claims)
        return layout.claim(intent, entries)
    return (layout.requeue if plan.action == Action.REQUEUE else layout.delete)(intent, entries)
