"""The confirmation, and the notice that follows an operation to its end."""

import secrets
from typing import Any

from flask import Blueprint, render_template, request
from pydantic import BaseModel

from queues import codec
from queues.config.schema import Pop
from queues.errors import EndUnknown
from queues.operations import wording
from queues.operations.orders import Order
from queues.operations.planning import Bounds
from queues.store.operations import Operation
from queues.web.context import actor, asked_queue, deck, validated

blueprint = Blueprint("actions", __name__)


class EndForm(BaseModel):
    pop: Pop


@blueprint.post("/confirm")
def confirm() -> str:
    given: dict[str, Any] = request.values.to_dict()
    given |= {"refs": request.values.getlist("refs") or None, "undo": not given.pop("for_good", None)}
    order = validated(Order, given)
    try:
        plan = deck().desk.preview(order)
    except EndUnknown:
        return render_template("dialogs/end.html", queue=asked_queue(), order=order)
    final = order.model_copy(update={"key": secrets.token_hex(16), "pop": None})
    return render_template(
        "dialogs/confirm.html", order=final, plan=plan, bounds=Bounds(plan.legs), label=wording.summary(plan)
    )


@blueprint.post("/operations")
def start() -> str:
    order = validated(Order, request.form["order"].encode())
    bounds = codec.from_token(Bounds, request.form["bounds"], "confirmation")
    return _notice(deck().desk.start(order, actor(), bounds))


@blueprint.get("/operations/<id>")
def follow(id: str) -> str:
    return _notice(deck().desk.wait(id, 0.2))


@blueprint.post("/operations/<id>/cancel")
def cancel(id: str) -> str:
    return _notice(deck().desk.cancel(id))


@blueprint.post("/operations/<id>/undo")
def undo(id: str) -> str:
    return _notice(deck().desk.undo(id, actor()))


@blueprint.get("/operations/<id>/free")
def confirm_free(id: str) -> str:
    return render_template("dialogs/free.html", operation=deck().store.operations.get(id))


@blueprint.post("/operations/<id>/free")
def free(id: str) -> str:
    return _notice(deck().desk.free(id))


@blueprint.get("/queue/end")
def ask_end() -> str:
    return render_template("dialogs/end.html", queue=asked_queue())


@blueprint.post("/queue/end")
def set_end() -> tuple[str, int, dict[str, str]]:
    deck().catalog.remember_end(asked_queue(), validated(EndForm, request.values).pop)
    return "", 204, {"HX-Refresh": "true"}


def _notice(operation: Operation) -> str:
    return render_template("dialogs/notice.html", operation=operation)
