"""Finding a message in any state of any queue of any server, a bounded slice at a time."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from itertools import groupby, takewhile
from typing import Any, cast

from queues.broker.client import Client
from queues.broker.readers.bins import length_command
from queues.broker.readers.spans import BATCH, BATCH_BYTES
from queues.browse.lookup import look_up, queues_having
from queues.browse.selection import Cursor, SelectedPage, Selection
from queues.catalog.catalog import Catalog
from queues.errors import Problem, Unreachable
from queues.layouts import LAYOUTS
from queues.layouts.capabilities import FindsIds, RepeatsStates
from queues.messages.render import compact
from queues.messages.search import Filter, Matcher
from queues.model.change import Command
from queues.model.keys import key_bytes
from queues.model.message import Entry, Message, Ref
from queues.model.queue import Bin, KeyUse, Kind, Queue, State
from queues.model.sample import Sample

MOST_HITS = 50
QUEUES_AT_ONCE = 50
QUEUES_A_WAVE = 8
"""On a distant server, the first pages of this many queues share their round trips."""
MOST_OTHER_KEYS = 500


class Closeness(IntEnum):
    """How much of a message the text is."""

    PART = 0
    VALUE = 1
    """The whole of one of its values."""
    ID = 2
    """Its id, or its whole body."""


@dataclass(frozen=True)
class SearchCursor:
    """How far a search has got. It goes through the queues by server and id, and then the other keys."""

    match: str
    by_id: tuple[tuple[str, str], ...] | None = None
    """The servers and layouts in which it is a job's id, and whose data is not read. None until looked up."""
    server: str = ""
    queue_id: str = ""
    """The queues up to this one are done."""
    within: Cursor | None = None
    """How far the search has got in the next queue."""
    found: int = 0
    in_other_keys: bool = False
    given_early: Ref | None = None
    """An exact hit that was given ahead of its turn."""
    closest: Closeness = Closeness.PART
    """Of all hits so far."""


@dataclass(frozen=True)
class Hit:
    queue: Queue
    message: Message
    place: int | None = None
    """Its place in the line, counted from 1."""
    wait: float | None = None
    """Seconds until it runs, at today's pace."""
    wait_is_upper_bound: bool = False
    closeness: Closeness = Closeness.PART


@dataclass(frozen=True)
class SearchResult:
    hits: list[Hit]
    search: SearchCursor
    finished: bool
    searched: int
    queues: int
    skipped: list[str]
    """What could not be read, and why."""

    @property
    def leading(self) -> int:
        """How many of the first hits are whole matches, as close as any before. They go above those."""
        return sum(Closeness.PART < hit.closeness == self.search.closest for hit in self.hits)


class Finder:
    """Carries a search on for one slice of time."""

    def __init__(
        self, catalog: Catalog, samples: Mapping[str, Sample], search: SearchCursor, most: int
    ) -> None:
        self._catalog, self._samples, self._search = catalog, samples, search
        self._text = search.match.strip()
        self._filter, self._most = Filter(self._text), min(most, MOST_HITS)
        self._closer_than: Closeness | None = None
        """Only such hits are wanted, while it looks ahead."""
        self._hits: list[Hit] = []
        self._skipped: list[str] = []
        self._sharers: dict[tuple[str, bytes], list[Queue]] = defaultdict(list)
        """The queues of each shared sorted set. The first reads it for all."""

    def run(self, seconds: float) -> SearchResult:
        others, clients = self._other_keys(), self._catalog.clients
        deadline = self._catalog.clock.stopwatch() + seconds
        queues = sorted(
            (each for client in clients.values() for each in self._catalog.queues(client)), key=_order
        )
        if self._search.by_id is None:
            self._look_up(queues)
        queues = [each for each in queues if (each.server, each.layout) not in (self._search.by_id or ())]
        queues = sorted({each.id: each for each in (*others, *queues)}.values(), key=_order)
        for queue in queues:
            for bins in queue.bins.values():
                if bins[0].shared and bins[0].kind is Kind.ZSET:
                    self._sharers[queue.server, bins[0].key].append(queue)
        rest = self._go_through(queues, deadline)
        if rest and not self._search.found:
            self._look_ahead(queues, deadline)
        closest = max([self._search.closest, *(hit.closeness for hit in self._hits)])
        search = replace(self._search, found=self._search.found + len(self._hits), closest=closest)
        if not rest and not search.found:
            self._name_the_unread(len(others))
        hits = sorted(self._hits, key=lambda hit: (-hit.closeness, hit.message.id != self._text))
        return SearchResult(hits, search, not rest, len(queues) - len(rest), len(queues), self._skipped)

    def _go_through(self, queues: list[Queue], deadline: float) -> list[Queue]:
        """Searches the queues until the deadline, and returns those that are left."""
        while rest := self._after(queues):
            if len(self._hits) >= self._most or self._catalog.clock.stopwatch() > deadline:
                break
            try:
                self._step(rest, deadline)
            except Unreachable as problem:
                self._skipped.append(f"The rest of {rest[0].server}: {problem}")
                self._pass(_on_one_server(rest)[-1])
        return rest

    def _look_ahead(self, queues: list[Queue], deadline: float) -> None:
        """When the first results are full, looks on for a closer hit, so that it is not left for later."""
        ahead, closest = Finder(self._catalog, self._samples, self._search, 1), None
        ahead._sharers = self._sharers
        ahead._closer_than = max((hit.closeness for hit in self._hits), default=Closeness.PART)
        while ahead._closer_than < Closeness.ID:
            ahead._go_through(queues, deadline)
            if not ahead._hits:
                break
            closest = max(ahead._hits, key=lambda hit: hit.closeness)
            ahead._hits, ahead._closer_than = [], closest.closeness
        if closest:
            self._hits.append(closest)
            self._search = replace(self._search, given_early=closest.message.ref)

    def _other_keys(self) -> list[Queue]:
        """Returns the keys that are not queues and whose names discovery has kept, lone keys first."""
        found: list[Queue] = []
        for others in map(self._catalog.others, self._catalog.clients.values()):
            keys = sorted(others.keys, key=lambda key: key.family is not None)[:MOST_OTHER_KEYS]
            found += filter(None, (others.named(key.name) for key in keys))
        return found

    def _name_the_unread(self, searched: int) -> None:
        clients = self._catalog.clients.values()
        if any(self._catalog.others(client).named(self._text) for client in clients):
            self._skipped.append("The names of keys. One under Other keys has this name.")
        if (unread := sum(self._catalog.others(client).count for client in clients) - searched) > 0:
            self._skipped.append(f"{unread:,} of the keys under Other keys. Open one there to search it.")

    def _after(self, queues: list[Queue]) -> list[Queue]:
        done = self._search.in_other_keys, self._search.server, self._search.queue_id
        return queues[bisect_right(queues, done, key=_order) :]

    def _pass(self, queue: Queue) -> None:
        in_other_keys, server, id = _order(queue)
        self._search = replace(
            self._search, in_other_keys=in_other_keys, server=server, queue_id=id, within=None
        )

    def _look_up(self, queues: list[Queue]) -> None:
        by_id, id = [], self._text
        jobs = sorted(filter(_knows_ids, queues), key=_kind)
        for (server, name), own in groupby(jobs, _kind):
            client, layout, before = self._catalog.clients[server], LAYOUTS[name], len(self._hits)
            # Whatever keeps it from being looked up is met again, and told, when the queues are read.
            with suppress(Problem):
                having = queues_having(client, list(own), key_bytes(id))
                self._add(self._jobs(client, having if layout.by_id else []))
                for queue in having if len(self._hits) == before else ():
                    if isinstance(layout, FindsIds) and (
                        status := layout.unlisted(client, queue, key_bytes(id))
                    ):
                        self._skipped.append(f"The {status} jobs of {queue.name}. One of them has this id.")
            by_id += [(server, name)] * (len(self._hits) > before)
        self._search = replace(self._search, by_id=tuple(by_id))

    def _jobs(self, client: Client, queues: list[Queue]) -> Iterator[Hit | None]:
        """Yields the jobs whose id is the text. Where ids are numbers, every queue has one."""
        found = look_up(client, queues, key_bytes(self._text))
        reads = [
            partial(self._job, self._selection(queue, state), part, entry)
            for queue, state, part, entry in found
        ]
        for at in range(0, len(reads), QUEUES_AT_ONCE):
            yield from client.together(reads[at : at + QUEUES_AT_ONCE])

    def _job(self, selection: Selection, part: int, entry: Entry) -> Hit | None:
        """An id that is masked must not be found."""
        (entry,) = selection.loaded(part, [entry])
        is_shown = self._text in (selection.content(part, entry).id or "")
        return self._hit(selection, part, entry) if is_shown else None

    def _step(self, rest: list[Queue], deadline: float) -> None:
        """Goes on within the next queue, or through some queues of its server."""
        within, first = self._search.within, rest[0]
        if within and within.queue_id == first.id and within.state in first.bins:
            states = list(first.bins)
            self._read(first, states[states.index(within.state) :], within, deadline)
            return
        some = _on_one_server(rest[:QUEUES_AT_ONCE])
        for queue, states in self._worth_reading(self._catalog.clients[first.server], some):
            if not self._read(queue, states, None, deadline) or self._catalog.clock.stopwatch() > deadline:
                return

    def _read(self, queue: Queue, states: Sequence[State], start: Cursor | None, deadline: float) -> bool:
        """Searches one queue, and tells whether it has come to its end."""
        for state in states:
            sharers = self._sharers.get((queue.server, queue.bins[state][0].key))
            if sharers and sharers[0].id != queue.id:
                continue
            selection = self._selection(queue, state)
            selection.of_all_queues = bool(sharers)
            cursor: Cursor | None = start if start and start.state is state else selection.start()
            try:
                while cursor:
                    if len(self._hits) >= self._most or self._catalog.clock.stopwatch() > deadline:
                        self._search = replace(self._search, within=cursor)
                        return False
                    wanted = self._most - len(self._hits) if self._closer_than is None else BATCH
                    selected, _, cursor = selection.step(cursor, wanted)
                    if selected:
                        self._add_page(selection, selected, sharers or ())
            except Unreachable:
                raise
            except Problem as problem:
                self._skipped.append(self._catalog.mask.keys_in(f"{queue.name}, {state}: {problem}"))
        self._pass(queue)
        return True

    def _add_page(self, selection: Selection, selected: SelectedPage, sharers: Sequence[Queue]) -> None:
        part, entries = selected.part, {at: selected.page.entry(at) for at in selected.picks}
        if (least := self._closer_than) is not None:
            entries = {
                at: one for at, one in entries.items() if self._closeness(selection, part, one) > least
            }
        owners = dict.fromkeys(entries, selection)
        if sharers and entries:
            owners = self._owners(selection, part, entries, sharers)
        reads = [partial(self._hit, owners[at], part, entries[at]) for at in sorted(owners)]
        self._add(selection.client.together(reads))

    def _owners(
        self, selection: Selection, part: int, entries: dict[int, Entry], sharers: Sequence[Queue]
    ) -> dict[int, Selection]:
        """A hit in a bin that several queues share goes to the first that it belongs to."""
        selections = [self._selection(each, selection.state) for each in sharers]
        owned = selection.client.together([partial(each.own, part, entries) for each in selections])
        owners: dict[int, Selection] = {}
        for each, own in zip(selections, owned, strict=True):
            owners = dict.fromkeys(own, each) | owners
        if unowned := len(entries) - len(owners):
            key = self._catalog.mask.key(selection.bins[part].key)
            self._skipped.append(f"The jobs of unknown queues in the key {key}. {unowned:,} of them matched.")
        return owners

    def _worth_reading(self, client: Client, queues: list[Queue]) -> Iterator[tuple[Queue, list[State]]]:
        """Each queue, with the states that may hold a match. Short bins share their round trips."""
        bins = {bin.key: bin for queue in queues for own in queue.bins.values() for bin in own}
        bins = {key: bin for key, bin in bins.items() if bin.kind is not Kind.VIEW}
        lengths = dict(zip(bins, client.each([length_command(bin) for bin in bins.values()]), strict=True))
        ruled_out = {key for key, length in lengths.items() if length == 0}
        short = {
            bin.key: bin
            for queue in queues
            if LAYOUTS[queue.layout].bare and not queue.body_key
            for own in queue.bins.values()
            for bin in own
            if bin.kind is not Kind.STREAM
            and isinstance(length := lengths.get(bin.key), int)
            and 0 < length <= BATCH
        }
        matcher = Matcher(self._filter, self._catalog.mask)
        for key, values in _contents(client, list(short.values()), lengths):
            if not matcher.may_match(values):
                ruled_out.add(key)
        worth = [
            (queue, [state for state, own in queue.bins.items() if not _all_in(own, ruled_out)])
            for queue in queues
        ]
        for at in range(0, len(worth), QUEUES_A_WAVE):
            wave = worth[at : at + QUEUES_A_WAVE]
            unmatched = self._unmatched(client, wave) if client.round_trips.is_far else set()
            for queue, states in wave:
                yield queue, [state for state in states if (queue.id, state) not in unmatched]

    def _unmatched(self, client: Client, wave: list[tuple[Queue, list[State]]]) -> set[tuple[str, State]]:
        """Reads the first page of some states together, and returns those that end there with no match."""
        selections = [
            self._selection(queue, state)
            for queue, states in wave
            for state in states
            if state is not State.ACTIVE
            and not any(bin.shared or bin.kind is Kind.VIEW for bin in queue.bins[state])
        ]
        answers = client.together([partial(_ends_unmatched, each) for each in selections])
        return {(each.queue.id, each.state) for each, ends in zip(selections, answers, strict=True) if ends}

    def _selection(self, queue: Queue, state: State) -> Selection:
        selection = Selection.of(self._catalog, queue, state, self._filter)
        selection.patience = 2
        return selection

    def _add(self, hits: Iterable[Hit | None]) -> None:
        for hit in filter(None, hits):
            if (early := self._search.given_early) and _same(early, hit.message.ref):
                self._search = replace(self._search, given_early=None)
            else:
                self._hits.append(hit)

    def _hit(self, selection: Selection, part: int, entry: Entry) -> Hit | None:
        """It only reads, so the hits of a page can share their round trips."""
        queue, state, layout = selection.queue, selection.state, selection.layout
        if isinstance(layout, RepeatsStates) and layout.listed_elsewhere(
            selection.client, queue, state, entry
        ):
            return None
        hit = Hit(queue, selection.message(part, entry), closeness=self._closeness(selection, part, entry))
        bin = selection.bins[part]
        if state is not State.WAITING or not bin.head or bin.blocked or queue.use is KeyUse.OTHER:
            return hit
        ahead = sum(selection.client.all([length_command(each) for each in selection.bins[:part]]))
        place = ahead + entry.depth(bin) + 1
        sample = self._samples.get(queue.server)
        stats = sample.by_id.get(queue.id) if sample and not sample.error else None
        flow = stats.trend.flow if stats and stats.trend and not stats.paused else None
        if not (flow and flow.outflow):
            return replace(hit, place=place)
        return replace(hit, place=place, wait=60 * place / flow.outflow, wait_is_upper_bound=flow.lower_bound)

    def _closeness(self, selection: Selection, part: int, entry: Entry) -> Closeness:
        content, text = selection.content(part, entry), self._text.lower()
        decoded = content.decoded
        if not decoded.structured:
            return Closeness.ID if (decoded.text or "").strip().lower() == text else Closeness.PART
        if (content.id or "").lower() == text:
            return Closeness.ID
        is_a_value = json.dumps(text, ensure_ascii=False) in compact(decoded.value).lower()
        return Closeness.VALUE if is_a_value else Closeness.PART


def _contents(
    client: Client, bins: list[Bin], lengths: Mapping[bytes, Any]
) -> Iterator[tuple[bytes, list[bytes]]]:
    """Reads the bins that fit in one reply, with as many in each round trip as fit."""
    sizes = client.each([("MEMORY", "USAGE", bin.key, "SAMPLES", BATCH) for bin in bins])
    asked: list[Command] = []
    held = 0
    for at, (bin, size) in enumerate(zip(bins, sizes, strict=True)):
        if isinstance(size, int) and size <= BATCH_BYTES:
            # One more than there were, to notice that it has grown.
            asked.append(("LRANGE" if bin.kind is Kind.LIST else "ZRANGE", bin.key, 0, lengths[bin.key]))
            held += size
        if asked and (held >= BATCH_BYTES or at == len(bins) - 1):
            for (_, key, _, length), values in zip(asked, client.each(asked), strict=True):
                if isinstance(values, list) and len(values) <= int(length):
                    yield cast(bytes, key), values
            asked, held = [], 0


def _all_in(bins: Sequence[Bin], keys: set[bytes]) -> bool:
    return all(bin.kind is not Kind.VIEW and bin.key in keys for bin in bins)


def _ends_unmatched(selection: Selection) -> bool:
    """Whatever keeps it from being read is met again, and told, when it is searched."""
    selection.patience = 0
    with suppress(Problem):
        selected, _, cursor = selection.step(selection.start())
        return not (cursor or (selected and selected.picks))
    return False


def _same(one: Ref, other: Ref) -> bool:
    return (one.queue_id, one.state, one.digest) == (other.queue_id, other.state, other.digest)


def _knows_ids(queue: Queue) -> bool:
    layout = LAYOUTS[queue.layout]
    return layout.by_id or isinstance(layout, FindsIds)


def _on_one_server(queues: list[Queue]) -> list[Queue]:
    """Returns the first queue, and those that follow it on the same server."""
    return list(takewhile(lambda each: _order(each)[:2] == _order(queues[0])[:2], queues))


def _order(queue: Queue) -> tuple[bool, str, str]:
    return queue.use is KeyUse.OTHER, queue.server, queue.id


def _kind(queue: Queue) -> tuple[str, str]:
    return queue.server, queue.layout
