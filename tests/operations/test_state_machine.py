"""Producers, consumers and every action, in any order, against a model of where each message is.

A new action is one more rule: choose the messages, run it through `perform`, and move them in the model.
Bodies are distinct, so that the model can say which message each one is. test_disturbances.py has a second
machine, for equal bodies and for all that an exact order cannot be modelled through.
"""

import time
from base64 import b64encode
from dataclasses import dataclass
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from queues import codec
from queues.broker.client import Client
from queues.errors import Conflict
from queues.messages.causes import Symptom
from queues.messages.variables import parse
from queues.operations.actions.registry import ACTIONS
from queues.operations.plan import UNDO, Plan
from queues.store.operations import Operation
from tests.support.operations import MAIL, act, messages, refs, shrink_batches, undo

KEYS = {"waiting": "mail", "delayed": "mail:delayed", "active": "mail:processing", "dead": "mail:dead"}
AWKWARD = [b"", b"\xff\xfe\x00", b"null", b"[1]", b'{"id": 4, "to', b'{"id":9007199254740993,"tags":[]}']
SHAPES = [b"%d", b"\x00\xff%d\r\n", b'{"id":%d,"tags":[]}', b"%d" + b"x" * 300]
SHAPES += [
    b'{"error":"smtp timeout after %d ms"}',
    b'{"id":%d,"error":"HTTP 404"}',
    b'{"id":%d,"error":"smtp refused"}',
]
SPARE = '[[queue]]\nname = "spare"\npop = "left"\n'
# Each filter, and the bytes by which the model knows its matches.
FILTERS = [
    ({"match": "SMTP"}, b"smtp"),
    ({"match": "xxx"}, b"xxx"),
    ({"match": "error"}, b"error"),
    ({"match": "error=http 404"}, b"HTTP 404"),
    ({"cause": Symptom(parse("smtp timeout after 1 ms")).cause_id("0")}, b"smtp timeout"),
]

states = st.sampled_from(list(KEYS))
sources = st.sampled_from(["dead", "delayed", "active"])
bursts = st.integers(1, 12)
limits = st.none() | st.integers(1, 12)
filters = st.sampled_from(FILTERS)
selections = st.sampled_from([({"all": True}, b""), *FILTERS])
picks = st.lists(st.integers(0, 40), min_size=1, max_size=8)
# For each batch in turn: how many are consumed from the bin, and how many arrive, just before it runs.
traffics = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), max_size=4)


@dataclass
class Removal:
    operation: Operation
    state: str
    bodies: list[bytes]
    before: list[bytes]
    """The whole bin, as it stood with them in it."""
    in_place: bool
    version: int


class Machine(RuleBasedStateMachine):
    def __init__(self, r, deck, pop, dead_kind, between, rotating):
        super().__init__()
        r.flushall()
        self.r, self.deck, self.pop, self.between = r, deck, pop, between
        self.sorted = {"delayed", "dead"} if dead_kind == "zset" else {"delayed"}
        self.lines = {state: [] for state in KEYS}
        self.rotating, self.spare, self.parked = rotating, [], []
        self.scores, self.removals, self.unused = {}, [], list(AWKWARD)
        self.numbers, self.clock = count(), count(1_700_000_000)
        self.started = int(time.time())
        self.listed = {state: [] for state in KEYS}
        # Goes up whenever a bin changes other than by its own producers and consumers.
        self.versions = dict.fromkeys(KEYS, 0)

    def fresh(self, how_many):
        numbers = [next(self.numbers) for _ in range(how_many)]
        return [
            self.unused.pop() if self.unused and n % 3 == 0 else SHAPES[n % len(SHAPES)] % n for n in numbers
        ]

    def add(self, state, bodies):
        if bodies and state in self.sorted:
            scores = dict.fromkeys(bodies, next(self.clock) + 0.1)
            self.r.zadd(KEYS[state], scores)
            self.scores |= {(state, body): score for body, score in scores.items()}
            self.lines[state] += sorted(bodies)
        elif bodies:
            (self.r.lpush if self.pop == "right" else self.r.rpush)(KEYS[state], *bodies)
            self.lines[state] += bodies

    def take(self, state):
        if state in self.sorted:
            body = next((body for body, _ in self.r.zpopmin(KEYS[state])), None)
        else:
            body = (self.r.rpop if self.pop == "right" else self.r.lpop)(KEYS[state])
        if body is not None:
            self.lines[state].remove(body)
        return body

    def held(self, state):
        if state in self.sorted:
            return self.r.zrange(KEYS[state], 0, -1)
        return self.r.lrange(KEYS[state], 0, -1)[:: -1 if self.pop == "right" else 1]

    def run(self, state, traffic, operate):
        def step(consumed, arriving):
            for _ in range(consumed):
                self.take(state)
            self.add(state, self.fresh(arriving))

        self.between[:] = [lambda each=each: step(*each) for each in traffic]
        try:
            done = operate()
        finally:
            self.between.clear()
        assert (done.status, done.refused) == ("done", 0), done.note
        return done

    def perform(self, action, state, chosen, traffic, **asked):
        """Runs an action, and answers those of the chosen that nobody else took first."""
        done = self.run(state, traffic, lambda: act(self.deck, action, state=state, **asked))
        before = self.lines[state]
        taken = [body for body in chosen if body in before]
        assert (done.changed, done.gone) == (len(taken), len(chosen) - len(taken))
        self.lines[state] = [body for body in before if body not in taken]
        self.versions[state] += 1
        if action == "park":
            self.parked += taken
        elif "target" in asked:
            self.spare = taken + self.spare if asked["front"] else self.spare + taken
        elif action in ("requeue", "move"):
            self.arrive(asked.get("target_state", "waiting"), taken, asked["front"])
        elif asked["undo"] and taken:
            filtered = "match" in asked or "cause" in asked
            in_place = "refs" in asked or asked.get("drop") == "newest" or (filtered and not self.rotating)
            bodies = [body for body in before if body in taken]
            self.removals.append(Removal(done, state, bodies, before, in_place, self.versions[state]))
        else:
            with pytest.raises(Conflict):
                undo(self.deck, done)

    def arrive(self, state, bodies, front):
        """Notes what qdeck has put into a bin."""
        self.versions[state] += 1
        if state not in self.sorted:
            self.lines[state] = bodies + self.lines[state] if front else self.lines[state] + bodies
            return
        # They are scored by the real clock. Scoring them again keeps the model's later arrivals later.
        for body in bodies:
            assert self.started <= self.r.zscore(KEYS[state], body) <= time.time()
        self.add(state, bodies)

    def matching(self, state, mark, limit):
        return [body for body in self.lines[state] if mark in body][:limit]

    def beside_a_rotation(self, state, traffic):
        """A consumer that empties a rotating list meets it out of order, which the model does not follow."""
        return [(0, arriving) for _, arriving in traffic] if self.rotating and state == "dead" else traffic

    def ticked(self, state, picks, stale):
        """Bodies and refs from a page: a new one, or one that was read some steps ago."""
        if not stale or not self.listed[state]:
            self.look(state, 1000, False)
        page = self.listed[state]
        chosen = [page[at] for at in sorted({pick % len(page) for pick in picks})] if page else []
        return [message.body for message in chosen], [codec.ref_token(message.ref) for message in chosen]

    @initialize(sizes=st.tuples(bursts, bursts, bursts, bursts))
    def fill(self, sizes):
        for state, size in zip(KEYS, sizes, strict=True):
            self.add(state, self.fresh(size))
            self.add(state, self.fresh(5))
            self.look(state, 1000, False)

    @rule(state=states, how_many=bursts)
    def produce(self, state, how_many):
        self.add(state, self.fresh(how_many))

    @rule(route=st.sampled_from([("waiting", "active"), ("active", "dead"), ("active", None)]))
    def work(self, route):
        source, target = route
        if (body := self.take(source)) is not None and target:
            self.add(target, [body])
            self.versions[target] += 1

    @rule(state=states, page=st.integers(1, 9), backward=st.booleans())
    def look(self, state, page, backward):
        listed = messages(self.deck, state=state, page=page, backward=backward)[:: -1 if backward else 1]
        assert [message.body for message in listed] == self.lines[state]
        self.listed[state] = listed

    @rule(state=sources, limit=limits, front=st.booleans(), traffic=traffics)
    def requeue_all(self, state, limit, front, traffic):
        self.perform("requeue", state, self.lines[state][:limit], traffic, all=True, limit=limit, front=front)

    @rule(state=sources, picks=picks, stale=st.booleans(), front=st.booleans(), traffic=traffics)
    def requeue_ticked(self, state, picks, stale, front, traffic):
        bodies, tokens = self.ticked(state, picks, stale)
        if tokens:
            self.perform("requeue", state, bodies, traffic, refs=tokens, front=front)

    @rule(state=states, picks=picks, stale=st.booleans(), keep_trash=st.booleans(), traffic=traffics)
    def delete_ticked(self, state, picks, stale, keep_trash, traffic):
        bodies, tokens = self.ticked(state, picks, stale)
        if tokens:
            self.perform("delete", state, bodies, traffic, refs=tokens, undo=keep_trash)

    @rule(state=states, limit=limits, keep_trash=st.booleans(), traffic=traffics)
    def purge(self, state, limit, keep_trash, traffic):
        if state == "delayed" and not limit:
            # Due times say nothing of when a message came, so this purge takes all at one instant.
            traffic = []
        self.perform(
            "delete", state, self.lines[state][:limit], traffic, all=True, limit=limit, undo=keep_trash
        )

    @rule(
        state=states, keep=st.integers(0, 8), newest=st.booleans(), keep_trash=st.booleans(), traffic=traffics
    )
    def trim(self, state, keep, newest, keep_trash, traffic):
        line = self.lines[state]
        chosen = line[keep:] if newest else line[: max(0, len(line) - keep)]
        drop = "newest" if newest else "oldest"
        # Consumers could bring it to its minimum, which the other machine checks.
        traffic = [(0, arriving) for _, arriving in traffic]
        self.perform("trim", state, chosen, traffic, keep=keep, drop=drop, undo=keep_trash)

    @rule(state=sources, filter=filters, limit=limits, front=st.booleans(), traffic=traffics)
    def requeue_filtered(self, state, filter, limit, front, traffic):
        asked, mark = filter
        traffic = self.beside_a_rotation(state, traffic)
        self.perform(
            "requeue", state, self.matching(state, mark, limit), traffic, limit=limit, front=front, **asked
        )

    @rule(
        state=st.just("dead") | states,
        filter=filters,
        limit=limits,
        keep_trash=st.booleans(),
        traffic=traffics,
    )
    def delete_filtered(self, state, filter, limit, keep_trash, traffic):
        asked, mark = filter
        traffic = self.beside_a_rotation(state, traffic)
        self.perform(
            "delete", state, self.matching(state, mark, limit), traffic, limit=limit, undo=keep_trash, **asked
        )

    @rule(state=states, selection=selections, limit=limits, front=st.booleans(), traffic=traffics)
    def move_to_another_queue(self, state, selection, limit, front, traffic):
        asked, mark = selection
        chosen, traffic = self.matching(state, mark, limit), self.beside_a_rotation(state, traffic)
        self.perform("move", state, chosen, traffic, target="spare", limit=limit, front=front, **asked)

    @rule(state=st.sampled_from(["waiting", "active"]), selection=selections, limit=limits, traffic=traffics)
    def move_to_the_dead_letters(self, state, selection, limit, traffic):
        asked, mark = selection
        chosen = self.matching(state, mark, limit)
        self.perform("move", state, chosen, traffic, target_state="dead", limit=limit, front=False, **asked)

    @rule(selection=st.none() | selections, picks=picks, stale=st.booleans(), limit=limits, traffic=traffics)
    def move_to_the_front(self, selection, picks, stale, limit, traffic):
        # After the first batch a consumer would take one that has been moved, and is not "gone".
        traffic = traffic[:1] + [(0, arriving) for _, arriving in traffic[1:]]
        if selection:
            chosen, asked = self.matching("waiting", selection[1], limit), {"limit": limit, **selection[0]}
        else:
            chosen, tokens = self.ticked("waiting", picks, stale)
            asked = {"refs": tokens}
        if selection or chosen:
            self.perform("requeue", "waiting", chosen, traffic, front=True, **asked)

    @rule(selection=st.none() | selections, picks=picks, stale=st.booleans(), limit=limits, traffic=traffics)
    def move_to_the_back(self, selection, picks, stale, limit, traffic):
        if selection:
            chosen, asked = self.matching("waiting", selection[1], limit), {"limit": limit, **selection[0]}
        else:
            chosen, tokens = self.ticked("waiting", picks, stale)
            asked = {"refs": tokens}
        if not chosen:
            return
        # After the first batch a consumer could take one that has been moved, and is not "gone".
        traffic = traffic[:1] + [(0, arriving) for _, arriving in traffic[1:]]
        before = list(self.lines["waiting"])
        done = self.run("waiting", traffic, lambda: act(self.deck, "requeue", state="waiting", **asked))
        line, held = self.lines["waiting"], self.held("waiting")
        moved = [body for body in chosen if body in line]
        passed = [body for body in line if body in before and body not in moved]
        arrived = [body for body in line if body not in before]
        assert (done.changed, done.gone) == (len(moved), len(chosen) - len(moved))
        # Arrivals land between the batches.
        assert [body for body in held if body not in arrived] == passed + moved
        assert [body for body in held if body not in moved] == passed + arrived
        self.lines["waiting"] = held
        self.versions["waiting"] += 1

    @rule(selection=selections, limit=limits, traffic=traffics)
    def park(self, selection, limit, traffic):
        chosen = self.matching("waiting", selection[1], limit)
        self.perform("park", "waiting", chosen, traffic, limit=limit, **selection[0])

    @precondition(lambda self: self.parked)
    @rule(selection=selections, limit=limits, front=st.booleans())
    def return_the_parked(self, selection, limit, front):
        asked, mark = selection
        assert [message.body for message in messages(self.deck, state="parked")] == self.parked
        chosen = [body for body in self.parked if mark in body][:limit]
        done = act(self.deck, "requeue", state="parked", limit=limit, front=front, **asked)
        assert (done.status, done.changed) == ("done", len(chosen))
        self.parked = [body for body in self.parked if body not in chosen]
        self.arrive("waiting", chosen, front)

    @rule(state=st.just("waiting") | states, pick=st.integers(0, 40), front=st.booleans(), traffic=traffics)
    def edit(self, state, pick, front, traffic):
        bodies, tokens = self.ticked(state, [pick], False)
        if not tokens:
            return
        (old,), (new,) = bodies, self.fresh(1)
        asked = {"refs": tokens, "body_base64": b64encode(new).decode(), "front": front}
        done = self.run(state, traffic, lambda: act(self.deck, "edit", **asked))
        before = self.lines[state]
        assert (done.changed, done.gone) == (old in before, old not in before)
        if old not in before:
            return
        if state == "waiting" and not front:
            self.lines[state] = [new if body == old else body for body in before]
            # An undo puts the original back just ahead of its edited copy.
            before = [*before[: before.index(old)], old, *self.lines[state][before.index(old) :]]
        else:
            self.lines[state] = [body for body in before if body != old]
            self.arrive("waiting", [new], front)
        self.versions[state] += 1
        version = -1 if state == "waiting" and front else self.versions[state]
        self.removals.append(Removal(done, state, [old], before, True, version))

    @rule(state=st.sampled_from(["waiting", "dead"]), front=st.booleans(), traffic=traffics)
    def add_one(self, state, front, traffic):
        (body,), front = self.fresh(1), front and state not in self.sorted
        asked = {"state": state, "body_base64": b64encode(body).decode(), "front": front}
        assert self.run(state, traffic, lambda: act(self.deck, "add", **asked)).changed == 1
        self.arrive(state, [body], front)

    @precondition(lambda self: self.removals)
    @rule(age=st.integers(0, 3), traffic=traffics)
    def restore(self, age, traffic):
        removal = self.removals.pop(-1 - age % len(self.removals))
        state, bodies = removal.state, removal.bodies
        self.lines[state] = bodies + self.lines[state]
        assert self.run(state, traffic, lambda: undo(self.deck, removal.operation)).changed == len(bodies)
        others = [body for body in self.lines[state] if body not in bodies]
        bodies = [body for body in bodies if body in self.lines[state]]
        if state in self.sorted:
            line = sorted(bodies + others, key=lambda body: (self.scores[state, body], body))
        elif not removal.in_place:
            line = bodies + others
        elif removal.version == self.versions[state]:
            line = [body for body in removal.before if body in bodies or body in others]
            line += [body for body in others if body not in line]
        else:
            # Their old neighbours may be anywhere by now, but neither group may be shuffled.
            line = self.held(state)
            assert [body for body in line if body in bodies] == bodies
            assert [body for body in line if body not in bodies] == others
        self.lines[state] = line
        self.versions[state] += 1

    @invariant()
    def each_message_is_in_its_one_place_and_in_order(self):
        assert {state: self.held(state) for state in KEYS} == self.lines
        assert self.r.lrange("spare", 0, -1) == self.spare
        assert not self.r.keys("qdeck:*:turn")
        for state in self.sorted:
            scored = self.r.zrange(KEYS[state], 0, -1, withscores=True)
            assert scored == [(body, self.scores[state, body]) for body in self.lines[state]]

    @invariant()
    def the_trash_holds_only_what_can_be_restored_and_no_queue_expires(self):
        trash = self.r.keys("qdeck:*:trash") + self.r.keys("qdeck:*:records")
        sizes = [self.r.llen(key) if self.r.type(key) == b"list" else self.r.zcard(key) for key in trash]
        assert sorted(sizes) == sorted(len(removal.bodies) for removal in self.removals)
        assert all(self.r.ttl(key) < 0 for key in KEYS.values())


@pytest.fixture
def between(monkeypatch):
    """Makes batches tiny, and runs the next of these steps after each is planned and before it is sent."""
    steps, send = [], Client.script

    def script(client, name, *arguments):
        if steps and name != "finish":
            steps.pop(0)()
        return send(client, name, *arguments)

    monkeypatch.setattr(Client, "script", script)
    shrink_batches(monkeypatch, 500)
    return steps


@pytest.mark.parametrize(("dead_kind", "rotating"), [("list", False), ("list", True), ("zset", False)])
@pytest.mark.parametrize("pop", ["left", "right"])
@pytest.mark.slow
def test_every_message_is_always_in_exactly_one_place(
    r, open_deck, between, monkeypatch, pop, dead_kind, rotating
):
    if rotating:
        monkeypatch.setattr("queues.operations.planner.COSTLY", 1)
    deck = open_deck(MAIL.replace("right", pop) + SPARE)
    run_state_machine_as_test(
        lambda: Machine(r, deck, pop, dead_kind, between, rotating),
        settings=settings(
            # Shrinking against a real server takes minutes, and a run is short enough to read whole.
            phases=[Phase.generate],
            max_examples=25,
            stateful_step_count=20,
            suppress_health_check=list(HealthCheck),
        ),
    )
    plans = [codec.load(Plan, each.plan) for each in deck.store.operations.recent(1000)]
    # Only a stream has claims, and only a framework has the others.
    elsewhere = "claim pause resume enable_events disable_events add_job run_schedule stop drain undrain"
    assert {plan.action for plan in plans} == {*ACTIONS, UNDO} - set(elsewhere.split())
    assert any(plan.strategy == "rotate" for plan in plans) == rotating


@pytest.mark.parametrize("pop", ["left", "right"])
def test_among_equal_bodies_the_ticked_copies_go_and_come_back_in_place(r, open_deck, between, pop):
    deck = open_deck(MAIL.replace("right", pop))

    def held():
        return r.lrange("mail:dead", 0, -1)[:: -1 if pop == "right" else 1]

    @settings(max_examples=40)
    @given(st.lists(st.tuples(st.sampled_from([b"a", b"b", b""]), st.booleans()), max_size=25))
    def check(drawn):
        drawn = [*drawn[::2], (b"a", True), *drawn[1::2]]
        bodies = [body for body, _ in drawn]
        r.flushall()
        (r.lpush if pop == "right" else r.rpush)("mail:dead", *bodies)
        ticked = [message for message, (_, tick) in zip(messages(deck), drawn, strict=True) if tick]
        done = act(deck, "delete", refs=refs(ticked))
        assert held() == [body for body, tick in drawn if not tick]
        undo(deck, done)
        assert held() == bodies

    check()
