"""The Other keys page, and what operators say of keys."""

from flask import Blueprint

blueprint = Blueprint("keys", __name__, url_prefix="/keys")


@blueprint.get("")
def page() -> str:
    return ""


@blueprint.get("/decision")
def ask() -> str:
    return ""
