"""A queue's page: its messages, search, causes, and one opened message."""

from dataclasses import dataclass
from typing import Any, Literal

import htmx_flask
from flask import Blueprint, render_template, request
from pydantic import BaseModel

from queues.browse.selection import Cursor, Selection
from queues.errors import NotFound, Problem
from queues.messages import render
from queues.model.role import Role
from queues.web.cache import shared
from queues.web.context import actor, asked_queue, deck, require, validated
from queues.web.view import asked_view

PAGE_SIZE = 50
SLICE = 0.3
"""Seconds that one request of a search may take. The page asks again for the rest."""


blueprint = Blueprint("queue", __name__)


class MessageView(BaseModel):
    ref: str
    form: Literal["json", "text", "hex"] | None = None
    reveal: bool = False


@dataclass(frozen=True)
class Search:
    """How far a page has got. It lists until the page is full, and from then on only counts."""

    cursor: Cursor | None
    matched: int = 0
    scanned: int = 0
    next_page: Cursor | None = None


@blueprint.get("/queue")
def page() -> str:
    return shared(_page) if htmx_flask.request.htmx.target in ("live", "messages") else _page()


def _page() -> str:
    view, selection, values = asked_view()
    target = htmx_flask.request.htmx.target
    if target == "live":
        return render_template("queue/live.html", **values)
    cursor = deck().cipher.value(Cursor, view.cursor, "cursor") if view.cursor else None
    try:
        values |= _search_on(selection, Search(cursor or selection.start(backward=view.backward)))
    except Problem as problem:
        values["problem"] = problem
    if target == "messages":
        return render_template("queue/messages.html", **values)
    running = deck().store.operations.recent(5, queue_id=selection.queue.id, status="running")
    return render_template("queue/page.html", **values, running=running)


@blueprint.get("/queue/search")
def search() -> str:
    _, selection, values = asked_view()
    return render_template(
        "queue/more.html",
        **values,
        **_search_on(selection, deck().cipher.value(Search, request.args["search"], "search")),
    )


@blueprint.get("/queue/panels")
def panels() -> str:
    queue = asked_queue()
    return shared(lambda: render_template("queue/panels.html", queue=queue, panels=deck().panels(queue)))


@blueprint.get("/message")
def message() -> str:
    view = validated(MessageView, request.args)
    ref = deck().cipher.ref(view.ref)
    if view.reveal:
        require(Role.ADMIN)
    template = "message/body.html" if htmx_flask.request.htmx else "message/page.html"
    queue = deck().catalog.with_id(ref.queue_id)
    try:
        ref, content = deck().content(ref, actor() if view.reveal else None)
    except NotFound as gone:
        return render_template(template, queue=queue, ref=ref, gone=gone)
    return render_template(
        template, queue=queue, ref=ref, view=view, content=content, shown=render.show(content, view.form)
    )


def _search_on(selection: Selection, search: Search) -> dict[str, Any]:
    counting = search.next_page is not None
    listing = selection.listing(None if counting else PAGE_SIZE - search.matched, search.cursor, SLICE)
    matched = search.matched + listing.matched
    next_page = search.next_page or (
        listing.cursor if matched >= PAGE_SIZE or not selection.filtered else None
    )
    cursor = listing.cursor if selection.filter or not next_page else None
    return {
        "messages": listing.messages,
        "search": Search(cursor, matched, search.scanned + listing.scanned, next_page),
    }
