"""Managed services and careful admins rename commands away."""

import pytest
import rq

from tests.frameworks.drivers.dramatiq import DramatiqDriver
from tests.support.operations import act
from tests.support.processes import eventually


@pytest.fixture
def server(start_redis):
    names = ("MEMORY", "DUMP", "HRANDFIELD")
    return start_redis(*(part for name in names for part in ("--rename-command", name, "")))


def test_the_servers_page_names_the_missing_command(r, client):
    r.lpush("mail", "a")
    eventually(lambda: "This Redis has no command MEMORY" in client.get("/servers").text)


def test_a_delete_that_cannot_keep_its_undo_names_the_command_and_removes_nothing(r, open_deck):
    queue, deck = rq.Queue("mail", connection=r), open_deck("")
    job = queue.enqueue("builtins.len", "a")
    deck.monitor.look_now()
    done = act(deck, "delete", state="waiting", all=True)
    assert (done.status, "no command DUMP" in done.note) == ("failed", True)
    assert (queue.job_ids, r.exists(job.key)) == ([job.id], 1)


def test_a_dramatiq_queue_is_still_recognised(server, open_deck):
    DramatiqDriver(server).enqueue("mail", ["a"])
    assert [(each.name, each.layout) for each in open_deck("").monitor.look_now().queue_stats] == [
        ("mail", "dramatiq")
    ]
