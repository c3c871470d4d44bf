"""What an action on a job of a flow must check and write, in its parent's keys and in its own."""

from collections.abc import Mapping
from typing import Any

from queues.errors import Problem
from queues.layouts.base import Intent
from queues.layouts.bullmq.meta import UNVERSIONED
from queues.layouts.shared.refusals import CHANGED
from queues.model.change import Change, Command, Guard
from queues.model.queue import State

DEPENDENCIES, PROCESSED, IGNORED, UNSUCCESSFUL = b":dependencies", b":processed", b":failed", b":unsuccessful"
"""A parent's children: those that it waits for, that completed, whose failure it ignores, that failed it."""
UNFINISHED = (DEPENDENCIES, UNSUCCESSFUL)
"""BullMQ lets no job complete while it has either."""
CHILDREN = (*UNFINISHED, PROCESSED, IGNORED)

WAITS = "it is the parent of a flow, and runs once its children have completed"
CHILDREN_FIRST = (
    "it is the parent of a flow, and would fail again; retry its failed children, and let them all complete"
)
HAS_CHILDREN = "it is the parent of a flow, whose children would be left behind"
PARENT_DEPENDS = "it is part of a flow whose parent still depends on its children"
OTHER_SLOT = "it is part of a flow whose parent lies in another slot of the Cluster"
PARENT_UNREADABLE = "it is part of a flow whose parent's keys cannot be read"


def rejoin_parents(intent: Intent, version: str, parents: Mapping[bytes, bytes]) -> dict[bytes, Change]:
    """Returns what makes each parent depend again on a child that is retried. Both are given by their keys.

    A child that failed with none of the options is still among its parent's dependencies, and needs nothing.
    A parent that is on its way to a worker, or running, is left alone: with a dependency it would fail.
    """
    if intent.state not in (State.DEAD, State.DONE) or version == "4":
        return {}
    record = IGNORED if intent.state is State.DEAD else PROCESSED
    asked: list[Command] = []
    for child, parent in parents.items():
        asked += [
            ("HMGET", parent, "timestamp", "finishedOn"),
            ("ZSCORE", parent + UNSUCCESSFUL, child),
            ("HEXISTS", parent + record, child),
            _since_when_it_waits(parent),
        ]
    replies = intent.client.each(asked)
    return {
        child: _rejoin(intent, version, child, parent, record, replies[4 * at : 4 * at + 4])
        for at, (child, parent) in enumerate(parents.items())
    }


def _rejoin(
    intent: Intent, version: str, child: bytes, parent: bytes, record: bytes, replies: list[Any]
) -> Change:
    if any(isinstance(reply, Problem) for reply in replies):
        return Change(refusal=PARENT_UNREADABLE)
    (exists, finished_at), failed_it_at, recorded, waits_since = replies
    leave: Command
    guards = [Guard(("EXISTS", parent), 1, CHANGED)]
    if exists and failed_it_at and intent.state is State.DEAD:
        leave = ("ZREM", parent + UNSUCCESSFUL, child)
        guards.append(Guard(("ZSCORE", parent + UNSUCCESSFUL, child), failed_it_at, CHANGED))
    # Early versions leave this record, and late ones do not. A parent that still waits works with either.
    elif exists and recorded and (waits_since or (finished_at and version != UNVERSIONED)):
        leave = ("HDEL", parent + record, child)
        guards.append(Guard(("HEXISTS", parent + record, child), 1, CHANGED))
        guards.append(
            Guard(_since_when_it_waits(parent), waits_since, CHANGED)
            if waits_since
            else Guard(("HGET", parent, "finishedOn"), finished_at, CHANGED)
        )
    else:
        return Change()
    if intent.client.apart(child, parent):
        return Change(refusal=OTHER_SLOT)
    return Change((leave, ("SADD", parent + DEPENDENCIES, child)), tuple(guards))


def _since_when_it_waits(parent: bytes) -> Command:
    queue, _, id = parent.rpartition(b":")
    return ("ZSCORE", queue + b":waiting-children", id)


def leave_parent(intent: Intent, child: bytes, parent: bytes) -> Change:
    """Returns the check that a child can be deleted, which is so once its parent depends on no child."""
    if intent.client.apart(child, parent):
        return Change(refusal=OTHER_SLOT)
    return Change(guards=(Guard(("EXISTS", *(parent + each for each in UNFINISHED)), 0, PARENT_DEPENDS),))
