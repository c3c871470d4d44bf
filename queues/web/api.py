"""The JSON API."""

import io
from typing import Any, cast

from flask import Blueprint, Response, request
from pydantic import Field

from queues.browse.selection import Cursor, Selection
from queues.config.schema import Pop
from queues.config.values import Duration, Strict
from queues.messages.search import TypedFilter
from queues.model.queue import Queue, State
from queues.operations.activity import ActivityFilter, as_csv
from queues.operations.order import Order
from queues.schemas import (
    AlertsSchema,
    CausesSchema,
    HistorySchema,
    MessagesSchema,
    OperationSchema,
    OperationsSchema,
    QueuesSchema,
)
from queues.web.context import actor, deck, decrypted, download, overview, validated
from queues.web.openapi import Api

blueprint = Blueprint("api", __name__)
api = Api(blueprint, "/api/v1")


class QueueQuery(Strict):
    queue: str
    server: str | None = None
    layout: str | None = None

    def find(self) -> Queue:
        return deck().catalog.find(self.queue, self.server, self.layout)


class SelectionQuery(QueueQuery, TypedFilter):
    state: State | None = Field(None, description="By default the state that workers take from.")

    def select(self) -> Selection:
        # A key that was absent may have appeared with another type since the last sample.
        queue = self.find()
        return deck().select(
            deck().catalog.examined(queue) if queue.configured else queue,
            self.state or (State.DEAD if self.cause else None),
            self.fixed(),
        )


class MessagesQuery(SelectionQuery):
    limit: int = Field(50, ge=1, le=1000)
    cursor: str | None = None
    backward: bool = Field(False, description="Start from the other end.")


class ExportQuery(SelectionQuery):
    limit: int | None = Field(None, ge=1)


class ImportQuery(QueueQuery):
    state: State | None = None
    pop: Pop | None = None
    confirm_target: bool = Field(False, description="Allows a write to a key that has never been seen.")


class UndoQuery(Strict):
    pop: Pop | None = Field(
        None, description="The consuming end, if it is unknown and the order depends on it."
    )


class CausesQuery(QueueQuery):
    state: State = State.DEAD
    by: str | None = Field(None, max_length=200, description="A field to group by, in place of the error.")


class HistoryQuery(QueueQuery):
    range: Duration = Field(3600, gt=0, le=30 * 86400, description="Such as 15m, 1h or 30d.")


class RefQuery(Strict):
    ref: str


class ActivityQuery(Strict, ActivityFilter):
    limit: int = Field(50, ge=1, le=1000)


@blueprint.get("/healthz")
def health() -> dict[str, str]:
    return {"status": "ok"}


@blueprint.get("/api/v1/openapi.json")
def description() -> dict[str, Any]:
    return api.describe()


@api.route("GET", "/queues", from_sample=True)
def queues() -> QueuesSchema:
    """Every queue's counts, from the latest sample."""
    return QueuesSchema.of(overview())


@api.route("GET", "/history")
def history(query: HistoryQuery) -> HistorySchema:
    """A queue's counts over time, with marks for its alerts and operations."""
    return HistorySchema.of(*deck().monitor.chart(query.find(), query.range))


@api.route("GET", "/alerts")
def alerts() -> AlertsSchema:
    """The alerts that are firing, then the last 100 that have resolved."""
    return AlertsSchema.of(deck().alerts.listed(100))


@api.route("GET", "/messages")
def messages(query: MessagesQuery) -> MessagesSchema:
    """A page of messages, next in line or oldest first. With a filter it may be short before the end."""
    selection = query.select()
    cursor = deck().cipher.value(Cursor, query.cursor, "cursor") if query.cursor else None
    return MessagesSchema.of(
        selection.listing(query.limit, cursor or selection.start(backward=query.backward), 1), deck().cipher
    )


@api.route("GET", "/messages/raw")
def raw(query: RefQuery) -> Response:
    """The exact bytes of one message, unmasked. It is logged."""
    ref = deck().cipher.ref(query.ref)
    return download(deck().download(ref, actor()), f"message-{deck().cipher.name(ref)}.bin")


@api.route("GET", "/causes")
def causes(query: CausesQuery) -> CausesSchema:
    """Dead letters grouped by their error."""
    return CausesSchema.of(deck().causes(query.find(), query.state, query.by), deck().cipher)


@api.route("GET", "/export")
def export(query: ExportQuery) -> Response:
    """A selection as JSON Lines, unmasked. It is logged."""
    selection = query.select()
    return download(
        deck().export(selection, query.limit, actor()), f"{query.queue[:80]}-{selection.state}.jsonl"
    )


@api.route("POST", "/import")
def import_(query: ImportQuery) -> OperationSchema:
    """Adds the messages of the exported file that is the request's body, if every line is good."""
    order = deck().operations.upload(
        io.BufferedReader(cast(io.RawIOBase, request.stream)), query.model_dump()
    )
    try:
        return OperationSchema.of(deck().operations.start(order, actor()))
    finally:
        deck().operations.discard(order)


@api.route("POST", "/operations")
def start(body: Order) -> OperationSchema:
    """Starts an operation."""
    return OperationSchema.of(deck().operations.start(decrypted(body), actor()))


@api.route("GET", "/operations")
def activity(query: ActivityQuery) -> OperationsSchema:
    """Operations, newest first."""
    operations = query.find(deck().store.operations, query.limit)
    return OperationsSchema(operations=[OperationSchema.of(each) for each in operations])


@api.route("GET", "/operations.csv")
def activity_csv(query: ActivityFilter) -> Response:
    """Every operation that the filter keeps, as CSV."""
    return download(as_csv(deck().store.operations, query), "activity.csv")


@api.route("GET", "/operations/<id>")
def operation(id: str) -> OperationSchema:
    """How an operation stands."""
    return OperationSchema.of(deck().store.operations.get(id))


@api.route("POST", "/operations/<id>/undo")
def undo(id: str, query: UndoQuery) -> OperationSchema:
    """Starts the operation that restores what this one removed."""
    # As for an order, `pop` may also stand in a JSON body.
    pop = query.pop or validated(UndoQuery, request.get_json(silent=True) or {}).pop
    return OperationSchema.of(deck().operations.undo(id, actor(), pop))


@api.route("POST", "/operations/<id>/cancel")
def cancel(id: str) -> OperationSchema:
    """Stops an operation after its current batch."""
    return OperationSchema.of(deck().operations.cancel(id))


@api.route("POST", "/operations/<id>/free")
def free(id: str) -> OperationSchema:
    """Gives up the undo, and frees the trash's memory now."""
    return OperationSchema.of(deck().operations.free(id))
