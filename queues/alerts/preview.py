"""Running a rule over stored history: the preview of a rule, and `qdeck check`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

from queues.alerts.conditions import WINDOWS, ConditionState
from queues.alerts.facts import Facts
from queues.alerts.rules import Rule
from queues.alerts.state import AlertState, advance
from queues.catalog.catalog import Catalog
from queues.config.alerts import AlertConfig
from queues.model.measures import Point
from queues.model.queue import KeyUse
from queues.model.sample import QueueStats
from queues.monitor.history import History
from queues.monitor.history_writer import point_of
from queues.monitor.minima import Minima
from queues.monitor.overview import Overview
from queues.store.alerts import AlertPhase
from queues.store.history import DAY, HOUR, TIERS, step_for

WEEK = 7 * DAY
MOST_QUEUES = 10
LEAST_HISTORY = 60
"""Seconds of history, beyond the rule's own times, that it takes to say that a rule would not have fired."""


@dataclass(frozen=True)
class RulePreview:
    rule: Rule
    matching: int
    replayed: int
    untold: int
    """How many of the replayed queues have too little history to tell."""
    seconds: float
    """The most history of one queue on which the rule could be judged."""
    firings: list[tuple[float, str]]
    """The time and the queue's name of each firing, newest first."""
    noun: str = "queue"
    """What `matching` counts."""


def replay(rule: Rule, points: Iterable[Point]) -> Iterator[tuple[int, ConditionState]]:
    windows = [rule.window * times for times in WINDOWS] if rule.window else []
    minima = {window: Minima.for_growth(window) for window in windows}
    for point in points:
        if point.lowest_backlog is not None:
            for each in minima.values():
                each.add(point.at, point.lowest_backlog)
        yield point.at, rule.judge(Facts.of_point(point, minima.__getitem__))


def firings(rule: Rule, points: Iterable[Point], poll: float) -> Iterator[int]:
    return firing_times(replay(rule, points), rule.wait, poll)


def preview(
    config: AlertConfig, catalog: Catalog, overview: Overview, history: History, now: float
) -> RulePreview:
    rule, poll = Rule("", config), catalog.settings.poll
    matching = [
        each
        for each in overview.queue_stats
        if each.use is not KeyUse.OTHER and config.names(each.server, each.name, each.family)
    ]
    likeliest = sorted(matching, key=lambda each: _likelihood(rule, each), reverse=True)
    replayed = likeliest[:MOST_QUEUES] if rule.topics else []
    found: list[tuple[float, str]] = []
    untold, longest = 0, 0.0
    for stats in replayed:
        points = _last_week(history, catalog.clients[stats.server].id, stats.id, now)
        if not overview.samples[stats.server].error:
            points.append(point_of(stats, ceil(now)))
        judged = list(replay(rule, _usable_points(rule, stats, points, now)))
        times = list(firing_times(judged, rule.wait, poll))
        found += [(min(at, now), stats.name) for at in times]
        seconds = _known_seconds(judged, poll)
        if times or seconds >= rule.wait + rule.warm_up + LEAST_HISTORY:
            longest = max(longest, seconds)
        else:
            untold += 1
    return RulePreview(rule, len(matching), len(replayed), untold, longest, sorted(found, reverse=True))


def _likelihood(rule: Rule, stats: QueueStats) -> tuple[bool, float, int]:
    if not rule.conditions:
        return False, 0, 0
    return rule.is_measured(stats), rule.extent(stats), sum(stats.counts.values())


def _usable_points(rule: Rule, stats: QueueStats, points: list[Point], now: float) -> list[Point]:
    if stats.paused and rule.rests_while_paused:
        # History does not say since when.
        return []
    if rule.window:
        # Growth cannot be judged on steps that are longer than a segment of its window.
        reach = max((kept for step, kept in TIERS.items() if 4 * step <= rule.window), default=0)
        return [point for point in points if point.at >= now - reach]
    return points


def _known_seconds(judged: list[tuple[int, ConditionState]], poll: float) -> float:
    longest_step = max(step_for(WEEK), 2 * poll)
    steps = (
        end - start for (start, result), (end, _) in pairwise(judged) if result is not ConditionState.UNKNOWN
    )
    return sum(step for step in steps if step <= longest_step)


def firing_times(judged: Iterable[tuple[int, ConditionState]], wait: float, poll: float) -> Iterator[int]:
    state: AlertState | None = None
    for at, result in judged:
        was_firing = state is not None and state.phase is AlertPhase.FIRING
        state = advance(state, result, at, wait, poll)
        if state and state.phase is AlertPhase.FIRING and not was_firing:
            yield at


def _last_week(history: History, server_id: str, queue_id: str, now: float) -> list[Point]:
    """Returns the finest points of the last week. Tiers meet on a step of the coarser, so there is no gap."""
    points = history.past(server_id, queue_id, WEEK, now)
    for coarser, seconds in pairwise((WEEK, DAY, HOUR)):
        step = step_for(coarser)
        seam = ceil((now - seconds) / step) * step
        finer = history.past(server_id, queue_id, seconds, now)
        points = [each for each in points if each.at < seam] + [each for each in finer if each.at >= seam]
    return points
