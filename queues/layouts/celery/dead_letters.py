"""Which queue's dead letters the failed results are. Each place of results is one bin of a queue."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from queues.broker.client import Client
from queues.broker.readers.keyed import IndexedKeys, KeyedReader
from queues.layouts.base import SampleContext
from queues.layouts.celery.failures import FailureIndex, Failures
from queues.layouts.celery.results import NO_ROUTE, RESULT
from queues.layouts.shared.counts import by_counter
from queues.model.queue import Bin, End, Kind, Queue, Scores, State
from queues.model.sample import Delta

NOT_EXTENDED = "Celery stores a task's arguments with its result only if you set result_extended = True"
_NO_TRIM = "results expire by themselves; delete those before a time instead"


def results_bin(prefix: bytes, database: int | None) -> Bin:
    return Bin(prefix + RESULT, Kind.VIEW, End.LEFT, Scores.SECONDS, keyed=True, database=database)


def with_dead_letters(queues: Sequence[Queue], extended: Collection[tuple[bytes, bytes]]) -> list[Queue]:
    """Shares each place's failures out among the queues. `extended` names the places that have arguments."""
    working = [queue for queue in queues if State.WAITING in queue.bins]
    bins: dict[str, tuple[Bin, ...]] = {}
    can_requeue = set()
    places = [queue for queue in queues if State.WAITING not in queue.bins]
    for place in places:
        (bin,) = place.bins[State.DEAD]
        candidates = _candidates(place, places, working)
        namesakes = Counter(queue.stem for queue in candidates)
        owners = [queue for queue in candidates if namesakes[queue.stem] == 1]
        unnamed = (NO_ROUTE,) if len(candidates) == 1 else ()
        for queue in owners:
            bins[queue.id] = (*bins.get(queue.id, ()), replace(bin, routes=(queue.stem, *unnamed)))
        bins[place.id] = (replace(bin, routes=(*(queue.stem for queue in owners), *unnamed)),)
        if (place.prefix, place.stem) in extended:
            can_requeue |= {queue.id for queue in owners}
    return [
        _with_bins(queue, bins[queue.id], queue.id in can_requeue) if queue.id in bins else queue
        for queue in queues
    ]


def _candidates(place: Queue, places: Sequence[Queue], queues: Sequence[Queue]) -> list[Queue]:
    """Results have a `global_keyprefix` of their own, which need not be that of any broker."""
    same = [queue for queue in queues if _share_a_prefix(place, queue)]
    return same or [queue for queue in queues if not any(_share_a_prefix(each, queue) for each in places)]


def _share_a_prefix(place: Queue, queue: Queue) -> bool:
    """The result backend ends its prefix with "_", unless that ends in a separator already."""
    return bool(queue.prefix) and place.prefix in (queue.prefix, queue.prefix + b"_")


def _with_bins(queue: Queue, bins: tuple[Bin, ...], can_requeue: bool) -> Queue:
    refusals = {"dead:trim": _NO_TRIM} | ({} if can_requeue else {"dead:requeue": NOT_EXTENDED})
    return replace(
        queue, bins=queue.bins | {State.DEAD: bins}, elsewhere=(), refusals=queue.refusals | refusals
    )


def _routes(index: FailureIndex, queue: Queue, bin: Bin) -> Collection[bytes]:
    """The queue of results holds those that no other has."""
    return bin.routes if State.WAITING in queue.bins else index.routes(bin.key) - set(bin.routes)


def dead_reader(client: Client, queue: Queue, bin: Bin) -> KeyedReader:
    index = Failures.of(client).index(bin.database)

    def listed() -> IndexedKeys:
        index.complete(bin.key)
        return index.listed(bin.key, _routes(index, queue, bin))

    return KeyedReader(client, bin, listed)


def count_dead(failures: Failures, queue: Queue, context: SampleContext) -> tuple[int | None, Delta | None]:
    """Returns the count, and the arrivals since the last poll. It sends no command."""
    bins = queue.bins.get(State.DEAD, ())
    places = [(index := failures.index(bin.database), bin.key, _routes(index, queue, bin)) for bin in bins]
    counts = [index.count(start, routes) for index, start, routes in places]
    last = context.memory.last
    if not counts or None in counts:
        context.memory.last = context.now if last is None else last
        return None, None
    added = sum(index.added(start, routes) for index, start, routes in places)
    if isinstance(last, int | float):
        # The queue was watched before it had a count. Those that have failed since then are new.
        members = (each for index, start, routes in places for each in index.listed(start, routes).members)
        context.memory.last = (last, added - sum(at > last for at, _ in members))
    return sum(filter(None, counts)), by_counter(context, added, leads=True)
