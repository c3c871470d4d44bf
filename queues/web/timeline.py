"""The timeline's page."""

import time

from flask import Blueprint, request
from pydantic import Field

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
    timeline, queue = validated(TimelineQuery, request.args).read()
    return live_or_page("timeline", timeline=timeline, queue=queue)
