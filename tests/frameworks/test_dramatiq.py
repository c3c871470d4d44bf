import pytest

from queues.broker.readers.spans import BATCH_BYTES
from queues.errors import Conflict
from queues.layouts import LAYOUTS
from queues.model.queue import State
from tests.frameworks.drivers.dramatiq import DramatiqDriver
from tests.frameworks.suite import TAGS, WithDeadLetters, count, largest_script, snapshot, stats
from tests.support.operations import act, messages, refs, undo
from tests.support.processes import eventually
from tests.support.watching import Watching


class TestDramatiq(WithDeadLetters):
    Driver = DramatiqDriver

    def test_a_requeued_job_has_its_retries_again_and_its_exact_arguments(self, driver, deck, r):
        extra = [9007199254740993, 0.1, 1.0, [], {}, "Zoë"]
        r.set("test:failing", 1)
        driver.enqueue("mail", ["t1"], extra=extra)
        with driver.worker("mail"):
            eventually(lambda: count(deck, "mail", State.DEAD) == 1)
            act(deck, "requeue", all=True)
            eventually(lambda: count(deck, "mail", State.DEAD) == 1)
            assert r.hget("test:tried", "t1") == b"4"
            r.delete("test:failing")
            act(deck, "requeue", all=True)
            driver.wait_until_ran(["t1"])
        assert r.hget("test:extra", "t1").decode() == repr(extra)
        assert not r.exists("dramatiq:mail.XQ", "dramatiq:mail.XQ.msgs")

    def test_a_job_that_died_with_no_retry_says_that_no_error_was_recorded(self, driver, deck, r):
        r.set("test:failing", 1)
        driver.enqueue("mail", ["t1"], options={"max_retries": 0})
        with driver.worker("mail"):
            eventually(lambda: count(deck, "mail", State.DEAD) == 1)
        assert messages(deck)[0].error.startswith("No error recorded")

    def test_jobs_that_a_worker_holds_are_listed_and_left_alone(self, driver, deck, r):
        r.set("test:holding", 1)
        driver.enqueue("mail", ["t1"])
        driver.enqueue("mail", [f"d{number}" for number in range(300)], delay=600)
        with driver.worker("mail"):
            eventually(lambda: r.exists("test:tried") and not r.exists("dramatiq:mail.DQ"))
        assert stats(deck, "mail").counts == {"waiting": 0, "delayed": 300, "active": 1, "dead": 0}
        assert len({each.id for each in messages(deck, state="delayed", page=70)}) == 300
        assert b'"t1"' in messages(deck, state="active")[0].body
        (panel,) = LAYOUTS["dramatiq"].panels(deck.catalog.clients["default"], deck.catalog.find("mail"))
        assert [row[1:3] for row in panel.rows] == [(1, 300)]
        for state in ("delayed", "active"):
            with pytest.raises(Conflict, match="worker"):
                act(deck, "delete", state=state, all=True)

    def test_delete_takes_the_body_and_undo_restores_every_key(self, driver, deck, r):
        driver.enqueue("mail", TAGS)
        assert stats(deck, "mail").heads[0].time
        before = snapshot(r)
        deletion = act(deck, "delete", refs=refs(messages(deck, state="waiting"))[1:2])
        assert r.hlen("dramatiq:mail.msgs") == 2
        undo(deck, deletion)
        assert snapshot(r) == before

    def test_a_job_moved_to_the_front_is_next(self, driver, deck):
        driver.enqueue("mail", TAGS)
        stats(deck, "mail")
        first, second, third = listed = messages(deck, state="waiting")
        act(deck, "requeue", refs=refs(listed)[2:], front=True)
        assert [each.body for each in messages(deck, state="waiting")] == [
            third.body,
            first.body,
            second.body,
        ]

    def test_a_job_whose_body_has_gone_is_listed_as_missing_and_the_rest_go_on(self, driver, deck, r):
        self.fail(driver, deck, "mail", TAGS)
        r.hdel("dramatiq:mail.XQ.msgs", r.zrange("dramatiq:mail.XQ", 0, 0)[0])
        assert messages(deck)[0].error.startswith("Missing")
        assert act(deck, "requeue", all=True).changed == 2
        assert act(deck, "delete", state="dead", all=True).changed == 1

    def test_a_body_that_changes_after_it_was_read_is_not_deleted(self, driver, deck, r, monkeypatch):
        driver.enqueue("mail", ["t1"])
        stats(deck, "mail")
        layout = LAYOUTS["dramatiq"]
        plan = layout.delete

        def plan_then_change(intent, entries):
            changes = plan(intent, entries)
            r.hset("dramatiq:mail.msgs", entries[0].value, "newer")
            return changes

        monkeypatch.setattr(layout, "delete", plan_then_change)
        assert act(deck, "delete", state="waiting", all=True).changed == 0
        assert (r.llen("dramatiq:mail"), r.hvals("dramatiq:mail.msgs")) == (1, [b"newer"])

    def test_another_namespace_is_found_with_no_config(self, driver, deck):
        driver.namespace = "shop:jobs"
        driver.enqueue("mail.eu", ["later"], delay=600)
        (found,) = deck.monitor.look_now().queue_stats
        assert (found.layout, found.name, found.counts[State.DELAYED]) == ("dramatiq", "mail.eu", 1)

    def test_pickled_jobs_are_counted_but_read_only(self, driver, deck):
        driver.enqueue("mail", TAGS, pickled=True)
        assert count(deck, "mail", State.WAITING) == len(messages(deck, state="waiting")) == 3
        with pytest.raises(Conflict, match="unrecognised"):
            act(deck, "delete", state="waiting", all=True)

    def test_a_hand_made_queue_with_like_names_stays_plain(self, deck, r):
        r.rpush("dramatiq:mail", "1")
        r.hset("dramatiq:mail.msgs", "1", '{"to": "ann"}')
        assert [each.layout for each in deck.monitor.look_now().queue_stats] == ["plain"]

    def test_a_denied_count_is_unknown_and_the_others_stand(self, driver, deck, r):
        driver.enqueue("mail", TAGS)
        r.execute_command("ACL", "SETUSER", "default", "-hlen", "-@write", "-@scripting")
        assert stats(deck, "mail").counts == {"waiting": 3, "dead": 0}
        assert len(messages(deck, state="waiting")) == 3

    @pytest.mark.parametrize("how", ["requeue all", "delete all", "delete ticked"])
    def test_big_jobs_go_in_small_batches(self, driver, deck, r, how):
        tags = [f"b{number}" for number in range(30)]
        if how == "requeue all":
            self.fail(driver, deck, "mail", tags, padding=200_000)
        else:
            driver.enqueue("mail", tags, padding=200_000)
            stats(deck, "mail")
        state = "dead" if how == "requeue all" else "waiting"
        listed = messages(deck, state=state)
        assert len({each.id for each in listed}) == 30
        chosen = {"refs": refs(listed)} if how == "delete ticked" else {"state": state, "all": True}

        def work():
            assert act(deck, how.split()[0], **chosen).changed == 30

        # A body is sent twice: in the guard, and in the write or the undo.
        assert largest_script(r, work) < 2.5 * BATCH_BYTES
        assert r.llen("dramatiq:mail") == r.hlen("dramatiq:mail.msgs") == (30 if state == "dead" else 0)


def test_a_delayed_job_that_no_worker_runs_is_overdue_until_it_goes(server, r, open_deck):
    driver = DramatiqDriver(server)
    driver.enqueue("mail", ["first"], delay=600)
    (first,) = r.hkeys("dramatiq:mail.DQ.msgs")
    driver.enqueue("mail", map(str, range(100)), delay=6000)
    mail = Watching(open_deck(""))
    mail.discover()
    mail.now += 1200
    assert (mail.run(20).trend.overdue_for > 500, "overdue" in mail.health.summary) == (True, True)
    r.hdel("dramatiq:mail.DQ.msgs", first)
    assert mail.run(1).trend.overdue_for == 0
