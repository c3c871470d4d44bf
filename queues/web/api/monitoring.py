"""Queues, their history and their alerts."""

from pydantic import Field

from queues.config.values import Duration
from queues.schemas import AlertsSchema, HistorySchema, QueuesSchema
from queues.web.api.base import QueueQuery, api
from queues.web.context import deck, overview


class HistoryQuery(QueueQuery):
    range: Duration = Field(3600, gt=0, le=30 * 86400, description="Such as 15m, 1h or 30d.")


@api.route("GET", "/queues", from_sample=True)
def queues() -> QueuesSchema:
    """Every queue's counts, from the latest sample."""
    return QueuesSchema.of(overview())


@api.route("GET", "/history")
def history(query: HistoryQuery) -> HistorySchema:
    """A queue's counts over time, with marks for its alerts and operations."""
    return HistorySchema.of(*deck().monitor.chart(query.find(), query.range))


@api.route("GET", "/alerts")
def alerts() -> AlertsSchema:
    """The alerts that are firing, then the last 100 that have resolved."""
    return AlertsSchema.of(deck().alerts.listed(100))
