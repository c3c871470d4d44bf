"""All of one layout's workers on a server, in a number of round trips that does not grow with its queues."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from queues.broker.client import Client
from queues.layouts import layout_of
from queues.layouts.bullmq import workers as bull_workers
from queues.layouts.bullmq.family import BullFamily
from queues.layouts.plain import workers as plain_workers
from queues.layouts.plain.layout import Plain
from queues.layouts.resque import workers as resque_workers
from queues.layouts.resque.layout import Resque
from queues.layouts.rq import workers as rq_workers
from queues.layouts.rq.layout import RQ
from queues.layouts.sidekiq import workers as sidekiq_workers
from queues.layouts.sidekiq.layout import Sidekiq
from queues.layouts.stream import workers as stream_workers
from queues.layouts.stream.layout import Stream
from queues.model.keys import key_text
from queues.model.queue import Queue, State
from queues.model.sample import QueueStats
from queues.model.worker import Worker


def read_roster(client: Client, queues: Sequence[Queue], stats: Collection[QueueStats]) -> list[Worker]:
    """The queues are of one layout. Only those whose stats show active jobs have their jobs read."""
    busy = {each.id for each in stats if each.counts.get(State.ACTIVE)}
    match layout := layout_of(queues[0]):
        case BullFamily():
            connections = layout.prefetch(client, queues, client.clock.now())
            return bull_workers.all_workers(client, queues, busy, connections, layout.of_workers)
        case Plain():
            return plain_workers.all_workers(client, queues, {each.id: each.holdings for each in stats})
        case Stream():
            return stream_workers.all_workers(client, sorted(queues, key=lambda each: each.id not in busy))
    by_prefix = defaultdict(list)
    for queue in queues:
        by_prefix[queue.prefix].append(queue)
    workers = []
    for prefix, own in by_prefix.items():
        match layout:
            case RQ():
                found = rq_workers.all_workers(client, own, busy)
            case Sidekiq():
                found = sidekiq_workers.all_workers(client, own)
            case Resque():
                found = resque_workers.all_workers(client, own)
            case _:
                found = []
        workers += [replace(each, prefix=key_text(prefix)) for each in found]
    return workers
