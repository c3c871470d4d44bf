"""What came to a queue of Bull or BullMQ, and left it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from queues.layouts.base import SampleContext
from queues.layouts.bullmq.keys import number
from queues.layouts.bullmq.stuck_parents import ParentWatch
from queues.layouts.shared.counts import BinCounts
from queues.model.queue import State
from queues.model.sample import Delta


class _EventTotals(NamedTuple):
    at: float
    added: int
    backlog: int
    others: int
    """The part of the backlog that is paused or has a priority."""
    not_ready: int
    irregular: bool


@dataclass
class BullMemory:
    """What is remembered of one queue between polls."""

    totals: _EventTotals | None = None
    parents: ParentWatch = field(default_factory=ParentWatch)


def memory_of(context: SampleContext) -> BullMemory:
    memory: BullMemory = context.memory.last or BullMemory()
    context.memory.last = memory
    return memory


def delta_of(counted: BinCounts, context: SampleContext, irregular: bool) -> Delta | None:
    """Measures flow by the list while all jobs stand in it, and otherwise by the counter of new jobs.

    An `irregular` list takes jobs elsewhere than at its tail, or holds something that is no job.
    """
    if State.WAITING not in counted.watches:
        return None
    wait, *rest = counted.watches[State.WAITING]
    others = sum(each.length for each in rest if not each.bin.blocked)
    not_ready = sum(each.length for each in rest) - others + counted.counts.get(State.DELAYED, 0)
    now = _EventTotals(
        context.now, int(number(counted.more[0]) or 0), wait.length + others, others, not_ready, irregular
    )
    memory = memory_of(context)
    before, memory.totals = memory.totals, now
    if before is None or now.at <= before.at or now.added < before.added:
        return None
    if wait.delta and wait.delta.exact and not (others or before.others or irregular or before.irregular):
        return wait.delta
    seconds, change = now.at - before.at, now.backlog - before.backlog
    arrived = now.added - before.added - (not_ready - before.not_ready)
    taken = arrived > change or any(each.delta and each.delta.taken for each in (wait, *rest[1:2]))
    if not_ready or before.not_ready:
        return Delta.at_least(seconds, change, arrived - change, taken=taken)
    return Delta(seconds, arrived, arrived - change, by_counter=True, taken=taken)
