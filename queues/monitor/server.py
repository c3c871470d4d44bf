"""The background work for one server. Every worker runs it, and only the leader records."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import StoreFailed
from queues.loops import Loop
from queues.model.sample import QueueStats, Sample
from queues.monitor.discovery_loop import DiscoveryLoop
from queues.monitor.leader import LEASE, Leadership
from queues.monitor.recorder import Recorder
from queues.monitor.runs.recorder import RunRecorder
from queues.monitor.sampler import Sampler
from queues.monitor.viewers import Viewers
from queues.store import Store

FIRST_DISCOVERY = 0.6
UNRECORDED = 5
"""Samples that may wait for a slow store. Older ones are dropped."""
VIEWER_CHECK = 0.3
"""Seconds between a resting leader's checks for a viewer at another worker, whose request waits meanwhile."""
BEHIND = "The sampler has stopped or fallen behind."


@dataclass(frozen=True)
class _SharedState:
    """What the threads tell each other. It is replaced whole, under a lock."""

    own: Sample | None = None
    """This worker's last sample, while it takes any."""
    store_failure: str | None = None
    needed_until: float = 0
    """Until then the stored sample is stale, and this worker samples for its own pages."""
    sample_due: float = 0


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
        prepare: Callable[[str, Sample], None],
    ) -> None:
        self.client, self.leadership = client, Leadership(store, client.id, holder)
        self._catalog, self._store, self._stopping = catalog, store, stopping
        self._make_recorder, self._poll = make_recorder, catalog.settings.poll
        self._prepare, self._clock = prepare, client.clock
        self._sampler: Sampler | None = None
        self._discovery = DiscoveryLoop(
            catalog, client, self.leadership, stopping, self._queues_changed, self._pass_ended
        )
        self._runs = RunRecorder(catalog, store, client, self.leadership)
        self._viewers = Viewers(store, client, self._poll)
        self._started_at, self._has_threads = self._clock.now(), False
        self._status, self._lock = _SharedState(), threading.Lock()
        self._wake_sampler, self._wake_discovery = threading.Event(), threading.Event()
        self._wake_recorder, self._wake_runs = threading.Event(), threading.Event()
        self._discovered, self._recorded = threading.Event(), threading.Event()
        self._unrecorded: deque[Sample | None] = deque(maxlen=UNRECORDED)
        """The samples that wait for the recorder. None marks a time when this worker did not lead."""
        self._recorder: Recorder | None = None
        """Only the recorder's thread uses it, until that has stopped."""

    @property
    def loops(self) -> list[Loop]:
        """In the order in which each feeds the next."""
        name = self.client.name
        return [
            Loop(f"lease for {name}", self._hold_lease),
            Loop(f"discovery for {name}", self._discovery.turn, self._wake_discovery),
            Loop(f"runs for {name}", self._runs.turn, self._wake_runs),
            Loop(f"sampler for {name}", self._sample, self._wake_sampler),
            Loop(f"recorder for {name}", self._record, self._wake_recorder),
        ]

    def finish(self) -> None:
        if self._recorder:
            self._recorder.flush()

    def stop_listening(self) -> None:
        self._runs.stop()

    def wait_for_a_sample(self, deadline: float) -> None:
        """Waits for a fresh sample, so that the first request already gets the present numbers."""
        self._has_threads = True
        self.leadership.decided.wait(max(0, deadline - time.monotonic()))
        if self.leadership.held:
            self._recorded.wait(max(0, deadline - time.monotonic()))
            return
        # The leader is another process, so only the store can tell.
        while time.monotonic() < deadline:
            stored = self._stored()
            if stored and stored.at >= self._started_at - self._poll:
                return
            time.sleep(0.05)

    def note_viewer(self) -> None:
        """Ends the rest of idle queues, for as long as requests keep coming."""
        is_new = not self._viewers.here
        self._viewers.note_request()
        if is_new:
            self._wake_sampler.set()

    def wait_for_idle_queues(self, deadline: float) -> None:
        """After `note_viewer`, waits for a sample that has the present figures of idle queues too."""
        while self._has_threads and time.monotonic() < deadline:
            stored = self._stored()
            if not (stored and stored.resting) or self._clock.now() - stored.at > self._patience(stored):
                return
            time.sleep(0.02)

    def latest(self) -> Sample:
        """The stored sample. While that is stale, this worker samples for itself and says why."""
        now, stored = self._clock.now(), self._stored()
        status = self._status
        patience = self._patience(stored)
        if stored and now - stored.at <= patience:
            return stored
        cause = status.store_failure or BEHIND
        if stored or status.store_failure:
            self._update(needed_until=self._clock.monotonic() + patience)
            self._wake_sampler.set()
            if (own := status.own) and now - own.at <= patience:
                note = f"{cause} Counts are live; history and alerts are paused."
                return replace(own, notes=(*own.notes, note), recorded_at=stored.at if stored else 0)
        if stored:
            return replace(stored, error=cause)
        blanks = tuple(map(QueueStats.of, self._catalog.queues(self.client)))
        return Sample(now, None, blanks, f"Waiting for the first sample of {self.client.address}.")

    def _patience(self, stored: Sample | None) -> float:
        """Returns the age above which a sample shows that the leader has stopped."""
        return 2 * self._poll + LEASE + 2 + (3 * stored.took if stored else 0)

    def _update(self, **changes: Any) -> _SharedState:
        with self._lock:
            self._status = replace(self._status, **changes)
            return self._status

    def _note_failure(self, failure: StoreFailed) -> None:
        if not self._status.store_failure:
            self._wake_sampler.set()
        self._update(store_failure=str(failure))

    def _stored(self) -> Sample | None:
        try:
            return self._store.samples.latest(self.client.id)
        except StoreFailed as failure:
            self._note_failure(failure)
            return None

    def _hold_lease(self) -> float:
        led = self.leadership.held
        try:
            leads = self.leadership.renew()
        except StoreFailed as failure:
            self._note_failure(failure)
            raise
        if not leads:
            self._update(store_failure=None)
            self._hand_to_recorder(None)
        elif not led:
            self._wake_sampler.set()
            self._wake_discovery.set()
            self._wake_runs.set()
        return LEASE / 4

    def _sample(self) -> float:
        now, status = self._clock.monotonic(), self._status
        if not (self.leadership.held or status.store_failure or now < status.needed_until):
            # The sampler's memory would go stale while another worker leads.
            self._sampler = None
            self._update(own=None)
            with suppress(StoreFailed):
                self._viewers.tell_the_leader()
            return self._parse_ahead()
        scan_has_ended = status.own and status.own.scanned is not None and self._discovery.scanned is None
        viewed = self._viewers.anywhere()
        if now >= status.sample_due or scan_has_ended or (viewed and status.own and status.own.resting):
            # On a small server the first sample is worth the moment that discovery takes.
            self._discovered.wait(max(0, self._started_at + FIRST_DISCOVERY - self._clock.now()))
            self._update(sample_due=now + self._poll)
            note = self._discovery.note
            scanned = self._discovery.scanned if self.leadership.held and not note else None
            self._sampler = self._sampler or Sampler(self._catalog, self.client)
            sample = self._sampler.take(status.own or self._stored(), self._touched, viewed=viewed)
            sample = replace(sample, notes=(note,) if note else (), scanned=scanned)
            self._update(own=sample)
            if self.leadership.held:
                self._hand_to_recorder(sample)
        rest = max(0, self._status.sample_due - self._clock.monotonic())
        return min(rest, VIEWER_CHECK) if self._status.own and self._status.own.resting else rest

    def _touched(self) -> set[str]:
        """Returns the ids of the queues that operations or failures have changed. Even idle ones are read."""
        touched = set(self._runs.take_queues_with_failures())
        if (status := self._status).own and not status.store_failure:
            with suppress(StoreFailed):
                touched |= self._store.operations.queues_touched(self.client.id, status.own.at - self._poll)
        return touched

    def _parse_ahead(self) -> float:
        """While pages are open, the leader's next sample is parsed here and not in a request."""
        if stored := self._prepared():
            return min(self._poll, max(0.1, stored.at + self._poll + stored.took - self._clock.now()))
        return self._poll

    def _prepared(self) -> Sample | None:
        if self._viewers.here and (stored := self._stored()):
            self._prepare(self.client.name, stored)
            return stored
        return None

    def _hand_to_recorder(self, sample: Sample | None) -> None:
        self._unrecorded.append(sample)
        self._wake_recorder.set()

    def _record(self) -> float:
        if not self._unrecorded:
            return LEASE
        sample = self._unrecorded.popleft()
        if sample is None or not self.leadership.held:
            # A sample that waited out the lease would overwrite the next leader's newer ones.
            self._recorder = None
            return 0
        try:
            self._recorder = self._recorder or self._make_recorder(self.client)
            self._recorder.record(sample)
        except StoreFailed as failure:
            self._note_failure(failure)
            with suppress(StoreFailed):
                # There may be room to replace the sample, if not to add to the history.
                if own := self._status.own:
                    self._store.samples.save(self.client.id, replace(own, notes=(*own.notes, str(failure))))
            raise
        self._update(store_failure=None)
        self._recorded.set()
        self._prepared()
        return 0

    def _queues_changed(self) -> None:
        self._update(sample_due=0)
        self._wake_sampler.set()
        self._wake_runs.set()

    def _pass_ended(self) -> None:
        self._discovered.set()
        self._wake_sampler.set()
