"""What happened to one queue or to all: alerts, operations, changes of rules, and changes in flow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from queues.catalog.catalog import Catalog
from queues.config.values import matches
from queues.messages.render import one_line
from queues.model.queue import Queue
from queues.monitor.flow_changes import PAUSED, RESUMED
from queues.monitor.workers.deaths import DIED
from queues.operations import wording
from queues.operations.actions.registry import KINDS
from queues.store import Store
from queues.store.alerts import family_id, unqueued_id
from queues.store.changes import AuditEntry, Subject
from queues.store.flow_changes import FlowChange
from queues.store.operations import Operation

MOST_EVENTS = 1000
SEEN_WITHIN = 60
_SUBJECTS = set(Subject) - {Subject.USER, Subject.TOKEN}


@dataclass(frozen=True)
class TimelineEvent:
    at: float
    kind: Literal["alert", "recovery", "operation", "pause", "change", "flow", "worker"]
    server: str | None
    queue: str | None
    text: str
    actor: str | None = None


@dataclass(frozen=True)
class Timeline:
    start: float
    end: float
    events: list[TimelineEvent]
    """Oldest first."""
    complete: bool


def read_timeline(catalog: Catalog, store: Store, queue: Queue | None, start: float, end: float) -> Timeline:
    names = {each.id: name for name, each in catalog.clients.items() if not queue or name == queue.server}
    events = sorted(
        (each for each in _events(store, names, queue, start, end) if start <= each.at <= end),
        key=lambda each: each.at,
    )
    return Timeline(start, end, events[-MOST_EVENTS:], len(events) <= MOST_EVENTS)


def as_markdown(timeline: Timeline, queue: Queue | None) -> str:
    subject = f"{_inert(queue.name)} on {_inert(queue.server)}" if queue else "all queues"
    lines = [f"# Timeline of {subject}", "", f"From {_utc(timeline.start)} to {_utc(timeline.end)} UTC.", ""]
    if not timeline.complete:
        lines += [f"Only the last {MOST_EVENTS:,} events are listed.", ""]
    lines += ["| Time (UTC) | Queue | Kind | What happened | Who |", "|---|---|---|---|---|"]
    for each in timeline.events:
        cells = (each.queue or each.server or "", each.kind, each.text, each.actor or "")
        lines.append(f"| {_utc(each.at)} | {' | '.join(map(_inert, cells))} |")
    return "\n".join(lines) + "\n"


def _events(
    store: Store, names: dict[str, str], queue: Queue | None, start: float, end: float
) -> Iterator[TimelineEvent]:
    servers, id, most = list(names), queue.id if queue else None, MOST_EVENTS + 1
    yield from _alert_events(store, servers, queue, start, end)
    operations = store.operations.between(servers, start, end, id, most)
    for each in operations:
        if each.scheduled:
            continue
        text = f"{each.summary}. {'Still running.' if each.running else wording.outcome(each)}"
        kind: Literal["pause", "operation"] = "pause" if KINDS[each.action].switches_workers else "operation"
        yield TimelineEvent(each.started_at, kind, each.server, each.queue, text, each.actor)
    flow_changes = store.flow_changes.between(servers, start, end, id, most)
    if queue:
        # A worker whose queues are unknown may have served this one.
        flow_changes += store.flow_changes.between(servers, start, end, unqueued_id(queue.layout), most)
    for flow_change in flow_changes:
        paused = flow_change.kind in (PAUSED, RESUMED)
        if flow_change.kind == DIED:
            server = names[flow_change.server_id]
            yield TimelineEvent(flow_change.at, "worker", server, flow_change.queue or None, flow_change.text)
        elif not (paused and any(_explains(each, flow_change) for each in operations)):
            yield TimelineEvent(
                flow_change.at,
                "pause" if paused else "flow",
                names[flow_change.server_id],
                flow_change.queue,
                flow_change.text,
            )
    for change in store.changes.recent(most, end, {}, _SUBJECTS):
        if queue is None or _is_about(change, queue):
            yield TimelineEvent(
                change.at, "change", change.server, change.queue, change.summary, change.actor
            )


def _alert_events(
    store: Store, servers: list[str], queue: Queue | None, start: float, end: float
) -> Iterator[TimelineEvent]:
    subjects = None
    if queue:
        # The server's own alerts have no queue, and concern every one.
        subjects = [
            queue.id,
            "",
            unqueued_id(queue.layout),
            *([family_id(queue.family)] if queue.family else []),
        ]
    for alert in store.alerts.between(servers, start, end, subjects, MOST_EVENTS + 1):
        if alert.fired_at:
            yield TimelineEvent(
                alert.fired_at, "alert", alert.server, alert.queue, f"Firing: {alert.summary}"
            )
        if alert.resolved_at:
            text = f"{alert.status.capitalize()}: {alert.summary}"
            yield TimelineEvent(alert.resolved_at, "recovery", alert.server, alert.queue, text)


def _explains(operation: Operation, flow_change: FlowChange) -> bool:
    same = (operation.queue_id, f"{operation.action}d") == (flow_change.queue_id, flow_change.kind)
    return same and bool(operation.changed) and abs(flow_change.at - operation.started_at) < SEEN_WITHIN


def _is_about(change: AuditEntry, queue: Queue) -> bool:
    """Tells whether an audit entry is about this queue. One with no layout names its queues by a glob."""
    if change.server and not matches([queue.server], [change.server]):
        return False
    if change.layout:
        return (change.layout, change.queue) == (queue.layout, queue.name)
    return change.queue in (None, queue.family) or matches([queue.name], [change.queue or ""])


def _utc(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S}"


def _inert(text: str) -> str:
    """Makes text a plain table cell. It breaks addresses and mentions, so no viewer links them."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", one_line(text, 2000))
    return re.sub(r"@|:(?=//)|(?<=www)\.", "\\g<0>\u200b", escaped)
