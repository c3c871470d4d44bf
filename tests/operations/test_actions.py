import time

import pytest

from queues.errors import Conflict, EndUnknown, Invalid
from queues.operations.request import ActionRequest
from tests.support.operations import MAIL, act, finished, messages, numbered, refs, undo

AWKWARD = [b"\xff\xfe\x00", b"", b"null", b"[1]", b'{"id": 4, "to', b'{"id":9007199254740993,"tags":[]}']


class Line:
    """The mail queue's lists, in the order of consumption, for either direction."""

    def __init__(self, r, deck, pop):
        self.r, self.deck, self.pop = r, deck, pop

    def push(self, key, values):
        (self.r.lpush if self.pop == "right" else self.r.rpush)(key, *values)

    def read(self, key):
        return self.r.lrange(key, 0, -1)[:: -1 if self.pop == "right" else 1]


@pytest.fixture(params=["left", "right"])
def line(request, r, open_deck):
    return Line(r, open_deck(MAIL.replace("right", request.param)), request.param)


@pytest.mark.parametrize("front", [False, True])
def test_a_requeue_keeps_order_and_bytes(line, front):
    dead = AWKWARD + numbered(2500)
    line.push("mail", [b"waiting"])
    line.push("mail:dead", dead)
    done = act(line.deck, "requeue", all=True, front=front)
    assert (done.status, done.changed, done.gone) == ("done", len(dead), 0)
    assert line.read("mail") == ([*dead, b"waiting"] if front else [b"waiting", *dead])
    assert line.read("mail:dead") == []


@pytest.mark.parametrize("front", [False, True])
def test_a_limit_takes_the_oldest(line, front):
    line.push("mail:dead", numbered(50))
    act(line.deck, "requeue", all=True, limit=10, front=front)
    assert (line.read("mail"), line.read("mail:dead")) == (numbered(10), numbered(50)[10:])


def test_one_of_two_equal_dead_letters_moves(line):
    line.push("mail:dead", [b"a", b"b", b"a", b"c"])
    act(line.deck, "requeue", refs=refs(messages(line.deck))[2:3])
    assert (line.read("mail"), line.read("mail:dead")) == ([b"a"], [b"a", b"b", b"c"])


def test_a_message_that_has_gone_is_counted_and_its_neighbour_is_spared(line):
    line.push("mail:dead", [b"a", b"b", b"c"])
    listed = refs(messages(line.deck))
    line.r.lrem("mail:dead", 1, b"b")
    done = act(line.deck, "delete", refs=listed[1:2])
    assert (done.changed, done.gone, line.read("mail:dead")) == (0, 1, [b"a", b"c"])


def test_a_message_that_has_shifted_at_both_ends_is_found(line):
    line.push("mail", numbered(5000))
    listed = refs(messages(line.deck, state="waiting"))
    (line.r.rpop if line.pop == "right" else line.r.lpop)("mail", 1500)
    line.push("mail", numbered(3000, "late"))
    assert act(line.deck, "delete", refs=[listed[4000]]).changed == 1
    assert line.read("mail") == numbered(4000)[1500:] + numbered(5000)[4001:] + numbered(3000, "late")


@pytest.mark.parametrize("arrivals", [0, 3, 1500])
@pytest.mark.parametrize(
    ("asked", "stay"),
    [
        ({"action": "delete", "all": True}, slice(0)),
        ({"action": "trim", "keep": 700}, slice(-700, None)),
        ({"action": "trim", "keep": 700, "drop": "newest"}, slice(700)),
    ],
)
def test_undo_restores_the_order_around_later_arrivals(line, asked, stay, arrivals):
    original, late = AWKWARD + numbered(3000), numbered(arrivals, "late")
    line.push("mail", original)
    done = act(line.deck, state="waiting", **asked)
    assert line.read("mail") == original[stay]
    if late:
        line.push("mail", late)
    assert undo(line.deck, done).changed == done.changed
    assert line.read("mail") == original + late
    assert line.r.ttl("mail") == -1
    assert not line.r.exists(*line.r.keys("qdeck:*:trash"), *line.r.keys("qdeck:*:records"), "none")


def test_undo_puts_ticked_messages_back_where_they_stood(line):
    original = [*AWKWARD, b"a", b"a", b"b", b"a", *numbered(3000)]
    line.push("mail:dead", original)
    listed = refs(messages(line.deck))
    done = act(line.deck, "delete", refs=[listed[at] for at in (0, 1, 4, 7, 9, 10, 1500, 1502, 3009)])
    assert done.changed == 9
    undo(line.deck, done)
    assert line.read("mail:dead") == original


@pytest.mark.parametrize("action", ["delete", "requeue"])
def test_what_arrives_after_the_confirmation_stays(line, action):
    line.push("mail:dead", numbered(1200))
    asked = ActionRequest(action=action, queue="mail", state="dead", all=True)
    confirmation = line.deck.operations.preview(asked).confirmation
    line.push("mail:dead", numbered(5, "late"))
    assert finished(line.deck, line.deck.operations.start(asked, "tester", confirmation)).changed == 1200
    assert line.read("mail:dead") == numbered(5, "late")


def test_stuck_messages_are_returned_though_those_in_flight_have_finished(line):
    line.push("mail:processing", numbered(20, "stuck") + numbered(30, "busy"))
    asked = ActionRequest(action="requeue", queue="mail", state="active", all=True)
    confirmation = line.deck.operations.preview(asked).confirmation
    for busy in numbered(30, "busy"):
        line.r.lrem("mail:processing", 1, busy)
    line.push("mail:processing", [b"fresh"])
    done = finished(line.deck, line.deck.operations.start(asked, "tester", confirmation))
    assert (done.changed, done.gone) == (20, 30)
    assert (line.read("mail"), line.read("mail:processing")) == (numbered(20, "stuck"), [b"fresh"])


def test_a_delayed_message_runs_now(r, deck):
    r.zadd("mail:delayed", {b"soon": time.time() + 60, b"later": time.time() + 600})
    act(deck, "requeue", refs=refs(messages(deck, state="delayed"))[1:])
    assert (r.lrange("mail", 0, -1), r.zrange("mail:delayed", 0, -1)) == ([b"later"], [b"soon"])


def test_a_ref_finds_a_member_whose_score_has_an_exponent(r, deck):
    r.zadd("mail:delayed", {b"never": 1e300})
    assert act(deck, "requeue", refs=refs(messages(deck, state="delayed"))).changed == 1


@pytest.mark.parametrize("unit", [1, 1000])
def test_in_a_lone_delayed_set_running_now_changes_the_score(r, open_deck, unit):
    began = int(time.time())
    r.zadd("timers", {b"overdue": (began - 50) * unit, b"later": (began + 600) * unit})
    act(open_deck('[[queue]]\nname = "timers"'), "requeue", "timers", state="delayed", all=True)
    assert r.zscore("timers", b"overdue") == (began - 50) * unit
    assert began <= r.zscore("timers", b"later") / unit <= time.time()


@pytest.mark.parametrize("pop", ["min", "max"])
def test_a_requeue_into_a_priority_set_joins_the_back_and_never_merges(r, open_deck, pop):
    deck = open_deck(f'[[queue]]\nname = "mail"\npop = "{pop}"\ndead = "mail:dead"')
    r.zadd("mail", {b"there": 2})
    r.rpush("mail:dead", b"z", b"there", b"y", b"z")
    done = act(deck, "requeue", all=True)
    assert (done.changed, done.refused, "would become one" in done.note) == (2, 2, True)
    assert r.zrange("mail", 0, -1, desc=pop == "max") == [b"there", b"z", b"y"]
    assert r.lrange("mail:dead", 0, -1) == [b"there", b"z"]


@pytest.mark.parametrize("asked", [{"action": "delete", "all": True}, {"action": "trim", "keep": 5}])
def test_undo_of_a_sorted_set_restores_exact_scores_beside_arrivals(r, deck, asked):
    r.zadd("mail:dead", {value: 1.7e9 + at // 900 / 3 for at, value in enumerate(AWKWARD + numbered(2500))})
    before = r.zrange("mail:dead", 0, -1, withscores=True)
    done = act(deck, state="dead", **asked)
    assert r.zrange("mail:dead", 0, -1, withscores=True) == before[len(before) - asked.get("keep", 0) :]
    r.zadd("mail:dead", {b"late": 1.8e9})
    undo(deck, done)
    assert r.zrange("mail:dead", 0, -1, withscores=True) == [*before, (b"late", 1.8e9)]


def test_a_requeue_into_a_string_moves_nothing(r, deck):
    r.set("mail", "text")
    r.lpush("mail:dead", b"a")
    done = act(deck, "requeue", all=True)
    assert (done.status, "holds a string" in done.note) == ("failed", True)
    assert (r.get("mail"), r.lrange("mail:dead", 0, -1)) == (b"text", [b"a"])


def test_an_unknown_end_is_asked_for_once(r, open_deck):
    config = '[[queue]]\nname = "mail"\ndead = "mail:dead"'
    r.rpush("mail:dead", b"a", b"b")
    with pytest.raises(EndUnknown, match="pop"):
        act(open_deck(config), "requeue", all=True)
    act(open_deck(config), "requeue", all=True, limit=1, pop="left")
    act(open_deck(config), "requeue", all=True)
    assert r.lrange("mail", 0, -1) == [b"a", b"b"]


def test_the_same_key_is_the_same_operation(r, deck):
    r.lpush("mail:dead", b"a", b"b")
    first, second = (act(deck, "requeue", all=True, limit=1, key="k") for _ in range(2))
    assert (first.id, r.llen("mail")) == (second.id, 1)
    with pytest.raises(Conflict, match="different operation"):
        act(deck, "requeue", all=True, key="k")


def test_a_ref_reaches_only_its_own_queue(r, open_deck):
    deck = open_deck(MAIL + MAIL.replace("mail", "post"))
    r.lpush("mail:dead", b"a")
    r.lpush("post:dead", b"a")
    with pytest.raises(Invalid, match="does not belong"):
        act(deck, "delete", "post", refs=refs(messages(deck)))


def test_trash_is_freed_when_its_window_ends(r, deck, clock):
    r.lpush("mail", b"a")
    done = act(deck, "delete", state="waiting", all=True)
    assert r.keys("qdeck:*:trash")
    clock.advance(deck.settings.undo_window + 1)
    deck.upkeep.tend(deck.catalog.clients["default"])
    assert not r.keys("qdeck:*:trash")
    with pytest.raises(Conflict, match="time has passed"):
        undo(deck, done)


def test_undoing_twice_restores_once_and_a_requeue_with_no_copy_has_no_undo(r, deck):
    r.lpush("mail:dead", b"a")
    done = act(deck, "delete", state="dead", all=True)
    assert undo(deck, done).id == undo(deck, done).id
    with pytest.raises(Conflict, match="delete or trim"):
        undo(deck, act(deck, "requeue", all=True, undo=False))
    assert r.lrange("mail", 0, -1) == [b"a"]


def test_decks_of_two_servers_that_share_a_store_never_answer_for_each_other(r, open_deck, start_redis):
    other = start_redis()
    decks = open_deck(), open_deck(url=other.url)
    for client, deck in zip((r, other.client), decks, strict=True):
        client.lpush("mail:dead", b"a")
        done = act(deck, "requeue", all=True, key="k")
        assert client.llen("mail") == 1
    with pytest.raises(Conflict, match="not connected"):
        decks[0].operations.cancel(done.id, "tester")


@pytest.mark.parametrize(
    "asked",
    [
        {"action": "requeue", "all": True},
        {"action": "requeue", "state": "parked", "all": True},
        {"action": "delete", "state": "dead", "all": True, "limit": 1},
        {"action": "move", "state": "delayed", "all": True, "target_state": "waiting"},
        {"action": "trim", "state": "dead", "keep": 1},
    ],
)
def test_an_action_on_a_state_that_the_queue_lacks_names_those_that_it_has(r, open_deck, asked):
    r.lpush("mail", "a")
    deck = open_deck('[[queue]]\nname = "mail"\npop = "right"')
    with pytest.raises(Invalid, match=r"has no \w+ state. It has: waiting"):
        act(deck, **asked)
