"""The pages that only look."""

from typing import Literal

import htmx_flask
from flask import Blueprint, render_template, request
from pydantic import BaseModel

from queues import codec
from queues.errors import NotFound, Problem
from queues.messages import showing
from queues.messages.decoding import decode
from queues.model import Queue, State
from queues.monitor.table import TableView, build_table
from queues.operations.browsing import Cursor, bins_of
from queues.web import context
from queues.web.context import asked_queue, deck, live_or_page, validated

PAGE_SIZE = 50

blueprint = Blueprint("pages", __name__)


class QueueView(BaseModel):
    state: State | None = None
    cursor: str | None = None
    backward: bool = False
    range: Literal["15m", "1h", "6h", "24h", "7d", "30d"] = "1h"


class MessageView(BaseModel):
    ref: str
    form: Literal["json", "text", "hex"] | None = None


class ActivityView(BaseModel):
    before: float | None = None


@blueprint.get("/")
def overview() -> str:
    view = validated(TableView, request.args)
    table = build_table(context.overview(), view)
    return live_or_page("overview", view=view, table=table, sparklines=deck().monitor.sparklines(table.rows))


@blueprint.get("/queue")
def queue() -> str:
    queue, view = asked_queue(), validated(QueueView, request.args)
    sample = context.overview().samples[queue.server]
    state = view.state or queue.home
    values = {
        "queue": queue,
        "state": state,
        "view": view,
        "bins": bins_of(queue, state),
        "sample": sample,
        "reading": sample.by_id.get(queue.id),
    }
    target = htmx_flask.request.htmx.target
    if target == "live":
        return render_template("queue/live.html", **values)
    if target == "messages":
        return render_template("queue/messages.html", **values, **_listing(queue, state, view))
    running = deck().store.operations.recent(5, queue_id=queue.id, status="running")
    return render_template("queue/page.html", **values, **_listing(queue, state, view), running=running)


def _listing(queue: Queue, state: State, view: QueueView) -> dict[str, object]:
    cursor = codec.from_token(Cursor, view.cursor, "cursor") if view.cursor else None
    try:
        return {"listing": deck().messages(queue, state, PAGE_SIZE, cursor, view.backward)}
    except Problem as problem:
        return {"problem": problem}


@blueprint.get("/message")
def message() -> str:
    view = validated(MessageView, request.args)
    ref = codec.parse_ref(view.ref)
    template = "message/body.html" if htmx_flask.request.htmx else "message/page.html"
    queue = deck().catalog.with_id(ref.queue_id)
    try:
        found = deck().message(ref)
    except NotFound as gone:
        return render_template(template, queue=queue, ref=ref, gone=gone)
    shown = showing.show(found.body, decode(found.body), view.form)
    return render_template(template, queue=queue, ref=ref, message=found, shown=shown)


@blueprint.get("/activity")
def activity() -> str:
    view = validated(ActivityView, request.args)
    operations = deck().store.operations.recent(PAGE_SIZE + 1, view.before)
    return live_or_page("activity", operations=operations[:PAGE_SIZE], more=len(operations) > PAGE_SIZE)


@blueprint.get("/servers")
def servers() -> str:
    return live_or_page("servers", reports=deck().monitor.server_reports())
