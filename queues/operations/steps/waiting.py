"""The writes that take a waiting message out of line and put it back, with its bytes as they are."""

from collections.abc import Sequence
from dataclasses import replace

from queues.layouts.base import Intent, Layout
from queues.layouts.capabilities import RanksInList
from queues.layouts.shared.enqueue import push
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Kind, State

LOSES_PRIORITY = "it could not keep its priority"


def to_the_back(layout: Layout, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    """Each stays in its own bin, since a framework may keep one for each priority."""
    source = intent.source
    if isinstance(layout, RanksInList):
        ids = [entry.value for entry in entries]
        return [Change((push(source, id, front=False), layout.unrank(intent.queue, id))) for id in ids]
    if source.kind is Kind.LIST:
        return [Change((push(source, entry.value, front=False),)) for entry in entries]
    return [
        replace(change, stays=True)
        if any(write[:2] == ("ZADD", source.key) for write in change.writes)
        else Change(refusal=change.refusal or LOSES_PRIORITY)
        for change in layout.requeue(replace(intent, target=source), entries)
    ]


def park(layout: Layout, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    """To its framework, a parked job is one that has been deleted."""
    bins = intent.queue.bins
    parked = bins[State.PARKED][bins[State.WAITING].index(intent.source)]
    return [
        Change((push(parked, entry.value, front=False), *leaving.writes))
        for entry, leaving in zip(entries, layout.delete(intent, entries), strict=True)
    ]


def unpark(layout: Layout, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    """As a waiting job changes its place, and with whatever the undo of its delete would write."""
    bins = intent.queue.bins
    line = bins[State.WAITING][0 if intent.front else bins[State.PARKED].index(intent.source)]
    waiting = replace(intent, state=State.WAITING, source=line, target=line)
    pairs = zip(layout.requeue(waiting, entries), layout.delete(waiting, entries), strict=True)
    return [replace(joining, writes=(*joining.writes, *leaving.restore)) for joining, leaving in pairs]
