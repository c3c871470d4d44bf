"""What pages, API and commands ask of schedules."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import Problem
from queues.loops import Loop
from queues.model.sample import Sample
from queues.monitor.schedules.comparison import compare
from queues.monitor.schedules.query import SchedulesQuery
from queues.monitor.schedules.reader import ScheduleReader
from queues.monitor.schedules.schedule import Schedule, ServerSchedules, stored_schedules, worst_first
from queues.monitor.schedules.watch import MOST_NOTES, ScheduleWatch
from queues.monitor.service import Monitor
from queues.store import Store


@dataclass
class ScheduleReport:
    schedules: list[Schedule] = field(default_factory=list)
    """Worst first."""
    notes: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Why a server could not be read. Its schedules are then as they were last seen."""


class ScheduleService:
    def __init__(self, catalog: Catalog, store: Store, monitor: Monitor) -> None:
        self._catalog, self._store, self._monitor = catalog, store, monitor
        self.loops = [
            Loop(f"schedules for {name}", ScheduleWatch(catalog, store, server).turn)
            for name, server in monitor.servers.items()
        ]

    def latest(self, query: SchedulesQuery) -> ScheduleReport:
        """Returns what the leader last read. A server is read here only if that is stale."""
        return self._report(self._monitor.overview().samples, query, may_be_stored=True)

    def look_now(self, query: SchedulesQuery) -> ScheduleReport:
        """Discovers and reads at once, for a command that may run with no dashboard."""
        return self._report(self._monitor.look_now().samples, query, may_be_stored=False)

    def _report(
        self, samples: Mapping[str, Sample], query: SchedulesQuery, may_be_stored: bool
    ) -> ScheduleReport:
        report = ScheduleReport()
        for name, client in self._catalog.clients.items():
            found, error = stored_schedules(self._store, client.id), samples[name].error
            if not error and not (may_be_stored and found and found.is_fresh(client.clock.now())):
                try:
                    found = read_now(self._catalog, self._store, client, samples[name])
                except Problem as problem:
                    error = str(problem)
            if error:
                report.unread.append(f"Server {name}: {error}")
            if found:
                report.schedules += filter(query.fits, found.schedules)
                report.notes += found.notes
        report.schedules.sort(key=worst_first)
        return report


def read_now(catalog: Catalog, store: Store, client: Client, sample: Sample) -> ServerSchedules:
    """Reads a server's schedules, and stores nothing."""
    now, listing = client.clock.now(), ScheduleReader(catalog, client).read()
    schedules, _ = compare(listing, stored_schedules(store, client.id), sample, now)
    listed = [each for each in schedules if not each.absent_since or each.process]
    return ServerSchedules(now, tuple(listed), tuple(listing.notes[:MOST_NOTES]))
