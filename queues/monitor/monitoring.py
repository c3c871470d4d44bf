"""The monitor's front: what pages, API and commands ask of it."""

import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from queues.broker.link import Link
from queues.catalog import Catalog
from queues.errors import Invalid, NotFound, Problem, Refused, StoreFailed, Unreachable
from queues.model import Queue, Reading, Sample
from queues.monitor import vitals
from queues.monitor.alerts.checking import Checked, check_server
from queues.monitor.alerts.delivery import Courier
from queues.monitor.alerts.replay import Preview, preview
from queues.monitor.alerts.rules import Rule, own_rules, parse_rule
from queues.monitor.discovery import discover
from queues.monitor.history import Chart, History
from queues.monitor.overview import Overview
from queues.monitor.repeating import repeat
from queues.monitor.sampler import read_queues, take_sample
from queues.monitor.tracking import Tracker
from queues.monitor.watcher import LEASE, Watcher
from queues.store import Store
from queues.store.alerts import Alert, Phase

MAX_RULES = 500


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
            alone = self._store.leases.hold(f"watch:{link.id}", self._holder, LEASE)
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

    def alerts(self, resolved: int) -> list[Alert]:
        """Firing, then pending, then the newest that have resolved."""
        ours = {link.id for link in self._links.values()}
        open_ = sorted(self._store.alerts.open(), key=lambda alert: alert.status == Phase.PENDING)
        return [
            alert for alert in (*open_, *self._store.alerts.resolved(resolved)) if alert.server_id in ours
        ]

    def mute(self, alert_id: str, seconds: float, actor: str) -> None:
        """Silences every alert about the same queue, or the same server's own."""
        alert = next((each for each in self.alerts(0) if each.id == alert_id), None)
        if alert is None:
            raise NotFound("That alert is no longer open.")
        self._store.alerts.mute(alert.scope, time.time() + seconds, actor)

    def rules(self) -> list[Rule]:
        return own_rules(self._settings, self._store.alerts)

    def preview_rule(self, typed: dict[str, Any]) -> Preview:
        return preview(
            parse_rule(self._settings, typed), self._catalog, self.overview(), self.history, time.time()
        )

    def save_rule(self, id: str | None, typed: dict[str, Any], actor: str) -> None:
        parse_rule(self._settings, typed)
        stored = self._store.alerts.rules()
        if id and id not in stored:
            raise NotFound("That rule has been deleted.")
        if not id and len(stored) >= MAX_RULES:
            raise Invalid(
                f"There are {MAX_RULES} rules already, which is the limit. Use a glob for several queues."
            )
        if id or typed not in stored.values():
            self._store.alerts.save_rule(id or secrets.token_hex(6), typed, actor)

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
