"""The record of what has been done."""

from flask import Response
from pydantic import Field

from queues.config.values import Strict
from queues.operations.activity import ActivityFilter, as_csv
from queues.schemas import OperationSchema, OperationsSchema
from queues.web.api.base import api
from queues.web.context import deck, download


class ActivityQuery(Strict, ActivityFilter):
    limit: int = Field(50, ge=1, le=1000)


@api.route("GET", "/operations")
def activity(query: ActivityQuery) -> OperationsSchema:
    """Operations, newest first."""
    operations = query.find(deck().store.operations, query.limit)
    return OperationsSchema(operations=[OperationSchema.of(each) for each in operations])


@api.route("GET", "/operations.csv")
def activity_csv(query: ActivityFilter) -> Response:
    """Every operation that the filter keeps, as CSV."""
    return download(as_csv(deck().store.operations, query), "activity.csv")
