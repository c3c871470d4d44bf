"""Counting a bin's messages by cause, a slice of time at each request. The store carries the count on."""

import time
from dataclasses import dataclass, field, replace

from queues import codec
from queues.browse.selection import Cursor, Selection
from queues.errors import Busy, Conflict, StoreFailed
from queues.messages.causes import cause_id, cause_of
from queues.messages.render import one_line
from queues.model.keys import digest
from queues.store import Store

MOST_CAUSES = 500
SLICE = 0.4
RECENT = 10
FRESH = 30
"""Seconds for which a finished count stands, if the bin shows no change."""


@dataclass
class Cause:
    id: str
    summary: str
    count: int
    example: str
    ref: str
    first: float | None = None
    last: float | None = None


@dataclass
class Grouping:
    length: int
    began_at: float
    cursor: Cursor | None
    contents: str = ""
    checked: bool = True
    ended_at: float = 0
    scanned: int = 0
    others: int = 0
    """Messages whose causes came after the first 500."""
    causes: dict[str, Cause] = field(default_factory=dict)

    @property
    def largest_first(self) -> list[Cause]:
        return sorted(self.causes.values(), key=lambda cause: -cause.count)


def group(selection: Selection, by: str | None, store: Store, lenient: bool = False) -> Grouping:
    """`lenient` takes a recent count unchecked, so that open pages do not keep reading a growing pile."""
    client, queue = selection.client, selection.queue
    key = digest(f"{client.id} {queue.id} {selection.state} {by}".encode())
    saved = store.scratch.grouping(key)
    grouping = codec.load(Grouping, saved) if saved else None
    if grouping and (
        time.time() - grouping.ended_at > FRESH
        or queue.id in store.operations.queues_touched(client.id, grouping.began_at, running=False)
    ):
        grouping = None
    if grouping and lenient and not grouping.cursor and time.time() - grouping.ended_at < RECENT:
        return replace(grouping, checked=False)
    # A capped list changes while its length does not, so the newest messages are compared too.
    length, spans = selection.length(), selection.spans()
    contents = digest(repr((length, *spans)).encode())
    if grouping is None or (not grouping.cursor and grouping.contents != contents):
        grouping = Grouping(length, time.time(), selection.start(), contents)
    if grouping.cursor:
        try:
            _count(grouping, selection, by)
        except Busy:
            raise
        except Conflict:
            # Its place in the list is lost, so the next request starts again.
            grouping = Grouping(length, time.time(), selection.start(), contents, ended_at=time.time())
        try:
            store.scratch.save_grouping(key, codec.dump(grouping))
        except StoreFailed:
            if grouping.cursor:
                raise
    return grouping


def _count(grouping: Grouping, selection: Selection, by: str | None) -> None:
    deadline, selection.complete = time.monotonic() + SLICE, True
    while grouping.cursor and time.monotonic() < deadline:
        selected, visited, grouping.cursor = selection.step(grouping.cursor)
        grouping.scanned += visited
        if selected is None:
            continue
        for entry in map(selected.page.entry, selected.picks):
            content = selection.content(selected.part, entry)
            summary = cause_of(content, by)
            cause = grouping.causes.get(summary)
            if cause is None and len(grouping.causes) >= MOST_CAUSES:
                grouping.others += 1
                continue
            if cause is None:
                example = selection.message(selected.part, entry)
                text = one_line(example.error or example.preview)
                cause = grouping.causes[summary] = Cause(
                    cause_id(summary, by), summary, 0, text, codec.ref_token(example.ref)
                )
            cause.count += 1
            if at := content.time:
                cause.first, cause.last = min(cause.first or at, at), max(cause.last or at, at)
    grouping.ended_at = time.time()
