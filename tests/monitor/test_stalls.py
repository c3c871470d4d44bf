"""What counts as progress, and what does not."""

from itertools import count

import pytest

from tests.support.operations import MAIL, act
from tests.support.watching import Line

STALLED = '[[alert]]\nqueue = "mail"\nstalled_for = "1m"\n'
numbers = count()


def announced(watching):
    return [each.kind for each in watching.deck.store.notifications.events()]


@pytest.fixture
def stalled(r, watch):
    """A queue whose alert on a stall has just fired."""
    line = Line(r)
    line.fill(100)
    r.lpush("mail:dead", "x", "y")
    mail = watch(MAIL + STALLED)
    mail.run(5, line.at(5, 5))
    mail.run(40)
    assert mail.firing == [mail.deck.alerts.rules()[0].key]
    return mail


@pytest.mark.parametrize(
    "order",
    [
        {"action": "delete", "state": "waiting", "all": True, "limit": 1},
        {"action": "requeue", "all": True, "front": True},
        {"action": "trim", "keep": 50},
    ],
)
def test_an_operators_action_is_no_recovery(stalled, order):
    act(stalled.deck, **order)
    stalled.run(20)
    assert announced(stalled) == ["firing"]


@pytest.mark.parametrize(
    "event",
    [
        lambda r: r.lrem("mail", 1, r.lindex("mail", 40)),
        lambda r: r.lpop("mail"),
        lambda r: r.rpush("mail", f"urgent{next(numbers)}"),
        lambda r: r.pipeline().rpop("mail").rpush("mail", f"attempt{next(numbers)}").execute(),
    ],
    ids=["cancelled", "newest cancelled", "pushed at the head", "head retried"],
)
def test_a_change_that_is_not_the_workers_progress_is_no_recovery(r, stalled, event):
    for _ in range(3):
        stalled.run(1, lambda _: event(r))
        stalled.run(19)
    assert announced(stalled) == ["firing"]


@pytest.mark.parametrize("index", [-1, 40], ids=["head", "middle"])
def test_workers_that_take_messages_again_end_a_stall(r, stalled, index):
    stalled.run(10, lambda _: r.lrem("mail", 1, r.lindex("mail", index)))
    assert announced(stalled) == ["firing", "resolved"]


def test_a_backlog_that_redis_loses_has_not_recovered(server, stalled):
    server.stop()
    server.start()
    stalled.run(8)
    assert server.client.dbsize() == 0
    assert announced(stalled) == ["firing", "withdrawn"]
    assert "waiting became 0" in stalled.health.summary


def test_a_list_that_grows_to_its_producers_cap_is_stalled(r, watch):
    line = Line(r)
    line.fill(50)
    mail = watch(MAIL + STALLED)
    mail.run(10, line.at(10, 10))
    mail.run(60, line.at(10, 0), lambda _: r.ltrim("mail", 0, 199))
    assert mail.health.summary.startswith("It has stood at its cap of 200")
    assert (mail.health.level, mail.flow.outflow, mail.flow.lower_bound) == ("critical", 0, True)


@pytest.mark.parametrize(("reading", "cause"), [(0, "Consumers stopped"), (5, "Out fell by three quarters")])
def test_what_a_stream_drops_unread_has_not_been_consumed(r, watch, reading, cause):
    r.xgroup_create("mail", "workers", mkstream=True)
    mail = watch("", poll="10s")

    def traffic(how_many):
        def play(_):
            for _ in range(20):
                r.xadd("mail", {"a": 1}, maxlen=50, approximate=False)
            if how_many:
                r.xreadgroup("workers", "one", {"mail": ">"}, count=how_many, noack=True)

        return play

    mail.run(20, traffic(20))
    mail.run(80, traffic(reading))
    assert (mail.flow.inflow, mail.flow.outflow, mail.health.level) == (120, 6 * reading, "critical")
    assert mail.health.summary.startswith(cause)


def test_a_group_that_stops_is_noticed_while_a_slower_one_reads_on(r, watch):
    r.xgroup_create("mail", "slow", mkstream=True)
    for _ in range(500):
        r.xadd("mail", {"a": 1})
    r.xgroup_create("mail", "stopped")
    mail = watch(STALLED)
    mail.run(
        40, lambda _: (r.xadd("mail", {"a": 1}), r.xreadgroup("slow", "one", {"mail": ">"}, 2, noack=True))
    )
    assert mail.health.level == "critical"
    assert mail.health.summary.startswith("The consumer group stopped has read nothing")
