"""Celery's messages in orders and forms that real workers give only rarely, or never."""

import json
import pickle
import random

import msgpack
import pytest
import redis

from queues.broker import subscription
from queues.broker.channels import list_channels
from queues.layouts.celery import tasks, workers
from queues.model.queue import State
from tests.frameworks.suite import count, stats
from tests.support.celery_events import EVENTS, Listener, bind, envelope, store_result
from tests.support.processes import eventually
from tests.support.runs import gaps, stored_runs, total


@pytest.fixture
def listener(open_deck, r):
    bind(r, "mail")
    listener = Listener(open_deck(""), r)
    listener.beat(0, "worker-online")
    return listener


@pytest.fixture
def other(server, cleanup):
    """A client for database 1."""
    return cleanup.enter_context(redis.Redis(port=server.port, db=1))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_bad_events_are_counted_and_skipped_and_the_good_ones_among_them_are_kept(listener, r, tmp_path):
    good = {"type": "task-failed", "uuid": "a\ud800", "hostname": "w1", "timestamp": listener.clock.now()}
    trap = pickle.dumps(Trap(tmp_path / "unpickled"))
    for message in (
        b"\xff{",
        "[" * 100_000,
        envelope([7, {"type": "task-started"}, good | {"timestamp": "now"}, good, good]),
        envelope(msgpack.packb(good | {"uuid": "b"}), "application/x-msgpack"),
        envelope(trap, "application/x-python-serialize"),
        envelope(good | {"uuid": "c", "traceback": "x" * 2_000_000}),
        envelope(good | {"uuid": "d", "timestamp": good["timestamp"] + 86400}),
    ):
        r.publish(EVENTS + "task.multi", message)
    r.publish("celery-task-meta-e", trap)
    listener.beat(-1)
    assert listener.outcomes() == {("mail", ""): (0, 2, 0, 0)}
    assert listener.skipped() == {"malformed": 7, "too large": 1, "out of order": 1, "from a skewed clock": 1}
    assert (listener.unreadable(), (tmp_path / "unpickled").exists()) == (2, False)


def test_no_value_in_any_field_stops_the_recording(listener, r, caplog):
    values = [
        None,
        True,
        -1,
        1e308,
        10**400,
        float("nan"),
        "",
        "\ud800\0",
        "9999-12-31T23:59:60",
        [{}],
        {"a": 1},
    ]
    fields = "name args kwargs eta retries runtime result exception routing_key pid freq sw_ver worker queue"
    kinds = "sent received started succeeded failed retried revoked rejected cancelled"
    choose = random.Random(1).choice
    for number in range(300):
        odd = {name: choose(values) for name in fields.split()}
        listener.event(f"task-{choose(kinds.split())}", uuid=str(number // 4), **odd)
        listener.beat(number, active=choose([0, *values]), **odd)
        store_result(r, f"r{number}", choose(["SUCCESS", "FAILURE", "RETRY"]), **odd)
    assert (listener.settle().judged > 100, caplog.records) == (True, [])


def test_a_run_is_counted_once_if_only_some_workers_send_events_or_an_event_is_late(listener, r):
    listener.beat(0, "worker-online", hostname="w2")
    for id in ("a", "late", "silent"):
        store_result(r, id)
    listener.run("a")
    listener.catch_up()
    listener.clock.advance(6)
    listener.turn()
    listener.run("late")
    listener.beat(2)
    listener.beat(3, hostname="w2")
    assert listener.outcomes() == {("mail", "add"): (1, 0, 0, 0), ("mail", ""): (2, 0, 0, 2)}


def test_a_run_is_counted_once_if_events_come_on_in_steady_traffic(listener, r):
    for number in range(1, 21):
        store_result(r, str(number))
        if number > 3:
            listener.run(str(number))
        listener.beat(number)
        listener.catch_up()
        listener.clock.advance(2)
    assert listener.outcomes() == {("mail", "add"): (17, 0, 0, 0), ("mail", ""): (3, 0, 0, 0)}


def test_a_worker_whose_first_event_follows_its_heartbeat_takes_no_result_of_another(listener, r):
    listener.beat(0, "worker-online", hostname="w2")
    store_result(r, "of-w2")
    listener.beat(1)
    listener.beat(1, hostname="w2")
    ended_at = listener.clock.now()
    listener.catch_up()
    listener.clock.advance(1)
    listener.event("task-succeeded", uuid="of-w1", timestamp=ended_at)
    assert listener.outcomes() == {("mail", ""): (2, 0, 0, 0)}


def test_a_retry_may_be_received_before_its_cause_is_told_and_a_time_limit_is_told_twice(listener, r):
    at = listener.clock.now() - 3
    listener.event("task-received", uuid="a", name="add", timestamp=at)
    listener.event("task-started", uuid="a", timestamp=at + 0.5)
    listener.event("task-received", uuid="a", name="add", retries=1, timestamp=at + 1)
    listener.event("task-retried", uuid="a", timestamp=at + 1.5)
    listener.event("task-started", uuid="a", timestamp=at + 2)
    for delay in (2.25, 2.5):
        store_result(r, "a", "FAILURE")
        listener.event("task-failed", uuid="a", timestamp=at + delay)
    listener.beat(2)
    assert listener.outcomes() == {("mail", "add"): (0, 1, 1, 0)}
    assert [(run.wait_seconds, run.run_seconds) for run in stored_runs(listener.deck)] == [
        (1, 0.25),
        (0.5, 1),
    ]


def test_the_failure_that_celery_copies_to_the_rest_of_a_chain_is_no_run(listener, r):
    for id in ("first", "second", "third"):
        store_result(r, id, "FAILURE")
    store_result(r, "fourth")
    listener.beat(2)
    assert listener.outcomes() == {("mail", ""): (1, 1, 0, 0)}


def test_equal_failures_keep_their_outcome_if_the_worker_starts_to_send_events_just_after(listener, r):
    for id in "abc":
        store_result(r, id, "FAILURE")
    listener.catch_up()
    listener.clock.advance(1)
    listener.run("d")
    listener.beat(4)
    assert listener.outcomes() == {("mail", ""): (0, 3, 0, 0), ("mail", "add"): (1, 0, 0, 0)}


def test_another_applications_workers_and_results_are_not_counted_even_in_this_database(listener, r):
    listener.beat(0, channel="/1.celeryev/")
    store_result(r, "ours")
    listener.beat(1)
    listener.catch_up()
    listener.clock.advance(1)
    store_result(r, "theirs", "FAILURE")
    listener.run("theirs", end="task-failed", channel="/1.celeryev/")
    listener.beat(9, channel="/1.celeryev/")
    assert listener.outcomes() == {("mail", ""): (1, 0, 0, 0)}


def test_results_in_another_database_count_only_once_an_id_shows_that_they_are_this_ones(listener, r, other):
    store_result(other, "theirs", "FAILURE")
    listener.beat(1)
    assert listener.outcomes() == {("mail", ""): (0, 0, 0, 1)}
    r.hset("unacked", "tag", json.dumps([{"headers": {"task": "add", "id": "ours"}}, "", "mail"]))
    r.zadd("unacked_index", {"tag": 1})
    assert count(listener.deck, "mail", State.ACTIVE) == 1
    store_result(other, "ours")
    store_result(other, "also ours", "FAILURE")
    store_result(r, "not ours")
    listener.beat(3)
    assert listener.outcomes() == {("mail", ""): (1, 1, 0, 1)}
    assert count(listener.deck, "mail", State.DEAD) == 2


def test_a_failure_in_another_database_is_found_by_its_id_after_a_restart(listener, other, open_client):
    store_result(other, "task-4711", "FAILURE", traceback="the last words")
    listener.run("task-4711", end="task-failed")
    listener.settle()
    listener.deck.monitor.release_leases()
    listener.clock.set(None)
    found = open_client("").get("/api/v1/search?match=task-4711").json
    assert [(hit["queue"], hit["state"]) for hit in found["hits"]] == [("mail", "dead")]


def test_a_queue_is_never_guessed_and_one_that_is_discovered_later_loses_no_run(listener, r):
    listener.catch_up()
    bind(r, "new")
    listener.beat(0, "worker-online", hostname="w2")
    listener.run("a", hostname="w2")
    listener.event("task-sent", uuid="b", name="sent", routing_key="new")
    listener.run("b", "sent", hostname="w2")
    listener.catch_up(["lease", "runs"])
    assert listener.outcomes() == {(None, "add"): (1, 0, 0, 0), ("new", "sent"): (1, 0, 0, 0)}
    assert stats(listener.deck, "mail").workers is None
    assert {gap.queue_id for gap in gaps(listener.deck)} >= {listener.deck.catalog.find("mail").id}


def test_earlier_runs_and_a_dropped_connection_show_as_gaps(listener, r):
    listener.beat(500, hostname="w2")
    listener.catch_up()
    assert [gap.start for gap in gaps(listener.deck)] == [0]
    listener.clock.advance(100)
    listener.beat(501, hostname="w2")
    listener.catch_up()
    r.client_kill_filter(_type="pubsub")
    eventually(r.pubsub_numpat)
    listener.beat(900, hostname="w2")
    assert (listener.settle().runs, len(gaps(listener.deck))) == (1, 2)


def test_while_nothing_is_read_redis_is_still_drained_and_what_is_dropped_is_a_gap(listener, r, monkeypatch):
    monkeypatch.setattr(subscription, "BUFFERED_BYTES", 100_000)
    for number in range(60):
        listener.run(str(number), args="x" * 100_000)
    eventually(lambda: not any(int(each["omem"]) for each in r.client_list("pubsub")))
    listener.until(lambda: gaps(listener.deck))
    assert r.client_list("pubsub") and total(listener.deck).runs < 60


def test_tasks_and_workers_beyond_the_limits_are_forgotten_and_their_runs_still_count(listener, monkeypatch):
    monkeypatch.setattr(tasks, "MOST_TASKS", 3)
    monkeypatch.setattr(workers, "MOST_WORKERS", 3)
    for number in range(5):
        listener.event("task-received", uuid=str(number), name="add")
        listener.beat(0, hostname=f"w{number}")
    for number in range(5):
        listener.event("task-succeeded", uuid=str(number))
    assert listener.outcomes() == {("mail", "add"): (3, 0, 0, 0), ("mail", ""): (2, 0, 0, 0)}
    assert (len(listener.workers()), listener.skipped()) == (3, {"from too many workers": 2})


def test_qdecks_own_subscriptions_are_not_shown_as_channels_or_patterns(listener, r):
    with r.pubsub() as users:
        users.psubscribe("/0.celeryev/*")
        eventually(lambda: (r.pubsub_numpat(), len(r.pubsub_channels())) == (4, 3))
        channels = list_channels(listener.client)
    assert (channels.subscribers, channels.total, channels.patterns) == ([], 0, 1)


def test_a_user_who_may_not_subscribe_is_told_so(open_deck, server, r):
    bind(r, "mail")
    r.execute_command("ACL", "SETUSER", "u", "on", ">p", "~*", "&*", "+@all", "-psubscribe")
    listener = Listener(open_deck("", url=f"redis://u:p@127.0.0.1:{server.port}"), r)
    listener.until(lambda: "Redis refused PSUBSCRIBE" in listener.coverage("mail").note)
    assert not listener.coverage("mail").counts
