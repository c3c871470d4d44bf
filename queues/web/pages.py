"""The overview and the servers."""

import htmx_flask
from flask import Blueprint, current_app, request
from pydantic import BaseModel, Field

from queues.config.values import Name
from queues.monitor.table import TableView, build_table
from queues.web import context
from queues.web.cache import shared
from queues.web.context import CHANGED, Changed, actor, deck, live_or_page, validated

blueprint = Blueprint("pages", __name__)


class ServerForm(BaseModel):
    server: Name


class DatabaseForm(ServerForm):
    number: int = Field(ge=0, lt=2**31)


@blueprint.get("/")
def overview() -> str:
    def render() -> str:
        view = validated(TableView, request.args)
        table = build_table(context.overview(), view)
        sparklines, others = deck().monitor.sparklines(table.queues), deck().monitor.other_count()
        values = {"sparklines": sparklines, "others": others, "ran": deck().jobs.last_hour()}
        return live_or_page("overview", view=view, table=table, **values, **_about_servers())

    return shared(render) if htmx_flask.request.htmx else render()


@blueprint.get("/servers")
def servers() -> str:
    def render() -> str:
        reports = deck().monitor.server_reports()
        unwatched = deck().databases.unwatched(context.overview().samples)
        return live_or_page("servers", reports=reports, unwatched=unwatched, added=deck().databases.added)

    return shared(render) if htmx_flask.request.htmx else render()


@blueprint.post("/servers/databases")
def add_database() -> Changed:
    form = validated(DatabaseForm, request.values)
    deck().databases.add(form.server, form.number, actor())
    return _reloaded()


@blueprint.post("/servers/databases/remove")
def remove_database() -> Changed:
    deck().databases.remove(validated(ServerForm, request.values).server, actor())
    return _reloaded()


def _reloaded() -> Changed:
    """The other workers follow within a second."""
    current_app.extensions["reloader"].reload()
    return CHANGED


def _about_servers() -> dict[str, object]:
    overview, monitor = context.overview(), deck().monitor
    denials = monitor.denial_warnings(overview) if overview.queue_stats else []
    return {
        "warnings": monitor.role_warnings(overview.samples) + denials,
        "unwatched": deck().databases.unwatched(overview.samples),
        "causes": {} if overview.queue_stats else monitor.why_no_queues(overview.samples),
    }
