"""The confirmation, and the notice that follows an operation to its end."""

import secrets
from typing import Any, Literal

from flask import Blueprint, render_template, request
from pydantic import BaseModel

from queues.config.schema import Pop
from queues.errors import EndUnknown, Invalid
from queues.model.queue import State
from queues.operations.order import Action, Order
from queues.operations.plan import Bounds
from queues.store.operations import Operation
from queues.web.context import actor, asked_queue, deck, decrypted, validated

blueprint = Blueprint("actions", __name__)


class ChoiceView(BaseModel):
    step: Literal["move", "claim", "export", "import"]


class Place(BaseModel):
    queue: str
    server: str | None = None
    layout: str | None = None
    state: State | None = None


class EndForm(BaseModel):
    pop: Pop


@blueprint.errorhandler(EndUnknown)
def ask_for_the_end(problem: EndUnknown) -> str:
    """The answer is sent on with the same request, unless that held a file."""
    return render_template("dialogs/end.html", queue=problem.queue, resend=not request.files)


@blueprint.post("/confirm")
def confirm() -> str:
    # A count that is under way or done still holds, unless the operator has changed what to count.
    counted = (
        request.form.get("bounds") if request.form.get("limit") == request.form.get("limit_was") else None
    )
    return _confirmation(_order(), deck().cipher.value(Bounds, counted, "count") if counted else None)


@blueprint.post("/compose")
def compose() -> str:
    order = _order(body="?")
    plan, body = deck().operations.preview(decrypted(order)), request.form.get("body")
    values: dict[str, Any] = {}
    if order.action is Action.EDIT:
        draft = deck().operations.draft(plan)
        body = draft.text if body is None else body
        try:
            values["diff"] = draft.diff(body)
        except Invalid as problem:
            values["problem"] = problem
    order = _final(order, body=(body or "").replace("\r\n", "\n"))
    return render_template("dialogs/compose.html", order=order, plan=plan, **values)


@blueprint.get("/choose")
def choose() -> str:
    queue, step = asked_queue(), validated(ChoiceView, request.args).step
    return render_template(
        "dialogs/choose.html", queue=queue, step=step, targets=deck().catalog.neighbours(queue)
    )


@blueprint.post("/upload")
def upload() -> str:
    place = validated(Place, request.form).model_dump()
    return _confirmation(deck().operations.upload(request.files["file"].stream, place), None)


@blueprint.post("/operations")
def start() -> str:
    order = validated(Order, request.form["order"].encode())
    bounds = deck().cipher.value(Bounds, request.form["bounds"], "confirmation")
    return _notice(deck().operations.start(decrypted(order), actor(), bounds))


@blueprint.get("/operations/<id>")
def follow(id: str) -> str:
    return _notice(deck().operations.wait(id, 0.2))


@blueprint.post("/operations/<id>/cancel")
def cancel(id: str) -> str:
    return _notice(deck().operations.cancel(id))


@blueprint.post("/operations/<id>/undo")
def undo(id: str) -> str:
    return _notice(deck().operations.undo(id, actor()))


@blueprint.get("/operations/<id>/free")
def confirm_free(id: str) -> str:
    return render_template("dialogs/free.html", operation=deck().store.operations.get(id))


@blueprint.post("/operations/<id>/free")
def free(id: str) -> str:
    return _notice(deck().operations.free(id))


@blueprint.get("/queue/end")
def ask_end() -> str:
    return render_template("dialogs/end.html", queue=asked_queue())


@blueprint.post("/queue/end")
def set_end() -> tuple[str, int, dict[str, str]]:
    deck().catalog.remember_end(asked_queue(), validated(EndForm, request.values).pop)
    return "", 204, {"HX-Refresh": "true"}


def _order(**more: object) -> Order:
    given = {name: value for name, value in request.values.items() if name in Order.model_fields}
    refs, for_good = request.values.getlist("refs"), request.values.get("for_good")
    return validated(Order, given | {"refs": refs or None, "undo": not for_good} | more)


def _final(order: Order, **more: object) -> Order:
    """With a key, so that a form that is sent twice is one operation."""
    return order.model_copy(update={"key": secrets.token_hex(16), "pop": None, **more})


def _confirmation(order: Order, bounds: Bounds | None) -> str:
    plan = deck().operations.preview(decrypted(order), bounds)
    return render_template(
        "dialogs/confirm.html", order=_final(order), plan=plan, example=deck().operations.example(plan)
    )


def _notice(operation: Operation) -> str:
    return render_template("dialogs/notice.html", operation=operation)
