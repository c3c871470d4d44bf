"""Claim: hands a stream's pending entries to another consumer of their group."""

from collections.abc import Sequence

from queues.broker.client import Client
from queues.layouts import layout_of
from queues.layouts.base import Intent
from queues.layouts.capabilities import Claims
from queues.messages.render import one_line
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Bin, Queue, State
from queues.operations.actions.base import messages_of
from queues.operations.actions.messages import (
    SELECTION_FIELDS,
    SelectionAction,
)
from queues.operations.fields import RequestFields
from queues.operations.plan import Plan


class Claim(SelectionAction):
    name, past = "claim", "Claimed"
    fields = SELECTION_FIELDS | {"consumer", "idle", "group"}
    needs_one_group = True

    def check(self, request: RequestFields) -> None:
        super().check(request)
        if not request.consumer:
            raise ValueError("a claim takes `consumer`")

    def label(self, plan: Plan) -> str:
        return f"Claim {messages_of(plan)} for {one_line(plan.consumer or '', 60)}"

    def disturbs_retries(self, state: State) -> bool:
        return False

    def changes(self, plan: Plan, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        layout = layout_of(plan.queue)
        assert isinstance(layout, Claims)
        return layout.claim(intent, entries)

    def caveats(self, client: Client, plan: Plan) -> list[str]:
        caveats, known = super().caveats(client, plan), consumers_of(client, plan.queue, plan.bins[0])
        return caveats if plan.consumer in known else [_unknown(plan.consumer or "", known), *caveats]

    def _default_state(self, request: RequestFields, queue: Queue) -> State:
        return State.DEAD if request.cause else State.ACTIVE


def consumers_of(client: Client, queue: Queue, bin: Bin) -> list[str]:
    """Returns the consumers that a claim could hand the bin's messages to."""
    layout = layout_of(queue)
    return layout.consumers(client, bin) if isinstance(layout, Claims) else []


def _unknown(name: str, known: Sequence[str]) -> str:
    names = ", ".join(one_line(each, 60) for each in known[:5]) + (", …" if len(known) > 5 else "")
    return (
        f"The group has no consumer named “{one_line(name, 60)}”, so nobody gets these entries until one of "
        f"that name starts. {f'It has: {names}.' if known else 'It has none.'}"
    )
