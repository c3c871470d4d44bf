"""The background work for one server. Every worker has a monitored; the lease picks the one that acts."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.catalog.discovery import discover
from queues.errors import Refused, StoreFailed
from queues.loops import repeat
from queues.model.sample import Reading, Sample
from queues.monitor.recorder import Recorder
from queues.monitor.sampler import take_sample
from queues.store import Store

LEASE = 4.0
FIRST_DISCOVERY = 0.6
DISCOVERY_SHARE = 0.1
"""The part of the time that discovery may keep Redis busy while a pass is under way."""


class ServerMonitor:
    """Sampling and recording are separate threads, so that a locked store never stops the counts."""

    def __init__(
        self,
        catalog: Catalog,
        store: Store,
        client: Client,
        holder: str,
        stopping: threading.Event,
        make_recorder: Callable[[Client], Recorder],
    ):
        self._make_recorder = make_recorder
        self.client = client
        self._catalog, self._store, self._holder, self._stopping = catalog, store, holder, stopping
        self._leads_until = self._asked_at = self._next_sample = self._needed_until = 0.0
        self._own: Sample | None = None
        self._started_at = time.time()
        self._asked_for_lease, self._discovered = threading.Event(), threading.Event()
        self._unrecorded: deque[Sample] = deque(maxlen=5)
        self._recorder: Recorder | None = None
        self._store_failure: str | None = None
        self._discovery_note: str | None = None

    @property
    def leading(self) -> bool:
        return time.monotonic() < self._leads_until

    def start(self) -> list[threading.Thread]:
        turns = {
            "lease": self._hold_lease,
            "sampler": self._sample,
            "recorder": self._record,
            "discovery": self._discover,
        }
        return [
            repeat(f"{name} for {self.client.name}", self._stopping, turn) for name, turn in turns.items()
        ]

    def wait_for_a_sample(self, deadline: float) -> None:
        """So that the first request gets today's numbers, and not none or those of an earlier run."""
        self._asked_for_lease.wait(max(0, deadline - time.monotonic()))
        since = self._started_at - (0 if self.leading else self._catalog.settings.poll)
        while time.monotonic() < deadline and not ((stored := self._stored()) and stored.at >= since):
            time.sleep(0.02)

    def ask_for_lease(self) -> bool:
        return self._store.leases.hold(f"watch:{self.client.id}", self._holder, LEASE)

    def finish(self) -> None:
        if self._recorder:
            self._recorder.flush()

    def latest(self) -> Sample:
        """The stored sample. While that is stale, this worker samples for itself and says why."""
        now, stored = time.time(), self._stored()
        self._asked_at = now
        patience = 2 * self._catalog.settings.poll + LEASE + 2 + (3 * stored.took if stored else 0)
        if stored and now - stored.at <= patience:
            return stored
        if stored or self._store_failure:
            self._needed_until = time.monotonic() + patience
            if (own := self._own) and now - own.at <= patience:
                cause = self._store_failure or "The sampler has stopped or fallen behind."
                return replace(
                    own,
                    notes=(*own.notes, f"{cause} Counts are live; history and alerts are paused."),
                    recorded_at=stored.at if stored else 0,
                )
        if stored:
            return replace(stored, error=self._store_failure or "The sampler has stopped or fallen behind.")
        blanks = tuple(map(Reading.of, self._catalog.queues(self.client)))
        return Sample(now, None, blanks, f"Waiting for the first sample of {self.client.address}.")

    def _stored(self) -> Sample | None:
        try:
            return self._store.samples.latest(self.client.id)
        except StoreFailed as failure:
            self._store_failure = str(failure)
            return None

    def _hold_lease(self) -> float:
        asked_at = time.monotonic()
        try:
            held = self.ask_for_lease()
        except StoreFailed as failure:
            self._store_failure = str(failure)
            raise
        self._leads_until = asked_at + LEASE if held else 0
        self._asked_for_lease.set()
        if not held:
            self._recorder = self._store_failure = None
        return LEASE / 4

    def _sample(self) -> float:
        now = time.monotonic()
        if not (self.leading or self._store_failure or now < self._needed_until):
            self._own = None
            if time.time() - self._asked_at < 3 * self._catalog.settings.poll:
                # While pages are open, the leader's sample is parsed here and not in a request.
                self._stored()
                return 0.1
        elif now >= self._next_sample:
            # On a small server the first sample is worth the moment that discovery takes.
            self._discovered.wait(max(0, self._started_at + FIRST_DISCOVERY - time.time()))
            self._next_sample = now + self._catalog.settings.poll
            sample = take_sample(self._catalog, self.client, self._own or self._stored())
            self._own = replace(sample, notes=tuple(filter(None, [self._discovery_note])))
            if self.leading:
                self._unrecorded.append(self._own)
        return 0.03

    def _record(self) -> float:
        while self._unrecorded:
            if not self.leading:
                # These waited out the lease, and would overwrite the next leader's newer samples.
                self._unrecorded.clear()
                break
            try:
                recorder = self._recorder = self._recorder or self._make_recorder(self.client)
                recorder.record(self._unrecorded.popleft())
            except StoreFailed as failure:
                self._store_failure = str(failure)
                with suppress(StoreFailed):
                    # There may be room to replace the sample, if not to add to the history.
                    if own := self._own:
                        self._store.samples.save(
                            self.client.id, replace(own, notes=(*own.notes, str(failure)))
                        )
                raise
            self._store_failure = None
        return 0.03

    def _discover(self) -> float:
        if not self.leading:
            return 0.03
        began = step_began = time.monotonic()
        try:
            for grown in discover(self._catalog, self.client):
                if grown:
                    self._next_sample = 0
                rest = min(0.1, (time.monotonic() - step_began) * (1 / DISCOVERY_SHARE - 1))
                if self._stopping.wait(rest):
                    break
                step_began = time.monotonic()
        except Refused as refusal:
            self._discovery_note = f"Discovery cannot run, so only known queues are shown. {refusal}"
            return 30
        finally:
            self._discovered.set()
        full = self._catalog.is_full(self.client)
        self._discovery_note = (
            "Discovery has reached its limit of keys. Narrow it with exclude." if full else None
        )
        return max(self._catalog.settings.poll * 2, (time.monotonic() - began) * 4)
