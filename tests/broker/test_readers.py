"""Paging keeps its place while others write, reads little at a time, and needs no right to write."""

import random

import pytest

from queues.broker.readers.bins import reader
from queues.broker.readers.spans import BATCH_BYTES
from queues.model.queue import Bin, End, Kind, State
from tests.support.operations import act, messages, numbered, undo

ends = pytest.mark.parametrize("head", list(End))
directions = pytest.mark.parametrize("backward", [False, True])


@pytest.fixture
def watched(deck):
    return deck.catalog.clients["default"]


def paged(source, size, backward, between=lambda seen: None):
    seen, span = [], source.open()
    while span:
        page = source.read(span, size, backward=backward)
        seen += [entry.value for entry in page.entries]
        span = page.rest(len(page.entries), 0)
        between(seen)
    return seen


@ends
@directions
@pytest.mark.parametrize("bursts", [(0, 1, 5), (0, 40, 1500)])
def test_paging_a_busy_list_skips_and_repeats_nothing(r, watched, head, backward, bursts):
    push, pop = (r.rpush, r.lpop) if head is End.LEFT else (r.lpush, r.rpop)
    original, missed, chance = numbered(400), set(), random.Random(1)
    push("q", *original)

    def traffic(seen):
        missed.update(set(pop("q", chance.choice([1, 3, 30]))) - set(seen))
        if burst := chance.choice(bursts):
            push("q", *numbered(burst, f"late{len(seen)}-"))

    seen = paged(reader(watched, Bin(b"q", Kind.LIST, head)), 13, backward, traffic)
    assert len(seen) > 100
    assert seen == [body for body in original if body not in missed][:: -1 if backward else 1]


@ends
@directions
def test_paging_ends_when_all_that_it_began_with_has_been_consumed(r, watched, head, backward):
    push = r.rpush if head is End.LEFT else r.lpush
    push("q", *numbered(50))

    def replace_all(seen):
        r.delete("q")
        push("q", *numbered(80, "late"))

    seen = paged(reader(watched, Bin(b"q", Kind.LIST, head)), 10, backward, replace_all)
    assert seen == numbered(50)[:: -1 if backward else 1][:10]


@ends
@directions
@pytest.mark.parametrize("prefix", [b"", b"\xff\x00" * 400], ids=["short", "long"])
def test_paging_among_equal_scores_keeps_its_place_while_the_ranks_shift(r, watched, head, backward, prefix):
    members = [prefix + b"%d" % at for at in range(600)] + [prefix, prefix + b"\x00", prefix + b"\xff"]
    r.zadd("q", {member: (0.1, 7, float("inf"))[at // 290] for at, member in enumerate(members)})
    expected = r.zrange("q", 0, -1, desc=(head is End.RIGHT) != backward)
    chance = random.Random(2)

    def remove_some_that_were_read(seen):
        r.zrem("q", *chance.sample(seen, min(len(seen), 25)))

    source = reader(watched, Bin(b"q", Kind.ZSET, head))
    assert paged(source, 37, backward, remove_some_that_were_read) == expected


def test_a_trim_cuts_between_members_that_differ_only_in_their_last_byte(r, deck):
    members = [b"p" * 5000 + bytes([last]) for last in range(256)]
    r.zadd("mail:delayed", dict.fromkeys(members, 1.7e9))
    act(deck, "trim", state="delayed", keep=200)
    act(deck, "trim", state="delayed", keep=3, drop="newest")
    assert r.zrange("mail:delayed", 0, -1) == members[56:59]


@pytest.mark.parametrize("kind", [Kind.LIST, Kind.ZSET])
def test_large_bodies_are_read_and_moved_one_at_a_time(r, deck, watched, kind):
    bodies = [bytes([at]) * 5 * BATCH_BYTES for at in range(4)]
    for at, body in enumerate(bodies):
        r.lpush("mail:dead", body) if kind is Kind.LIST else r.zadd("mail:dead", {body: 1.7e9 + at})
    source = reader(watched, Bin(b"mail:dead", kind, End.RIGHT if kind is Kind.LIST else End.LEFT))
    assert len(source.read(source.open()).entries) == 1
    undo(deck, act(deck, "trim", state="dead", keep=2, drop="newest"))
    r.config_resetstat()
    assert act(deck, "requeue", all=True).changed == 4
    # Before Redis 7, each command is also tried once for its permission.
    calls, stats = 4 + (watched.version() < 7), r.info("commandstats")
    assert stats["cmdstat_lpush"]["calls"] == calls
    assert stats["cmdstat_set"]["calls"] == calls + 1, "each batch writes one receipt, and so does the end"
    assert r.lrange("mail", 0, -1)[::-1] == bodies


def test_a_user_who_may_only_read_sees_everything(r, server, open_deck):
    r.execute_command("ACL", "SETUSER", "viewer", "on", ">secret", "~*", "+@read")
    r.lpush("mail", *numbered(120))
    r.zadd("mail:dead", {body: 1.7e9 + at for at, body in enumerate(numbered(120))})
    r.rpush("found", b"a")
    deck = open_deck(url=server.url.replace("//", "//viewer:secret@"))
    deck.monitor.look_now()
    assert [message.body for message in messages(deck, "found", "waiting")] == [b"a"]
    for state in (State.WAITING, State.DEAD):
        listed = messages(deck, state=state, page=50)
        assert [message.body for message in listed] == numbered(120)
        assert deck.content(listed[70].ref)[1].body == b"m70"
    tried = {entry["object"] for entry in r.acl_log()}
    assert {name for name in tried if not name.startswith("client")} <= {"time", "info"}
