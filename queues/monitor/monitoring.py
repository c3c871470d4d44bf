"""The monitor's front: what pages, API and commands ask of it."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from queues.broker.link import Link
from queues.catalog import Catalog
from queues.errors import Problem, Refused, StoreFailed, Unreachable
from queues.model.queue import Queue
from queues.model.sample import Reading, Sample
from queues.monitor import vitals
from queues.monitor.alerts.board import AlertBoard
from queues.monitor.alerts.checking import Checked, check_server
from queues.monitor.alerts.delivery import Courier
from queues.monitor.discovery import discover
from queues.monitor.history import Chart, History
from queues.monitor.overview import Overview
from queues.monitor.repeating import repeat
from queues.monitor.sampler import read_queues, take_sample
from queues.monitor.tracking import Tracker
from queues.monitor.watcher import Watcher
from queues.store import Store


@dataclass(frozen=True)
class Mark:
    at: float
    kind: str
    text: str


@dataclass(frozen=True)
class ServerReport:
    link: Link
    sample: Sample
    remarks: list[vitals.Remark]
    memory: list[tuple[Queue, int]]
    problem: str | None


class Monitor:
    def __init__(self, catalog: Catalog, store: Store, holder: str, stopping: threading.Event) -> None:
        self._catalog, self._store, self._holder, self._stopping = catalog, store, holder, stopping
        self._settings, self._links = catalog.settings, catalog.links
        self.watchers = {
            name: Watcher(catalog, store, link, holder, stopping) for name, link in self._links.items()
        }
        self.history = History(store.history, self._settings.poll)
        self.alerts = AlertBoard(catalog, store.alerts, self.history, self.overview)
        self.courier = Courier(self._settings, store.notices)

    def start(self) -> list[threading.Thread]:
        threads = [thread for watcher in self.watchers.values() for thread in watcher.start()]
        deadline = time.monotonic() + 1.5
        for watcher in self.watchers.values():
            watcher.wait_for_a_sample(deadline)
        return [*threads, repeat("notices", self._stopping, self._deliver)]

    def overview(self) -> Overview:
        return Overview({name: watcher.latest() for name, watcher in self.watchers.items()})

    def look_now(self) -> Overview:
        """Discovers and samples on the spot, for a command that runs with no dashboard."""
        samples = {}
        for link, sample in self._sample_all():
            tracker = Tracker(
                self._settings.poll, self._store.samples.whole(link.id), partial(self.history.past, link.id)
            )
            samples[link.name] = tracker.follow(sample, ())
        return Overview(samples)

    def check(self) -> Checked:
        checked = Checked()
        for link, sample in self._sample_all():
            alone = self.watchers[link.name].ask_for_lease()
            check_server(checked, self._catalog, self._store, link, sample, alone)
        self._store.leases.release(self._holder)
        return checked

    def resample(self, queue: Queue) -> None:
        """After an action, so that the page that comes next already shows it."""
        with suppress(Problem):
            link, now = self._links[queue.server], time.time()
            self._store.samples.save(
                link.id, Sample(now, now, tuple(read_queues(link, [queue], now, {}))), queue.id
            )

    def chart(self, queue: Queue, seconds: float) -> tuple[Chart, list[Mark]]:
        id, now = self._links[queue.server].id, time.time()
        chart = self.history.chart(id, queue.id, seconds, now, self.watchers[queue.server].latest())
        alerts = self._store.alerts.fired_since(id, queue.id, now - seconds)
        operations = self._store.operations.changed_since(id, now - seconds, queue.id)
        marks = [Mark(each.fired_at or each.since, "alert", each.summary) for each in alerts]
        return chart, marks + [
            Mark(each.started_at, "operation", f"{each.summary}, by {each.actor}") for each in operations
        ]

    def sparklines(self, readings: list[Reading]) -> dict[str, list[int | None]]:
        lines: dict[str, list[int | None]] = {}
        with suppress(StoreFailed):
            for name, link in self._links.items():
                lines |= self.history.sparklines(
                    link.id, [each for each in readings if each.server == name], time.time()
                )
        return lines

    def server_reports(self) -> list[ServerReport]:
        with ThreadPoolExecutor(len(self._links)) as pool:
            return list(pool.map(self._report, self.watchers.values()))

    def _sample_all(self) -> list[tuple[Link, Sample]]:
        with ThreadPoolExecutor(len(self._links)) as pool:
            return list(
                zip(self._links.values(), pool.map(self._sample_now, self._links.values()), strict=True)
            )

    def _sample_now(self, link: Link) -> Sample:
        with suppress(Unreachable, Refused):
            for _ in discover(self._catalog, link):
                pass
        return take_sample(self._catalog, link, self._store.samples.whole(link.id))

    def _report(self, watcher: Watcher) -> ServerReport:
        link, sample = watcher.link, watcher.latest()
        remarks, memory, problem = [], [], None
        try:
            if not sample.error:
                if sample.vitals:
                    remarks = vitals.remarks(link, sample.vitals, self._settings.memory_alert)
                else:
                    problem = (
                        "The Redis user lacks the permission for INFO, so memory and persistence are unknown."
                    )
                fullest = sorted(sample.readings, key=lambda each: -sum(each.counts.values()))[
                    : vitals.LARGEST
                ]
                known = {queue.id: queue for queue in self._catalog.queues(link)}
                memory = vitals.memory_by_queue(
                    link, [known[each.id] for each in fullest if each.id in known]
                )
        except Problem as error:
            problem = str(error)
        return ServerReport(link, sample, remarks, memory, problem)

    def _deliver(self) -> float:
        if any(watcher.leading for watcher in self.watchers.values()):
            self.courier.turn(time.time())
        else:
            self.courier.settle_late()
        return min(0.5, self._settings.poll)
