"""The look at a queue's outcomes that comes before an operation changes the evidence for them."""

import time
from contextlib import suppress

from queues.broker.progress import Progress
from queues.errors import Conflict, NotFound
from queues.model.queue import Kind, State
from queues.operations.actions.messages import SelectionAction
from queues.operations.actions.registry import KINDS
from queues.operations.outcomes.tracer import Tracer
from queues.operations.plan import Strategy
from queues.operations.steps.base import Execution

PATIENCE = 3
"""Seconds of waiting for a look that counts. None does while another operation moves messages."""


def look_first(execution: Execution, progress: Progress) -> None:
    """Call it before an operation's first step, also when it is resumed."""
    if execution.operation.traced is not None or not _changes_evidence(execution):
        return
    tracer = _await_a_look(execution)
    if execution.plan.requeues:
        tracer.begin(execution.operation.id)
    if not progress.changed:
        set_checkpoint(execution, tracer)


def set_checkpoint(execution: Execution, tracer: Tracer) -> None:
    """An operation in another slot of a Cluster says nothing of what the dead letters' node still has."""
    plan = execution.plan
    if not any(
        execution.client.apart(plan.source.key, bin.key) for bin in plan.queue.bins.get(State.DEAD, ())
    ):
        tracer.set_checkpoint(execution.operation.id)


def _await_a_look(execution: Execution) -> Tracer:
    """Another worker's look serves too, such as the one that a paced requeue takes between two batches."""
    began, deadline = execution.store.clock.now(), time.monotonic() + PATIENCE
    tracer = _tracer(execution)
    with suppress(Conflict):
        while tracer.last_look_at <= began and not tracer.update() and time.monotonic() < deadline:
            time.sleep(0.02)
            tracer = _tracer(execution)
    return tracer


def _changes_evidence(execution: Execution) -> bool:
    """It may hide what became of requeued messages, or that a stream was trimmed."""
    plan = execution.plan
    # The undo of a requeue looks for new processing lists first, and then takes its own look.
    if not plan.moving or plan.strategy in (Strategy.CONTROL, Strategy.RECALL):
        return False
    removes = isinstance(KINDS[plan.action], SelectionAction)
    if plan.requeues or (removes and plan.state is not State.DEAD and plan.source.kind is Kind.STREAM):
        return True
    return bool(execution.store.operations.traced(execution.client.id, plan.queue.id))


def _tracer(execution: Execution) -> Tracer:
    """The plan of an undo or a later start may be older than some of the queue's keys."""
    queue = execution.plan.queue
    with suppress(NotFound):
        queue = execution.catalog.with_id(queue.id)
    return Tracer(execution.catalog, execution.store, queue, before_a_requeue=execution.plan.requeues)
