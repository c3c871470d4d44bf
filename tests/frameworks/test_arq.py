import json
import time

import pytest
import redis

from queues.browse.find import SearchCursor
from queues.errors import Conflict
from queues.model.queue import DiscoveredKey, State
from tests.frameworks.drivers.arq import ArqDriver, OldArq
from tests.frameworks.results import SECRET, InASortedSet, fail
from tests.frameworks.suite import TAGS, count, snapshot, stats
from tests.support.operations import act, messages, refs, undo
from tests.support.processes import eventually
from tests.support.watching import Watching


@pytest.fixture
def deck(open_deck):
    return open_deck("")


@pytest.fixture
def driver(server):
    return ArqDriver(server)


def tags(deck, state):
    return [json.loads(each.body)["args"][0] for each in messages(deck, state=state, page=7)]


def layouts(deck):
    return [(each.layout, each.name) for each in deck.monitor.look_now().queue_stats]


class TestArq(InASortedSet):
    Driver = ArqDriver

    def test_a_delayed_job_that_nobody_starts_becomes_overdue(self, driver, deck):
        """In arq it is then a waiting job, as old as it is late."""
        driver.enqueue("mail", ["later"], delay=600)
        mail = Watching(deck)
        mail.discover()
        mail.now += 7800
        assert (mail.look().backlog, mail.stats.counts["delayed"]) == (1, 0)
        assert mail.now - mail.stats.heads[0].time == pytest.approx(7200, abs=60)

    def test_a_running_job_is_active_and_is_left_alone(self, driver, deck, r):
        r.sadd("test:holding", "t1")
        driver.enqueue("mail", TAGS)
        driver.enqueue("mail", ["later"], delay=600)
        stats(deck, "mail")
        first = refs(messages(deck, state="waiting"))[0]
        with driver.worker("mail"):
            eventually(lambda: r.keys("arq:retry:*"))
            assert stats(deck, "mail").counts == driver.counts("mail")
            assert [tags(deck, state) for state in ("active", "waiting", "delayed")] == [
                ["t1"],
                ["t2", "t3"],
                ["later"],
            ]
            assert act(deck, "delete", refs=[first]).changed == 0
            with pytest.raises(Conflict, match="a worker is running them"):
                act(deck, "delete", state="active", all=True)
            assert act(deck, "delete", state="waiting", all=True, limit=1).changed == 1
            r.delete("test:holding")
            driver.wait_until_ran(["t1", "t3"])
        assert (driver.ran(), driver.counts("mail")["delayed"]) == ({"t1": 1, "t3": 1}, 1)

    def test_jobs_go_to_the_front_in_their_order(self, driver, deck):
        driver.enqueue("mail", "abcd")
        stats(deck, "mail")
        assert act(deck, "requeue", refs=refs(messages(deck, state="waiting")[2:]), front=True).changed == 2
        with driver.worker("mail"):
            eventually(lambda: driver.order() == list("cdab"), 60)


class TestOldArq(TestArq):
    Driver = OldArq


@pytest.mark.slow
def test_long_states_are_acted_on_whole_and_apart(driver, deck):
    now, later = [f"n{at}" for at in range(1100)], [f"l{at}" for at in range(450)]
    driver.enqueue("mail", now)
    driver.enqueue("mail", later, delay=600)
    stats(deck, "mail")
    assert act(deck, "requeue", state="waiting", all=True).changed == 1100
    assert undo(deck, act(deck, "delete", state="delayed", all=True)).changed == 450
    assert act(deck, "requeue", state="delayed", all=True, limit=300).changed == 300
    assert [json.loads(each.body)["args"][0] for each in messages(deck, state="waiting")] == now + later[:300]
    assert len(messages(deck, state="delayed", backward=True, page=70)) == 150
    assert act(deck, "delete", state="waiting", match="n109").changed == 11
    assert act(deck, "delete", state="waiting", all=True).changed == 1389
    assert driver.counts("mail") == {"waiting": 0, "delayed": 150, "active": 0, "dead": 0}
    assert len(driver.r.keys("arq:job:*")) == 150


def test_more_running_jobs_than_one_stretch_are_all_counted(driver, deck, r):
    held = [f"t{at}" for at in range(140)]
    r.sadd("test:holding", *held)
    driver.enqueue("mail", held)
    with driver.worker("mail", TEST_JOBS="130"):
        eventually(lambda: count(deck, "mail", State.ACTIVE) == 130, 60)
    assert (stats(deck, "mail").backlog, tags(deck, "waiting")) == (10, held[130:])
    assert len(messages(deck, state="active")) == 130


def test_a_delete_stops_a_worker_that_is_about_to_start_the_job(driver, deck, r):
    driver.enqueue("mail", ["t1"])
    stats(deck, "mail")
    (id,) = r.zrange("mail", 0, -1)
    with r.pipeline() as worker:
        worker.watch(b"arq:in-progress:" + id)
        act(deck, "delete", state="waiting", all=True)
        worker.multi()
        worker.set(b"arq:in-progress:" + id, 1)
        with pytest.raises(redis.WatchError):
            worker.execute()
    assert not r.keys("arq:*")


def test_an_undo_restores_a_jobs_expiry_tries_and_abort(driver, deck, r):
    driver.enqueue("arq:queue", ["t1"])
    (id,) = r.zrange("arq:queue", 0, -1)
    r.set(b"arq:retry:" + id, 2, ex=600)
    r.zadd("arq:abort", {id: r.zscore("arq:queue", id)})
    assert layouts(deck) == [("arq", "arq:queue")]
    before = snapshot(r)
    purge = act(deck, "delete", "arq:queue", state="waiting", all=True)
    assert not r.keys("arq:*")
    undo(deck, purge)
    assert snapshot(r) == before


def test_a_job_whose_data_has_expired_is_missing_and_not_requeued(driver, deck, r):
    driver.enqueue("mail", TAGS, delay=600)
    r.delete(b"arq:job:" + r.zrange("mail", 0, 0)[0])
    stats(deck, "mail")
    assert messages(deck, state="delayed")[0].error.startswith("Missing")
    assert act(deck, "requeue", state="delayed", all=True).changed == 2


def test_a_set_that_was_stored_as_plain_shows_once(driver, deck):
    driver.enqueue("mail", TAGS)
    deck.catalog.learn(deck.catalog.clients["default"], [DiscoveredKey("plain", b"mail", "milliseconds")])
    assert layouts(deck) == [("arq", "mail")]


def test_look_alikes_and_an_index_of_job_ids_are_not_its_queues(driver, deck, r):
    driver.enqueue("mail", TAGS)
    r.zadd("jobs:by-time", dict.fromkeys(r.zrange("mail", 0, -1), int(time.time() * 1000) + 1))
    r.zadd("arq:queue", {"an-id": int(time.time() * 1000)})
    r.set("web:health-check", "ok")
    assert [name for layout, name in layouts(deck) if layout == "arq"] == ["mail"]


def test_a_prefix_names_a_queue_whose_jobs_prove_nothing(driver, open_deck):
    driver.enqueue("shop:mail", ["t1"], delay=600, keywords={"_expires": 3600})
    assert ("arq", "shop:mail") not in layouts(open_deck(""))
    assert layouts(open_deck('[prefixes]\narq = ["shop:"]')) == [("arq", "shop:mail")]


@pytest.mark.parametrize("serializer", ["json", "msgpack"])
def test_other_usual_serializers_are_read(driver, deck, serializer):
    driver.serializer = serializer
    fail(driver, deck, ["t1"])
    assert messages(deck)[0].error == "unable to serialize result"
    driver.enqueue("mail", ["t2"], keywords={"count": 3})
    shown = json.loads(messages(deck, state="waiting")[0].body)
    assert (shown["job_name"], shown["args"], shown["kwargs"]) == ("record", ["t2"], {"count": 3})


def test_a_serializer_of_its_own_makes_it_read_only(driver, deck):
    driver.serializer = "its own"
    driver.enqueue("arq:queue", TAGS)
    assert stats(deck, "arq:queue").counts == {"waiting": 3, "delayed": 0, "active": 0}
    with pytest.raises(Conflict, match="unrecognised"):
        act(deck, "delete", "arq:queue", state="waiting", all=True)


def test_a_large_failure_is_counted_and_its_secret_is_masked_in_the_error(driver, deck):
    fail(driver, deck, [SECRET], keywords={"password": SECRET}, rows=5000)
    (failure,) = messages(deck)
    assert failure.error.startswith("RuntimeError: boom") and SECRET not in failure.error


def test_a_job_that_is_too_large_to_read_has_its_name(driver, deck):
    driver.enqueue("mail", ["t1"], rows=150_000)
    assert layouts(deck) == [("arq", "mail")]
    assert messages(deck, state="waiting")[0].kind == "record"


def test_a_search_of_every_queue_finds_each_job_once_in_its_state(driver, deck):
    fail(driver, deck, ["to-ann-1"])
    driver.enqueue("mail", ["to-ann-2"])
    driver.enqueue("mail", ["to-ann-3"], delay=600)
    hits = deck.find(SearchCursor("to-ann"), 60).hits
    assert sorted(hit.message.ref.state for hit in hits) == ["dead", "delayed", "waiting"]
