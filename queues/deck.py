"""One qdeck: its settings, store, servers and operations. Pages, API and commands are shells over it."""

import os
import secrets
import threading
import time
from contextlib import suppress
from functools import cached_property, partial

from queues.catalog import Catalog
from queues.config.schema import Settings
from queues.errors import Problem
from queues.model import Message, Queue, Ref, State
from queues.monitor.monitoring import Monitor
from queues.monitor.repeating import repeat
from queues.monitor.watcher import Watcher
from queues.operations.browsing import Cursor, Listing, get_message, list_messages
from queues.operations.desk import Desk
from queues.store import Store


class Deck:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.data)
        self.catalog = Catalog(settings, self.store)
        self._id = f"{os.getpid()}-{secrets.token_hex(8)}"
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self.monitor = Monitor(self.catalog, self.store, self._id, self._stopping)
        self.desk = Desk(self.catalog, self.store.operations, self._id, self._stopping, self.monitor.resample)

    @cached_property
    def token(self) -> str:
        return self.settings.token or self.store.secrets.get("token")

    def start(self) -> None:
        """Starts the background work. Threads do not survive a fork, so call it in the worker."""
        self._threads += [*self.monitor.start(), repeat("operations", self._stopping, self._keep_own)]
        for name, watcher in self.monitor.watchers.items():
            self._threads.append(repeat(f"upkeep for {name}", self._stopping, partial(self._tend, watcher)))

    def close(self) -> None:
        self._stopping.set()
        deadline = time.monotonic() + 2
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        with suppress(Problem):
            self.desk.hand_over()
            if self._threads:
                for watcher in self.monitor.watchers.values():
                    watcher.finish()
                self.store.leases.release(self._id)
        for link in self.catalog.links.values():
            link.close()
        self.store.database.engine.dispose()

    def messages(
        self, queue: Queue, state: State, limit: int, cursor: Cursor | None = None, backward: bool = False
    ) -> Listing:
        return list_messages(self.catalog.links[queue.server], queue, state, limit, cursor, backward)

    def message(self, ref: Ref) -> Message:
        queue = self.catalog.with_id(ref.queue_id)
        return get_message(self.catalog.links[queue.server], queue, ref)

    def _keep_own(self) -> float:
        self.desk.keep_own()
        return 1

    def _tend(self, watcher: Watcher) -> float:
        if watcher.leading:
            self.desk.tend(watcher.link)
        return 1
