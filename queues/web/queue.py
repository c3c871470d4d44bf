"""A queue's page: its messages, search, causes, and one opened message."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import htmx_flask
from flask import Blueprint, render_template, request
from pydantic import BaseModel

from queues.broker.readers.spans import BATCH, BATCH_BYTES
from queues.browse.due import DUE_RANGES, DueRange, timed_bins
from queues.browse.flows import flow_of, with_waits
from queues.browse.selection import Cursor, Selection
from queues.errors import NotFound, Problem, Unreachable
from queues.messages import render
from queues.model.message import Message
from queues.model.queue import Kind, State
from queues.model.role import Role
from queues.web.cache import shared
from queues.web.context import actor, asked_queue, deck, overview, require, validated
from queues.web.view import QueueView, asked_page, asked_view, select

PAGE_SIZE = 50
SLICE = 0.3
"""Seconds that one request of a search may take. The page asks again for the rest."""


blueprint = Blueprint("queue", __name__)
blueprint.add_app_template_global(timed_bins)


class PanelsView(BaseModel):
    state: State | None = None


class DueView(BaseModel):
    range: DueRange | None = None


class MessageView(BaseModel):
    ref: str
    form: Literal["json", "text", "hex"] | None = None
    reveal: bool = False
    flow: bool = False
    """Only the tree of its flow is asked for."""


@dataclass(frozen=True)
class PageCursor:
    """How far a page has got. It lists until the page is full, and from then on only counts."""

    cursor: Cursor | None
    matched: int = 0
    scanned: int = 0
    next_page: Cursor | None = None
    untimed: int = 0


@blueprint.app_template_filter()
def masked(typed: str) -> str:
    return deck().catalog.mask.text(typed)


@blueprint.get("/queue")
def page() -> str:
    return shared(_page) if htmx_flask.request.htmx.target in ("live", "messages") else _page()


def _page() -> str:
    view, values = asked_page()
    target = htmx_flask.request.htmx.target
    if view.state and view.state not in values["queue"].bins:
        # A link may come from an alert or a runbook, before the state's key exists.
        template = {"live": "live", "messages": "absent"}.get(target, "page")
        return render_template(f"queue/{template}.html", **values)
    selection = select(view, values)
    if target == "live":
        return render_template("queue/live.html", **values)
    if target == "messages":
        # After an error the page keeps the rows that it has, and asks again.
        return render_template("queue/messages.html", **values, **_first_slice(view, selection, values))
    try:
        values |= _first_slice(view, selection, values)
    except Problem as problem:
        values["problem"] = problem
    return render_template(
        "queue/page.html", **values, current_operations=deck().operations.current(selection.queue)
    )


@blueprint.get("/queue/search")
def search() -> str:
    _, selection, values = asked_view()
    return render_template(
        "queue/more.html",
        **values,
        **_search_on(selection, deck().cipher.value(PageCursor, request.args["search"], "search")),
    )


@blueprint.get("/queue/panels")
def panels() -> str:
    queue, state = asked_queue(), validated(PanelsView, request.args).state

    def both() -> str:
        values = {"workers": deck().workers(queue), "panels": deck().panels(queue)}
        stats = overview().samples[queue.server].by_id.get(queue.id)
        return render_template("queue/panels.html", queue=queue, state=state, stats=stats, **values)

    return shared(both)


@blueprint.get("/queue/due")
def due() -> str:
    queue, asked = asked_queue(), validated(DueView, request.args).range

    def chart() -> str:
        stats = overview().samples[queue.server].by_id.get(queue.id)
        flow = stats.trend.flow if stats and stats.trend else None
        outflow = flow.outflow if flow and not flow.lower_bound else None
        values = {"chart": deck().due(queue, asked), "outflow": outflow, "ranges": DUE_RANGES}
        return render_template("queue/due.html", queue=queue, asked=asked, **values)

    return shared(chart)


@blueprint.get("/message")
def message() -> str:
    view, htmx = validated(MessageView, request.args), htmx_flask.request.htmx
    ref = deck().cipher.ref(view.ref)
    if view.reveal:
        require(Role.ADMIN)
    queue = deck().catalog.with_id(ref.queue_id)
    values: dict[str, Any] = {"queue": queue, "ref": ref, "view": view}
    if view.flow:
        with suppress(NotFound):
            values["flow"] = flow_of(deck().catalog, ref)
        return render_template("message/flow.html", **values)
    try:
        values["ref"], values["content"] = deck().content(ref, actor() if view.reveal else None)
        values["shown"] = render.show(values["content"], view.form)
        # A page's refresh keeps the opened message, whose tree refreshes itself.
        if htmx.target != "live":
            values["flow"] = flow_of(deck().catalog, values["ref"])
    except NotFound as gone:
        values["gone"] = gone
    except Unreachable as problem:
        if htmx and htmx.target != "live":
            raise
        values["problem"] = problem
    if not htmx:
        return render_template(
            "message/page.html", **values, current_operations=deck().operations.current(queue)
        )
    return render_template(f"message/{'live' if htmx.target == 'live' else 'body'}.html", **values)


def _first_slice(view: QueueView, selection: Selection, values: dict[str, Any]) -> dict[str, Any]:
    if values["mistakes"]:
        return {"messages": [], "search": PageCursor(None)}
    if error := values["sample"].error:
        raise Unreachable(error)
    given = view.cursor or view.hold
    start = deck().cipher.value(Cursor, given, "cursor") if given else _start(selection, bool(view.backward))
    found = _search_on(selection, PageCursor(start))
    if found["search"].cursor and found["search"].next_page:
        # The page is full. On a short list the count ends at once too, and the page can stay live.
        found["search"] = _search_on(selection, found["search"])["search"]
    hold = start if start.span and not view.cursor else None
    return found | {"hold": hold, "every": _refresh_every(selection, found["messages"], found["search"])}


def _start(selection: Selection, backward: bool) -> Cursor:
    """Where arrivals may come first, the cursor is bounded, so that the same rows can be asked for again."""
    start = selection.start(backward=backward)
    bin = selection.bins[start.part]
    arrivals_last = bin.head and not bin.head_assumed and not backward
    if arrivals_last or selection.filtered or bin.kind is Kind.VIEW:
        return start
    return replace(start, span=selection.spans()[start.part])


def _refresh_every(selection: Selection, messages: list[Message], search: PageCursor) -> float | None:
    """Seconds, by what the page cost to read. A long search runs again only after an action."""
    if search.cursor or (selection.filter and search.scanned > 5 * BATCH):
        return None
    size = sum(len(message.body) for message in messages)
    return deck().settings.poll * max(1, size / BATCH_BYTES, search.scanned / BATCH)


def _search_on(selection: Selection, search: PageCursor) -> dict[str, Any]:
    counting = search.next_page is not None
    listing = selection.listing(None if counting else PAGE_SIZE - search.matched, search.cursor, SLICE)
    matched = search.matched + listing.matched
    next_page = search.next_page
    if next_page is None and (matched >= PAGE_SIZE or not selection.filtered):
        next_page = listing.cursor
    cursor = listing.cursor if selection.filter or not next_page else None
    return {
        "messages": with_waits(selection, listing.messages),
        "cause_name": selection.filter.cause_name,
        "search": PageCursor(
            cursor, matched, search.scanned + listing.scanned, next_page, search.untimed + listing.untimed
        ),
    }
