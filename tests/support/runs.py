"""Runs for tests: writing them as a source would, and reading back what a deck has recorded."""

from collections import Counter

from queues.model.run import Run, RunBatch, RunCoverage, RunFigures, RunOutcome
from queues.monitor.runs.writer import RunWriter
from queues.store.runs import RunQuery


def run_of(queue, type, at, outcome="succeeded", id="1", **more):
    return Run(queue.id, type, id, RunOutcome(outcome), at, **more)


def record(deck, queue, runs=(), **more):
    """Stores a batch for a queue. No running deck may have a source of its own on that server."""
    client, now = deck.catalog.clients[queue.server], deck.clock.now()
    writer = RunWriter(deck.settings, deck.store, client.id, deck.catalog.mask)
    batch = RunBatch(list(runs), **{"coverage": {queue.id: RunCoverage()}} | more)
    writer.add(queue.layout, batch, {queue.id: queue.name}, now)
    assert writer.save(now)


def job_types(deck):
    return deck.store.run_figures.types([client.id for client in deck.catalog.clients.values()])


def figures(deck):
    """All that is recorded, by queue name and type."""
    types = job_types(deck)
    totals = deck.store.run_figures.all_time([each.id for each in types])
    return {(each.queue, each.name): totals[each.id] for each in types}


def total(deck):
    return RunFigures.total(figures(deck).values())


def stored_runs(deck, limit=1000, **asked):
    return deck.store.runs.latest(RunQuery([each.id for each in job_types(deck)], **asked), limit)


def gaps(deck):
    found = (deck.store.run_sources.gaps(client.id, 0, 2**40) for client in deck.catalog.clients.values())
    return [gap for by_layout in found for gaps in by_layout.values() for gap in gaps]


def counted(deck):
    """The recorded runs by type and outcome."""
    counts = Counter()
    for (_, name), each in figures(deck).items():
        counts.update({(name, outcome.value): getattr(each, outcome) for outcome in RunOutcome})
    return +counts
