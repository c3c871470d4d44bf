import pytest

from queues.layouts.shared.doubts import USUAL_LIMIT
from queues.messages.search import Filter
from tests.frameworks.drivers.bullmq import BullMQ6
from tests.frameworks.drivers.dramatiq import DramatiqDriver
from tests.frameworks.drivers.hand_made import ListDriver, StreamDriver
from tests.frameworks.drivers.rq import RQDriver
from tests.frameworks.drivers.sidekiq import SidekiqDriver
from tests.support.policies import keep_pace, retry, runs, settled, standing
from tests.support.processes import eventually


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


@pytest.mark.parametrize("removed", [False, True])
def test_recorded_successes_end_a_round_before_its_window(server, r, background, healing, clock, removed):
    driver, tags = BullMQ6(server), [f"job-{at}" for at in range(30)]
    r.set("test:failing", 1)
    driver.enqueue("mail", tags, options=[{"removeOnComplete": removed}] * 30)
    with driver.worker("mail"):
        eventually(lambda: r.zcard("bull:mail:failed") == 30, 60)
        r.delete("test:failing")
        # Runs have real times, so the clock stays behind those.
        clock.advance(-100)
        deck = healing(retry("20s"), queues="")
        keep_pace(background, deck, driver, len(tags))
        background.traffic.append(lambda: eventually(lambda: not r.llen("bull:mail:active"), 60))
        background.until(
            lambda: sum(each.outcomes.finished for each in runs(deck) if each.outcomes) == 30, 90
        )
    first, *_, last = runs(deck)
    assert last.started_at - first.started_at < 20
    assert driver.ran() == dict.fromkeys(tags, 1) and r.zcard("bull:mail:completed") == 30 * (not removed)


@pytest.mark.slow
def test_retry_when_it_works_again_waits_for_a_job_that_may_still_be_running(
    server, r, background, healing, clock
):
    driver = BullMQ6(server)
    driver.enqueue("mail", ["stalled"])
    id = r.rpop("bull:mail:wait")
    failure = {"failedReason": "job stalled more than allowable limit", "finishedOn": int(clock.now() * 1000)}
    r.hset(b"bull:mail:" + id, mapping=failure)
    r.zadd("bull:mail:failed", {id: failure["finishedOn"]})
    deck = healing("", queues="")
    background.run(5)
    deck.policies.save(deck.policies.until_it_works(deck.catalog.find("mail"), Filter(), {}, "ann"))
    background.until(lambda: standing(deck).state.left_alone)
    background.stays(lambda: not (standing(deck).policy.ended_at or r.llen("bull:mail:wait")))
    clock.advance(USUAL_LIMIT)
    background.until(lambda: r.llen("bull:mail:wait"))
