"""The chart of when delayed jobs fall due."""

import time
from dataclasses import replace

import pytest

from queues.model.sample import Flow, QueueStats, Trend
from tests.frameworks.drivers.bull import Bull4
from tests.frameworks.drivers.bullmq import BullMQ6
from tests.frameworks.drivers.rq import RQDriver
from tests.frameworks.drivers.sidekiq import SidekiqDriver
from tests.support.staged import SELDOM, stage

LATER = '[[queue]]\nname = "mail"\ndelayed = "mail:later"\nscore = "seconds"\n'


@pytest.mark.parametrize("kind", [BullMQ6, Bull4, RQDriver, SidekiqDriver])
def test_a_frameworks_delayed_jobs_are_counted_in_the_step_in_which_they_fall_due(server, open_client, kind):
    driver, began = kind(server), time.time()
    driver.enqueue("mail", "abc", delay=12 * 3600)
    driver.enqueue("mail", "d", delay=3 * 86400)
    ended = time.time()
    chart = open_client("").get("/api/v1/due?queue=mail").json
    steps = [each for each in chart["steps"] if each["jobs"]]
    assert (sum(each["jobs"] for each in steps), chart["later"], chart["overdue"], chart["shared"]) == (
        3,
        1,
        0,
        False,
    )
    assert all(began - 1801 < each["at"] - 12 * 3600 <= ended + 1 for each in steps)


def test_each_job_is_in_exactly_one_step(open_client, r):
    start = int(time.time()) // 60 * 60
    r.zadd("mail:later", {f"job-{at}": start - 600 + 30 * at for at in range(100)})
    client = open_client(LATER)
    chart = client.get("/api/v1/due?queue=mail").json
    assert chart["step"] == 60 and {each["jobs"] for each in chart["steps"][1:30]} == {2}
    assert chart["overdue"] + sum(each["jobs"] for each in chart["steps"]) == 100
    assert client.get("/api/v1/due?queue=mail&range=2h").status_code == 400


def test_queues_that_share_their_keys_are_said_to_and_one_with_no_due_times_is_refused(
    server, open_client, r
):
    for queue in ("mail", "other"):
        SidekiqDriver(server).enqueue(queue, "a", delay=600)
    client = open_client('[[queue]]\nname = "plain"\n')
    assert "of all sidekiq queues" in client.get("/queue/due?queue=mail").text
    assert "by their due times" in client.get("/api/v1/due?queue=plain").text


def test_a_pile_up_is_set_beside_the_out_rate(open_client, r):
    r.zadd("mail:later", dict.fromkeys(map(str, range(6000)), time.time() + 12 * 3600))
    client = open_client(LATER, poll=SELDOM)
    deck = client.application.extensions["deck"]
    stage(deck, [replace(QueueStats.of(deck.catalog.find("mail")), trend=Trend(0, flow=Flow(60, 60)))])
    page = client.get("/queue/due?queue=mail").text
    assert (
        "would need about 100 min" in page
        and 'class="over"' in page
        and "the 1,800 that leave in 30 min" in page
    )
