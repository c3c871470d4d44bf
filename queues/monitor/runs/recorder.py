"""The background work that records one server's runs. Only the leader does it."""

from collections import defaultdict
from functools import partial

from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import Problem, Unreachable
from queues.layouts import layout_of
from queues.layouts.runs import RecordsRuns, RunContext, RunSource
from queues.loops import log_failure
from queues.model.queue import KeyUse, Queue
from queues.model.run import NO_QUEUE, RunBatch, RunGap, RunOutcome
from queues.monitor.leader import LEASE, Leadership
from queues.monitor.runs.writer import RunWriter
from queues.store import Store

LONGEST_REST = 2
"""Seconds. Some sources keep only their latest records, so they are read this often even with a slow poll."""
BUSY_REST = 0.25
"""Seconds after catching up. At such a rate, a subscription's buffer could fill during a longer rest."""


class RunRecorder:
    def __init__(self, catalog: Catalog, store: Store, client: Client, leadership: Leadership) -> None:
        self._catalog, self._store, self._client, self._leadership = catalog, store, client, leadership
        self._writer: RunWriter | None = None
        self._sources: dict[str, RunSource] = {}
        self._through: float | None = None
        """When runs were last recorded before this worker began to."""
        self._behind = False
        self._with_failures: set[str] = set()

    def take_queues_with_failures(self) -> list[str]:
        """Returns the ids of the queues in which a run has failed since the last call."""
        return [self._with_failures.pop() for _ in range(len(self._with_failures))]

    def turn(self) -> float:
        if not self._leadership.held:
            self.stop()
            return LEASE / 4
        try:
            more = self._record()
        except BaseException:
            # The sources are ahead of the store, so new ones start from its cursors.
            self.stop()
            raise
        was_behind, self._behind = self._behind, more
        if more:
            return 0
        return min(self._catalog.settings.poll, BUSY_REST if was_behind else LONGEST_REST)

    def stop(self) -> None:
        sources, self._sources, self._writer = self._sources, {}, None
        for source in sources.values():
            source.close()

    def _record(self) -> bool:
        """Reads each source once and stores what they give. Tells whether more is ready."""
        by_layout: dict[str, list[Queue]] = defaultdict(list)
        for queue in self._catalog.queues(self._client):
            if queue.use is KeyUse.QUEUE and isinstance(layout_of(queue), RecordsRuns):
                by_layout[queue.layout].append(queue)
        for layout in self._sources.keys() - by_layout.keys():
            self._sources.pop(layout).close()
        if self._writer is None:
            self._writer = RunWriter(self._catalog.settings, self._store, self._client.id, self._catalog.mask)
            self._through = self._writer.progress.through
        writer, clock, more = self._writer, self._client.clock, False
        for layout, queues in by_layout.items():
            batch = self._read(queues, writer)
            writer.add(layout, batch, {queue.id: queue.name for queue in queues}, clock.now())
            self._with_failures |= {run.queue_id for run in batch.runs if run.outcome is RunOutcome.FAILED}
            more |= batch.more
        if by_layout and not writer.save(clock.now()):
            self.stop()
        elif writer.progress.through is not None:
            writer.prune_if_due(clock.now())
        return more

    def _read(self, queues: list[Queue], writer: RunWriter) -> RunBatch:
        """One layout's failure does not stop the others."""
        layout, client = layout_of(queues[0]), self._client
        assert isinstance(layout, RecordsRuns)
        if layout.name not in self._sources:
            cursors = self._store.run_sources.cursors(client.id, layout.name)
            learn = partial(self._catalog.learn, client)
            context = RunContext(client, self._catalog.settings, cursors, self._through, learn)
            self._sources[layout.name] = layout.run_source(context)
        now = client.clock.now()
        try:
            return self._sources[layout.name].read(queues, now)
        except Unreachable:
            return RunBatch()
        except Exception as error:
            log_failure(f"reading the {layout.name} runs", error)
            if not isinstance(error, Problem):
                self._sources.pop(layout.name).close()
            return RunBatch(gaps=[RunGap(NO_QUEUE, writer.progress.through or now, now)])
