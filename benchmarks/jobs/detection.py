"""How soon `failing` and `slow` name a type that has changed, and how often they name one that has not."""

from collections.abc import Iterator
from math import inf
from random import Random
from statistics import median

from benchmarks.report import Figure, Section
from queues.model.sample import ChangeKind
from tests.support.job_series import DAY, HOUR, MINUTE, STEADY, Shape, alerts, steady_types

SEEDS, WEEK_SEED = range(1000, 1020), 1000
"""The detector's constants were chosen on seeds under 100."""
TO_NOTICE = 15
"""Seconds from a run's end to a notice, at the default poll: recording, reading, sampling and grouping."""
GIVE_UP_AFTER = 20 * MINUTE
RATES = (5, 10, 20, 60, 600)
PROMISED_FROM = {ChangeKind.SLOW: 5, ChangeKind.FAILING: 20}
"""Runs a minute. With fewer, five minutes do not hold the evidence."""


def run() -> Iterator[Section]:
    for kind, title in ((ChangeKind.SLOW, "5 times slower"), (ChangeKind.FAILING, "from 2% to 30% failures")):
        figures = [_delay(f"{rate} runs a minute", kind, Shape(rate), HOUR) for rate in RATES]
        figures += [
            _delay("60 a minute, 3 minutes of past", kind, Shape(60), 3 * MINUTE),
            _delay("60 a minute, heavy tail", kind, Shape(60, spread=1.5), HOUR),
            _delay("60 a minute, two peaks", kind, Shape(60, second_peak=0.3), HOUR),
            _delay("60 a minute, poison jobs", kind, Shape(60, poison_attempts=10), HOUR),
        ]
        if kind is ChangeKind.SLOW:
            figures.append(_delay("20 a minute, falling to 4", kind, Shape(20), HOUR, pace=0.2))
        yield Section(f"Time to notice, {title}: median of {len(SEEDS)} seeds", figures)
    yield Section("False alerts", [false_alerts(WEEK_SEED)])


def false_alerts(seed: int) -> Figure:
    found = [
        f"{name}: {kind}"
        for number, (name, shape) in enumerate(steady_types(Random(seed), 50))
        for _, kind in alerts(shape, Random(seed * 100 + number), 7 * DAY)
    ]
    note = ", ".join(found) or f"{len(STEADY)} shapes"
    return Figure("a week of 50 steady types", len(found), "alerts", at_most=1, note=note)


def _delay(name: str, kind: ChangeKind, shape: Shape, past: int, pace: float = 1) -> Figure:
    changed = shape._replace(failures=0.3)
    if kind is ChangeKind.SLOW:
        changed = shape._replace(seconds=5 * shape.seconds, rate=pace * shape.rate)
    delays = []
    for seed in SEEDS:
        random = Random(seed)
        onset = past + random.uniform(0, MINUTE)
        found = alerts(shape, random, onset + GIVE_UP_AFTER, (onset, changed))
        at = next((at for at, which in found if which is kind and at >= onset), inf)
        delays.append((at - onset + TO_NOTICE) / MINUTE)
    note = f"worst {max(delays):.1f} min; {sum(each <= 5 for each in delays)} of {len(delays)} within 5"
    target = 5 if shape.rate >= PROMISED_FROM[kind] else None
    return Figure(name, median(delays), "min", at_most=target, note=note)
