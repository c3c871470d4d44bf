"""Applies a layout's template to the ids at the head of a bin. No job is read here.

The ids are listed and stored before the first write, as a manifest is. From the first job that is not
ordinary, or not in its place, the rest are picked one by one.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import msgpack

from queues.broker.progress import Progress
from queues.broker.readers.spans import ListSpan
from queues.layouts.capabilities import HasTemplates
from queues.model.message import Entry
from queues.model.queue import Kind
from queues.model.template import Template
from queues.operations.manifest import Manifest, name_of, names_of
from queues.operations.plan import KeyRange
from queues.operations.request import Action
from queues.operations.steps.base import Execution
from queues.operations.steps.pick import PickSteps

IDS_AT_ONCE = 500
MOST_BEHIND = 10_000
MARK = b"ids"
"""The first chunk of a stored listing."""


class _Neighbours(NamedTuple):
    """Neighbours in one bin, oldest first."""

    part: int
    ids: list[bytes]
    scores: list[str | None]
    """Empty for a list."""

    def after(self, count: int) -> "_Neighbours":
        return _Neighbours(self.part, self.ids[count:], self.scores[count:])


class BulkSteps(PickSteps):
    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self._scratch, self._id = execution.store.scratch, execution.operation.id
        self._runs: Iterator[_Neighbours] | None = None
        self._run: _Neighbours | None = None
        self._picking = False
        self._templates: dict[int, Template | None] = {}

    def reset(self) -> None:
        super().reset()
        self._runs = self._run = None

    def _batch(self, progress: Progress, room: int) -> Progress:
        if self._picking or progress.leg:
            return super()._batch(progress, room)
        if self._runs is None:
            self._picking = not self._is_listed()
            self._runs = None if self._picking else self._stored(progress.handled)
            return progress
        if not (self._run and self._run.ids):
            self._run = next(self._runs, None)
        if self._run is None:
            return self._finished(progress)
        after = self._apply_template(progress, self._run, min(room, IDS_AT_ONCE))
        self._picking = after is None
        return after or progress

    def _apply_template(self, progress: Progress, run: _Neighbours, most: int) -> Progress | None:
        ids, recording = run.ids[:most], self._recording(self.plan.bins[run.part])
        # Only one copy of a repeated id may take the job's data to the trash.
        if not (template := self._template(run.part)) or len(set(ids)) < len(ids):
            return None
        highest = run.scores[len(ids) - 1] if run.scores else None
        self._tracing.expect(progress, run.part, [Entry(id, 0, 0) for id in ids])
        after = self.batches.apply_template(
            progress, self._removal(run.part), ids, highest, template, recording
        )
        if after:
            gone, handled = after.gone - progress.gone, after.handled - progress.handled
            after = replace(after, skipped=tuple(range(gone)))
            self._run = run.after(handled)
        return after

    def _template(self, part: int) -> Template | None:
        if part not in self._templates:
            layout, intent = self.layout, self._intent(self.plan.bins[part])
            assert isinstance(layout, HasTemplates)
            describe = (
                layout.requeue_template if self.plan.action == Action.REQUEUE else layout.delete_template
            )
            self._templates[part] = describe(intent)
        return self._templates[part]

    def _load_manifest(self, progress: Progress) -> Manifest:
        if next(self._scratch.manifest(self._id), None) != MARK:
            return super()._load_manifest(progress)
        manifest = Manifest()
        for run in self._stored(0 if progress.leg else progress.handled):
            for at, id in enumerate(run.ids):
                manifest.add(name_of(id, run.scores[at] if run.scores else None), 1)
        return manifest

    def _stored(self, skip: int) -> Iterator[_Neighbours]:
        for packed in islice(self._scratch.manifest(self._id), 1, None):
            run = _Neighbours(*msgpack.unpackb(packed))
            if skip < len(run.ids):
                yield run.after(skip)
            skip = max(0, skip - len(run.ids))

    def _is_listed(self) -> bool:
        """False if templates will not do."""
        if first := next(self._scratch.manifest(self._id), None):
            return first == MARK
        chunks = [MARK]
        for leg in self.plan.legs:
            if not self._template(leg.part) or (behind := self._ids_behind(leg)) is None:
                return False
            for run in self._counted(leg):
                if run is None or not behind.isdisjoint(run.ids):
                    return False
                chunks.append(msgpack.packb(run))
        self._scratch.save_manifest(self._id, chunks)
        return True

    def _counted(self, leg: KeyRange) -> Iterator[_Neighbours | None]:
        """Page by page. None if the bin is not as it was counted."""
        reader, bin = self.selection.reader(leg.part), self.plan.bins[leg.part]
        newest = replace(leg.span, count=sum(leg.newest.values())) if leg.newest else None
        counted = Manifest.of(self.selection, [replace(leg, older=None)])
        for span, known in ((leg.older, Manifest.listed(self._scratch, leg)), (newest, counted)):
            while span:
                page = reader.read(span)
                places = range(len(page.values))
                strange = known is not None and not all(map(known.count, names_of(page, places, bin)))
                scores = [page.entry(at).score for at in places] if bin.kind is Kind.ZSET else []
                yield None if strange or page.lost else _Neighbours(leg.part, page.values, scores)
                span = page.rest(len(places), 0)

    def _ids_behind(self, leg: KeyRange) -> set[bytes] | None:
        """A job's data must stay if another copy of its id does. None if there are too many to check."""
        if not (self.layout.repeats_ids and isinstance(leg.span, ListSpan)):
            return set()
        reader = self.selection.reader(leg.part)
        newest, whole = reader.read(leg.span, 1, backward=True).entries, reader.open()
        if not (newest and whole):
            return None
        behind = newest[0].length - 1 - newest[0].depth(self.plan.bins[leg.part])
        if behind > MOST_BEHIND:
            return None
        return {entry.value for entry in reader.walk(replace(whole, count=behind) if behind else None)}
