"""An action rests on what is known, and asks for the rest. Planning stores none of it."""

import json
import sqlite3
from contextlib import closing

import pytest

from queues.errors import DeadOrderUnknown, EndUnknown, TargetUnseen
from queues.model.queue import State
from queues.operations.request import ActionRequest
from tests.support.operations import act, finished, messages, numbered, refs, undo
from tests.support.processes import eventually

POP_ONLY = '[[queue]]\nname = "mail"\npop = "right"'


@pytest.fixture
def discovering(open_deck):
    return open_deck("")


def stored(deck):
    with closing(sqlite3.connect(deck.settings.data / "qdeck.sqlite")) as connection:
        return list(connection.iterdump())


def test_a_key_that_has_never_been_seen_is_written_only_once_it_is_confirmed(r, discovering):
    r.rpush("shop:failed", "x", "y")
    discovering.monitor.look_now()
    with pytest.raises(EndUnknown, match="confirm_target"):
        act(discovering, "requeue", "shop", all=True)
    for asked in ({"action": "requeue", "all": True}, {"action": "add", "body": "z"}):
        with pytest.raises(TargetUnseen, match="confirm_target"):
            act(discovering, queue="shop", pop="left", **asked)
    assert r.keys() == [b"shop:failed"]
    act(discovering, "requeue", "shop", all=True, limit=1, pop="left", confirm_target=True)
    assert r.lpop("shop") == b"x"
    assert act(discovering, "requeue", "shop", all=True).changed == 1


def test_a_preview_writes_nothing_in_redis_or_the_store(r, open_deck):
    deck = open_deck('[[queue]]\nname = "mail"')
    r.rpush("mail", "a", "b")
    before = stored(deck)
    plan = deck.operations.preview(
        ActionRequest(action="move", queue="mail", state="waiting", all=True, target_state="dead", pop="left")
    )
    assert (plan.total, plan.target_unseen, r.keys(), stored(deck)) == (2, True, [b"mail"], before)
    assert State.DEAD not in deck.catalog.find("mail").bins


@pytest.mark.parametrize("push", ["lpush", "rpush"])
@pytest.mark.parametrize("how", ["purge", "ticked", "paced"])
def test_an_undo_asks_for_the_end_if_it_matters_and_restores_in_front(r, discovering, push, how):
    pop = "right" if push == "lpush" else "left"
    getattr(r, push)("q", *numbered(5))
    discovering.monitor.look_now()
    asked = {"all": True, "state": "waiting", "rate": 1000 if how == "paced" else None}
    if how == "ticked":
        asked = {"refs": refs(messages(discovering, "q", "waiting"))}
    assert undo(discovering, act(discovering, "delete", "q", **asked)).changed == 5, "nothing has arrived"
    done = act(discovering, "delete", "q", **asked)
    getattr(r, push)("q", *numbered(2, "late"))
    with pytest.raises(EndUnknown):
        undo(discovering, done)
    finished(discovering, discovering.operations.undo(done.id, "tester", pop))
    assert r.lrange("q", 0, -1)[:: -1 if pop == "right" else 1] == numbered(5) + numbered(2, "late")


def test_an_end_that_was_given_after_the_purge_counts_for_its_undo(r, discovering):
    r.lpush("q", *numbered(5))
    discovering.monitor.look_now()
    done = act(discovering, "delete", "q", state="waiting", all=True)
    r.lpush("q", b"late")
    discovering.catalog.remember_end(discovering.catalog.find("q"), "right")
    undo(discovering, done)
    assert r.rpop("q", 9) == [*numbered(5), b"late"]


def test_a_trim_asks_for_the_order_of_a_dead_list_that_nothing_shows(r, open_deck):
    deck = open_deck(POP_ONLY)
    r.rpush("mail:dead", *numbered(10))
    deck.monitor.look_now()
    with pytest.raises(DeadOrderUnknown, match="dead_oldest"):
        act(deck, "trim", state="dead", keep=6)
    act(deck, "trim", state="dead", keep=6, dead_oldest="left")
    act(deck, "trim", state="dead", keep=3)
    assert r.lrange("mail:dead", 0, -1) == numbered(10)[-3:]


@pytest.mark.parametrize("name", ["failed_at", "enqueued_at"])
def test_the_order_of_a_dead_list_is_read_from_its_times(r, open_deck, name):
    deck = open_deck(POP_ONLY)
    r.rpush("mail:dead", *(letters := [json.dumps({name: 1_700_000_000 + at}).encode() for at in range(10)]))
    deck.monitor.look_now()
    act(deck, "trim", state="dead", keep=3)
    assert r.lrange("mail:dead", 0, -1) == letters[-3:]


def test_the_order_of_a_dead_list_is_observed(r, open_deck):
    deck = open_deck(POP_ONLY, poll="100ms")
    r.rpush("mail:dead", *numbered(9))
    deck.start()
    eventually(lambda: any(each.counts for each in deck.monitor.overview().queue_stats))
    r.rpush("mail:dead", b"m9")
    eventually(lambda: not deck.catalog.find("mail").dead_list.head_assumed)
    act(deck, "trim", state="dead", keep=3)
    assert r.lrange("mail:dead", 0, -1) == numbered(10)[-3:]


def test_messages_that_come_back_at_the_other_end_are_counted(r, open_deck):
    deck = open_deck(POP_ONLY)
    r.rpush("mail:dead", *numbered(50))
    deck.monitor.look_now()
    done = act(deck, "requeue", all=True, limit=10)
    r.rpush("mail:dead", *r.rpop("mail", 10))
    deck.upkeep.tend(deck.catalog.clients["default"])
    assert deck.store.operations.get(done.id).returned == 10
