"""What a confirmation carries of the messages that it counted, and the check of that when it is confirmed.

Arrivals could be taken for the newest, and pushes to the front for the oldest, so both have their digests.
An arrival may stand anywhere in a sorted set, so there all members have theirs.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import accumulate, islice, pairwise

from queues.broker.readers.lists import ListReader
from queues.broker.readers.markers import (
    LARGE,
    digests,
    marker_fields,
    spare_marker_fields,
    spare_markers_of,
    split,
)
from queues.broker.readers.spans import BATCH_BYTES, ListSpan, Span, ZsetSpan, fitting
from queues.broker.readers.tails import is_distinctive
from queues.browse.selection import SelectedPage, Selection
from queues.errors import Conflict
from queues.model.keys import digest
from queues.model.queue import State
from queues.operations.manifest import TOO_OLD, Manifest, names_of, pages_of, picked_names
from queues.operations.plan import KeyRange, Plan
from queues.store.scratch import ScratchRecords

UPCOMING = 16
NEWEST = 1000
"""How many messages a confirmation looks at, at least, unless they are large."""
OLDEST, OLDEST_BYTES, SHORT, RUN = 20_000, 20_000_000, 4, 4
"""A confirmation knows so many of the oldest, by short digests, of which a run must agree."""
UNSURE_OF_THE_FRONT = (
    "Workers took so many since the count that qdeck could not tell the next in line from later pushes to "
    "the front. It left up to {:,} there, which count as gone."
)


def with_newest(selection: Selection, key_range: KeyRange, backward: bool) -> KeyRange:
    if isinstance(key_range.span, ListSpan):
        return _with_list_marks(selection, key_range, key_range.span)
    if not isinstance(key_range.span, ZsetSpan):
        # A stream's ids are exact.
        return key_range
    if key_range.listing or key_range.span.count > 5 * fitting(key_range.span.size, NEWEST):
        return replace(key_range, older=key_range.span)
    names = (
        name
        for page in pages_of(selection, key_range.part, key_range.span, backward)
        for name in picked_names(selection, page)
    )
    return replace(key_range, newest=dict.fromkeys(names, 1))


def _with_list_marks(selection: Selection, key_range: KeyRange, span: ListSpan) -> KeyRange:
    """Where bodies repeat, neither a marker nor the digests tell a counted message from an arrival."""
    if selection.layout.by_id:
        return _list_with_newest(selection, key_range, span)
    marked = span if span.tail else _with_tail(selection, key_range.part, span)
    assert marked.tail
    repeats, distinctive = _repeats(Counter(split(marked.tail.names))), is_distinctive(marked.tail.names)
    if not (repeats and distinctive and span.count > 5 * NEWEST):
        counted = _list_with_newest(selection, key_range, span)
        if not (repeats or _repeats(counted.newest)):
            return counted
        if counted.older is None:
            return replace(counted, span=marked)
        if not distinctive:
            # The body that ends the older ones marks a place better than the tail does.
            return counted
    return _with_upcoming(selection, replace(key_range, span=marked), replace(marked, firm=True))


def _with_tail(selection: Selection, part: int, span: ListSpan) -> ListSpan:
    reader = ListReader(selection.client, selection.bins[part])
    return reader.with_tail(span, consumed=selection.state not in (State.DEAD, State.PARKED))


def _repeats(names: Mapping[str, int]) -> bool:
    """Whether a tenth or more are copies. A rare copy is unlikely to arrive in just the wrong place."""
    return bool(names) and len(names) <= 0.9 * sum(names.values())


def _list_with_newest(selection: Selection, key_range: KeyRange, span: ListSpan) -> KeyRange:
    """Reads from the newest on, as far as a body that has not come up yet. That one marks the rest."""
    newest: Counter[str] = Counter()
    looked_at = size = 0
    for selected in pages_of(selection, key_range.part, span, backward=True):
        page = selected.page
        names: dict[bytes, str] = {}
        sizes = list(accumulate(map(len, page.values), initial=size))
        for at in selected.picks:
            value = page.values[at]
            name = names[value] = names.get(value) or digest(value)
            enough = bool(newest) and (looked_at + at >= NEWEST or sizes[at] >= BATCH_BYTES)
            if enough and name not in newest and len(value) <= max(LARGE, span.size):
                return _with_upcoming(
                    selection,
                    replace(key_range, newest=dict(newest)),
                    _older(selection, selected, at, newest),
                )
            newest[name] += 1
        looked_at, size = looked_at + len(page.values), sizes[-1]
    return replace(key_range, newest=dict(newest))


def _older(selection: Selection, selected: SelectedPage, first: int, newest: Collection[str]) -> ListSpan:
    page, span = selected.page, selected.page.rest(first, 0)
    assert isinstance(span, ListSpan)
    near = [(at - first, digest(page.values[at])) for at in selected.picks if first <= at < first + 64]
    span = replace(span, firm=True, visited="", tail=None, **marker_fields(page.values[first:]))
    span = ListReader(selection.client, selection.bins[selected.part]).with_spare_markers(span)
    return replace(
        span,
        **spare_marker_fields(mark for mark in (*near, *spare_markers_of(span)) if mark[1] not in newest),
    )


def _with_upcoming(selection: Selection, key_range: KeyRange, older: ListSpan) -> KeyRange:
    if older.ahead:
        return replace(key_range, older=older)
    upcoming = digests(selection.reader(key_range.part).read(older, UPCOMING).values)
    return replace(key_range, older=replace(older, upcoming=upcoming))


def as_of_now(selection: Selection, plan: Plan, scratch: ScratchRecords) -> Plan:
    """Bounds a plan that had no confirmation to what is there now, though it is counted and listed later."""
    key_ranges = []
    for key_range in plan.key_ranges:
        span, to_list = key_range.span, plan.partial_count or key_range.older
        if isinstance(span, ZsetSpan) and to_list and not plan.in_arrival_order:
            key_range = replace(
                key_range, listing=_list_members(selection, key_range.part, span, plan.drops_newest, scratch)
            )
        elif isinstance(span, ListSpan) and plan.partial_count and not selection.layout.by_id:
            marked = _with_tail(selection, key_range.part, span)
            if marked.tail and _repeats(Counter(split(marked.tail.names))):
                key_range = replace(key_range, span=marked)
        key_ranges.append(key_range)
    return replace(plan, key_ranges=tuple(key_ranges))


def for_confirmation(
    selection: Selection, key_range: KeyRange, backward: bool, scratch: ScratchRecords
) -> KeyRange:
    """Adds what is needed only where time passes between the count and the start."""
    if isinstance(key_range.older, ZsetSpan):
        return replace(
            key_range, listing=_list_members(selection, key_range.part, key_range.older, backward, scratch)
        )
    if isinstance(key_range.older, ListSpan) and key_range.older.upcoming:
        most = max(1, min(OLDEST, OLDEST_BYTES // max(key_range.older.size, 1)))
        entries = islice(selection.reader(key_range.part).walk(key_range.older), most)
        return replace(key_range, oldest=_short(entry.value for entry in entries))
    return key_range


def _list_members(
    selection: Selection, part: int, span: Span | None, backward: bool, scratch: ScratchRecords
) -> str:
    """Stores the digests of all in a span, and answers their id. To apply the filter would take too long."""
    listing, reader = Manifest(), selection.reader(part)
    while span:
        page = reader.read(span, backward=backward)
        for name in names_of(page, range(len(page.values)), selection.bins[part]):
            listing.add(name, 1)
        span = page.rest(len(page.values), 0)
    return listing.keep(scratch)


def _short(values: Iterable[bytes]) -> str:
    return "".join(digest(value)[:SHORT] for value in values)


def rechecked(selection: Selection, plan: Plan, scratch: ScratchRecords) -> Plan:
    """Leaves out the messages that were pushed in front since the count. Raises if any were inserted."""
    key_ranges, unsure = [], 0
    for key_range in plan.key_ranges:
        if key_range.listing and not scratch.upload_length(key_range.listing):
            raise Conflict(TOO_OLD)
        checked, left = (
            _rechecked(selection, key_range) if isinstance(key_range.span, ListSpan) else (key_range, 0)
        )
        key_ranges.append(replace(checked, oldest=""))
        unsure += left
    notes = (UNSURE_OF_THE_FRONT.format(unsure),) if unsure else ()
    return replace(plan, key_ranges=tuple(key_ranges), caveats=plan.caveats + notes)


def _rechecked(selection: Selection, key_range: KeyRange) -> tuple[KeyRange, int]:
    """Returns the checked key range, and how many messages at its head had to be given up."""
    reader = ListReader(selection.client, selection.bins[key_range.part])
    if isinstance(key_range.span, ListSpan) and key_range.span.tail:
        span, unsure = reader.settle(key_range.span)
        if unsure or span is None:
            # The operation comes to the same result, and says so.
            return key_range, 0
        # A script searches only so far for the tail.
        key_range = replace(key_range, span=span)
    if not isinstance(key_range.older, ListSpan) or (older := reader.settle(key_range.older)[0]) is None:
        return key_range, 0
    marks = [] if older.tail else [mark for mark in spare_markers_of(older) if mark[0] < older.count]
    if not reader.marks_in_place(older, marks):
        _refuse_insertions(reader, older, marks)
    if not key_range.oldest or not older.count:
        return replace(key_range, older=older), 0
    foreign, unsure = _count_foreign(reader, older, key_range.oldest), False
    if foreign is None and marks:
        foreign, unsure = older.count - 1 - max(marks)[0], True
    older = replace(older, count=older.count - (foreign or 0))
    older = replace(older, upcoming=digests(reader.read(older, UPCOMING).values))
    return replace(key_range, older=older), (foreign or 0) if unsure else 0


def _count_foreign(reader: ListReader, span: ListSpan, oldest: str) -> int | None:
    """How many of a span's first elements come before the first that was counted. None if none is known."""
    head = _short(reader.read(span).values)
    for at in range(0, len(head), SHORT):
        # Each run is long enough not to fit by chance, and short enough to lie between others' removals.
        run = head[at : at + RUN * SHORT]
        if oldest.endswith(run) or (len(run) == RUN * SHORT and run in oldest):
            return at // SHORT
    return None


def _refuse_insertions(reader: ListReader, span: ListSpan, marks: list[tuple[int, str]]) -> None:
    """Raises if messages were inserted among the counted ones, which shows as marks that moved apart."""
    offsets, places = {name: offset for offset, name in marks}, defaultdict(list)
    for place, entry in enumerate(reader.walk(replace(span, count=span.count + span.ahead), backward=True)):
        if (name := digest(entry.value)) in offsets:
            places[name].append(place)
    found = sorted((offsets[name], each[0]) for name, each in places.items() if len(each) == 1)
    if any(far - near > later - earlier for (earlier, near), (later, far) in pairwise(found)):
        raise Conflict(
            "Messages have been put in among these since they were counted. Nothing was changed; ask again."
        )
