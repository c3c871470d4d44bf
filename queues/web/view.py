"""What the address of a queue's page asks for."""

from functools import partial
from typing import Any, Literal

from flask import request
from pydantic import Field, ValidationError, field_validator

from queues.browse.selection import Selection
from queues.layouts import layout_of
from queues.messages.columns import cells_of, parse_columns
from queues.messages.search import TypedFilter
from queues.model.health import Health, Rank
from queues.model.queue import KeyUse, State
from queues.model.sample import QueueStats
from queues.monitor.stalls import is_stalled
from queues.web.context import asked_queue, deck, overview, validated

SEARCH_FIELDS = ("match", "since", "until")


class QueueView(TypedFilter):
    state: State | None = None
    cursor: str | None = None
    hold: str | None = None
    """The cursor at which the rows on screen begin, while they are in use."""
    backward: bool | None = None
    """By default only finished jobs are listed from the other end, which has the newest."""
    range: Literal["15m", "1h", "6h", "24h", "7d", "30d"] = "1h"
    by: str | None = Field(None, max_length=200)
    columns: str | None = Field(None, max_length=1000)
    """The fields that each row shows, with commas between them."""

    @field_validator("columns")
    @classmethod
    def _few_enough(cls, text: str | None) -> str | None:
        return ",".join(parse_columns(text or "")) or None

    @property
    def paths(self) -> list[str]:
        return parse_columns(self.columns or "")

    @property
    def address(self) -> dict[str, Any]:
        """What a link to other rows of the same view keeps."""
        return self.filter | self.model_dump(include={"by", "columns"}, exclude_none=True)

    @property
    def filter(self) -> dict[str, Any]:
        return self.model_dump(include=set(TypedFilter.model_fields), exclude_none=True)

    @property
    def selection(self) -> dict[str, Any]:
        """The filter as the fields of a request for an action."""
        narrowed = self.match or self.cause or self.worker or self.held_for
        return self.filter if narrowed else self.filter | {"all": 1}


def asked_view() -> tuple[QueueView, Selection, dict[str, Any]]:
    """Returns the view, its selection of messages, and the values for the templates."""
    view, values = asked_page()
    return view, select(view, values), values


def asked_page() -> tuple[QueueView, dict[str, Any]]:
    """Returns the view and the templates' values, without reading messages.

    A search field that cannot be parsed is left out of the view, and listed in `mistakes`.
    """
    typed = {name: text for name in SEARCH_FIELDS if (text := request.args.get(name, "").strip())}
    mistakes = _mistakes(typed)
    search = {name: "" if name in mistakes else typed.get(name, "") for name in SEARCH_FIELDS}
    queue, view = asked_queue(), validated(QueueView, request.args.to_dict() | search)
    if view.backward is None:
        view.backward = view.state is State.DONE and not layout_of(queue).has_groups
    sample = overview().samples[queue.server]
    stats = sample.by_id.get(queue.id)
    health = overview().health(stats) if stats else None
    return view, {
        "queue": queue,
        "state": view.state,
        "bins": (),
        "view": view,
        "cells": partial(cells_of, view.paths, deck().catalog.mask),
        "typed": typed,
        "mistakes": mistakes,
        "sample": sample,
        "resumes_at": deck().operations.pause_end(queue) if queue.pausing else None,
        "stats": stats,
        "health": health,
        "stalled": _is_stalled(stats, health),
    }


def select(view: QueueView, values: dict[str, Any]) -> Selection:
    """The messages that a view asks for. Their state and bins are added to the values."""
    selection = deck().select(values["queue"], view.state, view.fixed(deck().clock.now()))
    # A page asks again by itself, so it holds no thread for long.
    selection.patience = 2
    values |= {"state": selection.state, "bins": selection.bins}
    return selection


def _is_stalled(stats: QueueStats | None, health: Health | None) -> bool:
    """Whether to offer to set the head aside. A head stands for a moment in any slow queue."""
    if not (stats and stats.trend and health) or stats.use is not KeyUse.QUEUE:
        return False
    trend = stats.trend
    stalled = is_stalled(trend.stalled, trend.usual_pause, deck().settings.poll)
    return stalled and health.rank <= Rank.BACKING_UP and not stats.paused


def _mistakes(typed: dict[str, str]) -> dict[str, str]:
    try:
        TypedFilter.model_validate(typed)
    except ValidationError as error:
        return {str(each["loc"][0]): each["msg"].removeprefix("Value error, ") for each in error.errors()}
    return {}
