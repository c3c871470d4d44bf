"""The copy that a requeue keeps, and its undo."""

from collections import Counter

import pytest

from queues.errors import Conflict, CopyTooLarge, Invalid
from queues.operations.order import Order
from queues.operations.outcomes import tracer
from queues.operations.steps import tracing
from tests.support.operations import MAIL, act, finished, numbered, traced, undo
from tests.support.processes import eventually
from tests.support.workers import job

BODIES = {"ids": [job(at) for at in range(1, 11)], "bytes": numbered(10), "equal": [b"a", b"b"] * 5}


def dead(r):
    return r.lrange("mail:dead", 0, -1)[::-1]


def copies(r):
    return r.keys("qdeck:*:copy")


@pytest.mark.parametrize("front", [False, True])
@pytest.mark.parametrize("bodies", BODIES.values(), ids=BODIES)
def test_an_undo_takes_back_what_waits_in_its_old_order_and_frees_the_copy(r, deck, bodies, front):
    r.lpush("mail", "live")
    r.lpush("mail:dead", *bodies)
    done = act(deck, "requeue", all=True, front=front)
    r.lpush("mail", "later")
    r.lpush("mail:dead", "new death")
    back = undo(deck, done)
    assert (back.status, back.changed, r.lrange("mail", 0, -1)) == ("done", 10, [b"later", b"live"])
    assert (dead(r), copies(r), undo(deck, done).id) == ([*bodies, b"new death"], [], back.id)


@pytest.mark.parametrize("bodies", BODIES.values(), ids=BODIES)
def test_the_taken_are_restored_only_if_asked_and_none_is_doubled(r, deck, bodies):
    r.lpush("mail:dead", *bodies)
    done = act(deck, "requeue", all=True)
    r.rpop("mail", 3)
    r.lpush("mail:dead", *r.rpop("mail", 2))
    r.lmove("mail", "mail:processing", "RIGHT", "LEFT")
    assert deck.operations.preview_undo(done.id).total == undo(deck, done).changed == 4
    assert deck.operations.preview_undo(done.id, taken=True).total == 3
    assert undo(deck, done, taken=True).changed == 3
    undo(deck, done, taken=True)
    assert Counter([*dead(r), *r.lrange("mail:processing", 0, -1)]) == Counter(bodies)
    outcomes = traced(deck, done).outcomes
    assert (outcomes.restored, outcomes.taken, outcomes.dead, outcomes.held) == (7, 0, 2, 1)


def test_an_equal_message_that_arrived_after_the_requeued_ones_had_left_stays(r, deck):
    r.lpush("mail:dead", *[b"ping"] * 5)
    done = act(deck, "requeue", all=True)
    r.rpop("mail", 3)
    traced(deck, done)
    r.lpush("mail", *[b"ping"] * 4)
    assert (undo(deck, done).changed, r.llen("mail")) == (2, 4)


def test_an_undo_that_would_change_nothing_is_refused_and_names_the_way_on(r, deck):
    r.lpush("mail:dead", "a")
    done = act(deck, "requeue", all=True)
    r.delete("mail")
    with pytest.raises(Conflict, match="--taken"):
        undo(deck, done)
    r.lpush("mail", "b")
    with pytest.raises(Invalid, match="only with the undo of a requeue"):
        undo(deck, act(deck, "delete", state="waiting", all=True), taken=True)


def test_the_copy_is_given_up_once_all_are_dead_again_and_none_is_kept_if_refused(r, deck, monkeypatch):
    r.lpush("mail:dead", *numbered(3))
    done = act(deck, "requeue", all=True)
    assert done.undoable and r.ttl(copies(r)[0]) > 3600
    r.lpush("mail:dead", *r.rpop("mail", 3))
    assert traced(deck, done).undoable
    monkeypatch.setattr(tracer, "WATCHED_FOR", 0)
    traced(deck, done)
    assert (traced(deck, done).undoable, copies(r)) == (False, [])
    assert (act(deck, "requeue", all=True, undo=False).undoable, copies(r), r.llen("mail")) == (False, [], 3)


def test_those_of_a_large_requeue_that_were_not_followed_are_restored_exactly(r, deck, monkeypatch):
    monkeypatch.setattr(tracing, "ALL_UP_TO", 100)
    bodies = [*numbered(2000), *[b"same"] * 1500]
    r.lpush("mail:dead", *bodies)
    done = act(deck, "requeue", all=True)
    taken = r.rpop("mail", 2500)
    r.lpush("mail:dead", *taken[900:1100], *taken[-10:])
    r.lpush("mail:processing", taken[1500])
    assert traced(deck, done).followed == 1000
    assert undo(deck, done, taken=True).changed == 3289
    assert Counter([*dead(r), taken[1500]]) == Counter(bodies) and not r.exists("mail")


def test_dead_letters_of_a_sorted_set_get_their_scores_back(r, open_deck):
    scored = {b"a": 1.7e9, b"b": 1.7e9 + 5, b"c": 1.7e9 + 9}
    r.zadd("mail:dead", scored)
    deck = open_deck('[[queue]]\nname = "mail"\npop = "right"\ndead = "mail:dead"')
    done = act(deck, "requeue", all=True)
    r.rpop("mail")
    assert undo(deck, done, taken=True).changed == 3
    assert dict(r.zrange("mail:dead", 0, -1, withscores=True)) == scored


def test_of_a_stream_only_what_was_not_acknowledged_is_restored(r, open_deck):
    r.xgroup_create("mail", "workers", mkstream=True)
    for at in range(6):
        r.xadd("mail:dead", {"n": at})
    deck = open_deck("")
    deck.monitor.look_now()
    done = act(deck, "requeue", all=True)
    [(_, read)] = r.xreadgroup("workers", "w1", {"mail": ">"}, 3)
    r.xack("mail", "workers", read[0][0], read[1][0])
    r.xdel("mail", r.xrange("mail")[3][0])
    assert undo(deck, done, taken=True).changed == 3
    assert sorted(fields[b"n"] for _, fields in r.xrange("mail:dead")) == [b"3", b"4", b"5"]


def test_an_undo_whose_reply_is_lost_restores_each_once(r, proxied, proxy):
    bodies = [b"a", b"b", b"c"] * 900
    r.lpush("mail:dead", *bodies)
    done = act(proxied, "requeue", all=True)
    r.rpop("mail", 1500)
    for nth in (2, 5):
        proxy.after(proxy.batches + nth, drop=True)
    assert finished(proxied, proxied.operations.undo(done.id, "tester", taken=True)).changed == 2700
    assert (Counter(dead(r)), r.llen("mail"), proxy.dropped) == (Counter(bodies), 0, 2)


def test_a_copy_that_does_not_fit_is_refused_before_the_confirmation(r, open_deck):
    r.lpush("mail:dead", *(b"%d" % at + b"x" * 1000 for at in range(3000)))
    r.config_set("maxmemory", r.info("memory")["used_memory"] + 2_000_000)
    deck = open_deck(MAIL)
    with pytest.raises(CopyTooLarge, match=r"would take about 3\.\d MB.*--no-undo"):
        deck.operations.preview(Order(action="requeue", queue="mail", all=True))
    assert act(deck, "requeue", all=True, limit=100).undoable
    assert act(deck, "requeue", all=True, undo=False).changed == 2900


def test_a_copy_is_refused_also_where_its_size_is_known_only_after_the_start(r, open_deck):
    r.lpush("mail:dead", *(b"%d" % at + b"x" * 1000 for at in range(3000)))
    r.config_set("maxmemory", r.info("memory")["used_memory"] + 2_000_000)
    deck = open_deck(MAIL)
    done = finished(deck, deck.operations.start(Order(action="requeue", queue="mail", match="xx"), "tester"))
    assert (done.status, done.changed, r.llen("mail:dead")) == ("failed", 0, 3000)
    assert "--no-undo" in done.note


@pytest.mark.parametrize("bodies", BODIES.values(), ids=BODIES)
def test_deaths_that_redis_has_gone_back_on_no_longer_count(server, r, deck, bodies):
    r.lpush("mail:dead", *bodies)
    done = act(deck, "requeue", all=True)
    r.lpush("mail:dead", *r.rpop("mail", 2))
    r.save()
    r.lpush("mail:dead", *r.rpop("mail", 4))
    r.rpop("mail", 2)
    assert traced(deck, done).returned == 6
    server.stop()
    server.start()
    # This time a worker drops the four that had died, and two others die.
    r.lpush("mail:dead", r.rpop("mail", 5)[4])
    r.lpush("mail:dead", r.rpop("mail"))
    eventually(lambda: traced(deck, done).returned == 4)
    assert undo(deck, done, taken=True).changed == 6
    assert (Counter(dead(r)), r.llen("mail")) == (Counter(bodies), 0)


def test_equal_bodies_are_restored_rightly_after_others_died_in_place_of_forgotten_deaths(server, r, deck):
    bodies = [b"a"] * 3 + [b"b"] * 3
    r.lpush("mail:dead", *bodies * 2)
    done = act(deck, "requeue", all=True, limit=6)
    r.save()
    r.lpush("mail:dead", *r.rpop("mail", 2))
    assert traced(deck, done).returned == 2
    server.stop()
    server.start()
    r.lpush("mail:dead", *r.rpop("mail", 6)[-2:])
    eventually(lambda: traced(deck, done).outcomes.waiting == 0)
    assert undo(deck, done, taken=True).changed == 4
    assert Counter(dead(r)) == Counter(bodies * 2)
