import io
import json

import pytest

from queues.browse.export import export
from queues.errors import Conflict
from queues.layouts.celery.bindings import Binding, read_bindings
from queues.messages.files import MessageFile
from queues.messages.search import Filter
from queues.model.queue import DiscoveredKey, State
from queues.monitor.sampler import Sampler
from tests.frameworks.drivers.celery import CeleryDriver
from tests.frameworks.suite import TAGS, EveryFramework, count, snapshot, stats
from tests.support.operations import act, messages, refs, undo
from tests.support.processes import eventually
from tests.support.watching import Watching


def tags(deck, queue="mail", state="waiting"):
    return [json.loads(each.body)["args"][0] for each in messages(deck, queue, state)]


def sample(deck):
    """With no discovery before it."""
    (client,) = deck.catalog.clients.values()
    return {each.name: each.counts for each in Sampler(deck.catalog, client).take().queue_stats}


def calls(r, command):
    return r.info("commandstats").get(f"cmdstat_{command}", {}).get("calls", 0)


class TestCelery(EveryFramework):
    Driver = CeleryDriver

    @pytest.mark.parametrize(
        "options",
        [{}, {"global_keyprefix": "shop:", "sep": ":", "priority_steps": list(range(10))}, {"sep": "-p"}],
    )
    def test_priority_sub_lists_are_one_queue_that_a_purge_and_its_undo_leave_as_it_was(
        self, driver, deck, options
    ):
        driver.settings["broker_transport_options"] = options
        driver.enqueue("mail", map(str, range(42)), priorities=[0] * 2 + [3, 5, 6, 9] * 10)
        (only,) = deck.monitor.look_now().queue_stats
        assert (only.name, only.counts[State.WAITING], driver.counts("mail")["waiting"]) == ("mail", 42, 42)
        before = snapshot(driver.r)
        purge = act(deck, "delete", state="waiting", all=True)
        assert (purge.changed, count(deck, "mail", State.WAITING)) == (42, 0)
        undo(deck, purge)
        assert snapshot(driver.r) == before

    def test_a_queue_whose_separator_was_changed_is_one_queue_with_a_steady_count(self, driver, deck):
        (client,) = deck.catalog.clients.values()
        deck.catalog.learn(
            client, [DiscoveredKey("celery", b"\0mail", "colon"), DiscoveredKey("plain", b"mail|3", "list")]
        )
        for options in ({"sep": ":"}, {}, {"sep": "|"}):
            driver.settings["broker_transport_options"] = options
            driver.enqueue("mail", "abc", priorities=[0, 3, 9])
        for _ in range(3):
            (only,) = deck.monitor.look_now().queue_stats
            assert (only.name, only.counts[State.WAITING]) == ("mail", 9)
        assert tags(deck) == list("aaabbbccc")
        act(deck, "requeue", state="waiting", all=True, front=True)
        with driver.worker("mail"):
            eventually(lambda: driver.ran() == dict.fromkeys("abc", 3), 60)

    def test_a_job_keeps_its_priority_at_the_back_and_through_parking(self, driver, deck):
        driver.enqueue("mail", "abcde", priorities=[0, 0, 3, 3, 9])
        stats(deck, "mail")
        assert act(deck, "requeue", refs=refs(messages(deck, state="waiting"))[::2]).changed == 3
        assert tags(deck) == list("badce")
        before = snapshot(driver.r)
        assert act(deck, "park", all=True).changed == 5
        assert act(deck, "requeue", state="parked", all=True).changed == 5
        assert snapshot(driver.r) == before

    def test_a_job_goes_to_the_front_of_every_priority_with_its_bytes_unchanged(self, driver, deck):
        driver.enqueue("mail", "abcd", priorities=[0, 0, 3, 9])
        stats(deck, "mail")
        stored = driver.r.lindex("mail\x06\x169", 0)
        act(deck, "requeue", refs=refs(messages(deck, state="waiting"))[3:], front=True)
        assert driver.r.lindex("mail", -1) == stored
        assert act(deck, "requeue", state="waiting", all=True, front=True).changed == 4
        assert tags(deck) == list("dabc")
        with driver.worker("mail"):
            driver.wait_until_ran("abcd")
        assert driver.r.get("test:order") == b"dabc"

    def test_secrets_are_masked_and_numbers_exact_while_an_export_has_the_envelope(self, driver, deck):
        driver.enqueue("mail", ["Zoë"], kwargs={"n": 9007199254740993, "password": "hunter2"})
        driver.enqueue("mail", ["pickled"], serializer="pickle")
        driver.settings["task_protocol"] = 1
        driver.enqueue("mail", ["old"])
        driver.r.lpush("mail", b"\xff\xfe", b"[1]")
        stats(deck, "mail")
        listed = messages(deck, state="waiting")
        assert [each.kind for each in listed] == ["record"] * 3 + [None] * 2
        assert "9007199254740993" in listed[0].preview
        assert "hunter2" not in listed[0].preview
        found = {text: len(messages(deck, state="waiting", match=text)) for text in ("Zoë", "pickled", "old")}
        assert set(found.values()) == {1}
        pages = export(deck.select(deck.catalog.find("mail"), State.WAITING, Filter()))
        lines = MessageFile(io.BytesIO(b"".join(line for page in pages for line in page)))
        assert [line.body for line in lines] == driver.r.lrange("mail", 0, -1)[::-1]

    @pytest.mark.parametrize("in_chord", ["task", "chain"])
    @pytest.mark.parametrize(
        "settings",
        [
            {},
            {"task_serializer": "pickle"},
            {"task_compression": "gzip"},
            {"task_serializer": "pickle", "task_compression": "bzip2"},
            {"task_protocol": 1, "task_serializer": "pickle"},
        ],
        ids=str,
    )
    def test_a_member_of_a_chord_is_not_deleted(self, driver, deck, settings, in_chord):
        driver.settings = settings
        driver.enqueue("mail", TAGS, in_chord=in_chord)
        driver.enqueue("mail", ["alone"])
        stats(deck, "mail")
        assert act(deck, "delete", state="waiting", all=True).changed == 1
        assert driver.r.llen("mail") == len(TAGS)

    def test_held_jobs_are_counted_by_queue_and_read_once_and_control_queues_are_hidden(self, driver, deck):
        # Otherwise a job is acknowledged as it starts, and Redis has no trace of it.
        r, driver.settings["task_acks_late"] = driver.r, True
        driver.enqueue("mail", ["m1", "m2"], delay=600)
        driver.enqueue("topical", ["n1"], delay=600, exchange="topics", routing_key="news.eu")
        driver.enqueue("mail", ["slow"])
        with driver.worker("mail,topical"):
            eventually(lambda: r.hlen("unacked") == 4)
        assert {each.name: each.counts for each in deck.monitor.look_now().queue_stats} == {
            "mail": {"waiting": 0, "delayed": 2, "active": 1},
            "topical": {"waiting": 0, "delayed": 1, "active": 0},
        }
        r.config_resetstat()
        assert sample(deck)["mail"]["delayed"] == 2
        assert calls(r, "hget") + calls(r, "zscan") == 0
        assert (tags(deck, state="delayed"), tags(deck, state="active")) == (["m1", "m2"], ["slow"])
        with pytest.raises(Conflict, match="worker"):
            act(deck, "delete", state="active", all=True)
        r.execute_command("ACL", "SETUSER", "default", "-zcard")
        assert sample(deck)["mail"] == {"waiting": 0}

    def test_what_a_killed_worker_held_is_overdue_or_held_too_long(self, driver, deck, r):
        driver.enqueue("mail", ["later"], delay=600)
        driver.enqueue("mail", ["slow", "prefetched"])
        with driver.worker("mail"):
            eventually(lambda: driver.ran() and r.hlen("unacked") == 2, 60)
        mail = Watching(deck)
        mail.discover()
        assert (mail.look().overdue, mail.stats.trend.overdue_for) == (0, 0)
        mail.now += 1200
        assert (mail.look().overdue, mail.stats.counts) == (1, {"waiting": 0, "delayed": 1, "active": 1})
        assert mail.stats.trend.overdue_for > 500 and mail.stats.trend.held > 1100
        assert "overdue" in mail.health.summary

    def test_many_held_jobs_are_unknown_until_their_count_is_complete(self, driver, deck, monkeypatch):
        monkeypatch.setattr("queues.layouts.celery.held.HELD_STEPS", 1)
        driver.settings["worker_prefetch_multiplier"] = 0
        driver.enqueue("mail", ["x"] * 1200, delay=600)
        with driver.worker("mail"):
            eventually(lambda: driver.r.hlen("unacked") == 1200, 60)
        assert stats(deck, "mail").counts == {"waiting": 0}
        assert sample(deck)["mail"]["delayed"] == 1200

    def test_failures_are_dead_letters_that_cost_a_sample_and_a_page_no_scan(self, driver, deck):
        r, driver.settings = driver.r, {"result_extended": True}
        driver.enqueue("mail", ["fine"])
        with driver.worker("mail"):
            driver.wait_until_ran(["fine"])
            r.set("test:failing", 1)
            driver.enqueue("mail", TAGS)
            eventually(lambda: len(r.keys("celery-task-meta-*")) == 4)
        assert [count(deck, "mail", State.DEAD) for _ in range(2)] == [3, 3]
        r.config_resetstat()
        assert {name: counts["dead"] for name, counts in sample(deck).items()} == {
            "mail": 3,
            "celery results": 0,
        }
        failed = messages(deck)
        assert calls(r, "scan") + calls(r, "getrange") == 0
        assert sorted(each.error for each in failed) == [f"RuntimeError: boom {tag}" for tag in TAGS]
        assert all(each.time and each.kind == "record" and b"Traceback" in each.body for each in failed)
        with pytest.raises(Conflict, match="only a record"):
            act(deck, "requeue", "celery results", all=True)
        r.execute_command("ACL", "SETUSER", "default", "-getrange")
        eventually(lambda: stats(deck, "celery results").counts == {})

    def test_hand_made_keys_with_similar_names_stay_plain(self, r, deck):
        r.rpush("celery", "x")
        r.rpush("celery-task-meta-list", "x")
        r.sadd("_kombu.binding.celery", "celery")
        assert [each.layout for each in deck.monitor.look_now().queue_stats] == ["plain", "plain"]


def test_a_new_failure_is_counted_although_an_old_result_has_expired(r, open_deck):
    failure = json.dumps({"status": "FAILURE", "result": {"exc_type": "ValueError"}})
    r.set("celery-task-meta-old", failure)
    results = Watching(open_deck(""))
    results.discover()
    (results.name,) = sample(results.deck)
    assert results.look().deaths.new == 0
    r.pipeline().delete("celery-task-meta-old").set("celery-task-meta-new", failure).execute()
    results.discover()
    assert (results.run(1).deaths.new, results.firing) == (1, ["new-dead"])


@pytest.mark.parametrize("separator", [b"\x06\x16", b":", b"::", b"|", b"/", b"_", b"-", b".", b"#!"])
@pytest.mark.parametrize(
    "parts",
    [
        (b"mail", b"", b"mail"),
        (b"eu:mail__a.b-c", b"", b"eu:mail__a.b-c"),
        (b"task.mail", b"", b"mail_eu"),
        (b"", b"", b"fanout"),
        (b"news.#", rb"^news\..*?$", b"topical"),
    ],
)
def test_a_binding_gives_its_separator_away(r, deck, separator, parts):
    (client,) = deck.catalog.clients.values()
    r.sadd("table", separator.join(parts))
    route, pattern, queue = parts
    assert read_bindings(client, [b"table"]) == {b"table": [Binding(route, bool(pattern), queue, separator)]}
