"""A state of a queue, and a filter. The list on screen, the count, the export and the action share it."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import TypeVar

from queues.broker.client import Client
from queues.broker.readers.base import Page, Reader
from queues.broker.readers.bins import length_command
from queues.broker.readers.spans import BATCH, Count, Span
from queues.broker.readers.streams import Item
from queues.catalog.catalog import Catalog
from queues.errors import Busy, Conflict, Invalid, NotFound
from queues.layouts import layout_for_reading
from queues.layouts.capabilities import HasWorkers
from queues.layouts.shared.byte_budget import within_budget
from queues.messages.content import Content
from queues.messages.mask.mask import Mask
from queues.messages.render import one_line, preview
from queues.messages.search import Filter, Matcher, Sifted
from queues.model.identity import MessageIdentity
from queues.model.keys import digest
from queues.model.message import Entry, Message, Ref
from queues.model.queue import Bin, Kind, Queue, Scores, State
from queues.model.worker import Hold, Holding

PAGE_BYTES = 20_000_000
NO_FILTER = Filter()
T = TypeVar("T")


@dataclass(frozen=True)
class Cursor:
    queue_id: str
    state: State
    backward: bool
    part: Count
    span: Span | None = None
    """None where that bin has not been opened yet."""


@dataclass(frozen=True)
class SelectedPage:
    """One page of a bin, and which of its entries are selected."""

    part: int
    page: Page[Span]
    picks: Sequence[int]
    untimed: Sequence[int] = ()
    """Those that a time filter left out only because they have no time."""

    def untimed_before(self, end: int) -> int:
        return sum(at < end for at in self.untimed)


@dataclass(frozen=True)
class Listing:
    messages: list[Message]
    cursor: Cursor | None
    matched: int
    scanned: int
    untimed: int = 0
    """How many of those scanned a time filter left out only because they have no time."""


def bins_of_state(queue: Queue, state: State) -> tuple[Bin, ...]:
    """Refuses a state that the queue does not have."""
    if state not in queue.bins:
        why = "That state is not kept in Redis. " * (state in queue.elsewhere)
        raise Invalid(f"{why}The queue {queue.name!r} has no {state} state. It has: {', '.join(queue.bins)}.")
    return queue.bins[state]


class Selection:
    """Reads the messages of one state of a queue that match a filter. It never writes."""

    def __init__(
        self,
        client: Client,
        queue: Queue,
        state: State,
        mask: Mask,
        filter: Filter = NO_FILTER,
        holdings: Sequence[Holding] = (),
    ) -> None:
        if (filter.worker or filter.held_for) and state is not State.ACTIVE:
            raise Invalid("`worker` and `held_for` select only active messages.")
        self.client, self.queue, self.state, self.mask, self.filter = client, queue, state, mask, filter
        self.bins = bins_of_state(queue, state)
        self.layout = layout_for_reading(queue)
        self._has_bodies = self.layout.by_id or not self.layout.bare
        self.filtered = bool(filter) or any(bin.shared for bin in self.bins)
        self._matcher, self._holdings = Matcher(filter, mask), holdings
        self.complete = False
        """Whether a walk that loses its place must fail, and not just end. With a filter it always does."""
        self.of_all_queues = False
        """Whether it also selects the messages of the other queues that share a bin."""
        self.patience = 20.0
        """Seconds for which a step waits, while an operation rotates the list."""

    @classmethod
    def of(cls, catalog: Catalog, queue: Queue, state: State, filter: Filter = NO_FILTER) -> "Selection":
        client = catalog.clients[queue.server]
        return cls(client, queue, state, catalog.mask, filter, catalog.holdings(queue, state))

    def bin(self, part: int) -> Bin:
        if part >= len(self.bins):
            raise NotFound("The queue has changed its keys since this page was read. Load it again.")
        return self.bins[part]

    def reader(self, part: int) -> Reader[Span]:
        return self.layout.reader(self.client, self.queue, self.bin(part))

    def measures(self) -> list[tuple[int, int]]:
        """Returns each bin's length, and the bytes of its average element."""
        reads = [self.reader(part).measure for part in range(len(self.bins))]
        if any(bin.kind is Kind.VIEW for bin in self.bins):
            return [read() for read in reads]
        return self.client.together(reads)

    def length(self) -> int:
        """Returns the length of its bins, whatever the filter."""
        stored = self.client.all([length_command(bin) for bin in self.bins if bin.kind is not Kind.VIEW])
        keyed = (self.reader(part).measure()[0] for part, bin in enumerate(self.bins) if bin.keyed)
        return sum((*stored, *keyed))

    def read(
        self,
        part: int,
        span: Span,
        count: int = BATCH,
        *,
        backward: bool = False,
        bodies: bool = True,
    ) -> SelectedPage:
        """A page whose bodies are read is bounded by their size too."""
        holds = self.state is State.ACTIVE and bool(bodies or self.filter)
        bin, bodies = self.bin(part), bool(bodies or self.filter) and self._has_bodies
        page = self.reader(part).read(
            span, min(count, self.layout.batch) if self.layout.by_id else count, backward=backward
        )
        if bodies:
            page = within_budget(page, partial(self.layout.body_sizes, self.client, self.queue, bin))
        picks = (
            self.layout.belongs(self.client, self.queue, bin, page.values)
            if bin.shared and not self.of_all_queues
            else range(len(page.values))
        )
        unknown: list[int] = []
        if holds:
            page, picks, unknown = self._with_holds(part, page, picks)
        texts: Sequence[bytes] = [page.values[at] for at in picks] if holds else page.values
        if bodies:
            entries = self.loaded(part, [page.entry(at) for at in picks])
            texts = [self.layout.shown(entry.body or b"") for entry in entries] if self.filter else []
            page = replace(
                page, entry=partial(_loaded_or, dict(zip(picks, entries, strict=True)), page.entry)
            )
        if not self.filter:
            return SelectedPage(part, page, picks)
        ids = [page.values[at] for at in picks] if self.queue.body_key else ()
        sifted = self._sift(texts, ids, lambda at: self.content(part, page.entry(picks[at])))
        self.filter = replace(self.filter, cause_name=self._matcher.cause_name)
        return SelectedPage(
            part, page, [picks[at] for at in sifted.picks], unknown + [picks[at] for at in sifted.untimed]
        )

    def _sift(
        self, texts: Sequence[bytes], ids: Sequence[bytes], content_at: Callable[[int], Content]
    ) -> Sifted:
        """In a queue of ids, the text may be in the id or in its body."""
        sifted = self._matcher.sift(texts, content_at)
        if not (ids and self.filter.match):
            return sifted
        as_text = Matcher(Filter(self.filter.match), self.mask)
        named = as_text.sift(ids, lambda at: self._id_content(ids[at])).picks
        # An id that is a secret of its body must not be found.
        shown = [content_at(at).masked_id(ids[at]) for at in named]
        named = [named[at] for at in as_text.sift(shown, lambda at: self._id_content(shown[at])).picks]
        otherwise = Matcher(replace(self.filter, match=None), self.mask)
        kept = otherwise.sift([ids[at] for at in named], lambda at: content_at(named[at]))
        by_id = ([named[at] for at in places] for places in kept)
        return Sifted(*(sorted({*one, *other}) for one, other in zip(sifted, by_id, strict=True)))

    def _with_holds(
        self, part: int, page: Page[Span], picks: Sequence[int]
    ) -> tuple[Page[Span], list[int], list[int]]:
        """The page with each pick's holder, the picks that the filter means, and those it cannot judge."""
        entries = dict(zip(picks, self._held(part, [page.entry(at) for at in picks]), strict=True))
        page = replace(page, entry=partial(_loaded_or, entries, page.entry))
        since = {
            at: each.hold.since
            for at, each in entries.items()
            if each.hold and self.filter.worker in (None, each.hold.worker)
        }
        if not self.filter.held_for:
            return page, list(since), []
        taken_by = self.client.clock.now() - self.filter.held_for
        old = [at for at, taken in since.items() if taken and taken <= taken_by]
        return page, old, [at for at, taken in since.items() if not taken]

    def still_held(self, part: int, entries: Sequence[Entry]) -> list[bool]:
        """For each, whether it has been held for as long as the filter says."""
        taken_by = self.client.clock.now() - (self.filter.held_for or 0)
        holds = (entry.hold or Hold() for entry in self._held(part, entries))
        return [bool(hold.since and hold.since <= taken_by) for hold in holds]

    def _held(self, part: int, entries: Sequence[Entry]) -> list[Entry]:
        if not isinstance(self.layout, HasWorkers):
            return [entry._replace(hold=Hold()) for entry in entries]
        holds = self.layout.holds(self.client, self.queue, self.bin(part), entries, self._holdings)
        return [entry._replace(hold=hold) for entry, hold in zip(entries, holds, strict=True)]

    def check_complete(self, selected: SelectedPage) -> None:
        """A walk that has lost its place must not pass for one that has reached the end."""
        if selected.page.lost and self.length():
            raise Conflict(
                "The list changed so much while it was read that qdeck lost its place. Start again."
            )

    def loaded(self, part: int, entries: Sequence[Entry]) -> Sequence[Entry]:
        if not self._has_bodies or not entries or entries[0].body is not None:
            return entries
        bodies = self.layout.bodies(self.client, self.queue, self.bin(part), entries)
        return [entry._replace(body=body) for entry, body in zip(entries, bodies, strict=True)]

    def identities(self, part: int, entries: Sequence[Entry]) -> list[MessageIdentity]:
        bin = self.bin(part)
        if self.layout.by_id:
            keys = (self.layout.body_key(self.queue, bin, entry.value) or entry.value for entry in entries)
            return list(map(MessageIdentity.of_id, keys))
        return [self._identity(part, entry) for entry in self.loaded(part, entries)]

    def _identity(self, part: int, entry: Entry) -> MessageIdentity:
        if lasting := self.layout.lasting_id(entry.value if entry.body is None else entry.body):
            return MessageIdentity.of_id(lasting)
        identity = self.content(part, entry).identity
        if identity.is_id or self.bins[part].kind is not Kind.STREAM:
            return identity
        # An entry gets another stream id each time it is added, so only its fields count.
        return MessageIdentity.of_body(repr(Item.of(entry.value).fields).encode())

    def keeps(self, part: int, entries: Sequence[Entry]) -> list[int]:
        """Which of some entries the filter's text, cause and times keep."""
        entries = self.loaded(part, entries)
        texts = [self.layout.shown(entry.value if entry.body is None else entry.body) for entry in entries]
        ids = [entry.value for entry in entries] if self.queue.body_key else ()
        return self._sift(texts, ids, lambda at: self.content(part, entries[at])).picks

    def unfiltered(self) -> "Selection":
        whole = Selection(self.client, self.queue, self.state, self.mask, NO_FILTER, self._holdings)
        whole.patience = self.patience
        return whole

    def start(self, *, backward: bool = False) -> Cursor:
        return Cursor(self.queue.id, self.state, backward, len(self.bins) - 1 if backward else 0)

    def step(self, cursor: Cursor, most: int = BATCH) -> tuple[SelectedPage | None, int, Cursor | None]:
        """Up to `most` selected entries, how many were looked at, and where to go on from."""
        return self._patiently(partial(self._step, cursor, most))

    def spans(self) -> list[Span | None]:
        """Returns, for each bin, a span of all that it holds now."""
        parts = range(len(self.bins))
        occupied = self.occupied(parts)
        return [self._patiently(self.reader(part).open) if part in occupied else None for part in parts]

    def occupied(self, parts: Sequence[int]) -> list[int]:
        """Returns the parts that may hold a message. One round trip rules out several empty bins."""
        counted = [part for part in parts if self.bins[part].kind in (Kind.LIST, Kind.ZSET)]
        if len(counted) < 2:
            return list(parts)
        lengths = self.client.each([length_command(self.bins[part]) for part in counted])
        empty = {part for part, length in zip(counted, lengths, strict=True) if length == 0}
        return [part for part in parts if part not in empty]

    def _patiently(self, read: Callable[[], T]) -> T:
        deadline = time.monotonic() + self.patience
        while True:
            try:
                return read()
            except Busy:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def _step(self, cursor: Cursor, most: int) -> tuple[SelectedPage | None, int, Cursor | None]:
        if (cursor.queue_id, cursor.state) != (self.queue.id, self.state):
            raise Invalid("The cursor belongs to another queue or state.")
        part, backward, selected, visited = cursor.part, cursor.backward, None, 0
        self.reader(part).check(cursor.span)
        if span := cursor.span or self.reader(part).open():
            selected = self.read(part, span, BATCH if self.filtered else most, backward=backward)
            if cursor.span and (self.filter or self.complete):
                self.check_complete(selected)
            visited = (
                selected.picks[most - 1] + 1 if len(selected.picks) > most else len(selected.page.values)
            )
            selected, span = (
                replace(selected, picks=selected.picks[:most]),
                selected.page.rest(visited, 0),
            )
        if span:
            return selected, visited, replace(cursor, span=span)
        later = self.occupied(range(part - 1, -1, -1) if backward else range(part + 1, len(self.bins)))
        return selected, visited, replace(cursor, part=later[0], span=None) if later else None

    def pages(self) -> Iterator[SelectedPage]:
        cursor: Cursor | None = self.start()
        while cursor:
            selected, _, cursor = self.step(cursor)
            if selected:
                yield selected

    def listing(self, limit: int | None, cursor: Cursor | None, seconds: float = inf) -> Listing:
        """A page of messages, short if time runs out. With no limit it only counts."""
        messages: list[Message] = []
        stopwatch = self.client.clock.stopwatch
        deadline, matched, scanned, untimed, size = stopwatch() + seconds, 0, 0, 0, 0
        while cursor and (limit is None or matched < limit) and size < PAGE_BYTES:
            selected, visited, cursor = self.step(cursor, BATCH if limit is None else limit - matched)
            scanned += visited
            if selected:
                matched += len(selected.picks)
                untimed += selected.untimed_before(visited)
                if limit is not None:
                    messages += [
                        self.message(selected.part, selected.page.entry(at)) for at in selected.picks
                    ]
                    size = sum(len(message.body) for message in messages)
            if stopwatch() > deadline:
                break
        return Listing(messages, cursor, matched, scanned, untimed)

    def find(self, ref: Ref) -> Entry:
        entry = self.find_in(ref.part, [ref], thorough=False).get(ref)
        if entry is None:
            raise NotFound("Already gone: that message is no longer there.")
        return self.loaded(ref.part, [entry])[0]

    def find_all(self, refs: Sequence[Ref], *, thorough: bool) -> Iterator[tuple[int, dict[Ref, Entry]]]:
        """Yields each part that still has some of the refs, with their entries."""
        for part in {ref.part for ref in refs}:
            if found := self.find_in(part, [ref for ref in refs if ref.part == part], thorough=thorough):
                yield part, found

    def find_in(self, part: int, refs: Sequence[Ref], *, thorough: bool) -> dict[Ref, Entry]:
        return self.own(part, self.reader(part).find(refs, thorough=thorough))

    def own(self, part: int, entries: dict[T, Entry]) -> dict[T, Entry]:
        """Leaves out the entries of other queues that share the bin."""
        if not (entries and self.bins[part].shared):
            return entries
        pairs, values = list(entries.items()), [each.value for each in entries.values()]
        return dict(pairs[at] for at in self.layout.belongs(self.client, self.queue, self.bins[part], values))

    def content(self, part: int, entry: Entry) -> Content:
        score = None if self.bins[part].scores is Scores.OTHER else entry.score
        body = self.layout.shown(entry.value if entry.body is None else entry.body)
        return Content(body, score, self.queue, self.state, self.mask)

    def _id_content(self, id: bytes) -> Content:
        return Content(id, None, self.queue, self.state, self.mask)

    def ref(self, part: int, entry: Entry) -> Ref:
        return Ref(
            self.queue.id, self.state, part, digest(entry.value), entry.index, entry.length, entry.score
        )

    def message(self, part: int, entry: Entry) -> Message:
        content = self.content(part, entry)
        id, kind = (text and one_line(text, 100) for text in (content.id, content.kind))
        if self.queue.body_key:
            id = preview(self._id_content(content.masked_id(entry.value)))
        error = content.error and one_line(content.error, 500)
        if self.state is State.ACTIVE and not entry.hold:
            (entry,) = self._held(part, [entry])
        holder, when = entry.hold or (None, content.time)
        identity = self.identities(part, [entry])[0] if self.state is State.DEAD else None
        ref = self.ref(part, entry)
        return Message(ref, content.body, preview(content), error, when, id, kind, holder, identity)


def _loaded_or(loaded: dict[int, Entry], bare: Callable[[int], Entry], at: int) -> Entry:
    return loaded.get(at) or bare(at)
