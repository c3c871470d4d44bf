"""When a queue's delayed jobs fall due."""

from pydantic import BaseModel, Field

from queues.browse.due import DueRange
from queues.web.api.base import QueueQuery, api
from queues.web.context import deck


class DueQuery(QueueQuery):
    range: DueRange | None = Field(None, description="By default 24h, or 1h if nothing is due after that.")


class DueStepSchema(BaseModel):
    at: float
    jobs: int


class DueSchema(BaseModel):
    step: int = Field(description="Seconds. The first step begins now, and is shorter.")
    steps: list[DueStepSchema]
    overdue: int
    later: int
    shared: bool = Field(description="The counts include other queues, which use the same keys.")


@api.route("GET", "/due")
def due(query: DueQuery) -> DueSchema:
    """How many of a queue's delayed jobs fall due in each step of the time ahead."""
    chart = deck().due(query.find(), query.range)
    steps = [DueStepSchema(at=at, jobs=jobs) for at, jobs in chart.steps]
    return DueSchema(
        step=chart.step, steps=steps, overdue=chart.overdue, later=chart.later, shared=chart.shared
    )
