"""The detector of changes in a job type, on made-up runs."""

from random import Random

import pytest

from queues.model.run import RunFigures
from queues.monitor.runs.detector import ChangeDetector
from queues.monitor.runs.tallies import Tally
from tests.support.job_series import DAY, HOUR, MINUTE, STEADY, Shape, alerts

CHANGES = {"slow": {"seconds": 4}, "failing": {"failures": 0.3}}


@pytest.mark.parametrize("kind", CHANGES)
@pytest.mark.parametrize(
    ("shape", "past"),
    [(Shape(20), HOUR), (Shape(120), 1.5 * MINUTE), (Shape(60, second_peak=0.3), 10 * MINUTE)],
    ids=["slow pace", "just started", "two peaks"],
)
def test_a_change_is_found_within_five_minutes_and_only_once_in_an_hour(kind, shape, past):
    for seed in range(2):
        ((at, found),) = alerts(shape, Random(seed), past + HOUR, (past, shape._replace(**CHANGES[kind])))
        assert (found, past < at < past + 4.5 * MINUTE) == (kind, True)


def test_a_type_that_runs_once_an_hour_is_compared_with_its_earlier_batches():
    shape, onset = Shape(100, wander=0.2, burst=(1, 60)), 12 * HOUR - MINUTE
    ((at, kind),) = alerts(shape, Random(0), 13 * HOUR, (onset, shape._replace(seconds=4)))
    assert (kind, at < onset + 5 * MINUTE) == ("slow", True)


@pytest.mark.slow
@pytest.mark.parametrize("name", STEADY)
def test_a_steady_type_has_no_change_in_a_day_and_a_gross_one_is_then_found(name):
    random = Random(0)
    shape = STEADY[name](random)
    broken = shape._replace(rate=60, failures=1, burst=(1, 1))
    found = list(alerts(shape, random, DAY + 5 * MINUTE, (DAY, broken)))
    assert found and all(at > DAY for at, _ in found)


@pytest.mark.parametrize(("seconds_after", "expected"), [(0.1, []), (5, ["slow"])])
def test_the_end_of_a_short_outage_is_no_slowdown_but_a_real_one_after_it_is(seconds_after, expected):
    detector = ChangeDetector(1)
    for minute, (succeeded, failed, seconds) in enumerate([(40, 26, 0.1), *[(40, 0, seconds_after)] * 4]):
        figures = RunFigures(succeeded=succeeded, failed=failed)
        figures.run_time.add(seconds, succeeded)
        if failed:
            figures.run_time.add(0.001, failed)
        detector.add([Tally.of(60 * minute, figures)])
        detector.judge(60 * minute + 60, lambda since: 1, lambda since: 0)
    assert list(detector.changes) == expected
