"""Every action, by the name that requests and stored operations use."""

from queues.operations.actions import (
    add,
    add_job,
    claim,
    delete,
    edit,
    events,
    move,
    park,
    pause,
    requeue,
    schedules,
    trim,
    workers,
)
from queues.operations.actions.base import Action, OperationKind
from queues.operations.actions.logged import Disclosure, Export, Undo
from queues.operations.actions.messages import SelectionAction
from queues.operations.plan import Plan

EXPORT, REVEAL, DOWNLOAD = "export", "reveal", "download"

_ACTIONS = (
    requeue.Requeue(),
    delete.Delete(),
    trim.Trim(),
    move.Move(),
    park.Park(),
    edit.Edit(),
    add.Add(),
    add_job.AddJob(),
    claim.Claim(),
    pause.Pause(),
    pause.Resume(),
    events.EnableEvents(),
    events.DisableEvents(),
    workers.StopJobs(),
    workers.DrainWorker(),
    workers.UndrainWorker(),
    schedules.RunSchedule(),
)
_LOGGED = (
    Undo(),
    Disclosure(REVEAL, "Revealed"),
    Disclosure(DOWNLOAD, "Downloaded"),
    Export(EXPORT, "Exported"),
)

ACTIONS: dict[str, Action] = {each.name: each for each in _ACTIONS}
KINDS: dict[str, OperationKind] = {each.name: each for each in (*_ACTIONS, *_LOGGED)}


def selection_action(plan: Plan) -> SelectionAction:
    """Returns the action of a plan that is known to take selected messages."""
    action = ACTIONS[plan.action]
    assert isinstance(action, SelectionAction)
    return action
