"""The Policies page, a policy's form, and "Retry when it works again"."""

from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from queues.errors import EndUnknown, Invalid
from queues.messages.search import TypedFilter
from queues.model.message import Message
from queues.model.queue import Queue
from queues.policies import wording
from queues.policies.policy import Policy, PolicyKind
from queues.policies.service import Standing
from queues.web.actions import ask_for_the_end
from queues.web.context import CHANGED, Changed, actor, asked_queue, deck, live_or_page, validated

_FIELDS = {
    PolicyKind.RETRY: ("queue", "server", "name", "match", "after", "max_attempts"),
    PolicyKind.RECOVER: ("queue", "server", "name", "held_for", "max_attempts"),
}

blueprint = Blueprint("policies", __name__, url_prefix="/policies")
blueprint.register_error_handler(EndUnknown, ask_for_the_end)
blueprint.add_app_template_filter(wording.obstacle, "obstacle")
blueprint.add_app_template_filter(wording.taken, "taken")


class PolicyForm(BaseModel):
    kind: PolicyKind = PolicyKind.RETRY
    id: str | None = None


@blueprint.app_template_filter()
def terms(policy: Policy) -> str:
    return deck().policies.terms(policy)


@blueprint.app_template_global()
def policies_on(queue: Queue) -> list[Standing]:
    return deck().policies.at_work_on(queue)


@blueprint.app_template_global()
def given_up(queue: Queue, messages: list[Message]) -> set[str]:
    return deck().policies.given_up(queue, messages)


@blueprint.get("")
def page() -> str:
    policies = deck().policies
    return live_or_page(
        "policies", listed=policies.listed(), switch=policies.switch(), scheduled=policies.scheduled()
    )


@blueprint.get("/form")
def form() -> str:
    asked = validated(PolicyForm, request.args)
    policy = deck().policies.get(asked.id) if asked.id else None
    kind, typed = (policy.kind, policy.typed) if policy else (asked.kind, _typed(*_FIELDS[asked.kind]))
    if policy and "match" in typed:
        typed = typed | {"match": deck().catalog.mask.text(typed["match"])}
    return render_template(
        "policies/form.html", id=asked.id, kind=kind, typed=typed, runs_twice=wording.RUNS_TWICE
    )


@blueprint.get("/preview")
def preview() -> str:
    try:
        return render_template("policies/preview.html", preview=deck().policies.preview(_from_the_form()))
    except Invalid as problem:
        return render_template("policies/preview.html", problem=problem)


@blueprint.post("/save")
def save() -> Changed:
    deck().policies.save(_from_the_form(), validated(PolicyForm, request.form).id)
    return CHANGED


@blueprint.post("/when-it-works")
def ask_to_retry() -> str:
    found = deck().policies.preview(_until_it_works())
    for share in found.shares:
        if isinstance(share.problem, EndUnknown):
            raise share.problem
    return render_template("policies/until.html", preview=found, queue=asked_queue(), typed=request.values)


@blueprint.post("/when-it-works/start")
def retry_when_it_works() -> ResponseReturnValue:
    deck().policies.save(_until_it_works(), confirm_target="confirm_target" in request.form)
    return CHANGED


@blueprint.post("/try-again")
def try_again() -> Changed:
    deck().policies.try_again(asked_queue(), actor())
    return CHANGED


@blueprint.get("/<id>/restore")
def confirm_restore(id: str) -> str:
    policy, plan = deck().policies.get(id), deck().policies.preview_restore(id, asked_queue())
    stops = None if policy.ended_at else policy.name
    return render_template(
        "dialogs/recall.html", plan=plan, action=request.script_root + request.full_path, stops=stops
    )


@blueprint.post("/<id>/restore")
def restore(id: str) -> str:
    return render_template(
        "dialogs/notice.html", operation=deck().policies.restore(id, asked_queue(), actor())
    )


@blueprint.post("/stop")
def stop() -> Changed:
    deck().policies.set_stopped(request.values.get("id"), True, actor())
    return CHANGED


@blueprint.post("/start")
def start() -> Changed:
    deck().policies.set_stopped(request.values.get("id"), False, actor())
    return CHANGED


@blueprint.get("/<id>/delete")
def confirm_delete(id: str) -> str:
    return render_template("policies/delete.html", policy=deck().policies.get(id))


@blueprint.post("/<id>/delete")
def delete(id: str) -> Changed:
    deck().policies.delete(id, actor())
    return CHANGED


def _typed(*names: str) -> dict[str, Any]:
    return {name: text for name in names if (text := request.values.get(name, "").strip())}


def _from_the_form() -> Policy:
    asked = validated(PolicyForm, request.values)
    typed = _typed(*_FIELDS[asked.kind])
    stored = deck().policies.get(asked.id).filter.match if asked.id else None
    # The form shows a stored filter masked, and the mask must not take its place.
    if stored and typed.get("match") == deck().catalog.mask.text(stored):
        typed["match"] = stored
    return deck().policies.parse(asked.kind, typed, actor())


def _until_it_works() -> Policy:
    filter = validated(TypedFilter, _typed("match", "cause", "since", "until")).fixed(deck().clock.now())
    return deck().policies.until_it_works(asked_queue(), filter, _typed("after", "max_attempts"), actor())
