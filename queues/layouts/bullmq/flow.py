"""What came to a BullMQ queue, and left it."""

from typing import NamedTuple

from queues.layouts.base import SampleContext
from queues.layouts.bullmq.keys import number
from queues.layouts.shared.counts import Counted
from queues.model.queue import State
from queues.model.sample import Movement


class _Totals(NamedTuple):
    at: float
    added: int
    backlog: int
    others: int
    """The part of the backlog that is paused or has a priority."""
    not_ready: int


def movement_of(counted: Counted, context: SampleContext) -> Movement | None:
    """By the list while all jobs stand in it. Otherwise by the counter, which every new job raises."""
    wait, paused, prioritized, parents = counted.watches[State.WAITING]
    others, not_ready = (
        paused.length + prioritized.length,
        parents.length + counted.counts.get(State.DELAYED, 0),
    )
    now = _Totals(context.now, int(number(counted.more[0]) or 0), wait.length + others, others, not_ready)
    before, context.memory.last = context.memory.last, now
    if before is None or now.at <= before.at or now.added < before.added:
        return None
    if wait.movement and wait.movement.exact and not (others or before.others):
        return wait.movement
    seconds, change = now.at - before.at, now.backlog - before.backlog
    arrived = now.added - before.added - (not_ready - before.not_ready)
    taken = arrived > change or any(each.movement and each.movement.taken for each in (wait, prioritized))
    if not_ready or before.not_ready:
        return Movement.at_least(seconds, change, arrived - change, taken=taken)
    return Movement(seconds, arrived, arrived - change, by_counter=True, taken=taken)
