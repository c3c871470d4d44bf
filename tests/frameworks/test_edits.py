import json

import pytest

from queues.errors import Conflict, Invalid
from queues.messages.mask.redaction import MASK
from queues.operations.request import ActionRequest
from tests.frameworks.drivers.bullmq import BullMQ6
from tests.frameworks.drivers.rq import RQDriver
from tests.frameworks.drivers.sidekiq import SidekiqDriver
from tests.frameworks.suite import TAGS, WithDeadLetters, stats
from tests.support.operations import act, messages, refs

EDITABLE = [BullMQ6, SidekiqDriver]


@pytest.fixture
def deck(open_deck):
    return open_deck("")


def text_of(deck, ref):
    return deck.operations.draft(
        deck.operations.preview(ActionRequest(action="edit", queue="mail", refs=ref, body="?"))
    ).text


@pytest.mark.parametrize("kind", EDITABLE)
def test_a_dead_job_runs_with_its_edited_data(server, deck, kind):
    driver = kind(server)
    WithDeadLetters().fail(driver, deck, "mail", ["wrong"])
    ref = refs(messages(deck))
    assert act(deck, "edit", refs=ref, body=text_of(deck, ref).replace("wrong", "right")).changed == 1
    with driver.worker("mail"):
        driver.wait_until_ran(["right"])
    assert (driver.ran(), driver.counts("mail")["dead"]) == ({"right": 1}, 0)


@pytest.mark.parametrize("kind", EDITABLE)
def test_a_waiting_job_is_edited_in_its_place(server, deck, kind):
    driver = kind(server)
    driver.enqueue("mail", TAGS)
    stats(deck, "mail")
    before = messages(deck, state="waiting")
    ref = refs(before[1:2])
    for body in ("{", "not json", "[NaN]", "[-Infinity]"):
        with pytest.raises(Invalid, match="JSON"):
            act(deck, "edit", refs=ref, body=body)
    act(deck, "edit", refs=ref, body=text_of(deck, ref).replace("t2", "edited"))
    assert [each.id for each in messages(deck, state="waiting")] == [each.id for each in before]
    with driver.worker("mail"):
        driver.wait_until_ran(["t1", "edited", "t3"])
    assert "t2" not in driver.ran()


def test_what_is_left_masked_keeps_its_value_and_large_numbers_their_digits(r, server, deck):
    BullMQ6(server).enqueue("mail", ["t1"])
    r.hset("bull:mail:1", "data", '{"tag":"t1","token":"hunter2","n":12345678901234567890123}')
    stats(deck, "mail")
    ref = refs(messages(deck, state="waiting"))
    assert MASK in (text := text_of(deck, ref))
    assert not act(deck, "edit", refs=ref, body=text.replace("t1", "t9")).undoable
    assert json.loads(r.hget("bull:mail:1", "data")) == {
        "tag": "t9",
        "token": "hunter2",
        "n": 12345678901234567890123,
    }


def test_arguments_must_stay_an_array_and_a_pickled_job_is_refused(server, deck):
    SidekiqDriver(server).enqueue("mail", ["t1"])
    RQDriver(server).enqueue("pickled", ["t1"])
    stats(deck, "mail")
    with pytest.raises(Invalid, match="JSON array"):
        act(deck, "edit", refs=refs(messages(deck, state="waiting")), body='{"a": 1}')
    with pytest.raises(Conflict, match="use the application"):
        act(deck, "edit", "pickled", refs=refs(messages(deck, "pickled", "waiting")), body="[]")


def dead_job(server, deck, args, error):
    SidekiqDriver(server).kill(["mail"], 1, args=args, error_message=error)
    stats(deck, "mail")
    return refs(messages(deck))


def test_an_argument_that_only_the_error_names_as_a_secret_is_masked_and_kept(r, server, deck):
    ref = dead_job(server, deck, ["ann", "hunter2-Xk91"], "Invalid password=hunter2-Xk91")
    text = text_of(deck, ref)
    assert json.loads(text) == ["ann", MASK]
    act(deck, "edit", refs=ref, body=text.replace("ann", "bob"))
    assert json.loads(r.lindex("queue:mail", 0))["args"] == ["bob", "hunter2-Xk91"]


@pytest.mark.parametrize("body", ['[{"password": "another-77"}]', "[]"])
def test_an_edit_that_would_uncover_a_secret_in_the_error_is_refused(server, deck, body):
    ref = dead_job(server, deck, [{"password": "hunter2-Xk91"}], "login hunter2-Xk91 refused")
    with pytest.raises(Invalid, match="quotes a masked value"):
        act(deck, "edit", refs=ref, body=body)


def test_a_secret_that_nothing_quotes_can_be_changed(r, server, deck):
    ref = dead_job(server, deck, [{"password": "hunter2-Xk91"}], "login refused")
    act(deck, "edit", refs=ref, body='[{"password": "another-77"}]')
    assert json.loads(r.lindex("queue:mail", 0))["args"] == [{"password": "another-77"}]
