import time

import pytest
from pydantic import ValidationError

from queues.operations.request import ActionRequest
from tests.support.operations import act, finished, messages, refs
from tests.support.watching import Watching

POP = '[[queue]]\nname = "mail"\npop = "right"\n'


@pytest.fixture
def pending(r, open_deck):
    r.xgroup_create("mail", "workers", mkstream=True)
    ids = [r.xadd("mail", {"n": at}) for at in range(4)]
    r.xreadgroup("workers", "gone", {"mail": ">"})
    r.xclaim("mail", "workers", "gone", 0, ids, idle=900_000)
    deck = open_deck("")
    deck.monitor.look_now()
    return deck, ids


@pytest.mark.parametrize("selection", [{"worker": "gone"}, {"held_for": "10m"}])
def test_an_entry_that_is_claimed_after_the_count_stays_with_its_new_consumer(r, pending, selection):
    deck, ids = pending
    asked = ActionRequest(action="requeue", queue="mail", **selection)
    plan = deck.operations.preview(asked)
    r.xclaim("mail", "workers", "alive", 0, ids[:1])
    done = finished(deck, deck.operations.start(asked, "tester", plan.confirmation))
    assert (plan.total, done.changed, r.xlen("mail")) == (4, 3, 7)
    assert r.xpending("mail", "workers")["consumers"] == [{"name": b"alive", "pending": 1}]


def test_a_worker_can_be_named_with_its_group_as_the_page_does(r, pending):
    assert act(pending[0], "requeue", worker="gone", group="workers").changed == 4


def test_a_worker_may_be_named_by_host_and_process(r, open_deck):
    r.lpush("mail", "waits")
    r.lpush("mail:processing:web-1:4711", "held")
    deck = open_deck(POP)
    deck.monitor.look_now()
    assert act(deck, "requeue", worker="web-1:4711").changed == 1
    assert r.lrange("mail", 0, -1) == [b"held", b"waits"]


def test_a_pending_entry_is_not_added_again_where_another_group_would_get_it_twice(r, pending):
    r.xgroup_create("mail", "audit", "0")
    done = act(pending[0], "requeue", worker="gone")
    assert (done.changed, done.refused, r.xlen("mail")) == (0, 4, 4)


def test_equal_messages_of_two_workers_are_told_apart(r, open_deck):
    for name in ("a", "b", "c"):
        r.lpush(f"mail:processing:{name}", "tick")
    deck = open_deck(POP)
    deck.monitor.look_now()
    assert act(deck, "requeue", worker="b", confirm_target=True).changed == 1
    assert [each.holder for each in messages(deck, state="active")] == ["a", "c"]


def test_a_shared_list_gives_up_only_what_was_seen_to_stand_in_it(r, open_deck):
    r.lpush("mail:processing", *(f"old{at}" for at in range(30)))
    mail = Watching(open_deck(POP, poll="10s"), start=time.time() - 700)
    mail.discover()
    mail.run(65)
    mail.restart()
    r.lpush("mail:processing", "new")
    mail.run(5)
    r.lpush("mail:processing", "not yet seen")
    assert act(mail.deck, "requeue", held_for="10m").changed == 30
    assert r.lrange("mail:processing", 0, -1) == [b"not yet seen", b"new"]


def test_with_no_sampler_nothing_in_a_list_is_known_to_be_held_long(r, open_deck):
    r.lpush("mail:processing", '{"enqueued_at": 1700000000}')
    deck = open_deck(POP)
    deck.monitor.look_now()
    assert act(deck, "requeue", held_for="1s").total == 0


@pytest.mark.parametrize("more", [{"state": "dead"}, {"all": True}])
def test_a_worker_is_a_selection_of_active_messages(more):
    with pytest.raises(ValidationError):
        ActionRequest(action="requeue", queue="mail", worker="a", **more)


def test_a_ticked_entry_that_was_delivered_of_late_is_not_requeued(r, pending):
    deck, ids = pending
    ticked = refs(messages(deck, state="active"))
    r.xclaim("mail", "workers", "alive", 0, ids[:1])
    done = act(deck, "requeue", refs=ticked)
    assert (done.changed, done.refused) == (3, 1)


@pytest.fixture
def watched(r, open_deck):
    """Its clock is ten minutes short of the real one."""

    def start(*bodies):
        r.lpush("mail:processing", *bodies)
        mail = Watching(open_deck(POP, poll="10s"), start=time.time() - 700)
        mail.discover()
        mail.run(64)
        return mail

    return start


@pytest.mark.parametrize("polls", [0, 6])
def test_a_fresh_copy_of_a_stuck_message_is_not_taken_with_it(r, watched, polls):
    mail = watched("sync:42")
    mail.run(6 - polls)
    r.lpush("mail:processing", "sync:42")
    mail.run(polls)
    assert act(mail.deck, "requeue", held_for="10m").changed == 0


def test_equal_messages_that_pass_by_leave_a_stuck_one_its_time(r, watched):
    mail = watched("stuck")
    mail.run(1, lambda _: r.lpush("mail:processing", "tick", "tick"))
    mail.run(5, lambda _: r.lrem("mail:processing", 1, "tick"))
    assert act(mail.deck, "requeue", held_for="10m").changed == 1


def test_large_messages_are_followed_and_those_beyond_the_limit_are_counted(watched):
    mail = watched(*(f"{at}".ljust(20_000) for at in range(120)))
    mail.run(6)
    plan = mail.deck.operations.preview(ActionRequest(action="requeue", queue="mail", held_for="10m"))
    assert (plan.total >= 90, plan.total + plan.untimed) == (True, 120)
