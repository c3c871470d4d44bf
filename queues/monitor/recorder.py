"""What the leading worker does with each sample: trends, alerts, the stored sample, and history."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from queues.broker.client import Client
from queues.config.schema import Settings
from queues.model.queue import QueueSettings
from queues.model.sample import FiringAlert, Sample
from queues.monitor.flow_changes import FlowChangeDetector
from queues.monitor.history import History
from queues.monitor.history_writer import HistoryWriter
from queues.monitor.repeat_deaths import RepeatDeaths
from queues.monitor.runs.watch import RunWatch
from queues.monitor.tracker import Tracker
from queues.store import Store

HISTORY_READS = 100
"""The most reads of history for one sample, so that a start with many busy queues does not hold it up."""
RUN_ROWS = 1500
"""Likewise, the rows of job types' pasts that are read for each second between two samples."""

Judge = Callable[[Sample, Tracker], dict[str, dict[str, FiringAlert]]]
"""Applies the alert rules to a sample, and returns the alerts that are firing."""


class Recorder:
    """Records the samples of one server. It goes by their times, and never reads the clock."""

    def __init__(self, settings: Settings, store: Store, client: Client, judge: Judge) -> None:
        self._store, self._client = store, client
        self.history = History(store.history, settings.poll)
        last, self._poll = store.samples.whole(client.id), settings.poll
        self.runs = RunWatch(store, client.id, last.type_changes if last else ())
        self.tracker = Tracker(settings.poll, last, partial(self.history.past, client.id), self.runs)
        self._judge, self._flow_changes = (
            judge,
            FlowChangeDetector(client.id, settings.poll, self.tracker.last),
        )
        self._repeats = RepeatDeaths(store.operations, client.id)
        self._history_writer = HistoryWriter(store.history, client.id)

    def record(self, sample: Sample) -> Sample:
        self.runs.rows_at_once = RUN_ROWS * self._poll
        sample = self.follow(sample)
        self.tracker.reads_left = HISTORY_READS
        sample = replace(sample, firing_alerts=self._judge(sample, self.tracker))
        self.keep(sample)
        return sample

    def follow(self, sample: Sample) -> Sample:
        last = self.tracker.last
        since = (last and last.good_at) or sample.at
        moves = self._store.operations.moves(self._client.id, since)
        return self.tracker.follow(sample, moves, None if sample.error else self._repeats.since(since))

    def keep(self, sample: Sample) -> None:
        self._store.samples.save(self._client.id, sample)
        self._history_writer.note(sample)
        if changes := self._flow_changes.detect(sample):
            self._store.flow_changes.save(changes)
        if self.tracker.learnt:
            self._remember(self.tracker.learnt)
            self.tracker.learnt = {}

    def flush(self) -> None:
        self._history_writer.flush()

    def _remember(self, learnt: dict[str, dict[str, str]]) -> None:
        """Only what is new is written, since each write makes every worker rebuild its list of queues."""
        stored = self._store.catalog.settings(self._client.id)
        with self._store.database.together():
            for name, values in learnt.items():
                known = stored.get(name, QueueSettings())
                if news := {key: value for key, value in values.items() if getattr(known, key) != value}:
                    self._store.catalog.set(self._client.id, name, **news)
