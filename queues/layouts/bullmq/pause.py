"""The writes of BullMQ's own pause and resume. Version 5 renames the list of waiting jobs."""

from queues.broker.client import Client
from queues.errors import Conflict
from queues.layouts.bullmq.keys import key_of, wake
from queues.model.change import Change, Command, Guard
from queues.model.queue import Queue


def pausing(client: Client, queue: Queue, paused: bool, version: str) -> list[Change]:
    wait, parked, ranked, meta = (
        key_of(queue, each) for each in (b"wait", b"paused", b"prioritized", b"meta")
    )
    event: Command = ("XADD", key_of(queue, b"events"), "*", "event", "paused" if paused else "resumed")
    renames = not paused or version == "5"
    if renames and client.call("EXISTS", wait, parked) == 2:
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
    first = client.call("ZRANGE", key_of(queue, b"delayed"), 0, 0, "WITHSCORES")
    later: list[Command] = (
        [("ZADD", key_of(queue, b"marker"), repr(float(first[1]) / 4096), "1")] if first else []
    )
    return [
        given({parked: 1, wait: 0}, ("RENAME", parked, wait), go, wake(queue)),
        given({parked: 0, wait: 1}, go, wake(queue)),
        given({parked: 0, wait: 0, ranked: 1}, go, wake(queue)),
        given({parked: 0, wait: 0, ranked: 0}, go, *later),
    ]
