"""Reading messages that lie in no one list or sorted set, such as those that workers hold."""

from collections.abc import Callable

from queues.broker.client import Client
from queues.broker.readers.base import Page, Reader
from queues.broker.readers.spans import BATCH, ViewSpan
from queues.model.message import Entry
from queues.model.queue import Bin

Fetch = Callable[[str], tuple[list[bytes], str | None]]
"""Given a cursor, at first empty: a bounded number of values, and the next cursor or None at the end."""


class ViewReader(Reader[ViewSpan]):
    """Reads a view, which has one direction and no length, and allows no action."""

    SPAN = ViewSpan

    def __init__(self, client: Client, bin: Bin, fetch: Fetch) -> None:
        super().__init__(client, bin)
        self._fetch = fetch

    def measure(self) -> tuple[int, int]:
        return 0, 0

    def open(self, *, skip: int = 0) -> ViewSpan:
        return ViewSpan("", 0, 0)

    def read(self, span: ViewSpan, count: int = BATCH, *, backward: bool = False) -> Page[ViewSpan]:
        fetched, following = self._fetch(span.cursor)
        values = fetched[span.skip : span.skip + count]

        def rest(visited: int, removed: int) -> ViewSpan | None:
            if span.skip + visited < len(fetched):
                return ViewSpan(span.cursor, span.skip + visited, span.before + visited)
            return None if following is None else ViewSpan(following, 0, span.before + visited)

        def entry(at: int) -> Entry:
            return Entry(values[at], span.before + at, 2**31)

        return Page(values, entry, rest, lambda origin, count, picks: origin)
