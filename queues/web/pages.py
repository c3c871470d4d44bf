"""The overview, the activity and the servers."""

import htmx_flask
from flask import Blueprint, request

from queues.monitor.table import TableView, build_table
from queues.operations.activity import ActivityFilter
from queues.web import context
from queues.web.cache import shared
from queues.web.context import deck, live_or_page, validated

PAGE_SIZE = 50

blueprint = Blueprint("pages", __name__)


@blueprint.get("/")
def overview() -> str:
    def render() -> str:
        view = validated(TableView, request.args)
        table = build_table(context.overview(), view)
        return live_or_page(
            "overview", view=view, table=table, sparklines=deck().monitor.sparklines(table.rows)
        )

    return shared(render) if htmx_flask.request.htmx else render()


@blueprint.get("/activity")
def activity() -> str:
    view = validated(ActivityFilter, request.args)
    operations = view.find(deck().store.operations, PAGE_SIZE + 1)
    query = view.model_dump(exclude={"before"}, exclude_none=True)
    return live_or_page(
        "activity", query=query, operations=operations[:PAGE_SIZE], more=len(operations) > PAGE_SIZE
    )


@blueprint.get("/servers")
def servers() -> str:
    return live_or_page("servers", reports=deck().monitor.server_reports())
