import json
import pickle
import time

import pytest

from queues.errors import Conflict
from queues.model.queue import DiscoveredKey, State
from tests.frameworks.drivers.huey import HueyDriver, OldHuey, OldPriorityHuey, PriorityHuey
from tests.frameworks.results import InASortedSet, WithFailedResults, fail
from tests.frameworks.suite import TAGS, count, snapshot, stats
from tests.support.operations import act, messages, refs, undo
from tests.support.processes import eventually
from tests.support.watching import Watching


@pytest.fixture
def deck(open_deck):
    return open_deck("")


@pytest.fixture
def driver(server):
    return HueyDriver(server)


class TestHuey(WithFailedResults):
    Driver = HueyDriver


class TestOldHuey(WithFailedResults):
    Driver = OldHuey


class TestPriorityHuey(InASortedSet):
    Driver = PriorityHuey

    def test_a_parked_job_runs_only_once_it_is_returned_or_the_refusal_says_why(self, driver, deck):
        driver.enqueue("mail", TAGS)
        stats(deck, "mail")
        with pytest.raises(Conflict, match="lose their scores"):
            act(deck, "park", all=True)

    def test_the_back_is_that_of_a_priority_and_the_front_that_of_all(self, driver, deck):
        driver.enqueue("mail", ["a", "b", "c"])
        driver.enqueue("mail", ["x", "y"], options={"priority": 5})
        assert stats(deck, "mail").heads[0].time == pytest.approx(time.time(), abs=60)
        x, _, _, b, c = refs(messages(deck, state="waiting"))
        assert act(deck, "requeue", refs=[x]).changed == 1
        assert act(deck, "requeue", refs=[b, c], front=True).changed == 2
        with driver.worker("mail"):
            driver.wait_until_ran("abcxy")
            eventually(lambda: driver.order() == list("bcyxa"))

    def test_a_long_line_goes_to_the_back_once_and_in_its_order(self, driver, deck):
        driver.enqueue("mail", map(str, range(1300)))
        stats(deck, "mail")
        before = [each.id for each in messages(deck, state="waiting")]
        assert act(deck, "requeue", state="waiting", all=True).changed == 1300
        assert act(deck, "requeue", state="waiting", all=True, front=True).changed == 1300
        assert [each.id for each in messages(deck, state="waiting")] == before


class TestOldPriorityHueyWithExpiringResults(TestPriorityHuey):
    Driver = OldPriorityHuey


@pytest.mark.parametrize("serializer", ["protocol 2", "gzip", "signed zlib", "json", "signed json"])
def test_each_of_its_serializers_is_read(driver, deck, serializer):
    driver.serializer = serializer
    fail(driver, deck, ["t1"])
    assert messages(deck)[0].error == "RuntimeError: boom t1"
    driver.enqueue("mail", ["t2"], delay=600, keywords={"to": "Zoë"})
    (task,) = messages(deck, state="waiting", match="zoë")
    shown = json.loads(task.body)
    assert (task.kind, shown["args"], shown["kwargs"]) == ("__main__.record", ["t2"], {"to": "Zoë"})
    assert shown["due_at"] == pytest.approx(time.time() + 600, abs=60)


def test_a_serializer_of_its_own_makes_it_read_only(driver, deck):
    driver.serializer = "its own"
    driver.enqueue("mail", ["t1"], keywords={"answer": 1})
    with driver.worker("mail"):
        eventually(lambda: driver.r.exists("huey.results.mail"))
    driver.enqueue("mail", ["t2"])
    assert stats(deck, "mail").counts == {"waiting": 1, "delayed": 0}
    with pytest.raises(Conflict, match="unrecognised"):
        act(deck, "delete", state="waiting", all=True)


def test_a_look_alike_stays_a_plain_list(deck, r):
    r.lpush("huey.redis.mail", pickle.dumps(("id", "name")), '{"id": 1, "name": "x"}')
    assert [(each.layout, each.name) for each in deck.monitor.look_now().queue_stats] == [
        ("plain", "huey.redis.mail")
    ]


def test_keys_that_were_stored_as_plain_show_once(driver, deck):
    driver.enqueue("mail", TAGS)
    known = [
        DiscoveredKey("plain", b"huey.redis.mail", "list"),
        DiscoveredKey("plain", b"huey.schedule.mail", "seconds"),
    ]
    deck.catalog.learn(deck.catalog.clients["default"], known)
    assert [(each.layout, each.name) for each in deck.monitor.look_now().queue_stats] == [("huey", "mail")]


@pytest.mark.parametrize("zone", ["UTC0", "JST-9"])
def test_a_scheduled_task_is_overdue_by_its_own_time_and_can_be_deleted(driver, deck, r, zone):
    driver.enqueue("mail", ["later"], delay=600)
    with driver.worker("mail", TZ=zone):
        eventually(lambda: r.exists("huey.schedule.mail"))
    assert not stats(deck, "mail").trend.overdue_for
    assert messages(deck, state="delayed")[0].time == pytest.approx(time.time() + 600, abs=60)
    before = snapshot(r)
    assert undo(deck, act(deck, "delete", state="delayed", all=True)).changed == 1
    assert snapshot(r) == before
    assert Watching(deck, start=time.time() + 7800).look().trend.overdue_for == pytest.approx(7200, abs=60)


def test_a_priority_queue_that_was_empty_when_found_is_counted_and_keeps_its_type(server, deck, r):
    driver = PriorityHuey(server)
    driver.enqueue("mail", ["later"], delay=600)
    with driver.worker("mail"):
        eventually(lambda: r.exists("huey.schedule.mail"))
    mail = Watching(deck)
    mail.discover()
    driver.enqueue("mail", TAGS)
    assert mail.look().counts["waiting"] == 3
    purge = act(deck, "delete", state="waiting", all=True)
    assert count(deck, "mail", State.WAITING) == 0
    assert undo(deck, purge).changed == r.zcard("huey.redis.mail") == 3


def test_only_a_tasks_own_last_error_is_a_dead_letter(driver, deck, r):
    driver.enqueue("mail", ["fine"], keywords={"answer": "huey.utils Error"})
    with driver.worker("mail"):
        eventually(lambda: r.hlen("huey.results.mail") == 1)
        r.set("test:failing", 1)
        driver.enqueue("mail", ["again"], options={"retries": 1, "retry_delay": 600})
        driver.enqueue("mail", ["first"], then=True)
        eventually(lambda: r.hlen("huey.results.mail") == 4)
    assert stats(deck, "mail").counts == {"waiting": 0, "delayed": 1, "dead": 1}
    assert [each.error for each in messages(deck)] == ["RuntimeError: boom first"]


def test_many_results_are_read_in_steps_and_the_count_is_unknown_until_the_last(driver, deck, r):
    fail(driver, deck, TAGS)
    r.hset("huey.results.mail", mapping={f"id{at}": pickle.dumps(at) for at in range(5000)})
    mail = Watching(deck)
    assert State.DEAD not in mail.look().counts
    assert mail.run(7).counts[State.DEAD] == len(messages(deck)) == 3


def test_a_member_of_a_chord_is_not_deleted(driver, deck):
    driver.enqueue("mail", ["member"], chord=True)
    driver.enqueue("mail", ["piped"], chord=True, then=True)
    driver.enqueue("mail", ["alone"], then=True)
    stats(deck, "mail")
    purge = act(deck, "delete", state="waiting", all=True)
    assert (purge.changed, driver.counts("mail")["waiting"]) == (1, 2)


def test_a_task_that_is_too_large_to_read_has_its_name_and_no_argument(driver, deck):
    driver.enqueue("mail", ["t1"], rows=150_000)
    assert stats(deck, "mail").layout == "huey"
    (task,) = messages(deck, state="waiting")
    assert (task.kind, json.loads(task.body).keys()) == ("__main__.record", {"job_name", "job_id", "unread"})
