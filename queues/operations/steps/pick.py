"""Reads the selection page by page, and takes each of its messages from where it stands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from queues.broker.progress import Progress
from queues.broker.readers.base import Page, Reader
from queues.broker.readers.spans import ListSpan, Span, ZsetSpan, tail_of
from queues.model.message import Entry
from queues.model.queue import Bin, End, Kind
from queues.operations.manifest import ANY_COUNT, Manifest, names_of
from queues.operations.plan import KeyRange, Strategy
from queues.operations.steps.remover import Remover

REACH = 5000
"""How far a list's marker is searched for. Beyond that it is quicker to read the list again."""
MOST_RESTARTS = 3


@dataclass
class _OpenPage:
    """A page that takes several batches, so that it is read once."""

    page: Page[Span]
    picks: Sequence[int]
    """Those that are still to do."""
    span: Span | None
    """What is left of the key range. The page is of use only while the progress says the same."""
    removed: int = 0


class Picker:
    """The general path. The manifest of what was counted decides which messages it takes."""

    def __init__(
        self,
        remover: Remover,
        key_ranges: Sequence[KeyRange] | None = None,
        *,
        manifest: Callable[[Progress], Manifest | None] = lambda _: None,
        reader: Callable[[int], Reader[Any]] | None = None,
    ) -> None:
        """A fast path may give its own key ranges, its own list of what is selected, and a reader by part."""
        self._remover, self._plan, self._selection = remover, remover.plan, remover.selection
        self._layout, self._given_manifest = remover.execution.layout, manifest
        self._reader = reader or self._selection.reader
        self._key_ranges = key_ranges or self._plan.key_ranges[:: -1 if self._plan.backward else 1]
        self._manifest: Manifest | None = None
        self._open: _OpenPage | None = None
        self._restarts = 0
        self._forgot_moves = False
        """The manifest was loaded after some of its messages had been taken, so it still names those."""

    @property
    def is_between_pages(self) -> bool:
        """It has its manifest, and holds no page that a move of the list would spoil."""
        return self._manifest is not None and self._open is None

    def reset(self) -> None:
        self._manifest = self._open = None

    def prepare(self) -> None:
        self._load_manifest(Progress())

    def step(self, progress: Progress, room: int) -> Progress:
        if self._manifest is None:
            self._manifest, self._forgot_moves = self._load_manifest(progress), progress.changed > 0
            return replace(progress, lost_place=progress.lost_place or not self._manifest.complete)
        if progress.span is None:
            return self._next_key_range(progress)
        part = self._key_ranges[progress.position - 1].part
        if self._open is None or self._open.span != progress.span:
            self._open = self._read(part, progress.span, self._manifest)
        if self._open.page.lost and tail_of(progress.span):
            progress = replace(progress, lost_place=True)
        elif self._open.page.lost and not self._open.page.values:
            return self.restart(progress, part)
        if self._open.picks:
            return self._take(progress, part, self._open, room)
        page, self._open = self._open.page, None
        return replace(progress, span=page.rest(len(page.values), 0))

    def _load_manifest(self, progress: Progress) -> Manifest:
        """The manifest is stored, so that a worker that resumes takes nothing that has arrived meanwhile."""
        if (given := self._given_manifest(progress)) is not None:
            return given
        scratch, id = self._remover.execution.store.scratch, self._remover.execution.operation.id
        if scratch.has_manifest(id):
            return Manifest(scratch.manifest(id))
        key_ranges = list(self._key_ranges[max(0, progress.position - 1) :])
        if progress.span and key_ranges[0].older and not key_ranges[0].newest:
            key_ranges[0] = replace(key_ranges[0], older=progress.span)
        manifest = Manifest.of(self._selection, key_ranges, self._plan.drops_newest, scratch)
        if any(key_range.older for key_range in key_ranges):
            scratch.save_manifest(id, manifest.chunks())
        return manifest

    def _next_key_range(self, progress: Progress) -> Progress:
        if progress.position >= len(self._key_ranges):
            return self._plan.finished(progress)
        span = _loose(self._key_ranges[progress.position].span)
        if self._plan.backward and isinstance(span, ListSpan) and not span.tail:
            # Insertions push selected messages toward the head.
            span = replace(span, count=span.count + span.ahead)
        return replace(progress, position=progress.position + 1, span=span)

    def restart(self, progress: Progress, part: int) -> Progress:
        """Reads a list again from its head, after the markers of the selection's end have gone.

        The manifest alone then says what to take. Bodies that repeat are left, since more may have arrived.
        """
        self._open, self._restarts = None, self._restarts + 1
        if self._manifest and self._manifest.drop_repeated(self._load_manifest(progress)):
            progress = replace(progress, lost_place=True)
        if self._plan.to_the_back and self._forgot_moves:
            # Those that have been moved are in the list still, and would be moved again.
            return replace(progress, span=None, lost_place=True)
        span = self._reader(part).open() if self._restarts <= MOST_RESTARTS else None
        return replace(
            progress,
            span=span and _loose(span),
            lost_place=progress.lost_place or self._restarts > MOST_RESTARTS,
        )

    def _read(self, part: int, span: Span, manifest: Manifest) -> _OpenPage:
        bin, backward = self._plan.bins[part], self._plan.backward
        if bin.kind is Kind.STREAM:
            selected = self._selection.read(part, span, backward=backward, bodies=False)
            return _OpenPage(selected.page, selected.picks, span)
        if self._plan.filter and self._layout.by_id:
            # An id may have gone to another job since it was listed.
            selected = self._selection.read(part, span, backward=backward, bodies=False)
            picks = manifest.select(names_of(selected.page, selected.picks, bin))
            return _OpenPage(selected.page, [selected.picks[at] for at in picks], span)
        page = self._reader(part).read(span, backward=backward)
        return _OpenPage(page, manifest.select(names_of(page, range(len(page.values)), bin)), span)

    def _take(self, progress: Progress, part: int, open_: _OpenPage, room: int) -> Progress:
        page, picks, bin = open_.page, open_.picks[:room], self._plan.bins[part]
        entries = [self._as_it_stands(bin, page.entry(at), open_.removed) for at in picks]
        entries = list(self._remover.one_batch(part, entries, self._neighbour_sizes(bin, page, picks)))
        done, later = open_.picks[: len(entries)], open_.picks[len(entries) :]
        visited = later[0] if later else len(page.values)
        self._open = None
        expected, whole = self._rest(bin, page, visited, open_.removed + len(done)), page.rest(0, 0)
        if expected is None and whole and tail_of(whole):
            # The script finds its entries by the span's tail, so even the last batch needs a span.
            expected = replace(whole, count=0)
        after = self._remover.apply(replace(progress, span=expected), part, entries)
        if after is None:
            return progress
        if self._manifest and bin.kind is not Kind.STREAM:
            for name in names_of(page, done, bin):
                self._manifest.add(name, -1)
        removed, self._restarts = open_.removed + after.changed - progress.changed, 0
        rest = self._rest(bin, page, visited, removed)
        if isinstance(rest, ListSpan) and rest.tail:
            assert isinstance(after.span, ListSpan) and isinstance(expected, ListSpan)
            # The script has seen the list since this page was read, so the page is of no more use.
            arrivals = after.span.arrivals + rest.arrivals - expected.arrivals
            return replace(after, span=replace(after.span, arrivals=arrivals))
        after = replace(after, span=rest)
        if later:
            self._open = _OpenPage(page, later, after.span, removed)
        return after

    def _stays_in(self, bin: Bin) -> bool:
        target = self._plan.target
        return self._plan.to_the_back or (target is not None and target.bin.key == bin.key)

    def _rest(self, bin: Bin, page: Page[Span], visited: int, removed: int) -> Span | None:
        span = page.rest(visited, removed)
        if isinstance(span, ListSpan) and self._stays_in(bin):
            arrivals = span.arrivals + (removed if self._plan.to_the_back else 0)
            return replace(span, length=span.length + removed, arrivals=arrivals)
        return span

    def _as_it_stands(self, bin: Bin, entry: Entry, removed: int) -> Entry:
        """Returns a list entry with its place corrected for the `removed` that were taken from its page."""
        if bin.kind is not Kind.LIST or not removed:
            return entry
        depth, length = entry.depth(bin), entry.length - removed
        if self._plan.to_the_back:
            depth, length = depth - removed, entry.length
        elif self._stays_in(bin):
            depth, length = depth + removed, entry.length
        elif not self._plan.backward:
            depth -= removed
        return entry._replace(index=length - 1 - depth if bin.head is End.RIGHT else depth, length=length)

    def _neighbour_sizes(self, bin: Bin, page: Page[Span], picks: Sequence[int]) -> list[int]:
        if self._plan.undo is not Strategy.REINSERT or bin.kind is not Kind.LIST:
            return []
        unpicked, step = set(range(len(page.values))) - set(picks), 1 if self._plan.backward else -1
        return [len(page.values[at + step]) if at + step in unpicked else 0 for at in picks]


def _loose(span: Span) -> Span:
    """Widens a span. The manifest decides what is taken, so the span only has to cover the selection."""
    if isinstance(span, ListSpan):
        return replace(span, spare_markers="", offsets=(), reach=REACH)
    return replace(span, count=ANY_COUNT) if isinstance(span, ZsetSpan) else span
