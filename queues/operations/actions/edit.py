"""Edit: replaces one message, in its place if it is waiting, and otherwise at an end of the queue."""

from collections.abc import Callable, Sequence
from functools import partial

from queues.browse.selection import Selection
from queues.catalog.catalog import Catalog
from queues.layouts import layout_of
from queues.layouts.base import Intent
from queues.layouts.capabilities import EditsJobs
from queues.layouts.shared.enqueue import add_member, place
from queues.messages.edit import Draft
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Kind, Queue, State
from queues.operations.actions.base import messages_of, to_the_front
from queues.operations.actions.bodies import check_job_data, check_one_body, exact_body
from queues.operations.actions.messages import (
    SelectionAction,
)
from queues.operations.fields import RequestFields
from queues.operations.plan import Plan, Strategy, Target


class Edit(SelectionAction):
    name, past = "edit", "Edited"
    fields = frozenset({"refs", "body", "body_base64", "front"})
    refs_strategy = Strategy.EDIT
    keeps_trash, is_forecast = True, False

    def __init__(self, read_body: Callable[[], bytes] | None = None) -> None:
        """`read_body` gives the new message. Only the operation that writes it needs that."""
        self._read_body = read_body

    def check(self, request: RequestFields) -> None:
        check_one_body(request)
        if len(request.refs or ()) != 1:
            raise ValueError("an edit takes exactly one ref in `refs`")

    def label(self, plan: Plan) -> str:
        verb = "Edit" if plan.state is State.WAITING else "Edit and requeue"
        return f"{verb} {messages_of(plan)}{to_the_front(plan)}"

    def body(self, catalog: Catalog, request: RequestFields, plan: Plan) -> bytes:
        if request.body is None:
            return exact_body(request, plan.queue)
        return draft_of(catalog, plan).body(request.body)

    def changes(self, plan: Plan, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        assert plan.target and self._read_body
        layout, bin, entry, body = layout_of(plan.queue), intent.source, entries[0], self._read_body()
        if isinstance(layout, EditsJobs):
            return [layout.edit(intent, entry, body)]
        if not self._keeps_its_place(plan):
            return place(intent.client, plan.target.bin, [body], plan.front)
        if bin.kind is Kind.LIST:
            return [Change(replacement=body, stays=True)]
        return [add_member(bin, body, entry.score or "0")]

    def undo_strategy(self, request: RequestFields, selection: Selection) -> Strategy | None:
        # The original of a job that keeps its id could not stand beside the edited one.
        return None if selection.layout.by_id else Strategy.REINSERT

    def _target(self, request: RequestFields, queue: Queue, state: State, to: Queue) -> Target:
        return Target(queue, queue.home)

    def _keeps_its_place(self, plan: Plan) -> bool:
        return plan.state is State.WAITING and not plan.front


def draft_of(catalog: Catalog, plan: Plan) -> Draft:
    """Returns the message that a plan edits, or its job's data, as masked text."""
    selection, ref = plan.selection(catalog), plan.refs[0]
    entry, layout = selection.find(ref), selection.layout
    if not isinstance(layout, EditsJobs):
        return Draft(entry.value, catalog.mask)
    data = layout.data(selection.client, plan.queue, selection.bin(ref.part), entry)
    job = selection.content(ref.part, entry).body
    return Draft(data, catalog.mask, partial(check_job_data, layout), job)
