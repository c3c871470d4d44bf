"""An operation removes only what was selected, and a trim never leaves fewer than it keeps."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from queues.broker.batches import Batches
from queues.broker.progress import Progress
from queues.broker.readers.spans import BATCH_BYTES
from queues.errors import Conflict, NotFound
from queues.model.change import Change
from queues.model.queue import State
from queues.operations.request import ActionRequest
from tests.frameworks.drivers.rq import RQDriver
from tests.support.operations import act, finished, messages, numbered, refs, undo

BIG = 5_000_000


def waiting(r):
    return r.lrange("mail", 0, -1)[::-1]


@pytest.mark.parametrize("drop", ["oldest", "newest"])
@pytest.mark.parametrize("equal", [False, True])
def test_two_overlapping_trims_leave_what_they_keep(r, proxy, proxied, deck, drop, equal):
    r.lpush("mail", *(original := [b"same"] * 20_000 if equal else numbered(20_000)))
    proxy.before(2, lambda: act(deck, "trim", keep=4000, drop=drop))
    done = act(proxied, "trim", keep=4000, drop=drop)
    assert waiting(r) == (original[:4000] if drop == "newest" else original[-4000:])
    assert (done.status, done.changed + done.gone, done.refused) == ("done", 16_000, 0)


@pytest.mark.parametrize("drop", ["oldest", "newest"])
def test_two_trims_of_a_priority_set_that_run_side_by_side_leave_what_they_keep(r, open_deck, drop):
    deck = open_deck('[[queue]]\nname = "mail"\npop = "min"')
    r.zadd("mail", {body: at % 7 for at, body in enumerate(numbered(20_000))})
    before = r.zrange("mail", 0, -1)
    with ThreadPoolExecutor(2) as pool:
        both = list(pool.map(lambda _: act(deck, "trim", keep=4000, drop=drop), range(2)))
    assert r.zrange("mail", 0, -1) == (before[:4000] if drop == "newest" else before[-4000:])
    assert sum(each.changed for each in both) == 16_000


@pytest.mark.parametrize("drop", ["oldest", "newest"])
@pytest.mark.parametrize("cap", [(0, 11_999), (-12_000, -1)])
def test_a_trim_beside_the_applications_own_ltrim_leaves_what_it_keeps(r, proxy, proxied, drop, cap):
    r.lpush("mail", *numbered(20_000))
    proxy.before(2, lambda: r.ltrim("mail", *cap))
    assert (act(proxied, "trim", keep=10_000, drop=drop).status, r.llen("mail")) == ("done", 10_000)


def test_a_trim_of_a_stream_or_of_jobs_stops_at_what_it_keeps(server, r, proxy, open_deck):
    RQDriver(server).enqueue("jobs", [f"t{at}" for at in range(1200)])
    ids = [r.xadd("events", {"n": at}) for at in range(1200)]
    deck = open_deck("", url=proxy.url)
    deck.monitor.look_now()
    proxy.before(2, lambda: r.ltrim("rq:queue:jobs", 0, -151))
    act(deck, "trim", "jobs", keep=100)
    proxy.before(proxy.batches + 2, lambda: r.xdel("events", *ids[-150:]))
    done = act(deck, "trim", "events", keep=100)
    assert (r.llen("rq:queue:jobs"), r.xlen("events"), "stopped at 100" in done.note) == (100, 100, True)


@pytest.mark.parametrize("pace", [{}, {"rate": 1000}, {"limit": 300}])
@pytest.mark.parametrize("older", [[], numbered(3000)], ids=["alone", "behind others"])
def test_orders_that_arrive_among_pings_stay(r, deck, pace, older):
    r.lpush("mail", *older, *[b"ping"] * 300)
    asked = ActionRequest(action="delete", queue="mail", state="waiting", all=True, **pace)
    confirmation = deck.operations.preview(asked).confirmation
    r.lpush("mail", *numbered(20, "order"), *[b"ping"] * 8)
    r.rpop("mail", 28)
    finished(deck, deck.operations.start(asked, "tester", confirmation))
    assert [body for body in waiting(r) if body.startswith(b"order")] == numbered(20, "order")


def test_a_list_that_repeats_a_long_run_of_bodies_is_taken_whole(r, deck):
    r.lpush("mail:dead", *(original := numbered(1500) * 4))
    assert (act(deck, "requeue", all=True).changed, waiting(r)) == (6000, original)


@pytest.mark.parametrize("count", [5, 6000])
def test_an_arrival_in_a_delayed_set_does_not_take_the_place_of_a_counted_message(r, proxy, proxied, count):
    r.zadd("mail:delayed", {body: 2e9 + at for at, body in enumerate(numbered(count))})
    proxy.before(1, lambda: r.zadd("mail:delayed", {b"late": 2e9 + count - 2.5}))
    assert act(proxied, "requeue", state="delayed", all=True).changed == count
    assert r.zrange("mail:delayed", 0, -1) == [b"late"]


@pytest.mark.slow
@pytest.mark.parametrize("big_matches", [False, True])
def test_a_few_very_large_messages_are_not_read_again_and_again(r, deck, big_matches):
    for block in range(6):
        small = [b"%s %d" % (b"junk" if at % 3 else b"smtp", 200 * block + at) for at in range(200)]
        r.lpush("mail:dead", *small, (b"smtp %d " if big_matches else b"junk %d ") % block + b"x" * BIG)
    r.config_resetstat()
    done = act(deck, "delete", state="dead", match="smtp")
    assert done.changed == 402 + 6 * big_matches
    assert r.info("stats")["total_net_output_bytes"] < 4 * 6 * BIG


def test_no_script_moves_more_than_its_budget_and_one_message(r, proxy, proxied):
    r.lpush("mail:dead", *numbered(2000), *(bytes([at]) * 600_000 for at in range(12)), *numbered(2000, "n"))
    sizes = [0]
    proxy.after(None, lambda: sizes.append(sum(map(len, r.lrange("mail", 0, -1)))))
    assert act(proxied, "requeue", all=True).changed == 4012
    assert max(after - before for before, after in pairwise(sizes)) < BATCH_BYTES + 600_000


@pytest.mark.parametrize("kind", ["list", "zset"])
@pytest.mark.parametrize("arrivals", [0, 2])
@pytest.mark.parametrize(
    "asked", [{"action": "delete", "all": True}, {"action": "trim", "keep": 0}, {"action": "trim", "keep": 2}]
)
def test_a_keys_time_to_live_is_kept_through_an_undo(r, deck, kind, arrivals, asked):
    def add(bodies):
        for body in bodies:
            r.lpush("mail:dead", body) if kind == "list" else r.zadd("mail:dead", {body: time.time()})

    add(numbered(5))
    r.expire("mail:dead", 5000)
    done = act(deck, state="dead", **asked)
    add(numbered(arrivals, "late"))
    undo(deck, done)
    assert 4900 < r.ttl("mail:dead") <= 5000


def test_a_message_that_has_gone_is_looked_for_only_near_its_place(r, deck):
    for _ in range(3):
        r.lpush("mail", *[b"x"] * 100_000)
    r.rpush("mail", b"wanted")
    selection = deck.select(deck.catalog.find("mail"))
    (message,) = selection.listing(1, selection.start()).messages
    r.rpop("mail")
    r.config_resetstat()
    with pytest.raises(NotFound, match="no longer there"):
        deck.content(message.ref)
    assert r.info("commandstats")["cmdstat_lrange"]["calls"] < 50


def test_a_command_of_unknown_type_is_not_sent(r, deck):
    with pytest.raises(ValueError, match="GEOADD"):
        Batches(deck.catalog.clients["default"], "test", b"mail").add(
            Progress(),
            deck.catalog.find("mail").bins[State.WAITING][0],
            [Change((("GEOADD", b"mail", 1, 1, "a"),))],
        )
    assert r.dbsize() == 0


def confirmed_after(deck, change, **asked):
    """Runs a request, with a change between its confirmation and its start."""
    asked = ActionRequest(**{"queue": "mail"} | asked)
    plan = deck.operations.preview(asked)
    change()
    return finished(deck, deck.operations.start(asked, "tester", plan.confirmation))


@pytest.mark.parametrize("at_batch", [None, 1, 2])
def test_messages_that_are_pushed_in_front_of_a_long_selection_stay(r, proxy, proxied, at_batch):
    r.lpush("mail", *numbered(9000))

    def urgent():
        r.rpop("mail", 10 if at_batch else 500)
        r.rpush("mail", *numbered(10, "urgent"))

    proxy.before(at_batch, urgent)
    limit = {"limit": 9000} if at_batch == 2 else {}
    confirmed_after(
        proxied, (lambda: None) if at_batch else urgent, action="delete", state="waiting", all=True, **limit
    )
    assert r.lrange("mail", 0, -1) == numbered(10, "urgent")


def test_a_long_selection_that_others_have_inserted_into_must_be_confirmed_again(r, deck):
    r.lpush("mail", *numbered(3000))
    with pytest.raises(Conflict, match="ask again"):
        confirmed_after(
            deck,
            lambda: r.linsert("mail", "AFTER", "m900", "new"),
            action="delete",
            state="waiting",
            all=True,
        )
    done = confirmed_after(
        deck, lambda: r.lrem("mail", 1, "m900"), action="delete", state="waiting", all=True
    )
    assert (done.changed, done.gone, r.llen("mail")) == (3000, 1, 0)


@pytest.mark.parametrize("change", ["trimmed", "inserted"])
def test_what_is_still_there_is_not_counted_as_gone_in_silence(r, proxy, proxied, change):
    chance = random.Random(1)
    r.lpush(
        "mail:dead",
        *(original := [chance.choice([b"ping", b"pong"] * 5 + [b"%d" % at]) for at in range(6000)]),
    )

    def insert():
        for body in [each for each in original if each.isdigit()][-100:]:
            r.linsert("mail:dead", "AFTER", body, b"new")

    proxy.before(2, insert if change == "inserted" else lambda: r.ltrim("mail:dead", 600, -1))
    done = act(proxied, "requeue", all=True, rate=10**6, stop_if_failing=False)
    left = [body for body in r.lrange("mail:dead", 0, -1) if body != b"new"]
    if change == "trimmed":
        assert (done.changed, left) == (5400, [])
    else:
        # Among bodies that repeat, 100 insertions near the tail cannot be told from 100 arrivals.
        assert done.changed == 6000 - len(left) >= 5900 and "may still be there" in done.note


@pytest.mark.parametrize("removed", ["the newest", "some in the middle"])
def test_an_export_of_large_messages_beside_removals_has_each_that_stayed_once(r, deck, removed):
    r.lpush("mail:dead", *(original := [body.ljust(20_000) for body in numbered(300)]))
    pages = deck.export(deck.select(deck.catalog.find("mail"), State.DEAD), None, "tester")
    gone = original[-1:] if removed == "the newest" else original[200:240]
    for body in gone:
        r.lrem("mail:dead", 1, body)
    lines = b"".join(pages).splitlines()
    assert [json.loads(line)["body"].encode() for line in lines] == [
        each for each in original if each not in gone
    ]


def test_an_export_that_loses_its_place_fails(r, deck):
    r.lpush("mail:dead", *[b"same"] * 3000, *numbered(20))
    pages = deck.export(deck.select(deck.catalog.find("mail"), State.DEAD), None, "tester")
    r.ltrim("mail:dead", 20, -1)
    with pytest.raises(Conflict, match="lost its place"):
        b"".join(pages)


def test_a_streams_entries_that_were_read_or_removed_since_the_confirmation_count_as_gone(r, open_deck):
    ids = [r.xadd("mail", {"n": at}) for at in range(100)]
    r.xgroup_create("mail", "workers", "0")
    deck = open_deck('[[queue]]\nname = "mail"')
    deck.monitor.look_now()
    done = confirmed_after(
        deck, lambda: r.xdel("mail", *ids[:10]), action="delete", state="done", all=True, limit=10
    )
    assert (done.changed, done.gone) == (0, 10)
    done = confirmed_after(
        deck,
        lambda: r.xreadgroup("workers", "w", {"mail": ">"}, 60),
        action="delete",
        state="waiting",
        all=True,
    )
    assert (done.changed, done.gone, r.xlen("mail")) == (30, 60, 60)


def test_a_ticked_member_that_was_added_anew_stays(r, deck):
    r.zadd("mail:delayed", {"job": 2e9})
    ticked = refs(messages(deck, state="delayed"))
    r.zadd("mail:delayed", {"job": 2.1e9})
    assert (act(deck, "delete", refs=ticked).gone, r.zcard("mail:delayed")) == (1, 1)


def test_a_requeue_keeps_its_order_beside_very_large_scores(r, open_deck):
    r.zadd("mail", {"there": 1.8e18})
    r.rpush("mail:dead", *"cba")
    act(
        open_deck('[[queue]]\nname = "mail"\npop = "min"\ndead = "mail:dead"'),
        "requeue",
        all=True,
        front=True,
    )
    assert r.zrange("mail", 0, -1) == [b"c", b"b", b"a", b"there"]


def test_an_undo_restores_each_place_though_a_worker_popped_during_the_delete(r, proxy, proxied):
    r.lpush("mail", "a", "b", "zap1", "c", "zap2", "d")
    proxy.after(1, lambda: r.rpop("mail"))
    undo(proxied, act(proxied, "delete", state="waiting", match="zap", rate=10))
    assert waiting(r) == [b"b", b"zap1", b"c", b"zap2", b"d"]


def test_the_data_of_an_rq_job_stays_while_a_copy_of_its_id_does(server, r, open_deck):
    RQDriver(server).enqueue("mail", ["a", "b"])
    ids = r.lrange("rq:queue:mail", 0, -1)
    r.rpush("rq:queue:mail", *ids)
    deck = open_deck("")
    deck.monitor.look_now()
    assert act(deck, "trim", keep=1).changed == 3
    assert [r.exists(b"rq:job:" + id) for id in ids] == [0, 1]
