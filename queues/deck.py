"""One qdeck: its settings, store, servers and operations. Pages, API and commands are shells over it."""

import secrets
import threading
import time
from contextlib import suppress
from functools import partial

from queues.broker.link import Link
from queues.catalog import Catalog
from queues.config.schema import Settings
from queues.errors import Problem, Refused, Unreachable
from queues.model import Message, Queue, Ref, Sample, State
from queues.monitor.discovery import discover
from queues.monitor.overview import Overview, latest_overview
from queues.monitor.sampler import read_queues, take_sample
from queues.monitor.watcher import Watcher, repeat
from queues.operations.browsing import Cursor, Listing, get_message, list_messages
from queues.operations.desk import Desk
from queues.store import Store


class Deck:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.data)
        self.catalog = Catalog(settings, self.store)
        self._id = secrets.token_hex(8)
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self.desk = Desk(self.catalog, self.store.operations, self._id, self._stopping, self._resample)

    @property
    def token(self) -> str:
        return self.settings.token or self.store.secrets.get("token")

    def start(self) -> None:
        """Starts the background work. Threads do not survive a fork, so call it in the worker."""
        self._threads.append(repeat("operations", self._stopping, self._keep_own))
        for link in self.catalog.links.values():
            watcher = Watcher(self.catalog, self.store, link, self._id, self._stopping)
            self._threads += watcher.start()
            self._threads.append(
                repeat(f"upkeep for {link.name}", self._stopping, partial(self._tend, watcher))
            )

    def close(self) -> None:
        self._stopping.set()
        deadline = time.monotonic() + 2
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        with suppress(Problem):
            self.desk.hand_over()
            if self._threads:
                self.store.leases.release(self._id)
        for link in self.catalog.links.values():
            link.close()
        self.store.database.engine.dispose()

    def overview(self) -> Overview:
        """From the stored samples."""
        return latest_overview(self.catalog, self.store)

    def look_now(self) -> Overview:
        """Discovers and samples on the spot, for a command that runs with no dashboard."""
        for link in self.catalog.links.values():
            with suppress(Unreachable, Refused):
                for _ in discover(self.catalog, link):
                    pass
        return Overview({link.name: take_sample(self.catalog, link) for link in self.catalog.links.values()})

    def messages(
        self, queue: Queue, state: State, limit: int, cursor: Cursor | None = None, backward: bool = False
    ) -> Listing:
        return list_messages(self._link(queue), queue, state, limit, cursor, backward)

    def message(self, ref: Ref) -> Message:
        queue = self.catalog.with_id(ref.queue_id)
        return get_message(self._link(queue), queue, ref)

    def _link(self, queue: Queue) -> Link:
        return self.catalog.links[queue.server]

    def _resample(self, queue: Queue) -> None:
        with suppress(Problem):
            link, now = self._link(queue), time.time()
            self.store.samples.save(
                link.id, Sample(now, now, tuple(read_queues(link, [queue], now))), queue.id
            )

    def _keep_own(self) -> float:
        self.desk.keep_own()
        return 1

    def _tend(self, watcher: Watcher) -> float:
        if watcher.leading:
            self.desk.tend(watcher.link)
        return 1
