import pytest

from queues.broker.readers.spans import BATCH_BYTES
from queues.errors import Conflict, Invalid
from queues.messages.render import show
from queues.messages.search import Filter
from queues.model.queue import State
from tests.frameworks.drivers.laravel import LaravelDriver
from tests.frameworks.suite import TAGS, EveryFramework, count, largest_script, snapshot, stats
from tests.support.operations import act, messages, refs, undo
from tests.support.processes import eventually

MAIL = "laravel_database_queues:mail"


class TestLaravel(EveryFramework):
    Driver = LaravelDriver

    @pytest.mark.parametrize(
        ("own_call", "action", "state", "delay"),
        [("migrate", "requeue", "delayed", 600), ("clear", "delete", "waiting", 0)],
    )
    def test_the_keys_match_those_that_its_own_call_leaves(
        self, driver, deck, r, own_call, action, state, delay
    ):
        driver.enqueue("mail", TAGS, delay=delay)
        stats(deck, "mail")
        saved = {key: r.dump(key) for key in r.scan_iter()}
        driver.call(own_call, "mail")
        own = snapshot(r)
        r.flushall()
        for key, dump in saved.items():
            r.restore(key, 0, dump)
        assert act(deck, action, state=state, all=True).changed == 3
        assert snapshot(r) == own

    def test_every_action_and_undo_leaves_one_token_for_each_waiting_job(self, driver, deck, r):
        driver.enqueue("mail", TAGS)
        driver.enqueue("mail", ["d1", "d2"], delay=600)
        stats(deck, "mail")

        def lengths():
            return r.llen(MAIL), r.llen(f"{MAIL}:notify")

        for action, order, left in [
            ("delete", {"state": "waiting", "match": '"t2"'}, 2),
            ("delete", {"state": "waiting", "all": True}, 0),
            ("trim", {"state": "waiting", "keep": 1}, 1),
            ("delete", {"state": "delayed", "all": True}, 3),
        ]:
            before = snapshot(r)
            operation = act(deck, action, **order)
            assert lengths() == (left, left)
            undo(deck, operation)
            assert snapshot(r) == before
        last = messages(deck, state="waiting")[-1]
        act(deck, "requeue", refs=refs([last]), front=True)
        assert (r.lindex(MAIL, 0), lengths()) == (last.body, (3, 3))
        act(deck, "requeue", state="delayed", all=True, front=True)
        assert lengths() == (5, 5)

    def test_a_reserved_job_is_counted_listed_and_left_alone(self, driver, deck, r):
        r.set("test:holding", 1)
        driver.enqueue("mail", ["t1"])
        with driver.worker("mail"):
            eventually(lambda: count(deck, "mail", State.ACTIVE) == 1)
            assert [each.kind for each in messages(deck, state="active")] == ["Record"]
            for action in ("requeue", "delete"):
                with pytest.raises(Conflict, match="reserved"):
                    act(deck, action, state="active", all=True)
            r.delete("test:holding")
            driver.wait_until_ran(["t1"])

    def test_dead_jobs_are_said_to_be_kept_elsewhere(self, driver, deck):
        driver.enqueue("mail", TAGS)
        stats(deck, "mail")
        with pytest.raises(Invalid, match="not kept in Redis"):
            messages(deck)

    def test_any_prefix_is_found_and_namesakes_are_kept_apart(self, driver, deck, r):
        for driver.prefix in ("", "shop:", "blog-database-"):
            driver.enqueue("mail:eu", ["t1"])
        names = {each.name for each in deck.monitor.look_now().queue_stats}
        assert names == {"mail:eu", "mail:eu (shop:)", "mail:eu (blog-database-)"}
        act(deck, "delete", "mail:eu (shop:)", state="waiting", all=True)
        assert [r.llen(f"{prefix}queues:mail:eu") for prefix in ("", "shop:")] == [1, 0]

    def test_a_prefix_that_reads_like_a_queue_can_be_configured(self, driver, open_deck):
        driver.prefix = "queues:app:"
        driver.enqueue("mail", TAGS)
        assert count(open_deck('[prefixes]\nlaravel = ["queues:app:"]'), "mail", State.WAITING) == 3

    def test_jobs_in_an_unrecognised_format_are_read_only(self, driver, deck):
        driver.call("raw", "mail", payload='{"v": 99}')
        assert count(deck, "mail", State.WAITING) == 1
        with pytest.raises(Conflict, match="unrecognised"):
            act(deck, "delete", state="waiting", all=True)

    def test_a_hand_made_queue_with_like_names_stays_plain(self, deck, r):
        r.rpush("queues:mail", '{"job": "send", "data": {}, "attempts": 0}')
        r.zadd("queues:mail:delayed", {"later": 2e9})
        assert [each.layout for each in deck.monitor.look_now().queue_stats] == ["plain"]

    @pytest.mark.parametrize(("action", "state"), [("delete", "waiting"), ("requeue", "delayed")])
    def test_big_jobs_after_many_small_ones_go_in_small_batches(self, driver, deck, r, action, state):
        delay = 600 if state == "delayed" else 0
        driver.enqueue("mail", [f"s{number}" for number in range(1100)], delay=delay)
        driver.enqueue("mail", [f"b{number}" for number in range(50)], delay=delay * 2, padding=200_000)
        stats(deck, "mail")

        def work():
            assert act(deck, action, state=state, all=True).changed == 1150

        # A requeued job is sent twice: to be removed, and to be added.
        assert largest_script(r, work) < 2.5 * BATCH_BYTES
        assert r.llen(MAIL) == r.llen(f"{MAIL}:notify") == (1150 if delay else 0)

    def test_a_secret_string_in_the_serialized_command_is_neither_shown_nor_found(self, driver, deck, r):
        text = "hunter2"
        driver.enqueue("mail", ["t1"], secret=text)
        assert r.lindex(MAIL, 0).count(text.encode()) == 2
        stats(deck, "mail")
        selection = deck.select(deck.catalog.find("mail"), State.WAITING, Filter())
        (message,) = messages(deck, state="waiting")
        content = selection.content(0, selection.find(message.ref))
        for form in show(content).forms:
            shown = "".join(token.text for token in show(content, form).tokens)
            assert "password" in shown and text not in shown
        assert not messages(deck, state="waiting", match=text)
