"""Frameworks whose dead letters cannot be requeued."""

import pytest

from tests.frameworks.drivers.arq import ArqDriver
from tests.frameworks.drivers.huey import HueyDriver
from tests.frameworks.test_asynq import add
from tests.support.policies import retry, runs, standing
from tests.support.processes import eventually


@pytest.mark.parametrize("kind", [HueyDriver, ArqDriver])
def test_a_retry_policy_says_that_only_results_are_kept(server, r, background, healing, kind):
    driver = kind(server)
    r.set("test:failing", 1)
    driver.enqueue("mail", ["t1"])
    with driver.worker("mail"):
        eventually(lambda: r.keys("*result*"), 60)
    deck = healing(retry(), queues="")
    background.until(lambda: "enqueue it from the application" in (standing(deck).state.problem or ""))
    (share,) = deck.policies.preview(standing(deck).policy).shares
    assert "enqueue it from the application" in str(share.problem)
    assert not runs(deck)


def test_a_retry_policy_says_that_asynq_is_only_read(r, background, healing):
    add(r, "a", "archived")
    deck = healing(retry(), queues="")
    background.until(lambda: "only reads asynq's queues" in (standing(deck).state.problem or ""))
    assert not runs(deck)
