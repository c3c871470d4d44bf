"""What runs add to a queue's flow, its health and the reason for its backlog."""

import re

import pytest

from queues.model.sample import Flow
from tests.support.job_traffic import POLL, Jobs, JobTraffic

PDF, MAIL = Jobs("render_pdf", 240), Jobs("send", 60, seconds=0.05)


@pytest.fixture
def traffic(open_deck):
    return lambda **more: JobTraffic(open_deck("", poll=f"{POLL}s"), **more)


def test_a_queue_that_is_empty_at_each_poll_gets_its_rates_and_health_from_its_runs(traffic):
    jobs = traffic()
    jobs.run(1)
    assert (jobs.stats.trend.flow.unseen, jobs.health.summary) == (True, "Empty")
    jobs.run(2, PDF, MAIL)
    assert (jobs.stats.trend.flow, jobs.health.summary) == (Flow(300, 300), "Healthy")
    point = jobs.recorder.history.past(jobs.client.id, jobs.stats.id, 60, jobs.last.at)[-1]
    assert (point.outflow, point.flow_bound) == (pytest.approx(300, rel=0.1), 0)
    jobs.run(2.5)
    assert (jobs.stats.trend.flow.unseen, jobs.health.summary) == (True, "Empty")


@pytest.mark.parametrize(("more", "gap"), [([], True), ([MAIL._replace(queue=None)], False)])
def test_the_rates_stay_lower_bounds_with_a_gap_or_with_runs_whose_queue_is_not_known(traffic, more, gap):
    jobs = traffic()
    jobs.run(1, PDF, *more, gap=gap)
    assert jobs.stats.trend.flow == Flow(240, 240, lower_bound=True)


def reason_after(jobs, *types):
    jobs.run(6, PDF, MAIL)
    jobs.run(4, *types)
    return re.sub(r" (at|since) \d\d:\d\d \S*[A-Z0-9]", "", jobs.health.summary)


def test_the_reason_names_the_type_that_has_become_slow(traffic):
    jobs = traffic()
    reason = reason_after(jobs, PDF._replace(rate=24, seconds=9, arrivals=240), MAIL)
    assert reason.startswith(
        "Out fell by three quarters, from 300 to 84/min: `render_pdf` now takes 9 s, was 0.8 s. In is"
    )
    assert (jobs.firing, reason.count("render_pdf")) == (["slow@render_pdf"], 1)
    jobs.restart()
    jobs.run(1, PDF._replace(rate=24, seconds=9, arrivals=240), MAIL)
    assert "`render_pdf` now takes 9 s, was 0.8 s" in jobs.health.summary


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arrivals", "types", "expected"),
    [
        (True, [PDF, MAIL._replace(arrivals=660)], "900/min: `send` now arrives at 660/min, was 60. Out is"),
        (
            False,
            [PDF._replace(rate=60, arrivals=240), MAIL._replace(rate=240, arrivals=660)],
            "900/min: `send` is now 80% of the runs, was 20%. Out is",
        ),
        (False, [PDF, MAIL._replace(arrivals=660)], "900/min; out is steady"),
    ],
)
def test_the_reason_says_as_much_of_the_type_that_surged_as_is_known(traffic, arrivals, types, expected):
    assert reason_after(traffic(arrivals=arrivals), *types).startswith(f"In rose from 300 to {expected}")
