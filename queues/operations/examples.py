"""The messages that a confirmation shows, masked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from queues.browse.selection import Selection
from queues.catalog.catalog import Catalog
from queues.messages.content import Content
from queues.messages.files import MessageFile
from queues.messages.render import preview
from queues.model.message import Message, Ref
from queues.operations.plan import Plan

MOST_EXAMPLES = 50
_LOADED_AT_ONCE = 10
"""Each load is a round trip, and the bodies may be large."""


def examples_of(catalog: Catalog, plan: Plan) -> list[Message | None]:
    """Returns the named messages, with None for each that has gone, or else one of the selected."""
    selection = plan.selection(catalog)
    if plan.refs:
        return _named(selection, plan.refs[:MOST_EXAMPLES])
    if plan.partial_count or not plan.key_ranges or not (plan.total == 1 or plan.filter):
        return []
    last = selection.read(plan.key_ranges[-1].part, plan.key_ranges[-1].span, 1, backward=True)
    return [selection.message(last.part, last.page.entry(0))] if last.picks else []


def how_it_was_read(catalog: Catalog, file: MessageFile, place: Mapping[str, Any]) -> str:
    queue = catalog.find(place["queue"], place.get("server"), place.get("layout"))
    text = f"Read as {file.format.words}."
    if file.first is None or file.first.fields:
        return text
    return f"{text} The first is: {preview(Content(file.first.body, None, queue, queue.home, catalog.mask))}"


def _named(selection: Selection, refs: Sequence[Ref]) -> list[Message | None]:
    found: dict[Ref, Message] = {}
    for part, entries in selection.find_all(refs, thorough=False):
        own = list(entries.items())
        for at in range(0, len(own), _LOADED_AT_ONCE):
            some = dict(own[at : at + _LOADED_AT_ONCE])
            for ref, entry in zip(some, selection.loaded(part, list(some.values())), strict=True):
                found[ref] = replace(selection.message(part, entry), body=b"")
    return [found.get(ref) for ref in refs]
