"""Operations in words, the same on a button, in the log and in a terminal."""

from queues.model import State
from queues.operations.orders import Action
from queues.operations.planning import UNDO, Plan
from queues.phrases import counted
from queues.store.operations import Operation, Status

_PAST = {Action.REQUEUE: "Requeued", Action.DELETE: "Deleted", Action.TRIM: "Trimmed", UNDO: "Restored"}


def summary(plan: Plan) -> str:
    """What a plan will do, as in "Requeue 400 dead letters"."""
    what = counted(plan.total, plan.state)
    if plan.action == Action.REQUEUE:
        text = f"Run {what} now" if plan.state is State.DELAYED else f"Requeue {what}"
        return text + (", to the front" if plan.front else "")
    if plan.action == UNDO:
        return f"Restore {what}"
    return f"{plan.action.capitalize()} {what}" + ("" if plan.trash else " for good")


def outcome(operation: Operation) -> str:
    parts = [f"{_PAST[operation.action]} {counted(operation.changed, operation.state)}."]
    if operation.gone:
        parts.append(f"{operation.gone:,} already gone.")
        if not operation.changed and not operation.refused:
            parts = ["Already gone: nothing was changed."]
    if operation.refused:
        parts.append(f"{operation.refused:,} left in place.")
    if operation.status == Status.CANCELLED:
        parts.insert(0, "Cancelled.")
    if operation.status == Status.FAILED:
        parts = ["Failed.", *parts[: len(parts) if operation.changed else 0]]
    return " ".join([*parts, operation.note or ""]).strip()
