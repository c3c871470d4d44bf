import pytest

from tests.frameworks.drivers.bullmq import BullMQ6
from tests.frameworks.drivers.dramatiq import DramatiqDriver
from tests.frameworks.drivers.hand_made import ListDriver, StreamDriver
from tests.frameworks.drivers.rq import RQDriver
from tests.frameworks.drivers.sidekiq import SidekiqDriver
from tests.support.policies import keep_pace, retry, settled, standing


@pytest.mark.parametrize("kind", [ListDriver, StreamDriver, RQDriver, BullMQ6, SidekiqDriver, DramatiqDriver])
def test_an_outage_is_healed(server, r, background, healing, kind):
    driver, tags = kind(server), [f"job-{at}" for at in range(30)]
    r.set("test:failing", 1)
    driver.enqueue("mail", tags)
    with driver.worker("mail"):
        deck = healing(retry(), queues=driver.config)
        keep_pace(background, deck, driver, len(tags))
        background.until(
            lambda: (state := standing(deck).state).breaker.backoff.failures > 1 and state.pending == 30
        )
        assert standing(deck).state.requeued <= 30
        r.delete("test:failing")
        background.until(lambda: driver.ran().keys() >= set(tags))
        settled(background, deck)
    assert driver.ran() == dict.fromkeys(tags, 1)
