"""The API's calls on schedules."""

from queues.config.values import Strict
from queues.monitor.schedules.query import SchedulesQuery
from queues.monitor.schedules.schemas import SchedulesSchema
from queues.web.api.base import api
from queues.web.context import deck


class SchedulesCall(Strict, SchedulesQuery):
    pass


@api.route("GET", "/schedules")
def schedules(query: SchedulesCall) -> SchedulesSchema:
    """Every schedule with its rule and its last and next run, worst first."""
    return SchedulesSchema.of(deck().schedules.latest(query), deck().clock.now())
