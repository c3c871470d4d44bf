import pytest
from pydantic import ValidationError

from queues.errors import Invalid
from queues.operations import wording
from queues.operations.request import ActionRequest
from queues.operations.start_time import parse_start
from tests.support.operations import finished, numbered, start
from tests.support.processes import eventually


def test_a_later_requeue_outlives_its_process_and_takes_only_what_was_counted(r, open_deck, background):
    r.lpush("mail:dead", *numbered(3000))
    terminal = open_deck()
    asked = start(terminal, "requeue", all=True, at="5m")
    eventually(lambda: not terminal.executor.at_work)
    terminal.close()
    r.lpush("mail:dead", *numbered(7000, "later"))
    dashboard = background.start(open_deck())
    background.stays(lambda: not r.llen("mail"), 5)
    dashboard.clock.advance(300)
    background.run(3)
    done = finished(dashboard, asked)
    assert (done.status, done.changed, done.started_at >= asked.start_at) == ("done", 3000, True)
    assert (r.lrange("mail", 0, -1), r.llen("mail:dead")) == (numbered(3000)[::-1], 7000)


def test_until_then_it_moves_nothing_and_can_be_cancelled(r, deck):
    r.lpush("mail:dead", "a")
    asked = start(deck, "requeue", all=True, at="1h")
    eventually(lambda: not deck.executor.is_running(asked.id))
    assert [each.id for each in deck.policies.scheduled()] == [asked.id]
    assert deck.store.operations.moves(asked.server_id, 0) == []
    assert finished(deck, deck.operations.cancel(asked.id, "ann")).status == "cancelled"
    assert (r.lrange("mail:dead", 0, -1), deck.policies.scheduled()) == ([b"a"], [])


def test_a_later_requeue_of_nothing_ends_at_once_and_says_so(r, deck):
    r.lpush("mail:dead", "a")
    later, now = (finished(deck, start(deck, "requeue", match="b", at=at)) for at in ("1h", None))
    assert (later.status, wording.outcome(later)) == ("done", wording.outcome(now))
    assert deck.policies.scheduled() == []


def test_the_switch_that_stops_policies_holds_it_too(r, deck, background):
    r.lpush("mail:dead", "a")
    background.start(deck)
    deck.policies.set_stopped(None, True, "ann")
    asked = start(deck, "requeue", all=True, at="5s")
    background.until(lambda: "stopped" in (deck.store.operations.get(asked.id).note or ""))
    background.stays(lambda: not r.llen("mail"), 10)
    deck.policies.set_stopped(None, False, "ann")
    background.run(3)
    assert finished(deck, asked).changed == 1


def test_a_start_is_a_wait_a_time_of_day_or_a_date():
    noon = 1_800_014_400
    assert parse_start("in 30 min", noon) == noon + 1800
    assert parse_start("11:50:00", noon) == noon + 86400 - 600
    assert parse_start("2027-01-15 12:15:00", noon) == noon + 900
    assert parse_start(str(noon + 99), noon) == noon + 99


@pytest.mark.parametrize(
    ("at", "cause"), [("soon", "not a time"), ("2020-01-01 10:00", "passed"), ("9w", "30 days")]
)
def test_a_start_that_cannot_be_kept_is_refused(deck, at, cause):
    with pytest.raises((ValidationError, Invalid), match=cause):
        deck.operations.preview(ActionRequest(action="requeue", queue="mail", all=True, at=at))


def test_messages_that_workers_would_take_meanwhile_cannot_wait_for_later(deck):
    with pytest.raises(Invalid, match="only dead letters and parked"):
        start(deck, "requeue", state="active", all=True, at="1h")
