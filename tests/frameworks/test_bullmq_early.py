"""BullMQ 4, 5.0 to 5.19, and BullMQ for Python, most of which record no version."""

import pytest

from queues.errors import Conflict
from queues.model.queue import State
from tests.frameworks.drivers import bullmq as drivers
from tests.frameworks.suite import TAGS, WithItsOwnRetry, count, stats
from tests.frameworks.test_bullmq import fresh_workers, tags  # noqa: F401
from tests.support.operations import act, messages, refs, undo
from tests.support.processes import eventually
from tests.support.watching import Watching

pytestmark = pytest.mark.slow


class Pausing:
    @pytest.mark.parametrize(("pause", "resume"), [("qdeck", "qdeck"), ("qdeck", "own"), ("own", "qdeck")])
    def test_no_job_is_lost_to_a_pause_whoever_makes_and_ends_it(self, driver, deck, pause, resume):
        driver.enqueue("mail", ["t1"])
        driver.enqueue("mail", ["t2"], delay=600)
        stats(deck, "mail")
        act(deck, "pause") if pause == "qdeck" else driver.call("pause", "mail")
        assert act(deck, "requeue", state="delayed", all=True).changed == 1
        with driver.worker("mail"):
            driver.enqueue("mail", ["t3"])
            found = stats(deck, "mail")
            assert (found.paused, found.backlog, driver.ran()) == (True, 3, {})
            act(deck, "resume") if resume == "qdeck" else driver.call("resume", "mail")
            driver.wait_until_ran(TAGS)
        assert list(driver.ran().items()) == [(tag, 1) for tag in TAGS]


class AtAnEnd(Pausing, WithItsOwnRetry):
    """The oldest or the newest of the versions for Node, or of those for Python."""


class InBetween(Pausing):
    @pytest.fixture
    def driver(self, server):
        return self.Driver(server)


class TestOldestBullMQ4(AtAnEnd):
    Driver = drivers.OldestBullMQ4


class TestBullMQ4(InBetween):
    Driver = drivers.BullMQ4


class TestOldestBullMQ5(InBetween):
    Driver = drivers.OldestBullMQ5


class TestUnversionedBullMQ5(AtAnEnd):
    Driver = drivers.UnversionedBullMQ5


class TestPythonBullMQ2(AtAnEnd):
    Driver = drivers.PythonBullMQ2


class TestPythonBullMQ3(AtAnEnd):
    Driver = drivers.PythonBullMQ3


@pytest.fixture
def driver(server):
    return drivers.BullMQ4(server)


@pytest.fixture
def deck(open_deck):
    return open_deck("")


def test_a_marker_in_the_list_is_no_job(driver, deck, r):
    driver.enqueue("mail", ["later"], delay=600)
    (marker,) = r.lrange("bull:mail:wait", 0, -1)
    found = stats(deck, "mail")
    assert (found.counts[State.WAITING], found.backlog, found.heads, tags(deck, "waiting")) == (0, 0, (), [])
    driver.enqueue("mail", [*TAGS, "t4"])
    assert (count(deck, "mail", State.WAITING), tags(deck, "waiting")) == (4, [*TAGS, "t4"])
    assert undo(deck, act(deck, "delete", refs=refs(messages(deck, state="waiting"))[1:2])).changed == 1
    assert tags(deck, "waiting") == [*TAGS, "t4"]
    assert act(deck, "delete", state="waiting", all=True, limit=1).changed == 1
    assert act(deck, "trim", state="waiting", keep=2).changed == 1
    assert act(deck, "delete", state="waiting", all=True).changed == 2
    assert r.lrange("bull:mail:wait", 0, -1) == [marker]


def test_a_job_goes_to_the_front_past_a_marker_and_all_run_once(driver, deck):
    driver.enqueue("mail", ["later"], delay=600)
    driver.enqueue("mail", TAGS)
    stats(deck, "mail")
    assert act(deck, "requeue", state="waiting", match="t3", front=True).changed == 1
    with driver.worker("mail"):
        driver.wait_until_ran(TAGS)
    assert list(driver.ran().items()) == [("t3", 1), ("t1", 1), ("t2", 1)]


def test_workers_are_unknown_until_one_has_named_its_connection(server, deck):
    driver, mail = drivers.OldestBullMQ4(server), Watching(deck)
    driver.enqueue("mail", ["t1"])
    mail.discover()
    assert mail.look().workers is None
    with driver.worker("mail"):
        eventually(lambda: mail.look().workers == 1, 60)
    eventually(lambda: mail.look().workers == 0)


@pytest.mark.parametrize("Driver", [drivers.BullMQ4, drivers.UnversionedBullMQ5])
def test_a_prioritized_job_wakes_an_idle_worker_of_either_version(server, deck, Driver):
    driver, options = Driver(server), [{"priority": 3}]
    driver.enqueue("mail", ["t1"], delay=600, options=options)
    with driver.worker("mail"):
        eventually(lambda: stats(deck, "mail").workers == 1, 60)
        act(deck, "requeue", state="delayed", all=True)
        driver.wait_until_ran(["t1"])
        act(deck, "pause")
        driver.enqueue("mail", ["t2"], options=[{"priority": 9}])
        driver.enqueue("mail", ["t3"], delay=600, options=options)
        act(deck, "requeue", state="delayed", all=True)
        assert server.client.zrange("bull:mail:prioritized", 0, -1) == [b"3", b"2"]
        act(deck, "resume")
        driver.wait_until_ran(TAGS)


def test_the_next_run_of_a_repeatable_job_is_left_alone(driver, deck):
    driver.call("repeat", "mail")
    stats(deck, "mail")
    assert "scheduler" in act(deck, "delete", state="delayed", all=True).note


def test_a_queue_with_no_meta_hash_is_not_taken_for_bulls(driver, deck, r):
    driver.enqueue("mail", TAGS)
    r.delete("bull:mail:meta")
    assert [each.layout for each in deck.monitor.look_now().queue_stats] == ["bullmq"]


def test_the_priority_set_of_bullmq_3_makes_a_queue_read_only(server, deck, r):
    drivers.OldestBullMQ4(server).enqueue("mail", TAGS)
    r.zadd("bull:mail:priority", {"1": 1})
    stats(deck, "mail")
    with pytest.raises(Conflict, match="3 or older"):
        act(deck, "delete", state="waiting", all=True)


def test_a_long_paused_list_is_joined_in_parts_and_in_order(server, deck, r, monkeypatch):
    monkeypatch.setattr("queues.layouts.bullmq.pause.MOST_JOINED", 2)
    driver = drivers.PythonBullMQ3(server)
    driver.enqueue("mail", list("abcde"))
    stats(deck, "mail")
    act(deck, "pause")
    driver.enqueue("mail", ["f"])
    assert act(deck, "pause").status == "done"
    assert act(deck, "resume").changed == 1
    assert (r.lrange("bull:mail:wait", 0, -1), stats(deck, "mail").paused) == (
        [b"%d" % at for at in range(6, 0, -1)],
        False,
    )


def test_a_failed_run_of_a_repeatable_job_can_be_requeued(driver, deck, r):
    driver.call("repeat", "mail")
    ((id, _),) = r.zpopmin("bull:mail:delayed")
    r.zadd("bull:mail:failed", {id: 1})
    stats(deck, "mail")
    assert act(deck, "requeue", all=True).changed == 1
