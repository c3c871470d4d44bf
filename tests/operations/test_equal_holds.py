"""A message in a processing list is held only for as long as no equal one can have taken its place."""

import time
from contextlib import ExitStack
from itertools import count

import pytest

from queues.operations.request import ActionRequest
from tests.support.cluster import RedisCluster
from tests.support.operations import act, finished, messages, refs
from tests.support.watching import Watching

POP = '[[queue]]\nname = "mail"\npop = "right"\n'
OWN, SHARED = "mail:processing:w1", "mail:processing"


@pytest.fixture
def watch(open_deck):
    """After 70 polls its clock is the real one."""

    def start(**more):
        mail = Watching(open_deck(POP, poll="10s", **more), start=time.time() - 700)
        mail.discover()
        return mail

    return start


def held(mail, **selection):
    return mail.deck.operations.preview(
        ActionRequest(action="requeue", queue="mail", held_for="5m", **selection)
    ).total


def next_tick(r, key):
    """The worker finishes, and at once gets an equal message, which no poll sees waiting."""
    return lambda _: r.pipeline().lrem(key, 1, "tick").lpush(key, "tick").execute()


def other_jobs(r, key):
    numbers = count()

    def play(_):
        number = next(numbers)
        r.lrem(key, 1, f"job{number - 1}")
        r.lpush(key, f"job{number}")

    return play


@pytest.mark.parametrize("tracking", ["+client|tracking", "-client|tracking"])
@pytest.mark.parametrize("key", [OWN, SHARED])
def test_equal_messages_back_to_back_are_not_held_until_their_worker_hangs(r, watch, key, tracking):
    r.execute_command("ACL", "SETUSER", "default", "-client", "+client|id", "+client|list", tracking)
    r.lpush(key, "tick")
    mail = watch()
    mail.run(35, next_tick(r, key))
    assert (mail.stats.counts["active"], held(mail)) == (1, 0)
    mail.run(35)
    assert act(mail.deck, "requeue", held_for="5m").changed == 1


def test_a_busy_worker_is_seen_to_move_and_raises_no_warning(r, watch):
    r.lpush(OWN, "tick")
    mail = watch()
    mail.run(70, next_tick(r, OWN))
    (worker,) = mail.deck.workers(mail.deck.catalog.find("mail"))
    assert (worker.held_since, worker.moved_at, mail.stats.trend.held) == (mail.now, mail.now, 0)


def test_in_a_shared_list_a_message_that_may_be_stuck_still_warns(r, watch):
    r.lpush(SHARED, "stuck")
    mail = watch()
    mail.run(70, lambda _: r.pipeline().lpush(SHARED, "quick").lrem(SHARED, 1, "quick").execute())
    assert (held(mail), "has been held" in mail.health.summary) == (0, True)


def test_a_hung_worker_is_told_from_a_busy_one_with_the_same_bodies(r, watch):
    r.lpush("mail", *["tick"] * 5)
    for key in (OWN, "mail:processing:hung"):
        r.lpush(key, "tick")
    mail = watch()
    mail.run(70, next_tick(r, OWN))
    assert (held(mail, worker="w1"), held(mail, worker="hung")) == (0, 1)


def test_a_message_that_others_are_seen_to_pass_is_held(r, watch):
    r.lpush(SHARED, "stuck")
    mail = watch()
    mail.run(70, other_jobs(r, SHARED))
    assert act(mail.deck, "requeue", held_for="5m").changed == 1
    assert r.lrange("mail", 0, -1) == [b"stuck"]


def test_a_message_that_overtakes_others_in_a_shared_list_has_come_anew(r, watch):
    r.lpush(SHARED, "tick")
    mail, others = watch(), other_jobs(r, SHARED)
    for _ in range(35):
        mail.run(1, others)
        mail.run(1, next_tick(r, SHARED))
    assert (mail.stats.counts["active"], held(mail)) == (2, 0)


def test_a_message_beside_others_is_not_held_while_equal_ones_wait(r, watch):
    r.lpush("mail", "tick")
    r.lpush(SHARED, "tick")
    mail = watch()
    mail.run(70, next_tick(r, SHARED), other_jobs(r, SHARED))
    assert (mail.stats.counts["active"], held(mail)) == (2, 0)


@pytest.mark.parametrize("gap", ["restart", "connection", "flush"])
def test_a_hold_starts_afresh_after_a_time_in_which_writes_went_unseen(r, watch, gap):
    r.lpush(OWN, "tick")
    mail = watch()
    mail.run(65)
    assert held(mail) == 1
    if gap == "restart":
        mail.restart()
    elif gap == "connection":
        r.client_kill_filter(_id=next(each["id"] for each in r.client_list() if "t" in each["flags"]))
    else:
        r.pipeline().flushdb().lpush(OWN, "tick").execute()
    mail.run(5)
    assert (mail.stats.counts["active"], held(mail)) == (1, 0)


def test_the_time_since_the_last_sample_does_not_count(r, watch):
    r.lpush(OWN, "tick")
    mail = watch()
    mail.run(20)
    assert held(mail) == 0
    assert (
        mail.deck.operations.preview(ActionRequest(action="requeue", queue="mail", held_for="2m")).total == 1
    )


def test_no_connection_is_kept_once_nothing_is_held(r, watch):
    r.lpush(OWN, "tick")
    mail = watch()
    mail.run(3)
    assert r.pubsub_channels() == [b"__redis__:invalidate"]
    r.delete(OWN)
    mail.run(65)
    assert r.pubsub_channels() == []


def test_writes_are_seen_on_every_node_of_a_cluster(tmp_path, watch):
    with ExitStack() as cleanup:
        cluster, keys = RedisCluster(tmp_path / "cluster", cleanup), [f"{SHARED}:w{at}" for at in range(8)]
        for key in keys:
            cluster[key].lpush(key, "tick")
        mail = watch(url=cluster.url)
        mail.run(70, *(next_tick(cluster[key], key) for key in keys[:4]))
        workers = mail.deck.workers(mail.deck.catalog.find("mail"))
        assert {each.name for each in workers if mail.now - each.held_since > 600} == {"w4", "w5", "w6", "w7"}


@pytest.mark.parametrize(("replaced", "requeued"), [(False, 1), (True, 0)])
def test_a_policys_request_that_runs_late_leaves_an_equal_message_that_came_since(
    r, watch, replaced, requeued
):
    r.lpush(OWN, "tick")
    mail = watch()
    mail.run(69)
    asked = ActionRequest(action="requeue", queue="mail", refs=refs(messages(mail.deck, state="active")))
    mail.run(1, *[next_tick(r, OWN)] * replaced)
    done = finished(
        mail.deck, mail.deck.operations.start(asked.model_copy(update={"held_for": 300}), "policy")
    )
    assert (done.changed, r.llen(OWN)) == (requeued, 1 - requeued)
