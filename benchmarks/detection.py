"""How soon the built-in growing rule fires on a real rise, and how often it fires without one."""

from collections.abc import Callable, Iterator
from random import Random
from statistics import median

from benchmarks.report import Figure, Section
from queues.alerts.preview import firings
from queues.alerts.rules import BUILT_IN
from queues.model.measures import Point
from tests.support import series

POLL = 2
RISING_SEEDS, STEADY_SEEDS = 30, 10
RULE = next(rule for rule in BUILT_IN if rule.id == "growing")


def run() -> Iterator[Section]:
    yield Section(
        f"Detection delay: median of {RISING_SEEDS} seeds",
        [*map(_delay, [*series.RISING, series.rising_wander])],
    )
    yield Section(
        f"False alarms: {STEADY_SEEDS} seeds of one day",
        [*map(_false_alarms, series.STEADY), _false_alarms(series.small_wandering_plateau, at_most=1)],
    )


def _firings(shape: Callable, seed: int, seconds: int) -> list[int]:
    random = Random(seed)
    # The start varies, so that the series meets the rule's slices at every phase.
    start, depth = random.randrange(series.DAY), shape(random)
    levels = ((start + t, depth(t)) for t in range(0, seconds, POLL))
    each_way = series.FLOW.get(shape)
    points = (
        Point(at, backlog=level, lowest_backlog=level, inflow=each_way, outflow=each_way)
        for at, level in levels
    )
    return [at - start for at in firings(RULE, points, POLL)]


def _delay(shape: Callable) -> Figure:
    runs = [_firings(shape, seed, series.ONSET + series.HOUR) for seed in range(RISING_SEEDS)]
    late = [[(at - series.ONSET) / 60 for at in run if at >= series.ONSET] for run in runs]
    delays = [run[0] if run else float("inf") for run in late]
    extra = sum(map(len, runs)) - sum(map(bool, late))
    note = f"worst {max(delays):.1f} min; {extra} early or repeated"
    return Figure(shape.__name__.replace("_", " "), median(delays), "min", at_most=15, note=note)


def _false_alarms(shape: Callable, at_most: float = 0.5) -> Figure:
    count = sum(len(_firings(shape, seed, series.DAY)) for seed in range(STEADY_SEEDS))
    return Figure(shape.__name__.replace("_", " "), count / STEADY_SEEDS, "/day", at_most=at_most)
