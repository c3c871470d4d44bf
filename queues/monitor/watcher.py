"""The background work for one server. Every worker has a watcher; the lease picks the one that acts."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from queues.broker.link import Link
from queues.catalog import Catalog
from queues.errors import Problem, Refused
from queues.model import Sample
from queues.monitor.discovery import discover
from queues.monitor.sampler import take_sample
from queues.store import Store

LEASE = 4.0
DISCOVERY_SHARE = 0.1
"""The part of the time that discovery may keep Redis busy while a pass is under way."""

log = logging.getLogger("qdeck")


def repeat(name: str, stopping: threading.Event, turn: Callable[[], float]) -> threading.Thread:
    """Runs `turn` in a thread until told to stop. It answers how long to rest; no error ends it."""

    def loop() -> None:
        last_problem, rest = "", 0.0
        while not stopping.wait(rest):
            try:
                rest, last_problem = turn(), ""
            except Problem as problem:
                if str(problem) != last_problem:
                    log.warning("%s: %s", name, problem)
                rest, last_problem = 1, str(problem)
            except Exception:
                log.exception("%s failed", name)
                rest = 5

    thread = threading.Thread(target=loop, name=name, daemon=True)
    thread.start()
    return thread


class Watcher:
    def __init__(self, catalog: Catalog, store: Store, link: Link, holder: str, stopping: threading.Event):
        self.link = link
        self.leading = False
        self._catalog, self._store, self._holder, self._stopping = catalog, store, holder, stopping
        self._next_sample = 0.0
        self._last: Sample | None = None
        self._discovery_note: str | None = None

    def start(self) -> list[threading.Thread]:
        turns = {"lease": self._hold_lease, "sampler": self._sample, "discovery": self._discover}
        return [repeat(f"{name} for {self.link.name}", self._stopping, turn) for name, turn in turns.items()]

    def _hold_lease(self) -> float:
        self.leading = self._store.leases.hold(f"watch:{self.link.id}", self._holder, LEASE)
        return LEASE / 4

    def _sample(self) -> float:
        if not self.leading:
            self._last = None
        elif time.monotonic() >= self._next_sample:
            self._next_sample = time.monotonic() + self._catalog.settings.poll
            last = self._last or self._store.samples.latest(self.link.id)
            self._last = replace(take_sample(self._catalog, self.link, last), note=self._discovery_note)
            self._store.samples.save(self.link.id, self._last)
        return 0.05

    def _discover(self) -> float:
        if not self.leading:
            return 0.05
        began = step_began = time.monotonic()
        try:
            for grown in discover(self._catalog, self.link):
                if grown:
                    self._next_sample = 0
                if self._stopping.wait(min(0.1, (time.monotonic() - step_began) * (1 / DISCOVERY_SHARE - 1))):
                    break
                step_began = time.monotonic()
        except Refused as refusal:
            self._discovery_note = f"Discovery cannot run, so only known queues are shown. {refusal}"
            return 30
        full = self._catalog.is_full(self.link)
        self._discovery_note = (
            "Discovery has reached its limit of keys. Narrow it with exclude." if full else None
        )
        return max(self._catalog.settings.poll * 2, (time.monotonic() - began) * 4)
