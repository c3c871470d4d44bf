"""Running a rule on job types over the stored figures of the last day."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

from queues import phrases
from queues.alerts.conditions import ConditionState
from queues.alerts.facts import Facts, TypeFacts
from queues.alerts.preview import LEAST_HISTORY, RulePreview, firing_times
from queues.alerts.rules import Rule
from queues.alerts.type_conditions import RunLimit
from queues.catalog.catalog import Catalog
from queues.config.alerts import AlertConfig
from queues.model.run import NO_QUEUE, JobType, RunFigures
from queues.monitor.minima import Minima
from queues.monitor.overview import Overview
from queues.monitor.runs.latest import latest_runs
from queues.store import Store
from queues.store.history import DAY
from queues.store.run_figures import MINUTE

MOST_RANKED, MOST_REPLAYED = 100, 5
"""The types that ran last are ranked by their figures of the day, and the worst are replayed."""


def preview_types(config: AlertConfig, catalog: Catalog, overview: Overview, store: Store) -> RulePreview:
    rule, now = Rule("", config), store.clock.now()
    matching = list(_matching(config, catalog, overview, store))
    limits = [each for each in rule.conditions if isinstance(each, RunLimit)]
    replayed = _likeliest(matching, limits[0], store, now) if limits else []
    found: list[tuple[float, str]] = []
    untold, longest = 0, 0.0
    for job_type in replayed:
        # Conditions on the queue are not replayed with a type, and may have held whenever its limits did.
        judged = list(_replay(rule, job_type, store, now)) if rule.only_of_limits else []
        times = list(firing_times(judged, rule.wait, catalog.settings.poll))
        name = phrases.job_type(job_type.name) + (f" on {job_type.queue}" if job_type.queue else "")
        found += [(min(at, now), name) for at in times]
        known = [at for at, result in judged if result is not ConditionState.UNKNOWN]
        seconds = known[-1] - known[0] if known else 0
        if times or seconds >= rule.wait + LEAST_HISTORY:
            longest = max(longest, seconds, MINUTE)
        else:
            untold += 1
    firings = sorted(found, reverse=True)
    return RulePreview(rule, len(matching), len(replayed), untold, longest, firings, noun="job type")


def _matching(config: AlertConfig, catalog: Catalog, overview: Overview, store: Store) -> Iterator[JobType]:
    for server, client in catalog.clients.items():
        sample, by_layout = overview.samples[server], {}
        for job_type in store.run_figures.types([client.id]):
            if job_type.queue_id != NO_QUEUE:
                stats = sample.by_id.get(job_type.queue_id)
                covered = stats is not None and config.covers([stats])
            else:
                if job_type.layout not in by_layout:
                    by_layout[job_type.layout] = config.covers(sample.of_layout(job_type.layout))
                covered = by_layout[job_type.layout]
            if covered and config.names_type(job_type.name):
                yield job_type


def _likeliest(types: Sequence[JobType], limit: RunLimit, store: Store, now: float) -> list[JobType]:
    recent = sorted(types, key=lambda each: each.last_at)[-MOST_RANKED:]
    totals = store.run_figures.totals([each.id for each in recent], now - DAY)
    figures = {each.id: limit.figure(totals.get(each.id, RunFigures())) for each in recent}
    ranked = sorted(recent, key=lambda each: (figures[each.id] is not None, figures[each.id] or 0))
    return ranked[-MOST_REPLAYED:]


def _replay(rule: Rule, job_type: JobType, store: Store, now: float) -> Iterator[tuple[int, ConditionState]]:
    """A result holds until the type runs again."""
    minutes = store.run_figures.series([job_type.id], MINUTE, now - DAY, now)[job_type.id]
    of_layout = store.run_sources.gaps(job_type.server_id, now - DAY, now).get(job_type.layout, [])
    gaps = [each for each in of_layout if each.queue_id in (NO_QUEUE, job_type.queue_id)]
    facts, result = Facts(minima=Minima.for_growth), ConditionState.UNKNOWN
    for at in range(min(minutes, default=int(now)), int(now), MINUTE):
        if at in minutes:
            runs = TypeFacts(job_type.name, is_known=True, latest=latest_runs(minutes, at, gaps, inf))
            result = rule.judge(replace(facts, runs=runs))
        yield at + MINUTE, result
