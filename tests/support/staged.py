"""A dashboard that shows readings which the test has made, in place of its own samples."""

import time
from dataclasses import replace

from queues.model.sample import Deaths, FiringAlert, Flow, Sample, Trend
from tests.support import series
from tests.support.processes import eventually

SELDOM = "1h"
"""A poll at which the dashboard samples only as it starts."""


def flowing(name, depth, inflow=0, outflow=0, bound=False, dead_rate=None, **more):
    trend = Trend(depth, rate=0, flow=Flow(inflow, outflow, bound))
    return replace(series.stats(depth, name=name), trend=trend, deaths=Deaths(rate=dead_rate), **more)


def tenants(many):
    return [flowing(f"jobs:tenant:{at}", at, 10, 10, family="jobs:tenant:*") for at in range(1, many + 1)]


def sample_of(queue_stats, firing=(), **more):
    """An alert fires for each queue that `firing` names."""
    now = time.time()
    firing_alerts = {
        each.id: {"depth": FiringAlert("too deep", now)} for each in queue_stats if each.name in firing
    }
    return Sample(now, now, tuple(queue_stats), firing_alerts=firing_alerts, **more)


def stage(deck, queue_stats, firing=(), **more):
    (client,) = deck.catalog.clients.values()
    eventually(lambda: deck.store.samples.whole(client.id))
    deck.store.samples.save(client.id, sample_of(queue_stats, firing, **more))
