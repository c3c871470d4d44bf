"""A Bull or BullMQ job keeps its creation time for life, which is not always when it began to wait."""

import time

import pytest

from tests.frameworks.drivers.bullmq import BullMQ4, BullMQ6
from tests.support.processes import eventually

THREE_DAYS = 3 * 86400


def oldest(deck):
    (stats,) = deck.monitor.look_now().queue_stats
    assert stats.backlog == 1
    return stats.trend.oldest, stats.trend.oldest_exact


def backdate(r):
    r.hset("bull:mail:1", "timestamp", int((time.time() - THREE_DAYS) * 1000))


def test_a_delayed_job_has_waited_since_it_fell_due(server, r, open_deck):
    driver = BullMQ6(server)
    driver.enqueue("mail", ["later"], delay=THREE_DAYS - 600)
    backdate(r)
    driver.call("promote", "mail")
    assert oldest(open_deck("")) == (pytest.approx(600, abs=120), True)


@pytest.mark.parametrize("Driver", [BullMQ4, BullMQ6])
def test_a_retried_job_is_not_as_old_as_its_first_attempt(server, r, open_deck, Driver):
    driver = Driver(server)
    r.set("test:failing", 1)
    driver.enqueue("mail", ["again"])
    with driver.worker("mail"):
        eventually(lambda: r.zcard("bull:mail:failed"), 60)
    backdate(r)
    driver.call("retry", "mail")
    assert oldest(open_deck("")) == (0, False)
