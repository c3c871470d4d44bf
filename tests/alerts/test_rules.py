from random import Random

import pytest

from queues.alerts.conditions import ConditionState
from queues.alerts.facts import Facts
from queues.alerts.preview import firings
from queues.alerts.rules import GROWING
from queues.model.measures import Point
from queues.model.queue import KeyUse
from queues.monitor.minima import Minima
from queues.monitor.reasons import reason
from queues.store.alerts import Mute
from tests.support import series
from tests.support.recording import Recording

LIMIT = '[[alert]]\nqueue = "mail"\ndepth_above = 100\n'


@pytest.fixture
def watch(open_deck):
    return lambda config="": Recording(open_deck(config, poll="10s"))


def growth_firings(shape, seed, seconds):
    depth = shape(Random(seed))
    levels = ((t, depth(t)) for t in range(0, seconds, 2))
    return list(firings(GROWING, (Point(t, backlog=level, lowest_backlog=level) for t, level in levels), 2))


@pytest.mark.parametrize("shape", series.RISING)
def test_a_sustained_rise_fires_once_within_a_quarter_of_an_hour(shape):
    for seed in range(3):
        (at,) = growth_firings(shape, seed, series.ONSET + series.HOUR)
        assert 300 < at - series.ONSET <= 900


@pytest.mark.parametrize("shape", series.STEADY)
def test_a_backlog_that_does_not_keep_rising_is_not_growing(shape):
    assert [at for seed in range(3) for at in growth_firings(shape, seed, 4 * series.HOUR)] == []


def test_one_jump_is_not_growth_even_where_the_level_creeps_on_both_sides():
    assert growth_firings(lambda _: lambda t: t // 150 + (5000 if t > 1900 else 0), 0, series.HOUR) == []


def test_growth_is_announced_once_across_a_restart_and_recovers_when_it_levels_off(watch):
    queue = watch()
    queue.feed(int, 900)
    assert queue.last.firing_alerts[queue.id]["growing"].text.startswith("growing 60/min")
    queue.restart()
    queue.feed(int, 200)
    assert (queue.firing, queue.announced) == (["growing"], ["firing"])
    queue.feed(1100, 700)
    assert (queue.firing, queue.announced) == ([], ["firing", "resolved"])


def test_a_list_that_is_not_known_to_be_a_queue_alerts_when_it_keeps_growing_and_says_why(watch):
    queue = watch()
    queue.feed(int, 600, use=KeyUse.UNSURE)
    for _ in range(30):
        queue.feed(int, 10, use=KeyUse.UNSURE)
        if queue.firing:
            break
    firing_alert = queue.last.firing_alerts[queue.id]["growing"]
    why = reason(queue.last.by_id[queue.id], queue.last.at, 10)
    (news,) = queue.deck.store.notifications.events()
    (alert,) = queue.deck.store.alerts.open()
    assert firing_alert.about_backlog
    assert why not in firing_alert.text
    assert alert.summary.startswith(f"{why} Growing 60/min for over 10 min")
    assert news.headline == f"mail on default: {alert.summary}"


def test_growth_alerts_on_a_paused_queue(watch):
    queue = watch()
    queue.feed(int, 900, paused=True)
    assert queue.firing == ["growing"]


@pytest.mark.parametrize(
    ("facts", "result"),
    [
        ({}, ConditionState.CLEAR),
        ({"capped": True}, ConditionState.HOLDING),
        ({"backlog_is_lower_bound": True}, ConditionState.UNKNOWN),
    ],
)
def test_a_backlog_that_levels_off_at_a_cap_or_a_bound_has_not_recovered(facts, result):
    minima = Minima.for_growth(600)
    for at in range(0, 1000, 10):
        minima.add(at, 1000)
    assert GROWING.judge(Facts(minima=lambda _: minima, backlog=1000, **facts)) is result


def test_a_rise_that_heavy_traffic_could_give_by_chance_fires_only_once_it_has_lasted():
    def first_firing(flow):
        random = Random(1)
        levels = ((t, max(0, t - 4800) * 2 // 3 + round(random.gauss(500, 30))) for t in range(0, 12_000, 10))
        points = (Point(t, backlog=n, lowest_backlog=n, inflow=flow, outflow=flow) for t, n in levels)
        return next(firings(GROWING, points, 10)) - 4800

    assert first_firing(100) <= 900 < first_firing(30_000) <= 4500


def test_a_restart_does_not_delay_the_detection_of_growth(watch):
    queue = watch()
    queue.feed(int, 500)
    queue.restart()
    queue.feed(int, 300)
    assert queue.firing == ["growing"]


def test_a_depth_that_hovers_around_the_limit_fires_once_and_recovers_once(watch):
    queue, random = watch(LIMIT), Random(1)
    queue.feed(lambda _: random.randint(85, 115), 900)
    assert queue.announced == ["firing"]
    queue.feed(10, 100)
    assert queue.announced == ["firing", "resolved"]


def test_a_rule_with_for_fires_only_after_an_unbroken_wait(watch):
    queue = watch(LIMIT + 'for = "2m"')
    for depth, seconds in ((500, 110), (0, 10), (500, 60)):
        queue.feed(depth, seconds)
    queue.restart()
    queue.feed(500, 60)
    assert queue.announced == []
    queue.feed(500, 10)
    assert queue.announced == ["firing"]


def test_an_outage_fires_its_own_alert_and_resolves_no_other(watch):
    queue = watch(LIMIT)
    queue.feed(500, 10)
    (depth,) = queue.firing
    queue.feed(0, 10)
    queue.outage(400)
    assert (set(queue.firing), queue.announced) == ({depth, "unreachable"}, ["firing", "firing"])
    queue.feed(500, 100)
    assert (queue.firing, queue.announced) == ([depth], ["firing", "firing", "resolved"])


def test_an_outage_does_not_fire_a_pending_alert(watch):
    queue = watch(LIMIT + 'for = "1m"')
    queue.feed(500, 30)
    queue.outage(200)
    assert (queue.firing, queue.announced) == (["unreachable"], ["firing"])


def test_a_muted_alert_shows_but_is_announced_only_when_the_mute_ends(watch):
    queue = watch(LIMIT)
    queue.deck.store.alerts.mute(Mute(queue.client.id + queue.id, queue.now + 100, "tester"))
    queue.feed(500, 100)
    assert (len(queue.firing), queue.announced) == (1, [])
    queue.feed(500, 30)
    assert queue.announced == ["firing"]


def test_reminders_keep_their_interval_across_a_restart(watch):
    queue = watch(LIMIT + 'remind = "2m"')
    queue.feed(500, 100)
    queue.restart()
    queue.feed(500, 200)
    assert queue.announced == ["firing", "reminder", "reminder"]


def test_new_dead_letters_fire_and_old_ones_do_not(watch):
    queue = watch()
    queue.feed(0, 30, dead=400)
    assert queue.firing == []
    queue.feed(0, 30, dead=403)
    assert queue.last.firing_alerts[queue.id]["new-dead"].text == "3 new dead letters"
    queue.feed(0, 700, dead=403)
    assert queue.announced == ["firing", "resolved"]


@pytest.mark.parametrize(
    "depth",
    [lambda t: (t // 300 + 1) * 1000 - 2 * t, lambda t: t // 90],
    ids=["1,000 every 5 minutes, of which 600 are taken", "one every 90 seconds"],
)
def test_a_stepwise_or_slow_rise_fires_once_within_an_hour(depth):
    (at,) = growth_firings(lambda _: depth, 0, 4 * series.HOUR)
    assert at < series.HOUR
