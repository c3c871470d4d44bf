"""The overview and the servers."""

import htmx_flask
from flask import Blueprint, request

from queues.monitor.table import TableView, build_table
from queues.web import context
from queues.web.cache import shared
from queues.web.context import deck, live_or_page, validated

blueprint = Blueprint("pages", __name__)


@blueprint.get("/")
def overview() -> str:
    def render() -> str:
        view = validated(TableView, request.args)
        table = build_table(context.overview(), view)
        sparklines, others = deck().monitor.sparklines(table.queues), deck().monitor.other_count()
        values = {"sparklines": sparklines, "others": others, "ran": deck().jobs.last_hour()}
        return live_or_page("overview", view=view, table=table, **values)

    return shared(render) if htmx_flask.request.htmx else render()


@blueprint.get("/servers")
def servers() -> str:
    def render() -> str:
        return live_or_page("servers", reports=deck().monitor.server_reports())

    return shared(render) if htmx_flask.request.htmx else render()
