"""After Redis has gone back to a snapshot, what became of requeued messages is counted again exactly."""

from collections import Counter
from functools import partial
from random import Random

import pytest

from tests.support.operations import MAIL, act, numbered, traced, undo
from tests.support.processes import eventually

BODIES = [b"a", b"b", b"c"] * 20


def work_off(r, *dying):
    """The worker takes all that waits, and drops whatever does not die."""
    r.delete("mail")
    r.lpush("mail:dead", *dying)


@pytest.fixture
def restart(server, deck):
    def restart_():
        server.stop()
        server.start()
        deck.catalog.clients["default"].close()

    return restart_


def after_review(deck, requeue, *others):
    """Returns the outcomes of a requeue, once it and the others have been compared with their receipts."""
    eventually(lambda: not any(traced(deck, each).unsettled for each in (requeue, *others)))
    outcomes = vars(traced(deck, requeue).outcomes)
    return {name: outcomes[name] for name in ("waiting", "dead", "taken", "removed") if outcomes[name]}


def restore_all(r, deck, requeues):
    """Returns the dead letters, once every requeue that still counts has been undone."""
    after_review(deck, *requeues)
    for each in reversed(requeues):
        if traced(deck, each).changed:
            undo(deck, each, taken=True)
    return Counter(r.lrange("mail:dead", 0, -1))


def test_the_deaths_of_a_requeue_that_was_rolled_back_are_not_taken_from_an_earlier_one(r, deck, restart):
    r.lpush("mail:dead", *BODIES)
    first = act(deck, "requeue", all=True, limit=21)
    work_off(r, "a", "b", "b")
    assert traced(deck, first).outcomes.dead == 3
    r.save()
    second = act(deck, "requeue", all=True, limit=21)
    work_off(r, "c", "c")
    assert traced(deck, second).outcomes.dead == 2
    restart()
    assert restore_all(r, deck, [first, second]) == Counter(BODIES)


def test_messages_that_die_in_place_of_others_after_a_rollback_are_the_ones_that_count(r, deck, restart):
    r.lpush("mail:dead", *BODIES)
    first = act(deck, "requeue", all=True, limit=21)
    second = act(deck, "requeue", all=True, limit=21)
    r.save()
    r.rpop("mail", 21)
    r.lpush("mail:dead", "b", "b")
    assert traced(deck, first).outcomes.dead == 2
    restart()
    work_off(r, "c", "c")
    assert restore_all(r, deck, [first, second]) == Counter(BODIES)


@pytest.mark.parametrize("earlier", ["x", "a"])
def test_deaths_that_were_purged_long_before_a_restart_are_not_counted_against_a_later_requeue(
    r, deck, restart, earlier
):
    r.lpush("mail:dead", *[earlier] * 9)
    first = act(deck, "requeue", all=True)
    work_off(r, *[earlier] * 9)
    assert traced(deck, first).outcomes.dead == 9
    act(deck, "delete", state="dead", all=True)
    r.lpush("mail:dead", *BODIES)
    second = act(deck, "requeue", all=True, limit=21)
    work_off(r, "c", "c")
    r.save()
    restart()
    assert restore_all(r, deck, [second]) == Counter(BODIES)
    assert [traced(deck, each).outcomes.dead for each in (first, second)] == [9, 2]


def test_messages_that_died_again_and_were_purged_with_no_look_between_are_not_taken(r, deck):
    r.lpush("mail:dead", *BODIES)
    requeue = act(deck, "requeue", all=True)
    work_off(r, *BODIES[:50])
    purge = act(deck, "delete", state="dead", all=True)
    assert undo(deck, requeue, taken=True).changed == 10
    undo(deck, purge)
    assert Counter(r.lrange("mail:dead", 0, -1)) == Counter(BODIES)


def test_the_undo_of_a_later_requeue_leaves_the_equal_messages_of_an_earlier_one_waiting(r, deck):
    r.lpush("mail:dead", *BODIES)
    first, second = (act(deck, "requeue", all=True, limit=limit) for limit in (9, 21))
    undo(deck, second)
    assert traced(deck, first).outcomes.waiting == 9
    undo(deck, first, taken=True)
    assert (r.llen("mail"), Counter(r.lrange("mail:dead", 0, -1))) == (0, Counter(BODIES))


@pytest.mark.parametrize("state", ["waiting", "dead"])
def test_what_was_purged_before_a_restart_that_lost_nothing_is_not_taken(r, deck, restart, state):
    r.lpush("mail:dead", *range(10))
    requeue = act(deck, "requeue", all=True)
    if state == "dead":
        r.rename("mail", "mail:dead")
    purge = act(deck, "delete", state=state, all=True)
    traced(deck, requeue)
    r.save()
    restart()
    assert after_review(deck, requeue, purge) == {"dead" if state == "dead" else "removed": 10}


@pytest.mark.parametrize("bodies", [BODIES, numbered(60)], ids=["equal", "distinct"])
def test_deaths_that_were_purged_stay_dead_after_a_restart_while_others_of_their_requeue_wait(
    r, deck, restart, bodies
):
    r.lpush("mail:dead", *bodies)
    requeue = act(deck, "requeue", all=True)
    r.lpush("mail:dead", *r.rpop("mail", 20))
    purge = act(deck, "delete", state="dead", all=True)
    r.save()
    r.lpush("mail:dead", *r.rpop("mail", 7))
    assert traced(deck, requeue).outcomes.dead == 27
    restart()
    assert after_review(deck, requeue, purge) == {"dead": 20, "waiting": 40}
    undo(deck, requeue, taken=True)
    undo(deck, purge)
    assert Counter(r.lrange("mail:dead", 0, -1)) == Counter(bodies)


def test_of_two_deletes_only_the_one_that_redis_still_has_keeps_its_messages_removed(r, deck, restart):
    r.lpush("mail:dead", *numbered(10))
    requeue = act(deck, "requeue", all=True)
    kept = act(deck, "delete", state="waiting", all=True, limit=3)
    r.save()
    forgotten = act(deck, "delete", state="waiting", all=True, limit=2)
    assert traced(deck, requeue).outcomes.removed == 5
    restart()
    assert after_review(deck, requeue, kept, forgotten) == {"removed": 3, "waiting": 7}


def test_a_purge_just_after_a_restart_hides_no_death(r, deck, restart):
    r.lpush("mail:dead", *numbered(10))
    requeue = act(deck, "requeue", all=True)
    r.lpush("mail:dead", *r.rpop("mail", 4))
    r.save()
    restart()
    act(deck, "delete", state="dead", all=True)
    assert after_review(deck, requeue) == {"dead": 4, "waiting": 6}


def test_a_purge_of_messages_that_wait_again_after_a_restart_is_noted(r, deck, restart):
    r.lpush("mail:dead", *numbered(10))
    requeue = act(deck, "requeue", all=True)
    r.save()
    r.delete("mail")
    assert traced(deck, requeue).outcomes.taken == 10
    restart()
    act(deck, "delete", state="waiting", all=True)
    assert after_review(deck, requeue) == {"removed": 10}


def test_an_undo_with_no_leader_settles_a_move_from_another_queue_too(r, open_deck, server):
    deck = open_deck(f'{MAIL}\n[[queue]]\nname = "other"\npop = "right"\n')
    r.pipeline().lpush("mail:dead", *numbered(10)).lpush("other", "x", "y").execute()
    requeue = act(deck, "requeue", all=True)
    r.lpush("mail:dead", *r.rpop("mail", 4))
    act(deck, "move", "other", state="waiting", all=True, target="mail", confirm_target=True)
    r.save()
    server.stop()
    server.start()
    deck.catalog.clients["default"].close()
    assert undo(deck, requeue, taken=True).changed == 6
    assert (r.llen("mail"), sorted(r.lrange("mail:dead", 0, -1))) == (2, numbered(10))


def test_dead_letters_of_the_application_that_redis_forgot_cost_a_requeue_none_of_its_own(r, deck, restart):
    r.lpush("mail:dead", *numbered(4))
    requeue = act(deck, "requeue", all=True)
    work_off(r, *numbered(3))
    r.save()
    r.lpush("mail:dead", *numbered(2, "live"))
    assert traced(deck, requeue).outcomes.dead == 3
    restart()
    assert after_review(deck, requeue) == {"dead": 3, "taken": 1}


def test_a_forgotten_death_is_not_proved_by_an_equal_dead_letter_that_was_never_sent(r, deck, restart):
    r.lpush("mail:dead", "a", "a")
    requeue = act(deck, "requeue", all=True, limit=1)
    r.save()
    work_off(r, "a")
    assert traced(deck, requeue).outcomes.dead == 1
    restart()
    r.delete("mail")
    assert after_review(deck, requeue) == {"taken": 1}


def test_deaths_that_the_application_has_trimmed_outlast_a_restart_that_lost_nothing(r, deck, restart):
    r.lpush("mail:dead", *numbered(10))
    requeue = act(deck, "requeue", all=True)
    work_off(r, *numbered(10))
    traced(deck, requeue)
    r.ltrim("mail:dead", 0, 4)
    traced(deck, requeue)
    r.save()
    restart()
    r.lpush("mail:dead", "live")
    assert after_review(deck, requeue) == {"dead": 10}


def test_messages_stay_removed_if_redis_has_forgotten_the_undo_of_their_delete(r, deck, restart):
    r.lpush("mail:dead", *numbered(10))
    requeue, purge = act(deck, "requeue", all=True), act(deck, "delete", state="waiting", all=True)
    r.save()
    back = undo(deck, purge)
    assert traced(deck, requeue).outcomes.waiting == 10
    restart()
    assert after_review(deck, requeue, purge, back) == {"removed": 10}


@pytest.mark.slow
@pytest.mark.parametrize("bodies", [BODIES, numbered(60)], ids=["equal", "distinct"])
@pytest.mark.parametrize("seed", range(8))
def test_undoing_any_history_with_a_restart_leaves_each_message_once(r, deck, restart, seed, bodies):
    random = Random(seed)
    r.lpush("mail:dead", *bodies)
    operations, saved_before = [act(deck, "requeue", all=True, limit=30)], random.randrange(10)

    def work():
        for body in r.rpop("mail", 10) or ():
            if random.random() < 0.5:
                r.lpush("mail:dead", body)

    def operate(action, state):
        if r.llen("mail:dead" if state == "dead" else "mail"):
            operations.append(act(deck, action, state=state, all=True, limit=random.choice([3, 20])))

    moves = [("requeue", "dead"), ("delete", "dead"), ("delete", "waiting")]
    steps = [work, work, lambda: traced(deck, operations[0]), *(partial(operate, *each) for each in moves)]
    for at in range(10):
        if at == saved_before:
            r.save()
        random.choice(steps)()
    restart()
    work()
    after_review(deck, *operations)
    for each in reversed(operations):
        now = traced(deck, each)
        if now.changed and not (now.outcomes and now.outcomes.waiting + now.outcomes.taken == 0):
            undo(deck, each, taken=each.action == "requeue")
    assert Counter(r.lrange("mail:dead", 0, -1) + r.lrange("mail", 0, -1)) == Counter(bodies)
