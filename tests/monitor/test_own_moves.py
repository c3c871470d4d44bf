import time
from itertools import count

import pytest

from queues.model.sample import Flow
from queues.operations.request import ActionRequest
from tests.support.operations import MAIL, act, undo
from tests.support.processes import eventually
from tests.support.watching import Line


def in_real_time(watching, polls, *traffic):
    """A paced operation goes by the real time."""
    for _ in range(polls):
        time.sleep(max(0, watching.sample.at + watching.poll - time.time()))
        for play in traffic:
            play(watching.poll)
        watching.look()
    return watching.stats


@pytest.mark.parametrize(
    "order",
    [
        {"action": "requeue", "all": True},
        {"action": "requeue", "all": True, "front": True},
        {"action": "requeue", "match": "7"},
        {"action": "delete", "state": "dead", "all": True},
        {"action": "delete", "state": "waiting", "match": "1"},
        {"action": "move", "state": "waiting", "all": True, "limit": 50, "target_state": "dead"},
        {"action": "trim", "keep": 10},
        {"action": "add", "body": "one more"},
    ],
    ids=lambda order: "-".join(map(str, order.values())),
)
def test_an_operation_and_its_undo_are_neither_traffic_nor_new_dead_letters(r, watch, order):
    r.lpush("mail", *(f"w{at}" for at in range(500)))
    r.lpush("mail:dead", *(f"d{at}" for at in range(500)))
    mail = watch()
    mail.run(4)
    mail.now += 0.1
    done = act(mail.deck, **order)
    mail.run(2)
    if done.undoable:
        mail.now += 0.1
        undo(mail.deck, done)
    stats = mail.run(7)
    assert done.changed > 0
    assert (stats.trend.backlog - stats.trend.shift, stats.trend.left_at) == (500, None)
    assert (mail.flow, stats.deaths.new) == (Flow(0, 0), 0)


def test_what_the_application_does_beside_a_fast_operation_is_kept(r, watch):
    r.lpush("mail:dead", *range(5000))
    mail = watch()
    mail.now += 0.1
    act(mail.deck, "requeue", all=True, limit=4000)
    r.lpush("mail", "a", "b", "c")
    r.lpush("mail:dead", "x", "y")
    stats = mail.run(2)
    assert (stats.trend.backlog - stats.trend.shift, stats.deaths.new) == (3, 2)


@pytest.mark.slow
@pytest.mark.parametrize("dying", [0, 3])
def test_other_traffic_stays_visible_while_a_paced_requeue_runs(r, watch, dying):
    line, numbers = Line(r), count()
    line.fill(1000)
    r.lpush("mail:dead", *(f"d{at}" for at in range(5000)))
    mail = watch(MAIL, poll="100ms")
    mail.deck.clock.set(None)
    order = ActionRequest(action="requeue", queue="mail", all=True, rate=40.0, stop_if_failing=False)
    running = mail.deck.operations.start(order, "tester")

    def die(_):
        for _ in range(dying):
            r.lpush("mail:dead", f"new{next(numbers)}")

    stats = in_real_time(mail, 50, line.at(150, 100, evenly=True), die)
    assert mail.deck.store.operations.get(running.id).running
    assert stats.trend.backlog - stats.trend.shift == pytest.approx(1250, abs=30)
    assert mail.flow.inflow / mail.flow.outflow == pytest.approx(1.5, abs=0.1)
    assert mail.health.summary.startswith("In is")
    assert stats.deaths.new == pytest.approx(50 * dying, abs=10 * dying)
    mail.deck.store.operations.update(running.id, cancelling=True)
    eventually(lambda: not mail.deck.store.operations.get(running.id).running)
    assert in_real_time(mail, 2).deaths.new == 50 * dying
