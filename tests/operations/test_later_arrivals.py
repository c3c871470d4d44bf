"""No message that arrives after its confirmation is taken, though it equals one that was counted."""

import random
from itertools import cycle, islice

import pytest

from queues.broker.client import Client
from queues.errors import Conflict
from queues.operations.executor import Executor
from queues.operations.request import ActionRequest
from tests.frameworks.drivers.rq import RQDriver
from tests.support.cluster import RedisCluster
from tests.support.operations import MAIL, act, finished, numbered, undo

BODIES = [b"ping", b"pong", b"sync"]
PURGE = {"action": "delete", "state": "waiting"}


def confirmed_after(deck, change, **asked):
    asked = ActionRequest(**{"queue": "mail"} | asked)
    plan = deck.operations.preview(asked)
    while plan.partial_count:
        plan = deck.operations.preview(asked, plan.confirmation)
    change()
    return finished(deck, deck.operations.start(asked, "tester", plan.confirmation))


class Traffic:
    """A list's producers and workers. What has arrived since the count must stand, whole, at its tail."""

    def __init__(self, r, key, left, bodies, length):
        self.r, self.key, self.left, self.bodies = r, key, left, bodies
        self.arrivals = []
        self.push(length)
        self.counted, self.arrivals, self.popped = self.arrivals, [], []

    def push(self, count):
        if bodies := list(islice(self.bodies, count)):
            (self.r.rpush if self.left else self.r.lpush)(self.key, *bodies)
            self.arrivals += bodies

    def pop(self, count):
        """Workers stop short of the arrivals, so that any that are missing were taken by qdeck."""
        if (count := min(count, self.r.llen(self.key) - len(self.arrivals))) > 0:
            self.popped += (self.r.lpop if self.left else self.r.rpop)(self.key, count)

    @property
    def held(self):
        return self.r.lrange(self.key, 0, -1)[:: 1 if self.left else -1]

    @property
    def spared(self):
        return not self.arrivals or self.held[-len(self.arrivals) :] == self.arrivals


def drawn(chance, bodies, weights=None):
    while True:
        yield from chance.choices(bodies, weights, k=1000)


@pytest.mark.parametrize("selection", [{"match": "ping"}, {"all": True}])
def test_a_purge_among_three_bodies_takes_just_the_counted_ones_that_workers_left(r, deck, selection):
    mail = Traffic(r, "mail", False, drawn(random.Random(1), BODIES), 8000)
    done = confirmed_after(deck, lambda: (mail.pop(2000), mail.push(3000)), **PURGE, **selection)
    chosen = {b"ping"} if "match" in selection else set(BODIES)
    assert mail.held == [body for body in mail.counted[2000:] if body not in chosen] + mail.arrivals
    assert (done.gone, done.note) == (sum(body in chosen for body in mail.popped), None)
    assert done.changed == sum(body in chosen for body in mail.counted[2000:])


@pytest.mark.parametrize("selection", [{"match": "ping"}, {"all": True}])
@pytest.mark.parametrize("bodies", [[b"ping"], BODIES], ids=["equal", "in a cycle"])
def test_where_the_bodies_cannot_tell_it_does_less_and_says_so(r, deck, bodies, selection):
    mail = Traffic(r, "mail", False, cycle(bodies), 8000)
    done = confirmed_after(deck, lambda: (mail.pop(2000), mail.push(3000)), **PURGE, **selection)
    assert mail.spared and done.changed > 1000
    assert "could not tell" in done.note


@pytest.mark.parametrize("change", ["push", "pop"])
def test_equal_bodies_are_all_taken_where_redis_shows_that_it_only_grew_or_shrank(r, deck, change):
    mail = Traffic(r, "mail", False, cycle([b"ping"]), 8000)
    done = confirmed_after(deck, lambda: getattr(mail, change)(3000), **PURGE, all=True)
    assert (mail.held, done.changed) == (mail.arrivals, 8000 - len(mail.popped))


def test_without_info_a_changed_list_of_equal_bodies_is_left_alone(r, deck):
    mail = Traffic(r, "mail", False, cycle([b"ping"]), 100)
    r.execute_command("ACL", "SETUSER", "default", "-info")
    done = confirmed_after(deck, lambda: (mail.pop(20), mail.push(30)), **PURGE, all=True)
    assert (done.changed, len(mail.held), "ask again" in done.note) == (0, 110, True)
    assert act(deck, **PURGE, all=True).changed == 110


ORDERS = [
    {"action": "delete", "match": "ping"},
    {"action": "delete", "match": "ping", "limit": 300},
    {"action": "delete", "all": True},
    {"action": "delete", "all": True, "undo": False},
    {"action": "delete", "all": True, "rate": 10**6},
    {"action": "park", "match": "ping"},
    {"action": "move", "all": True, "target_state": "dead"},
    {"action": "move", "match": "ping", "target": "other", "front": True},
    {"action": "trim", "keep": 20},
    {"action": "trim", "keep": 20, "drop": "newest"},
]


@pytest.mark.parametrize("seed", range(6))
def test_no_later_arrival_is_taken_among_few_bodies_whatever_workers_and_producers_do(
    r, open_deck, monkeypatch, seed
):
    chance, left, send = random.Random(seed), seed % 2, Client.script
    config = f'{MAIL}[[queue]]\nname = "other"\npop = "right"'
    deck, taken, batches = open_deck(config.replace("right", "left") if left else config), 0, []

    def traffic(most):
        pops, pushes = chance.randint(0, most), chance.randint(0, most)
        mail.pop(pops)
        # A list that is byte for byte as it was shows nothing, and only a change of length rules that out.
        mail.push(pushes + (len(mail.held) + pushes == lengths[-1]))
        lengths.append(len(mail.held))

    def script(*arguments):
        batches.append(arguments[1])
        traffic(chance.choice([0, 3, 40]))
        reply = send(*arguments)
        lengths.append(len(mail.held))
        return reply

    monkeypatch.setattr(Client, "script", script)
    for asked in ORDERS:
        r.flushall()
        bodies = chance.choice(
            [
                drawn(chance, BODIES),
                drawn(chance, BODIES[:2]),
                drawn(chance, BODIES, [97, 2, 1]),
                drawn(chance, [*BODIES, *numbered(300)], [300] * 3 + [1] * 300),
                cycle(BODIES),
                cycle(BODIES[:1]),
            ]
        )
        mail = Traffic(r, "mail", left, bodies, length := chance.choice([60, 900, 5000]))
        lengths = [length]
        before = chance.choice([length // 3, length])
        done = confirmed_after(deck, lambda: traffic(before), state="waiting", confirm_target=True, **asked)  # noqa: B023
        assert done.status == "done", (asked, done.note)
        assert mail.spared, asked
        assert done.changed + len(mail.popped) + len(mail.held) == length + len(mail.arrivals), asked
        taken += done.changed
    assert taken > 1000 and len(batches) > len(ORDERS)


@pytest.mark.parametrize("front", [False, True])
def test_matches_among_few_bodies_change_their_place_once_beside_traffic(r, proxy, proxied, front):
    mail = Traffic(r, "mail", False, drawn(random.Random(2), BODIES), 3000)
    proxy.before(2, lambda: r.lpush("mail", *[b"ping"] * 5))
    done = act(proxied, "requeue", state="waiting", match="ping", front=front)
    others, pings = [body for body in mail.counted if body != b"ping"], [b"ping"] * done.changed
    assert done.changed == mail.counted.count(b"ping")
    assert mail.held == (pings + others + [b"ping"] * 5 if front else others + [b"ping"] * 5 + pings)


def test_a_rotation_among_few_bodies_spares_the_arrivals(r, proxy, proxied, monkeypatch):
    monkeypatch.setattr("queues.operations.planner.COSTLY", 1)
    dead = Traffic(r, "mail:dead", False, drawn(random.Random(3), BODIES), 4000)
    done = confirmed_after(proxied, lambda: (dead.pop(500), dead.push(700)), action="requeue", match="ping")
    assert dead.held == [body for body in dead.counted[500:] if body != b"ping"] + dead.arrivals
    assert done.changed == r.llen("mail") == dead.counted[500:].count(b"ping")


@pytest.mark.parametrize("popped", [2500, 21_000])
def test_pushes_to_the_front_stay_however_many_workers_took_since_the_count(r, deck, popped):
    r.lpush("mail", *numbered(30_000))
    urgent = numbered(10, "urgent")
    done = confirmed_after(
        deck, lambda: (r.rpop("mail", popped), r.rpush("mail", *urgent)), **PURGE, all=True
    )
    left = r.lrange("mail", 0, -1)
    assert left[-10:] == urgent
    assert len(left) == 10 if popped == 2500 else len(left) < 500 and "It left up to" in done.note


@pytest.mark.parametrize("count", [100, 6000])
@pytest.mark.parametrize("selection", [{"all": True}, {"match": "job"}])
@pytest.mark.parametrize("state", ["waiting", "delayed"])
def test_only_the_counted_members_of_a_priority_or_delayed_set_are_purged(
    r, open_deck, state, selection, count
):
    deck, key = (
        open_deck(MAIL.replace('pop = "right"', 'pop = "min"')),
        f"mail:{state}".removesuffix(":waiting"),
    )
    counted = {body: 2e9 + at % 7 for at, body in enumerate(numbered(count, "job"))}
    late = {body: 2e9 + at % 7 for at, body in enumerate(numbered(count // 3, "job late"))}
    r.zadd(key, counted)
    done = confirmed_after(
        deck,
        lambda: (r.zpopmin(key, count // 2), r.zadd(key, late)),
        action="delete",
        state=state,
        **selection,
    )
    assert (done.changed, done.gone, set(r.zrange(key, 0, -1))) == (count // 2, count // 2, set(late))
    assert (undo(deck, done).changed, r.zcard(key)) == (count // 2, count // 2 + len(late))


def test_only_the_counted_jobs_of_a_large_delayed_set_are_purged(server, r, open_deck):
    RQDriver(server).enqueue("mail", ["a"])
    r.zadd("rq:scheduled:mail", {id: 2e9 + at for at, id in enumerate(numbered(6000))})
    deck = open_deck("")
    deck.monitor.look_now()
    late = {id: 2e9 + at + 0.5 for at, id in enumerate(numbered(50, "late"))}
    done = confirmed_after(
        deck, lambda: r.zadd("rq:scheduled:mail", late), action="delete", state="delayed", all=True
    )
    assert (done.changed, set(r.zrange("rq:scheduled:mail", 0, -1))) == (6000, set(late))


def test_a_large_set_that_was_counted_over_an_hour_ago_must_be_confirmed_again(r, deck, monkeypatch):
    r.zadd("mail:delayed", {body: 2e9 + at for at, body in enumerate(numbered(6000))})
    monkeypatch.setattr("queues.store.scratch.KEPT", -1)
    with pytest.raises(Conflict, match="ask again"):
        confirmed_after(deck, deck.store.scratch.sweep, action="delete", state="delayed", all=True)
    assert r.zcard("mail:delayed") == 6000


@pytest.mark.parametrize("count", [100, 6000])
@pytest.mark.parametrize("left", [False, True])
@pytest.mark.parametrize("few_bodies", [False, True])
def test_a_purge_of_a_list_whose_end_is_unknown_spares_arrivals(r, open_deck, left, count, few_bodies):
    bodies = drawn(random.Random(4), BODIES) if few_bodies else iter(numbered(10_000))
    mail = Traffic(r, "mail", left, bodies, count)
    deck = open_deck('[[queue]]\nname = "mail"')
    done = confirmed_after(deck, lambda: (mail.pop(count // 4), mail.push(count // 2)), **PURGE, all=True)
    assert mail.spared
    assert done.changed > count * 0.7 or (few_bodies and "could not tell" in done.note)


@pytest.fixture
def as_it_starts(monkeypatch):
    """Sets what happens once an operation is in the store, before it has read anything."""

    def set_change(change):
        run = Executor.run
        monkeypatch.setattr(Executor, "run", lambda *arguments: (change(), run(*arguments)))

    return set_change


@pytest.mark.parametrize("selection", [{"match": "ping"}, {"all": True}])
def test_with_no_confirmation_a_list_is_bounded_by_what_it_held_at_the_start(
    r, deck, as_it_starts, selection
):
    mail = Traffic(r, "mail", False, drawn(random.Random(5), BODIES), 8000)
    as_it_starts(lambda: (mail.pop(2000), mail.push(3000)))
    act(deck, **PURGE, **selection)
    kept = [body for body in mail.counted[2000:] if body != b"ping" and "match" in selection]
    assert mail.held == kept + mail.arrivals


@pytest.mark.parametrize("count", [100, 8000])
@pytest.mark.parametrize("selection", [{"match": "job"}, {"all": True}])
def test_with_no_confirmation_a_set_is_bounded_by_what_it_held_at_the_start(
    r, open_deck, as_it_starts, selection, count
):
    r.zadd("mail", {body: at % 7 for at, body in enumerate(numbered(count, "job"))})
    late = {body: at % 7 for at, body in enumerate(numbered(50, "job late"))}
    as_it_starts(lambda: r.zadd("mail", late))
    done = act(open_deck('[[queue]]\nname = "mail"\npop = "min"'), **PURGE, **selection)
    assert (done.total, done.changed, set(r.zrange("mail", 0, -1))) == (count, count, set(late))


def test_once_a_lists_marker_has_gone_a_body_that_repeats_is_left(r, proxy, proxied):
    r.lpush("mail", "ping", "ping", *numbered(40))

    def change():
        r.ltrim("mail", 20, -3)
        r.lpush("mail", "ping", "ping")

    proxy.before(1, change)
    done = act(proxied, **PURGE, all=True, rate=10**6)
    assert (done.changed, r.lrange("mail", 0, -1), "could not tell" in done.note) == (20, [b"ping"] * 2, True)


def test_in_a_cluster_the_writes_are_counted_on_the_lists_own_node(tmp_path, cleanup, open_deck):
    cluster = RedisCluster(tmp_path / "cluster", cleanup)
    mail = Traffic(cluster["mail"], "mail", False, cycle([b"ping"]), 3000)
    done = confirmed_after(open_deck(url=cluster.url), lambda: mail.push(100), **PURGE, all=True, rate=10**6)
    assert (done.changed, mail.held) == (3000, mail.arrivals)


def test_a_trim_that_stops_early_says_how_many_are_left(r, deck):
    r.lpush("mail", *numbered(12))
    done = confirmed_after(
        deck,
        lambda: (r.rpop("mail", 2), r.lpush("mail", "x", "y", "z")),
        action="trim",
        keep=6,
        drop="newest",
    )
    assert (r.llen("mail"), "It stopped at 9," in done.note) == (9, True)
