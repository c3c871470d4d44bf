"""Moving waiting messages to the back, and parking them."""

import threading
from collections import Counter
from itertools import count
from random import Random

import pytest
from pydantic import ValidationError

from queues.catalog.discovery import discover
from queues.errors import Conflict
from queues.operations.request import ActionRequest
from tests.support.operations import MAIL, act, finished, messages, numbered, start, undo
from tests.support.processes import eventually


def flood(size):
    return [b"%b-%d" % (b"acme" if at % 10 < 7 else b"other", at) for at in range(size)]


def counts(deck):
    return {each.name: each.counts for each in deck.monitor.look_now().queue_stats}


@pytest.mark.parametrize("pop", ["left", "right"])
@pytest.mark.parametrize("asked", [{"match": "acme"}, {"all": True, "limit": 4321}, {"all": True}])
def test_messages_go_to_the_back_in_their_order(r, open_deck, pop, asked):
    line, deck = flood(6000), open_deck(MAIL.replace("right", pop))
    r.rpush("mail", *line[:: 1 if pop == "left" else -1])
    moved = [body for body in line if asked.get("match", "").encode() in body][: asked.get("limit")]
    done = act(deck, "requeue", state="waiting", **asked)
    assert (done.changed, done.target_state) == (len(moved), "waiting")
    assert "to the back" in done.summary
    stayed = sorted(set(line) - set(moved), key=lambda body: int(body.split(b"-")[1]))
    assert r.lrange("mail", 0, -1)[:: 1 if pop == "left" else -1] == stayed + moved


def test_equal_bodies_go_to_the_back_once_each(r, deck):
    r.lpush("mail", *[b"acme", b"acme", b"other"] * 1500, b"acme")
    assert act(deck, "requeue", state="waiting", match="acme").changed == 3001
    assert r.lrange("mail", 0, -1) == [b"acme"] * 3001 + [b"other"] * 1500


def test_a_lost_reply_moves_nothing_twice(r, proxy, proxied):
    line = flood(5000)
    r.lpush("mail", *line)
    proxy.after(2, drop=True)
    assert act(proxied, "requeue", state="waiting", match="acme").changed == 3500
    assert r.lrange("mail", 0, -1)[::-1] == sorted(line, key=lambda body: b"acme" in body)


def test_a_member_goes_to_the_back_of_a_priority_set(r, open_deck):
    deck = open_deck('[[queue]]\nname = "mail"\npop = "min"')
    r.zadd("mail", {"acme-1": 1, "other": 2, "acme-2": 3})
    assert act(deck, "requeue", state="waiting", match="acme").changed == 2
    assert r.zrange("mail", 0, -1) == [b"other", b"acme-1", b"acme-2"]
    with pytest.raises(Conflict, match="lose their scores"):
        act(deck, "park", all=True)


@pytest.mark.parametrize("action", ["requeue", "park"])
def test_beside_live_producers_and_consumers_each_message_is_there_once(r, deck, action):
    sent, taken, stop = flood(20_000), [], threading.Event()
    r.lpush("mail", *sent)

    def traffic():
        numbers = count()
        while not stop.wait(0.002) and len(taken) < 10_000:
            taken.extend(r.rpop("mail", 3))
            sent.append(b"new-%d" % next(numbers))
            r.lpush("mail", sent[-1])

    thread = threading.Thread(target=traffic)
    thread.start()
    try:
        done = act(deck, action, state="waiting", match="acme")
    finally:
        stop.set()
        thread.join()
    left = r.lrange("mail", 0, -1)[::-1]
    parked = [each.body for each in messages(deck, state="parked")] if action == "park" else []
    assert (done.status, done.note) == ("done", None)
    assert Counter(taken + left + parked) == Counter(sent)
    floods = [b"acme" in body for body in left if not body.startswith(b"new")]
    assert floods == sorted(floods)


@pytest.mark.parametrize("config", ["", MAIL, "discover = false\n" + MAIL])
def test_parked_messages_are_found_again_with_a_new_store(r, open_deck, tmp_path, config):
    r.lpush("mail", *numbered(5))
    deck = open_deck(config)
    counts(deck)
    done = act(deck, "park", all=True, pop="right")
    assert (done.changed, done.state, done.target_state) == (5, "waiting", "parked")
    assert [r.ttl(key) for key in r.keys("qdeck:*:parked:*")] == [-1]
    for each in (deck, open_deck(config, data=tmp_path / "new")):
        assert {name: own["parked"] for name, own in counts(each).items()} == {"mail": 5}
    assert undo(each, act(each, "delete", state="parked", match="m1")).changed == 1
    r.lpush("mail", "new")
    assert act(each, "requeue", state="parked", all=True, pop="right").changed == 5
    assert r.rpop("mail", 9) == [b"new", *numbered(5)]


def test_a_queue_whose_messages_are_all_parked_is_not_forgotten(r, open_deck, monkeypatch):
    r.lpush("mail", "one")
    deck = open_deck("")
    counts(deck)
    act(deck, "park", all=True, pop="right")
    monkeypatch.setattr("queues.catalog.catalog._TOUCH_AFTER", 0)
    (client,) = deck.catalog.clients.values()
    before = dict(deck.catalog.inventory(client).discovered_keys)
    list(discover(deck.catalog, client))
    after = deck.catalog.inventory(client).discovered_keys
    assert len(before) == 2
    assert all(after[finding] > seen_at for finding, seen_at in before.items())


def test_a_preview_parks_nothing_and_only_waiting_messages_are_parked(r, deck):
    r.lpush("mail", "one")
    assert deck.operations.preview(ActionRequest(action="park", queue="mail", all=True)).total == 1
    assert "parked" not in deck.catalog.find("mail").bins
    with pytest.raises(Conflict, match="only waiting messages"):
        act(deck, "park", state="dead", all=True)
    with pytest.raises(ValidationError, match="use the action park"):
        ActionRequest(action="move", queue="mail", state="dead", all=True, target_state="parked")


def test_a_stream_says_why_its_entries_keep_their_places(r, open_deck):
    r.xadd("mail", {"a": 1})
    r.xgroup_create("mail", "readers", "0")
    deck = open_deck("")
    counts(deck)
    for action, why in (("requeue", "in the stream already"), ("park", "new ids")):
        with pytest.raises(Conflict, match=why):
            act(deck, action, state="waiting", all=True)


def test_an_outcome_says_when_equal_bodies_leave_it_unsure(r, deck):
    r.lpush("mail", *["acme", "other"] * 10)
    asked = ActionRequest(action="park", queue="mail", match="acme")
    plan = deck.operations.preview(asked)
    r.rpop("mail", 4)
    done = finished(deck, deck.operations.start(asked, "tester", plan.confirmation))
    assert (done.changed, done.gone, done.note) == (8, 2, None)
    r.lpush("mail", *["acme", "other"] * 10)
    plan = deck.operations.preview(asked)
    r.rpop("mail", 4)
    r.lpush("mail", "acme", "other")
    done = finished(deck, deck.operations.start(asked, "tester", plan.confirmation))
    assert r.lrange("mail", 0, 1) == [b"other", b"acme"] and done.changed
    assert "may still be there" in done.note


def test_among_few_distinct_bodies_many_arrivals_do_not_pass_for_counted_ones(r, deck):
    random = Random(1)
    counted = [f"{random.choice(['acme', 'other'])}-{random.randrange(7)}".encode() for _ in range(3000)]
    counted[-1] = counted[-2] = b"acme-1"
    r.lpush("mail", *counted)
    operation = start(deck, "delete", state="waiting", match="acme", rate=1000.0)
    arrivals = [f"acme-{random.randrange(7)}".encode() for _ in range(200)]
    eventually(lambda: deck.store.operations.get(operation.id).changed)
    r.pipeline().rpop("mail", 600).lpush("mail", *arrivals).execute()
    finished(deck, operation)
    left = r.lrange("mail", 0, -1)[::-1]
    assert left[-200:] == arrivals and not any(b"acme" in each for each in left[:-200])
