"""One qdeck: its settings, store, servers and operations. Pages, API and commands are shells over it."""

import os
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain

from queues.catalog import Catalog
from queues.config.schema import Settings
from queues.errors import Problem
from queues.layouts import LAYOUTS
from queues.layouts.base import Panel
from queues.messages.content import Content
from queues.messages.lines import write_line
from queues.messages.masking import Mask
from queues.messages.search import Filter
from queues.model.message import Ref
from queues.model.queue import Queue, State
from queues.monitor.monitoring import Monitor
from queues.monitor.repeating import repeat
from queues.monitor.watcher import Watcher
from queues.operations.crew import Crew
from queues.operations.desk import Desk
from queues.operations.exporting import export, line_of
from queues.operations.grouping import Grouping, group
from queues.operations.selection import NO_FILTER, Selection
from queues.operations.wording import DOWNLOAD, EXPORT, REVEAL
from queues.people import People
from queues.sealing import Seal
from queues.store import Store
from queues.store.operations import Status


class Deck:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.data, settings.database_url)
        self.people = People(settings, self.store)
        self.catalog = Catalog(settings, self.store)
        self._id = f"{os.getpid()}-{secrets.token_hex(8)}"
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self.monitor = Monitor(self.catalog, self.store, self._id, self._stopping)
        self.crew = Crew(self.catalog, self.store, self._id, self._stopping, self.monitor.resample)
        self.desk = Desk(self.catalog, self.store, self.crew)

    @cached_property
    def seal(self) -> Seal:
        return Seal(self.people.cookie_secret)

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
            self.crew.hand_over()
            if self._threads:
                for watcher in self.monitor.watchers.values():
                    watcher.finish()
                self.store.leases.release(self._id)
        for link in self.catalog.links.values():
            link.close()
        self.store.database.engine.dispose()

    def select(self, queue: Queue, state: State | None = None, filter: Filter = NO_FILTER) -> Selection:
        return Selection(
            self.catalog.links[queue.server], queue, state or queue.home, self.catalog.mask, filter
        )

    def content(self, ref: Ref, revealed_to: str | None = None) -> tuple[Ref, Content]:
        """One message, and where it is now. It is masked unless somebody is named, which is logged."""
        selection = self.select(self.catalog.with_id(ref.queue_id), ref.state)
        entry = selection.find(ref)
        if revealed_to:
            self.desk.log_sight(selection, REVEAL, revealed_to, 1)
            selection.mask = Mask(())
        return selection.ref(ref.part, entry), selection.content(ref.part, entry)

    def download(self, ref: Ref, actor: str) -> bytes:
        selection = self.select(self.catalog.with_id(ref.queue_id), ref.state)
        entry = selection.find(ref)
        self.desk.log_sight(selection, DOWNLOAD, actor, 1)
        line = line_of(selection.bins[ref.part], entry)
        return line.body if line.fields is None else write_line(line)

    def panels(self, queue: Queue) -> list[Panel]:
        return LAYOUTS[queue.layout].panels(self.catalog.links[queue.server], queue)

    def causes(self, queue: Queue, state: State, by: str | None, *, lenient: bool = False) -> Grouping:
        return group(self.select(queue, state), by, self.store, lenient)

    def export(self, selection: Selection, limit: int | None, actor: str) -> Iterator[bytes]:
        """The first page is read before this returns, so that an error can still be answered as one."""
        pages = export(selection, limit)
        first = next(pages, [])
        record = self.desk.log_sight(selection, EXPORT, actor, 0)

        def stream() -> Iterator[bytes]:
            count, status = 0, Status.FAILED
            try:
                for lines in chain([first], pages):
                    count += len(lines)
                    yield b"".join(lines)
                status = Status.DONE
            finally:
                self.store.operations.update(record.id, changed=count, total=count, status=status)

        return stream()

    def _keep_own(self) -> float:
        self.crew.keep_own()
        return 1

    def _tend(self, watcher: Watcher) -> float:
        if watcher.leading:
            self.crew.tend(watcher.link)
        return 1
