"""A recorder on a real store, with a clock that the test moves."""

from dataclasses import replace

from queues.alerts.engine import judging_recorder
from tests.support import series


class Recording:
    def __init__(self, deck):
        self.deck, self.clock = deck, deck.clock
        (self.client,) = deck.catalog.clients.values()
        # On the hour, so that every run meets the steps of history at the same phase.
        self.start = self.now // 3600 * 3600
        self.clock.set(self.start)
        self.id = series.stats(0).id
        self.recorder = judging_recorder(deck.settings, deck.store, self.client)

    @property
    def now(self):
        return self.clock.now()

    def restart(self):
        self.recorder.flush()
        self.recorder = judging_recorder(self.deck.settings, self.deck.store, self.client)

    def feed(self, depth, seconds, **more):
        """`depth` is a number, or a series."""
        for _ in range(int(seconds / self.deck.settings.poll)):
            level = depth(self.now - self.start) if callable(depth) else depth
            self._record(series.sample(self.now, series.stats(level, server=self.client.name, **more)))

    def outage(self, seconds):
        for _ in range(int(seconds / self.deck.settings.poll)):
            self._record(replace(self.last, at=self.now, error="Connection refused"))

    def _record(self, sample):
        self.last = self.recorder.record(sample)
        self.clock.advance(self.deck.settings.poll)

    @property
    def firing(self):
        return sorted(rule for rules in self.last.firing_alerts.values() for rule in rules)

    @property
    def announced(self):
        return [each.kind for each in self.deck.store.notifications.events()]

    def chart(self, seconds):
        return self.recorder.history.chart(self.client.id, self.id, seconds, self.last.at, self.last)
