"""What the address of a queue's page asks for."""

from typing import Any, Literal

from flask import request
from pydantic import Field

from queues.browse.selection import Selection
from queues.messages.search import TypedFilter
from queues.model.queue import State
from queues.web.context import asked_queue, deck, overview, validated


class QueueView(TypedFilter):
    state: State | None = None
    cursor: str | None = None
    backward: bool = False
    range: Literal["15m", "1h", "6h", "24h", "7d", "30d"] = "1h"
    by: str | None = Field(None, max_length=200)

    @property
    def filter(self) -> dict[str, str]:
        return self.model_dump(include=set(TypedFilter.model_fields), exclude_none=True)

    @property
    def selection(self) -> dict[str, Any]:
        """The filter as an order gives it."""
        return self.filter if self.match or self.cause else self.filter | {"all": 1}


def asked_view() -> tuple[QueueView, Selection, dict[str, Any]]:
    queue, view = asked_queue(), validated(QueueView, request.args)
    selection, sample = deck().select(queue, view.state, view.fixed()), overview().samples[queue.server]
    # A page asks again by itself, so it holds no thread for long.
    selection.patience = 2
    values = {
        "queue": queue,
        "state": selection.state,
        "bins": selection.bins,
        "view": view,
        "sample": sample,
    }
    return view, selection, values | {"reading": sample.by_id.get(queue.id)}
