"""Checks and look-ups that actions share as they find their source and their target."""

from collections.abc import Sequence
from dataclasses import replace

from queues import codec
from queues.broker.client import Client
from queues.broker.readers.streams import Item, PendingReader, read_groups
from queues.catalog.catalog import Catalog
from queues.config.schema import POP_ENDS
from queues.errors import Conflict, Forbidden, GroupUnknown, Invalid, NotFound
from queues.model.keys import key_text
from queues.model.queue import Bin, Kind, Queue, State
from queues.operations.fields import RequestFields


def check_writable(queue: Queue) -> None:
    if queue.read_only:
        raise Forbidden(f"The queue {queue.name!r} is read-only.")
    if reason := queue.refusals.get("*"):
        raise Conflict(f"Cannot change {queue.name!r}: {reason}.")


def with_pop(catalog: Catalog, queue: Queue, pop: str) -> Queue:
    head = queue.bins[queue.home][0].head
    if head not in (None, POP_ENDS[pop]):
        raise Conflict(f"`pop` contradicts the consuming end that is known for {queue.name!r}.")
    return queue if head else catalog.remember_end(queue, pop)


def check_one_slot(client: Client, queue: Queue, state: State) -> None:
    if in_several_slots(client, queue.bins.get(state, ())):
        raise Conflict(
            f"The {state} keys of {queue.name!r} lie in several slots. "
            "Name one in the config, or give them a common {tag}."
        )


def in_several_slots(client: Client, bins: Sequence[Bin]) -> bool:
    return any(client.apart(bins[0].key, bin.key) for bin in bins)


def find_other_queue(catalog: Catalog, request: RequestFields, queue: Queue) -> Queue | None:
    """Returns the request's target queue, unless that is `queue` itself."""
    if request.target is None or request.target == queue.name:
        return None
    other = catalog.examined(catalog.find(request.target, queue.server, queue.layout))
    check_writable(other)
    return other


def with_given_ends(
    catalog: Catalog, request: RequestFields, queue: Queue, other: Queue | None
) -> tuple[Queue, Queue | None]:
    """Applies `pop` and `dead_oldest`. `pop` is about the target queue once the source's end is known."""
    if request.pop and other and queue.bins[queue.home][0].head is not None:
        other = with_pop(catalog, other, request.pop)
    elif request.pop:
        queue = with_pop(catalog, queue, request.pop)
    if request.dead_oldest:
        queue = catalog.remember_dead_order(queue, request.dead_oldest)
    return queue, other


def with_group(
    client: Client, request: RequestFields, queue: Queue, state: State, *, required: bool
) -> Queue:
    """Narrows a stream's pending entries to one consumer group, if one is named or `required`."""
    bins = queue.bins.get(state, ())
    if not (bins and bins[0].pending and bins[0].kind is Kind.STREAM):
        if request.group:
            raise Invalid("`group` goes only with the active entries of a stream.")
        return queue
    if not (request.group or required):
        return queue
    names = _groups_concerned(client, request, bins[0])
    if len(names) > 1:
        raise GroupUnknown(sorted(map(key_text, names)))
    return replace(queue, bins=queue.bins | {state: (replace(bins[0], group=min(names, default=None)),)})


def _groups_concerned(client: Client, request: RequestFields, bin: Bin) -> set[bytes]:
    groups = {key_text(group.name): group for group in read_groups(client, bin.key)}
    if request.group:
        if request.group not in groups:
            raise NotFound(f"The stream has no group named {request.group!r}.")
        return {groups[request.group].name}
    if request.refs:
        found = PendingReader(client, bin).find([codec.parse_ref(text) for text in request.refs])
        return {Item.of(entry.value).group or b"" for entry in found.values()}
    return {group.name for group in groups.values() if group.pending}
