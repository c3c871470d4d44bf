"""The API's blueprint, and the queries that several calls share."""

from typing import Any

from flask import Blueprint
from pydantic import Field

from queues.browse.selection import Selection
from queues.config.values import Strict
from queues.messages.search import TypedFilter
from queues.model.queue import Queue, State
from queues.web.context import deck
from queues.web.openapi import Api

blueprint = Blueprint("api", __name__)
api = Api(blueprint, "/api/v1")


class QueueQuery(Strict):
    queue: str
    server: str | None = None
    layout: str | None = None

    def find(self) -> Queue:
        return deck().catalog.find(self.queue, self.server, self.layout)


class SelectionQuery(QueueQuery, TypedFilter):
    state: State | None = Field(None, description="By default the state that workers take from.")

    def select(self) -> Selection:
        # A key that was absent may have appeared with another type since the last sample.
        queue = self.find()
        return deck().select(
            deck().catalog.examined(queue) if queue.configured else queue,
            self.state or (State.DEAD if self.cause else None),
            self.fixed(deck().clock.now()),
        )


@blueprint.get("/healthz")
def health() -> dict[str, str]:
    return {"status": "ok"}


@blueprint.get("/api/v1/openapi.json")
def description() -> dict[str, Any]:
    return api.describe()
