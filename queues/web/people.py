"""The People page, on which an admin manages users and API tokens."""

from typing import Literal

from flask import Blueprint, render_template, request
from pydantic import BaseModel

from queues.model.role import Role
from queues.web.context import CHANGED, Changed, actor, deck, live_or_page, validated

blueprint = Blueprint("people", __name__, url_prefix="/people")


class Who(BaseModel):
    kind: Literal["user", "token"]
    name: str | None = None
    role: Role | None = None


class Named(Who):
    name: str
    password: str | None = None


@blueprint.get("")
def page() -> str:
    records = deck().people.records
    return live_or_page("people", users=records.users(), tokens=records.tokens())


@blueprint.get("/form")
def form() -> str:
    return render_template("people/form.html", who=validated(Who, request.args), roles=list(Role))


@blueprint.post("/add")
def add() -> Changed | str:
    who, people = validated(Named, request.form), deck().people
    if who.kind == "token":
        return render_template(
            "people/token.html", token=people.add_token(who.name, who.role or Role.VIEWER, actor())
        )
    people.add_user(who.name, who.role or Role.VIEWER, who.password or "")
    return CHANGED


@blueprint.post("/change")
def change() -> Changed:
    who = validated(Named, request.form)
    deck().people.change_user(who.name, who.role, who.password)
    return CHANGED


@blueprint.post("/remove")
def remove() -> Changed:
    who, people = validated(Named, request.values), deck().people
    (people.remove_user if who.kind == "user" else people.revoke_token)(who.name)
    return CHANGED
