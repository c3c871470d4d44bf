"""An alert engine on a real store, given stats whose trends the test writes itself."""

from dataclasses import replace

from queues.alerts.engine import AlertEngine
from queues.model.keys import digest
from queues.model.queue import KeyUse, State
from queues.model.sample import Deaths, QueueStats, Sample, Trend, new_revision
from queues.monitor.tracker import Tracker

POLL = 10
FAMILY = "jobs:*"
_OF_TREND = Trend.__dataclass_fields__.keys()


def queue(name="mail", waiting=0, dead=0, active=0, delayed=0, new_dead=0, use=KeyUse.QUEUE, **more):
    """`more` holds fields of the stats and of their trend."""
    trend = Trend(waiting, **{key: value for key, value in more.items() if key in _OF_TREND})
    counts = {State.WAITING: waiting, State.DELAYED: delayed, State.ACTIVE: active, State.DEAD: dead}
    if more.get("backlog_is_lower_bound"):
        del counts[State.WAITING]
    stats = QueueStats("default", "plain", name, digest(name.encode()), use=use, counts=counts)
    rest = {key: value for key, value in more.items() if key not in _OF_TREND}
    return replace(stats, backlog=waiting, trend=trend, deaths=Deaths(new_dead), **rest)


def member(number, waiting=0, **more):
    return queue(f"jobs:{number}", waiting, family=FAMILY, **more)


class Judging:
    def __init__(self, deck):
        self.deck, self.clock, self.last = deck, deck.clock, None
        # From here on the clock moves only when the test moves it.
        self.clock.advance(0)
        (self.client,) = deck.catalog.clients.values()
        self.tracker = Tracker(POLL, None, lambda *_: [])
        self.restart()

    @property
    def now(self):
        return self.clock.now()

    def restart(self):
        self.engine = AlertEngine(self.deck.settings, self.deck.store.alerts, self.client, self.last)

    def see(self, *queue_stats, seconds=POLL, error=None):
        for _ in range(seconds // POLL):
            self.clock.advance(POLL)
            revisions = {each.id: self._revision(each) for each in queue_stats}
            sample = Sample(self.now, self.now, queue_stats, error, revisions=revisions)
            self.last = replace(sample, firing_alerts=self.engine.judge(sample, self.tracker))

    def _revision(self, stats):
        """Stats that equal the last sample's count as not sampled again, as those of an idle queue do."""
        if self.last and self.last.by_id.get(stats.id) == stats:
            return self.last.revisions[stats.id]
        return new_revision()

    def save(self, id=None, **typed):
        """Saves a rule as the browser does, and returns its id."""
        self.deck.alerts.save_rule(id, {"queue": "*", **typed}, "ada")
        return id or [*self.deck.store.alerts.rules()][-1]

    @property
    def firing(self):
        return sorted(alert.rule_id for alert in self.deck.store.alerts.open() if alert.fired_at)

    @property
    def news(self):
        return self.deck.store.notifications.events()

    @property
    def announced(self):
        return [each.kind for each in self.news]
