"""Carries out an action that moves no messages, such as a pause."""

from dataclasses import replace

from queues.broker.progress import Progress
from queues.operations.actions.base import ControlAction, WorkerCommand
from queues.operations.actions.registry import ACTIONS
from queues.operations.steps.base import Steps


class ControlSteps(Steps):
    def next(self, progress: Progress) -> Progress:
        action = ACTIONS[self.plan.action]
        assert isinstance(action, ControlAction)
        # A receipt of release 0.2.0 has a position in place of `repeats`.
        repeats = progress.repeats or progress.position
        if progress.batch and (progress.refused or not repeats):
            if isinstance(action, WorkerCommand):
                self.outcome = action.send(self.execution.catalog, self.plan)
            # The changes whose guards did not hold were counted as gone.
            return replace(progress, finished=True, gone=0)
        changes = action.changes(self.client, self.plan)
        after = replace(progress, position=0, repeats=any(change.stays for change in changes), changed=0)
        return self.batches.add(after, self.plan.bins[0], changes) or progress
