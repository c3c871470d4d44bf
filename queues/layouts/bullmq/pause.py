"""The writes of BullMQ's own pause and resume. Versions 4 and 5 rename the list of waiting jobs."""

from queues.broker.client import Client
from queues.errors import Conflict
from queues.layouts.bullmq.keys import key_of, wake
from queues.layouts.bullmq.markers import MARKER
from queues.layouts.bullmq.meta import EARLY, UNVERSIONED
from queues.model.change import Change, Command, Guard
from queues.model.keys import key_text
from queues.model.queue import Queue

MOST_JOINED = 20_000
_IDS_A_PUSH = 5000
_JOBS_CHANGED = "its paused jobs changed just then; try again"
_OWN_PASSED = " own"
"""Ends a mark that lies behind the event of qdeck's own pause."""


def pausing(client: Client, queue: Queue, paused: bool, version: str) -> list[Change]:
    wait, parked, ranked, meta = (
        key_of(queue, each) for each in (b"wait", b"paused", b"prioritized", b"meta")
    )
    event: Command = ("XADD", key_of(queue, b"events"), "*", "event", "paused" if paused else "resumed")
    # Where no version is recorded, the list is renamed: without that, BullMQ 4 would go on working.
    renames = not paused or version != "6"
    flagged, by_bull, lists = client.all(
        [("HEXISTS", meta, "paused"), ("EXISTS", key_of(queue, b"meta-paused")), ("EXISTS", wait, parked)]
    )
    if by_bull:
        raise Conflict(
            f"Bull and BullMQ both use {queue.name!r}, and Bull has paused it. Resume it with Bull."
        )
    both = renames and lists == 2 and flagged != paused
    joins = both and not paused and version == UNVERSIONED
    if both and not joins:
        raise Conflict(
            f"{queue.name!r} has jobs in both its wait and paused lists, as BullMQ 5 and 6 leave it "
            "when they share a queue. BullMQ 6's own resume joins the two."
        )

    def given(found: dict[bytes, int], *writes: Command) -> Change:
        guards = [Guard(("EXISTS", key), exists, Guard.GONE) for key, exists in found.items()]
        flag = Guard(("HEXISTS", meta, "paused"), int(not paused), Guard.GONE)
        return Change((*writes, event), (flag, *guards))

    if paused:
        stop: list[Command] = [("HSET", meta, "paused", 1), ("UNLINK", key_of(queue, b"marker"))]
        if not renames:
            return [given({}, *stop)]
        return [given({wait: 1, parked: 0}, ("RENAME", wait, parked), *stop), given({wait: 0}, *stop)]
    go: Command = ("HDEL", meta, "paused")
    if joins:
        join = _joining(client, parked, wait)
        if join.stays:
            return [join]
        resume = given({}, *join.writes, go, wake(queue))
        return [Change(resume.writes, (*resume.guards, *join.guards))]
    # BullMQ 4 blocks on the list. Later versions skip one marker there.
    marking: list[Command] = [("LPUSH", wait, MARKER + b"0")] if version in EARLY else []
    first = client.call("ZRANGE", key_of(queue, b"delayed"), 0, 0, "WITHSCORES")
    later: list[Command] = (
        [("ZADD", key_of(queue, b"marker"), repr(float(first[1]) / 4096), "1")] if first else []
    )
    return [
        given({parked: 1, wait: 0}, ("RENAME", parked, wait), go, wake(queue)),
        given({parked: 0, wait: 1}, go, wake(queue)),
        given({parked: 0, wait: 0, ranked: 1}, go, wake(queue), *marking),
        given({parked: 0, wait: 0, ranked: 0}, go, *later),
    ]


def _joining(client: Client, parked: bytes, wait: bytes) -> Change:
    """BullMQ 3 for Python adds to `wait` during a pause. The parked jobs go ahead, as in its own resume."""
    length, ids = client.all([("LLEN", parked), ("LRANGE", parked, 0, MOST_JOINED - 1)])
    reads: list[tuple[Command, bytes | int | None]] = [
        (("LLEN", parked), length),
        (("LINDEX", parked, 0), ids[0] if ids else None),
        (("LINDEX", parked, len(ids) - 1), ids[-1] if ids else None),
    ]
    pushes: list[Command] = [
        ("RPUSH", wait, *ids[at : at + _IDS_A_PUSH]) for at in range(0, len(ids), _IDS_A_PUSH)
    ]
    guards = tuple(Guard(*read, _JOBS_CHANGED) for read in reads)
    return Change((*pushes, ("LTRIM", parked, len(ids), -1)), guards, stays=len(ids) < length)


def is_paused(client: Client, queue: Queue) -> bool:
    return bool(client.call("HEXISTS", key_of(queue, b"meta"), "paused"))


def mark_pause(client: Client, queue: Queue) -> str:
    """Returns the id of the newest event. qdeck adds no event to a queue that is paused already."""
    newest = client.call("XREVRANGE", key_of(queue, b"events"), "+", "-", "COUNT", 1)
    id = key_text(newest[0][0]) if newest else "0-0"
    return id + _OWN_PASSED if is_paused(client, queue) else id


def follow_pause(client: Client, queue: Queue, mark: str) -> str | None:
    """BullMQ writes an event for each pause, also of a paused queue. It keeps only the newest events."""
    id, own_passed = mark.removesuffix(_OWN_PASSED), mark.endswith(_OWN_PASSED)
    while events := client.call("XRANGE", key_of(queue, b"events"), f"({id}", "+", "COUNT", 500):
        for _, fields in events:
            paused = fields[:2] == [b"event", b"paused"]
            if fields[:2] == [b"event", b"resumed"] or (paused and own_passed):
                return None
            own_passed = own_passed or paused
        id = key_text(events[-1][0])
    return id + _OWN_PASSED if own_passed else id
