"""Made-up runs of job types, and the alerts that the real detector finds in them."""

from collections import deque
from functools import partial
from math import exp, pi, sin, sqrt
from typing import NamedTuple

from queues.model.run import RunFigures
from queues.monitor.runs.detector import ChangeDetector
from queues.monitor.runs.tallies import Tally

MINUTE, HOUR, DAY = 60, 3600, 86400


class Shape(NamedTuple):
    rate: float
    """Runs a minute."""
    seconds: float = 0.8
    spread: float = 0.5
    """The standard deviation of the log of a run's time."""
    failures: float = 0.02
    second_peak: float = 0
    """The share of runs that take 30 times as long."""
    poison_attempts: int = 0
    """About every two hours, one job fails so many times, 5 seconds apart."""
    attempts: int = 1
    """Every job that fails does so this many times."""
    rhythm: float = 0
    """By this share the rate swings over a day. Failures swing half as much, and run times a third."""
    wander: float = 0.05
    """The standard deviation of the log of what slows all runs of a minute. It lasts for some minutes."""
    burst: tuple[int, int] = (1, 1)
    """It runs for so many minutes in so many."""


STEADY = {
    "ordinary": lambda random: Shape(random.choice([3, 10, 30, 100])),
    "never failing": lambda random: Shape(random.choice([1, 20]), failures=0.0005, spread=0.05),
    "rare": lambda random: Shape(random.choice([0.01, 0.1, 0.5]), spread=1, failures=0.05),
    "bursty": lambda random: Shape(100, wander=0.25, burst=(random.choice([1, 3]), random.choice([30, 240]))),
    "heavy tail": lambda random: Shape(random.choice([2, 20]), spread=random.choice([1.5, 2])),
    "two peaks": lambda random: Shape(random.choice([2, 20]), 0.1, 0.2, 0.02, random.choice([0.05, 0.4])),
    "poison jobs": lambda random: Shape(random.choice([1, 20]), poison_attempts=random.choice([10, 25])),
    "retrying": lambda random: Shape(random.choice([2, 20]), attempts=4, failures=random.choice([0.01, 0.1])),
    "daily rhythm": lambda random: Shape(random.choice([5, 40]), rhythm=0.9),
    "wandering": lambda random: Shape(random.choice([5, 40]), wander=0.2, failures=0.05),
}


def steady_types(random, count):
    names = list(STEADY) * count
    return [(name, STEADY[name](random)) for name in names[:count]]


def alerts(shape, random, seconds, change=None):
    """Yields the time and kind of each change that is found. `change` is a time, and the shape from then."""
    detector, failed, firing = ChangeDetector(1), deque(maxlen=200), set()
    phase, drift, poison, figures, now = random.uniform(0, 2 * pi), 0, [], RunFigures(), 0
    while now < seconds:
        minute = now - now % MINUTE
        # A dashboard looks every few seconds. Once a minute does for a type that is left as it is.
        step = 5 if change and minute + MINUTE > change[0] else MINUTE
        if now == minute:
            figures, drift = RunFigures(), 0.8 * drift + random.gauss(0, 0.6)
        present = change[1] if change and now >= change[0] else shape
        if present.poison_attempts and random.random() < step / (2 * HOUR):
            start = now + random.uniform(0, step)
            poison += [(start + 5 * attempt, start) for attempt in range(present.poison_attempts)]
        now += step
        swing = present.rhythm * sin(phase + 2 * pi * now / DAY)
        if minute // MINUTE % present.burst[1] < present.burst[0]:
            _add_runs(figures, failed, present, random, swing, drift, step, now)
        for _, job in [each for each in poison if each[0] < now]:
            figures.retried += 1
            figures.run_time.add(present.seconds)
            failed.append((now, job))
        poison = [each for each in poison if each[0] >= now]
        if figures.runs:
            detector.add([Tally.of(minute, figures)])
        if detector.recent and now - detector.recent[-1].at <= 2 * MINUTE:
            detector.judge(now, partial(_attempts_per_job, failed), lambda since: 0)
            before, firing = firing, {kind for kind, each in detector.changes.items() if each.until is None}
            yield from ((now, kind) for kind in firing - before)


def _add_runs(figures, failed, shape, random, swing, drift, step, now):
    usual = shape.seconds * (1 + swing / 3) * exp(shape.wander * drift)
    failures = shape.failures * (1 + swing / 2) * exp(shape.wander * drift)
    for _ in range(_poisson(random, shape.rate * (1 + swing) * step / MINUTE)):
        seconds = usual * exp(random.gauss(0, shape.spread))
        if shape.second_peak and random.random() < shape.second_peak:
            seconds *= 30
        if random.random() < failures:
            figures.failed, figures.retried = figures.failed + 1, figures.retried + shape.attempts - 1
            figures.run_time.add(seconds, shape.attempts)
            failed.extend([(now, random.random())] * shape.attempts)
        else:
            figures.succeeded += 1
            figures.run_time.add(seconds)


def _poisson(random, mean):
    if mean > 30:
        return max(0, round(random.gauss(mean, sqrt(mean))))
    count, left = 0, mean - random.expovariate(1)
    while left > 0:
        count, left = count + 1, left - random.expovariate(1)
    return count


def _attempts_per_job(failed, since):
    jobs = [job for at, job in failed if at > since]
    return len(jobs) / len(set(jobs)) if jobs else None
