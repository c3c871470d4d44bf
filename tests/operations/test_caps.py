"""Queues that their producers trim."""

from collections import Counter

import pytest

from queues.errors import Conflict
from queues.operations import wording
from queues.operations.caps import REMEMBERED
from queues.operations.request import ActionRequest
from tests.monitor.test_losses import stream_backlog, work_and_delete
from tests.support.operations import act, finished, numbered, start, traced, undo
from tests.support.processes import eventually
from tests.support.watching import Line, Watching

ALL = ActionRequest(action="requeue", queue="mail", all=True)


def read_all(r):
    """As a worker, it acknowledges what it is given."""
    entries = [entry for _, read in r.xreadgroup("workers", "w1", {"mail": ">"}) for entry in read]
    if entries:
        r.xack("mail", "workers", *(id for id, _ in entries))
    return [fields[b"n"] for _, fields in entries]


def add(r, key, names, **cap):
    pipeline = r.pipeline()
    for name in names:
        pipeline.xadd(key, {"n": name}, **cap)
    pipeline.execute()


@pytest.fixture
def capped_stream(r, open_deck):
    r.xgroup_create("mail", "workers", mkstream=True)
    add(r, "mail", numbered(1500, "old"), maxlen=1000)
    read_all(r)
    add(r, "mail:dead", numbered(4000))
    deck = open_deck("")
    deck.monitor.look_now()
    return deck


def test_a_requeue_into_a_trimmed_stream_loses_neither_its_own_entries_nor_live_ones(r, capped_stream):
    assert "about 1,000 messages" in wording.below_cap(capped_stream.operations.preview(ALL))
    running, ran, live = start(capped_stream, "requeue", all=True), [], []

    def produce_and_work():
        ended = not capped_stream.store.operations.get(running.id).running
        live.append(b"live%d" % len(live))
        add(r, "mail", live[-1:], maxlen=1000)
        ran.extend(read_all(r))
        return ended

    eventually(produce_and_work, 90)
    assert (finished(capped_stream, running).status, Counter(ran)) == ("done", Counter(numbered(4000) + live))


def test_the_cap_is_remembered_while_a_requeue_has_made_the_stream_longer(r, capped_stream):
    for _ in range(3):
        act(capped_stream, "requeue", all=True, limit=500)
        read_all(r)
    assert (r.xlen("mail"), capped_stream.operations.preview(ALL).cap) == (2500, 1000)


def test_with_no_worker_it_waits_below_the_cap_and_says_why(r, capped_stream):
    running = start(capped_stream, "requeue", all=True)
    eventually(
        lambda: "trimmed to about 1,000" in (capped_stream.store.operations.get(running.id).note or "")
    )
    capped_stream.operations.cancel(running.id, "tester")
    assert finished(capped_stream, running).changed == 500


def test_a_trimmed_stream_with_no_group_takes_only_what_fits(r, capped_stream):
    r.xgroup_destroy("mail", "workers")
    with pytest.raises(Conflict, match="at most 500 at a time"):
        capped_stream.operations.preview(ALL)
    assert act(capped_stream, "requeue", all=True, limit=500).changed == 500


def test_a_stream_whose_workers_delete_what_they_have_done_has_no_cap(r, open_deck):
    r.xgroup_create("mail", "workers", mkstream=True)
    add(r, "mail", numbered(50, "old"))
    read_all(r)
    r.xdel("mail", *(id for id, _ in r.xrange("mail")))
    add(r, "mail", numbered(20, "live"))
    add(r, "mail:dead", numbered(300))
    deck = open_deck("")
    deck.monitor.look_now()
    assert act(deck, "requeue", all=True).changed == 300


def test_what_a_list_loses_to_an_unknown_cap_can_be_restored_and_the_next_requeue_stays_below(r, deck):
    r.lpush("mail:dead", *numbered(3000))
    done = act(deck, "requeue", all=True)
    r.pipeline().lpush("mail", "live").ltrim("mail", 0, 999).execute()
    assert wording.returns(traced(deck, done)).endswith(
        "999 waiting, 2,001 taken with no record of a finish. "
        "The queue was trimmed to about 1,000 or fewer, so some left it without being run."
    )
    assert undo(deck, done, taken=True).changed == 3000
    running, ran, ended = start(deck, "requeue", all=True), [], False
    while not ended:
        ended = not deck.operations.wait(running.id, 0.02).running
        r.ltrim("mail", 0, 999)
        ran += r.rpop("mail", 1000) or []
    assert Counter(ran) == Counter([b"live", *numbered(3000)])


def test_a_list_is_kept_far_below_the_length_at_which_a_trim_was_seen(r, deck):
    r.lpush("mail:dead", *numbered(3000))
    done = act(deck, "requeue", all=True, limit=2000)
    # As a trim to 200 leaves it, if the requeue's last batch follows.
    r.ltrim("mail", 0, 1199)
    traced(deck, done)
    r.delete("mail")
    running = start(deck, "requeue", all=True)
    eventually(lambda: "Paused" in (deck.store.operations.get(running.id).note or ""))
    assert r.llen("mail") == 60


def test_workers_that_take_a_list_by_ltrim_show_no_cap(r, deck):
    r.lpush("mail:dead", *numbered(3000))
    done = act(deck, "requeue", all=True)
    for _ in range(2):
        r.ltrim("mail", 0, -501)
        traced(deck, done)
    assert (traced(deck, done).outcomes.cap, deck.operations.preview(ALL).cap) == (None, None)


def test_a_move_into_a_capped_queue_stays_below_the_cap_too(r, capped_stream):
    r.xgroup_create("other", "workers", mkstream=True)
    add(r, "other", numbered(2000, "moved"))
    capped_stream.monitor.look_now()
    running = start(capped_stream, "move", queue="other", state="waiting", target="mail", all=True)
    eventually(lambda: "trimmed to about" in (capped_stream.store.operations.get(running.id).note or ""))
    assert len(read_all(r)) == 500


def test_the_undo_of_a_purge_is_refused_while_it_would_push_live_entries_out(r, capped_stream):
    add(r, "mail", numbered(800, "purged"), maxlen=1000)
    purge = act(capped_stream, "delete", state="waiting", all=True)
    add(r, "mail", numbered(800, "live"), maxlen=1000)
    with pytest.raises(Conflict, match="800 are still to be done"):
        undo(capped_stream, purge)
    read_all(r)
    assert undo(capped_stream, purge).changed == 800


def test_a_delete_does_not_hide_the_cap_of_a_stream_that_nobody_reads(r, capped_stream):
    add(r, "mail", numbered(2000, "unread"), maxlen=1000)
    assert act(capped_stream, "delete", state="waiting", match="unread1999").changed == 1
    assert capped_stream.operations.preview(ALL).cap == 1000


def test_a_requeue_does_not_push_a_pending_entry_over_the_cap(r, capped_stream):
    slow = r.xadd("mail", {"n": "slow"})
    r.xreadgroup("workers", "w2", {"mail": ">"})
    running = start(capped_stream, "requeue", all=True)

    def waits_for_it():
        read_all(r)
        return "oldest pending entry" in (capped_stream.store.operations.get(running.id).note or "")

    eventually(waits_for_it)
    add(r, "mail", ["live"], maxlen=1000)
    assert r.xrange("mail", slow, slow)
    r.xack("mail", "workers", slow)
    eventually(lambda: [read_all(r), capped_stream.store.operations.get(running.id).changed][1] == 4000, 90)


def test_a_worker_that_pops_many_at_once_shows_no_cap(r, deck):
    r.lpush("mail:dead", *numbered(1000))
    done = act(deck, "requeue", all=True)
    r.rpop("mail", 200)
    assert (traced(deck, done).outcomes.taken, deck.operations.preview(ALL).cap) == (200, None)


def test_a_list_that_was_emptied_while_another_was_trimmed_shows_no_cap(r, deck):
    r.lpush("mail:dead", *numbered(2000))
    done = act(deck, "requeue", all=True, limit=1000)
    r.pipeline().unlink("mail").lpush("mail", "live").lpush("feed", "item").ltrim("feed", 0, 9).execute()
    assert (traced(deck, done).outcomes.taken, deck.operations.preview(ALL).cap) == (1000, None)
    assert act(deck, "requeue", all=True).changed == 1000


def test_a_list_that_is_trimmed_only_now_and_then_keeps_its_cap(r, deck):
    r.lpush("mail:dead", *numbered(2000))
    done, caps = act(deck, "requeue", all=True, limit=1000), []
    for command in (("LTRIM", "mail", 0, 199), ("LPUSH", "mail", *numbered(100, "live"))) * 2:
        r.execute_command(*command)
        traced(deck, done)
        caps.append(deck.operations.preview(ALL).cap)
    assert caps == [200] * 4


def test_a_list_that_was_trimmed_to_a_few_gets_no_tiny_cap_and_keeps_its_undos(r, deck):
    r.lpush("mail:dead", *numbered(1000))
    done = act(deck, "requeue", all=True)
    r.ltrim("mail", 0, 0)
    traced(deck, done)
    assert deck.operations.preview(ALL).cap == 100
    r.lpush("mail", *numbered(500, "live"))
    purge = act(deck, "delete", state="waiting", all=True)
    r.lpush("mail", "later")
    assert undo(deck, purge).changed == 501


def test_a_requeue_goes_on_once_the_cap_turns_out_to_be_a_worker_that_trims(r, deck):
    r.lpush("mail:dead", *numbered(4000))
    done = act(deck, "requeue", all=True, limit=3000)
    r.ltrim("mail", 0, -501)
    traced(deck, done)
    running = start(deck, "requeue", all=True)
    eventually(lambda: "Paused" in (deck.store.operations.get(running.id).note or ""))
    r.ltrim("mail", 0, -501)
    assert finished(deck, running).changed == 1000


def test_a_cap_that_the_sampler_saw_in_an_outage_holds_once_workers_are_back(r, deck):
    mail, line = Watching(deck), Line(r)

    def produce(seconds):
        line.fill(40)
        r.ltrim("mail", 0, 499)

    assert mail.run(40, produce).trend.capped
    mail.restart()
    assert not mail.run(30, produce, lambda seconds: r.rpop("mail", 120)).trend.capped
    r.lpush("mail:dead", *numbered(1000))
    requeue = ActionRequest(action="requeue", queue="mail", all=True)
    assert deck.operations.preview(requeue).cap == 500
    mail.now += REMEMBERED
    assert deck.operations.preview(requeue).cap is None


def test_a_stream_whose_workers_delete_shows_its_cap_once_it_has_dropped_unread_entries(r, open_deck):
    r.xgroup_create("events", "workers", mkstream=True)
    r.xadd("events", {"n": 0})
    ((_, [(id, _)]),) = r.xreadgroup("workers", "one", {"events": ">"})
    r.pipeline().xack("events", "workers", id).xdel("events", id).execute()
    for number in range(210):
        r.xadd("events", {"n": number}, maxlen=200, approximate=False)
    r.xadd("events:dead", {"n": 0})
    deck = open_deck('[[queue]]\nname = "events"\ndead = "events:dead"\n')
    assert deck.operations.preview(ActionRequest(action="requeue", queue="events", all=True)).cap == 200


def test_a_purge_or_a_deleted_entry_of_a_stream_whose_workers_delete_shows_no_cap(r, open_deck):
    deck = open_deck('[[queue]]\nname = "mail"\ndead = "mail:dead"\n')
    stream_backlog(r)
    r.xadd("mail:dead", {"n": 0})
    mail = Watching(deck)
    mail.run(3)
    r.xdel("mail", r.xrange("mail")[1][0])
    mail.run(3)
    assert act(deck, "trim", state="waiting", keep=5).changed == 44
    work_and_delete(r)
    r.xadd("mail", {"n": 0})
    mail.run(40)
    assert deck.operations.preview(ActionRequest(action="requeue", queue="mail", all=True)).cap is None


def test_the_sampler_sees_the_cap_of_a_stream_that_drops_one_entry_at_each_poll(r, open_deck):
    deck = open_deck('[[queue]]\nname = "mail"\ndead = "mail:dead"\n')
    stream_backlog(r)
    r.xdel("mail", r.xadd("mail", {"n": 0}))
    r.xadd("mail:dead", {"n": 0})
    Watching(deck).run(5, lambda seconds: r.xadd("mail", {"n": 0}, maxlen=50, approximate=False))
    assert deck.operations.preview(ActionRequest(action="requeue", queue="mail", all=True)).cap == 50
