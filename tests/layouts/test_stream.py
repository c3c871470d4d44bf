import json

import pytest

from queues.errors import Conflict, GroupUnknown
from queues.model.queue import State
from queues.operations.request import ActionRequest
from tests.support.operations import act, messages, refs, undo


@pytest.fixture
def deck(open_deck):
    return open_deck("")


@pytest.fixture
def ids(r, deck):
    """A stream of 1,000, of which a group has read 900 and acknowledged 890."""
    pipe = r.pipeline()
    for at in range(1000):
        pipe.xadd("mail", {"n": at})
    ids = pipe.execute()
    r.xgroup_create("mail", "senders", "0")
    r.xreadgroup("senders", "crashed", {"mail": ">"}, 900)
    r.xack("mail", "senders", *ids[:890])
    counts(deck)
    return ids


def counts(deck):
    (stats,) = deck.monitor.look_now().queue_stats
    assert (stats.name, stats.layout, stats.error) == ("mail", "stream", None)
    return stats.counts


def numbers(deck, state, **options):
    return [int(json.loads(each.body)["n"]) for each in messages(deck, state=state, **options)]


def test_waiting_is_the_lag_and_active_the_pending_also_after_deletions(r, deck, ids):
    assert counts(deck) == {State.WAITING: 100, State.ACTIVE: 10, State.DONE: 1000}
    assert numbers(deck, "waiting", page=7) == list(range(900, 1000))
    assert numbers(deck, "active", page=3) == list(range(890, 900))
    assert numbers(deck, "done", page=300, backward=True) == list(range(1000))[::-1]
    r.xdel("mail", ids[950])
    assert counts(deck)[State.WAITING] == 99
    r.xtrim("mail", 20, approximate=False)
    assert counts(deck)[State.WAITING] == 20


def test_a_long_lag_that_redis_does_not_report_is_unknown(r, deck, ids):
    pipe = r.pipeline()
    for at in range(1500):
        pipe.xadd("mail", {"n": at})
    r.xdel("mail", pipe.execute()[5])
    assert State.WAITING not in counts(deck)


def test_each_group_and_consumer_is_listed_and_the_slowest_group_counts(r, deck, ids):
    r.xgroup_create("mail", "audit", "0")
    r.xreadgroup("audit", "a1", {"mail": ">"}, 2)
    assert (counts(deck)[State.WAITING], counts(deck)[State.ACTIVE]) == (998, 12)
    (groups,), consumers = deck.panels(deck.catalog.find("mail")), deck.workers(deck.catalog.find("mail"))
    assert [row[:4] for row in groups.rows] == [("audit", 998, 2, 1), ("senders", 100, 10, 1)]
    assert [(each.name, each.group, each.held) for each in consumers] == [
        ("crashed", "senders", 10),
        ("a1", "audit", 2),
    ]
    assert numbers(deck, "active", page=2) == [0, 1, *range(890, 900)]


def test_only_entries_that_are_idle_enough_are_claimed(r, deck, ids):
    r.xclaim("mail", "senders", "crashed", 0, ids[890:894], idle=120_000)
    done = act(deck, "claim", all=True, consumer="fresh")
    assert (done.changed, done.refused) == (4, 6)
    assert [id for id, _ in r.xreadgroup("senders", "fresh", {"mail": "0"})[0][1]] == ids[890:894]


def test_a_pending_entry_goes_to_the_dead_letter_stream_and_is_requeued_with_exact_fields(r, deck, ids):
    r.xadd("mail", {b"\xff": b"\x00\xfe", b"n": b"1000"})
    r.xreadgroup("senders", "crashed", {"mail": ">"})
    last = refs(messages(deck, state="active"))[-1:]
    assert act(deck, "move", refs=last, target_state="dead", confirm_target=True).changed == 1
    assert counts(deck) == {State.WAITING: 0, State.ACTIVE: 110, State.DEAD: 1, State.DONE: 1001}
    assert act(deck, "requeue", all=True).changed == 1
    ((_, fields),) = r.xreadgroup("senders", "fresh", {"mail": ">"})[0][1]
    assert (fields, r.xlen("mail:dead")) == ({b"\xff": b"\x00\xfe", b"n": b"1000"}, 0)
    with pytest.raises(Conflict, match="only at its end"):
        act(deck, "requeue", all=True, front=True)


def test_a_trim_says_how_many_unread_entries_it_drops_and_that_undo_is_not_exact(r, deck, ids):
    unread, inexact = deck.operations.preview(ActionRequest(action="trim", queue="mail", keep=60)).caveats
    assert (unread, "new ids" in inexact) == (
        "It drops 40 entries that the group senders has not read.",
        True,
    )
    done = act(deck, "trim", keep=60)
    assert (done.changed, counts(deck)[State.WAITING]) == (930, 60), "the 10 pending entries stay"
    assert undo(deck, done).changed == 930
    assert numbers(deck, "done") == [*range(890, 900), *range(940, 1000), *range(890), *range(900, 940)]


def test_a_search_deletes_only_the_unread_entries_that_match(r, deck, ids):
    assert act(deck, "delete", state="waiting", match="n=950").changed == 1
    assert act(deck, "delete", state="waiting", match="n=5").changed == 0
    assert r.xlen("mail") == 999


def test_a_configured_key_that_is_a_stream_is_one_with_discovery_off(r, open_deck):
    r.xadd("events", {"n": 1})
    r.xadd("parked", {"n": 2})
    deck = open_deck('discover = false\n[[queue]]\nname = "mail"\nkey = "events"\ndead = "parked"')
    assert counts(deck) == {State.WAITING: 1, State.ACTIVE: 0, State.DEAD: 1, State.DONE: 1}


def test_a_configured_key_that_is_absent_is_a_stream_if_its_dead_letters_are(r, open_deck):
    r.xadd("mail:dead", {"n": 1})
    deck = open_deck('[[queue]]\nname = "mail"\ndead = "mail:dead"')
    assert counts(deck)[State.DEAD] == 1
    assert (act(deck, "requeue", all=True).changed, r.xlen("mail")) == (1, 1)


def test_a_list_that_is_named_like_a_streams_dead_letters_is_not_hidden(r, deck):
    r.xadd("mail", {"n": 1})
    r.rpush("mail:dead", "a")
    found = {(each.name, each.layout) for each in deck.monitor.look_now().queue_stats}
    assert found == {("mail", "stream"), ("mail:dead", "plain")}


@pytest.fixture
def two_groups(r, deck):
    """Five entries, all pending for `senders` and three for `audit`."""
    ids = [r.xadd("mail", {"n": at}) for at in range(5)]
    for group, count in (("senders", 5), ("audit", 3)):
        r.xgroup_create("mail", group, "0")
        r.xreadgroup(group, f"{group}-1", {"mail": ">"}, count)
    counts(deck)
    return ids


def holders(r):
    pending = (
        each for group in ("senders", "audit") for each in r.xpending_range("mail", group, "-", "+", 99)
    )
    return [(each["message_id"], each["consumer"], each["times_delivered"]) for each in pending]


def test_a_claim_or_a_move_is_for_one_group(r, deck, two_groups):
    claim = {"action": "claim", "consumer": "fresh", "idle": 0}
    for order in (claim, {"action": "move", "state": "active", "target_state": "dead"}):
        with pytest.raises(GroupUnknown, match="audit, senders"):
            act(deck, all=True, **order)
    done = act(deck, all=True, group="audit", **claim)
    assert (done.changed, "in the group audit" in done.summary) == (3, True)
    assert [consumer for _, consumer, _ in holders(r)] == [b"senders-1"] * 5 + [b"fresh"] * 3


def test_the_undo_of_a_purge_of_pending_entries_makes_them_pending_again_and_doubles_none(
    r, deck, two_groups
):
    before = holders(r)
    done = act(deck, "delete", state="active", all=True)
    assert (done.changed, holders(r)) == (8, [])
    r.xdel("mail", two_groups[4])
    restored = undo(deck, done)
    assert (restored.status, restored.changed, restored.gone, r.xlen("mail")) == ("done", 7, 1, 4)
    assert holders(r) == [each for each in before if each[0] != two_groups[4]]
