"""An operation's stored count runs behind Redis, and the difference is not the work of a worker."""

from itertools import count

import pytest

from queues.store.operations import Status
from tests.store.test_records import operation
from tests.support.watching import Line


def begin_a_requeue(mail, front):
    """The test itself then adds the messages, and stores their count."""
    id, records = mail.stats.id, mail.deck.store.operations
    place = {"server_id": mail.client.id, "queue_id": id, "target_id": id, "target_state": "waiting"}
    records.add(operation("paced", action="requeue", state="dead", front=front, started_at=mail.now, **place))
    return records


@pytest.mark.parametrize("front", [False, True])
@pytest.mark.parametrize("lag", [3, -3])
def test_a_paced_requeue_to_a_queue_with_no_worker_does_not_end_its_stall(r, watch, front, lag):
    line = Line(r, push="rpush" if front else "lpush")
    line.fill(20)
    mail = watch()
    since = mail.run(15).trend.stalled_since
    records = begin_a_requeue(mail, front)
    for sent in range(10, 101, 10):
        line.fill(10)
        records.update("paced", changed=sent - lag)
        mail.run(1)
    line.fill(5)
    records.update("paced", changed=105, status=Status.DONE, ended_at=mail.now + 1)
    trend = mail.run(3).trend
    assert since and (trend.stalled_since, trend.left_at, trend.flow.outflow) == (since, None, 0)


@pytest.mark.parametrize("front", [False, True])
def test_during_a_paced_requeue_a_queue_is_stalled_until_workers_come(r, watch, front):
    line, mail = Line(r, push="rpush" if front else "lpush"), watch()
    mail.run(5)
    sent = count(10, 10)
    records = begin_a_requeue(mail, front)

    def send(seconds):
        line.fill(10)
        records.update("paced", changed=next(sent))

    assert not mail.run(25, send).trend.working and mail.health.level != "ok"
    assert mail.run(5, send, lambda seconds: r.rpop("mail", 10)).trend.stalled == 0
