"""Retry policies on Celery's failures, with a real worker."""

import pytest

from queues.operations import wording
from queues.operations.request import ActionRequest
from queues.policies.policy import PolicyKind
from tests.frameworks.drivers.celery import CeleryDriver
from tests.frameworks.test_celery_retries import store_failures
from tests.support.celery_events import bind
from tests.support.operations import act
from tests.support.policies import keep_pace, retry, runs, settled, standing
from tests.support.processes import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def driver(server):
    driver = CeleryDriver(server)
    driver.settings = {"result_extended": True}
    return driver


def test_a_policy_heals_an_outage(driver, r, background, healing):
    tags = [f"job-{at}" for at in range(30)]
    r.set("test:failing", 1)
    driver.enqueue("mail", tags)
    with driver.worker("mail"):
        deck = healing(retry(), queues="")
        keep_pace(background, deck, driver, len(tags))
        background.traffic.append(lambda: eventually(lambda: not r.exists("unacked"), 60))
        background.until(
            lambda: (state := standing(deck).state).breaker.backoff.failures > 1 and state.pending == 30
        )
        assert standing(deck).state.requeued <= 30
        r.delete("test:failing")
        background.until(lambda: driver.ran().keys() >= set(tags))
        settled(background, deck)
    assert driver.ran() == dict.fromkeys(tags, 1)


def test_a_policy_leaves_alone_a_task_that_has_been_seen_with_a_callback(driver, r, background, healing):
    driver.call("send_linked", "mail", tag="fine")
    with driver.worker("mail"):
        eventually(lambda: len(r.keys("celery-task-meta-*")) == 2, 60)
        r.set("test:failing", 1)
        driver.call("send_linked", "mail", tag="failed")
        eventually(lambda: len(r.keys("celery-task-meta-*")) == 3, 60)
    deck = healing(retry(), queues="")
    background.until(lambda: "may have a callback" in str(standing(deck).state.left_alone))
    assert not runs(deck)


def test_a_callback_that_a_held_message_showed_is_known_after_a_restart(driver, r, background, healing):
    r.set("test:failing", 1)
    with driver.worker("mail"):
        driver.call("send_linked", "mail", tag="failed", countdown=3600)
        eventually(lambda: r.exists("unacked"), 60)
        deck = healing(retry(), queues="")
        background.run(10)
        background.stop(deck)
        driver.call("send_linked", "mail", tag="failed")
        eventually(lambda: r.keys("celery-task-meta-*"), 60)
    r.delete("mail", "unacked", "unacked_index")
    deck = healing(retry(), queues="")
    background.until(lambda: "has been seen with a callback" in str(standing(deck).state.left_alone))
    assert not runs(deck)
    assert act(deck, "requeue", all=True).refused == 1
    accepted = act(deck, "requeue", all=True, accept_risk=True)
    assert accepted.changed == 1 and accepted.summary.endswith("accepting the risk")


def test_a_preview_gives_the_reasons_that_the_policy_will_have(r, background, healing):
    bind(r, "mail")
    store_failures(r, ["ordinary"])
    store_failures(r, ["lost"], traceback=None)
    deck = healing("", queues="")
    background.run(5)
    policy = deck.policies.parse(PolicyKind.RETRY, {"queue": "mail", "after": "2s"}, "ann")
    caveats = deck.policies.preview(policy).caveats
    (reason,) = (each for each in caveats if "alone" in each)
    assert "may have started other tasks" in reason and any("link, link_error" in each for each in caveats)


def test_only_a_person_who_accepts_the_risk_sends_a_task_whose_children_are_not_recorded(
    driver, r, background, healing
):
    driver.options = ["--pool=prefork", "--concurrency=2"]
    driver.call("send_spawners", "mail")
    with driver.worker("mail"):
        driver.wait_until_ran(["die", "reject", "hang"])
        r.set("test:failing", 1)
        driver.enqueue("mail", ["ordinary"])
        eventually(lambda: sum(b"FAILURE" in r.get(key) for key in r.keys("celery-task-meta-*")) == 4, 60)
    deck = healing(retry(), queues="")
    background.until(lambda: standing(deck).state.requeued == 1)
    ((reason, count),) = standing(deck).state.left_alone.items()
    assert (count, r.llen("mail")) == (3, 1) and "may have started other tasks" in reason
    left = act(deck, "requeue", all=True)
    assert (left.changed, left.refused, r.llen("mail")) == (0, 3, 1)
    assert "started twice, and that risk was not accepted" in wording.outcome(left)
    plan = deck.operations.preview(ActionRequest(action="requeue", queue="mail", all=True, accept_risk=True))
    (warning,) = wording.staying(plan)
    assert warning.startswith("3 of the 3 selected will go at a risk: it ended by")
    assert act(deck, "requeue", all=True, accept_risk=True).changed == 3
