"""What pages, API and commands ask of all workers."""

import threading
import time
from collections.abc import Mapping
from dataclasses import replace

from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import Problem
from queues.loops import Loop, log_failure
from queues.model.sample import Sample
from queues.model.worker import GONE_FOR
from queues.monitor.service import Monitor
from queues.monitor.workers.deaths import DeathWatch, remembered
from queues.monitor.workers.reading import WorkerListing, WorkerRow, read_workers
from queues.store import Store

PAGE_PATIENCE = 2
"""Seconds for which a page waits for a server."""


class _WorkerRead(threading.Thread):
    """One reading of one server. Requests share it, and none waits for it longer than it chooses."""

    def __init__(self, catalog: Catalog, store: Store, client: Client, sample: Sample) -> None:
        super().__init__(name=f"workers of {client.name}", daemon=True)
        self._catalog, self._store, self._client, self.sample = catalog, store, client, sample
        self.began = time.monotonic()
        self.listing: WorkerListing | None = None
        self.failure = "It has not answered in time."

    def run(self) -> None:
        try:
            listing = read_workers(self._catalog, self._store, self._client, self.sample)
            self.listing = replace(listing, rows=[row.masked(self._catalog.mask) for row in listing.rows])
        except Exception as error:
            log_failure(f"listing the workers of {self._client.name}", error)
            self.failure = str(error) if isinstance(error, Problem) else "See qdeck's log."


class WorkerService:
    def __init__(self, catalog: Catalog, store: Store, monitor: Monitor) -> None:
        self._catalog, self._store = catalog, store
        self._reads: dict[str, _WorkerRead] = {}
        self._lock = threading.Lock()
        self.loops = [
            Loop(f"workers for {name}", DeathWatch(catalog, store, server.client, server.leadership).turn)
            for name, server in monitor.servers.items()
        ]

    def listing(self, samples: Mapping[str, Sample], patience: float = PAGE_PATIENCE) -> WorkerListing:
        """Returns the workers of the sampled servers, masked and worst first."""
        reads = {name: self._read(name, sample) for name, sample in samples.items() if not sample.error}
        whole = WorkerListing()
        for name, sample in samples.items():
            if read := reads.get(name):
                read.join(max(0, read.began + patience - time.monotonic()))
            if read and read.listing:
                whole.notes += read.listing.notes
                whole.rows += self._with_the_gone(name, read.listing.rows)
            else:
                why = read.failure if read else sample.error
                whole.notes.append(f"The workers of {name} cannot be read. {why}")
                whole.rows += self._with_the_gone(name, [])
        whole.rows.sort(key=lambda row: row.rank)
        return whole

    def _read(self, name: str, sample: Sample) -> _WorkerRead:
        """A server is read once for each sample, however many pages are open."""
        with self._lock:
            read = self._reads.get(name)
            if read is None or not (read.is_alive() or read.sample is sample):
                read = _WorkerRead(self._catalog, self._store, self._catalog.clients[name], sample)
                self._reads[name] = read
                read.start()
            return read

    def _with_the_gone(self, name: str, present: list[WorkerRow]) -> list[WorkerRow]:
        """One whose jobs are still stranded in Redis stays listed, however long ago it died."""
        client = self._catalog.clients[name]
        gone = {row.key: row for row in remembered(self._store, client.id) if row.gone_at}
        since = client.clock.now() - GONE_FOR
        rows = {key: row for key, row in gone.items() if (row.gone_at or 0) > since}
        for row in present:
            worker, last = row.worker, gone.get(row.key)
            if worker.alive is not False or not (last or worker.expired):
                rows[row.key] = row
            elif last and worker.held:
                rows[row.key] = last
        return list(rows.values())
