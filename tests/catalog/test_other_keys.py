import json
import time

import pytest

from queues.catalog import inventory
from queues.catalog.classification import classifier
from queues.catalog.classification.rechecks import WATCHED
from queues.errors import Conflict, NotFound
from queues.model.other_keys import KeyClass
from queues.model.queue import DiscoveredKey, KeyUse
from tests.support.keys import Passes, lists, past_times, rate_limiters
from tests.support.operations import act, messages

POINTS = {f"p{at}": at * 37 for at in range(30)}


@pytest.fixture
def deck(open_deck):
    return open_deck("")


@pytest.fixture
def passes(deck):
    return Passes(deck)


def commands(r):
    return sum(each["calls"] for name, each in r.info("commandstats").items() if "config" not in name)


@pytest.mark.parametrize(
    ("key", "members", "expires", "verdict"),
    [
        ("users:last_seen", past_times(2), False, KeyClass.LAST_SEEN),
        ("devices", past_times(), False, KeyClass.LAST_SEEN),
        ("api:alice", past_times(1), True, KeyClass.RATE_LIMITER),
        ("ratelimit:jobs", past_times(1), True, KeyClass.RATE_LIMITER),
        ("season", POINTS, False, KeyClass.LEADERBOARD),
        ("highScores", {"kim": 3}, False, KeyClass.LEADERBOARD),
        ("laravel_horizon:pending_jobs", {"a": -1.7e9}, False, KeyClass.BOOKKEEPING),
        ("laravel_horizon:failed:App\\Models\\User", past_times(), False, KeyClass.BOOKKEEPING),
        ("horizon:snapshot:queue:default", {'{"wait":0}': 1.7e9}, False, KeyClass.BOOKKEEPING),
        ("custom:failed_jobs", {"a": -1.7e9}, False, KeyClass.BOOKKEEPING),
        ("celery-taskset-meta-abc.j", {'[1,"x"]': 0}, True, KeyClass.BOOKKEEPING),
    ],
)
def test_a_sorted_set_that_is_no_queue_is_known_at_one_look(r, deck, key, members, expires, verdict):
    r.zadd(key, members)
    if expires:
        r.expire(key, 60)
    assert not deck.monitor.look_now().queue_stats
    (other,) = deck.catalog.others(deck.catalog.clients["default"]).keys
    assert (other.name, other.verdict, other.length) == (key, verdict, len(members))


@pytest.mark.parametrize(
    ("key", "members"),
    [
        ("emails", past_times() | {"soon": time.time() + 86400}),
        ("emails", {json.dumps({"to": at}): 1.7e9 + at for at in range(30)}),
        ("emails", {f"job:{at}": 1.7e9 + at for at in range(30)}),
        ("emails", {f"id{at}": at % 3 for at in range(30)}),
        ("emails", past_times(3)),
        ("scheduledEmails", past_times()),
        ("render:priority", POINTS),
        ("leaderboard", {'{"recount":1}': 1}),
    ],
)
def test_a_sorted_set_that_may_be_a_queue_is_watched(r, passes, key, members):
    r.zadd(key, members)
    if len(members) > 3 and "id1" not in members:
        r.expire(key, 60)
    assert (passes.run().uses, passes.others) == ({key: KeyUse.UNSURE}, {})


def test_a_name_alone_makes_no_list_another_key(r, passes):
    for key in ("ratelimit", "feed:user:7", "horizon:orders"):
        r.rpush(key, 1)
    assert set(passes.run().uses.values()) == {KeyUse.UNSURE}
    assert passes.others == {}


def test_an_other_key_can_be_read_but_takes_no_action(r, deck, passes):
    r.zadd("users:last_seen", past_times())
    rate_limiters(r, range(100))
    passes.run()
    for name in ("users:last_seen", *(f"ratelimit:{at}" for at in range(0, 100, 9))):
        assert (deck.catalog.find(name).use, bool(messages(deck, name, "delayed"))) == (KeyUse.OTHER, True)
        with pytest.raises(Conflict, match="not taken for a queue"):
            act(deck, "requeue", name, state="delayed", all=True)
    assert deck.catalog.with_id(deck.catalog.find("users:last_seen").id).name == "users:last_seen"
    assert passes.uses == {}
    with pytest.raises(NotFound):
        deck.catalog.find("secrets")


@pytest.mark.parametrize("name", ["ratelimit:{}", "rl:user{}@example.com:get"])
def test_rate_limiters_that_come_and_go_stay_within_the_budget(r, passes, name):
    rate_limiters(r, range(6000), name)
    r.rpush("orders", 1)
    passes.run(2)
    revision = passes.catalog.inventory(passes.client).revision
    r.delete(*(name.format(at) for at in range(3000)))
    rate_limiters(r, range(6000, 9000), name)
    r.config_resetstat()
    passes.run(2)
    assert commands(r) / 60 < 50
    assert (list(passes.uses), list(passes.others.values())) == (["orders"], [(KeyClass.RATE_LIMITER, 6000)])
    assert passes.catalog.inventory(passes.client).revision == revision


@pytest.mark.parametrize("since", ["kept", "deleted", "excluded"])
def test_a_store_that_is_full_of_rate_limiters_makes_room_in_one_pass(r, open_deck, monkeypatch, since):
    monkeypatch.setattr(inventory, "MAX_DISCOVERED", 1000)
    deck = open_deck('exclude = ["ratelimit:*"]' if since == "excluded" else "")
    passes = Passes(deck)
    found = [DiscoveredKey("plain", b"ratelimit:%d" % at, "seconds") for at in range(1000)]
    deck.store.catalog.save(passes.client.id, found)
    rate_limiters(r, range(1200 if since == "kept" else 0))
    r.rpush("orders", 1)
    assert (list(passes.run().uses), passes.discovery.limited) == (["orders"], False)
    assert len(deck.store.catalog.discovered_keys(passes.client.id)) == 1


def test_discovery_says_when_it_has_no_room(r, passes, monkeypatch):
    monkeypatch.setattr(inventory, "MAX_DISCOVERED", 5)
    lists(r, "q{}", range(8))
    assert (len(passes.run().uses), passes.discovery.limited) == (5, True)


def test_several_capped_members_speak_for_their_pattern_unless_one_is_a_queue(r, passes):
    lists(r, "feed:{}", range(40), 10)
    passes.run().observe(["feed:1", "feed:2"], behaviour="capped")
    assert len(passes.uses) == 38
    passes.observe(["feed:3"], behaviour="capped")
    assert passes.uses == {}
    assert (passes.run().uses, passes.others) == ({}, {"feed:*": (KeyClass.CAPPED, 40)})
    r.xadd("feed:99", {"of": "another type"})
    assert list(passes.run().uses) == ["feed:99"]
    passes.observe(["feed:4"], behaviour="queue")
    assert len(passes.run().uses) == 38


@pytest.mark.parametrize("members", [1, 40])
@pytest.mark.parametrize("change", ["grows", "drains"])
def test_a_capped_list_that_acts_like_a_queue_is_watched_again(r, deck, passes, members, change):
    lists(r, "feed:{}", range(members), 50)
    passes.run().observe([f"feed:{at}" for at in range(min(3, members))], behaviour="capped")
    key = f"feed:{members - 1}"
    r.lpush(key, "between a push and its trim")
    assert passes.run(2).uses == {}
    r.lpush(key, *range(50)) if change == "grows" else r.rpop(key, 40)
    assert passes.run(2).uses == {key: KeyUse.UNSURE}
    assert "was taken for" in deck.catalog.find(key).evidence
    assert Passes(deck).run().uses == {key: KeyUse.UNSURE}


@pytest.mark.parametrize(
    ("change", "watched"),
    [
        (lambda r: r.zpopmin("devices"), True),
        (lambda r: r.zpopmax("devices"), True),
        (lambda r: r.zadd("devices", {"new": time.time() + 600}), True),
        (lambda r: r.zadd("devices", {"u0": time.time(), "new": time.time()}), False),
    ],
)
def test_a_set_is_watched_again_only_if_it_acts_like_a_queue(r, passes, change, watched):
    r.zadd("devices", past_times())
    assert passes.run().uses == {}
    change(r)
    assert (bool(passes.run(2).uses), bool(passes.others)) == (watched, not watched)


def test_of_a_huge_undecided_pattern_the_longest_and_those_that_change_are_sampled(r, passes, monkeypatch):
    monkeypatch.setattr(classifier, "WHOLE", 1000)
    lists(r, "feed:{}", range(3000), 5)
    r.lpush("feed:77", *range(100))
    assert (len(passes.run().uses), "feed:77" in passes.uses) == (WATCHED, True)
    assert passes.others == {"feed:*": (KeyClass.UNDECIDED, 3000 - WATCHED)}
    idle = next(f"feed:{at}" for at in range(3000) if f"feed:{at}" not in passes.uses)
    r.lpush(idle, 1)
    r.lpush("feed:5000", 1)
    assert "feed:5000" in passes.run().uses
    assert {idle, "feed:77"} <= passes.run(3).uses.keys()
    assert len(passes.uses) <= 2 * WATCHED
    passes.observe(list(passes.uses)[:3], behaviour="queue")
    assert (len(passes.run().uses), set(passes.uses.values()), passes.others) == (3001, {KeyUse.QUEUE}, {})


def test_without_pttl_a_limiter_is_still_known(r, open_deck):
    rate_limiters(r, range(50))
    r.execute_command("ACL", "SETUSER", "default", "-pttl", "-zscore", "-info")
    passes = Passes(open_deck("")).run(2)
    assert (passes.uses, passes.others) == ({}, {"ratelimit:*": (KeyClass.RATE_LIMITER, 50)})


def test_the_config_says_what_is_a_queue_and_the_longer_pattern_wins(r, open_deck):
    lists(r, "feed:{}", range(3))
    r.zadd("users:last_seen", past_times())
    passes = Passes(open_deck('not_queues = ["feed:*"]\nwatch = ["feed:1", "users:*"]')).run()
    assert passes.uses == {"feed:1": KeyUse.QUEUE, "users:last_seen": KeyUse.QUEUE}
    assert passes.others == {"feed:*": (KeyClass.DECLARED, 2)}


def test_the_first_pass_tells_its_progress(r, passes):
    r.mset({f"other:{at}": "" for at in range(20_000)})
    *shares, last = (passes.discovery.scanned for _ in passes.discovery.run())
    assert (shares == sorted(shares), shares[0] < 0.1, shares[-1] > 0.9, last) == (True, True, True, None)
    assert {passes.discovery.scanned for _ in passes.discovery.run()} == {None}


@pytest.mark.parametrize("where", ["file", "browser"])
def test_a_key_that_a_rule_names_is_sampled_whatever_it_looks_like(r, open_deck, where):
    r.zadd("scores:a", POINTS)
    r.zadd("ranking", POINTS)
    deck = open_deck('[[alert]]\nqueue = "scores:*"\ndepth_above = 5\n' * (where == "file"))
    deck.alerts.save_rule(None, {"queue": "*", "depth_above": "9"}, "tester")
    if where == "browser":
        assert deck.monitor.look_now().queue_stats == []
        deck.alerts.save_rule(None, {"queue": "scores:*", "depth_above": "5"}, "tester")
    assert [each.name for each in deck.monitor.look_now().queue_stats] == ["scores:a"]


def test_a_long_list_among_capped_ones_of_its_pattern_is_sampled(r, deck, passes):
    for number in range(12):
        r.lpush(f"emails:{number}", *range(5000 if number == 9 else 20))
    for number in range(3):
        deck.store.catalog.set(deck.catalog.clients["default"].id, f"emails:{number}", behaviour="capped")
    passes.run(3)
    assert [each.name for each in deck.catalog.queues(deck.catalog.clients["default"])] == ["emails:9"]
