"""Delete: removes the selected messages, and keeps them in the trash unless asked not to."""

from collections.abc import Sequence

from queues.browse.selection import Selection
from queues.layouts import layout_of
from queues.layouts.base import Intent
from queues.layouts.capabilities import HasTemplates
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.template import Template
from queues.operations.actions.messages import (
    SELECTION_FIELDS,
    SelectionAction,
)
from queues.operations.fields import RequestFields
from queues.operations.plan import Plan, Strategy


class Delete(SelectionAction):
    name, past = "delete", "Deleted"
    fields = SELECTION_FIELDS | {"group"}
    removes = keeps_trash = needs_state = may_purge = has_template = True

    def label(self, plan: Plan) -> str:
        return super().label(plan) + ("" if plan.undo else " for good")

    def changes(self, plan: Plan, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        return layout_of(plan.queue).delete(intent, entries)

    def template(self, layout: HasTemplates, intent: Intent) -> Template | None:
        return layout.delete_template(intent)

    def undo_strategy(self, request: RequestFields, selection: Selection) -> Strategy | None:
        if not request.undo:
            return None
        return Strategy.REINSERT if request.refs or request.drop == "newest" else Strategy.RESTORE
