"""Applies a layout's template to the ids at the head of a bin. No job is read here.

The ids are listed and stored before the first write, as a manifest is. Where a job is not ordinary, the next
batch gets a change for each job, and then the template is tried again. Once a list's ids are not in their
place, the rest are picked one by one.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import msgpack

from queues.broker.batches import MOST_PASSED
from queues.broker.progress import Progress
from queues.broker.readers.spans import ListSpan
from queues.layouts.capabilities import HasTemplates
from queues.model.message import Entry
from queues.model.queue import End, Kind
from queues.model.template import Template
from queues.operations.manifest import Manifest, name_of, names_of
from queues.operations.plan import KeyRange
from queues.operations.steps.removal import FastPath
from queues.operations.steps.remover import Remover

IDS_AT_ONCE = 500
MOST_BEHIND = 10_000
MARK = b"ids"
"""The first chunk of a stored listing."""


class _IdPage(NamedTuple):
    """Ids that stand side by side in one bin, oldest first."""

    part: int
    ids: list[bytes]
    scores: list[str | None]
    """Empty for a list."""

    def after(self, count: int) -> "_IdPage":
        return _IdPage(self.part, self.ids[count:], self.scores[count:])


class BulkPath(FastPath):
    def __init__(self, remover: Remover) -> None:
        execution = remover.execution
        self._remover, self._plan, self._selection = remover, remover.plan, remover.selection
        self._client, self._layout, self._batches = execution.client, execution.layout, execution.batches
        self._scratch, self._id = execution.store.scratch, execution.operation.id
        self._pages: Iterator[_IdPage] | None = None
        self._page: _IdPage | None = None
        self._templates: dict[int, Template | None] = {}
        self._declined = False
        """The template has just been tried on the next ids, in vain."""

    def reset(self) -> None:
        self._pages = self._page = None

    def step(self, progress: Progress, room: int) -> Progress | None:
        # This path opens no key range, so a position shows that picking has begun.
        if progress.picking or progress.position:
            return None
        if self._pages is None:
            if not self._is_listed():
                return replace(progress, picking=True)
            self._pages = self._stored(progress.handled)
            return progress
        if not (self._page and self._page.ids):
            self._page = next(self._pages, None)
        if self._page is None:
            return self._plan.finished(progress)
        ids = self._page.ids[: min(room, IDS_AT_ONCE)]
        # Only one copy of a repeated id may take the job's data to the trash.
        if len(set(ids)) < len(ids):
            return _picking(progress)
        if (template := self._template(self._page.part)) and not self._declined:
            after = self._apply_template(progress, self._page, ids, template)
            self._declined = after is None
        elif after := self._apply_changes(progress, self._page, ids):
            self._declined = False
        else:
            return _picking(progress)
        if after:
            self._page = self._page.after(after.handled - progress.handled)
        return after or progress

    def _apply_template(
        self, progress: Progress, id_page: _IdPage, ids: list[bytes], template: Template
    ) -> Progress | None:
        removal = self._remover.removal(id_page.part)
        highest = id_page.scores[len(ids) - 1] if id_page.scores else None
        self._remover.tracing.expect(progress, id_page.part, [Entry(id, 0, 0) for id in ids])
        after = self._batches.apply_template(
            replace(progress, skipped=()),
            removal,
            ids,
            highest,
            template,
            self._remover.recording(removal.bin),
        )
        return after and replace(after, skipped=tuple(range(after.gone - progress.gone)))

    def _apply_changes(self, progress: Progress, id_page: _IdPage, ids: list[bytes]) -> Progress | None:
        """Takes the first ids as the picker would. Returns None if they are not in their place."""
        if id_page.scores:
            entries = [Entry(id, 0, 0, score) for id, score in zip(ids, id_page.scores, strict=False)]
        else:
            entries = self._in_list(id_page.part, ids, min(progress.refused, MOST_PASSED))
        if not entries:
            return None
        return self._remover.apply(progress, id_page.part, self._remover.one_batch(id_page.part, entries))

    def _in_list(self, part: int, ids: list[bytes], ahead: int) -> list[Entry]:
        """Returns the first ids that stand side by side, behind at most `ahead` others."""
        bin, count = self._plan.bins[part], ahead + len(ids)
        from_right = bin.head is End.RIGHT
        window = (-count, -1) if from_right else (0, count - 1)
        length, values = self._client.all([("LLEN", bin.key), ("LRANGE", bin.key, *window)])
        head = values[::-1] if from_right else values
        if ids[0] not in head[: ahead + 1]:
            return []
        entries = []
        for depth, id in enumerate(ids, head.index(ids[0])):
            if depth >= min(length, len(head)) or head[depth] != id:
                break
            entries.append(Entry(id, length - 1 - depth if from_right else depth, length))
        return entries

    def _template(self, part: int) -> Template | None:
        if part not in self._templates:
            assert isinstance(self._layout, HasTemplates)
            intent = self._plan.intent(self._client, self._plan.bins[part])
            self._templates[part] = self._remover.action.template(self._layout, intent)
        return self._templates[part]

    def manifest(self, progress: Progress) -> Manifest | None:
        """Returns the listed ids as a manifest for the picker, or None if they were never listed."""
        if next(self._scratch.manifest(self._id), None) != MARK:
            return None
        manifest = Manifest()
        for id_page in self._stored(progress.listed_done if progress.position else progress.handled):
            for at, id in enumerate(id_page.ids):
                manifest.add(name_of(id, id_page.scores[at] if id_page.scores else None), 1)
        return manifest

    def _stored(self, skip: int) -> Iterator[_IdPage]:
        for packed in islice(self._scratch.manifest(self._id), 1, None):
            id_page = _IdPage(*msgpack.unpackb(packed))
            if skip < len(id_page.ids):
                yield id_page.after(skip)
            skip = max(0, skip - len(id_page.ids))

    def _is_listed(self) -> bool:
        """Lists and stores the ids, unless that is done. Returns False if templates cannot be used."""
        if first := next(self._scratch.manifest(self._id), None):
            return first == MARK
        if not any(self._template(key_range.part) for key_range in self._plan.key_ranges):
            return False
        chunks = [MARK]
        for key_range in self._plan.key_ranges:
            if (behind := self._ids_behind(key_range)) is None:
                return False
            for id_page in self._counted(key_range):
                if id_page is None or not behind.isdisjoint(id_page.ids):
                    return False
                chunks.append(msgpack.packb(id_page))
        self._scratch.save_manifest(self._id, chunks)
        return True

    def _counted(self, key_range: KeyRange) -> Iterator[_IdPage | None]:
        """Yields the counted ids page by page, and None if the bin is not as it was counted."""
        reader, bin = self._selection.reader(key_range.part), self._plan.bins[key_range.part]
        newest = replace(key_range.span, count=sum(key_range.newest.values())) if key_range.newest else None
        counted = Manifest.of(self._selection, [replace(key_range, older=None)])
        for span, known in ((key_range.older, Manifest.listed(self._scratch, key_range)), (newest, counted)):
            while span:
                page = reader.read(span)
                places = range(len(page.values))
                uncounted = known is not None and not all(map(known.count, names_of(page, places, bin)))
                scores = [page.entry(at).score for at in places] if bin.kind is Kind.ZSET else []
                yield None if uncounted or page.lost else _IdPage(key_range.part, page.values, scores)
                span = page.rest(len(places), 0)

    def _ids_behind(self, key_range: KeyRange) -> set[bytes] | None:
        """A job's data must stay if another copy of its id does. None if there are too many to check."""
        if not (self._layout.repeats_ids and isinstance(key_range.span, ListSpan)):
            return set()
        reader = self._selection.reader(key_range.part)
        newest, whole = reader.read(key_range.span, 1, backward=True).entries, reader.open()
        if not (newest and whole):
            return None
        behind = newest[0].length - 1 - newest[0].depth(self._plan.bins[key_range.part])
        if behind > MOST_BEHIND:
            return None
        return {entry.value for entry in reader.walk(replace(whole, count=behind) if behind else None)}


def _picking(progress: Progress) -> Progress:
    return replace(progress, picking=True, listed_done=progress.handled)
