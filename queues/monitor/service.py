"""What pages, API and commands ask of the monitor."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.catalog.discovery import discover
from queues.errors import Problem, Refused, StoreFailed, Unreachable
from queues.model.queue import Queue
from queues.model.sample import Reading, Sample
from queues.monitor import vitals
from queues.monitor.history import Chart, History
from queues.monitor.memory import memory_by_queue
from queues.monitor.overview import Overview
from queues.monitor.recorder import Recorder
from queues.monitor.sampler import Sampler, read_queue
from queues.monitor.server import ServerMonitor
from queues.monitor.tracker import Tracker
from queues.store import Store


@dataclass(frozen=True)
class Mark:
    at: float
    kind: str
    text: str


@dataclass(frozen=True)
class ServerReport:
    client: Client
    sample: Sample
    remarks: list[vitals.Remark]
    memory: list[tuple[Queue, int]]
    problem: str | None


class Monitor:
    def __init__(
        self,
        catalog: Catalog,
        store: Store,
        holder: str,
        stopping: threading.Event,
        make_recorder: Callable[[Client], Recorder],
    ) -> None:
        self._catalog, self._store, self._holder = catalog, store, holder
        self._settings, self._clients = catalog.settings, catalog.clients
        self.servers = {
            name: ServerMonitor(catalog, store, client, holder, stopping, make_recorder)
            for name, client in self._clients.items()
        }
        self.history = History(store.history, self._settings.poll)

    def start(self) -> list[threading.Thread]:
        threads = [thread for server in self.servers.values() for thread in server.start()]
        deadline = time.monotonic() + 1.5
        for server in self.servers.values():
            server.wait_for_a_sample(deadline)
        return threads

    @property
    def leading(self) -> bool:
        return any(server.leadership.held for server in self.servers.values())

    def release_leases(self) -> None:
        self._store.leases.release(self._holder)

    def overview(self) -> Overview:
        return Overview({name: server.latest() for name, server in self.servers.items()})

    def look_now(self) -> Overview:
        """Discovers and samples on the spot, for a command that runs with no dashboard."""
        samples = {}
        for client, sample in self.sample_all():
            tracker = Tracker(
                self._settings.poll,
                self._store.samples.whole(client.id),
                partial(self.history.past, client.id),
            )
            samples[client.name] = tracker.follow(sample, ())
        return Overview(samples)

    def resample(self, queue: Queue) -> None:
        """After an action, so that the page that comes next already shows it."""
        with suppress(Problem):
            client, now = self._clients[queue.server], time.time()
            self._store.samples.save(client.id, Sample(now, now, (read_queue(client, queue),)), queue.id)

    def chart(self, queue: Queue, seconds: float) -> tuple[Chart, list[Mark]]:
        id, now = self._clients[queue.server].id, time.time()
        chart = self.history.chart(id, queue.id, seconds, now, self.servers[queue.server].latest())
        alerts = self._store.alerts.fired_since(id, queue.id, now - seconds)
        operations = self._store.operations.changed_since(id, now - seconds, queue.id)
        marks = [Mark(each.fired_at or each.since, "alert", each.summary) for each in alerts]
        return chart, marks + [
            Mark(each.started_at, "operation", f"{each.summary}, by {each.actor}") for each in operations
        ]

    def sparklines(self, readings: list[Reading]) -> dict[str, list[int | None]]:
        lines: dict[str, list[int | None]] = {}
        with suppress(StoreFailed):
            for name, client in self._clients.items():
                lines |= self.history.sparklines(
                    client.id, [each for each in readings if each.server == name], time.time()
                )
        return lines

    def server_reports(self) -> list[ServerReport]:
        with ThreadPoolExecutor(len(self._clients)) as pool:
            return list(pool.map(self._report, self.servers.values()))

    def sample_all(self) -> list[tuple[Client, Sample]]:
        with ThreadPoolExecutor(len(self._clients)) as pool:
            return list(
                zip(self._clients.values(), pool.map(self._sample_now, self._clients.values()), strict=True)
            )

    def _sample_now(self, client: Client) -> Sample:
        with suppress(Unreachable, Refused):
            for _ in discover(self._catalog, client):
                pass
        return Sampler(self._catalog, client).take(self._store.samples.whole(client.id))

    def _report(self, server: ServerMonitor) -> ServerReport:
        client, sample = server.client, server.latest()
        remarks, memory, problem = [], [], None
        try:
            if not sample.error:
                if sample.vitals:
                    remarks = vitals.remarks(client, sample.vitals, self._settings.memory_alert)
                else:
                    problem = (
                        "The Redis user lacks the permission for INFO, so memory and persistence are unknown."
                    )
                memory = memory_by_queue(client, self._catalog.queues(client), sample.readings)
        except Problem as error:
            problem = str(error)
        return ServerReport(client, sample, remarks, memory, problem)
