"""The overview, the activity and the servers."""

from flask import Blueprint, request
from pydantic import BaseModel

from queues.monitor.table import TableView, build_table
from queues.web import context
from queues.web.context import deck, live_or_page, validated

PAGE_SIZE = 50

blueprint = Blueprint("pages", __name__)


class ActivityView(BaseModel):
    before: float | None = None


@blueprint.get("/")
def overview() -> str:
    view = validated(TableView, request.args)
    table = build_table(context.overview(), view)
    return live_or_page("overview", view=view, table=table, sparklines=deck().monitor.sparklines(table.rows))


@blueprint.get("/activity")
def activity() -> str:
    view = validated(ActivityView, request.args)
    operations = deck().store.operations.recent(PAGE_SIZE + 1, view.before)
    return live_or_page("activity", operations=operations[:PAGE_SIZE], more=len(operations) > PAGE_SIZE)


@blueprint.get("/servers")
def servers() -> str:
    return live_or_page("servers", reports=deck().monitor.server_reports())
