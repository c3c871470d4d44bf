"""Pauses or resumes a queue."""

from dataclasses import replace

from queues.broker.progress import Progress
from queues.operations.pauses import pausing_of
from queues.operations.request import Action
from queues.operations.steps.base import Steps


class PauseSteps(Steps):
    def next(self, progress: Progress) -> Progress:
        plan = self.plan
        if progress.batch and (progress.refused or not progress.leg):
            # The changes whose guards did not hold were counted as gone.
            return replace(progress, finished=True, gone=0)
        changes = pausing_of(plan.queue.layout).pause(
            self.client, plan.queue, plan.action == Action.PAUSE, plan.resume_after
        )
        after = replace(progress, leg=int(any(change.stays for change in changes)), changed=0)
        return self.batches.add(after, plan.bins[0], changes) or progress
