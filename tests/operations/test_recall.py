"""The copy that a requeue keeps, and its undo."""

from collections import Counter

import pytest

from queues.broker.batches import Batches
from queues.errors import Conflict, CopyTooLarge, Invalid
from queues.model.identity import MessageIdentity
from queues.operations.outcomes import tracer, whereabouts
from queues.operations.request import ActionRequest
from queues.operations.steps import tracing
from tests.support.operations import MAIL, act, finished, numbered, start, traced, undo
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
        deck.operations.preview(ActionRequest(action="requeue", queue="mail", all=True))
    assert act(deck, "requeue", all=True, limit=100).undoable
    assert act(deck, "requeue", all=True, undo=False).changed == 2900


def test_a_copy_is_refused_also_where_its_size_is_known_only_after_the_start(r, open_deck):
    r.lpush("mail:dead", *(b"%d" % at + b"x" * 1000 for at in range(3000)))
    r.config_set("maxmemory", r.info("memory")["used_memory"] + 2_000_000)
    deck = open_deck(MAIL)
    done = finished(
        deck, deck.operations.start(ActionRequest(action="requeue", queue="mail", match="xx"), "tester")
    )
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


def test_live_messages_that_die_ahead_of_equal_requeued_ones_do_not_settle_those(r, deck):
    r.lpush("mail", *["x"] * 4)
    r.lpush("mail:dead", *["x"] * 4)
    done = act(deck, "requeue", all=True)
    r.lpush("mail:dead", *r.rpop("mail", 4))
    assert (traced(deck, done).outcomes.waiting, traced(deck, done).outcomes.dead) == (4, 0)
    r.rpop("mail", 4)
    assert (undo(deck, done, taken=True).changed, r.llen("mail:dead")) == (4, 8)


def test_an_undo_leaves_the_equal_messages_that_were_waiting_behind_those_sent_to_the_front(r, deck):
    r.lpush("mail", *["x"] * 20)
    r.lpush("mail:dead", *["x"] * 5)
    done = act(deck, "requeue", all=True, front=True)
    r.rpop("mail", 3)
    assert (traced(deck, done).outcomes.waiting, traced(deck, done).outcomes.taken) == (2, 3)
    undo(deck, done, taken=True)
    assert (r.llen("mail"), r.llen("mail:dead")) == (20, 5)


def test_an_undo_leaves_a_message_that_was_added_again_after_it_had_been_taken(r, deck):
    r.lpush("mail:dead", "a", "b")
    done = act(deck, "requeue", all=True)
    r.rpop("mail")
    traced(deck, done)
    r.lpush("mail", "a")
    assert (undo(deck, done).changed, r.lrange("mail", 0, -1)) == (1, [b"a"])


def test_a_message_that_waits_again_with_a_note_of_its_failure_is_not_restored_too(r, deck):
    r.lpush("mail:dead", job(1), job(2))
    done = act(deck, "requeue", all=True)
    r.rpop("mail", 2)
    r.lpush("mail", job(1, "once more"))
    undo(deck, done, taken=True)
    assert (r.llen("mail"), dead(r)) == (1, [job(2)])


def test_held_messages_are_not_restored_beside_a_queue_too_long_to_be_searched(r, deck, monkeypatch):
    monkeypatch.setattr(whereabouts, "LOOKED_AT", 50)
    r.lpush("mail", *numbered(100, "live"))
    r.lpush("mail:dead", "a", "b", "c")
    done = act(deck, "requeue", all=True, front=True)
    r.lmove("mail", "mail:processing", "RIGHT", "LEFT")
    r.rpop("mail")
    undo(deck, done, taken=True)
    assert (r.llen("mail"), sorted(dead(r))) == (100, [b"b", b"c"])


def test_messages_in_a_processing_list_that_was_unknown_are_not_restored(r, open_deck):
    deck = open_deck('[[queue]]\nname = "mail"\npop = "right"\ndead = "mail:dead"\ndead_oldest = "right"')
    r.lpush("mail:dead", "a", "b")
    done = act(deck, "requeue", all=True)
    r.lmove("mail", "mail:processing:w-1", "RIGHT", "LEFT")
    r.rpop("mail")
    undo(deck, done, taken=True)
    assert dead(r) == [b"b"]


def test_deaths_are_seen_in_a_dead_list_that_the_application_trims(r, deck):
    r.lpush("mail:dead", *numbered(100))
    done = act(deck, "requeue", all=True, limit=10)
    r.lpush("mail:dead", *numbered(10, "other"))
    traced(deck, done)
    r.pipeline().lpush("mail:dead", *r.rpop("mail", 10)).ltrim("mail:dead", 0, 99).execute()
    assert (r.llen("mail:dead"), traced(deck, done).returned) == (100, 10)


@pytest.mark.parametrize(
    "removal",
    [
        {"action": "delete", "all": True},
        {"action": "delete", "match": "m"},
        {"action": "trim", "keep": 0},
        {"action": "move", "all": True, "target": "other"},
    ],
    ids=["purge", "filter", "trim", "move"],
)
def test_what_an_operator_has_removed_from_the_queue_is_not_restored_too(r, open_deck, removal):
    deck = open_deck(MAIL + '[[queue]]\nname = "other"\npop = "right"')
    r.lpush("mail:dead", *numbered(5))
    done = act(deck, "requeue", all=True)
    r.rpop("mail")
    removed = act(deck, state="waiting", confirm_target="target" in removal, **removal)
    assert removed.changed == traced(deck, done).outcomes.removed == 4
    assert (undo(deck, done, taken=True).changed, dead(r)) == (1, [b"m0"])
    if removed.undoable:
        undo(deck, removed)
    assert r.llen("mail") + r.llen("other") == 4


def test_messages_are_followed_again_once_their_delete_is_undone(r, deck):
    r.lpush("mail:dead", *numbered(10))
    requeue, purge = act(deck, "requeue", all=True), act(deck, "delete", state="waiting", all=True)
    assert traced(deck, requeue).outcomes.removed == 10
    undo(deck, purge)
    r.rpop("mail", 4)
    outcomes = traced(deck, requeue).outcomes
    assert (outcomes.removed, outcomes.waiting, outcomes.taken) == (0, 6, 4)
    undo(deck, requeue, taken=True)
    assert (r.llen("mail"), sorted(dead(r))) == (0, numbered(10))


def test_entries_that_the_undo_of_a_delete_has_added_again_are_not_restored_too(r, open_deck):
    r.xgroup_create("mail", "workers", mkstream=True)
    r.xadd("mail:dead", {"to": "ann"})
    deck = open_deck('[[queue]]\nname = "mail"\ndead = "mail:dead"\n')
    requeue = act(deck, "requeue", all=True)
    assert undo(deck, act(deck, "delete", state="waiting", all=True)).changed == 1
    with pytest.raises(Conflict, match="Nothing is left to restore"):
        undo(deck, requeue, taken=True)


def test_the_confirmation_says_how_many_may_have_come_back_changed(r, deck):
    r.lpush("mail:dead", "a", "b")
    done = act(deck, "requeue", all=True)
    r.lpush("mail:dead", r.rpop("mail", 2)[0] + b" again")
    [caveat] = deck.operations.preview_undo(done.id, taken=True).caveats
    assert caveat.startswith("1 of them may have come back changed")


@pytest.fixture
def requeue_to_a_stream(r, open_deck):
    def requeue(entries):
        r.xgroup_create("mail", "workers", mkstream=True)
        for fields in entries:
            r.xadd("mail:dead", fields)
        deck = open_deck("")
        deck.monitor.look_now()
        return deck, act(deck, "requeue", all=True)

    return requeue


def acknowledge(r, count):
    [(_, read)] = r.xreadgroup("workers", "w1", {"mail": ">"}, count)
    r.xack("mail", "workers", *(id for id, _ in read))


def test_later_equal_entries_of_a_stream_are_neither_counted_nor_taken_back(r, requeue_to_a_stream):
    deck, done = requeue_to_a_stream([{"k": "x"}] * 3)
    later = [r.xadd("mail", {"k": "x"}) for _ in range(3)]
    acknowledge(r, 2)
    assert (traced(deck, done).outcomes.finished, traced(deck, done).outcomes.waiting) == (2, 1)
    assert undo(deck, done).changed == 1
    assert [id for id, _ in r.xrange("mail")][2:] == later


def test_another_entry_with_the_same_id_field_is_no_finish(r, requeue_to_a_stream):
    deck, done = requeue_to_a_stream([{"id": at, "event": "paid"} for at in range(1, 4)])
    for at in range(1, 4):
        r.xadd("mail", {"id": at, "event": "shipped"}, maxlen=3, approximate=False)
    acknowledge(r, 3)
    assert undo(deck, done, taken=True).changed == r.xlen("mail:dead") == 3


def test_acknowledged_entries_that_were_not_followed_are_not_restored(r, requeue_to_a_stream, monkeypatch):
    monkeypatch.setattr(tracing, "ALL_UP_TO", 10)
    monkeypatch.setattr(tracing, "ELSE_FIRST", 10)
    deck, done = requeue_to_a_stream([{"n": at} for at in range(1300)])
    acknowledge(r, 1290)
    assert traced(deck, done).followed < 1290
    assert undo(deck, done, taken=True).changed == r.xlen("mail:dead") == 10


def test_of_equal_entries_those_that_a_worker_deleted_are_restored(r, requeue_to_a_stream):
    deck, done = requeue_to_a_stream([{"k": "x"}] * 6)
    acknowledge(r, 2)
    traced(deck, done)
    acknowledge(r, 4)
    r.xdel("mail", r.xrange("mail")[3][0])
    r.xadd("mail:dead", {"k": "x"})
    outcomes = traced(deck, done).outcomes
    assert (outcomes.finished, outcomes.dead, outcomes.taken) == (4, 1, 1)


def test_an_undo_waits_for_a_look_that_counts(server, r, deck):
    r.lpush("mail:dead", *numbered(6))
    earlier, done = (act(deck, "requeue", all=True, limit=3) for _ in range(2))
    traced(deck, done)
    r.rpop("mail", 6)
    r.save()
    server.stop()
    server.start()
    # Another worker is still comparing the earlier requeue with its receipt.
    deck.store.operations.update(earlier.id, unsettled=True, owner="another", owned_until=2**32)
    running = deck.operations.undo(done.id, "tester", taken=True)
    eventually(lambda: "It waits" in (deck.store.operations.get(running.id).note or ""))
    deck.store.operations.update(earlier.id, owned_until=0)
    deck.upkeep.tend(deck.executor.client(done))
    assert (finished(deck, running).changed, dead(r)) == (3, numbered(6)[3:])


@pytest.mark.parametrize("action", ["requeue", "delete"])
def test_a_message_that_others_take_just_before_its_batch_is_not_noted_as_moved(r, deck, monkeypatch, action):
    r.lpush("mail:dead", *numbered(10))
    requeue = act(deck, "requeue", all=True) if action == "delete" else None
    shift, taken = Batches.shift, []

    def after_a_pop(*arguments):
        taken.extend([] if taken else r.rpop("mail" if requeue else "mail:dead", 2))
        return shift(*arguments)

    monkeypatch.setattr(Batches, "shift", after_a_pop)
    moved = act(deck, action, state="waiting" if requeue else "dead", all=True)
    noted = deck.store.followed.fingerprints(moved.id, moved.changed)
    assert taken == numbered(2)
    assert [each.identity for each in noted] == [MessageIdentity.of_body(each) for each in numbered(10)[2:]]


def test_messages_stay_removed_until_the_undo_of_their_delete_is_complete(r, deck, monkeypatch):
    r.lpush("mail:dead", *numbered(1500))
    requeue, delete = act(deck, "requeue", all=True), act(deck, "delete", state="waiting", match="m")
    restore = Batches.restore

    def only_one_batch(batches, progress, *rest):
        if progress.changed:
            raise Conflict("It stops here.")
        return restore(batches, progress, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Batches, "restore", only_one_batch)
        assert 0 < undo(deck, delete).changed < 1500
    assert traced(deck, requeue).outcomes.taken == 0
    undo(deck, delete)
    assert traced(deck, requeue).outcomes.waiting == 1500


def test_a_message_that_an_undo_took_back_is_no_new_death_in_a_list_of_unknown_order(r, open_deck):
    deck = open_deck('[[queue]]\nname = "mail"\npop = "right"\ndead = "mail:dead"\n')
    r.lpush("mail:dead", job(1), job(2))
    requeue = act(deck, "requeue", all=True)
    r.rpop("mail")
    assert undo(deck, requeue).changed == 1
    r.lpush("mail:dead", job(3))
    assert undo(deck, requeue, taken=True).changed == 1
    assert sorted(dead(r)) == sorted(job(at) for at in (1, 2, 3))


def test_a_message_that_dies_again_just_before_a_purge_takes_it_is_not_restored_too(r, deck, monkeypatch):
    r.lpush("mail:dead", *map(job, range(4)))
    requeue = start(deck, "requeue", all=True, max_depth=2, stop_if_failing=False)
    eventually(lambda: r.llen("mail") == 2)
    shift = Batches.shift

    def after_two_more_were_sent_and_died(*arguments):
        monkeypatch.setattr(Batches, "shift", shift)
        r.rpop("mail", 2)
        finished(deck, requeue)
        r.lpush("mail:dead", *r.rpop("mail", 2))
        return shift(*arguments)

    monkeypatch.setattr(Batches, "shift", after_two_more_were_sent_and_died)
    assert act(deck, "delete", state="dead", all=True).changed == 2
    outcomes = traced(deck, requeue).outcomes
    assert (outcomes.taken, outcomes.dead) == (2, 2)
