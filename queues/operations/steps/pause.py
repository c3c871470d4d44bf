"""Pauses or resumes a queue, in one batch."""

from dataclasses import replace

from queues.broker.progress import Progress
from queues.operations.order import Action
from queues.operations.pauses import pausing_of
from queues.operations.steps.base import Steps


class PauseSteps(Steps):
    def next(self, progress: Progress) -> Progress:
        plan = self.plan
        if progress.batch:
            # The changes whose guards did not hold were counted as gone.
            return replace(progress, finished=True, gone=0)
        changes = pausing_of(plan.queue.layout).pause(
            self.client, plan.queue, plan.action == Action.PAUSE, plan.resume_after
        )
        return self.batches.add(progress, plan.bins[0], changes) or progress
