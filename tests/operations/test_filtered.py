"""A filtered action touches every matching message that stayed, and no other."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from queues import codec
from queues.errors import Busy, TargetUnseen
from queues.model.queue import State
from queues.operations.plan import Plan
from tests.support.operations import MAIL, act, finished, messages, refs, start, undo
from tests.support.processes import eventually

EPOCH = 1_700_000_000


def letters(numbers, every=3):
    return [
        json.dumps({"id": n, "error": "junk" if n % every else "smtp", "failed_at": EPOCH + n}).encode()
        for n in numbers
    ]


def smtp(bodies):
    return [body for body in bodies if b"smtp" in body]


def junk(bodies):
    return [body for body in bodies if b"smtp" not in body]


class Mail:
    """The mail queue's keys, in the order of consumption."""

    def __init__(self, r, shape):
        self.r, self.sorted, self.left, self.clock = r, shape == "zset", shape == "left", count(EPOCH)
        self.config = MAIL.replace("right", "left") if self.left else MAIL

    def add(self, bodies, key="mail:dead"):
        if self.sorted and key == "mail:dead":
            self.r.zadd(key, dict(zip(bodies, self.clock, strict=False)))
        else:
            (self.r.rpush if self.left else self.r.lpush)(key, *bodies)

    def take(self, how_many, key="mail:dead"):
        if self.sorted and key == "mail:dead":
            return [body for body, _ in self.r.zpopmin(key, how_many)]
        return (self.r.lpop if self.left else self.r.rpop)(key, how_many) or []

    @property
    def waiting(self):
        return self.r.lrange("mail", 0, -1)[:: 1 if self.left else -1]

    @property
    def dead(self):
        if self.sorted:
            return self.r.zrange("mail:dead", 0, -1)
        return self.r.lrange("mail:dead", 0, -1)[:: 1 if self.left else -1]

    @property
    def turning(self):
        return bool(self.r.keys("qdeck:*:turn"))


@pytest.fixture(params=["left", "right", "zset"])
def mail(request, r):
    return Mail(r, request.param)


lists = pytest.mark.parametrize("mail", ["left", "right"], indirect=True)
one_list = pytest.mark.parametrize("mail", ["right"], indirect=True)


@pytest.fixture
def deck(open_deck, mail):
    return open_deck(mail.config)


@pytest.fixture
def proxied(open_deck, mail, proxy):
    return open_deck(mail.config, url=proxy.url)


@pytest.fixture
def rotating(monkeypatch):
    monkeypatch.setattr("queues.operations.planner.COSTLY", 1)


def requeue_under_traffic(mail, proxy, deck, **asked):
    original, late, consumed = letters(range(4500)), [], []
    mail.add(original)

    def traffic():
        consumed.extend(mail.take(7))
        late.extend(bodies := letters(range(10_000 + len(late), 10_040 + len(late))))
        mail.add(bodies)

    for batch in range(1, 5):
        proxy.before(batch, traffic)
    done = act(deck, "requeue", match="smtp", **asked)
    stayed = [body for body in original if body not in consumed]
    assert (len(consumed), done.status) == (28, "done")
    assert (mail.waiting, mail.dead) == (smtp(stayed), junk(stayed) + late)
    assert (done.changed, done.gone) == (len(smtp(stayed)), len(smtp(consumed)))


@pytest.mark.parametrize("front", [False, True])
def test_under_producers_and_consumers_exactly_the_matches_that_stayed_move(mail, proxy, proxied, front):
    requeue_under_traffic(mail, proxy, proxied, front=front)


@lists
def test_a_rotation_under_producers_and_consumers_keeps_the_order_of_the_rest(mail, proxy, proxied, rotating):
    mail.add(original := letters(range(4500)))
    late, consumed = [], []

    def traffic():
        consumed.extend(mail.take(7))
        late.extend(bodies := letters(range(10_000 + len(late), 10_040 + len(late))))
        mail.add(bodies)

    for batch in range(1, 8):
        proxy.before(batch, traffic)
    done = act(proxied, "requeue", match="smtp")
    stayed = [body for body in original if body not in consumed]
    assert (codec.load(Plan, done.plan).strategy, done.status, mail.turning) == ("rotate", "done", False)
    assert (mail.waiting, mail.dead) == (smtp(stayed), junk(stayed) + late)
    assert (done.changed, done.gone) == (len(smtp(stayed)), len(smtp(consumed)))


@lists
def test_a_cancel_finishes_the_turn(mail, proxy, proxied, rotating):
    mail.add(original := letters(range(4500)))
    hold = proxy.hold(4)
    running = start(proxied, "requeue", match="smtp")
    hold.wait()
    assert mail.turning and mail.dead[0] != junk(original)[0]
    assert sorted(mail.waiting + mail.dead) == sorted(original), "no message is in any other key"
    mail.add(late := letters(range(5000, 5003)))
    proxied.operations.cancel(running.id, "tester")
    hold.release()
    done = finished(proxied, running)
    assert (done.status, mail.turning) == ("cancelled", False)
    assert 0 < done.changed < 1500 and mail.waiting == smtp(original)[: done.changed]
    moved = set(mail.waiting)
    assert mail.dead == [body for body in original if body not in moved] + late


@lists
def test_a_rotation_ends_in_order_though_others_remove_what_it_has_passed(mail, r, proxy, proxied, rotating):
    mail.add(original := letters(range(4500)))
    removed = junk(original)[3:7]
    proxy.before(4, lambda: [r.lrem("mail:dead", 1, body) for body in removed])
    assert "while it was being rotated" in act(proxied, "requeue", match="smtp").note
    assert mail.dead == [body for body in junk(original) if body not in removed]


@lists
def test_a_rotation_that_meets_maxmemory_finishes_the_turn(mail, r, proxy, proxied, rotating):
    mail.add(original := letters(range(4500)))
    proxy.after(3, lambda: r.config_set("maxmemory", 1))
    done = act(proxied, "requeue", match="smtp")
    assert (done.status, "memory limit" in done.note, mail.turning) == ("failed", True, False)
    assert done.changed and mail.waiting == smtp(original)[: done.changed]
    moved = set(mail.waiting)
    assert mail.dead == [body for body in original if body not in moved]


@lists
def test_a_rotation_and_its_undo_survive_the_loss_of_every_reply(mail, proxy, proxied, rotating):
    mail.add(original := letters(range(3000)) + junk(letters(range(3000, 9000))))
    proxy.after(None, drop=True)
    done = act(proxied, "delete", state="dead", match="smtp")
    assert codec.load(Plan, done.plan).strategy == "rotate" and proxy.dropped >= 8
    assert (done.status, done.changed, mail.dead, mail.turning) == ("done", 1000, junk(original), False)
    assert (undo(proxied, done).changed, mail.dead) == (1000, smtp(original) + junk(original))


@pytest.mark.slow
@one_list
def test_after_kill_9_every_dead_letter_is_in_its_key_and_the_turn_is_finished_later(mail, proxy, serve):
    # Large enough to be rotated by a process whose limit the test cannot lower.
    mail.add(original := letters(range(46_000), every=2))
    hold = proxy.hold(5)
    dashboard = serve(url=proxy.url)
    started = dashboard.post("/api/v1/operations", action="requeue", queue="mail", match="smtp").json()
    hold.wait()
    dashboard.kill()
    hold.release()
    assert mail.turning and sorted(mail.waiting + mail.dead) == sorted(original)
    mail.add([b"late smtp"])
    dashboard.start()
    done = dashboard.finished(started["id"])
    assert (done["status"], done["changed"], done["gone"], mail.turning) == ("done", 23_000, 0, False)
    assert (mail.waiting, mail.dead) == (smtp(original), [*junk(original), b"late smtp"])


@one_list
def test_a_reader_waits_for_the_turn_or_is_told_to(mail, proxy, proxied, deck, rotating):
    mail.add(original := letters(range(4500)))
    selection = deck.select(deck.catalog.find("mail"), State.DEAD)
    early = selection.listing(100, selection.start())
    hold = proxy.hold(3)
    running = start(proxied, "requeue", match="smtp")
    hold.wait()
    selection.patience = 0
    with pytest.raises(Busy, match="Another operation"):
        selection.listing(10, selection.start())
    with pytest.raises(Busy, match="Another operation"):
        start(deck, "delete", state="dead", all=True)
    with ThreadPoolExecutor(1) as pool:
        export = pool.submit(lambda: b"".join(deck.export(selection, None, "tester")))
        hold.release()
        assert [json.loads(line)["body"].encode() for line in export.result().splitlines()] == junk(original)
    assert finished(proxied, running).changed == 1500
    rest = selection.listing(10_000, early.cursor).messages
    assert [each.body for each in rest] == junk(original[100:]), (
        "a reader from before neither skips nor repeats"
    )


@one_list
def test_a_stalled_turn_is_read_whole_and_a_command_finishes_it(
    mail, r, proxy, open_deck, rotating, monkeypatch
):
    mail.add(original := letters(range(4500)))
    dying, hold = open_deck(url=proxy.url), proxy.hold(3)
    running = start(dying, "requeue", match="smtp")
    hold.wait()
    dying.store.operations.renew([running.id], running.owner, -1)
    monkeypatch.setattr("queues.broker.turns.STALLED_AFTER", 0)
    deck = open_deck(url=proxy.url)
    assert sorted(each.body for each in messages(deck)) == sorted(mail.dead)
    deck.operations.recover(deck.catalog.find("mail"))
    assert (mail.waiting, mail.dead, mail.turning) == (smtp(original), junk(original), False)


@pytest.mark.parametrize("front", [False, True])
@pytest.mark.parametrize("failing_back", [False, True])
def test_a_paced_requeue_reaches_its_matches_though_the_junk_is_deleted(
    mail, proxy, proxied, deck, front, failing_back
):
    original = letters(range(320), every=10)
    mail.add(original)
    seen = []

    def meanwhile():
        if failing_back:
            seen.extend(mail.take(100, "mail"))
            mail.add(seen)
        assert act(deck, "delete", state="dead", match="junk").changed == 288

    proxy.after(1, meanwhile)
    done = act(proxied, "requeue", match="smtp", rate=100, front=front)
    assert (done.status, done.changed, done.gone) == ("done", 32, 0)
    assert (mail.waiting, mail.dead) == ([body for body in smtp(original) if body not in seen], seen)


@lists
def test_a_paced_requeue_to_the_front_keeps_its_place_far_from_where_it_began(mail, proxy, proxied, deck):
    mail.add(original := letters(range(4000), every=10))
    proxy.after(3, lambda: act(deck, "delete", state="dead", match="junk"))
    done = act(proxied, "requeue", match="smtp", rate=500, front=True)
    assert (done.changed, mail.waiting, mail.dead) == (400, smtp(original), [])


@pytest.mark.parametrize("selection", [{"match": "smtp"}, {"all": True}])
def test_a_rate_holds_each_batch_to_a_tenth_of_a_seconds_worth(mail, proxy, proxied, selection):
    mail.add(letters(range(200)))
    depths = []
    proxy.after(None, lambda: depths.append(len(mail.waiting)))
    act(proxied, "requeue", rate=100, limit=35, **selection)
    assert depths == [10, 20, 30, 35, 35], "the last batch only closes the operation"


def test_a_requeue_pauses_at_max_depth_goes_on_as_workers_take_and_can_be_cancelled(mail, deck):
    mail.add(original := letters(range(90)))
    running = start(deck, "requeue", match="smtp", max_depth=8)

    def paused_after(changed):
        now = deck.store.operations.get(running.id)
        return now.running and now.changed == changed and "Paused" in (now.note or "")

    eventually(lambda: paused_after(8))
    assert mail.take(5, "mail") == smtp(original)[:5]
    eventually(lambda: paused_after(13))
    deck.operations.cancel(running.id, "tester")
    done = finished(deck, running)
    assert (done.status, done.changed, done.note) == ("cancelled", 13, None)
    assert mail.waiting == smtp(original)[5:13]
    assert mail.dead == [body for body in original if body not in smtp(original)[:13]]


def returns(deck, operation):
    deck.upkeep.tend(deck.executor.client(operation))
    now = deck.store.operations.get(operation.id)
    return now.returned, now.followed


def test_a_message_that_comes_back_changed_is_known_by_its_id(mail, deck):
    mail.add(letters(range(30)))
    done = act(deck, "requeue", match="smtp")
    assert returns(deck, done) == (0, 10)
    mail.add([body.replace(b"smtp", b"again") for body in mail.take(3, "mail")] + letters([99]))
    assert returns(deck, done) == (3, 10)


def test_a_message_with_no_id_is_known_by_its_bytes(r, mail, deck):
    mail.add([b"one", b"two", b"three"])
    done = act(deck, "requeue", all=True)
    r.delete("mail")
    mail.add([b"two", b"three, changed"])
    assert returns(deck, done) == (1, 3)


@lists
def test_an_equal_body_that_was_left_behind_has_not_come_back(mail, deck):
    mail.add([b"same", b"junk", b"same", b"same"])
    done = act(deck, "requeue", match="same", limit=1)
    assert returns(deck, done) == (0, 1)
    mail.add([b"other"])
    act(deck, "delete", state="dead", match="junk")
    assert returns(deck, done) == (0, 1)


@lists
@pytest.mark.parametrize("front", [False, True])
def test_a_dead_letter_added_by_hand_neither_hides_a_return_nor_feigns_one(r, mail, deck, front):
    mail.add([b"one", b"two", b"two"])
    done = act(deck, "requeue", all=True, limit=2)
    r.delete("mail")
    mail.add([b"one"])
    act(deck, "add", state="dead", body="by hand", front=front)
    assert returns(deck, done) == (1, 2)


@lists
def test_a_poison_head_goes_to_new_dead_letters_from_which_it_can_be_requeued(mail, open_deck):
    deck = open_deck(f'[[queue]]\nname = "mail"\npop = "{"left" if mail.left else "right"}"')
    mail.add([b"poison", b"a", b"b"], "mail")
    asked = {"refs": refs(messages(deck, state="waiting"))[:1], "target_state": "dead"}
    with pytest.raises(TargetUnseen, match="mail:dead"):
        act(deck, "move", **asked)
    done = act(deck, "move", confirm_target=True, **asked)
    assert (done.changed, mail.waiting, mail.dead) == (1, [b"a", b"b"], [b"poison"])
    act(deck, "requeue", all=True)
    assert (mail.waiting, mail.dead) == ([b"a", b"b", b"poison"], [])


@lists
def test_an_edit_after_producers_push_changes_that_message_and_not_its_neighbour(mail, proxy, proxied):
    mail.add([b"a", b"b", b"c", b"d"], "mail")
    opened = refs(messages(proxied, state="waiting"))[2:3]
    mail.add([b"e"], "mail")
    proxy.before(1, lambda: (mail.add([b"f", b"g"], "mail"), mail.take(1, "mail")))
    assert act(proxied, "edit", refs=opened, body="mended").changed == 1
    assert mail.waiting == [b"b", b"mended", b"d", b"e", b"f", b"g"]


@lists
def test_an_edit_of_a_message_that_a_worker_takes_first_writes_nothing(mail, proxy, proxied):
    mail.add([b"a", b"b"], "mail")
    proxy.before(1, lambda: mail.take(1, "mail"))
    done = act(proxied, "edit", refs=refs(messages(proxied, state="waiting"))[:1], body="mended")
    assert (done.changed, done.gone, mail.waiting) == (0, 1, [b"b"])


@pytest.mark.parametrize(
    ("asked", "numbers"),
    [
        ({"all": True, "since": EPOCH + 7}, [7, 8, 9]),
        ({"all": True, "until": EPOCH + 2}, [0, 1, 2]),
        ({"match": "smtp", "since": EPOCH + 1, "until": EPOCH + 8}, [3, 6]),
    ],
)
def test_since_and_until_bound_a_delete_by_the_time_of_failure(mail, deck, asked, numbers):
    mail.add(original := letters(range(10)))
    done = act(deck, "delete", state="dead", **asked)
    assert mail.dead == letters(n for n in range(10) if n not in numbers)
    assert (undo(deck, done).changed, mail.dead) == (len(numbers), original)
