"""The leader's watch for workers that die. It keeps them listed for a while, and tells the timeline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import inf

from queues import codec, phrases
from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.layouts import LAYOUTS
from queues.layouts.commands import UndrainsWorkers
from queues.messages.render import one_line
from queues.model.keys import digest
from queues.model.queue import State
from queues.model.worker import GONE_FOR, RunningJob, Worker
from queues.monitor.leader import LEASE, Leadership
from queues.monitor.workers.drains import Drains
from queues.monitor.workers.reading import WorkerListing, WorkerRow, read_workers
from queues.store import Store
from queues.store.alerts import unqueued_id
from queues.store.flow_changes import FlowChange
from queues.store.run_sources import HeardWorkers

DIED = "died"
EVERY_BUSY, EVERY_IDLE, AT_MOST_EVERY = 15, 300, 2
"""Seconds between readings: while jobs run or a worker is silent, otherwise, and while counts change."""
MOST_GONE, MOST_NAMED = 2000, 10
_SNAPSHOT = "workers"


@dataclass(frozen=True)
class _StoredWorkers:
    rows: tuple[WorkerRow, ...] = ()


def remembered(store: Store, server_id: str) -> tuple[WorkerRow, ...]:
    """Returns the workers as the leader last saw them, masked, with those that have died."""
    stored = store.snapshots.get(server_id, _SNAPSHOT)
    return _loaded(stored.body) if stored else ()


def at_work(store: Store, server_id: str) -> dict[str, HeardWorkers]:
    """Returns by layout the workers that the leader last read from Redis, without those that have died."""
    if (stored := store.snapshots.get(server_id, _SNAPSHOT)) is None:
        return {}
    by_layout: dict[str, list[Worker]] = defaultdict(list)
    for row in _loaded(stored.body):
        if row.worker.alive and not (row.worker.heard or row.worker.abandoned):
            by_layout[row.layout].append(row.worker)
    return {layout: HeardWorkers(stored.at, tuple(own)) for layout, own in by_layout.items()}


@lru_cache(maxsize=16)
def _loaded(body: str) -> tuple[WorkerRow, ...]:
    return codec.load(_StoredWorkers, body).rows


class DeathWatch:
    def __init__(self, catalog: Catalog, store: Store, client: Client, leadership: Leadership) -> None:
        self._catalog, self._store, self._client, self._leadership = catalog, store, client, leadership
        self._read_at, self._in_doubt = -inf, False
        self._counts: object = None

    def turn(self) -> float:
        if not self._leadership.held:
            self._counts = None
            return LEASE
        client, rest = self._client, max(AT_MOST_EVERY, self._catalog.settings.poll)
        heard = self._store.run_sources.workers(client.id)
        rows = [WorkerRow(client.name, name, each) for name in heard for each in heard[name].workers]
        self._follow_drains(rows)
        sample = self._store.samples.latest(client.id)
        if sample is None or sample.error:
            return rest
        stats = [each for each in sample.queue_stats if not LAYOUTS[each.layout].hand_made]
        counts = (
            [
                (each.id, each.workers, each.gone, each.stranded)
                for each in stats
                if each.workers or each.gone
            ],
            {(row.key, row.worker.alive) for row in rows},
        )
        is_busy = self._in_doubt or any(each.counts.get(State.ACTIVE) for each in stats)
        is_due = client.clock.monotonic() - self._read_at >= (EVERY_BUSY if is_busy else EVERY_IDLE)
        if stats and (is_due or counts != self._counts):
            listing = read_workers(self._catalog, self._store, client, sample, hand_made=False)
            self._record(listing)
            self._read_at, self._counts = client.clock.monotonic(), counts
            workers = [row.worker for row in listing.rows]
            self._in_doubt = any(
                each.silent or (each.alive and each.held and not each.heard) for each in workers
            )
        return rest

    def _follow_drains(self, heard: Sequence[WorkerRow]) -> None:
        """Forgets the drain of a worker that has been started again."""
        drains = Drains(self._store, self._client.id)
        for row in heard if drains.all else ():
            old = drains.of(row.layout, replace(row.worker, started_at=None))
            if old and not drains.of(row.layout, row.worker):
                drains.remove(old)
        for layout in LAYOUTS.values():
            if isinstance(layout, UndrainsWorkers):
                own = {
                    (each.prefix, each.worker): each.at for each in drains.all if each.layout == layout.name
                }
                layout.note_drains(self._client, own)

    def _record(self, listing: WorkerListing) -> None:
        """The timeline and the snapshot change together, so that no later leader records a death again."""
        store, id, now = self._store, self._client.id, self._client.clock.now()
        present = [replace(row.masked(self._catalog.mask), refs=()) for row in listing.rows]
        with store.database.transaction():
            before = {row.key: row for row in remembered(store, id)}
            after = {
                key: row
                for key, row in before.items()
                if (now - row.gone_at < GONE_FOR if row.gone_at else row.layout in listing.unread)
            }
            died = []
            for row in present:
                last = before.get(row.key)
                if row.worker.alive is not False:
                    after[row.key] = row
                elif last and last.gone_at and _runs(row) <= _runs(last):
                    after[row.key] = last
                elif last or not row.worker.expired:
                    after[row.key] = _as_it_died(row, last, now)
                    died.append(after[row.key])
            rows = sorted(after.values(), key=lambda row: -(row.gone_at or inf))
            up = sum(row.gone_at is None for row in rows)
            store.snapshots.save(id, _SNAPSHOT, codec.dump(_StoredWorkers(tuple(rows[: up + MOST_GONE]))))
            if died:
                store.flow_changes.save([event for row in died for event in self._events(row, now)])

    def _events(self, row: WorkerRow, now: float) -> Iterator[FlowChange]:
        """There is one for each queue whose jobs it was running, or else one in all."""
        worker, server_id = row.worker, self._client.id
        only = worker.queues[0] if worker.queues and len(worker.queues) == 1 else None
        by_queue: dict[str | None, list[RunningJob]] = defaultdict(list)
        for job in worker.jobs:
            by_queue[job.queue or only].append(job)
        unnamed, inventory = worker.held - len(worker.jobs), self._catalog.inventory(self._client)
        for name, jobs in (by_queue or {only: []}).items():
            queues = [each for each in inventory.by_name.get(name or "", ()) if each.layout == row.layout]
            queue_id = queues[0].id if queues else unqueued_id(row.layout)
            text = f"The worker {one_line(worker.name, 200)} {_last_work(row, jobs, unnamed, now)}."
            id, unnamed = digest(f"{row.key}{queue_id}{now}".encode()), 0
            yield FlowChange(id, now, server_id, queue_id, row.layout, name or "", DIED, text)


def _runs(row: WorkerRow) -> set[tuple[str | None, float | None]]:
    return {(job.id, job.since) for job in row.worker.jobs}


def _as_it_died(row: WorkerRow, last: WorkerRow | None, now: float) -> WorkerRow:
    """What its framework no longer records is taken from the last reading."""
    worker = row.worker
    if last and worker.expired:
        worker = replace(last.worker, alive=False, silent=False, expired=True)
    elif last and worker.moved_at is None and not last.gone_at:
        worker = replace(worker, moved_at=last.worker.moved_at, queues=last.worker.queues)
    return replace(row, worker=worker, gone_at=now)


def _last_work(row: WorkerRow, jobs: Sequence[RunningJob], unnamed: int, now: float) -> str:
    if not (jobs or unnamed):
        return "is gone. It was last seen idle"
    named = [
        one_line(" ".join(filter(None, (job.type, job.id))) or "a job", 200)
        + (f" (started {phrases.clock(job.since, now)})" if job.since else "")
        for job in jobs[:MOST_NAMED]
    ]
    if more := unnamed + len(jobs) - len(named):
        named.append(f"{more:,} {'more ' * bool(named)}job{'s' * (more != 1)}")
    return f"is gone. It was {'last seen ' * row.worker.expired}running {', '.join(named)}"
