"""What the sampler remembers of one queue between polls."""

from dataclasses import dataclass, field
from typing import Any

from queues.broker.watches.base import Watch
from queues.broker.watches.held import HeldWatch
from queues.broker.watches.lists import ListWatch
from queues.broker.watches.zsets import DueWatch, EarliestWatch, NewestWatch, PriorityWatch
from queues.model.queue import Bin, Kind, Queue, Scores, State


@dataclass(slots=True)
class Memory:
    watches: list[tuple[State, Watch]] = field(default_factory=list)
    """One for each bin whose length is its count."""
    last: Any = None
    """Whatever else the layout needs from its last look, such as a counter."""
    _queue: Queue | None = None

    def watch(self, queue: Queue) -> list[tuple[State, Watch]]:
        """A bin keeps its watch when its queue changes, as it does when an end has been learnt."""
        if queue is not self._queue:
            known = {_identity(state, watch.bin): watch for state, watch in self.watches}
            self._queue, self.watches = queue, []
            for state, bins in queue.bins.items():
                for bin in () if bins[0].shared or bins[0].kind is Kind.VIEW else bins:
                    watch = known.get(_identity(state, bin)) or _new_watch(queue, state, bin)
                    watch.bin = bin
                    self.watches.append((state, watch))
        return self.watches

    def forget_bodies(self) -> None:
        """Drops the bodies at the end of a poll. Only markers of bounded size are kept."""
        for _, watch in self.watches:
            watch.ends = None


def _identity(state: State, bin: Bin) -> tuple[object, ...]:
    return state, bin.key, bin.kind, bin.scores


def _new_watch(queue: Queue, state: State, bin: Bin) -> Watch:
    timed = bin.scores in (Scores.SECONDS, Scores.MILLISECONDS)
    if bin.kind is Kind.LIST and state not in (State.DONE, State.PARKED):
        if state is State.ACTIVE:
            return HeldWatch(bin) if queue.layout == "plain" else Watch(bin)
        return ListWatch(bin, lazy=state is State.DEAD)
    if bin is queue.bins[queue.home][0] or state is State.WAITING:
        return DueWatch(bin) if timed else PriorityWatch(bin)
    if state is State.DEAD and bin.scores is not Scores.PRIORITY:
        return NewestWatch(bin)
    if state is State.DELAYED or (state is State.ACTIVE and timed):
        return EarliestWatch(bin)
    return Watch(bin)
