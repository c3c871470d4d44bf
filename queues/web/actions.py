"""The confirmation, and the notice that follows an operation to its end."""

import secrets
from typing import Any, Literal

from flask import Blueprint, render_template, request
from pydantic import BaseModel

from queues.config.schema import Pop
from queues.errors import DeadOrderUnknown, EndUnknown, GroupUnknown, Invalid
from queues.model.queue import End, State
from queues.operations.order import Action, Order
from queues.operations.plan import Bounds
from queues.store.operations import Operation
from queues.web.context import actor, asked_queue, deck, decrypted, validated

_IN_THE_DIALOG = {"HX-Retarget": "#dialog", "HX-Reswap": "innerHTML"}

blueprint = Blueprint("actions", __name__)


class ChoiceView(BaseModel):
    step: Literal["move", "claim", "export", "import"]


class Place(BaseModel):
    queue: str
    server: str | None = None
    layout: str | None = None
    state: State | None = None


class EndForm(BaseModel):
    end: Pop | None = None
    dead_end: End | None = None
    then: str | None = None
    """Encrypted: the address of the request that the question interrupted."""


@blueprint.errorhandler(EndUnknown)
@blueprint.errorhandler(DeadOrderUnknown)
def ask_for_the_end(problem: EndUnknown | DeadOrderUnknown) -> tuple[str, dict[str, str]]:
    """The answer is stored, and the same request sent again, unless that held a file."""
    then = None if request.files else deck().cipher.encrypt(request.script_root + request.path)
    dead = isinstance(problem, DeadOrderUnknown)
    return render_template("dialogs/end.html", queue=problem.queue, dead=dead, then=then), _IN_THE_DIALOG


@blueprint.errorhandler(GroupUnknown)
def ask_for_the_group(problem: GroupUnknown) -> tuple[str, dict[str, str]]:
    return render_template("dialogs/group.html", groups=problem.groups), _IN_THE_DIALOG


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
    return render_template("dialogs/end.html", queue=asked_queue(), dead="dead" in request.args)


@blueprint.post("/queue/end")
def set_end() -> tuple[str, int, dict[str, str]]:
    form, queue = validated(EndForm, request.form), asked_queue()
    if form.dead_end:
        deck().catalog.remember_dead_order(queue, form.dead_end)
    elif form.end:
        deck().catalog.remember_end(queue, form.end)
    else:
        raise Invalid("end: is required; add it")
    if form.then:
        return "", 307, {"Location": deck().cipher.decrypt(form.then, "address")}
    return "", 204, {"HX-Refresh": "true"}


def _order(**more: object) -> Order:
    given = {name: value for name, value in request.values.items() if name in Order.model_fields}
    refs, for_good = request.values.getlist("refs"), request.values.get("for_good")
    return validated(Order, given | {"refs": refs or None, "undo": not for_good} | more)


def _final(order: Order, **more: object) -> Order:
    """With a key, so that a form that is sent twice is one operation."""
    return order.model_copy(update={"key": secrets.token_hex(16), **more})


def _confirmation(order: Order, bounds: Bounds | None) -> str:
    plan = deck().operations.preview(decrypted(order), bounds)
    return render_template(
        "dialogs/confirm.html", order=_final(order), plan=plan, example=deck().operations.example(plan)
    )


def _notice(operation: Operation) -> str:
    return render_template("dialogs/notice.html", operation=operation)
