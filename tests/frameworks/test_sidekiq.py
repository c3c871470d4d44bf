import json
import time

import pytest

from queues.errors import Conflict
from queues.model.queue import State
from tests.frameworks import suite
from tests.frameworks.drivers.sidekiq import SidekiqDriver
from tests.frameworks.suite import count, snapshot, stats
from tests.support.operations import act, messages, refs, traced, undo
from tests.support.processes import eventually


class TestSidekiq(suite.WithItsOwnRetry):
    Driver = SidekiqDriver

    def test_a_purge_of_another_queues_dead_jobs_hides_no_death(self, driver, deck, r):
        driver.kill(["mail", "other"], 20)
        assert count(deck, "other", State.DEAD) == 10
        requeue = act(deck, "requeue", all=True)
        traced(deck, requeue)
        r.zadd("dead", dict.fromkeys(r.rpop("queue:mail", 10), time.time()))
        act(deck, "delete", "other", state="dead", all=True)
        assert traced(deck, requeue).outcomes.dead == 10

    def test_queues_that_are_only_in_the_dead_set_are_found_and_kept_apart(self, driver, deck, r):
        driver.kill(["mail", "other", "mail2"], 2400, args=[{"queue": "mail"}])
        assert [count(deck, name, State.DEAD) for name in ("mail", "other", "mail2")] == [800] * 3
        before = r.zrange("dead", 0, -1, withscores=True)
        others = [each for each in before if json.loads(each[0])["queue"] != "mail"]
        purge = act(deck, "delete", state="dead", all=True)
        assert r.zrange("dead", 0, -1, withscores=True) == others
        undo(deck, purge)
        assert r.zrange("dead", 0, -1, withscores=True) == before
        assert act(deck, "requeue", all=True).changed == 800
        assert r.zrange("dead", 0, -1, withscores=True) == others
        assert stats(deck, "mail").counts == {"waiting": 800, "delayed": 0, "active": 0, "dead": 0}
        assert r.smembers("queues") == {b"mail"}

    def test_retries_and_scheduled_jobs_run_now_as_by_its_own_calls(self, driver, deck, r):
        r.set("test:failing", 1)
        driver.enqueue("mail", ["t1"], options={"retry": 5})
        driver.enqueue("mail", ["later"], delay=600)
        driver.enqueue("other", ["o1"], delay=600)
        with driver.worker("mail"):
            eventually(lambda: r.zcard("retry"), 60)
        assert count(deck, "mail", State.DELAYED) == 2
        assert "in `perform'" in messages(deck, state="delayed")[0].body.decode().replace("'p", "`p")
        saved = {key: r.dump(key) for key in ("retry", "schedule")}
        driver.call("run_now", "mail")
        own = driver.steady(snapshot(r))
        r.delete("queue:mail")
        for key, dump in saved.items():
            r.restore(key, 0, dump, replace=True)
        assert act(deck, "requeue", state="delayed", all=True).changed == 2
        assert driver.steady(snapshot(r)) == own

    def test_a_job_in_milliseconds_keeps_its_unit_and_every_other_byte(self, driver, deck, r):
        args = [9007199254740993, [], {}, 1e22, "Zoë", {"enqueued_at": 1, "retry_count": 7}]
        driver.kill(["mail"], 1, enqueued_at=1700000000123, retry_count=3, args=args)
        (before,) = r.zrange("dead", 0, -1)
        stats(deck, "mail")
        act(deck, "requeue", all=True)
        after = r.lindex("queue:mail", 0)
        stamp = json.loads(after)["enqueued_at"]
        assert stamp / 1000 == pytest.approx(time.time(), abs=60)
        assert after == before.replace(b"1700000000123", b"%d" % stamp).replace(b'count":3', b'count":2')
        assert stats(deck, "mail").heads[0].time == stamp / 1000

    def test_a_job_with_times_in_an_unknown_format_stays_dead(self, driver, deck, r):
        driver.kill(["mail"], 1, enqueued_at="yesterday")
        stats(deck, "mail")
        assert (act(deck, "requeue", all=True).changed, r.zcard("dead")) == (0, 1)

    def test_a_waiting_job_moves_to_the_front_unchanged(self, driver, deck, r):
        driver.enqueue("mail", suite.TAGS)
        stats(deck, "mail")
        first, second, third = listed = messages(deck, state="waiting")
        act(deck, "requeue", refs=refs(listed[2:]), front=True)
        assert r.lrange("queue:mail", 0, -1) == [second.body, first.body, third.body]

    def test_a_running_job_is_shown_and_cannot_be_changed(self, driver, deck):
        driver.enqueue("mail", ["endless"])
        with driver.worker("mail"):
            eventually(lambda: count(deck, "mail", State.ACTIVE) == 1, 60)
        assert [each.kind for each in messages(deck, state="active")] == ["TagJob"]
        (worker,), (job,) = deck.workers(deck.catalog.find("mail")), messages(deck, state="active")
        assert (worker.held, job.holder, job.time) == (1, worker.name, worker.held_since)
        assert job.time == pytest.approx(time.time(), abs=60)
        with pytest.raises(Conflict, match="a worker is running them"):
            act(deck, "delete", state="active", all=True)

    def test_a_worker_of_a_later_version_makes_it_read_only(self, driver, deck, r):
        driver.kill(["mail"], 1)
        with driver.worker("mail"):
            (identity,) = eventually(lambda: r.smembers("processes"), 60)
        r.lpush(identity + b"-signals", "TSTP")
        assert [each.layout for each in deck.monitor.look_now().queue_stats] == ["sidekiq"]
        r.hset(identity, "info", json.dumps(json.loads(r.hget(identity, "info")) | {"version": "9.0.0"}))
        with pytest.raises(Conflict, match="Sidekiq 9, an unrecognised version"):
            act(deck, "requeue", all=True)

    def test_a_configured_namespace_is_read_and_written(self, driver, open_deck, r):
        driver.kill(["mail"], 2)
        r.rename("dead", "shop:dead")
        deck = open_deck('[prefixes]\nsidekiq = ["shop"]')
        assert count(deck, "mail", State.DEAD) == 2
        act(deck, "requeue", all=True)
        assert (r.llen("shop:queue:mail"), r.smembers("shop:queues")) == (2, {b"mail"})

    def test_hand_made_keys_with_its_names_stay_plain(self, deck, r):
        r.sadd("queues", "mail", "drained")
        r.sadd("processes", "one")
        r.lpush("queue:mail", '{"class": "Mail", "args": []}')
        r.zadd("schedule", {'{"queue": "mail"}': time.time()})
        assert {each.layout for each in deck.monitor.look_now().queue_stats} == {"plain"}

    def test_a_denied_command_leaves_its_figures_unknown(self, driver, deck, r):
        driver.kill(["mail"], 1)
        stats(deck, "mail")
        r.execute_command("ACL", "SETUSER", "default", "-zcount", "-sscan")
        found = stats(deck, "mail")
        assert (found.counts, found.workers) == ({"waiting": 0}, None)
        assert "ZCOUNT" in found.error
