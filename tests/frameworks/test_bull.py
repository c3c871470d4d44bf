import json
import os
import signal

import pytest

from queues.errors import Conflict
from queues.layouts.bull import priorities
from queues.layouts.bullmq.jobs import JUST_TAKEN, LOCKED
from queues.model.queue import DiscoveredKey, State
from tests.broker.test_permissions import ACTING
from tests.frameworks.drivers.bull import Bull4, OldestBull4
from tests.frameworks.drivers.bullmq import BullMQ6, OldestBullMQ4
from tests.frameworks.suite import TAGS, WithItsOwnRetry, count, snapshot, stats
from tests.frameworks.test_bullmq import as_its_own_call, fresh_workers, tags  # noqa: F401
from tests.support.cluster import RedisCluster
from tests.support.operations import act, messages, refs, undo
from tests.support.processes import eventually
from tests.support.watching import Watching


def ranked(*ranks):
    return {
        "tags": [f"p{rank}-{at}" for at, rank in enumerate(ranks)],
        "options": [{"priority": each} for each in ranks],
    }


def layouts(deck):
    return sorted((each.name, each.layout) for each in deck.monitor.look_now().queue_stats)


class EveryVersion(WithItsOwnRetry):
    def test_priorities_and_pauses_leave_the_keys_that_its_own_calls_do(self, driver, deck):
        driver.enqueue("mail", **ranked(5, 0, 2, 9))
        driver.enqueue("mail", delay=600, **ranked(7, 1, 0, 5, 6, 7, 1, 20))
        stats(deck, "mail")
        as_its_own_call(driver, "pause", lambda: act(deck, "pause"))
        assert stats(deck, "mail").paused
        as_its_own_call(driver, "promote", lambda: act(deck, "requeue", state="delayed", all=True))
        as_its_own_call(driver, "resume", lambda: act(deck, "resume"))
        before = snapshot(driver.r)
        purge = as_its_own_call(
            driver, "removeWaiting", lambda: act(deck, "delete", state="waiting", all=True)
        )
        undo(deck, purge)
        assert snapshot(driver.r) == before


class TestBull4(EveryVersion):
    Driver = Bull4


class TestOldestBull4(EveryVersion):
    Driver = OldestBull4

    def test_a_resume_that_would_drop_a_list_is_refused_until_the_two_are_joined(self, driver, deck):
        self.fail(driver, deck, "mail", ["t1"])
        driver.enqueue("mail", TAGS[1:])
        for call in ("pause", "retry"):
            driver.call(call, "mail")
        assert "both" in act(deck, "resume").note
        act(deck, "requeue", state="waiting", all=True, front=True)
        assert (act(deck, "resume").changed, sorted(tags(deck, "waiting"))) == (1, TAGS)


@pytest.fixture
def driver(server):
    return Bull4(server)


@pytest.fixture
def deck(open_deck):
    return open_deck("")


@pytest.mark.parametrize(
    ("prefix", "name", "config", "shown"),
    [
        ("{app}", "mail", "", "mail"),
        ("bull", "eu:mail", "", "eu:mail"),
        ("shop", "eu:mail", "", "mail"),
        ("shop", "eu:mail", '[prefixes]\nbull = ["shop"]', "eu:mail"),
        ("shop", "eu:mail", '[prefixes]\nbullmq = ["shop"]', "eu:mail"),
    ],
)
def test_any_prefix_is_found_with_its_workers(driver, open_deck, prefix, name, config, shown):
    driver.prefix, deck = prefix, open_deck(config)
    driver.enqueue(name, ["later"], delay=600)
    with driver.worker(name):
        eventually(lambda: stats(deck, shown).workers == 1)
    assert layouts(deck) == [(shown, "bull")]


def test_a_queue_that_keeps_no_job_is_found_by_its_worker(driver, deck, r):
    driver.enqueue("mail", ["t1"], options=[{"removeOnComplete": True}])
    with driver.worker("mail", TEST_OPTIONS='{"stalledInterval": 500}'):
        eventually(lambda: driver.ran() and not r.exists("bull:mail:1"), 60)
        eventually(lambda: layouts(deck) == [("mail", "bull")])


def test_earlier_findings_and_a_move_to_bullmq_leave_one_queue(driver, deck, server):
    driver.enqueue("mail", TAGS)
    driver.prefix = "shop"
    driver.enqueue("post", TAGS)
    stored = [
        DiscoveredKey("bullmq", b"bull:\0mail", "Bull"),
        DiscoveredKey("plain", b"shop:post:wait", "list"),
    ]
    deck.catalog.learn(deck.catalog.clients["default"], stored)
    assert layouts(deck) == [("mail", "bull"), ("post", "bull")]
    BullMQ6(server).enqueue("mail", ["t4"])
    assert layouts(deck) == [("mail", "bullmq"), ("post", "bull")]


def test_hand_made_keys_with_its_names_stay_plain(deck, r):
    r.rpush("bull:market:wait", "1")
    r.set("bull:market:id", 1)
    r.hset("bull:market:1", mapping={"name": "a", "opts": "{}", "timestamp": 1, "delay": 0})
    assert {layout for _, layout in layouts(deck)} == {"plain"}


def test_listeners_hear_of_a_requeue_and_a_restored_delayed_job_runs_in_time(driver, deck, r):
    driver.enqueue("mail", ["later", "restored"], delay=600)
    stats(deck, "mail")
    r.zadd("bull:mail:delayed", {"2": 4096})
    deletion = act(deck, "delete", state="delayed", match="restored")
    with driver.worker("mail", TEST_LISTEN="1"):
        eventually(lambda: r.pubsub_numpat() and stats(deck, "mail").workers, 60)
        act(deck, "requeue", state="delayed", all=True)
        driver.wait_until_ran(["later"])
        eventually(lambda: r.sismember("test:heard", 1))
        undo(deck, deletion)
        driver.wait_until_ran(["restored"])


@pytest.mark.parametrize("rule", ["-publish", "resetchannels"])
def test_a_user_who_may_not_publish_loses_only_the_events(driver, deck, r, rule):
    WithItsOwnRetry().fail(driver, deck, "mail", TAGS)
    r.execute_command("ACL", "SETUSER", "default", rule)
    assert act(deck, "pause").changed == 1
    assert act(deck, "requeue", match="t1").changed == 1
    assert act(deck, "requeue", all=True).changed == 2
    assert (r.lrange("bull:mail:paused", 0, -1), r.exists("bull:mail:wait")) == ([b"3", b"2", b"1"], 0)


def test_a_job_that_goes_to_the_back_leaves_the_priorities_in_order(driver, deck):
    driver.enqueue("mail", **ranked(1, 3, 0))
    stats(deck, "mail")
    act(deck, "requeue", state="waiting", match="p1-0")
    driver.enqueue("mail", **ranked(2))
    act(deck, "requeue", state="waiting", match="p0-2", front=True)
    assert tags(deck, "waiting") == ["p0-2", "p2-0", "p3-1", "p1-0"]


def test_a_job_is_placed_although_the_one_that_it_should_follow_has_been_taken(driver, deck, r):
    driver.enqueue("mail", **ranked(1, 0))
    stats(deck, "mail")
    client, queue = deck.catalog.clients["default"], deck.catalog.find("mail")
    writes = priorities.placings(client, queue, b"bull:mail:wait", {b"9": 5})[b"9"]
    r.rpop("bull:mail:wait")
    for write in writes:
        r.execute_command(*write)
    assert r.lrange("bull:mail:wait", 0, -1) == [b"2", b"9"]


def test_a_list_too_long_to_search_takes_a_prioritized_job_at_its_front(driver, deck, monkeypatch):
    monkeypatch.setattr(priorities, "MOST_PASSED", 1)
    driver.enqueue("mail", **ranked(1, 0))
    driver.enqueue("mail", delay=600, **ranked(5))
    stats(deck, "mail")
    act(deck, "requeue", state="delayed", all=True)
    assert tags(deck, "waiting") == ["p5-0", "p1-0", "p0-1"]


def test_jobs_that_join_the_middle_of_the_list_are_counted(driver, deck):
    driver.enqueue("mail", **ranked(1, 0))
    mail = Watching(deck)
    mail.discover()
    mail.look()
    driver.enqueue("mail", **ranked(2, 2, 0))
    driver.r.rpop("bull:mail:wait")
    mail.run(1)
    assert mail.counted == (3, 1)


def test_an_undo_loses_no_job_to_a_pause_or_resume_since_the_delete(driver, deck):
    driver.enqueue("mail", TAGS)
    stats(deck, "mail")
    for call in ("pause", "resume"):
        deletion = act(deck, "delete", refs=refs(messages(deck, state="waiting"))[1:2])
        driver.call(call, "mail")
        assert (undo(deck, deletion).changed, tags(deck, "waiting")) == (1, TAGS)


def test_a_rate_limited_or_debounced_job_is_deleted_as_by_its_own_call_and_restored(driver, deck, r):
    driver.enqueue("mail", TAGS, options=[{}, {}, {"debounce": {"id": "once"}}])
    with driver.worker("mail", TEST_LIMITER='{"max": 1, "duration": 600000}'):
        eventually(lambda: count(deck, "mail", State.DELAYED) == 2, 60)
    before = snapshot(r)
    assert {b"bull:mail:limiter:index", b"bull:mail:de:once"} <= before.keys()
    purge = as_its_own_call(driver, "removeDelayed", lambda: act(deck, "delete", state="delayed", all=True))
    undo(deck, purge)
    assert snapshot(r) == before


def test_the_next_run_of_a_repeatable_job_is_not_deleted(driver, deck):
    driver.enqueue("mail", ["tick"], options=[{"repeat": {"cron": "0 0 1 7 *"}}])
    stats(deck, "mail")
    done = act(deck, "delete", state="delayed", all=True)
    assert (done.changed, "scheduler" in done.note) == (0, True)


def test_a_job_that_a_worker_has_yet_to_lock_is_left_to_it(driver, deck, r):
    driver.enqueue("mail", ["t1"])
    r.rpoplpush("bull:mail:wait", "bull:mail:active")
    stats(deck, "mail")
    assert JUST_TAKEN in act(deck, "requeue", refs=refs(messages(deck, state="active"))).note
    with pytest.raises(Conflict, match="worker is running"):
        act(deck, "delete", state="active", all=True)


def test_an_edited_job_runs_with_its_new_data(driver, deck):
    WithItsOwnRetry().fail(driver, deck, "mail", ["t1"])
    driver.enqueue("mail", ["t2", "t3"])
    for state, tag in (("waiting", "kept"), ("dead", "mended")):
        act(deck, "edit", refs=refs(messages(deck, state=state))[:1], body=json.dumps({"tag": tag}))
    assert tags(deck, "waiting") == ["kept", "t3", "mended"]
    with driver.worker("mail"):
        driver.wait_until_ran(["kept", "t3", "mended"])


@pytest.mark.parametrize("Driver", [OldestBull4, Bull4, OldestBullMQ4])
def test_a_dead_workers_job_runs_once_more_but_only_when_its_lock_has_gone(server, deck, r, Driver):
    driver = Driver(server)
    r.set("test:slow", 1)
    driver.enqueue("mail", ["lost"])
    with driver.worker("mail"):
        pid = int(eventually(lambda: r.hget("test:pids", "lost"), 60))
        eventually(lambda: stats(deck, "mail").workers == 1)
        held = refs(messages(deck, state="active"))
        assert LOCKED in act(deck, "requeue", refs=held).note
        os.kill(pid, signal.SIGKILL)
    r.delete("test:slow")
    r.pexpire("bull:mail:1:lock", 1)
    eventually(
        lambda: (
            [(each.alive, each.abandoned) for each in deck.workers(deck.catalog.find("mail"))] == [(False, 1)]
        )
    )
    assert act(deck, "requeue", held_for="1ms").changed == 1
    with driver.worker("mail"):
        driver.wait_until_ran(["lost"])
    assert driver.ran() == {"lost": 1}


def test_many_jobs_keep_their_order_through_every_bulk_action_of_a_paused_queue(driver, deck, r):
    WithItsOwnRetry().fail(driver, deck, "mail", ["t1"])
    ids, job = [str(at).encode() for at in range(1, 1201)], r.hgetall("bull:mail:1")
    with r.pipeline() as pipeline:
        for id in ids:
            pipeline.hset(b"bull:mail:" + id, mapping=job).zadd("bull:mail:failed", {id: int(id)})
        pipeline.execute()
    act(deck, "pause")
    r.config_resetstat()
    assert act(deck, "requeue", all=True).changed == len(ids)
    # A template pushes a whole batch at once.
    assert r.info("commandstats")["cmdstat_lpush"]["calls"] < 10
    before = snapshot(r)
    assert undo(deck, act(deck, "delete", state="waiting", all=True)).changed == len(ids)
    for front in (False, True):
        assert act(deck, "requeue", state="waiting", all=True, front=front).changed == len(ids)
        assert snapshot(r) == before
    assert r.lrange("bull:mail:paused", 0, -1) == ids[::-1]


def act_in_every_way(deck):
    assert layouts(deck) == [("mail", "bull")]
    assert undo(deck, act(deck, "delete", state="delayed", all=True)).changed == 2
    assert act(deck, "pause").changed == 1
    assert act(deck, "requeue", state="delayed", all=True).changed == 2
    assert act(deck, "requeue", state="waiting", match="p1-0").changed == 1
    assert act(deck, "resume").changed == 1
    assert tags(deck, "waiting") == ["p2-1", "p3-0", "p1-0"]


def test_the_documented_redis_user_can_act(driver, open_deck, server, r):
    driver.enqueue("mail", **ranked(1))
    driver.enqueue("mail", delay=600, **ranked(3, 2))
    r.execute_command("ACL", "SETUSER", "qdeck", "reset", *ACTING)
    act_in_every_way(open_deck("", url=f"redis://qdeck:PASSWORD@127.0.0.1:{server.port}/0"))


def test_a_queue_in_a_cluster_is_found_among_other_counters(driver, open_deck, r, tmp_path, cleanup):
    driver.prefix, cluster = "{app}", RedisCluster(tmp_path / "cluster", cleanup)
    driver.enqueue("mail", **ranked(1))
    driver.enqueue("mail", delay=600, **ranked(3, 2))
    r.set("shop:orders:id", 7)
    for key in r.scan_iter():
        cluster[key.decode()].restore(key, 0, r.dump(key))
    act_in_every_way(open_deck("", url=cluster.url))


def test_the_next_run_of_a_repeatable_job_is_neither_run_now_nor_edited(driver, deck):
    driver.enqueue("mail", ["tick"], options=[{"repeat": {"cron": "0 0 1 7 *"}}])
    stats(deck, "mail")
    ref = refs(messages(deck, state="delayed"))
    for done in (act(deck, "requeue", refs=ref), act(deck, "edit", refs=ref, body='{"tag": "other"}')):
        assert (done.changed, "scheduler" in done.note) == (0, True)


@pytest.mark.parametrize("jobs", [["old"], []])
def test_a_queue_that_bullmq_has_only_opened_stays_bulls(driver, deck, server, r, jobs):
    driver.enqueue("mail", ["old"])
    if not jobs:
        r.delete("bull:mail:wait", "bull:mail:1")
        r.set("bull:mail:stalled-check", 1_700_000_000_000)
    BullMQ6(server).counts("mail")
    assert r.hexists("bull:mail:meta", "opts.maxLenEvents")
    assert layouts(deck) == [("mail", "bull")]
    act(deck, "pause")
    driver.enqueue("mail", ["new"])
    act(deck, "resume")
    with driver.worker("mail"):
        driver.wait_until_ran([*jobs, "new"])


@pytest.mark.parametrize("kind", [Bull4, BullMQ6])
def test_a_job_that_priorities_keep_back_gives_the_oldest_age(server, deck, r, kind):
    kind(server).enqueue("mail", **ranked(9, 1))
    r.hincrby("bull:mail:1", "timestamp", -600_000)
    mail = Watching(deck)
    mail.discover()
    trend = mail.run(2).trend
    assert (trend.oldest, trend.oldest_exact) == (pytest.approx(600, abs=60), False)
