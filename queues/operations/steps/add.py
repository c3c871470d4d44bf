"""Adds the lines of a stored upload."""

from dataclasses import replace
from itertools import groupby

from queues import codec
from queues.broker.progress import Progress
from queues.layouts.new_jobs import AddsJobs, NewJob
from queues.layouts.schedulers.registry import job_writer
from queues.layouts.shared.enqueue import add_member, place
from queues.model.change import Change
from queues.model.queue import End, Kind
from queues.operations.steps.base import Execution, Steps
from queues.operations.throttle import Throttle
from queues.operations.uploads import stored_lines


class AddSteps(Steps):
    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self._throttle = Throttle(self.client, self.plan)

    def next(self, progress: Progress) -> Progress:
        plan, bin = self.plan, self.plan.bins[0]
        if not progress.batch:
            # An empty batch comes first, so that an evicted receipt is never taken for "not begun".
            return self.batches.add(progress, bin, []) or progress
        if layout := job_writer(plan.queue):
            return self._add_job(layout, progress)
        if progress.handled >= plan.total:
            return replace(progress, finished=True)
        room, self.note = self._throttle.room(), self._throttle.note
        if not room:
            return progress
        lines = stored_lines(self.execution.store.scratch, plan.upload, progress.handled)[:room]
        if bin.kind is Kind.STREAM:
            adds = [Change((("XADD", bin.key, "*", *(line.fields or ())),)) for line in lines]
            return self.batches.add(progress, bin, adds) or progress
        changes: list[Change] = []
        # A file may be two exports joined, of which only one knew its consuming end.
        for as_stored, run in groupby(lines, lambda line: bin.kind is Kind.LIST and line.left_to_right):
            target = replace(bin, head=End.LEFT) if as_stored else bin
            changes += place(self.client, target, [line.body for line in run], plan.front)
        if bin.kind is Kind.ZSET:
            changes = [
                add_member(bin, line.body, line.score) if line.score else change
                for line, change in zip(lines, changes, strict=True)
            ]
        return self.batches.add(progress, bin, changes) or progress

    def _add_job(self, layout: AddsJobs, progress: Progress) -> Progress:
        """The upload is one line, which describes the job."""
        plan = self.plan
        job = codec.load(NewJob, stored_lines(self.execution.store.scratch, plan.upload, 0)[0].body)
        if progress.handled:
            self.outcome = f"Its id is {job.id}." if progress.changed else None
            return replace(progress, finished=True)
        change = layout.add_job(self.client, plan.queue, job, plan.front)
        return self.batches.add(progress, plan.bins[0], [change]) or progress
