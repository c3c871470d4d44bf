import json
import time
from datetime import UTC, datetime, timedelta, timezone

import pytest

from queues.alerts.engine import judging_recorder
from queues.monitor.sampler import Sampler
from tests.support.operations import MAIL, act

UNKNOWN_END = '[[queue]]\nname = "mail"\n'
SENT = int(time.time()) - 300


@pytest.fixture
def follow(open_deck):
    """Gives a function that reads the real queue at a chosen time, and returns its trend."""

    def start(config=MAIL):
        deck = open_deck(config)
        (client,) = deck.catalog.clients.values()
        recorder = judging_recorder(deck.settings, deck.store, client)

        sampler = Sampler(deck.catalog, client)

        def look(at):
            deck.clock.set(at)
            look.sample = recorder.record(sampler.take())
            return look.sample.queue_stats[0].trend

        look.deck = deck
        return look

    return start


@pytest.mark.parametrize(
    "body",
    [
        {"enqueued_at": SENT},
        {"timestamp": SENT * 1000},
        {"createdAt": datetime.fromtimestamp(SENT, timezone(timedelta(hours=9))).isoformat()},
        {"time": datetime.fromtimestamp(SENT, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")},
    ],
    ids=["seconds", "milliseconds", "offset", "zulu"],
)
def test_age_comes_from_the_time_in_the_oldest_message(r, follow, body):
    r.lpush("mail", json.dumps(body), json.dumps({"ts": SENT + 200}))
    trend = follow()(SENT + 300)
    assert (trend.oldest, trend.oldest_exact) == (300, True)


def test_a_configured_time_field_beats_the_usual_names(r, follow):
    r.lpush("mail", json.dumps({"ts": SENT - 999, "meta": {"born": SENT}}))
    assert follow(MAIL + 'time_field = "meta.born"')(SENT + 300).oldest == 300


@pytest.mark.parametrize("ahead", [5, 7200])
def test_a_producer_whose_clock_is_ahead_gives_no_negative_age(r, follow, ahead):
    r.lpush("mail", json.dumps({"ts": SENT + ahead}))
    assert follow()(SENT).oldest == 0


@pytest.mark.parametrize(
    "body", [b"\xff\xfe", '{"time": 12}', '{"time": "2020-01-01T10:00:00"}', '{"ts": NaN}']
)
def test_without_a_usable_time_the_age_is_how_long_the_head_has_stood(r, follow, body):
    r.lpush("mail", body)
    look = follow()
    look(SENT)
    trend = look(SENT + 40)
    assert (trend.oldest, trend.oldest_exact) == (40, False)


@pytest.mark.parametrize(
    ("config", "push"), [(MAIL, "lpush"), (UNKNOWN_END, "lpush"), (UNKNOWN_END, "rpush")]
)
def test_a_queue_that_is_only_pushed_to_is_stalled(r, follow, config, push):
    look = follow(config)
    for minute in range(6):
        getattr(r, push)("mail", minute)
        trend = look(SENT + minute * 60)
    assert trend.stalled == 300
    assert list(look.sample.firing_alerts[look.sample.queue_stats[0].id]) == ["stalled"]


@pytest.mark.parametrize("config", [MAIL, UNKNOWN_END], ids=["known", "unknown"])
@pytest.mark.parametrize("bodies", [range(20), ["same"] * 20], ids=["distinct", "equal"])
def test_a_queue_that_is_being_worked_off_is_not_stalled(r, follow, config, bodies):
    r.lpush("mail", *bodies)
    look = follow(config)
    for minute in range(7):
        r.rpop("mail")
        assert look(SENT + minute * 60).stalled == 0


def test_there_is_no_rate_until_the_samples_support_one(r, follow):
    look, rates = follow(), []
    for turn in range(20):
        r.lpush("mail", turn, turn)
        rates.append(look(SENT + turn * 2).rate)
    assert rates[:3] == [None] * 3
    assert rates[-1] == pytest.approx(60)


@pytest.mark.parametrize(("action", "state", "left"), [("delete", "waiting", 0), ("requeue", "dead", 1000)])
def test_an_operators_action_is_not_a_trend(r, follow, action, state, left):
    r.lpush("mail", *range(500))
    r.lpush("mail:dead", *range(500))
    look, now = follow(), SENT
    for ago in range(40, 0, -2):
        look(now - ago)
    look.deck.clock.set(now)
    act(look.deck, action, state=state, all=True)
    trends = [look(now + later) for later in range(1, 40, 2)]
    assert {(each.backlog, each.backlog - each.shift, each.rate, each.left_at) for each in trends} == {
        (left, 500, 0, None)
    }


def test_a_sample_in_which_a_queue_cannot_be_counted_loses_nothing_learnt_of_it(r, follow):
    r.lpush("mail", "a", "b")
    look = follow()
    look(SENT)
    r.rpop("mail")
    look(SENT + 2)
    r.rename("mail", "aside")
    r.set("mail", "a string")
    assert look(SENT + 4) is None
    r.rename("aside", "mail")
    assert look(SENT + 6).left_at == SENT + 2
