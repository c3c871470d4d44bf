"""A steady trickle of dead letters, and a surge on top of one."""

import re
from random import Random

import pytest

from queues.model.sample import Flow
from queues.monitor.death_pace import follow_pace
from tests.support.job_traffic import POLL, JobTraffic


def paces(rates, seed=0, flow=None, watched=False, step=10):
    """Yields each minute with the pace at its end. `rates` has a rate for each minute."""
    random, pace = Random(seed), None
    for minute, rate in enumerate(rates):
        for second in range(0, 60, step):
            died = sum(random.random() < rate * step / 60 / 50 for _ in range(50))
            pace = follow_pace(pace, died, 60 * minute + second, flow, watched)
        yield minute, pace


def first(found, field):
    return next((minute for minute, pace in found if pace and getattr(pace, field)), None)


@pytest.mark.slow
def test_a_trickle_stops_being_an_alert_and_a_surge_on_top_of_it_is_announced(open_deck):
    jobs = JobTraffic(open_deck("", poll=f"{POLL}s"))
    jobs.run(16, deaths=7)
    assert [each.kind for each in jobs.news] == ["firing", "withdrawn"]
    assert "not seen to recover, but it fails steadily, at about 7" in jobs.headlines[1]
    assert (jobs.health.level, jobs.health.summary[:29]) == ("warning", "It fails steadily, at about 7")
    jobs.restart()
    jobs.run(2, deaths=48)
    assert jobs.firing == ["dead-surge"]
    assert re.search(r"new dead letters rose from 7(\.\d)? to 4\d/min", jobs.headlines[2])
    jobs.run(6, deaths=7)
    assert [each.kind for each in jobs.news] == ["firing", "withdrawn", "firing", "resolved"]


def test_a_surge_is_announced_while_the_first_alert_still_fires(open_deck):
    jobs = JobTraffic(open_deck("", poll=f"{POLL}s"))
    jobs.run(3, deaths=7)
    jobs.run(2, deaths=48)
    assert (jobs.firing, len(jobs.news)) == (["dead-surge", "new-dead"], 2)


@pytest.mark.parametrize("rate", [0.3, 7, 40])
def test_a_random_trickle_becomes_steady_stays_so_and_has_no_surge(rate):
    found = list(paces([rate] * 720, step=30))
    assert first(found, "surge") is None
    assert all(pace.steady_rate for _, pace in found[120:])
    assert found[-1][1].steady_rate == pytest.approx(rate, rel=0.5)


def test_a_surge_that_lasts_is_not_absorbed():
    found = list(paces([7] * 20 + [48] * 180))
    assert first(found, "surge") <= 21
    assert all(pace.surge for _, pace in found[22:])
    assert found[-1][1].surge.before == pytest.approx(7, rel=0.3)


def test_deaths_that_qdeck_saw_begin_are_no_trickle_for_an_hour():
    assert first(paces([7] * 70, watched=True), "steady_rate") >= 60


@pytest.mark.parametrize(("rate", "flow"), [(20, Flow(25, 25)), (200, None)])
def test_much_of_a_queue_dying_is_never_a_trickle(rate, flow):
    assert first(paces([rate] * 70, flow=flow), "steady_rate") is None
    assert first(paces([rate] * 70, flow=Flow(5000, 5000)), "steady_rate")


def test_deaths_after_a_trickle_has_stopped_are_new_again():
    *_, (_, pace) = paces([7] * 20 + [0] * 12 + [7])
    assert (pace.steady_rate, pace.since >= 32 * 60) == (None, True)


def test_the_deaths_of_a_time_with_no_samples_make_no_surge():
    *_, (_, pace) = paces([7] * 20)
    later = follow_pace(pace, 7 * 180, pace.at + 3 * 3600, None, True)
    assert (later.surge, later.steady_rate) == (None, pytest.approx(7, rel=0.05))
