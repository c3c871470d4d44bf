"""A sorted set that is folded away for its looks is judged as a backlog once it grows like one."""

import time
from itertools import count
from random import Random

import pytest

from queues.model.other_keys import KeyClass
from queues.model.queue import KeyUse
from tests.support.keys import Passes, past_times, rate_limiters
from tests.support.operations import messages
from tests.support.watching import Watching


@pytest.fixture
def passes(open_deck):
    return Passes(open_deck(""))


def adding(r, key, score=lambda number: time.time(), many=15):
    numbers = count(1000)

    def add(_=None):
        r.zadd(key, {f"id{number}": score(number) for number in (next(numbers) for _ in range(many))})

    return add


def watched_during(passes, play, times=6):
    watched = set()
    for _ in range(times):
        play()
        watched |= passes.run().uses.keys()
    return watched


def test_a_backlog_of_bare_ids_with_past_times_is_sampled_and_alerts(r, open_deck):
    deck = open_deck("", poll="10s")
    passes, thumbs = Passes(deck), Watching(deck, "thumbs", time.time() - 1000)
    add = adding(r, "thumbs", lambda _: thumbs.now)
    r.zadd("thumbs", {f"old{at}": thumbs.now - 100 + at for at in range(30)})
    assert passes.run().others == {"thumbs": (KeyClass.LAST_SEEN, 1)}
    assert watched_during(passes, add, 2) == {"thumbs"}
    for _ in range(9):
        thumbs.run(10, add)
        passes.run()
    assert (thumbs.firing, passes.others) == (["growing"], {})
    assert "no member was seen to be rescored" in deck.catalog.find("thumbs").evidence
    assert messages(deck, "thumbs", "delayed")


@pytest.mark.parametrize(
    ("key", "score", "expiry"),
    [
        ("recent:uploads", lambda _: time.time(), None),
        ("ranking", lambda number: number, None),
        ("thumbs", lambda _: time.time(), 86400),
        ("thumbs:7", lambda _: time.time(), None),
    ],
)
def test_no_name_score_expiry_or_pattern_hides_a_set_that_only_grows(r, passes, key, score, expiry):
    for number in range(40):
        r.zadd(f"thumbs:{number}", past_times())
    add = adding(r, key, score)
    add(), add()
    if expiry:
        r.expire(key, expiry)
    assert passes.run(2).uses == {}
    assert watched_during(passes, add) == {key}
    assert passes.uses == {key: KeyUse.UNSURE}


@pytest.mark.parametrize("change", ["cancelled", "worked off slowly"])
def test_a_backlog_that_also_loses_some_members_is_judged(r, passes, change):
    start, numbers = time.time() - 5000, count(1001)
    add = adding(r, "recent:uploads", lambda number: start + number)
    add(), add()

    def play():
        add()
        r.zrem("recent:uploads", f"id{next(numbers)}") if change == "cancelled" else r.zpopmin(
            "recent:uploads", 5
        )

    assert passes.run().uses == {}
    assert watched_during(passes, play) == {"recent:uploads"}


def test_a_growing_last_seen_set_and_leaderboard_stay_folded_while_members_get_new_scores(r, passes):
    random = Random(1)
    r.zadd("devices", {at: time.time() - random.uniform(0, 10**6) for at in range(12_000)})
    r.zadd("season", {at: random.randrange(5000) for at in range(100)})

    def play():
        r.zadd("devices", {random.randrange(13_000): time.time() for _ in range(300)})
        for _ in range(60):
            r.zincrby("season", 10, random.randrange(400))

    passes.run()
    assert watched_during(passes, play, 30) == set()
    assert (r.zcard("devices") > 12_300, r.zcard("season") > 300, len(passes.others)) == (True, True, 2)


def test_a_rate_limiter_stays_folded_while_it_fills_its_window(r, passes):
    rate_limiters(r, [1])
    passes.run()
    assert watched_during(passes, adding(r, "ratelimit:1")) == set()
    assert passes.others == {"ratelimit:1": (KeyClass.RATE_LIMITER, 1)}


def test_a_window_that_is_trimmed_stays_folded_while_its_traffic_rises(r, passes):
    turns, start = count(), time.time() - 5000

    def play():
        now = start + 30 * (turn := next(turns))
        r.zadd("recent:views", {f"v{turn}-{at}": now + at / 100 for at in range(20 + 10 * turn)})
        r.zremrangebyscore("recent:views", 0, now - 70)

    play(), play(), play()
    passes.run()
    assert (watched_during(passes, play), r.zcard("recent:views")) == (set(), 270)


def test_a_set_that_was_judged_for_its_growth_is_folded_again_once_a_member_is_rescored(r, open_deck, passes):
    r.zadd("devices", past_times())
    passes.run()
    assert watched_during(passes, adding(r, "devices"), 2) == {"devices"}
    restarted = Passes(open_deck("")).run(2)
    r.zadd("devices", {"u7": time.time()})
    assert (restarted.run(2).uses, list(restarted.others)) == ({}, ["devices"])


def test_a_set_that_was_seen_to_be_rescored_is_judged_once_it_only_grows(r, passes):
    r.zadd("job-counts", {"a": 1, "b": 2})
    passes.run().observe(["job-counts"], behaviour="rescored")
    assert passes.run().uses == {}
    assert watched_during(passes, adding(r, "job-counts", lambda number: number)) == {"job-counts"}


def test_one_of_many_leaderboards_that_gains_some_players_and_rests_stays_folded(r, passes):
    for number in range(30):
        r.zadd(f"scores:{number}", {"kim": 3, "lee": 5})
    passes.run(3)
    adding(r, "scores:7", lambda number: number)()
    assert (passes.run(4).uses, passes.others) == ({}, {"scores:*": (KeyClass.LEADERBOARD, 30)})


@pytest.mark.parametrize(("key", "expiry"), [("recent:uploads", None), ("thumbs", 86400)])
def test_a_backlog_whose_workers_are_a_little_too_slow_is_not_taken_for_a_window(r, passes, key, expiry):
    start, numbers = time.time() - 5000, count()

    def play(leaving=90):
        r.zadd(key, {f"id{number}": start + number for number in (next(numbers) for _ in range(100))})
        r.zpopmin(key, leaving)
        if expiry:
            r.expire(key, expiry)

    play(1), play(1)
    assert passes.run().uses == {}
    watched_during(passes, play, 4)
    assert [watched_during(passes, play, 1) for _ in range(10)] == [{key}] * 10


def test_a_rate_limiter_that_never_expires_is_folded_again_once_its_window_is_full(r, passes):
    start, turns = time.time() - 5000, count()

    def play():
        now = start + 100 * (turn := next(turns))
        r.zadd("throttle:api", {f"r{turn}-{at}": now + at / 100 for at in range(20 + 10 * turn)})
        r.zremrangebyscore("throttle:api", 0, now - 550)

    assert watched_during(passes, play, 6) == {"throttle:api"}
    watched_during(passes, play, 8)
    assert watched_during(passes, play, 10) == set()


def test_a_rate_limiter_of_json_records_stays_folded_while_it_fills_its_window(r, passes):
    numbers = count()

    def play():
        for key in ("rate_limit:acme", "rate_limit:jobs"):
            r.zadd(key, {f'{{"request": {next(numbers)}}}': time.time() for _ in range(15)})
            r.expire(key, 3600)

    assert watched_during(passes, play) == {"rate_limit:jobs"}


def test_a_set_that_grew_to_its_cap_stays_folded_at_that_length(r, passes):
    add = adding(r, "top100", lambda number: number)
    add()
    passes.run()
    assert watched_during(passes, add, 5) == {"top100"}
    passes.observe(["top100"], behaviour="capped")
    assert passes.run(4).uses == {}
    assert watched_during(passes, add, 3) == {"top100"}
