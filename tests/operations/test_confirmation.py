"""A confirmation counts what will move, and says beforehand what will not."""

import io
import json

import pytest

from queues.errors import Conflict
from queues.messages.files import MessageFile
from queues.model.queue import End, State
from queues.operations import wording
from queues.operations.request import ActionRequest
from tests.frameworks.drivers.rq import RQDriver
from tests.support.operations import act, finished, messages, numbered, refs, undo

UNKNOWN_ORDER = '[[queue]]\nname = "mail"\npop = "right"\ndead = "mail:dead"'


def preview(deck, action, **asked):
    return deck.operations.preview(ActionRequest(action=action, queue="mail", **asked))


def confirmed(deck, action, **asked):
    """The plan that was shown, and the operation that followed."""
    plan = preview(deck, action, **asked)
    started = deck.operations.start(
        ActionRequest(action=action, queue="mail", **asked), "tester", plan.confirmation
    )
    return plan, finished(deck, started)


@pytest.fixture
def stream(r, open_deck):
    """100 entries. `audit` has read none, and `senders` has the last 90 pending."""
    ids = [r.xadd("mail", {"n": at}) for at in range(100)]
    for group in ("audit", "senders"):
        r.xgroup_create("mail", group, "0")
    r.xreadgroup("senders", "stuck", {"mail": ">"})
    r.xack("mail", "senders", *ids[:10])
    deck = open_deck("")
    deck.monitor.look_now()
    return deck, ids


@pytest.mark.parametrize(
    "asked",
    [
        {"action": "trim", "keep": 0},
        {"action": "delete", "state": "done", "all": True},
        {"action": "delete", "state": "waiting", "all": True},
        {"action": "move", "state": "waiting", "all": True, "target_state": "dead", "confirm_target": True},
    ],
)
def test_entries_that_are_pending_in_any_group_keep_their_fields(r, stream, asked):
    deck, ids = stream
    plan, done = confirmed(deck, **asked)
    assert (plan.moving, done.changed, done.refused) == (10, 10, 90)
    assert wording.staying(plan) == [
        "90 of the 100 selected will stay. "
        "Reason: it is pending in the group senders, whose consumer still needs it."
    ]
    assert [id for id, _ in r.xrange("mail")] == ids[10:]


def test_an_entry_that_becomes_pending_during_a_trim_stays(r, stream, proxy, open_deck):
    deck = open_deck("", url=proxy.url)
    deck.monitor.look_now()
    proxy.before(1, lambda: r.xreadgroup("audit", "a1", {"mail": ">"}, 4))
    assert (act(deck, "trim", keep=0).changed, r.xlen("mail")) == (6, 94)


def test_a_requeue_that_a_second_group_forbids_counts_nothing(stream):
    plan, done = confirmed(stream[0], "requeue", state="active", worker="stuck")
    assert (plan.total, plan.moving) == (90, 0)
    assert "other groups would get it a second time" in wording.staying(plan)[0]
    assert wording.outcome(done).startswith("Nothing was changed. 90 left in place. Reason:")


def test_a_claim_counts_trimmed_entries_as_gone(r, stream):
    deck, ids = stream
    r.xdel("mail", *ids[10:17])
    r.xgroup_createconsumer("mail", "senders", "live")
    plan, done = confirmed(deck, "claim", all=True, limit=10, consumer="live", idle=0)
    assert (wording.label(plan), plan.caveats) == ("Claim 3 active messages for live", ())
    assert wording.outcome(done) == "Claimed 3 active messages. 7 already gone."
    assert [id for id, _ in r.xreadgroup("senders", "live", {"mail": "0"})[0][1]] == ids[17:20]


def test_a_claim_says_that_no_consumer_has_that_name(stream):
    (caveat,) = preview(stream[0], "claim", all=True, consumer="stuk", idle=0).caveats
    assert "no consumer named “stuk”" in caveat and caveat.endswith("It has: stuck.")


def test_all_that_a_stuck_consumer_holds_go_to_the_dead_letters_at_once(r, stream):
    for at in range(210):
        r.xadd("mail", {"n": 100 + at})
    r.xreadgroup("senders", "stuck", {"mail": ">"})
    plan, done = confirmed(stream[0], "move", worker="stuck", target_state="dead", confirm_target=True)
    assert (plan.moving, done.changed, r.xlen("mail:dead")) == (300, 300, 300)


def test_ticked_messages_that_have_gone_are_not_counted(r, deck):
    r.lpush("mail:dead", *numbered(5))
    ticked = refs(messages(deck))
    r.rpop("mail:dead", 2)
    plan, done = confirmed(deck, "requeue", refs=ticked)
    assert (wording.label(plan), done.changed, done.gone) == ("Requeue 3 dead letters", 3, 2)
    assert wording.staying(plan) == ["2 of the 5 selected are gone already."]


def test_dead_letters_that_would_merge_in_a_sorted_set_are_not_counted(r, open_deck):
    r.zadd("mail", {"m0": 1})
    r.rpush("mail:dead", *numbered(13), "m5", "m5")
    plan, done = confirmed(open_deck(UNKNOWN_ORDER.replace("right", "min")), "requeue", all=True)
    assert (plan.total, plan.moving, done.changed) == (15, 12, 12)


def test_jobs_without_data_are_not_counted_and_a_long_check_says_where_it_ended(
    server, r, open_deck, monkeypatch
):
    RQDriver(server).enqueue("mail", ["a"])
    r.zadd("rq:failed:mail", dict.fromkeys(numbered(1200), 2e9))
    deck = open_deck("")
    deck.monitor.look_now()
    monkeypatch.setattr("queues.operations.forecast.SECONDS", 60)
    assert preview(deck, "requeue", all=True).moving == 0
    monkeypatch.setattr("queues.operations.forecast.SECONDS", -1)
    plan = preview(deck, "requeue", all=True)
    assert 0 < plan.forecast.unchecked == plan.moving < 1200
    assert "no time to check" in wording.staying(plan)[-1]


@pytest.mark.parametrize(
    "later", [{"action": "trim", "keep": 2}, {"action": "delete", "state": "waiting", "all": True}]
)
@pytest.mark.parametrize("drop", ["oldest", "newest"])
def test_the_later_of_two_removals_must_be_undone_first(r, deck, later, drop):
    r.lpush("mail", *numbered(12))
    first, second = act(deck, "trim", keep=4, drop=drop), act(deck, **later)
    with pytest.raises(Conflict, match=f"Undo the later operation {second.id} first"):
        deck.operations.preview_undo(first.id)
    undo(deck, second)
    undo(deck, first)
    assert r.lrange("mail", 0, -1)[::-1] == numbered(12)


def test_deletes_are_undone_in_any_order_unless_they_were_neighbours(r, deck):
    r.lpush("mail", *numbered(9))
    m2, m6, m5 = (act(deck, "delete", state="waiting", match=body) for body in ("m2", "m6", "m5"))
    undo(deck, m2)
    with pytest.raises(Conflict, match=m5.id):
        undo(deck, m6)
    deck.operations.free(m5.id, "tester")
    assert undo(deck, m6).changed == 1


@pytest.mark.parametrize("real", [End.LEFT, End.RIGHT, None])
@pytest.mark.parametrize("state", ["dead", "waiting"])
def test_an_export_in_an_assumed_order_is_imported_in_the_real_one(r, open_deck, real, state):
    deck = open_deck(UNKNOWN_ORDER)
    (r.rpush if real == "left" else r.lpush)("mail:dead", *numbered(2500))
    queue = deck.catalog.examined(deck.catalog.find("mail"))
    file = b"".join(deck.export(deck.select(queue, State.DEAD), None, "tester"))
    assert json.loads(file.splitlines()[0])["assumed_oldest"] == "right"
    file = file.replace(b'"right"', b'"Right"', 1)
    before = r.lrange("mail:dead", 0, -1)
    r.delete("mail:dead")
    deck.operations.set_ends(queue, "tester", None, real)
    asked = deck.operations.upload(MessageFile(io.BytesIO(file)), {"queue": "mail", "state": state})
    assert finished(deck, deck.operations.start(asked, "tester")).changed == 2500
    if state == "dead":
        assert r.lrange("mail:dead", 0, -1) == before
    else:
        assert r.lrange("mail", 0, -1)[::-1] == numbered(2500)


def test_no_more_move_than_were_confirmed_though_more_have_become_free_to(r, stream):
    deck, ids = stream
    r.xclaim("mail", "senders", "stuck", 0, ids[10:13], idle=120_000)
    asked = ActionRequest(action="claim", queue="mail", all=True, consumer="live")
    plan = deck.operations.preview(asked)
    r.xclaim("mail", "senders", "stuck", 0, ids[13:], idle=120_000)
    done = finished(deck, deck.operations.start(asked, "tester", plan.confirmation))
    assert (plan.moving, done.changed, done.refused, done.gone) == (3, 3, 87, 0)
