"""Steady runs of some job types and the samples of their queues, through the real store and recorder."""

from dataclasses import replace
from itertools import count
from typing import NamedTuple

from queues.alerts.engine import judging_recorder
from queues.model.keys import digest
from queues.model.queue import State
from queues.model.run import NO_QUEUE, Run, RunBatch, RunCount, RunCoverage, RunFigures, RunGap, RunOutcome
from queues.model.sample import Delta, QueueStats, Sample
from queues.monitor.health import health
from queues.monitor.runs.writer import RunWriter

POLL = 10


class Jobs(NamedTuple):
    """One type's traffic. Its rates are for a minute."""

    name: str
    rate: float = 60
    seconds: float = 0.8
    failures: float = 0
    queue: str | None = "mail"
    wait: float = 0.1
    arrivals: float | None = None
    """If there are more of these than runs, the queue backs up."""
    one_job: bool = False
    """All its failures are those of one job."""


def _id(name):
    return NO_QUEUE if name is None else digest(name.encode())


class JobTraffic:
    def __init__(self, deck, queues=("mail",), family=None, arrivals=True):
        self.deck, self.clock, self._family = deck, deck.clock, family
        (self.client,) = deck.catalog.clients.values()
        self.clock.set(self.clock.now() // 3600 * 3600)
        self._backlogs, self._dead = dict.fromkeys(queues, 0), 0
        self._coverage, self._owed, self._ids = RunCoverage(arrivals=arrivals), {}, count()
        self._writer = RunWriter(deck.settings, deck.store, self.client.id, deck.catalog.mask)
        self.recorder = judging_recorder(deck.settings, deck.store, self.client)
        self._store(RunBatch())

    def restart(self):
        self.recorder.flush()
        self.recorder = judging_recorder(self.deck.settings, self.deck.store, self.client)

    def run(self, minutes, *types, gap=False, deaths=0, sampled=True):
        for _ in range(round(minutes * 60 / POLL)):
            self.clock.advance(POLL)
            now, batch, moved = self.clock.now(), RunBatch(), {name: [0, 0] for name in self._backlogs}
            for jobs in types:
                arrived, left = self._play(jobs, batch, now)
                if jobs.queue:
                    moved[jobs.queue] = [moved[jobs.queue][0] + arrived, moved[jobs.queue][1] + left]
            if gap:
                batch.gaps.append(RunGap(NO_QUEUE, now - POLL, now))
            self._store(batch)
            self._dead += self._whole("deaths", deaths * POLL / 60)
            if sampled:
                self.sample = Sample(now, now, tuple(self._stats(name, *moved[name]) for name in moved))
                self.last = self.recorder.record(self.sample)

    def _whole(self, what, more):
        whole, self._owed[what] = divmod(self._owed.get(what, 1e-6) + more, 1)
        return int(whole)

    def _play(self, jobs, batch, now):
        key, queue_id = (jobs.queue, jobs.name), _id(jobs.queue)
        runs = self._whole(("runs", key), jobs.rate * POLL / 60)
        for _ in range(runs):
            failed = self._whole(("failures", key), jobs.failures)
            outcome = RunOutcome.FAILED if failed else RunOutcome.SUCCEEDED
            id = str(next(self._ids))
            if failed and jobs.one_job:
                id, outcome = "poison", RunOutcome.RETRIED
            batch.runs.append(Run(queue_id, jobs.name, id, outcome, now - 1, jobs.seconds, jobs.wait))
        arrived = runs if jobs.arrivals is None else self._whole(("new", key), jobs.arrivals * POLL / 60)
        if arrived and self._coverage.arrivals:
            batch.counts.append(RunCount(queue_id, jobs.name, now - 1, RunFigures(arrived=arrived)))
        return arrived, runs

    def _store(self, batch):
        names = {_id(name): name for name in self._backlogs}
        batch.coverage = dict.fromkeys(names, self._coverage)
        self._writer.add("plain", batch, names, self.clock.now())
        assert self._writer.save(self.clock.now())

    def _stats(self, name, arrived, left):
        """Nothing is seen to pass through a queue that is empty at both polls."""
        before = self._backlogs[name]
        backlog = self._backlogs[name] = before + arrived - left
        delta = Delta(POLL, arrived, left, taken=left > 0) if before else Delta.at_least(POLL, backlog)
        counts = {State.WAITING: backlog, State.DEAD: self._dead}
        stats = QueueStats(self.client.name, "plain", name, _id(name), counts=counts, family=self._family)
        return replace(stats, backlog=backlog, delta=delta)

    @property
    def stats(self):
        return self.last.queue_stats[0]

    @property
    def health(self):
        return health(self.stats, self.last, POLL)

    @property
    def news(self):
        return self.deck.store.notifications.events()

    @property
    def headlines(self):
        return [f"{each.kind}: {each.headline}" for each in self.news]

    @property
    def firing(self):
        return sorted(alert.rule_id for alert in self.deck.store.alerts.open() if alert.fired_at)
