"""Starting, following and undoing operations."""

from flask import request
from pydantic import Field

from queues.config.schema import Pop
from queues.config.values import Strict
from queues.operations.order import Order
from queues.schemas import OperationSchema
from queues.web.api.base import api
from queues.web.context import actor, deck, decrypted, validated


class UndoQuery(Strict):
    pop: Pop | None = Field(
        None, description="The consuming end, if it is unknown and the order depends on it."
    )


@api.route("POST", "/operations")
def start(body: Order) -> OperationSchema:
    """Starts an operation."""
    return OperationSchema.of(deck().operations.start(decrypted(body), actor()))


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
    return OperationSchema.of(deck().operations.cancel(id, actor()))


@api.route("POST", "/operations/<id>/free")
def free(id: str) -> OperationSchema:
    """Gives up the undo, and frees the trash's memory now."""
    return OperationSchema.of(deck().operations.free(id, actor()))
