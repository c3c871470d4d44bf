"""Bull's pause, which renames the list of waiting jobs."""

from typing import NamedTuple

from queues.broker.client import Client
from queues.errors import Conflict
from queues.layouts.bullmq.keys import key_of
from queues.layouts.bullmq.meta import PAUSE_CHANGED
from queues.layouts.shared.pause_flag import TIMED
from queues.model.change import Change, Command, Guard
from queues.model.queue import Queue

TAKEN_OVER = "BullMQ has begun to use the queue; load it again"


class WaitList(NamedTuple):
    key: bytes
    """The list that a waiting job joins now."""
    guards: tuple[Guard, ...]
    """They hold while that is so."""


def still_bull(queue: Queue) -> Guard:
    return Guard(("EXISTS", key_of(queue, b"events")), 0, TAKEN_OVER)


def read_line(client: Client, queue: Queue) -> WaitList:
    flag: Command = ("EXISTS", key_of(queue, b"meta-paused"))
    paused = client.call(*flag)
    guards = (Guard(flag, paused, PAUSE_CHANGED), still_bull(queue))
    return WaitList(key_of(queue, b"paused" if paused else b"wait"), guards)


def pausing(client: Client, queue: Queue, paused: bool, timed: bool) -> list[Change]:
    wait, parked, flag, meta = (key_of(queue, each) for each in (b"wait", b"paused", b"meta-paused", b"meta"))
    if client.call("EXISTS", wait, parked) == 2:
        raise Conflict(
            f"{queue.name!r} has jobs in both its wait and paused lists, as an early Bull 4 leaves it when "
            "it retries a job during a pause. One list would replace the other. Move all its waiting "
            "jobs to the front, which joins the two: qdeck requeue QUEUE --state waiting --front."
        )
    source, target = (wait, parked) if paused else (parked, wait)
    event = b"paused" if paused else b"resumed"
    writes: list[Command] = [("UNLINK", flag), ("HDEL", meta, "paused")]
    raising: Command = ("SET", flag, TIMED if timed else 1)
    if paused:
        writes = [raising, ("HSET", meta, "paused", 1)]
    writes.append(("PUBLISH", key_of(queue, event), event))

    def given(found: dict[bytes, int], *first: Command) -> Change:
        found = {flag: int(not paused), **found}
        guards = [Guard(("EXISTS", key), exists, Guard.GONE) for key, exists in found.items()]
        return Change((*first, *writes), (*guards, still_bull(queue)))

    changes = [given({source: 1, target: 0}, ("RENAME", source, target)), given({source: 0})]
    if not timed:
        return changes
    # It comes first, since the others raise the flag that it asks for.
    already_paused = Change((raising,), (Guard(("EXISTS", flag), 1, Guard.GONE),))
    return [already_paused, *changes]
