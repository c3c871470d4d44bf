"""The confirmation, and the notice that follows an operation to its end."""

import secrets
from dataclasses import dataclass
from typing import Any, Literal

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from queues.config.schema import Pop
from queues.errors import Conflict, CopyTooLarge, DeadOrderUnknown, EndUnknown, GroupUnknown, Invalid, KeyUsed
from queues.messages.files import Format, MessageFile
from queues.model.queue import End, Queue, State
from queues.operations import wording
from queues.operations.actions.registry import ACTIONS
from queues.operations.examples import examples_of, how_it_was_read
from queues.operations.job_form import job_form
from queues.operations.plan import Confirmation, Plan, Strategy
from queues.operations.request import ActionRequest
from queues.store.operations import Operation
from queues.web.context import actor, asked_queue, deck, decrypted, validated

_IN_THE_DIALOG = {"HX-Retarget": "#dialog", "HX-Reswap": "innerHTML"}
_BELOW_THE_FIELDS = {"HX-Retarget": "#question", "HX-Reswap": "innerHTML"}

blueprint = Blueprint("actions", __name__)
blueprint.add_app_template_filter(wording.below_cap)


@blueprint.app_template_filter()
def returns_class(operation: Operation) -> str:
    """Leaving the queue is no success, so only messages that have all finished are green."""
    outcomes = operation.outcomes
    if operation.returned or (outcomes and (outcomes.cap or outcomes.trimmed)):
        return "status bad"
    return "status good" if outcomes and outcomes.finished == operation.changed else "muted"


class ChoiceView(BaseModel):
    step: Literal["move", "claim", "export", "import"]


class ImportForm(BaseModel):
    queue: str
    server: str | None = None
    layout: str | None = None
    state: State | None = None
    pop: Pop | None = None
    format: Format | None = None


class EndForm(BaseModel):
    end: Pop | Literal["observed"] | None = None
    dead_end: End | None = None
    then: str | None = None
    """Encrypted: the address of the request that the question interrupted."""


@dataclass(frozen=True)
class DialogCount:
    """What a dialog counted, and with which choices."""

    choices: str
    confirmation: Confirmation


@blueprint.errorhandler(EndUnknown)
@blueprint.errorhandler(DeadOrderUnknown)
def ask_for_the_end(problem: EndUnknown | DeadOrderUnknown) -> tuple[str, dict[str, str]]:
    """The answer is stored, and the same request sent again."""
    then = deck().cipher.encrypt(request.script_root + request.path)
    dead = isinstance(problem, DeadOrderUnknown)
    # While somebody types in a confirmation, the question goes below its fields and leaves them be.
    inline = request.headers.get("HX-Trigger") == "adjust"
    place = _BELOW_THE_FIELDS if inline else _IN_THE_DIALOG
    return _end_dialog(problem.queue, dead=dead, then=then, inline=inline), place


@blueprint.errorhandler(GroupUnknown)
def ask_for_the_group(problem: GroupUnknown) -> tuple[str, dict[str, str]]:
    return render_template("dialogs/group.html", groups=problem.groups), _IN_THE_DIALOG


@blueprint.post("/confirm")
def confirm() -> str:
    action_request = _action_request()
    # A filter's count, under way or done, still holds. Any other is cheap, and is made afresh.
    return _confirmation_dialog(
        action_request, _counted_before(action_request) if "keep_count" in request.form else None
    )


@blueprint.post("/compose")
def compose() -> str:
    action_request, body = _action_request(body="?"), request.form.get("body")
    plan = deck().operations.preview(decrypted(action_request))
    values: dict[str, Any] = {}
    if plan.refs:
        draft = deck().operations.draft(plan)
        body = draft.text if body is None else body
        try:
            values["diff"] = draft.diff(body)
        except Invalid as problem:
            values["problem"] = problem
    return _dialog(
        ["dialogs/compose.html"], action_request.model_copy(update={"body": body or ""}), plan, **values
    )


@blueprint.post("/compose/job")
def compose_job() -> str:
    """The name may still be empty, so another stands in for it while the dialog is planned."""
    name = request.form.get("job_name", "").strip() or None
    action_request = _action_request(job_name=None if request.values.get("refs") else name or "?")
    plan = deck().operations.preview(decrypted(action_request))
    form = job_form(deck().catalog, deck().store, plan, request.form.get("body"))
    typed = action_request.model_copy(update={"body": form.body, "job_name": name})
    return _dialog(["dialogs/add_job.html"], typed, plan, **vars(form))


@blueprint.get("/choose")
@blueprint.post("/choose", endpoint="choose_for_ticked")
def choose() -> str:
    queue, step = asked_queue(), validated(ChoiceView, request.args).step
    active = queue.bins.get(State.ACTIVE) if step == "claim" else None
    return render_template(
        "dialogs/choose.html",
        queue=queue,
        step=step,
        formats=Format,
        targets=_move_targets(queue),
        consumers=deck().operations.consumers(queue, active[0]) if active else [],
    )


@blueprint.post("/upload")
def upload() -> str:
    form = validated(ImportForm, request.form)
    file, place = MessageFile(request.files["file"].stream, form.format), form.model_dump(exclude={"format"})
    try:
        action_request = deck().operations.upload(file, place)
    except EndUnknown:
        # The import's own form asks, so that it keeps its file.
        raise Invalid("pop: say which, since the order of these messages depends on it.") from None
    return _confirmation_dialog(action_request, None, how_read=how_it_was_read(deck().catalog, file, place))


@blueprint.post("/operations")
def start() -> ResponseReturnValue:
    """It takes the dialog's fields as they stand. If they are not those that were counted, it asks again."""
    action_request = _action_request()
    if (confirmation := _counted_before(action_request)) is None:
        return _confirmation_dialog(action_request, None), _IN_THE_DIALOG
    try:
        return _notice(deck().operations.start(decrypted(action_request), actor(), confirmation))
    except KeyUsed as used:
        # The reply to an earlier confirmation was lost, and a field has changed since.
        return _notice(deck().store.operations.get(used.operation_id))


@blueprint.get("/operations/<id>")
def follow(id: str) -> str:
    return _notice(deck().operations.wait(id, 0.2))


@blueprint.post("/operations/<id>/cancel")
def cancel(id: str) -> str:
    return _notice(deck().operations.cancel(id, actor()))


@blueprint.post("/operations/<id>/undo")
def undo(id: str) -> str:
    return _notice(deck().operations.undo(id, actor()))


@blueprint.get("/operations/<id>/restore")
def confirm_recall(id: str) -> str:
    if (plan := deck().operations.preview_undo(id, taken=True)) is None:
        raise Conflict("Those messages have been restored already.")
    return render_template("dialogs/recall.html", plan=plan, action=url_for(".recall", id=id))


@blueprint.post("/operations/<id>/restore")
def recall(id: str) -> str:
    return _notice(deck().operations.undo(id, actor(), taken=True))


@blueprint.get("/operations/<id>/free")
def confirm_free(id: str) -> str:
    return render_template("dialogs/free.html", operation=deck().store.operations.get(id))


@blueprint.post("/operations/<id>/free")
def free(id: str) -> str:
    return _notice(deck().operations.free(id, actor()))


@blueprint.get("/queue/end")
def ask_end() -> str:
    return _end_dialog(asked_queue())


@blueprint.post("/queue/end")
def set_end() -> tuple[str, int, dict[str, str]]:
    form, queue = validated(EndForm, request.form), asked_queue()
    if not (form.end or form.dead_end):
        raise Invalid("end: is required; add it")
    if form.end == "observed":
        deck().operations.forget_end(queue, actor())
    else:
        deck().operations.set_ends(queue, actor(), form.end, form.dead_end)
    if form.then:
        return "", 307, {"Location": deck().cipher.decrypt(form.then, "address")}
    return "", 204, {"HX-Refresh": "true"}


def _end_dialog(queue: Queue, **values: Any) -> str:
    return render_template("dialogs/end.html", queue=queue, seen=deck().catalog.stored(queue), **values)


def _action_request(**more: object) -> ActionRequest:
    given = {name: value for name, value in request.values.items() if name in ActionRequest.model_fields}
    refs, for_good = request.values.getlist("refs"), request.values.get("for_good")
    if "asks_to_stop" in request.values:
        # A box that is not ticked sends nothing.
        given.setdefault("stop_if_failing", "false")
    return validated(ActionRequest, given | {"refs": refs or None, "undo": not for_good} | more)


def _choices(action_request: ActionRequest) -> str:
    """Those of a dialog's fields that decide which messages are taken."""
    return action_request.model_dump_json(include={"limit", "keep", "drop", "held_for", "accept_risk"})


def _counted_before(action_request: ActionRequest) -> Confirmation | None:
    counted = deck().cipher.value(DialogCount, request.form["counted"], "confirmation")
    return counted.confirmation if counted.choices == _choices(action_request) else None


def _dialog(templates: list[str], action_request: ActionRequest, plan: Plan, **values: Any) -> str:
    """Renders the first of `templates` that exists."""
    # A dialog keeps its key, so that it is one operation however often it is confirmed.
    action_request = action_request.model_copy(update={"key": action_request.key or secrets.token_hex(16)})
    counted = DialogCount(_choices(action_request), plan.confirmation)
    values |= {"action_request": action_request, "takes": ACTIONS[plan.action].fields}
    return render_template([*templates], plan=plan, counted=counted, **values)


def _confirmation_dialog(
    action_request: ActionRequest, confirmation: Confirmation | None, how_read: str | None = None
) -> str:
    no_room = None
    try:
        plan = deck().operations.preview(decrypted(action_request), confirmation)
    except CopyTooLarge as problem:
        no_room = problem.reason
        plan = deck().operations.preview(
            decrypted(action_request.model_copy(update={"undo": False})), confirmation
        )
    general = "control" if plan.strategy is Strategy.CONTROL else "confirm"
    return _dialog(
        [f"dialogs/actions/{plan.action}.html", f"dialogs/{general}.html"],
        action_request,
        plan,
        no_room=no_room,
        unready=bool(no_room),
        examples=examples_of(deck().catalog, plan),
        staying=wording.staying(plan),
        how_read=how_read or request.form.get("how_read"),
    )


def _notice(operation: Operation) -> str:
    return render_template("dialogs/notice.html", operation=operation)


def _move_targets(queue: Queue) -> list[str]:
    """The names of some queues that its messages could be moved to."""
    catalog = deck().catalog
    others = catalog.queues(catalog.clients[queue.server])
    return [each.name for each in others if each.layout == queue.layout and each.id != queue.id][:500]
