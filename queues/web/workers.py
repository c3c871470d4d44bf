"""The Workers page."""

from flask import Blueprint

blueprint = Blueprint("workers", __name__)


@blueprint.get("/workers")
def page() -> str:
    raise NotImplementedError
