"""Move: sends messages to another queue, or to another state of their own."""

from collections.abc import Sequence

from queues.errors import Invalid
from queues.layouts import layout_of
from queues.layouts.base import Intent
from queues.layouts.capabilities import MovesMessages
from queues.messages.render import one_line
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Queue, State
from queues.operations.actions.base import messages_of, to_the_front
from queues.operations.actions.messages import (
    SELECTION_FIELDS,
    SelectionAction,
    check_depth_can_fall,
    target_in,
)
from queues.operations.fields import RequestFields
from queues.operations.plan import Plan, Target


class Move(SelectionAction):
    name, past = "move", "Moved"
    fields = SELECTION_FIELDS | {"front", "max_depth", "target", "target_state", "group"}
    removes = needs_state = needs_one_group = True

    def check(self, request: RequestFields) -> None:
        if request.target_state is State.PARKED:
            raise ValueError("`target_state` cannot be parked; use the action park")
        super().check(request)
        if not (request.target or request.target_state):
            raise ValueError("a move takes `target`, `target_state` or both")

    def label(self, plan: Plan) -> str:
        assert plan.target
        if plan.target.queue.id != plan.queue.id:
            to = one_line(plan.target.queue.name, 60)
        elif plan.target.state is State.DEAD:
            to = "the dead letters"
        else:
            to = f"the {plan.target.state} messages"
        return f"Move {messages_of(plan)} to {to}{to_the_front(plan)}"

    def changes(self, plan: Plan, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        layout = layout_of(plan.queue)
        assert isinstance(layout, MovesMessages)
        return layout.move(intent, entries)

    def _target(self, request: RequestFields, queue: Queue, state: State, to: Queue) -> Target:
        target = target_in(to, request.target_state or to.home)
        if any(bin.key == target.bin.key for bin in queue.bins.get(state, ())):
            raise Invalid("The messages are there already. Choose another queue or state.")
        check_depth_can_fall(request, queue, state, target)
        return target
