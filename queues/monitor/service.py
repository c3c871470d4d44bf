"""What pages, API and commands ask of the monitor."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from math import inf

from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.catalog.discovery import discover
from queues.errors import Problem, Refused, StoreFailed, Unreachable
from queues.model.health import Health, Level, Rank
from queues.model.other_keys import OtherKey
from queues.model.queue import KeyUse, Queue
from queues.model.sample import QueueStats, Sample
from queues.monitor import vitals
from queues.monitor.history import Chart, History
from queues.monitor.leader import LEASE
from queues.monitor.memory import memory_by_queue
from queues.monitor.missing_queues import why_no_queues
from queues.monitor.overview import Overview, Row, is_named, worst_first
from queues.monitor.own_commands import denial_warning, own_commands
from queues.monitor.recorder import Recorder
from queues.monitor.sampler import Sampler, read_queue
from queues.monitor.server import ServerMonitor
from queues.monitor.table import TableView, build_table
from queues.monitor.time_range import TimeRange
from queues.monitor.tracker import Tracker
from queues.store import Store

FIRST_SAMPLE = 1.5
"""Seconds for which a worker that starts, or the first request after a rest, waits for a fresh sample."""
CAUSES_AGE = 10
"""Seconds for which open pages share one answer to why a server has no queue."""
NO_INFO = (
    "The Redis user lacks the permission for INFO, so memory and persistence are unknown. "
    "Add +info to its ACL rules."
)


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
    role_warning: str | None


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
            name: ServerMonitor(catalog, store, client, holder, stopping, make_recorder, self._prepare)
            for name, client in self._clients.items()
        }
        self.history = History(store.history, self._settings.poll)
        self._overview = Overview({}, self._settings.poll)
        self._causes: dict[str, tuple[float, object, list[str]]] = {}

    def wait_for_samples(self) -> None:
        deadline = time.monotonic() + FIRST_SAMPLE
        for server in self.servers.values():
            server.wait_for_a_sample(deadline)

    @property
    def leading(self) -> bool:
        return any(server.leadership.held for server in self.servers.values())

    def release_leases(self) -> None:
        self._store.leases.release(self._holder)

    def viewed_overview(self) -> Overview:
        """Returns the overview for a page or an API call. Idle queues that were resting are read first."""
        deadline = time.monotonic() + FIRST_SAMPLE
        for server in self.servers.values():
            server.note_viewer()
        for server in self.servers.values():
            server.wait_for_idle_queues(deadline)
        return self.overview()

    def overview(self) -> Overview:
        """Returns the same object until a server has a new sample, so that its caches are reused."""
        samples, last = {name: server.latest() for name, server in self.servers.items()}, self._overview
        if all(sample is last.samples.get(name) for name, sample in samples.items()):
            return last
        fresh = self._overview = replace(last, samples=samples)
        return fresh

    def _prepare(self, server: str, sample: Sample) -> None:
        """Works out the overview of a new sample before a page asks for it."""
        last = self._overview
        if last.samples.get(server, sample) is not sample:
            fresh = replace(last, samples=last.samples | {server: sample})
            build_table(fresh, TableView())
            self._overview = fresh

    def look_now(self) -> Overview:
        """Discovers and samples at once. Rates and alerts come from a dashboard, if one is running."""
        samples, poll = {}, self._settings.poll
        for client, sample in self.sample_all():
            stored = self._store.samples.whole(client.id)
            sample = Tracker(poll, stored, partial(self.history.past, client.id)).follow(sample, ())
            watched = stored if stored and _is_live(stored, sample.at, poll) else None
            samples[client.name] = sample if sample.error else _with_rates_of(watched, sample)
        return Overview(samples, poll)

    def listed(
        self, overview: Overview, pattern: str | None, level: Level | None, everything: bool
    ) -> list[Row]:
        """The queues that match, and with `everything` the other keys after them."""
        rows = overview.select(pattern, level)
        if not everything or level not in (None, Level.UNKNOWN):
            return rows
        others = [
            _other_row(name, key)
            for name, client in self._clients.items()
            for key in self._catalog.others(client).keys
            if pattern is None or is_named(key.name, key.family, pattern)
        ]
        return rows + sorted(others, key=worst_first)

    def other_count(self) -> int:
        """Counts the keys that are not queues. It is 0 while the store fails, so pages still work."""
        with suppress(StoreFailed):
            return sum(self._catalog.others(client).count for client in self._clients.values())
        return 0

    def role_warnings(self, samples: dict[str, Sample]) -> list[str]:
        warnings = (vitals.role_warning(self._clients[name], each) for name, each in samples.items())
        return list(filter(None, warnings))

    def denial_warnings(self, overview: Overview) -> list[str]:
        """A denied read often fails no row: the queue is just not found, or not as what it is."""
        warnings = []
        for name, sample in overview.samples.items():
            client, told = self._clients[name], " ".join(sample.notes)
            if rules := [
                each for each in own_commands(self._store, client).missing_rules if each not in told
            ]:
                warnings.append(self._catalog.mask.keys_in(denial_warning(client, rules)))
        return warnings

    def why_no_queues(self, samples: dict[str, Sample]) -> dict[str, list[str]]:
        """Returns the causes for each server that answers, and whose keys have all been scanned."""
        now = self._store.clock.monotonic()
        ready = {name: each for name, each in samples.items() if not each.error and each.scanned is None}
        for name, sample in ready.items():
            at, notes, _ = self._causes.get(name, (-inf, None, []))
            if now - at > CAUSES_AGE or notes != sample.notes:
                causes = why_no_queues(self._catalog, self._clients[name], sample)
                self._causes[name] = (now, sample.notes, causes)
        return {name: self._causes[name][2] for name in ready}

    def resample(self, queue: Queue) -> None:
        """Reads a queue again after an action, so that the next page already shows its effect."""
        with suppress(Problem):
            client, now = self._clients[queue.server], self._store.clock.now()
            self._store.samples.save(client.id, Sample(now, now, (read_queue(client, queue),)), queue.id)

    def chart(self, queue: Queue, asked: TimeRange) -> tuple[Chart, list[Mark]]:
        id, now = self._clients[queue.server].id, self._store.clock.now()
        seconds, until = asked.back_from(now)
        chart = self.history.chart(id, queue.id, seconds, now, self.servers[queue.server].latest(), until)
        alerts = self._store.alerts.fired_since(id, queue.id, chart.start, queue.family)
        operations = self._store.operations.changed_since(id, chart.start, queue.id)
        marks = [Mark(each.fired_at or each.since, "alert", each.summary) for each in alerts]
        marks += [
            Mark(each.started_at, "operation", f"{each.summary}, by {each.actor}") for each in operations
        ]
        changes = self._store.flow_changes.between([id], chart.start, chart.end, queue.id, 100)
        marks += [Mark(each.at, "flow", each.text) for each in changes]
        return chart, [mark for mark in marks if mark.at <= chart.end]

    def sparklines(self, queue_stats: list[QueueStats]) -> dict[str, list[int | None]]:
        lines: dict[str, list[int | None]] = {}
        with suppress(StoreFailed):
            for name, client in self._clients.items():
                lines |= self.history.sparklines(
                    client.id, [each for each in queue_stats if each.server == name], self._store.clock.now()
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
        notes: tuple[str, ...] = ()
        try:
            with suppress(Unreachable):
                for _ in discover(self._catalog, client):
                    pass
        except Refused as refusal:
            notes = (f"Discovery cannot run. {refusal}",)
        return replace(Sampler(self._catalog, client).take(self._store.samples.whole(client.id)), notes=notes)

    def _report(self, server: ServerMonitor) -> ServerReport:
        client, sample = server.client, server.latest()
        remarks, memory, problem = [], [], None
        try:
            if not sample.error:
                if sample.vitals:
                    remarks = vitals.remarks(client, sample.vitals, self._settings.memory_alert)
                else:
                    problem = NO_INFO
                memory = memory_by_queue(client, self._catalog.queues(client), sample.queue_stats)
        except Problem as error:
            problem = str(error)
        if sample.vitals and not sample.error and not sample.vitals.replication:
            remarks.insert(0, vitals.Remark("Role", "", "Cluster" if client.is_cluster else "Primary"))
        remarks.append(vitals.load_remark(own_commands(self._store, client).rate))
        return ServerReport(client, sample, remarks, memory, problem, vitals.role_warning(client, sample))


def _other_row(server: str, key: OtherKey) -> Row:
    stats = QueueStats(server, key.layout, key.name, "", use=KeyUse.OTHER, family=key.family)
    return Row(stats, Health(Rank.UNSURE, f"Not a queue. {key.evidence}"))


def _is_live(stored: Sample, now: float, poll: float) -> bool:
    return not stored.error and now - stored.at <= 2 * poll + LEASE + 3 * stored.took


def _with_rates_of(watched: Sample | None, sample: Sample) -> Sample:
    """Copies rates and alerts from a dashboard's sample, since a single sample cannot give them."""
    known = watched.by_id if watched else {}
    queue_stats = tuple(_with_rates(each, known.get(each.id)) for each in sample.queue_stats)
    return replace(
        sample, queue_stats=queue_stats, revisions={}, firing_alerts=watched.firing_alerts if watched else {}
    )


def _with_rates(stats: QueueStats, watched: QueueStats | None) -> QueueStats:
    trend, deaths = stats.trend, stats.deaths
    if trend and watched and watched.trend:
        trend = replace(
            watched.trend, backlog=trend.backlog, oldest=trend.oldest, oldest_exact=trend.oldest_exact
        )
    elif trend:
        trend = replace(trend, rate=None, flow=None, rise=None)
    if watched:
        deaths, stats = watched.deaths, replace(stats, loss=stats.loss or watched.loss)
    elif deaths:
        deaths = replace(deaths, rate=None)
    return replace(stats, trend=trend, deaths=deaths)
