"""A filtered action touches every matching message that stayed, and no other."""

import json
from itertools import count

import pytest

from queues import codec
from queues.errors import Conflict
from queues.operations.order import Order
from queues.operations.plan import Plan
from tests.support.operations import MAIL, act, finished, messages, refs, undo
from tests.support.processes import eventually
from tests.support.proxy import Proxy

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
    def aside(self):
        return sum(map(self.r.llen, self.r.keys("qdeck:*:aside")))


@pytest.fixture(params=["left", "right", "zset"])
def mail(request, r):
    return Mail(r, request.param)


lists = pytest.mark.parametrize("mail", ["left", "right"], indirect=True)
one_list = pytest.mark.parametrize("mail", ["right"], indirect=True)


@pytest.fixture
def proxy(server, cleanup):
    proxy = Proxy(server)
    cleanup.callback(proxy.close)
    return proxy


@pytest.fixture
def deck(open_deck, mail):
    return open_deck(mail.config)


@pytest.fixture
def proxied(open_deck, mail, proxy):
    return open_deck(mail.config, url=proxy.url)


@pytest.fixture
def sifting(monkeypatch):
    for module in ("planner", "steps.pick"):
        monkeypatch.setattr(f"queues.operations.{module}.COSTLY", 1)


def start(deck, action, **order):
    return deck.operations.start(Order(action=action, queue="mail", **order), "tester")


def requeue_under_traffic(mail, proxy, deck, **order):
    original, late, consumed = letters(range(4500)), [], []
    mail.add(original)

    def traffic():
        consumed.extend(mail.take(7))
        late.extend(bodies := letters(range(10_000 + len(late), 10_040 + len(late))))
        mail.add(bodies)

    for batch in range(1, 5):
        proxy.before(batch, traffic)
    done = act(deck, "requeue", match="smtp", **order)
    stayed = [body for body in original if body not in consumed]
    assert (len(consumed), done.status) == (28, "done")
    assert (mail.waiting, mail.dead) == (smtp(stayed), junk(stayed) + late)
    assert (done.changed, done.gone) == (len(smtp(stayed)), len(smtp(consumed)))
    return codec.load(Plan, done.plan)


@pytest.mark.parametrize("front", [False, True])
def test_under_producers_and_consumers_exactly_the_matches_that_stayed_move(mail, proxy, proxied, front):
    requeue_under_traffic(mail, proxy, proxied, front=front)


@lists
def test_a_sift_under_producers_and_consumers_sets_no_match_aside(mail, proxy, proxied, sifting):
    assert requeue_under_traffic(mail, proxy, proxied).sift


@lists
def test_a_cancelled_sift_puts_back_what_it_set_aside(mail, proxy, proxied, sifting):
    mail.add(original := letters(range(4500)))
    hold = proxy.hold(2)
    running = start(proxied, "requeue", match="smtp")
    hold.wait()
    assert mail.aside
    mail.add(late := letters(range(5000, 5003)))
    proxied.operations.cancel(running.id)
    hold.release()
    done = finished(proxied, running)
    assert (done.status, mail.aside) == ("cancelled", 0)
    assert 0 < done.changed < 1500 and mail.waiting == smtp(original)[: done.changed]
    moved = set(mail.waiting)
    assert mail.dead == [body for body in original if body not in moved] + late


@lists
def test_a_sift_that_meets_maxmemory_puts_back_what_it_set_aside(mail, r, proxy, proxied, sifting):
    mail.add(original := letters(range(4500)))
    aside = []
    proxy.after(2, lambda: (aside.append(mail.aside), r.config_set("maxmemory", 1)))
    done = act(proxied, "requeue", match="smtp")
    assert (done.status, "memory limit" in done.note, mail.aside) == ("failed", True, 0)
    assert aside[0] and mail.waiting == smtp(original)[: done.changed]
    moved = set(mail.waiting)
    assert mail.dead == [body for body in original if body not in moved]


@lists
def test_a_sift_and_its_undo_survive_the_loss_of_every_reply(mail, proxy, proxied, sifting):
    # The long tail of junk takes several batches to join.
    mail.add(original := letters(range(3000)) + junk(letters(range(3000, 6000))))
    proxy.after(None, drop=True)
    done = act(proxied, "delete", state="dead", match="smtp")
    assert codec.load(Plan, done.plan).sift and proxy.dropped >= 5
    assert (done.status, done.changed, mail.dead, mail.aside) == ("done", 1000, junk(original), 0)
    assert (undo(proxied, done).changed, mail.dead) == (1000, smtp(original) + junk(original))


@one_list
def test_a_sift_is_resumed_after_kill_9_and_the_overview_counts_what_is_aside(mail, proxy, serve):
    # Large enough to be sifted by a process whose limit the test cannot lower.
    mail.add(original := letters(range(46_000), every=2))
    hold = proxy.hold(3)
    dashboard = serve(url=proxy.url)
    started = dashboard.post("/api/v1/operations", action="requeue", queue="mail", match="smtp").json()
    hold.wait()
    assert mail.aside
    left = len(original) - len(mail.waiting)
    eventually(lambda: dashboard.queues()["mail"]["counts"]["dead"] == left)
    dashboard.kill()
    hold.release()
    mail.add([b"late smtp"])
    dashboard.start()
    done = dashboard.finished(started["id"])
    assert (done["status"], done["changed"], done["gone"], mail.aside) == ("done", 23_000, 0, 0)
    assert (mail.waiting, mail.dead) == (smtp(original), [*junk(original), b"late smtp"])


@one_list
def test_no_other_operation_starts_while_dead_letters_are_aside(mail, proxy, proxied, sifting):
    mail.add(original := letters(range(3000)))
    hold = proxy.hold(1)
    running = start(proxied, "requeue", match="smtp")
    hold.wait()
    with pytest.raises(Conflict, match="Another operation"):
        start(proxied, "delete", state="dead", all=True)
    hold.release()
    assert (finished(proxied, running).changed, mail.dead) == (1000, junk(original))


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
    assert depths == [10, 20, 30, 35]


def test_a_requeue_pauses_at_max_depth_goes_on_as_workers_take_and_can_be_cancelled(mail, deck):
    mail.add(original := letters(range(90)))
    running = start(deck, "requeue", match="smtp", max_depth=8)

    def paused_after(changed):
        now = deck.store.operations.get(running.id)
        return now.running and now.changed == changed and "Paused" in (now.note or "")

    eventually(lambda: paused_after(8))
    assert mail.take(5, "mail") == smtp(original)[:5]
    eventually(lambda: paused_after(13))
    deck.operations.cancel(running.id)
    done = finished(deck, running)
    assert (done.status, done.changed, done.note) == ("cancelled", 13, None)
    assert mail.waiting == smtp(original)[5:13]
    assert mail.dead == [body for body in original if body not in smtp(original)[:13]]


def returns(deck, operation):
    deck.executor.tend(deck.executor.client(operation))
    now = deck.store.operations.get(operation.id)
    return now.returned, now.followed, now.by_id


def test_a_message_that_comes_back_changed_is_known_by_its_id(mail, deck):
    mail.add(letters(range(30)))
    done = act(deck, "requeue", match="smtp")
    assert returns(deck, done) == (0, 10, True)
    mail.add([body.replace(b"smtp", b"again") for body in mail.take(3, "mail")] + letters([99]))
    assert returns(deck, done) == (3, 10, True)


def test_a_message_with_no_id_is_known_by_its_bytes(mail, deck):
    mail.add([b"one", b"two", b"three"])
    done = act(deck, "requeue", all=True)
    mail.add([b"two", b"three, changed"])
    assert returns(deck, done) == (1, 3, False)


@lists
def test_an_equal_body_that_was_left_behind_has_not_come_back(mail, deck):
    mail.add([b"same", b"junk", b"same", b"same"])
    done = act(deck, "requeue", match="same", limit=1)
    assert returns(deck, done) == (0, 1, False)
    mail.add([b"other"])
    act(deck, "delete", state="dead", match="junk")
    assert returns(deck, done) == (0, 1, False)


@lists
@pytest.mark.parametrize("front", [False, True])
def test_a_dead_letter_added_by_hand_neither_hides_a_return_nor_feigns_one(mail, deck, front):
    mail.add([b"one", b"two", b"two"])
    done = act(deck, "requeue", all=True, limit=2)
    mail.add([b"one"])
    act(deck, "add", state="dead", body="by hand", front=front)
    assert returns(deck, done) == (1, 2, False)


@lists
def test_a_poison_head_goes_to_new_dead_letters_from_which_it_can_be_requeued(mail, open_deck):
    deck = open_deck(f'[[queue]]\nname = "mail"\npop = "{"left" if mail.left else "right"}"')
    mail.add([b"poison", b"a", b"b"], "mail")
    done = act(deck, "move", refs=refs(messages(deck, state="waiting"))[:1], target_state="dead")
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
    ("order", "numbers"),
    [
        ({"all": True, "since": EPOCH + 7}, [7, 8, 9]),
        ({"all": True, "until": EPOCH + 2}, [0, 1, 2]),
        ({"match": "smtp", "since": EPOCH + 1, "until": EPOCH + 8}, [3, 6]),
    ],
)
def test_since_and_until_bound_a_delete_by_the_time_of_failure(mail, deck, order, numbers):
    mail.add(original := letters(range(10)))
    done = act(deck, "delete", state="dead", **order)
    assert mail.dead == letters(n for n in range(10) if n not in numbers)
    assert (undo(deck, done).changed, mail.dead) == (len(numbers), original)
