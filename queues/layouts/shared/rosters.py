"""What the lists of all of a framework's workers have in common."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from queues.model.keys import key_text
from queues.model.queue import Queue, State
from queues.model.sample import QueueStats
from queues.model.worker import Worker


def busy_ids(stats: Collection[QueueStats]) -> set[str]:
    """Returns the queues that have active jobs. Only their jobs need to be read."""
    return {each.id for each in stats if each.counts.get(State.ACTIVE)}


def by_prefix(queues: Sequence[Queue], read: Callable[[Sequence[Queue]], list[Worker]]) -> list[Worker]:
    """Reads the workers of each key prefix's queues."""
    groups = defaultdict(list)
    for queue in queues:
        groups[queue.prefix].append(queue)
    return [replace(each, prefix=key_text(prefix)) for prefix, own in groups.items() for each in read(own)]
