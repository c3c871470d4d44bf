"""The JSON API."""

from typing import Any

from flask import Blueprint, Response
from pydantic import Field

from queues import codec
from queues.answers import (
    AlertsAnswer,
    HistoryAnswer,
    MessagesAnswer,
    OperationAnswer,
    OperationsAnswer,
    QueuesAnswer,
)
from queues.config.values import Duration, Strict
from queues.model import State
from queues.operations.browsing import Cursor
from queues.operations.orders import Order
from queues.web.context import actor, deck
from queues.web.openapi import Api

blueprint = Blueprint("api", __name__)
api = Api(blueprint, "/api/v1")


class QueueQuery(Strict):
    queue: str
    server: str | None = None
    layout: str | None = None


class MessagesQuery(QueueQuery):
    state: State | None = Field(None, description="By default the state that workers take from.")
    limit: int = Field(50, ge=1, le=1000)
    cursor: str | None = None
    backward: bool = Field(False, description="Start from the other end.")


class HistoryQuery(QueueQuery):
    range: Duration = Field(3600, gt=0, le=30 * 86400, description="Such as 15m, 1h or 30d.")


class RefQuery(Strict):
    ref: str


class ActivityQuery(Strict):
    limit: int = Field(50, ge=1, le=1000)
    before: float | None = Field(None, description="The `started_at` of the last operation seen.")


@blueprint.get("/healthz")
def health() -> dict[str, str]:
    return {"status": "ok"}


@blueprint.get("/api/v1/openapi.json")
def description() -> dict[str, Any]:
    return api.describe()


@api.route("GET", "/queues")
def queues() -> QueuesAnswer:
    """Every queue's counts, from the latest sample."""
    return QueuesAnswer.of(deck().monitor.overview())


@api.route("GET", "/history")
def history(query: HistoryQuery) -> HistoryAnswer:
    """A queue's counts over time, with marks for its alerts and operations."""
    queue = deck().catalog.find(query.queue, query.server, query.layout)
    return HistoryAnswer.of(*deck().monitor.chart(queue, query.range))


@api.route("GET", "/alerts")
def alerts() -> AlertsAnswer:
    """The alerts that are firing, then the last 100 that have resolved."""
    return AlertsAnswer.of(deck().monitor.alerts(100))


@api.route("GET", "/messages")
def messages(query: MessagesQuery) -> MessagesAnswer:
    """A page of messages: next to be consumed first, dead letters oldest first."""
    queue = deck().catalog.find(query.queue, query.server, query.layout)
    cursor = codec.from_token(Cursor, query.cursor, "cursor") if query.cursor else None
    return MessagesAnswer.of(
        deck().messages(queue, query.state or queue.home, query.limit, cursor, query.backward)
    )


@api.route("GET", "/messages/raw")
def raw(query: RefQuery) -> Response:
    """The exact bytes of one message."""
    message = deck().message(codec.parse_ref(query.ref))
    download = {"Content-Disposition": f"attachment; filename=message-{message.ref.digest}.bin"}
    return Response(message.body, mimetype="application/octet-stream", headers=download)


@api.route("POST", "/operations")
def start(body: Order) -> OperationAnswer:
    """Starts an operation."""
    return OperationAnswer.of(deck().desk.start(body, actor()))


@api.route("GET", "/operations")
def activity(query: ActivityQuery) -> OperationsAnswer:
    """Operations, newest first."""
    operations = deck().store.operations.recent(query.limit, query.before)
    return OperationsAnswer(operations=[OperationAnswer.of(each) for each in operations])


@api.route("GET", "/operations/<id>")
def operation(id: str) -> OperationAnswer:
    """How an operation stands."""
    return OperationAnswer.of(deck().store.operations.get(id))


@api.route("POST", "/operations/<id>/undo")
def undo(id: str) -> OperationAnswer:
    """Starts the operation that restores what this one removed."""
    return OperationAnswer.of(deck().desk.undo(id, actor()))


@api.route("POST", "/operations/<id>/cancel")
def cancel(id: str) -> OperationAnswer:
    """Stops an operation after its current batch."""
    return OperationAnswer.of(deck().desk.cancel(id))


@api.route("POST", "/operations/<id>/free")
def free(id: str) -> OperationAnswer:
    """Gives up the undo, and frees the trash's memory now."""
    return OperationAnswer.of(deck().desk.free(id))
