"""The steps of each strategy."""

from collections.abc import Callable

from queues.model.queue import Kind
from queues.operations.actions.edit import Edit
from queues.operations.plan import Strategy
from queues.operations.steps.add import AddSteps
from queues.operations.steps.base import Execution, Steps
from queues.operations.steps.bulk import BulkPath
from queues.operations.steps.control import ControlSteps
from queues.operations.steps.join import JoinSteps
from queues.operations.steps.pick import Picker
from queues.operations.steps.purge import PurgePath
from queues.operations.steps.recall import RecallSteps
from queues.operations.steps.refs import RefTaker
from queues.operations.steps.reinsert import ReinsertSteps
from queues.operations.steps.removal import RemovalSteps
from queues.operations.steps.remover import Remover
from queues.operations.steps.restore import RestoreSteps
from queues.operations.steps.rotate import RotatePath, rotating_reader
from queues.operations.steps.shift import BareRemover, ShiftPath
from queues.operations.uploads import stored_lines


def steps_for(execution: Execution) -> Steps:
    assert execution.plan.strategy
    return _STEPS[execution.plan.strategy](execution)


def _pick(execution: Execution) -> Steps:
    remover = Remover(execution)
    return RemovalSteps(remover, Picker(remover))


def _shift(execution: Execution) -> Steps:
    remover = BareRemover(execution)
    shift = ShiftPath(remover)
    return RemovalSteps(remover, shift.picker(), [shift])


def _purge(execution: Execution) -> Steps:
    if not (execution.plan.bins[0].kind is Kind.LIST and execution.plan.key_ranges):
        remover = Remover(execution)
        return RemovalSteps(remover, Picker(remover), [PurgePath(remover)])
    bare = BareRemover(execution)
    shift = ShiftPath(bare)
    return RemovalSteps(bare, shift.picker(), [PurgePath(bare), shift])


def _bulk(execution: Execution) -> Steps:
    remover = Remover(execution)
    bulk = BulkPath(remover)
    return RemovalSteps(remover, Picker(remover, manifest=bulk.manifest), [bulk])


def _rotate(execution: Execution) -> Steps:
    remover = Remover(execution)
    picker = Picker(remover, reader=lambda _: rotating_reader(execution))
    return RemovalSteps(remover, picker, [RotatePath(execution, picker)])


def _refs(execution: Execution) -> Steps:
    remover = Remover(execution)
    return RemovalSteps(remover, RefTaker(remover))


def _edit(execution: Execution) -> Steps:
    def new_body() -> bytes:
        return stored_lines(execution.store.scratch, execution.plan.upload, 0)[0].body

    remover = Remover(execution, Edit(new_body))
    return RemovalSteps(remover, RefTaker(remover))


_STEPS: dict[Strategy, Callable[[Execution], Steps]] = {
    Strategy.PICK: _pick,
    Strategy.SHIFT: _shift,
    Strategy.PURGE: _purge,
    Strategy.BULK: _bulk,
    Strategy.ROTATE: _rotate,
    Strategy.REFS: _refs,
    Strategy.EDIT: _edit,
    Strategy.ADD: AddSteps,
    Strategy.CONTROL: ControlSteps,
    Strategy.JOIN: JoinSteps,
    Strategy.RESTORE: RestoreSteps,
    Strategy.REINSERT: ReinsertSteps,
    Strategy.RECALL: RecallSteps,
}
