"""The People page, on which an admin manages users, their sign-ins, and API tokens."""

from typing import Literal

from flask import Blueprint, render_template, request
from pydantic import BaseModel

from queues.auth.sign_ins import ADMIN_TOKEN
from queues.model.role import Role
from queues.web.context import CHANGED, Changed, actor, deck, live_or_page, validated
from queues.web.guard import held_pass

blueprint = Blueprint("people", __name__, url_prefix="/people")


class Who(BaseModel):
    kind: Literal["user", "token"]
    name: str | None = None
    role: Role | None = None


class Named(Who):
    name: str
    password: str | None = None


class SignInChoice(BaseModel):
    name: str
    id: str | None = None


@blueprint.app_template_global()
def has_single_sign_on() -> bool:
    settings = deck().settings
    return bool(settings.oidc or (settings.proxy and settings.proxy.user_header))


@blueprint.get("")
def page() -> str:
    records = deck().people.records
    return live_or_page(
        "people",
        users=records.users(),
        tokens=records.tokens(),
        overrides=records.overrides(),
        admin_token=ADMIN_TOKEN,
    )


@blueprint.get("/form")
def form() -> str:
    who = validated(Who, request.args)
    user = deck().people.user(who.name) if who.name else None
    return render_template("people/form.html", who=who, user=user, roles=list(Role))


@blueprint.get("/remove")
def confirm_removal() -> str:
    who = validated(Named, request.args)
    user = deck().people.user(who.name) if who.kind == "user" else None
    return render_template("people/remove.html", who=who, user=user)


@blueprint.get("/sign-ins")
def sign_ins() -> str:
    name = validated(SignInChoice, request.values).name
    return render_template(
        "people/sign_ins.html", name=name, sign_ins=deck().people.open_sign_ins(name), own=held_pass()
    )


@blueprint.post("/sign-ins/end")
def end_sign_ins() -> str:
    choice = validated(SignInChoice, request.values)
    deck().people.end_sign_ins(choice.name, choice.id, actor())
    return sign_ins()


@blueprint.post("/follow-provider")
def follow_provider() -> Changed:
    deck().people.follow_provider(validated(Named, request.values).name, actor())
    return CHANGED


@blueprint.post("/add")
def add() -> Changed | str:
    who, people = validated(Named, request.form), deck().people
    if who.kind == "token":
        return render_template(
            "people/token.html", token=people.add_token(who.name, who.role or Role.VIEWER, actor())
        )
    people.add_user(who.name, who.role or Role.VIEWER, who.password or "", actor())
    return CHANGED


@blueprint.post("/change")
def change() -> Changed:
    who = validated(Named, request.form)
    deck().people.change_user(who.name, who.role, who.password, actor())
    return CHANGED


@blueprint.post("/remove")
def remove() -> Changed:
    who, people = validated(Named, request.values), deck().people
    (people.remove_user if who.kind == "user" else people.revoke_token)(who.name, actor())
    return CHANGED
