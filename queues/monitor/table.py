"""One page of the overview: filtered, sorted, and of bounded size however many queues there are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from queues.model.queue import State
from queues.model.sample import Reading
from queues.monitor.overview import SHOWN_STATES, Overview

ROWS = 50


class TableView(BaseModel):
    q: str = Field("", max_length=500)
    sort: Literal["health", "name", "waiting", "delayed", "active", "dead"] = "health"
    reverse: bool = False
    page: int = Field(1, ge=1)
    hold: str = ""
    """The ids of the rows under the pointer. They are sent back in that order, so none moves."""


@dataclass(frozen=True)
class Table:
    rows: list[Reading]
    matching: int
    everything: int
    page: int
    pages: int
    totals: dict[State, int]


def build_table(overview: Overview, view: TableView) -> Table:
    everything, text = overview.readings, view.q.strip().casefold()
    matching = [each for each in everything if text in each.name.casefold()] if text else everything
    pages = max(1, -(-len(matching) // ROWS))
    page = min(view.page, pages)
    if view.hold:
        by_id = {each.id: each for each in matching}
        rows = [by_id[id] for id in view.hold.split(",")[:ROWS] if id in by_id]
    else:
        rows = sorted(matching, key=_order(overview, view.sort), reverse=view.reverse)[
            (page - 1) * ROWS : page * ROWS
        ]
    totals = {state: sum(each.counts.get(state, 0) for each in matching) for state in SHOWN_STATES}
    return Table(rows, len(matching), len(everything), page, pages, totals)


def _order(overview: Overview, sort: str) -> Callable[[Reading], Any]:
    if sort == "name":
        return lambda each: each.name.casefold()
    if sort == "health":
        # No count is part of this order, so rows keep their places while the numbers change.
        firing = {id for sample in overview.samples.values() for id in sample.concerns}
        return lambda each: (
            not each.configured,
            not (each.error or each.id in firing),
            not each.counts.get(State.DEAD),
            each.name,
        )
    state = State(sort)
    return lambda each: (-each.counts.get(state, -1), each.name)
