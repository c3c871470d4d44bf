"""The leader's reads of one server's schedules."""

from queues import codec
from queues.catalog.catalog import Catalog
from queues.layouts.schedulers.registry import SCHEDULES
from queues.model.keys import digest
from queues.monitor.schedules.comparison import compare
from queues.monitor.schedules.reader import ScheduleListing, ScheduleReader
from queues.monitor.schedules.schedule import SNAPSHOT, Schedule, ServerSchedules, stored_schedules
from queues.monitor.server import ServerMonitor
from queues.store import Store
from queues.store.flow_changes import FlowChange

LEAST_POLLS, MOST_POLLS = 5, 150
MEMBERS_A_POLL = 10
"""With more schedules they are read less often, so that the commands a second stay about the same."""
MOST_NOTES = 5
FORGET_EMPTY = 3600
"""Seconds after which an empty index is no longer read. Discovery finds it again."""
REMOVED = "unscheduled"


class ScheduleWatch:
    def __init__(self, catalog: Catalog, store: Store, server: ServerMonitor) -> None:
        self._catalog, self._store, self._server, self._client = catalog, store, server, server.client
        self._poll, self._due = catalog.settings.poll, 0.0
        self._indexes: dict[str, list[bytes]] = {}
        self._has_schedules = True
        """Whether the store may still hold some, which must be seen to go."""
        self._empty_since: dict[bytes, float] = {}

    def turn(self) -> float:
        if not self._server.leadership.held:
            return self._poll
        indexes = self._catalog.inventory(self._client).assembled.schedule_indexes
        now = self._client.clock.monotonic()
        if indexes != self._indexes or ((indexes or self._has_schedules) and now >= self._due):
            sample = self._store.samples.latest(self._client.id)
            if sample and not sample.error:
                self._indexes, self._due = indexes, now + LEAST_POLLS * self._poll
                self._due = now + self._read()
        return self._poll

    def _read(self) -> float:
        store, id = self._store, self._client.id
        # Whatever falls due while the read is under way is not late by it.
        now = store.clock.now()
        listing = ScheduleReader(self._catalog, self._client).read()
        last = stored_schedules(store, id)
        schedules, removed = compare(listing, last, store.samples.latest(id), now)
        rest = self._poll * min(MOST_POLLS, max(LEAST_POLLS, listing.members / MEMBERS_A_POLL))
        found = ServerSchedules(now, tuple(schedules), tuple(listing.notes[:MOST_NOTES]), rest)
        self._has_schedules = bool(schedules)
        if self._server.leadership.held and (last or self._indexes):
            with store.database.together():
                if removed:
                    store.flow_changes.save([self._removal(each) for each in removed])
                store.snapshots.save(id, SNAPSHOT, codec.dump(found))
            self._forget_empty(listing, schedules, now)
        return rest

    def _removal(self, schedule: Schedule) -> FlowChange:
        at = schedule.absent_since or self._store.clock.now()
        how = "has had its last run, or was removed" if schedule.limited else "was removed"
        return FlowChange(
            digest(f"{schedule.id}{at}".encode()),
            at,
            self._catalog.clients.get(schedule.queue_server or "", self._client).id,
            schedule.queue_id or "",
            schedule.layout,
            schedule.queue or "",
            REMOVED,
            f"The schedule “{schedule.name}” {how}. Its rule was: {schedule.every}.",
        )

    def _forget_empty(self, listing: ScheduleListing, schedules: list[Schedule], now: float) -> None:
        in_use = {each.index_id for each in schedules}
        self._empty_since = {
            key: self._empty_since.get(key, now) for key in listing.empty if digest(key) not in in_use
        }
        if old := [key for key, since in self._empty_since.items() if now - since > FORGET_EMPTY]:
            self._catalog.records.forget(self._client.id, SCHEDULES, old)
