import json
import subprocess
import time
from collections import Counter
from functools import partial
from random import Random

import pytest

from queues.errors import Conflict, Invalid
from queues.layouts import LAYOUTS
from queues.layouts.resque import schedule
from queues.layouts.resque.jobs import owner_of_failure
from queues.layouts.resque.retries import MAY_BE_RETRIED
from queues.layouts.resque.totals import count_totals
from queues.layouts.shared.counters import zsets
from queues.layouts.shared.counters.lists import ListCounter
from queues.layouts.shared.doubts import MAY_BE_RUNNING
from queues.model.queue import DiscoveredKey, State
from tests.frameworks.drivers.resque import NodeResque, OldestNodeResque
from tests.frameworks.suite import TAGS, WithItsOwnRetry, count, snapshot, stats
from tests.support.operations import act, messages, refs, undo
from tests.support.processes import eventually
from tests.support.watching import Watching

FAILED = "resque:failed"


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def failure(tag, queue="mail", **more):
    """As Ruby's Resque writes it."""
    record = {
        "failed_at": "2026/01/02 03:04:05 UTC",
        "payload": {"class": "Record", "args": [tag]},
        "exception": "RuntimeError",
        "error": f"boom {tag}",
        "backtrace": ["/app/record.rb:3:in `perform'"],
        "worker": f"web:41:{queue}",
        "queue": queue,
    }
    return compact(record | more)


def tags(deck, state, queue="mail"):
    return [json.loads(each.body)["args"][0] for each in messages(deck, queue, state)]


def sent(r):
    return r.info("stats")["total_net_output_bytes"]


class TestNodeResque(WithItsOwnRetry):
    Driver = NodeResque

    def test_a_waiting_job_shows_its_name_and_arguments_and_is_found_by_them(self, driver, deck):
        driver.enqueue("mail", ["to-ann", "to-bob"])
        stats(deck, "mail")
        (found,) = messages(deck, state="waiting", match="to-bob")
        assert (found.kind, found.id, json.loads(found.body)["args"]) == ("Record", None, ["to-bob"])

    def test_a_new_dead_letter_is_counted_although_an_old_one_made_room_for_it(self, driver, deck, r):
        self.fail(driver, deck, "mail", ["t1", "t2"])
        mail = Watching(deck)
        assert mail.look().deaths.new == 0
        r.lpop(FAILED)
        r.set("test:failing", 1)
        driver.enqueue("mail", ["t3"])
        with driver.worker("mail"):
            eventually(lambda: r.llen(FAILED) == 2, 60)
        assert (mail.run(7).deaths.new, mail.firing) == (1, ["new-dead"])

    def test_a_running_job_is_listed_with_its_worker_and_left_alone(self, driver, deck, r):
        r.set("test:slow", 1)
        driver.enqueue("mail", ["t1"])
        with driver.worker("mail") as process:
            eventually(lambda: count(deck, "mail", State.ACTIVE) == 1)
            (job,) = messages(deck, state="active")
            assert job.kind == "Record" and job.holder.endswith(f":{process.pid}")
            assert job.time == pytest.approx(time.time(), abs=60)
            with pytest.raises(Conflict, match="running"):
                act(deck, "delete", state="active", all=True)

    def test_edited_arguments_are_those_that_run(self, driver, deck):
        self.fail(driver, deck, "mail", ["dead"])
        driver.enqueue("mail", ["waiting"])
        for state in ("waiting", "dead"):
            chosen = refs(messages(deck, state=state))
            with pytest.raises(Invalid, match="JSON array"):
                act(deck, "edit", refs=chosen, body="{}")
            assert act(deck, "edit", refs=chosen, body=f'["was {state}"]').changed == 1
        with driver.worker("mail"):
            driver.wait_until_ran(["was waiting", "was dead"])
        assert (len(driver.ran()), driver.counts("mail")["dead"]) == (2, 0)


class TestOldestNodeResque(TestNodeResque):
    Driver = OldestNodeResque


@pytest.fixture
def deck(open_deck):
    return open_deck("")


@pytest.fixture
def driver(server):
    return NodeResque(server)


@pytest.fixture
def broker(deck):
    (client,) = deck.catalog.clients.values()
    return client


def test_any_namespace_is_found_and_none_of_its_lists_shows_as_plain(driver, deck):
    for driver.namespace in ("resque", "shop:jobs"):
        driver.enqueue("mail", ["t1"])
        driver.enqueue("mail", ["t2"], delay=600)
    assert {each.name for each in deck.monitor.look_now().queue_stats} == {"mail", "mail (shop:jobs:)"}


def test_hand_made_keys_with_like_names_stay_plain(deck, r):
    r.sadd("resque:queues", "mail")
    r.rpush("resque:queue:mail", '{"task": "send", "args": []}')
    r.rpush(FAILED, '{"queue": "mail", "payload": {}, "error": "no"}')
    assert {each.layout for each in deck.monitor.look_now().queue_stats} == {"plain"}


def test_waiting_jobs_alone_prove_only_a_configured_namespace(open_deck, r):
    r.sadd("shop:queues", "mail")
    r.rpush("shop:queue:mail", '{"class": "Record", "args": []}')
    for config, layout in {"": "plain", '[prefixes]\nresque = ["shop"]': "resque"}.items():
        assert [each.layout for each in open_deck(config).monitor.look_now().queue_stats] == [layout]


def test_a_failed_list_that_was_stored_as_plain_is_no_longer_a_queue(deck, broker, r):
    r.rpush(FAILED, failure("t1"))
    deck.catalog.learn(broker, [DiscoveredKey("plain", FAILED.encode(), "list")])
    r.set("resque:stat:failed", 1)
    (only,) = deck.monitor.look_now().queue_stats
    assert (only.layout, only.name, only.counts[State.DEAD]) == ("resque", "mail", 1)


def test_jobs_in_an_unrecognised_format_are_read_only(driver, deck, r):
    driver.enqueue("other", ["o1"])
    r.sadd("resque:queues", "mail")
    r.rpush("resque:queue:mail", b"\x82\xa5class")
    assert count(deck, "mail", State.WAITING) == 1
    with pytest.raises(Conflict, match="unrecognised"):
        act(deck, "delete", state="waiting", all=True)


def test_failures_in_a_list_of_the_queues_own_are_dead_letters_too(driver, deck, r):
    r.sadd("resque:failed_queues", "mail_failed")
    r.rpush("resque:mail_failed", failure("t2"), failure("t3"))
    r.rpush(FAILED, failure("t1"), failure("o1", "other"))
    assert [count(deck, name, State.DEAD) for name in ("mail", "other")] == [3, 1]
    assert [each.error for each in messages(deck)] == [f"RuntimeError: boom {tag}" for tag in TAGS]
    before = snapshot(r)
    undo(deck, act(deck, "delete", state="dead", all=True))
    assert snapshot(r) == before
    assert act(deck, "requeue", all=True).changed == 3
    assert r.lindex("resque:queue:mail", 0) == b'{"class":"Record","args":["t1"]}'
    with driver.worker("mail"):
        driver.wait_until_ran(TAGS)


def test_a_failure_that_ruby_has_retried_is_not_counted_or_requeued_again(deck, r):
    r.rpush(FAILED, *map(failure, TAGS))
    assert count(deck, "mail", State.DEAD) == 3
    r.lset(FAILED, 1, failure("t2", retried_at="2026/01/02 04:00:00 UTC"))
    assert count(deck, "mail", State.DEAD) == 2
    act(deck, "requeue", all=True)
    assert (tags(deck, "waiting"), r.llen(FAILED)) == (["t1", "t3"], 1)


def test_a_failure_without_a_job_is_left_and_says_why(deck, r):
    r.rpush(FAILED, failure("t1", payload={}), failure("t2"))
    stats(deck, "mail")
    assert (act(deck, "requeue", all=True).changed, tags(deck, "waiting")) == (1, ["t2"])
    with pytest.raises(Conflict, match="holds no job"):
        act(deck, "edit", refs=refs(messages(deck)), body="[]")


def test_an_active_job_of_rails_shows_its_own_class_and_id(deck, r):
    job = {"class": "ResqueAdapter::JobWrapper", "args": [{"job_class": "Welcome", "job_id": "a1"}]}
    r.rpush(FAILED, failure("t1", payload=job))
    stats(deck, "mail")
    (dead,) = messages(deck)
    act(deck, "requeue", all=True)
    assert {(each.kind, each.id) for each in (dead, *messages(deck, state="waiting"))} == {("Welcome", "a1")}


def test_rubys_workers_are_counted_by_their_globs_and_heartbeats(deck, r):
    r.rpush(FAILED, failure("t1"))
    for id, silent in {
        "a:1:*": 0,
        "a:2:low,ma*": 60,
        "a:3:*,!mail": 0,
        "a:4:low": 0,
        "a:5:mail": 900,
    }.items():
        r.sadd("resque:workers", id)
        beat = time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(time.time() - silent))
        r.hset("resque:workers:heartbeat", id, beat)
    assert stats(deck, "mail").workers == 2


def test_many_delayed_jobs_are_counted_listed_in_order_and_followed(driver, deck, r, monkeypatch):
    monkeypatch.setattr(zsets, "BLOCK", 20)
    spread = [f"s{at}" for at in range(150)]
    driver.enqueue("mail", spread, delay=600, apart=2)
    second, crowd = int(time.time()) + 5000, [f"c{at}" for at in range(250)]
    r.zadd("resque:delayed_queue_schedule", {second: second})
    jobs = ({"class": "Record", "args": [tag], "queue": name} for tag in crowd for name in ("mail", "other"))
    r.rpush(f"resque:delayed:{second}", *map(compact, jobs))
    assert [count(deck, name, State.DELAYED) for name in ("mail", "other")] == [400, 250]
    assert tags(deck, "delayed") == spread + crowd
    assert messages(deck, state="delayed")[-1].time == stats(deck, "other").due_since == second
    for gone, _ in (*r.zpopmin("resque:delayed_queue_schedule"), *r.zpopmax("resque:delayed_queue_schedule")):
        r.delete(b"resque:delayed:" + gone)
    eventually(lambda: count(deck, "mail", State.DELAYED) == 149)


def test_a_second_with_too_many_jobs_for_one_poll_has_no_count_until_it_is_read(broker, r, monkeypatch):
    monkeypatch.setattr(schedule, "ListCounter", partial(ListCounter, budget=10_000))
    r.zadd("resque:delayed_queue_schedule", {2_000_000_000: 2_000_000_000})
    jobs = ({"class": "Record", "args": [at], "queue": "mail"} for at in range(1000))
    r.rpush("resque:delayed:2000000000", *map(compact, jobs))
    counter = schedule.ScheduleCounter(b"resque:")
    polls = [counter.count(broker) for _ in range(10)]
    assert (polls[0].complete, polls[-1].complete) == (False, True)
    assert {each.counts[b"mail"] for each in polls if each.complete} == {1000}


def owners(client, records):
    return list(map(owner_of_failure, records))


def test_a_poll_reads_little_of_a_long_failed_list(deck, r):
    r.rpush(FAILED, *(failure(at, f"q{at % 4}") for at in range(20_000)))
    watching = Watching(deck, "q0")
    watching.discover()
    before = sent(r)
    r.rpush(FAILED, failure("new", "q0"))
    r.lrem(FAILED, 1, failure(10_001, "q1"))
    watching.look()
    assert [each.counts[State.DEAD] for each in watching.sample.queue_stats] == [5001, 4999, 5000, 5000]
    assert sent(r) - before < r.memory_usage(FAILED, 0) / 10


@pytest.mark.slow
@pytest.mark.parametrize("bodies", [3, 10**9])
def test_the_counts_follow_whatever_is_done_to_the_list(broker, r, bodies):
    random, counter = Random(1), ListCounter(FAILED.encode(), owners)

    def add(number):
        new = [failure(at := random.randrange(bodies), f"q{at % 3}") for _ in range(number)]
        r.rpush(FAILED, *new)

    add(1500)
    for _ in range(40):
        for _ in range(random.choice([0, 1, 30])):
            r.lrem(FAILED, random.choice([1, -1]), r.lindex(FAILED, random.randrange(r.llen(FAILED))))
        r.ltrim(FAILED, random.choice([0, 0, 120]), -1)
        add(random.choice([1, 5, 150]))
        truth = Counter(map(owner_of_failure, r.lrange(FAILED, 0, -1)))
        # Equal records can hide a shift, until their block has had its turn.
        for _ in range(60 if bodies == 3 else 1):
            counts = counter.count(broker)
        assert (counts.complete, counts.counts) == (True, truth)


def test_a_list_too_long_for_one_poll_has_no_count_until_it_is_read(broker, r):
    r.rpush(FAILED, *map(failure, range(1000)))
    counter = ListCounter(FAILED.encode(), owners, budget=60_000)
    counts = counter.count(broker)
    assert not counts.complete
    for _ in range(10):
        counts = counter.count(broker)
    assert (counts.complete, counts.counts, counts.added) == (True, {b"mail": 1000}, {})


def test_removals_between_two_reads_neither_skew_the_counts_nor_pass_for_arrivals(broker, r, monkeypatch):
    r.rpush(FAILED, *(failure(at, f"q{at % 2}") for at in range(2000)))
    counter, call, removals = ListCounter(FAILED.encode(), owners), broker.call, [*range(0, 60, 2)]
    counts = counter.count(broker)
    for at in range(100, 2000, 50):
        r.lrem(FAILED, 1, failure(at, "q0"))

    def removing(*command):
        if removals:
            r.lrem(FAILED, 1, failure(removals.pop(), "q0"))
        return call(*command)

    monkeypatch.setattr(broker, "call", removing)
    for _ in range(3):
        counts = counter.count(broker)
        assert (counts.complete, counts.counts, counts.added) == (True, {b"q0": 932, b"q1": 1000}, {})


def test_the_undo_of_a_scattered_delete_reads_the_lists_end_once_a_batch(deck, r):
    r.rpush(FAILED, *(before := [failure(at, ("mail", "other")[at % 2]) for at in range(2000)]))
    stats(deck, "mail")
    deleted = act(deck, "delete", state="dead", all=True)
    r.config_resetstat()
    undo(deck, deleted)
    assert r.info("commandstats")["cmdstat_lindex"]["calls"] < 20_000
    assert r.lrange(FAILED, 0, -1) == [each.encode() if isinstance(each, str) else each for each in before]


def retry_key(arguments):
    """As resque-retry names it, by Ruby's own `join`."""
    program = """
        joined = JSON.parse(ARGV[0]).join("-")
        digest = joined.empty? ? nil : Digest::SHA1.hexdigest(joined)
        print ["resque-retry", "Record", digest].compact.join(":")
    """
    command = ["ruby", "-Eutf-8", "-rjson", "-rdigest", "-e", program, json.dumps(arguments)]
    return b"resque:" + subprocess.check_output(command)


@pytest.mark.parametrize(
    "arguments", [[], ["a b", 7, 1.5, None, True, [1, ["x"]]], [{"id": 7, "to": ["a", None]}]]
)
def test_the_attempts_of_a_job_that_resque_retry_has_in_hand_are_no_dead_letters(deck, r, arguments):
    r.rpush(FAILED, failure("t1"))
    mail = Watching(deck)
    mail.discover()
    mail.run(2)
    r.set(retry_key(arguments), 1)
    r.rpush(FAILED, *(failure(at, payload={"class": "Record", "args": arguments}) for at in range(2)))
    assert (mail.run(7).counts[State.DEAD], mail.stats.deaths.new, len(messages(deck))) == (1, 0, 1)
    act(deck, "requeue", all=True)
    assert (tags(deck, "waiting"), r.llen(FAILED)) == (["t1"], 2)


def test_no_policy_sends_a_failure_that_resque_retry_may_have_retried(driver, open_deck, r):
    r.set("test:failing", 1)
    driver.enqueue("mail", ["of node"])
    with driver.worker("mail"):
        of_node = eventually(lambda: r.lindex(FAILED, 0), 60)
    wrapped = {"class": "ResqueAdapter::JobWrapper", "args": [{"job_class": "Welcome", "job_id": "a1"}]}
    pruned = failure("t1", payload=wrapped, exception="Resque::PruneDeadWorkerDirtyExit")
    records = [failure("t1").encode(), of_node, failure("t1", payload=wrapped).encode(), pruned.encode()]

    def doubts(config):
        settings, just_after = open_deck(config).settings, 1_767_323_050
        return [LAYOUTS["resque"].doubt(record, settings, just_after) for record in records]

    assert doubts("") == [MAY_BE_RETRIED, None, None, MAY_BE_RUNNING]
    assert doubts("resque_retry = false") == [None, None, None, MAY_BE_RUNNING]


@pytest.mark.parametrize(
    "local", ["2026/01/02 04:04:05 CET", "2026/01/01 19:04:05 PST", "2026/01/02 06:04:05 +03"]
)
def test_a_failure_in_the_workers_own_zone_has_its_time(deck, r, local):
    r.rpush(FAILED, failure("t1", failed_at=local))
    stats(deck, "mail")
    assert [each.time for each in messages(deck, since=1_767_323_000)] == [1_767_323_045]


def test_an_idle_worker_of_every_queue_is_not_counted_for_one_that_it_passes_over(deck, r):
    # Ruby records a worker of `*,!mail` like this.
    r.sadd("resque:workers", "a:1:*")
    r.hset("resque:workers:heartbeat", "a:1:*", time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime()))
    r.sadd("resque:queues", "mail")
    r.rpush("resque:queue:mail", '{"class": "Record", "args": []}')
    r.set("resque:stat:processed", 1)
    mail = Watching(deck)
    mail.discover()
    assert (mail.look().workers, mail.run(20).workers) == (1, 0)
    assert "leaves out" in deck.workers(deck.catalog.find("mail"))[0].details


def test_the_flag_that_pauses_all_of_rubys_workers_shows_unless_one_of_nodes_is_up(driver, deck, r):
    r.rpush(FAILED, failure("t1"))
    for flag, paused in {"false": False, "TRUE ": True}.items():
        r.set("resque:pause-all-workers", flag)
        assert stats(deck, "mail").paused is paused
    with driver.worker("mail"):
        eventually(lambda: not stats(deck, "mail").paused, 60)


def test_a_long_schedule_stays_counted_at_a_small_cost_while_jobs_join_it_everywhere(r, deck):
    job, random, first = json.dumps({"class": "A", "args": [], "queue": "mail"}), Random(1), 2 * 10**9

    def schedule(seconds):
        pipeline = r.pipeline(transaction=False)
        for second in seconds:
            pipeline.rpush(f"resque:delayed:{second}", job)
        pipeline.zadd("resque:delayed_queue_schedule", {second: second for second in seconds}).execute()

    def delayed():
        return count_totals(deck.catalog.clients["default"], b"resque:").counts[State.DELAYED][b"mail"]

    schedule(range(first, first + 300_000, 100))
    assert delayed() == 3000
    schedule([first + random.randrange(300_000) for _ in range(40)])
    r.config_resetstat()
    assert 3000 <= delayed() <= 3040
    assert r.info("commandstats")["cmdstat_llen"]["calls"] <= 510
    assert [delayed() for _ in range(12)][-1] == 3040
