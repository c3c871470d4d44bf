"""What layouts remember belongs to one server of one deck."""

import json

from queues.layouts import LAYOUTS
from queues.model.queue import State


def bury(r, queue, count):
    jobs = (json.dumps({"jid": str(at), "class": "Send", "queue": queue}) for at in range(count))
    r.zadd("dead", {job: 1.7e9 + at for at, job in enumerate(jobs)})


def dead_counts(deck):
    deck.monitor.look_now()
    return {each.name: each.counts[State.DEAD] for each in deck.monitor.look_now().queue_stats}


def remembered(deck):
    return {id(each) for each in deck.catalog.clients["default"]._state.values()}


def test_servers_with_the_same_keys_are_counted_apart(r, start_redis, open_deck):
    second = start_redis()
    bury(r, "mail", 1500)
    bury(second.client, "video", 1500)
    decks = open_deck(""), open_deck("", url=second.url)
    assert list(map(dead_counts, decks)) == [{"mail": 1500}, {"video": 1500}]


def test_two_decks_of_one_server_share_nothing_and_no_layout_holds_state(r, open_deck):
    bury(r, "mail", 3)
    one, other = open_deck(""), open_deck("")
    assert (dead_counts(one), remembered(other)) == ({"mail": 3}, set())
    assert dead_counts(other) == {"mail": 3}
    assert remembered(one) and remembered(other) and remembered(one).isdisjoint(remembered(other))
    assert [name for name, layout in LAYOUTS.items() if vars(layout)] == []


def test_a_server_has_one_object_for_each_maker_and_arguments(deck):
    client = deck.catalog.clients["default"]
    client.state(list, "ab").append("c")
    assert (client.state(list, "ab"), client.state(list, "a")) == (["a", "b", "c"], ["a"])
