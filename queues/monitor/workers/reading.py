"""Reading one server's workers, of all layouts."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from math import inf

from queues import codec
from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import Refused
from queues.layouts import LAYOUTS
from queues.layouts.capabilities import HasWorkers
from queues.layouts.commands import DrainsWorkers, StopsJobs, UndrainsWorkers
from queues.messages.mask import Mask
from queues.model.keys import digest
from queues.model.queue import KeyUse, Queue
from queues.model.sample import Sample
from queues.model.worker import HEARD_FOR, JobRef, RunningJob, Worker
from queues.monitor.workers.drains import Drains
from queues.store import Store

JOB_REF = "job~"
"""How the text of a JobRef begins, which tells it from a message's ref."""


@dataclass(frozen=True)
class WorkerRow:
    server: str
    layout: str
    worker: Worker
    refs: tuple[str | None, ...] = ()
    """For each of its jobs, what the action stop takes. It is not encrypted yet."""
    gone_at: float | None = None

    @property
    def key(self) -> str:
        worker = self.worker
        parts = (self.server, self.layout, worker.prefix, worker.name, worker.group, worker.instance)
        return digest(repr(parts).encode())

    @property
    def status(self) -> str | None:
        worker = self.worker
        if worker.alive is False:
            return "gone"
        if worker.silent:
            return "silent"
        if worker.draining:
            return "draining"
        return "up" if worker.alive else None

    @property
    def rank(self) -> tuple[object, ...]:
        """Gone workers come first, the latest first, and then those whose job has run longest."""
        worker, order = self.worker, ("gone", "silent", "draining")
        status = order.index(self.status) if self.status in order else len(order)
        return status, not worker.held, -(self.gone_at or 0), worker.held_since or inf, worker.name

    def matches(self, text: str) -> bool:
        worker = self.worker
        names = [worker.name, self.server, self.layout, self.status, *(worker.queues or ())]
        names += [name for job in worker.jobs for name in (job.id, job.type)]
        return any(text.strip().lower() in name.lower() for name in names if name)

    def masked(self, mask: Mask) -> "WorkerRow":
        """Returns it as it may be shown, with refs for the jobs that can be stopped."""
        worker = self.worker

        def hidden(text: str | None) -> str | None:
            return text and mask.keys_in(mask.text(text))

        jobs = tuple(replace(job, id=hidden(job.id), type=hidden(job.type)) for job in worker.jobs)
        shown = replace(
            worker, name=mask.keys_in(worker.name), details=mask.keys_in(worker.details), jobs=jobs
        )
        return replace(self, worker=shown, refs=tuple(map(self._ref, worker.jobs)))

    def _ref(self, job: RunningJob) -> str | None:
        worker = self.worker
        if not (job.id and worker.alive is not False and isinstance(LAYOUTS[self.layout], StopsJobs)):
            return None
        ref = JobRef(self.server, self.layout, worker.prefix, job.queue, job.id, job.type, worker.name)
        return JOB_REF + codec.dump(ref)


@dataclass
class WorkerListing:
    rows: list[WorkerRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What could not be read, and why."""
    unread: set[str] = field(default_factory=set)
    """The layouts that those notes are about."""


def abilities(layout: str) -> list[str]:
    """Returns the actions that a layout's workers take."""
    capabilities = {"stop": StopsJobs, "drain": DrainsWorkers, "undrain": UndrainsWorkers}
    return [name for name, capability in capabilities.items() if isinstance(LAYOUTS[layout], capability)]


def read_workers(
    catalog: Catalog, store: Store, client: Client, sample: Sample | None, *, hand_made: bool = True
) -> WorkerListing:
    """Nothing in it is masked yet. Without a sample, some layouts leave out the jobs."""
    by_layout: dict[str, list[Queue]] = defaultdict(list)
    for queue in catalog.queues(client):
        if queue.use is KeyUse.QUEUE and (hand_made or not LAYOUTS[queue.layout].hand_made):
            by_layout[queue.layout].append(queue)
    listing, heard, drains = WorkerListing(), store.run_sources.workers(client.id), Drains(store, client.id)
    for layout, queues in by_layout.items():
        workers: list[Worker] = []
        if layout in heard and client.clock.now() - heard[layout].at <= HEARD_FOR:
            workers = [with_drain(drains, layout, each) for each in heard[layout].workers]
        elif isinstance(LAYOUTS[layout], UndrainsWorkers):
            listing.unread.add(layout)
            listing.notes.append(f"Only a running dashboard hears the {layout} workers of {client.name}.")
        stats = [each for each in sample.queue_stats if each.layout == layout] if sample else []
        try:
            if isinstance(reader := LAYOUTS[layout], HasWorkers):
                workers += reader.all_workers(client, queues, stats)
        except Refused as refusal:
            listing.unread.add(layout)
            listing.notes.append(f"The {layout} workers of {client.name} cannot be read. {refusal}")
        listing.rows += [WorkerRow(client.name, layout, each) for each in workers]
    return listing


def with_drain(drains: Drains, layout: str, worker: Worker) -> Worker:
    """A drained worker is listed with the queues that an undrain would give it."""
    if drain := drains.of(layout, worker):
        return replace(worker, draining=True, queues=tuple(each.name for each in drain.queues))
    return worker
