"""The Pub/Sub page, and its live tail."""

import json
import threading
from collections.abc import Iterator
from urllib.parse import unquote_to_bytes

from flask import Blueprint, Response, render_template, request
from pydantic import BaseModel, Field

from queues.broker.channels import list_channels, tail
from queues.broker.client import Client
from queues.errors import Conflict, NotFound, Problem
from queues.messages.content import Content
from queues.messages.render import preview
from queues.model.queue import Queue, State
from queues.web.context import deck, live_or_page, validated

blueprint = Blueprint("channels", __name__, url_prefix="/channels")

# A tail holds one of the worker's threads, and must leave enough for the pages.
_TAILS = threading.BoundedSemaphore(3)


class ChannelView(BaseModel):
    server: str | None = None
    q: str = Field("", max_length=500)
    channel: str = Field(
        "", max_length=2000, description="Percent-encoded once more, since it may be any bytes."
    )

    def client(self) -> Client:
        clients = deck().catalog.clients
        if (name := self.server or next(iter(clients))) not in clients:
            raise NotFound(f"No server is named {name!r}.")
        return clients[name]


@blueprint.get("")
def page() -> str:
    view = validated(ChannelView, request.args)
    client = view.client()
    try:
        return live_or_page("channels", view=view, client=client, channels=list_channels(client, view.q))
    except Problem as problem:
        return live_or_page("channels", view=view, client=client, problem=problem)


@blueprint.get("/tail")
def tail_page() -> str:
    view = validated(ChannelView, request.args)
    return render_template(
        "channels/tail.html", view=view, name=unquote_to_bytes(view.channel), client=view.client()
    )


@blueprint.get("/events")
def events() -> Response:
    view = validated(ChannelView, request.args)
    client, mask = view.client(), deck().catalog.mask

    def stream() -> Iterator[str]:
        try:
            if not _TAILS.acquire(blocking=False):
                raise Conflict("Too many tails are open. Close one, and try again.")
            try:
                for body in tail(client, unquote_to_bytes(view.channel)):
                    content = (
                        None
                        if body is None
                        else Content(body, None, Queue(client.name, "", "", {}), State.WAITING, mask)
                    )
                    # A comment in each quiet second is how a closed page is noticed.
                    yield f"data: {json.dumps(preview(content))}\n\n" if content else ":\n\n"
            finally:
                _TAILS.release()
            ending = "The tail has reached its limit."
        except Problem as problem:
            ending = str(problem)
        yield f"event: end\ndata: {json.dumps(ending)}\n\n"

    return Response(stream(), mimetype="text/event-stream", headers={"X-Accel-Buffering": "no"})
