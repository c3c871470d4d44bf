"""A state of a queue, and a filter. The list on screen, the count, the export and the action share it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

from queues.broker.bins import check_span, reader
from queues.broker.link import Link
from queues.broker.spans import BATCH, Count, Page, Span
from queues.errors import Invalid, NotFound
from queues.messages.content import Content
from queues.messages.masking import Mask
from queues.messages.search import Filter, Sieve
from queues.messages.showing import one_line, preview
from queues.model import Bin, Entry, Message, Queue, Ref, State, digest

PAGE_BYTES = 20_000_000
NO_FILTER = Filter()


@dataclass(frozen=True)
class Cursor:
    queue_id: str
    state: State
    backward: bool
    part: Count
    span: Span | None = None
    """None where that bin has not been opened yet."""


@dataclass(frozen=True)
class Stretch:
    """One page of a bin, and which of its entries are selected."""

    part: int
    page: Page[Span]
    picks: Sequence[int]


@dataclass(frozen=True)
class Listing:
    messages: list[Message]
    cursor: Cursor | None
    matched: int
    scanned: int


class Selection:
    """Nothing here writes to Redis."""

    def __init__(
        self, link: Link, queue: Queue, state: State, mask: Mask, filter: Filter = NO_FILTER
    ) -> None:
        if state not in queue.bins:
            raise Invalid(f"The queue {queue.name!r} has no {state} state. It has: {', '.join(queue.bins)}.")
        self.link, self.queue, self.state, self.mask, self.filter = link, queue, state, mask, filter
        self.bins = queue.bins[state]
        self.filtered = bool(filter)
        self._sieve = Sieve(filter, mask)

    def bin(self, part: int) -> Bin:
        if part >= len(self.bins):
            raise NotFound("The queue has changed its keys since this page was read. Load it again.")
        return self.bins[part]

    def read(self, part: int, span: Span, count: int = BATCH, *, backward: bool = False) -> Stretch:
        page = reader(self.link, self.bin(part)).read(span, count, backward=backward)
        if not self.filtered:
            return Stretch(part, page, range(len(page.values)))
        return Stretch(part, page, self._sieve.pick(page.values, lambda at: self.content(page.entry(at))))

    def start(self, *, backward: bool = False) -> Cursor:
        return Cursor(self.queue.id, self.state, backward, len(self.bins) - 1 if backward else 0)

    def step(self, cursor: Cursor, most: int = BATCH) -> tuple[Stretch | None, int, Cursor | None]:
        """Up to `most` selected entries, how many were looked at, and where to go on from."""
        if (cursor.queue_id, cursor.state) != (self.queue.id, self.state):
            raise Invalid("The cursor belongs to another queue or state.")
        part, backward, stretch, visited = cursor.part, cursor.backward, None, 0
        check_span(self.bin(part), cursor.span)
        if span := cursor.span or reader(self.link, self.bins[part]).open():
            stretch = self.read(part, span, BATCH if self.filtered else most, backward=backward)
            visited = stretch.picks[most - 1] + 1 if len(stretch.picks) > most else len(stretch.page.values)
            stretch, span = Stretch(part, stretch.page, stretch.picks[:most]), stretch.page.rest(visited, 0)
        part += 0 if span else -1 if backward else 1
        return (
            stretch,
            visited,
            Cursor(self.queue.id, self.state, backward, part, span) if 0 <= part < len(self.bins) else None,
        )

    def stretches(self) -> Iterator[Stretch]:
        cursor: Cursor | None = self.start()
        while cursor:
            stretch, _, cursor = self.step(cursor)
            if stretch:
                yield stretch

    def listing(self, limit: int | None, cursor: Cursor | None, seconds: float = inf) -> Listing:
        """A page of messages, short if time runs out. With no limit it only counts."""
        messages: list[Message] = []
        deadline, matched, scanned, size = time.monotonic() + seconds, 0, 0, 0
        while cursor and (limit is None or matched < limit) and size < PAGE_BYTES:
            stretch, visited, cursor = self.step(cursor, BATCH if limit is None else limit - matched)
            scanned += visited
            if stretch:
                matched += len(stretch.picks)
                if limit is not None:
                    messages += [self.message(stretch.part, stretch.page.entry(at)) for at in stretch.picks]
                    size = sum(len(message.body) for message in messages)
            if self.filtered and time.monotonic() > deadline:
                break
        return Listing(messages, cursor, matched, scanned)

    def find(self, ref: Ref) -> Entry:
        entry = reader(self.link, self.bin(ref.part)).find([ref]).get(ref)
        if entry is None:
            raise NotFound("Already gone: that message is no longer there.")
        return entry

    def content(self, entry: Entry) -> Content:
        return Content(entry.value, entry.score, self.queue, self.state, self.mask)

    def ref(self, part: int, entry: Entry) -> Ref:
        return Ref(
            self.queue.id, self.state, part, digest(entry.value), entry.index, entry.length, entry.score
        )

    def message(self, part: int, entry: Entry) -> Message:
        content = self.content(entry)
        id, kind = (text and one_line(text, 100) for text in (content.id, content.kind))
        error = content.error and one_line(content.error, 500)
        return Message(self.ref(part, entry), content.body, preview(content), error, content.time, id, kind)
