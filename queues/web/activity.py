"""The Activity page."""

from flask import Blueprint, g, request

from queues.operations.actions.registry import KINDS
from queues.operations.activity import ActivityFilter, subjects_for, time_of
from queues.web.context import deck, live_or_page, validated

PAGE_SIZE = 50

blueprint = Blueprint("activity", __name__)


@blueprint.get("/activity")
def page() -> str:
    view = validated(ActivityFilter, request.args)
    entries = view.entries(deck().store, subjects_for(g.person.role), PAGE_SIZE + 1)
    query = view.model_dump(exclude={"before"}, exclude_none=True)
    older = time_of(entries[PAGE_SIZE - 1]) if len(entries) > PAGE_SIZE else None
    return live_or_page("activity", query=query, entries=entries[:PAGE_SIZE], older=older, kinds=list(KINDS))
