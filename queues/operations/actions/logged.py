"""Operations that are logged like actions, but that no request names."""

from queues.operations.actions.base import OperationKind, messages_of
from queues.operations.plan import UNDO, Plan
from queues.phrases import counted
from queues.store.operations import Operation


class Undo(OperationKind):
    name, past = UNDO, "Restored"

    def label(self, plan: Plan) -> str:
        return f"Restore {'up to ' if plan.total_is_bound else ''}{messages_of(plan)}"


class Disclosure(OperationKind):
    """A way of seeing unmasked messages. It changes nothing."""

    def __init__(self, name: str, past: str) -> None:
        self.name, self.past = name, past

    def _what_changed(self, operation: Operation) -> str:
        return f"{self.past} {counted(operation.changed, operation.state, operation.layout)}."


class Export(Disclosure):
    def label(self, plan: Plan) -> str:
        """An export is logged before its messages are counted."""
        return "Export " + counted(0, plan.state).removeprefix("0 ")
