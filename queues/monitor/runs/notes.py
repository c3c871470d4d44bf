"""What a reader should know of how runs are recorded, in plain words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from queues import phrases
from queues.layouts import layout_of
from queues.layouts.runs import RecordsRuns
from queues.model.queue import Queue
from queues.model.run import NO_QUEUE, RunGap
from queues.monitor.runs.recording import ServerRecordings

MOST_GAPS = MOST_NAMES = 3


@dataclass(frozen=True)
class RecordingNote:
    text: str
    at: float | None = None
    """The time with which the sentence ends, if any."""
    is_warning: bool = False
    remedy: str | None = None
    queue: Queue | None = None
    """The queue on which to ask for the remedy."""

    @property
    def is_urgent(self) -> bool:
        return self.is_warning or self.remedy is not None

    def __str__(self) -> str:
        return self.text if self.at is None else f"{self.text} {phrases.utc(self.at)}."


def recording_notes(
    servers: Mapping[str, ServerRecordings],
    queues: Sequence[Queue],
    start: float,
    only: Sequence[str] | None = None,
) -> list[RecordingNote]:
    """Takes recordings by server name. A page about one queue or type gives the queue ids that it shows.

    Otherwise each note says which queues it is about.
    """
    named = only is None
    recordable: dict[tuple[str, str], list[Queue]] = defaultdict(list)
    others = []
    for queue in queues:
        is_covered = (queue.layout, queue.id) in servers[queue.server].coverage
        if is_covered or isinstance(layout_of(queue), RecordsRuns):
            recordable[queue.server, queue.layout].append(queue)
        else:
            others.append(queue)
    notes: list[RecordingNote] = []
    for (server, layout), own in recordable.items():
        subject = f"{layout} on {server}" if len(servers) > 1 else layout
        notes += _LayoutNotes(servers[server], own, subject if named else None, only).all(start)
    if others:
        which = _names(others) if named else "this queue"
        notes.append(RecordingNote(f"No runs are recorded for {which}: Redis holds no record of them."))
    return sorted(notes, key=lambda note: (not note.is_warning, not note.remedy))


class _LayoutNotes:
    """The notes about some queues of one layout on one server."""

    def __init__(
        self, server: ServerRecordings, queues: list[Queue], subject: str | None, only: Sequence[str] | None
    ) -> None:
        self._server, self._queues, self._subject = server, queues, subject
        self._layout = queues[0].layout
        self._by_id = {queue.id: queue for queue in queues}
        ids = [id for id in only or (NO_QUEUE, *self._by_id) if (self._layout, id) in server.coverage]
        self._recordings = {id: server.of(self._layout, id) for id in ids}

    def all(self, start: float) -> Iterator[RecordingNote]:
        if not self._recordings:
            yield RecordingNote(self._about("Nothing is recorded yet. A running dashboard records runs."))
            return
        yield from self._coverage()
        counted = [each for each in self._recordings.values() if each.coverage.counts]
        if counted and self._server.stopped:
            text = self._about("Recording has stopped, so the figures are lower bounds. It last ran")
            yield RecordingNote(text, self._server.through, is_warning=True)
        if counted and (since := min(each.since for each in counted)) > start:
            yield RecordingNote(self._about("Recorded since"), since)
        yield from self._gaps()
        if skipped := self._server.progress.skipped.get(self._layout):
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in sorted(skipped.items()))
            yield RecordingNote(self._about(f"Records that could not be used, in all: {reasons}."))

    def _coverage(self) -> Iterator[RecordingNote]:
        alike: dict[tuple[str, str | None], list[str]] = defaultdict(list)
        for id, recording in self._recordings.items():
            coverage = recording.coverage
            if coverage.note or coverage.remedy:
                alike[coverage.note or "More can be recorded.", coverage.remedy].append(id)
            elif not coverage.counts and NO_QUEUE not in self._recordings:
                alike["No runs are recorded.", None].append(id)
        for (text, remedy), ids in alike.items():
            writable = (each for each in self._queues if "*" not in each.refusals)
            queue = self._by_id.get(ids[0]) or next(writable, self._queues[0])
            yield RecordingNote(self._about(text, ids), remedy=remedy, queue=queue)

    def _gaps(self) -> Iterator[RecordingNote]:
        gaps = {gap for each in self._recordings.values() for gap in each.gaps}
        if earliest := [gap for gap in gaps if not gap.start]:
            text = "Earlier runs were missed, so the counts are lower bounds. They are whole since"
            ids = [gap.queue_id for gap in earliest]
            yield RecordingNote(self._about(text, ids), max(gap.end for gap in earliest))
        later = sorted((gap for gap in gaps if gap.start), key=lambda gap: (-gap.end, gap))
        for gap in later[:MOST_GAPS]:
            yield RecordingNote(self._about(_gap_words(gap), [gap.queue_id]), gap.end)
        if more := len(later[MOST_GAPS:]):
            yield RecordingNote(self._about(f"This range has {more:,} more such gap{'s' * (more > 1)}."))

    def _about(self, text: str, ids: Sequence[str] = (NO_QUEUE,)) -> str:
        if self._subject is None:
            return text
        if NO_QUEUE in ids:
            return f"{self._subject}: {text}"
        return f"{_names([self._by_id[id] for id in ids])} ({self._subject}): {text}"


def _gap_words(gap: RunGap) -> str:
    length = gap.end - gap.start
    lasting = f"for {phrases.duration(length)}" if length >= 1 else "for a moment"
    return f"Runs may have been missed {lasting}, so the counts are lower bounds. The last time was"


def _names(queues: Sequence[Queue]) -> str:
    names = sorted(queue.name for queue in queues)
    more = len(names[MOST_NAMES:])
    return ", ".join(names[:MOST_NAMES]) + (f" and {more:,} more" if more else "")
