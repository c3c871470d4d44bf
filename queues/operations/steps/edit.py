"""Replaces one message: in its place if it is waiting, and otherwise at an end of the queue."""

from collections.abc import Sequence

from queues.layouts.capabilities import EditsJobs
from queues.layouts.shared.enqueue import add_member, place
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Bin, Kind, State
from queues.operations.steps.refs import RefsSteps
from queues.operations.uploads import stored_lines


class EditSteps(RefsSteps):
    def _changes(self, bin: Bin, entries: Sequence[Entry]) -> list[Change]:
        plan = self.plan
        assert plan.target
        body = stored_lines(self.execution.store.scratch, plan.upload, 0)[0].body
        if isinstance(self.layout, EditsJobs):
            return [self.layout.edit(self._intent(bin), entries[0], body)]
        if plan.state is not State.WAITING or plan.front:
            return place(self.client, plan.target.bin, [body], plan.front)
        if bin.kind is Kind.LIST:
            return [Change(replacement=body, stays=True)]
        return [add_member(bin, body, entries[0].score or "0")]
