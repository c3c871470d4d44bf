"""The timeline's page."""

import time

from flask import Blueprint, request
from pydantic import Field

from queues.errors import Invalid
from queues.model.queue import Queue
from queues.monitor.stretch import Stretch
from queues.operations.timeline import Timeline, read_timeline
from queues.web.context import deck, live_or_page, validated

blueprint = Blueprint("timeline", __name__)


class TimelineQuery(Stretch):
    queue: str | None = Field(None, description="By default all queues.")
    server: str | None = None
    layout: str | None = None

    def read(self) -> tuple[Timeline, Queue | None]:
        catalog, now = deck().catalog, time.time()
        queue = catalog.find(self.queue, self.server, self.layout) if self.queue else None
        seconds, until = self.back_from(now)
        return read_timeline(catalog, deck().store, queue, now - seconds, until or now), queue


@blueprint.get("/timeline")
def page() -> str:
    """A time that cannot be read is explained beside its field, which keeps what was typed."""
    try:
        query, mistake = validated(TimelineQuery, request.args), None
    except Invalid as problem:
        place = {name: request.args.get(name, "") for name in ("queue", "server", "layout")}
        query, mistake = validated(TimelineQuery, place), str(problem)
    timeline, queue = query.read()
    return live_or_page("timeline", timeline=timeline, queue=queue, mistake=mistake)
