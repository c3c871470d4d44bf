"""Frameworks whose jobs have no id, or get a new one with each retry."""

import pytest

from tests.frameworks.drivers.laravel import HorizonDriver
from tests.frameworks.drivers.resque import NodeResque
from tests.support.policies import keep_pace, retry, settled
from tests.support.processes import eventually


@pytest.mark.parametrize("kind", [NodeResque, HorizonDriver])
def test_a_job_that_fails_again_is_recognised_and_given_up(server, r, background, healing, kind):
    driver, good = kind(server), ["a", "b", "c"]
    r.set("test:failing", 1)
    r.hset("test:tries", "poison", 0)
    r.sadd("test:poison", "poison")
    driver.enqueue("mail", ["poison", *good])
    with driver.worker("mail"):
        eventually(lambda: driver.counts("mail")["dead"] == 4, 60)
        r.delete("test:failing")
        deck = healing(retry(max_attempts=2), queues=driver.config)
        keep_pace(background, deck, driver, 4)
        settled(background, deck, gave_up=1)
    assert (driver.ran(), r.hget("test:tries", "poison")) == (dict.fromkeys(good, 1), b"3")


def test_equal_resque_jobs_share_their_attempts_and_are_all_given_up(server, r, background, healing):
    driver = NodeResque(server)
    r.set("test:failing", 1)
    r.hset("test:tries", "same", 0)
    driver.enqueue("mail", ["same"] * 3)
    with driver.worker("mail"):
        eventually(lambda: r.llen("resque:failed") == 3, 60)
        deck = healing(retry(max_attempts=2), queues="")
        keep_pace(background, deck, driver, 3)
        settled(background, deck, gave_up=3)
    assert r.hget("test:tries", "same") == b"9"
