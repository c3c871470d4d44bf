"""Run now: add one job as a schedule would, and leave its series alone."""

from dataclasses import replace

from queues.catalog.catalog import Catalog
from queues.errors import Conflict, Invalid, NotFound, Unreachable
from queues.model.queue import Queue
from queues.monitor.schedules.reader import FoundSchedule, ScheduleReader
from queues.operations.actions.add_job import AddsOneJob
from queues.operations.actions.base import Planning
from queues.operations.fields import RequestFields
from queues.operations.plan import Plan
from queues.store import Store

MOST_NAMED = 10


class RunSchedule(AddsOneJob):
    name = "run_schedule"
    fields = frozenset({"schedule"})
    finds_its_queue = True

    def check(self, request: RequestFields) -> None:
        if not request.schedule:
            raise ValueError("schedule: is required; add it")
        if request.state:
            raise ValueError(f"`state` does not go with the action {self.name}")

    def label(self, plan: Plan) -> str:
        return f"Run “{plan.subject}” now"

    def named_queue(self, catalog: Catalog, store: Store, request: RequestFields) -> Queue:
        return _runnable(catalog, request)[1]

    def plan(self, planning: Planning) -> Plan:
        (schedule, entry, _), queue = _runnable(planning.catalog, planning.request)
        plan = self._plan_one_job(planning.catalog.examined(queue))
        if refusal := plan.queue.refusals.get("*"):
            raise Conflict(f"Cannot run {schedule.name!r} now: {refusal}.")
        what = f"It adds one job, {schedule.task}. The schedule and its next run stay as they are."
        return replace(
            plan, subject=schedule.name, caveats=(what, *filter(None, [entry.caveat]), *plan.caveats)
        )

    def body(self, catalog: Catalog, request: RequestFields, plan: Plan) -> bytes:
        job = _runnable(catalog, request)[0].entry.job
        assert job
        return self._stored(plan, job)


def _runnable(catalog: Catalog, request: RequestFields) -> tuple[FoundSchedule, Queue]:
    found = _named(catalog, request)
    schedule = found.schedule
    if schedule.refusal:
        raise Conflict(f"Cannot run {schedule.name!r} now: {schedule.refusal}.")
    queues = [queue for queue in found.queues if request.queue in ("", queue.name)]
    queues = [queue for queue in queues if queue.server == request.server] or queues
    if len(queues) > 1:
        names = "; ".join(f"queue={each.name} server={each.server}" for each in queues[:MOST_NAMED])
        raise Invalid(f"The application's routes decide where {schedule.name!r} goes. Say which: {names}.")
    return found, queues[0]


def _named(catalog: Catalog, request: RequestFields) -> FoundSchedule:
    """Reads Redis afresh. A server that is down is passed over only if another has the schedule."""
    found, failure = [], None
    for client in catalog.clients.values():
        try:
            listing = ScheduleReader(catalog, client, request.schedule).read()
        except Unreachable as error:
            failure = error if request.server in (None, client.name) else failure
            continue
        found += [each for each in listing.found if _fits(each, request)]
    if not found:
        narrowed = " there" if request.queue or request.server or request.layout else ""
        raise failure or NotFound(f"No schedule{narrowed} is named {request.schedule!r}.")
    if len(found) > 1:
        choices = "; ".join(
            f"server={each.server} layout={each.layout}" + (f" queue={each.queue}" if each.queue else "")
            for each, _, _ in found[:MOST_NAMED]
        )
        raise Invalid(f"Several schedules have the name {request.schedule!r}. Say which: {choices}.")
    return found[0]


def _fits(found: FoundSchedule, request: RequestFields) -> bool:
    schedule = found.schedule
    return (
        schedule.name == request.schedule
        and request.server in (None, schedule.server, *(each.server for each in found.queues))
        and request.layout in (None, schedule.layout)
        and request.queue in ("", schedule.queue, *(each.name for each in found.queues))
    )
