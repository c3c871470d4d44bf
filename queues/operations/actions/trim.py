"""Trim: deletes all but a number of messages."""

from queues.model.queue import Kind, Queue, State
from queues.operations.actions.delete import Delete
from queues.operations.fields import RequestFields


class Trim(Delete):
    name, past = "trim", "Trimmed"
    fields = frozenset({"keep", "drop"})
    may_purge = False

    def check(self, request: RequestFields) -> None:
        if request.keep is None:
            raise ValueError("a trim takes `keep`")

    def _source_state(self, request: RequestFields, queue: Queue) -> State:
        """A stream is trimmed as a whole, and its `done` state is the one that spans all entries."""
        state = super()._source_state(request, queue)
        is_stream = queue.bins[queue.home][0].kind is Kind.STREAM
        return State.DONE if is_stream and state is State.WAITING else state

    def _refusal(self, request: RequestFields, queue: Queue, state: State) -> str | None:
        if reason := super()._refusal(request, queue, state):
            return reason
        bins = queue.bins.get(state, ())
        if any(bin.shared for bin in bins):
            return "they share their key with other queues; delete the first N instead"
        if request.drop == "newest" and any(bin.kind is Kind.STREAM for bin in bins):
            return "a stream is trimmed from its oldest end"
        return None
