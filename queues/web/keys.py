"""The Other keys page, and what operators say of keys."""

from typing import Literal

from flask import Blueprint, render_template, request
from pydantic import BaseModel, Field

from queues.config.schema import BodyKey
from queues.config.values import Name
from queues.errors import Conflict, Invalid
from queues.model.keys import key_bytes
from queues.model.other_keys import KeyAnswer
from queues.model.queue import Queue, State
from queues.web.context import CHANGED, Changed, actor, asked_queue, deck, live_or_page, validated
from queues.web.formats import queue_url

PAGE_SIZE = 50

blueprint = Blueprint("keys", __name__, url_prefix="/keys")


class KeysView(BaseModel):
    q: str = Field("", max_length=500)
    page: int = Field(1, ge=1, le=1000)


class AnswerView(BaseModel):
    answer: KeyAnswer


class DecisionForm(AnswerView):
    pattern: Name
    confirmed: int | None = None
    """How many queues the operator was told that the pattern hides."""


class RealKeyForm(BaseModel):
    key: Name


class TakeBackForm(BaseModel):
    server: Name
    pattern: Name


class StateForm(BaseModel):
    state: Literal["dead", "active", "delayed"]


class BodyKeyForm(BaseModel):
    body_key: BodyKey | None = None


class AttachForm(StateForm):
    key: Name


@blueprint.app_template_global()
def attachable(queue: Queue) -> list[State]:
    return deck().keys.attachable(queue)


@blueprint.get("")
def page() -> str:
    view = validated(KeysView, request.args)
    return live_or_page("keys", view=view, size=PAGE_SIZE, reports=deck().keys.reports(view.q.strip()))


@blueprint.get("/decision")
def ask() -> str:
    queue, answer = asked_queue(), validated(AnswerView, request.args).answer
    return render_template("keys/ask.html", queue=queue, answer=answer, question=deck().keys.question(queue))


@blueprint.post("/decision/preview")
def preview() -> str:
    try:
        form = _decision()
        coverage = deck().keys.preview(asked_queue(), form.pattern, form.answer, actor())
    except (Invalid, Conflict) as problem:
        return render_template("keys/coverage.html", problem=problem)
    return render_template("keys/coverage.html", coverage=coverage)


@blueprint.post("/decision")
def decide() -> str:
    queue, form = asked_queue(), _decision()
    coverage = deck().keys.preview(queue, form.pattern, form.answer, actor())
    if coverage.hides_more_than(queue) and form.confirmed != len(coverage.queues):
        return render_template("keys/confirm.html", queue=queue, form=form, coverage=coverage)
    deck().keys.decide(queue, form.pattern, form.answer, actor())
    toml = deck().keys.decisions_toml(queue.server)
    return render_template("keys/decided.html", server=queue.server, form=form, toml=toml)


@blueprint.post("/decision/delete")
def take_back() -> Changed:
    form = validated(TakeBackForm, request.values)
    deck().keys.take_back(form.server, form.pattern, actor())
    return CHANGED


@blueprint.get("/attached")
def ask_key() -> str:
    return _attachments(asked_queue())


@blueprint.post("/attached")
def attach() -> str:
    form = validated(AttachForm, request.values)
    return _attachments(deck().keys.attach(asked_queue(), State(form.state), key_bytes(form.key), actor()))


@blueprint.get("/real")
def ask_real_key() -> str:
    return render_template("keys/real.html", queue=asked_queue())


@blueprint.post("/real")
def name_real_key() -> Changed:
    key = key_bytes(validated(RealKeyForm, request.values).key)
    return "", 204, {"HX-Redirect": queue_url(deck().keys.name_real_key(asked_queue(), key, actor()))}


@blueprint.get("/bodies")
def ask_body_key() -> str:
    return render_template("keys/bodies.html", queue=asked_queue())


@blueprint.post("/bodies")
def set_body_key() -> tuple[str, int, dict[str, str]]:
    deck().keys.set_body_key(asked_queue(), validated(BodyKeyForm, request.form).body_key, actor())
    return "", 204, {"HX-Refresh": "true"}


@blueprint.app_template_global()
def may_name_bodies(queue: Queue) -> bool:
    return deck().keys.may_name_bodies(queue)


@blueprint.post("/attached/delete")
def detach() -> Changed:
    deck().keys.detach(asked_queue(), State(validated(StateForm, request.values).state), actor())
    return CHANGED


def _decision() -> DecisionForm:
    form = validated(DecisionForm, request.values)
    if deck().catalog.mask.keys_in(form.pattern) != form.pattern:
        raise Invalid(
            "The pattern seems to hold a secret, and everybody would see it. Put a star in its place."
        )
    return form


def _attachments(queue: Queue) -> str:
    return render_template("keys/attach.html", queue=queue, attached=deck().keys.attached(queue))
