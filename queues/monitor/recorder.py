"""What the leading worker does with each sample: trends, alerts, the stored sample, and history."""

from dataclasses import replace
from functools import partial

from queues.broker.link import Link
from queues.config.schema import Settings
from queues.model.sample import Sample
from queues.monitor.alerts.engine import Engine
from queues.monitor.history import History, Scribe
from queues.monitor.tracking import Tracker
from queues.store import Store


class Recorder:
    """It takes its clock from the samples, so that tests can set it."""

    def __init__(self, settings: Settings, store: Store, link: Link) -> None:
        self._store, self._link = store, link
        self.history = History(store.history, settings.poll)
        self.tracker = Tracker(
            settings.poll, store.samples.whole(link.id), partial(self.history.past, link.id)
        )
        self._engine = Engine(settings, store.alerts, link)
        self._scribe = Scribe(store.history, link.id)

    def record(self, sample: Sample) -> Sample:
        sample = self.follow(sample)
        sample = replace(sample, concerns=self._engine.judge(sample, self.tracker))
        self.keep(sample)
        return sample

    def follow(self, sample: Sample) -> Sample:
        since = (self.tracker.last and self.tracker.last.good_at) or sample.at
        return self.tracker.follow(sample, self._store.operations.queues_touched(self._link.id, since))

    def keep(self, sample: Sample) -> None:
        self._store.samples.save(self._link.id, sample)
        self._scribe.note(sample)

    def flush(self) -> None:
        self._scribe.flush()
