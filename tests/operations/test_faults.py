"""Whatever goes wrong in the middle of an operation, no message is lost and none is doubled."""

import time
from itertools import count

import pytest

from queues.errors import CopyTooLarge
from queues.operations.request import ActionRequest
from tests.support.operations import act, finished, messages, numbered, refs, start, undo


class Mail:
    """The mail queue's keys in the order of consumption, with dead letters of either kind."""

    def __init__(self, r, dead_kind):
        self.r, self.sorted, self.clock = r, dead_kind == "zset", count(1_700_000_000)

    def add(self, values, key="mail:dead"):
        if self.sorted and key == "mail:dead":
            self.r.zadd(key, dict(zip(values, self.clock, strict=False)))
        else:
            self.r.lpush(key, *values)

    def take_oldest_dead(self):
        return self.r.zpopmin("mail:dead")[0][0] if self.sorted else self.r.rpop("mail:dead")

    @property
    def waiting(self):
        return self.r.lrange("mail", 0, -1)[::-1]

    @property
    def dead(self):
        return self.r.zrange("mail:dead", 0, -1) if self.sorted else self.r.lrange("mail:dead", 0, -1)[::-1]


@pytest.fixture(params=["list", "zset"])
def mail(request, r):
    return Mail(r, request.param)


def confirmed(deck, action, **asked):
    """Runs an operation as a page does: bounded by what its confirmation counted."""
    asked = ActionRequest(action=action, queue="mail", **asked)
    return finished(deck, deck.operations.start(asked, "tester", deck.operations.preview(asked).confirmation))


def test_a_requeue_is_resumed_after_kill_9(mail, proxy, serve):
    mail.add(numbered(4500))
    hold = proxy.hold(2)
    dashboard = serve(url=proxy.url)
    started = dashboard.post("/api/v1/operations", action="requeue", queue="mail", all=True).json()
    hold.wait()
    dashboard.kill()
    hold.release()
    assert mail.waiting and mail.dead
    assert mail.waiting + mail.dead == numbered(4500)

    mail.add([b"late"])
    dashboard.start()
    done = dashboard.finished(started["id"])
    assert (done["status"], done["changed"], done["gone"]) == ("done", 4500, 0)
    assert (mail.waiting, mail.dead) == (numbered(4500), [b"late"])


@pytest.mark.parametrize("front", [False, True])
def test_a_requeue_moves_each_message_once_though_every_reply_is_lost(mail, proxy, proxied, front):
    mail.add(numbered(3000))
    proxy.after(None, drop=True)
    done = act(proxied, "requeue", all=True, limit=2500, front=front)
    assert proxy.dropped >= 3
    assert (done.status, done.changed, done.gone) == ("done", 2500, 0)
    assert (mail.waiting, mail.dead) == (numbered(2500), numbered(3000)[2500:])


def test_a_lost_reply_does_not_requeue_an_equal_message_too(r, proxy, proxied):
    r.lpush("mail:dead", b"a", b"a", b"b")
    proxy.after(1, drop=True)
    done = act(proxied, "requeue", refs=refs(messages(proxied))[1:2])
    assert (proxy.dropped, done.changed) == (1, 1)
    assert (r.lrange("mail", 0, -1), r.lrange("mail:dead", 0, -1)) == ([b"a"], [b"b", b"a"])


@pytest.mark.parametrize("keeping_trash", [True, False])
def test_a_purge_whose_reply_is_lost_does_not_run_again(mail, proxy, proxied, keeping_trash):
    mail.add(numbered(50))
    proxy.after(1, lambda: mail.add([b"late"]), drop=True)
    done = act(proxied, "delete", state="dead", all=True, undo=keeping_trash)
    assert (proxy.dropped, done.changed, mail.dead) == (1, 50, [b"late"])


@pytest.mark.parametrize("drop", ["oldest", "newest"])
def test_a_trim_and_its_undo_survive_the_loss_of_every_reply(mail, proxy, proxied, drop):
    original = numbered(2500)
    mail.add(original)
    proxy.after(None, drop=True)
    done = act(proxied, "trim", state="dead", keep=10, drop=drop)
    assert mail.dead == (original[-10:] if drop == "oldest" else original[:10])
    assert (done.changed, undo(proxied, done).changed, mail.dead) == (2490, 2490, original)


@pytest.mark.parametrize("front", [False, True])
def test_two_operators_who_requeue_all_move_each_message_once(mail, proxy, proxied, deck, front):
    mail.add(numbered(3500))
    others = []
    proxy.before(2, lambda: others.append(act(deck, "requeue", all=True, front=front)))
    first, (second,) = act(proxied, "requeue", all=True, front=front), others
    assert (first.status, second.status) == ("done", "done")
    assert first.changed and second.changed
    assert (first.changed + second.changed, first.gone) == (3500, second.changed)
    assert (mail.waiting, mail.dead) == (numbered(3500), [])


def test_two_operators_who_tick_the_same_messages_move_each_once(mail, proxy, proxied, deck):
    original = numbered(30)
    mail.add(original)
    listed = refs(messages(deck))
    proxy.before(1, lambda: act(deck, "requeue", refs=listed[5:15]))
    done = act(proxied, "requeue", refs=listed[10:20])
    assert (done.changed, done.gone) == (5, 5)
    assert (mail.waiting, mail.dead) == (original[5:20], original[:5] + original[20:])


@pytest.fixture
def full(mail, r):
    mail.add(numbered(2500))
    r.config_set("maxmemory", 1)
    return mail


@pytest.mark.parametrize("front", [False, True])
def test_at_maxmemory_a_requeue_is_refused_and_the_source_is_whole(full, deck, front):
    with pytest.raises(CopyTooLarge):
        act(deck, "requeue", all=True, front=front)
    done = act(deck, "requeue", all=True, front=front, undo=False)
    assert (done.status, done.changed, "memory limit" in done.note) == ("failed", 0, True)
    assert (full.waiting, full.dead) == ([], numbered(2500))


def test_at_maxmemory_a_delete_that_needs_trash_is_refused(full, deck):
    done = act(deck, "delete", refs=refs(messages(deck))[7:9])
    assert (done.status, "no undo" in done.note, full.dead) == ("failed", True, numbered(2500))


def test_at_maxmemory_everything_can_be_removed_with_no_undo(full, deck):
    left = numbered(2500)
    assert act(deck, "delete", refs=refs(messages(deck))[7:9], undo=False).changed == 2
    del left[7:9]
    assert full.dead == left
    act(deck, "trim", state="dead", keep=1000, undo=False)
    act(deck, "trim", state="dead", keep=500, drop="newest", undo=False)
    assert full.dead == left[-1000:-500]
    assert (act(deck, "delete", state="dead", all=True, undo=False).changed, full.dead) == (500, [])


@pytest.mark.parametrize("front", [False, True])
@pytest.mark.parametrize("total", [1000, 5000])
def test_a_message_that_fails_straight_back_is_not_requeued_again(mail, r, proxy, proxied, total, front):
    mail.add(numbered(total))
    seen = []

    def fail_all():
        if taken := r.rpop("mail", total):
            seen.extend(taken)
            mail.add(taken)

    proxy.after(None, fail_all)
    done = act(proxied, "requeue", all=True, front=front)
    assert (done.status, done.changed, done.gone) == ("done", total, 0)
    assert sorted(seen) == sorted(numbered(total))
    assert (mail.waiting, mail.dead) == ([], seen)


def test_a_requeue_of_identical_messages_that_fail_straight_back_ends(r, proxy, proxied):
    r.lpush("mail:dead", *[b"same"] * 2500)
    proxy.after(None, lambda: (taken := r.rpop("mail", 2500)) and r.lpush("mail:dead", *taken))
    assert (act(proxied, "requeue", all=True).changed, r.llen("mail:dead")) == (2500, 2500)


@pytest.mark.parametrize("run", [act, confirmed])
@pytest.mark.parametrize("consumed", [0, 1, 2])
def test_a_message_that_arrives_as_a_purge_is_sent_stays(mail, proxy, proxied, run, consumed):
    mail.add(numbered(50))

    def traffic():
        for _ in range(consumed):
            mail.take_oldest_dead()
        mail.add([b"late"])

    proxy.before(1, traffic)
    done = run(proxied, "delete", state="dead", all=True)
    assert (mail.dead, done.changed, done.gone) == ([b"late"], 50 - consumed, consumed)


def test_a_purge_counts_what_was_consumed_as_it_was_sent(mail, proxy, proxied):
    mail.add(numbered(50))
    proxy.before(1, mail.take_oldest_dead)
    done = confirmed(proxied, "delete", state="dead", all=True)
    assert (mail.dead, done.changed, done.gone) == ([], 49, 1)


@pytest.mark.parametrize("burst", [3, 1200])
@pytest.mark.parametrize("drop", ["oldest", "newest"])
def test_messages_that_arrive_during_a_trim_stay(mail, proxy, proxied, drop, burst):
    original, late = numbered(2600), []
    mail.add(original)

    def arrive():
        late.extend(values := numbered(burst, f"late{len(late)}-"))
        mail.add(values)

    for batch in (1, 2, 3):
        proxy.before(batch, arrive)
    done = act(proxied, "trim", state="dead", keep=100, drop=drop)
    assert (done.changed, len(late)) == (2500, 3 * burst)
    assert mail.dead == (original[-100:] if drop == "oldest" else original[:100]) + late
    undo(proxied, done)
    assert mail.dead == original + late


def test_undo_finds_the_place_of_a_message_that_shifted_as_it_was_deleted(mail, proxy, proxied):
    mail.add(numbered(10))
    proxy.before(1, mail.take_oldest_dead)
    undo(proxied, act(proxied, "delete", refs=refs(messages(proxied))[5:6]))
    assert mail.dead == numbered(10)[1:]


def test_undo_finds_the_place_though_consumers_race_ahead_as_it_is_sent(r, proxy, proxied):
    r.lpush("mail:dead", *numbered(3000))
    done = act(proxied, "delete", refs=refs(messages(proxied))[2500:2501])
    proxy.before(proxy.batches + 1, lambda: r.rpop("mail:dead", 1500))
    undo(proxied, done)
    assert r.lrange("mail:dead", 0, -1)[::-1] == numbered(3000)[1500:]


def test_cancel_stops_after_the_batch_and_what_was_deleted_can_be_restored(mail, proxy, proxied):
    original = numbered(9500)
    mail.add(original)
    hold = proxy.hold(2)
    running = start(proxied, "delete", state="dead", all=True, limit=9000)
    hold.wait()
    left = mail.dead
    proxied.operations.cancel(running.id, "tester")
    hold.release()
    done = finished(proxied, running)
    assert (done.status, mail.dead) == ("cancelled", left)
    assert 0 < done.changed < 9000 and left == original[done.changed :]
    assert (undo(proxied, done).changed, mail.dead) == (done.changed, original)


def test_an_operation_goes_on_when_redis_forgets_its_scripts(mail, r, proxy, proxied):
    mail.add(numbered(2500))
    proxy.after(None, r.script_flush)
    done = act(proxied, "requeue", all=True)
    assert r.info("errorstats")["errorstat_NOSCRIPT"]["count"] >= 3
    assert (done.status, mail.waiting, mail.dead) == ("done", numbered(2500), [])


@pytest.mark.parametrize(
    "asked",
    [
        {"action": "requeue", "all": True},
        {"action": "requeue", "all": True, "front": True},
        {"action": "trim", "keep": 5},
        {"action": "trim", "keep": 5, "drop": "newest"},
    ],
)
def test_a_user_who_may_add_but_not_remove_changes_nothing(mail, r, server, open_deck, asked):
    r.execute_command("ACL", "SETUSER", "limited", "on", ">secret", "~*", "+@all", "-ltrim", "-zrem")
    mail.add(numbered(50))
    done = act(open_deck(url=server.url.replace("//", "//limited:secret@")), state="dead", **asked)
    assert (done.status, ("ZREM" if mail.sorted else "LTRIM") in done.note) == ("failed", True)
    assert (r.keys(), mail.dead) == ([b"mail:dead"], numbered(50))


def test_a_message_that_fails_back_within_the_same_whole_second_is_not_requeued_again(r, proxy, open_deck):
    seen = []

    def fail_back():
        taken = r.rpop("mail", 5000) or []
        seen.extend(taken)
        if taken:
            r.zadd("mail:dead", dict.fromkeys(taken, int(time.time())))

    proxy.after(None, fail_back)
    deck = open_deck(url=proxy.url)
    time.sleep(1 - time.time() % 1)
    r.zadd("mail:dead", {f"m{at:04}": int(time.time()) - (at < 1500) for at in range(3000)})
    assert act(deck, "requeue", all=True).changed == 3000
    assert len(set(seen)) == 3000
