"""The Workers page."""

from collections.abc import Sequence

from flask import Blueprint, g, request
from pydantic import BaseModel, Field

from queues.model.keys import key_text
from queues.model.queue import Queue, State
from queues.monitor.workers.reading import WorkerRow, abilities
from queues.web.context import deck, live_or_page, overview, validated

MOST_ROWS = 300

blueprint = Blueprint("workers", __name__)
blueprint.add_app_template_global(abilities)


class WorkersView(BaseModel):
    q: str = Field("", max_length=500)


def _application(row: WorkerRow) -> dict[str, Queue]:
    """Returns the queues that share a worker's key prefix, by name."""
    if "applications" not in g:
        catalog, g.applications = deck().catalog, {}
        for queue in (each for client in catalog.clients.values() for each in catalog.queues(client)):
            if State.WAITING in queue.bins:
                place = (queue.server, queue.layout, key_text(queue.prefix))
                g.applications.setdefault(place, {})[queue.name] = queue
    queues: dict[str, Queue] = g.applications.get((row.server, row.layout, row.worker.prefix), {})
    return queues


@blueprint.app_template_global()
def first_queue(row: WorkerRow) -> Queue | None:
    """Returns a queue by which a request names the worker's application."""
    queues = _application(row)
    return next((queues[name] for name in row.worker.queues or queues if name in queues), None)


@blueprint.app_template_global()
def read_only(row: WorkerRow, names: Sequence[str] | None) -> bool:
    """Tells whether any of these queues, or with none any of the worker's application, is read-only."""
    queues = _application(row)
    return any(queues[name].read_only for name in names or queues if name in queues)


@blueprint.get("/workers")
def page() -> str:
    view, listing = validated(WorkersView, request.args), deck().roster.listing(overview().samples)
    rows = [row for row in listing.rows if row.matches(view.q)]
    return live_or_page("workers", view=view, listing=listing, rows=rows[:MOST_ROWS], matched=len(rows))
