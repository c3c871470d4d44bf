"""The Pub/Sub page, and its live tail."""

import json
import threading
from collections.abc import Iterator
from fnmatch import fnmatchcase
from urllib.parse import quote_from_bytes, unquote_to_bytes

import htmx_flask
from flask import Blueprint, Response, render_template, request
from pydantic import BaseModel, Field

from queues.broker.channels import list_channels, tail
from queues.broker.client import Client
from queues.errors import NotFound, Problem, Unreachable
from queues.messages.content import Content
from queues.messages.mask import MASK, Mask
from queues.messages.render import preview, show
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

    name: str = Field("", max_length=2000, description="In place of `channel`: its name as it is typed.")
    ref: str = Field("", max_length=6000, description="In place of `channel`, if its name holds a secret.")
    exact: bool = Field(False, description="A star in the name is no wildcard.")

    @property
    def key(self) -> bytes:
        quoted = deck().cipher.decrypt(self.ref, "ref") if self.ref else self.channel
        return self.name.encode() or unquote_to_bytes(quoted)

    @property
    def is_pattern(self) -> bool:
        return not self.exact and (b"*" in self.key or b"?" in self.key)

    def lists(self, channel: bytes) -> bool:
        """By a part of its name or a glob, in any case."""
        if not (text := self.q.strip().casefold()):
            return True
        name = deck().catalog.mask.key(channel).casefold()
        return text in name or fnmatchcase(name, text)

    def client(self) -> Client:
        clients = deck().catalog.clients
        if (name := self.server or next(iter(clients))) not in clients:
            raise NotFound(f"No server is named {name!r}.")
        return clients[name]


@blueprint.app_template_global()
def channel_query(channel: bytes, exact: bool = True) -> dict[str, str]:
    """What names a channel in a link, without giving away a secret in its name."""
    quoted, masked = quote_from_bytes(channel), MASK in deck().catalog.mask.key(channel)
    query = {"ref": deck().cipher.encrypt(quoted)} if masked else {"channel": quoted}
    return query | {"exact": "1"} if exact else query


@blueprint.get("")
def page() -> str:
    view = validated(ChannelView, request.args)
    client = view.client()
    try:
        return live_or_page("channels", view=view, client=client, channels=list_channels(client, view.lists))
    except Problem as problem:
        return live_or_page("channels", view=view, client=client, problem=problem)


@blueprint.get("/tail")
def tail_page() -> str:
    view = validated(ChannelView, request.args)
    template = "channels/banners.html" if htmx_flask.request.htmx else "channels/tail.html"
    return render_template(template, name=view.key, is_pattern=view.is_pattern, client=view.client())


@blueprint.get("/events")
def events() -> Response:
    view = validated(ChannelView, request.args)
    stream = _events(view.client(), view.key, view.is_pattern, deck().catalog.mask)
    return Response(stream, mimetype="text/event-stream", headers={"X-Accel-Buffering": "no"})


def _events(client: Client, channel: bytes, pattern: bool, mask: Mask) -> Iterator[str]:
    if not _TAILS.acquire(blocking=False):
        yield _event("interrupted", "Too many tails are open.")
        return
    try:
        for body in tail(client, channel, pattern=pattern):
            # An event in each quiet second is also how a closed page is noticed.
            if body is None:
                yield _event("listening", "")
            else:
                source = {"channel": mask.key(body.channel)} if pattern else {}
                yield _event("message", _shown(client, bytes(body), mask) | source)
        yield _event("end", "The tail has reached its limit.")
    except Unreachable as problem:
        yield _event("interrupted", str(problem))
    except Problem as problem:
        yield _event("end", str(problem))
    finally:
        _TAILS.release()


def _event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"


def _shown(client: Client, body: bytes, mask: Mask) -> dict[str, object]:
    content = Content(body, None, Queue(client.name, "", "", {}), State.WAITING, mask)
    shown = show(content)
    return {
        "preview": preview(content),
        "text": "".join(each.text for each in shown.tokens),
        "cut": shown.cut,
    }
