import json
import time
import uuid

import pytest

from queues.browse.find import SearchCursor
from queues.errors import Conflict
from queues.layouts import LAYOUTS
from queues.layouts.shared.doubts import MAY_BE_RUNNING
from queues.messages.search import Filter
from queues.model.queue import DiscoveredKey, State
from queues.operations.request import ActionRequest
from tests.frameworks.drivers.laravel import HorizonDriver
from tests.frameworks.suite import TAGS, WithDeadLetters, count, snapshot, stats
from tests.support.cluster import RedisCluster
from tests.support.operations import act, messages, refs, start, undo
from tests.support.processes import eventually
from tests.support.watching import Watching

HORIZON, MAIL = "laravel_horizon:", "laravel_database_queues:mail"
FAILED = f"{HORIZON}failed_jobs"


def record_failures(r, number, prefix=HORIZON, queues=("mail",), connection="redis", **fields):
    """With no key of the queue itself, as when it is idle. Returns their ids, oldest first."""
    ids, pipeline, now = [str(uuid.uuid4()) for _ in range(number)], r.pipeline(), time.time()
    for at, id in enumerate(ids):
        job = {"uuid": id, "displayName": "Record", "job": "x", "data": {}, "attempts": 1} | fields
        record = {"id": id, "connection": connection, "queue": queues[at % len(queues)], "status": "failed"}
        pipeline.hset(prefix + id, mapping=record | {"payload": json.dumps(job), "exception": "boom"})
        pipeline.zadd(f"{prefix}failed_jobs", {id: -(now + at / 10**5)})
    pipeline.execute()
    return ids


def names(deck):
    return {each.name for each in deck.monitor.look_now().queue_stats}


class TestHorizon(WithDeadLetters):
    Driver = HorizonDriver

    def fail(self, driver, deck, queue, tags, **more):
        """Only a job that qdeck sees in its queue shows the prefix, so it looks before the worker starts."""
        driver.r.set("test:failing", 1)
        driver.enqueue(queue, tags, **more)
        stats(deck, queue)
        with driver.worker(queue):
            eventually(lambda: count(deck, queue, State.DEAD) == len(tags), 60)
        driver.r.delete("test:failing")

    def test_a_new_dead_letter_is_counted_although_an_old_one_made_room_for_it(self, driver, deck, r):
        self.fail(driver, deck, "mail", ["t1", "t2"])
        mail = Watching(deck)
        assert mail.look().deaths.new == 0
        r.zpopmax(FAILED)
        record_failures(r, 1)
        assert (mail.run(7).deaths.new, mail.firing) == (1, ["new-dead"])

    def test_a_retry_is_a_new_job_with_horizons_records_and_happens_once(self, driver, deck, r):
        self.fail(driver, deck, "mail", ["t1"])
        r.sadd(f"{HORIZON}monitoring", "User:7")
        (dead,) = messages(deck)
        before = json.loads(r.hget(HORIZON + dead.id, "payload"))
        assert act(deck, "requeue", all=True).changed == 1
        job = json.loads(r.lindex(MAIL, 0))
        id = job["uuid"]
        renewed = {"id": id, "uuid": id, "attempts": 0, "retry_of": dead.id, "retryUntil": None}
        assert job == before | renewed | {"pushedAt": job["pushedAt"]}
        assert (uuid.UUID(id).version, id != dead.id, dead.kind) == (4, True, "Record")
        record = r.hmget(HORIZON + id, "id", "queue", "name", "status", "payload")
        assert record == [id.encode(), b"mail", b"Record", b"pending", r.lindex(MAIL, 0)]
        assert r.ttl(HORIZON + id) > 0 and r.zscore(FAILED, dead.id)
        scores = [r.zscore(HORIZON + name, id) for name in ("recent_jobs", "pending_jobs", "User:7")]
        assert scores == pytest.approx([-time.time(), -time.time(), time.time()], abs=60)
        assert [each.kind for each in messages(deck, state="waiting")] == ["Record"]
        assert (count(deck, "mail", State.DEAD), act(deck, "requeue", all=True).changed) == (0, 0)
        assert act(deck, "requeue", refs=refs([dead])).changed == 0
        with driver.worker("mail"):
            eventually(lambda: b"completed" in r.hget(HORIZON + dead.id, "retried_by"), 60)
        assert driver.ran() == {"t1": 1}

    def test_a_delete_takes_the_record_too_and_its_undo_brings_both_back(self, driver, deck, r):
        self.fail(driver, deck, "mail", TAGS)
        before, (first, *_) = snapshot(r), messages(deck)
        assert "boom t1" in first.error
        deletion = act(deck, "delete", state="dead", all=True, limit=1)
        assert (r.exists(HORIZON + first.id), r.zcard(FAILED)) == (0, 2)
        undo(deck, deletion)
        assert snapshot(r) == before

    def test_a_secret_in_a_failed_job_is_neither_shown_nor_found(self, driver, deck):
        self.fail(driver, deck, "mail", ["t1"], secret="hunter2")
        selection = deck.select(deck.catalog.find("mail"), State.DEAD, Filter())
        content = selection.content(0, selection.find(messages(deck)[0].ref))
        assert "password" in str(content.decoded.value) and "hunter2" not in str(content.decoded.value)
        assert not messages(deck, match="hunter2")

    def test_each_horizon_is_paired_with_its_own_queues_whatever_the_prefixes(self, driver, deck, r):
        for driver.prefix, driver.horizon in {"a:": "watch:2:", "b:": "watch:1:"}.items():
            driver.enqueue("mail", ["t1"])
            r.zadd(f"{driver.horizon}supervisors", {"web-1": time.time()})
            r.rpush(f"{driver.horizon}commands:web-1", "{}")
        record_failures(r, 2, "watch:2:")
        assert names(deck) == {"mail (a:)", "mail (b:)"}
        assert [count(deck, f"mail ({prefix})", State.DEAD) for prefix in ("a:", "b:")] == [2, 0]
        act(deck, "requeue", "mail (a:)", all=True)
        assert [r.llen(f"{prefix}queues:mail") for prefix in ("a:", "b:")] == [3, 1]

    def test_failures_of_an_unseen_queue_show_and_wait_until_its_prefix_is_known(self, driver, deck, r):
        record_failures(r, 2)
        deck.catalog.learn(
            deck.catalog.clients["default"], [DiscoveredKey("plain", FAILED.encode(), "priority")]
        )
        assert (names(deck), count(deck, "mail", State.DEAD)) == ({"mail"}, 2)
        with pytest.raises(Conflict, match="prefix"):
            act(deck, "requeue", all=True)
        assert undo(deck, act(deck, "delete", state="dead", all=True)).changed == 2
        driver.enqueue("other", ["o1"])
        assert names(deck) == {"mail", "other"}
        assert (act(deck, "requeue", all=True).changed, r.llen(MAIL)) == (2, 2)


@pytest.fixture
def deck(open_deck):
    return open_deck(HorizonDriver.config)


def test_another_applications_queue_never_gets_the_retries(server, open_deck, r):
    other = HorizonDriver(server)
    other.prefix, other.horizon = "blog_database_", ""
    other.enqueue("mail", ["t1"])
    record_failures(r, 1)
    deck = open_deck("")
    assert names(deck) == {"mail (blog_database_)", f"mail ({HORIZON})"}
    with pytest.raises(Conflict, match="prefix"):
        act(deck, "requeue", f"mail ({HORIZON})", all=True)


def test_a_hand_made_set_of_failed_jobs_is_not_taken_for_horizons(deck, r):
    r.zadd("shop:failed_jobs", {"7": time.time()})
    r.hset("shop:7", mapping={"id": 7, "connection": "a", "queue": "mail", "status": "failed"})
    assert {each.layout for each in deck.monitor.look_now().queue_stats} <= {"plain"}


def test_a_deadline_is_renewed_and_an_unreadable_job_is_left(deck, r):
    record_failures(r, 1, retryUntil=1_700_000_600, pushedAt="1700000000.25")
    record_failures(r, 1, retryUntil="soon")
    stats(deck, "mail")
    assert act(deck, "requeue", all=True).changed == 1
    assert json.loads(r.lindex(MAIL, 0))["retryUntil"] == pytest.approx(time.time() + 600, abs=60)
    assert count(deck, "mail", State.DEAD) == 1


def test_many_failures_are_requeued_oldest_first_and_not_read_at_each_poll(deck, r):
    ids = record_failures(r, 3000, queues=("mail", "other"))
    r.hset(HORIZON + ids[0], "retried_by", '[{"id":"x","status":"pending"}]')
    r.hset(HORIZON + ids[2], "status", "pending")
    r.delete(HORIZON + ids[4])
    mail = Watching(deck)
    mail.discover()
    r.config_resetstat()
    assert mail.look().counts[State.DEAD] == 1497
    assert r.info("commandstats")["cmdstat_hmget"]["calls"] < 600
    assert act(deck, "requeue", all=True).changed == 1497
    assert [json.loads(job)["retry_of"] for job in r.lrange(MAIL, 0, -1)] == ids[6::2]
    assert (mail.run(1).counts[State.DEAD], count(deck, "other", State.DEAD)) == (0, 1500)


def test_retries_that_take_several_polls_are_neither_left_in_the_count_nor_taken_for_deaths(deck, r):
    record_failures(r, 6000, queues=("mail", "other"))
    mail = Watching(deck)
    mail.discover()
    mail.run(2)
    requeue = start(deck, "requeue", all=True)
    while deck.store.operations.get(requeue.id).running:
        assert not mail.run(1).deaths.new
    assert (mail.run(1).counts[State.DEAD], mail.stats.deaths.new) == (0, 0)


def test_a_failure_of_another_connection_is_left_until_a_job_of_that_is_seen_here(server, deck, r):
    record_failures(r, 1, connection="reports")
    (own,) = record_failures(r, 1)
    stats(deck, "mail")
    plan = deck.operations.preview(ActionRequest(action="requeue", queue="mail", all=True))
    assert [("'reports'" in why, number) for why, number in plan.forecast.refused.items()] == [(True, 1)]
    assert act(deck, "requeue", all=True).changed == 1
    assert [json.loads(job)["retry_of"] for job in r.lrange(MAIL, 0, -1)] == [own]
    assert count(deck, "mail", State.DEAD) == 1
    HorizonDriver(server).enqueue("other", ["o1"])
    r.hset(
        HORIZON + json.loads(r.lindex("laravel_database_queues:other", 0))["uuid"], "connection", "reports"
    )
    stats(deck, "other")
    assert (act(deck, "requeue", all=True).changed, r.llen(MAIL)) == (1, 2)


def test_the_age_of_a_retry_counts_from_the_retry(deck, r):
    days_ago = int(time.time()) - 3 * 86400
    record_failures(r, 1, createdAt=days_ago, pushedAt=str(days_ago))
    stats(deck, "mail")
    began = time.time()
    act(deck, "requeue", all=True)
    assert stats(deck, "mail").heads[0].time == messages(deck, state="waiting")[0].time >= began


def test_the_confirmation_of_a_delete_says_that_a_unique_jobs_lock_stays(server, deck):
    HorizonDriver(server).enqueue("mail", ["t1"])
    stats(deck, "mail")
    plan = deck.operations.preview(ActionRequest(action="delete", queue="mail", state="waiting", all=True))
    assert any("unique job's lock stays" in each for each in plan.caveats)


def test_no_policy_sends_a_job_that_was_taken_twice_while_its_first_run_may_go_on(server, deck, r):
    driver = HorizonDriver(server)
    r.set("test:holding", 1)
    driver.enqueue("mail", ["t1"])
    with driver.worker("mail"):
        (job,) = eventually(lambda: r.zrange(f"{MAIL}:reserved", 0, -1), 60)
        r.zadd(f"{MAIL}:reserved", {job: 1})
        with driver.worker("mail"):
            eventually(lambda: count(deck, "mail", State.DEAD), 60)
    (dead,), now = messages(deck), time.time()
    doubts = [LAYOUTS["laravel"].doubt(dead.body, deck.settings, at) for at in (now, now + 3601)]
    assert doubts == [MAY_BE_RUNNING, None]


def push_job(r, key, id):
    r.rpush(key, json.dumps({"uuid": id, "displayName": "Record", "job": "x", "data": {}, "attempts": 0}))


def test_a_queue_whose_keys_laravel_gives_a_hash_tag_is_one_with_its_failures(deck, r):
    record_failures(r, 4, queues=("mail", "idle"))
    push_job(r, "laravel_database_queues:{mail}", "a")
    r.hset(f"{HORIZON}a", mapping={"id": "a", "connection": "redis", "queue": "mail", "status": "pending"})
    assert (names(deck), count(deck, "{mail}", State.DEAD)) == ({"{mail}", "{idle}"}, 2)
    assert [act(deck, "requeue", name, all=True).changed for name in ("{mail}", "{idle}")] == [2, 2]
    assert [r.llen(f"laravel_database_queues:{{{name}}}") for name in ("mail", "idle")] == [3, 2]


def test_a_hash_tag_that_the_application_chose_for_one_queue_is_not_given_to_others(deck, r):
    record_failures(r, 2, queues=("{mail}", "idle"))
    push_job(r, "laravel_database_queues:{mail}", "a")
    assert (names(deck), count(deck, "{mail}", State.DEAD)) == ({"{mail}", "idle"}, 1)


@pytest.mark.slow
def test_on_a_cluster_a_failure_of_an_idle_queue_goes_to_the_key_with_a_hash_tag(
    open_deck, r, tmp_path, cleanup
):
    cluster = RedisCluster(tmp_path / "cluster", cleanup)
    record_failures(r, 2, "{laravel_horizon}:")
    push_job(r, "laravel_database_queues:{other}", "a")
    for key in r.scan_iter():
        cluster[key.decode()].restore(key, 0, r.dump(key))
    deck, line = open_deck("", url=cluster.url), "laravel_database_queues:{mail}"
    assert names(deck) == {"{mail}", "{other}"}
    assert (act(deck, "requeue", "{mail}", all=True).changed, cluster[line].llen(line)) == (2, 2)


def test_the_keys_of_default_names_give_a_queue_and_its_failures_without_a_scan(open_deck, r):
    deck, layout = open_deck('[prefixes]\nlaravel = ["my-shop-database-"]'), LAYOUTS["laravel"]
    record_failures(r, 1, "my_shop_horizon:")
    r.sadd("my_shop_horizon:measured_queues", "queue:reports")
    for name in ("default", "reports"):
        push_job(r, f"my-shop-database-queues:{name}", name)
    client, settings = deck.catalog.clients["default"], deck.catalog.settings
    present = list(filter(r.exists, layout.registry_keys(settings)))
    deck.catalog.learn(client, layout.recognise(client, settings, present, None))
    assert {each.name for each in deck.catalog.queues(client)} == {"default", "reports", "mail"}


def test_the_search_of_all_queues_reads_the_records_of_failures(r, open_deck):
    ids = record_failures(r, 4, queues=("mail", "sms"), data={"order": "A-8841"})
    deck = open_deck('[prefixes]\nlaravel = ["laravel_database_"]')
    deck.monitor.look_now()
    hits = deck.find(SearchCursor("A-8841"), 60).hits
    assert {(hit.queue.name, hit.message.id, hit.message.error) for hit in hits} == {
        (queue, id, "boom") for queue, id in zip(["mail", "sms"] * 2, ids, strict=True)
    }
