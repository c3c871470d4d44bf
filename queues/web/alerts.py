"""The Alerts page: state, history, deliveries, mutes and rules."""

import time
from typing import Any

from flask import Blueprint, render_template, request
from pydantic import BaseModel, Field

from queues.alerts.rules import BUILT_IN
from queues.config.alerts import CONDITIONS
from queues.config.values import Duration
from queues.errors import Invalid
from queues.web.context import CHANGED, Changed, actor, deck, live_or_page, validated

blueprint = Blueprint("alerts", __name__, url_prefix="/alerts")


class MuteForm(BaseModel):
    duration: Duration = Field(le=30 * 86400)


@blueprint.get("")
def page() -> str:
    return live_or_page(
        "alerts",
        alerts=deck().alerts.listed(30),
        mutes=deck().store.alerts.mutes(time.time()),
        rules=deck().alerts.rules(),
        built_in=BUILT_IN,
        targets=deck().notifier.labels.values(),
        notices=deck().store.notices.recent(15),
    )


@blueprint.post("/<id>/mute")
def mute(id: str) -> Changed:
    deck().alerts.mute(id, validated(MuteForm, request.values).duration, actor())
    return CHANGED


@blueprint.post("/test")
def send_test() -> Changed:
    deck().notifier.send_test(actor())
    return CHANGED


@blueprint.get("/rule")
def edit_rule() -> str:
    id = request.args.get("id", "")
    typed = {"queue": request.args.get("queue", "*"), "server": request.args.get("server", "")}
    if id:
        typed = deck().alerts.typed_rule(id)
    return render_template("alerts/rule.html", id=id, typed=typed)


@blueprint.get("/rule/preview")
def preview_rule() -> str:
    try:
        return render_template("alerts/preview.html", preview=deck().alerts.preview_rule(_typed()))
    except Invalid as problem:
        return render_template("alerts/preview.html", problem=problem)


@blueprint.post("/rule")
def save_rule() -> Changed:
    deck().alerts.save_rule(request.form.get("id"), _typed(), actor())
    return CHANGED


@blueprint.get("/rule/<id>/delete")
def confirm_delete(id: str) -> str:
    typed = deck().alerts.typed_rule(id)
    rule = next((each for each in deck().alerts.rules() if each.id == id), None)
    return render_template("alerts/delete.html", id=id, typed=typed, rule=rule)


@blueprint.post("/rule/<id>/delete")
def delete_rule(id: str) -> Changed:
    deck().alerts.delete_rule(id, actor())
    return CHANGED


def _typed() -> dict[str, Any]:
    names = ("queue", "server", *CONDITIONS, "for", "remind")
    typed = {name: text for name in names if (text := request.values.get(name, "").strip())}
    return typed | {"notify": request.values.getlist("notify")}
