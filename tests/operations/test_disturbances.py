"""A second state machine: operations among equal bodies, beside each other, an application that trims,
removes and expires, and a Redis that restarts from a snapshot.

It watches what each script does to the keys, so it holds for any way of carrying an operation out.
"""

import copy
import os
from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from math import inf

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from queues.broker.client import Client
from queues.operations.request import ActionRequest
from queues.store.operations import Operation
from queues.store.tables import operations
from tests.support.operations import MAIL, finished, shrink_batches

DEAD = "mail:dead"
amounts = st.integers(1, 15)
bodies = st.lists(st.sampled_from(["ping", "ping", "ping", "unique", "smtp"]), min_size=1, max_size=25)
bursts = bodies | st.integers(8, 30).map(lambda length: ["ping"] * length)
requests = st.one_of(
    st.fixed_dictionaries(
        {"action": st.just("trim"), "keep": st.integers(1, 12), "drop": st.sampled_from(["oldest", "newest"])}
    ),
    st.fixed_dictionaries(
        {"action": st.sampled_from(["delete", "requeue"]), "all": st.just(True), "limit": st.none() | amounts}
    ),
    st.fixed_dictionaries(
        {"action": st.sampled_from(["delete", "requeue"]), "match": st.sampled_from(["smtp", "ping"])}
    ),
)
by_the_application = st.one_of(
    st.tuples(st.just("push"), bursts),
    st.tuples(st.just("turn_over"), bodies),
    st.tuples(st.sampled_from(["pop", "ltrim_oldest", "ltrim_newest", "lrem"]), amounts),
    st.tuples(st.just("expire"), st.booleans()),
)
others = st.tuples(st.just("operate"), requests) | st.tuples(
    st.sampled_from(["snapshot", "restart"]), st.none()
)
# What happens after the confirmation, and then just before each batch.
disturbances = st.lists(st.lists(by_the_application | others, max_size=2), max_size=6)


@dataclass
class Watched:
    """What one operation has done to the dead letters, as far as Redis still holds it."""

    asked: dict
    selected: Counter
    removed: Counter = field(default_factory=Counter)
    added: Counter = field(default_factory=Counter)
    least_left: float = inf
    done: Operation | None = None


class Machine(RuleBasedStateMachine):
    def __init__(self, server, deck, hook, pop, kind):
        super().__init__()
        self.server, self.r, self.deck, self.left, self.sorted = (
            server,
            server.client,
            deck,
            pop == "left",
            kind == "zset",
        )
        self.r.flushall()
        deck.store.database.change(operations.delete())
        self.numbers, self.watched, self.running, self.undoable = count(), [], [], []
        self.steps, self.saved = [], None
        hook[:] = [self.around_a_script]

    def held(self):
        if self.sorted:
            return self.r.zrange(DEAD, 0, -1)
        return self.r.lrange(DEAD, 0, -1)[:: 1 if self.left else -1]

    def push(self, kinds):
        for kind in kinds:
            number = next(self.numbers)
            body = b"ping" if kind == "ping" and not self.sorted else f"{kind} {number:020}".encode()
            if self.sorted:
                self.r.zadd(DEAD, {body: 1_700_000_000 + number})
            else:
                (self.r.rpush if self.left else self.r.lpush)(DEAD, body)

    def pop(self, amount):
        (self.r.zpopmin if self.sorted else self.r.lpop if self.left else self.r.rpop)(DEAD, amount)

    def turn_over(self, kinds):
        """The length stays, and the tail looks as it may have before."""
        self.push([*kinds, *["ping"] * 8])
        self.pop(len(kinds) + 8)

    def ltrim_oldest(self, amount):
        self.pop(amount)

    def ltrim_newest(self, amount):
        if self.sorted:
            self.r.zpopmax(DEAD, amount)
        else:
            self.r.ltrim(DEAD, *((0, -amount - 1) if self.left else (amount, -1)))

    def lrem(self, place):
        for body in self.held()[place : place + 2]:
            self.r.zrem(DEAD, body) if self.sorted else self.r.lrem(DEAD, 1, body)

    def expire(self, at_once):
        self.r.expire(DEAD, 0 if at_once else 3600)

    def snapshot(self, _):
        if len(self.running) == 1:
            self.r.save()
            self.saved = copy.deepcopy((self.running[0].removed, self.running[0].added))

    def restart(self, _):
        if self.saved and len(self.running) == 1:
            self.server.stop()
            self.server.start()
            self.running[0].removed, self.running[0].added = copy.deepcopy(self.saved)

    def operate(self, asked):
        """A second operation, which runs whole between two batches of the first."""
        if len(self.running) < 2 and not self.r.keys("qdeck:*:turn"):
            steps, self.steps, self.saved = self.steps, [], None
            self.carry_out(asked, [])
            self.steps = steps

    def disturb(self):
        for name, argument in self.steps.pop(0) if self.steps else ():
            getattr(self, name)(argument)

    def around_a_script(self, send):
        if not self.deck.store.operations.recent(1, status="running"):
            # An operation that has ended is being checked against its receipt.
            return send()
        self.disturb()
        watched, before = self.running[-1], Counter(self.held())
        reply = send()
        after = Counter(self.held())
        watched.removed += before - after
        watched.added += after - before
        if before - after:
            watched.least_left = min(watched.least_left, after.total())
        return reply

    def selection(self, asked):
        held = self.held()
        if "keep" in asked:
            return held[asked["keep"] :] if asked["drop"] == "newest" else held[: -asked["keep"]]
        return [body for body in held if asked.get("match", "").encode() in body][: asked.get("limit")]

    def watch(self, watched, steps, begin):
        self.running.append(watched)
        self.steps, self.saved = list(steps), None
        self.disturb()
        watched.done = finished(self.deck, begin())
        self.watched.append(self.running.pop())
        self.saved = None

    def carry_out(self, given, steps):
        asked, watched = (
            ActionRequest(queue="mail", state="dead", **given),
            Watched(given, Counter(self.selection(given))),
        )
        confirmation = self.deck.operations.preview(asked).confirmation
        self.watch(watched, steps, lambda: self.deck.operations.start(asked, "tester", confirmation))
        if watched.done.undoable and watched.done.changed and watched.done.action != "requeue":
            self.undoable.append(watched)

    @initialize(first=bursts, second=bursts)
    def fill(self, first, second):
        self.push(["unique", *first, *second])

    @rule(kinds=bursts)
    def produce(self, kinds):
        self.push(kinds)

    @rule(asked=requests, steps=disturbances)
    def act(self, asked, steps):
        self.carry_out(asked, steps)

    @rule(asked=requests, before=st.integers(0, 2))
    def act_while_redis_goes_back(self, asked, before):
        self.push(["unique", "smtp"] * 20)
        self.carry_out(asked, [[]] * before + [[("snapshot", None)], [], [("restart", None)]])

    @rule(steps=disturbances)
    def restore(self, steps):
        if not self.undoable:
            return
        original = self.undoable.pop()
        steps = [[each for each in step if each[0] != "operate"] for step in steps]
        watched = Watched({"action": "undo"}, Counter())
        self.watch(watched, steps, lambda: self.deck.operations.undo(original.done.id, "tester"))
        if watched.done.status == "done":
            assert watched.added == original.removed
        else:
            assert not watched.added
            self.undoable.append(original)

    @invariant()
    def nothing_outside_the_selection_is_removed(self):
        for each in self.watched:
            assert not each.removed - each.selected, each.asked

    @invariant()
    def a_trim_never_leaves_fewer_than_it_keeps(self):
        for each in self.watched:
            assert each.least_left >= each.asked.get("keep", 0), each.asked

    @invariant()
    def the_reported_counts_are_what_redis_holds(self):
        for each in self.watched:
            assert each.done.changed == (each.removed + each.added).total(), (each.asked, each.done.note)
            assert each.done.status == "done" or "went back" in each.done.note


def watch_scripts(monkeypatch):
    """Returns a list, whose one function is called around each script. Batches are made small."""
    hook, send = [], Client.script
    monkeypatch.setattr(Client, "script", lambda *arguments: hook[0](lambda: send(*arguments)))
    shrink_batches(monkeypatch, 200)
    return hook


def test_a_repeated_body_does_not_mark_the_end_of_a_selection_that_has_gone(server, open_deck, monkeypatch):
    monkeypatch.setattr("queues.operations.confirmation.NEWEST", 5)
    hook = watch_scripts(monkeypatch)
    machine = Machine(server, open_deck(MAIL.replace("right", "left")), hook, "left", "list")
    machine.push(["unique", *["ping"] * 14, "unique", "smtp", "smtp", "ping", "smtp", "ping", "ping"])
    machine.push(["unique", "ping", "unique", "ping", "ping", "ping", "smtp", "unique", "ping"])
    replaced = [("turn_over", [*["ping"] * 9, "smtp", "unique"])]
    machine.carry_out({"action": "requeue", "all": True}, [[], [], [], replaced])
    machine.nothing_outside_the_selection_is_removed()
    assert machine.watched[0].done.changed >= 22 and machine.held()[0].startswith(b"unique")


@pytest.mark.parametrize(
    ("pop", "kind", "variant"),
    [
        ("right", "list", ""),
        ("left", "list", "few newest"),
        ("right", "list", "rotating"),
        ("right", "zset", ""),
    ],
)
@pytest.mark.slow
def test_an_operation_does_only_what_was_confirmed_and_reports_what_it_did(
    server, open_deck, monkeypatch, pop, kind, variant
):
    hook = watch_scripts(monkeypatch)
    if variant == "rotating":
        monkeypatch.setattr("queues.operations.planner.COSTLY", 1)
    elif variant:
        monkeypatch.setattr("queues.operations.confirmation.NEWEST", 5)
    deck = open_deck(MAIL.replace("right", pop))
    run_state_machine_as_test(
        lambda: Machine(server, deck, hook, pop, kind),
        settings=settings(
            phases=[Phase.generate],
            max_examples=int(os.environ.get("TEST_EXAMPLES", 20)),
            stateful_step_count=12,
            suppress_health_check=list(HealthCheck),
        ),
    )
