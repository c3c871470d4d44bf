"""The Schedules page."""

from flask import Blueprint

blueprint = Blueprint("schedules", __name__)


@blueprint.get("/schedules")
def page() -> str:
    raise NotImplementedError
