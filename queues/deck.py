"""One qdeck: its settings, store, servers and operations. Pages, API and commands are shells over it."""

import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from math import inf

from queues.alerts.engine import judging_recorder
from queues.alerts.notifier import Notifier
from queues.alerts.service import AlertService
from queues.alerts.unwatched import withdraw_alerts
from queues.auth.people import People
from queues.browse.breakdown import Breakdown, Grouping
from queues.browse.due import DueChart, DueRange, due_chart
from queues.browse.export import export, line_of
from queues.browse.find import MOST_HITS, Finder, SearchCursor, SearchResult
from queues.browse.selection import NO_FILTER, Selection
from queues.catalog.catalog import Catalog
from queues.catalog.draft import CatalogDraft
from queues.config.alerts import CONDITIONS
from queues.config.schema import Settings
from queues.cursors import Cipher
from queues.errors import Problem, StoreFailed
from queues.layouts import layout_of
from queues.layouts.base import Panel
from queues.layouts.capabilities import HasWorkers
from queues.loops import Loop
from queues.messages.content import Content
from queues.messages.jsonl import write_line
from queues.messages.mask import NO_MASK, Mask
from queues.messages.search import Filter, TypedFilter
from queues.model.clock import SYSTEM_CLOCK, Clock
from queues.model.message import Ref
from queues.model.queue import Queue, State
from queues.model.sample import Sample
from queues.model.worker import Holding, Worker, heard_for
from queues.monitor.databases import DatabaseService, added_databases
from queues.monitor.own_commands import CommandReporter
from queues.monitor.runs.report import JobReports
from queues.monitor.schedules.service import ScheduleService
from queues.monitor.server import ServerMonitor
from queues.monitor.service import Monitor
from queues.monitor.workers.drains import Drains
from queues.monitor.workers.reading import with_drain
from queues.monitor.workers.service import WorkerService
from queues.operations.executor import Executor
from queues.operations.keys import KeyService
from queues.operations.service import OperationService
from queues.operations.upkeep import Upkeep
from queues.operations.wording import DOWNLOAD, EXPORT, REVEAL
from queues.policies.controller import Services
from queues.policies.engine import PolicyEngine
from queues.policies.service import PolicyService
from queues.store import Store
from queues.store.operations import Status

STALE_POLLS = 100
"""What the sampler saw of a processing list is not used after this many polls."""


class Deck:
    def __init__(self, settings: Settings, *, dry_run: bool = False, clock: Clock = SYSTEM_CLOCK) -> None:
        """In a dry run, not even what discovery finds is stored."""
        self.configured, self.clock = settings, clock
        self.store = Store(settings.data, settings.database_url, Mask(settings.mask), clock)
        self.settings = settings = settings.with_servers(added_databases(settings, self.store))
        """What is configured, and the databases that admins have added."""
        self.people = People(settings, self.store)
        self.catalog = Catalog(settings, self.store, self._alert_globs, self._holdings)
        if dry_run:
            self.catalog = CatalogDraft(self.catalog)
        self._id = f"{os.getpid()}-{secrets.token_hex(8)}"
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        make_recorder = partial(judging_recorder, settings, self.store)
        self.monitor = Monitor(self.catalog, self.store, self._id, self._stopping, make_recorder)
        self.jobs = JobReports(self.catalog, self.store)
        self.schedules = ScheduleService(self.catalog, self.store, self.monitor)
        self.roster = WorkerService(self.catalog, self.store, self.monitor)
        self.alerts = AlertService(self.catalog, self.store, self.monitor)
        self.notifier = Notifier(settings, self.store)
        self.executor = Executor(self.catalog, self.store, self._id, self._stopping, self.monitor.resample)
        self.upkeep = Upkeep(self.catalog, self.store, self.executor)
        self.operations = OperationService(self.catalog, self.store, self.executor, self.upkeep)
        self.databases = DatabaseService(self.catalog, self.store)
        self.keys = KeyService(self.catalog, self.store)
        services = Services(self.catalog, self.store, self.operations)
        self.policies = PolicyService(services)
        self._watching = [loop for server in self.monitor.servers.values() for loop in server.loops]
        self._watching += [*self.roster.loops, *self.schedules.loops]
        self._acting = [Loop("operations", self._keep_own), Loop("notices", self._deliver)]
        for name, server in self.monitor.servers.items():
            self._acting.append(
                Loop(f"commands to {name}", CommandReporter(settings, self.store, server.client).turn)
            )
            self._acting.append(Loop(f"upkeep for {name}", partial(self._tend, server)))
            self._acting.append(
                Loop(f"policies for {name}", PolicyEngine(services, server.client, self._id).turn)
            )

    @property
    def loops(self) -> list[Loop]:
        """All the background work."""
        return [*self._watching, *self._acting]

    @cached_property
    def cipher(self) -> Cipher:
        return Cipher(self.people.cookie_secret)

    def start(self, on_outdated: Callable[[], None] | None = None) -> None:
        """Starts the background work. Threads do not survive a fork, so call it in the worker."""
        if on_outdated:
            self._acting.append(Loop("databases", partial(self._follow_databases, on_outdated)))
        self._threads += [loop.start(self._stopping) for loop in self._watching]
        self.monitor.wait_for_samples()
        self._threads += [loop.start(self._stopping) for loop in self._acting]

    def is_outdated(self) -> bool:
        """Tells whether a database has been added or removed since. A deck's servers never change."""
        names = [each.name for each in added_databases(self.configured, self.store)]
        return names != list(self.databases.added) and not self._stopping.is_set()

    def close(self) -> None:
        self._stopping.set()
        for loop in self.loops:
            loop.wake.set()
        deadline = time.monotonic() + 2
        for thread in set(self._threads) - {threading.current_thread()}:
            thread.join(max(0, deadline - time.monotonic()))
        with suppress(Problem):
            self.executor.hand_over()
            if self._threads:
                for server in self.monitor.servers.values():
                    server.finish()
                self.monitor.release_leases()
            self._withdraw_alerts_of_removed_databases()
        for server in self.monitor.servers.values():
            server.stop_listening()
            server.client.close()
        self.store.database.engine.dispose()

    def no_queue_lines(self, samples: dict[str, Sample]) -> list[str]:
        """Returns for a terminal what the empty overview says."""
        lines = []
        for name, causes in self.monitor.why_no_queues(samples).items():
            lines += [f"server {name}: {each}" for each in (*samples[name].notes, *causes)]
        return lines + self.other_database_lines(samples)

    def other_database_lines(self, samples: dict[str, Sample]) -> list[str]:
        return [
            f"server {each.server}: Database {each.number} holds {each.keys:,} key{'s' * (each.keys > 1)}. "
            f"To watch it, end the URL in /{each.number}, or add it in the dashboard."
            for each in self.databases.unwatched(samples)
        ]

    def select(self, queue: Queue, state: State | None = None, filter: Filter = NO_FILTER) -> Selection:
        usual = State.ACTIVE if filter.worker or filter.held_for else queue.home
        return Selection.of(self.catalog, queue, state or usual, filter)

    def content(self, ref: Ref, revealed_to: str | None = None) -> tuple[Ref, Content]:
        """One message, and where it is now. It is masked unless somebody is named, which is logged."""
        selection = self.select(self.catalog.with_id(ref.queue_id), ref.state)
        entry = selection.find(ref)
        if revealed_to:
            self.operations.log_sight(selection, REVEAL, revealed_to, 1)
            selection.mask = NO_MASK
        return selection.ref(ref.part, entry), selection.content(ref.part, entry)

    def download(self, ref: Ref, actor: str) -> bytes:
        selection = self.select(self.catalog.with_id(ref.queue_id), ref.state)
        entry = selection.find(ref)
        self.operations.log_sight(selection, DOWNLOAD, actor, 1)
        line = line_of(selection.bins[ref.part], entry)
        return line.body if line.fields is None else write_line(line)

    def due(self, queue: Queue, range: DueRange | None) -> DueChart:
        client = self.catalog.clients[queue.server]
        return due_chart(client, queue, self.catalog.queues(client), range)

    def panels(self, queue: Queue) -> list[Panel]:
        return layout_of(queue).panels(self.catalog.clients[queue.server], queue)

    def workers(self, queue: Queue) -> list[Worker]:
        """Those that have gone or have held a message longest come first."""
        layout, client = layout_of(queue), self.catalog.clients[queue.server]
        if isinstance(layout, HasWorkers):
            workers = layout.workers(client, queue, self._holdings(queue))
        else:
            heard = self.store.run_sources.workers(client.id).get(layout.name)
            drains = Drains(self.store, client.id)
            own = [with_drain(drains, layout.name, each) for each in heard.workers] if heard else []
            workers = heard_for(queue, own, self.clock.now() - heard.at) if heard else []
        return sorted(
            workers, key=lambda each: (each.alive is not False, not each.held, each.held_since or inf)
        )

    def breakdown(
        self, queue: Queue, state: State, by: str | None, within: TypedFilter | None = None
    ) -> Breakdown:
        """The causes within a search. If that names a cause, its variants."""
        return Breakdown(partial(self.select, queue, state), within or TypedFilter(), by, self.store)

    def causes(
        self, queue: Queue, state: State, by: str | None, within: TypedFilter | None = None
    ) -> Grouping:
        return self.breakdown(queue, state, by, within).count()

    def find(self, search: SearchCursor, seconds: float, most: int = MOST_HITS) -> SearchResult:
        samples = {
            name: self.store.samples.latest(client.id) for name, client in self.catalog.clients.items()
        }
        fresh = {
            name: each
            for name, each in samples.items()
            if each and self.clock.now() - each.at < 30 * self.settings.poll
        }
        return Finder(self.catalog, fresh, search, most).run(seconds)

    def export(self, selection: Selection, limit: int | None, actor: str) -> Iterator[bytes]:
        """The first page is read before this returns, so that an error can still be answered as one."""
        pages = export(selection, limit)
        first = next(pages, [])
        record = self.operations.log_sight(selection, EXPORT, actor, 0)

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

    def _alert_globs(self) -> list[str]:
        """Returns the queue names and globs of the alert rules that were made in the browser."""
        return [rule["queue"] for rule in self.store.alerts.rules().values() if rule.keys() & set(CONDITIONS)]

    def _holdings(self, queue: Queue, state: State = State.ACTIVE) -> tuple[Holding, ...]:
        """Returns what a running sampler has seen of a hand-made queue's processing lists."""
        if state is not State.ACTIVE or not layout_of(queue).bare:
            return ()
        sample = self.store.samples.latest(self.catalog.clients[queue.server].id)
        stats = sample.by_id.get(queue.id) if sample else None
        fresh = self.clock.now() - STALE_POLLS * self.settings.poll
        return tuple(each for each in stats.holdings if each.seen > fresh) if stats else ()

    def _follow_databases(self, on_outdated: Callable[[], None]) -> float:
        with suppress(StoreFailed):
            if self.is_outdated():
                on_outdated()
        return 1

    def _withdraw_alerts_of_removed_databases(self) -> None:
        """It comes after this deck's last sample, which could otherwise open one again."""
        if self.databases.added:
            remaining = {each.name for each in added_databases(self.configured, self.store)}
            for name in self.databases.added.keys() - remaining:
                withdraw_alerts(self.settings, self.store, self.catalog.clients[name].id)

    def _keep_own(self) -> float:
        self.executor.keep_own()
        return 1

    def _deliver(self) -> float:
        if self.monitor.leading:
            self.notifier.turn(self.clock.now())
        else:
            self.notifier.settle_late()
        return min(0.5, self.settings.poll)

    def _tend(self, server: ServerMonitor) -> float:
        if server.leadership.held:
            self.upkeep.tend(server.client)
            self.operations.end_pauses(server.client)
        return 1
