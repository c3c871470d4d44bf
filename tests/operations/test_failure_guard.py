import json
import re
import threading
from itertools import count

import pytest

from tests.support.operations import act, numbered
from tests.support.workers import job

JOBS = [job(at) for at in range(1, 601)]


@pytest.mark.parametrize(
    ("bodies", "as_dead"),
    [
        (JOBS, lambda body: body.replace(b"timeout", b"timeout again")),
        (numbered(600), lambda body: body),
        (numbered(600), lambda body: body + b"!"),
        ([b"ping"] * 600, lambda body: body),
    ],
    ids=["ids", "bytes", "changed", "equal"],
)
@pytest.mark.parametrize("pace", [{"rate": 50.0}, {"max_depth": 5}])
def test_a_paced_requeue_stops_when_most_come_back_and_leaves_the_rest(
    r, deck, worker, bodies, as_dead, pace
):
    r.lpush("mail:dead", *bodies)
    worker.as_dead, worker.seconds, worker.down = as_dead, 0.005, True
    worker.start()
    stopped = act(deck, "requeue", all=True, **pace)
    assert stopped.status == "failed" and "stopped itself" in stopped.note and stopped.changed < 200
    rest = bodies[stopped.changed :]
    assert r.lrange("mail:dead", -len(rest), -1) == rest[::-1]


def test_an_order_can_turn_that_off(r, deck, worker):
    r.lpush("mail:dead", *JOBS[:200])
    worker.start().down = True
    done = act(deck, "requeue", all=True, rate=200.0, stop_if_failing=False)
    assert (done.status, done.changed) == ("done", 200)


def test_it_stops_when_failures_begin_later(r, deck, worker):
    r.lpush("mail:dead", *(job(at) for at in range(1, 3001)))
    worker.is_poison = lambda body: worker.tried.total() > 500
    worker.start()
    stopped = act(deck, "requeue", all=True, rate=400.0, max_depth=100)
    # It judges more than the latest 200 if more have come back between two looks.
    judged = int(re.search(r"of the last (\d+) came back dead", stopped.note)[1])
    assert 200 <= judged <= stopped.changed - 300 and stopped.changed < 1500


def test_some_poison_and_other_new_dead_letters_do_not_stop_it(r, deck, worker, cleanup):
    r.lpush("mail:dead", *JOBS[:300])
    worker.is_poison = {*JOBS[:6], *JOBS[::4]}.__contains__
    worker.start()
    stopping, numbers = threading.Event(), count(1000)

    def fail_others():
        while not stopping.wait(0.003):
            r.lpush("mail:dead", job(next(numbers)))

    thread = threading.Thread(target=fail_others)
    thread.start()
    cleanup.callback(lambda: (stopping.set(), thread.join()))
    done = act(deck, "requeue", all=True, limit=300, rate=200.0)
    assert (done.status, done.changed) == ("done", 300)


@pytest.mark.parametrize(
    "change",
    [lambda body: {"job": body, "error": "boom"}, lambda body: body | {"id": body["id"] + 1000}],
    ids=["wrapped", "new id"],
)
def test_it_stops_although_the_worker_hides_the_id(r, deck, worker, change):
    r.lpush("mail:dead", *(json.dumps({"id": at, "to": f"user{at}"}) for at in range(1, 601)))
    worker.as_dead, worker.down = lambda body: json.dumps(change(json.loads(body))), True
    worker.start()
    stopped = act(deck, "requeue", all=True, rate=50.0)
    assert "stopped itself" in stopped.note and stopped.changed < 200
