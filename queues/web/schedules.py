"""The Schedules page."""

from math import ceil

from flask import Blueprint, request
from pydantic import Field

from queues.errors import NotFound
from queues.model.queue import Queue
from queues.monitor.schedules.query import SchedulesQuery
from queues.monitor.schedules.schedule import Schedule
from queues.web.context import deck, live_or_page, validated

ROWS = 100

blueprint = Blueprint("schedules", __name__)


class SchedulesView(SchedulesQuery):
    page: int = Field(default=1, ge=1)


@blueprint.app_template_global()
def queue_of_schedule(schedule: Schedule) -> Queue | None:
    try:
        return deck().catalog.with_id(schedule.queue_id) if schedule.queue_id else None
    except NotFound:
        return None


@blueprint.get("/schedules")
def page() -> str:
    view = validated(SchedulesView, request.args)
    report = deck().schedules.latest(view)
    pages = max(1, ceil(len(report.schedules) / ROWS))
    number = min(view.page, pages)
    rows = report.schedules[(number - 1) * ROWS : number * ROWS]
    return live_or_page(
        "schedules", view=view, report=report, rows=rows, page=number, pages=pages, now=deck().clock.now()
    )
