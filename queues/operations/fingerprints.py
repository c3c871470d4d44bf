"""What a confirmation carries of the messages that it counted, and the check of that when it is confirmed.

Arrivals could be taken for the newest, and pushes to the front for the oldest, so both have their digests.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import accumulate, pairwise

from queues.broker.readers.anchors import DIGEST, LARGE, anchor_of, digests, landmarks_of, marks_of, split
from queues.broker.readers.lists import ListReader
from queues.broker.readers.spans import BATCH_BYTES, ListSpan, ZsetSpan, fitting
from queues.browse.selection import SelectedPage, Selection
from queues.errors import Conflict
from queues.model.keys import digest
from queues.operations.manifest import pages_of, picked_names
from queues.operations.plan import Leg

UPCOMING = 16
NEWEST = 1000
"""How many messages a confirmation looks at, at least, unless they are large."""


def with_newest(selection: Selection, leg: Leg, backward: bool) -> Leg:
    if isinstance(leg.span, ListSpan):
        return _list_with_newest(selection, leg, leg.span)
    if not isinstance(leg.span, ZsetSpan):
        # A stream's ids are exact.
        return leg
    if leg.span.count > 5 * fitting(leg.span.size, NEWEST):
        return replace(leg, older=leg.span)
    names = (
        name
        for page in pages_of(selection, leg.part, leg.span, backward)
        for name in picked_names(selection, page)
    )
    return replace(leg, newest=dict.fromkeys(names, 1))


def _list_with_newest(selection: Selection, leg: Leg, span: ListSpan) -> Leg:
    """Reads from the newest on, as far as a body that has not come up yet. That one anchors the rest."""
    newest: Counter[str] = Counter()
    looked_at = size = 0
    for selected in pages_of(selection, leg.part, span, backward=True):
        page = selected.page
        names: dict[bytes, str] = {}
        sizes = list(accumulate(map(len, page.values), initial=size))
        for at in selected.picks:
            value = page.values[at]
            name = names[value] = names.get(value) or digest(value)
            enough = bool(newest) and (looked_at + at >= NEWEST or sizes[at] >= BATCH_BYTES)
            if enough and name not in newest and len(value) <= max(LARGE, span.size):
                return _with_oldest(
                    selection, replace(leg, newest=dict(newest)), _older(selection, selected, at, newest)
                )
            newest[name] += 1
        looked_at, size = looked_at + len(page.values), sizes[-1]
    return replace(leg, newest=dict(newest))


def _older(selection: Selection, selected: SelectedPage, first: int, newest: Collection[str]) -> ListSpan:
    page, span = selected.page, selected.page.rest(first, 0)
    assert isinstance(span, ListSpan)
    near = [(at - first, digest(page.values[at])) for at in selected.picks if first <= at < first + 64]
    span = replace(span, firm=True, visited="", **anchor_of(page.values[first:]))
    span = ListReader(selection.client, selection.bins[selected.part]).with_landmarks(span)
    return replace(span, **landmarks_of(mark for mark in (*near, *marks_of(span)) if mark[1] not in newest))


def _with_oldest(selection: Selection, leg: Leg, older: ListSpan) -> Leg:
    if older.ahead:
        return replace(leg, older=older)
    oldest = digests(selection.reader(leg.part).read(older, NEWEST).values)
    return replace(leg, older=replace(older, upcoming=oldest[: UPCOMING * DIGEST]), oldest=oldest)


def rechecked(selection: Selection, leg: Leg) -> Leg:
    """The leg less what has been pushed in front of it since it was counted. It refuses insertions."""
    if not isinstance(leg.older, ListSpan):
        return leg
    reader = ListReader(selection.client, selection.bins[leg.part])
    if (older := reader.settle(leg.older)[0]) is None:
        return leg
    marks = [mark for mark in marks_of(older) if mark[0] < older.count]
    if not reader.marks_in_place(older, marks):
        _refuse_insertions(reader, older, marks)
    if not leg.oldest:
        return replace(leg, older=older)
    head, oldest = [digest(value) for value in reader.read(older).values], split(leg.oldest)
    known = set(oldest) if leg.older.count - older.count < len(oldest) else set()
    foreign = next((at for at, name in enumerate(head) if name in known), 0)
    upcoming = "".join(head[foreign : foreign + UPCOMING])
    return replace(leg, older=replace(older, count=older.count - foreign, upcoming=upcoming))


def _refuse_insertions(reader: ListReader, span: ListSpan, marks: list[tuple[int, str]]) -> None:
    """Removals bring the marks closer together. Only insertions move them apart."""
    offsets, places = {name: offset for offset, name in marks}, defaultdict(list)
    for place, entry in enumerate(reader.walk(replace(span, count=span.count + span.ahead), backward=True)):
        if (name := digest(entry.value)) in offsets:
            places[name].append(place)
    found = sorted((offsets[name], each[0]) for name, each in places.items() if len(each) == 1)
    if any(far - near > later - earlier for (earlier, near), (later, far) in pairwise(found)):
        raise Conflict(
            "Messages have been put in among these since they were counted. Nothing was changed; ask again."
        )
