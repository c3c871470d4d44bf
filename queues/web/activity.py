"""The Activity page."""

from flask import Blueprint, request

from queues.operations.activity import ActivityFilter
from queues.web.context import deck, live_or_page, validated

PAGE_SIZE = 50

blueprint = Blueprint("activity", __name__)


@blueprint.get("/activity")
def page() -> str:
    view = validated(ActivityFilter, request.args)
    operations = view.find(deck().store.operations, PAGE_SIZE + 1)
    query = view.model_dump(exclude={"before"}, exclude_none=True)
    return live_or_page(
        "activity", query=query, operations=operations[:PAGE_SIZE], more=len(operations) > PAGE_SIZE
    )
