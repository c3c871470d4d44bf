"""Running a rule over stored history: the preview of a rule, and `qdeck check`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

from queues.alerts.rules import Facts, Rule, Verdict
from queues.alerts.state import AlertState, advance
from queues.catalog.catalog import Catalog
from queues.config.alerts import AlertConfig
from queues.model.sample import Point
from queues.monitor.history import History
from queues.monitor.overview import Overview
from queues.monitor.trend import Floors
from queues.store.alerts import Phase
from queues.store.history import DAY, HOUR, TIERS, step_for

WEEK = 7 * DAY
MOST_QUEUES = 10


@dataclass(frozen=True)
class Preview:
    matching: int
    replayed: int
    seconds: float
    """How far back the history reaches."""
    firings: list[tuple[float, str]]
    """When, and for which queue; newest first."""


def verdicts(rule: Rule, points: Iterable[Point]) -> Iterator[tuple[int, Verdict]]:
    floors = Floors.for_growth((rule.config and rule.config.growing_for) or 1)
    for point in points:
        if point.floor is not None:
            floors.add(point.at, point.floor)
        yield (
            point.at,
            rule.judge(Facts(point.backlog, point.dead, point.oldest or 0, point.stalled, lambda _: floors)),
        )


def firings(rule: Rule, points: Iterable[Point], poll: float) -> Iterator[int]:
    state: AlertState | None = None
    for at, verdict in verdicts(rule, points):
        was_firing = state is not None and state.phase is Phase.FIRING
        state = advance(state, verdict, at, rule.wait, poll)
        if state and state.phase is Phase.FIRING and not was_firing:
            yield at


def preview(
    config: AlertConfig, catalog: Catalog, overview: Overview, history: History, now: float
) -> Preview:
    matching = [each for each in overview.readings if config.names(each.server, each.name)]
    deepest = sorted(matching, key=lambda each: -sum(each.counts.values()))[:MOST_QUEUES]
    rule, first = Rule("", config), now
    found: list[tuple[float, str]] = []
    for reading in deepest:
        points = _last_week(history, catalog.clients[reading.server].id, reading.id, now)
        if config.growing_for:
            # Growth cannot be judged on steps that are longer than a segment of its window.
            reach = max((kept for step, kept in TIERS.items() if 4 * step <= config.growing_for), default=0)
            points = [point for point in points if point.at >= now - reach]
        first = min(first, points[0].at if points else now)
        found += [(float(at), reading.name) for at in firings(rule, points, catalog.settings.poll)]
    return Preview(len(matching), len(deepest), now - first, sorted(found, reverse=True))


def _last_week(history: History, server_id: str, queue_id: str, now: float) -> list[Point]:
    """The finest points there are. Tiers meet on a boundary of the coarser, so no moment is left out."""
    points = history.past(server_id, queue_id, WEEK, now)
    for coarser, seconds in pairwise((WEEK, DAY, HOUR)):
        step = step_for(coarser)
        seam = ceil((now - seconds) / step) * step
        finer = history.past(server_id, queue_id, seconds, now)
        points = [each for each in points if each.at < seam] + [each for each in finer if each.at >= seam]
    return points
