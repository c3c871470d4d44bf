"""The Jobs page, its table on a queue's page, a job type's page, and lists of runs."""

from typing import Any

import htmx_flask
from flask import Blueprint, render_template, request
from pydantic import Field

from queues.layouts import layout_of
from queues.layouts.runs import RecordsRuns
from queues.model.queue import KeyUse, Queue
from queues.model.run import NO_TYPE, JobType
from queues.monitor.runs.notes import RecordingNote
from queues.monitor.runs.search import RunCursor, RunsQuery
from queues.monitor.runs.table import JobTypesQuery
from queues.monitor.time_range import TimeRange
from queues.operations.actions.registry import ACTIONS
from queues.operations.plan import Plan
from queues.web.cache import shared
from queues.web.context import deck, live_or_page, validated

ROWS, ROWS_OF_QUEUE = 50, 5
REST = 20
"""A page waits so many times as long as its answer took, before it asks again."""

blueprint = Blueprint("jobs", __name__)


class JobsView(JobTypesQuery):
    page: int = Field(default=1, ge=1)


@blueprint.app_template_global()
def records_runs(queue: Queue) -> bool:
    return queue.use is KeyUse.QUEUE and isinstance(layout_of(queue), RecordsRuns)


@blueprint.app_template_filter()
def type_name(job_type: JobType) -> str:
    return "(unnamed)" if job_type.name == NO_TYPE else job_type.name


@blueprint.app_template_filter()
def remedy_label(note: RecordingNote) -> str | None:
    """Returns the words with which the action's own dialog begins."""
    if not note.queue or note.remedy not in ACTIONS:
        return None
    return ACTIONS[note.remedy].label(Plan(note.remedy, note.queue, note.queue.home)) + "…"


def run_cursor(query: RunsQuery) -> RunCursor | None:
    return deck().cipher.value(RunCursor, query.cursor, "cursor") if query.cursor else None


@blueprint.get("/jobs")
def page() -> str:
    def render() -> str:
        return live_or_page("jobs", **_table(ROWS))

    return shared(render) if htmx_flask.request.htmx else render()


@blueprint.get("/queue/jobs")
def of_queue() -> str:
    return shared(lambda: render_template("jobs/of_queue.html", **_table(ROWS_OF_QUEUE)))


@blueprint.get("/jobs/<int:id>")
def job_type(id: int) -> str:
    def render() -> str:
        began, query = deck().clock.stopwatch(), _runs_query()
        row, notes, queue = deck().jobs.job_type(id, validated(TimeRange, request.args))
        listed = deck().jobs.runs_of_type(id, query, run_cursor(query))
        values = {"row": row, "notes": notes, "queue": queue, "query": query, "listed": listed}
        return live_or_page("job_type", **values, every=_every(began))

    return shared(render) if htmx_flask.request.htmx else render()


@blueprint.get("/runs")
def runs() -> str:
    def render() -> str:
        began, query = deck().clock.stopwatch(), _runs_query()
        listed = deck().jobs.runs(query, run_cursor(query))
        return live_or_page("runs", query=query, listed=listed, every=_every(began))

    return shared(render) if htmx_flask.request.htmx else render()


def _runs_query() -> RunsQuery:
    """A filter that is being typed may hold only a space."""
    return validated(RunsQuery, request.args.to_dict() | {"match": request.args.get("match", "").strip()})


def _table(size: int) -> dict[str, Any]:
    began, view = deck().clock.stopwatch(), validated(JobsView, request.args)
    table = deck().jobs.table(view, size, view.page)
    return {"view": view, "table": table, "sparklines": deck().jobs.sparklines(table), "every": _every(began)}


def _every(began: float) -> float:
    return round(max(2 * deck().settings.poll, REST * (deck().clock.stopwatch() - began)), 1)
