"""A flow's tree and what a parent waits for, masked and in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from queues.browse.selection import Selection
from queues.catalog.catalog import Catalog
from queues.layouts import layout_of
from queues.layouts.flows import ChildCounts, FlowJob, HasFlows
from queues.messages.content import Content
from queues.messages.render import one_line
from queues.model.message import Message, Ref
from queues.model.queue import Queue, State


@dataclass(frozen=True)
class FlowNode:
    """One job of a tree, as it may be shown."""

    id: str
    name: str | None
    error: str | None
    queue: Queue | None
    ref: Ref | None
    """None if the job was not found in its queue, as in the middle of a long list."""
    is_gone: bool
    is_asked_for: bool
    waits_for_children: bool
    counts: ChildCounts | None
    children: tuple["FlowNode", ...]

    @property
    def summary(self) -> str | None:
        return summary_of(self.counts, self.waits_for_children) if self.counts else None

    @property
    def not_shown(self) -> int:
        return max(0, self.counts.total - len(self.children)) if self.counts else 0

    @property
    def has_failed(self) -> bool:
        return bool(self.ref and self.ref.state is State.DEAD)

    @property
    def can_be_retried(self) -> bool:
        return self.has_failed and not (self.counts and (self.counts.pending or self.counts.failed_parent))

    @property
    def is_stuck(self) -> bool:
        return self.waits_for_children and bool(self.counts and self.counts.can_never_run)


def flow_of(catalog: Catalog, ref: Ref) -> FlowNode | None:
    """Returns the top of the tree that a job is in, or None if it is in no flow."""
    queue = catalog.with_id(ref.queue_id)
    if not isinstance(layout := layout_of(queue), HasFlows):
        return None
    client = catalog.clients[queue.server]
    entry = Selection.of(catalog, queue, ref.state).find(ref)
    queues = [each for each in catalog.queues(client) if each.layout == queue.layout]
    top = layout.flow(client, queues, queue, entry.value)
    return _node(catalog, queue, top) if top else None


def _node(catalog: Catalog, opened: Queue, job: FlowJob) -> FlowNode:
    queue, place = job.queue or opened, job.place
    content = Content(job.body or b"{}", None, queue, State.DEAD, catalog.mask)
    children = tuple(_node(catalog, opened, child) for child in job.children)
    waits = bool(place and queue.bins[place.state][place.part].blocked)
    counts = None
    if job.counts and (job.counts.total or waits):
        counts = replace(job.counts, stuck=sum(child.is_stuck for child in children))
    return FlowNode(
        id=one_line(catalog.mask.text(content.masked_id(job.id).decode(errors="backslashreplace")), 100),
        name=content.kind and one_line(content.kind, 100),
        error=content.error and one_line(content.error, 500),
        queue=job.queue,
        ref=place and Selection.of(catalog, queue, place.state).ref(place.part, place.entry),
        is_gone=job.body is None,
        is_asked_for=job.is_asked_for,
        waits_for_children=waits,
        counts=counts,
        children=children,
    )


def with_waits(selection: Selection, messages: Sequence[Message]) -> list[Message]:
    """Begins the preview of each waiting parent with what it waits for."""
    layout, shown = layout_of(selection.queue), list(messages)
    places = [at for at, message in enumerate(messages) if selection.bins[message.ref.part].blocked]
    if places and isinstance(layout, HasFlows):
        found = layout.child_counts(selection.client, selection.queue, [shown[at].body for at in places])
        for at, counts in zip(places, found, strict=True):
            words = summary_of(counts, True) if counts else "Waits for its children"
            shown[at] = replace(shown[at], preview=f"{words} · {shown[at].preview}")
    return shown


def summary_of(counts: ChildCounts, waiting: bool) -> str:
    """Returns words such as "Waits for 3 of 10 children; 1 has failed"."""
    children = f"{counts.total:,} {'child' if counts.total == 1 else 'children'}"
    unfinished = counts.pending + counts.failed_parent + counts.ignored
    if not waiting:
        parts = [f"{counts.total - unfinished:,} of {children} completed"]
    elif counts.pending:
        parts = [f"Waits for {counts.pending:,} of {children}"]
    else:
        parts = ["Waits, though it depends on no child"]
    least = "at least " if counts.is_lower_bound else ""
    troubles = [
        (least, counts.failed + counts.failed_parent, "has failed", "have failed"),
        (least, counts.gone, "is gone", "are gone"),
        (least, counts.stuck, "can never run", "can never run"),
        ("", counts.ignored, "failure is ignored", "failures are ignored"),
    ]
    parts += [
        f"{bound}{count:,} {one if count == 1 else many}" for bound, count, one, many in troubles if count
    ]
    return "; ".join(parts)
