"""After Redis has gone back to a snapshot, the deaths of equal messages are counted again exactly."""

from collections import Counter

import pytest

from tests.support.operations import act, traced, undo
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


def restore_all(r, deck, requeues):
    """Returns the dead letters, once every requeue that still counts has been undone."""
    eventually(lambda: not any(traced(deck, each).unsettled for each in requeues))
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
