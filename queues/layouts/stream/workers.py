"""The consumers of all of a server's streams."""

from collections.abc import Sequence

from queues.broker.client import Client
from queues.broker.replies import pairs
from queues.layouts.stream.consumers import MOST_CONSUMERS, MOST_GROUPS
from queues.model.keys import key_text
from queues.model.queue import Queue, State
from queues.model.worker import GONE_FOR, Worker, merged

MOST_STREAMS = 500


def all_workers(client: Client, queues: Sequence[Queue]) -> list[Worker]:
    """Redis keeps a consumer for ever, so one that holds nothing and has long been idle is left out."""
    streams = [(each, each.bins[State.DONE][0].key) for each in queues if State.DONE in each.bins]
    streams, now = streams[:MOST_STREAMS], client.clock.now()
    replies = client.each([("XINFO", "GROUPS", key) for _, key in streams])
    groups = [
        (queue, key, pairs(group)[b"name"])
        for (queue, key), reply in zip(streams, replies, strict=True)
        if isinstance(reply, list)
        for group in reply[:MOST_GROUPS]
    ]
    replies = client.each([("XINFO", "CONSUMERS", key, group) for _, key, group in groups])
    workers = []
    for (queue, _, group), reply in zip(groups, replies, strict=True):
        consumers = map(pairs, reply) if isinstance(reply, list) else ()
        for info in sorted(consumers, key=lambda each: (-each[b"pending"], each[b"idle"]))[:MOST_CONSUMERS]:
            idle, name, held = info[b"idle"] / 1000, key_text(info[b"name"]), info[b"pending"]
            if held or idle < GONE_FOR:
                worker = Worker(name, held, None, now - idle, group=key_text(group), queues=(queue.name,))
                workers.append(worker)
    return merged(workers)
