"""Looking at messages. Nothing here writes to Redis."""

from dataclasses import dataclass

from queues.broker.bins import check_span, reader
from queues.broker.link import Link
from queues.broker.spans import Count, Span
from queues.errors import Invalid, NotFound
from queues.messages.decoding import decode
from queues.messages.fields import error_of, time_of
from queues.model import Bin, Entry, Message, Queue, Ref, State, digest, unix_time

PAGE_BYTES = 20_000_000


@dataclass(frozen=True)
class Cursor:
    queue_id: str
    state: State
    backward: bool
    part: Count
    span: Span | None = None
    """None where that bin has not been opened yet."""


@dataclass(frozen=True)
class Listing:
    messages: list[Message]
    cursor: Cursor | None


def bins_of(queue: Queue, state: State) -> tuple[Bin, ...]:
    if state not in queue.bins:
        raise Invalid(f"The queue {queue.name!r} has no {state} state. It has: {', '.join(queue.bins)}.")
    return queue.bins[state]


def bin_of(queue: Queue, state: State, part: int) -> Bin:
    bins = bins_of(queue, state)
    if part >= len(bins):
        raise NotFound("The queue has changed its keys since this page was read. Load it again.")
    return bins[part]


def list_messages(
    link: Link, queue: Queue, state: State, limit: int, cursor: Cursor | None = None, backward: bool = False
) -> Listing:
    parts = range(len(bins_of(queue, state)))
    cursor = cursor or Cursor(queue.id, state, backward, parts[-1 if backward else 0])
    if (cursor.queue_id, cursor.state) != (queue.id, state):
        raise Invalid("The cursor belongs to another queue or state.")
    backward, part, span = cursor.backward, cursor.part, cursor.span
    check_span(bin_of(queue, state, part), span)
    messages: list[Message] = []
    while part in parts and len(messages) < limit and sum(len(m.body) for m in messages) < PAGE_BYTES:
        source = reader(link, queue.bins[state][part])
        if span := span or source.open():
            page = source.read(span, limit - len(messages), backward=backward)
            messages += [_message(queue, state, part, entry) for entry in page.entries]
            span = page.rest(len(page.entries), 0)
        if not span:
            part += -1 if backward else 1
    return Listing(messages, Cursor(queue.id, state, backward, part, span) if part in parts else None)


def get_message(link: Link, queue: Queue, ref: Ref) -> Message:
    entry = reader(link, bin_of(queue, ref.state, ref.part)).find([ref]).get(ref)
    if entry is None:
        raise NotFound("Already gone: that message is no longer there.")
    return _message(queue, ref.state, ref.part, entry)


def _message(queue: Queue, state: State, part: int, entry: Entry) -> Message:
    ref = Ref(queue.id, state, part, digest(entry.value), entry.index, entry.length, entry.score)
    decoded = decode(entry.value)
    time = (unix_time(float(entry.score)) if entry.score else None) or time_of(decoded, queue.time_field)
    return Message(ref, entry.value, error_of(decoded), time)
