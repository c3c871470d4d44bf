"""Running a rule over stored history: the preview of a rule, and `qdeck check`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from queues.catalog import Catalog
from queues.config.alerting import AlertConfig
from queues.model import Point
from queues.monitor.alerts.course import Course, advance
from queues.monitor.alerts.rules import Facts, Rule, Verdict
from queues.monitor.history import History
from queues.monitor.overview import Overview
from queues.monitor.trend import Floors
from queues.store.alerts import Phase
from queues.store.history import DAY, HOUR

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


def preview(
    config: AlertConfig, catalog: Catalog, overview: Overview, history: History, now: float
) -> Preview:
    matching = [each for each in overview.readings if config.names(each.server, each.name)]
    deepest = sorted(matching, key=lambda each: -sum(each.counts.values()))[:MOST_QUEUES]
    rule, firings, first = Rule("", config), [], now
    for reading in deepest:
        points: list[Point] = []
        for seconds in (WEEK, DAY, HOUR):
            finer = history.past(catalog.links[reading.server].id, reading.id, seconds, now)
            points = [point for point in points if not finer or point.at < finer[0].at - 300] + finer
        first = min(first, points[0].at if points else now)
        course: Course | None = None
        for at, verdict in verdicts(rule, points):
            was_firing = course is not None and course.phase is Phase.FIRING
            course = advance(course, verdict, at, rule.wait, catalog.settings.poll)
            if course and course.phase is Phase.FIRING and not was_firing:
                firings.append((float(at), reading.name))
    return Preview(len(matching), len(deepest), now - first, sorted(firings, reverse=True))
