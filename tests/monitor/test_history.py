import pytest

from queues.alerts.preview import preview
from queues.config.alerts import AlertConfig
from queues.monitor.overview import Overview
from queues.store.history import DAY, HOUR, TIERS
from queues.store.tables import history
from tests.support.recording import Recording


@pytest.fixture
def queue(open_deck):
    return Recording(open_deck(""))


def gaps(chart):
    return [point.at for point in chart.points if point.backlog is None]


def previewed(queue):
    queue.recorder.flush()
    rule, overview = AlertConfig(queue="ma*", depth_above=100), Overview({queue.client.name: queue.last})
    return preview(rule, queue.deck.catalog, overview, queue.recorder.history, queue.now)


def test_a_spike_of_one_sample_survives_at_every_resolution(queue):
    queue.feed(lambda t: 9000 if t == 34 else 5, 80)
    for seconds in TIERS.values():
        points = queue.chart(seconds).points
        assert (max(each.backlog for each in points), min(each.lowest_backlog for each in points)) == (
            9000,
            5,
        )


def test_an_outage_is_a_gap_and_not_a_zero(queue):
    queue.feed(7, 60)
    queue.outage(120)
    queue.feed(7, 30)
    for seconds in (HOUR, DAY):
        chart = queue.chart(seconds)
        assert gaps(chart) == [queue.start + 60]
        assert {point.backlog for point in chart.points} == {7, None}


@pytest.mark.parametrize("poll", [2, 7, 10, 25, 60, 90])
def test_steady_sampling_leaves_no_gap(open_deck, poll):
    queue = Recording(open_deck("", poll=f"{poll}s"))
    for _ in range(20):
        queue.feed(7, poll)
        assert gaps(queue.chart(HOUR)) == gaps(queue.chart(DAY)) == []


def test_a_sparkline_breaks_at_an_outage_and_not_at_the_turn_of_a_minute(queue):
    def line():
        [values] = queue.recorder.history.sparklines(
            queue.client.id, queue.last.queue_stats, queue.now
        ).values()
        return values[values.index(7) :]

    for _ in range(30):
        queue.feed(7, 4)
        assert None not in line()
    queue.outage(180)
    queue.feed(7, 4)
    assert line() == [7, 7, None, None, None, 7, 7]


def test_each_resolution_drops_its_points_as_they_age(queue):
    queue.feed(7, 20)
    for age, steps in (
        (2 * HOUR, {60, 300, HOUR}),
        (2 * DAY, {300, HOUR}),
        (8 * DAY, {HOUR}),
        (31 * DAY, set()),
    ):
        queue.clock.set(queue.start + age)
        queue.feed(7, 20)
        old = queue.deck.store.database.rows(history.select().where(history.c.at == queue.start))
        assert {row.step for row in old} == steps


def test_history_survives_a_restart_in_the_middle_of_a_step(queue, open_deck):
    queue.feed(900, 14)
    queue.recorder.flush()
    later = Recording(open_deck(""))
    later.clock.set(queue.start + 14)
    later.feed(5, 20)
    assert [point.backlog for point in later.chart(HOUR).points] == [900, 900, 5, 5]


def test_the_preview_counts_each_firing_of_the_last_week_once(queue):
    for day in (0, 3, 6):
        queue.clock.set(queue.start + day * DAY)
        queue.feed(500, 20)
        for _ in range(3):
            queue.clock.advance(300)
            queue.feed(0, 2)
    assert previewed(queue).firings == [(queue.start + day * DAY, "mail") for day in (6, 3, 0)]


@pytest.mark.parametrize("age", [HOUR + 100, DAY + 100])
def test_the_preview_sees_a_spike_where_two_resolutions_meet(queue, age):
    queue.feed(lambda t: 500 if t == 0 else 0, 130)
    queue.clock.set(queue.start + age)
    queue.feed(0, 2)
    assert len(previewed(queue).firings) == 1
