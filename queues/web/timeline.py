"""The timeline's page."""

from flask import Blueprint, request
from pydantic import Field

from queues.errors import Invalid
from queues.model.queue import Queue
from queues.monitor.time_range import TimeRange
from queues.operations.timeline import Timeline, read_timeline
from queues.web.context import deck, live_or_page, validated

blueprint = Blueprint("timeline", __name__)


class TimelineQuery(TimeRange):
    queue: str | None = Field(None, description="By default all queues.")
    server: str | None = None
    layout: str | None = None

    def read(self) -> tuple[Timeline, Queue | None]:
        catalog, now = deck().catalog, deck().clock.now()
        queue = catalog.find(self.queue, self.server, self.layout) if self.queue else None
        seconds, until = self.back_from(now)
        return read_timeline(catalog, deck().store, queue, now - seconds, until or now), queue


@blueprint.get("/timeline")
def page() -> str:
    """A time that cannot be read is explained beside its field, which keeps what was typed."""
    try:
        (timeline, queue), mistake = validated(TimelineQuery, request.args).read(), None
    except Invalid as problem:
        place = {name: request.args.get(name, "") for name in ("queue", "server", "layout")}
        (timeline, queue), mistake = validated(TimelineQuery, place).read(), str(problem)
    return live_or_page("timeline", timeline=timeline, queue=queue, mistake=mistake)
