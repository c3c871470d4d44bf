"""Links that are early or mistyped, and buttons that must not be the main one."""

import re

import pytest

from tests.frameworks.drivers.bullmq import BullMQ5
from tests.support.people import user
from tests.support.processes import eventually


@pytest.mark.parametrize("state", ["dead", "delayed", "active", "parked"])
def test_a_link_to_a_state_that_has_no_key_yet_shows_it_empty(r, open_client, state):
    r.lpush("jobs", "waiting-body")
    client = open_client('[[queue]]\nname = "jobs"\npop = "right"')
    address = f"/queue?queue=jobs&state={state}"
    answers = [client.get(address)]
    answers += [
        client.get(address, headers={"HX-Request": "true", "HX-Target": id}) for id in ("live", "messages")
    ]
    assert [each.status_code for each in answers] == [200] * 3
    assert "qdeck has seen no key for them" in answers[0].text
    assert "Purge" not in answers[0].text
    assert "waiting-body" not in answers[0].text


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("from=lunch", "From: is not a time"),
        ("to=25:61&queue=mail", "To: is not a time"),
        ("from=1h&to=2h", "From: should be before to."),
        ("range=forever", "Range: "),
    ],
)
def test_a_bad_time_on_the_timeline_is_explained_beside_its_field(client, query, text):
    answer = client.get(f"/timeline?{query}")
    assert answer.status_code == 200
    assert text in answer.text
    assert 'id="stretch"' in answer.text
    assert "Nothing happened" not in answer.text


@pytest.mark.parametrize("search", ["", "&match=t1"])
def test_running_finished_jobs_again_is_no_main_button(server, r, open_client, search):
    driver = BullMQ5(server)
    driver.enqueue("reports", ["t1"])
    with driver.worker("reports"):
        eventually(lambda: r.zcard("bull:reports:completed"), 60)
    client = open_client("")
    page = eventually(
        lambda: "Export" in (text := client.get(f"/queue?queue=reports&state=done{search}").text) and text
    )
    tabbar = page.partition('class="tabbar"')[2].partition('id="panels"')[0]
    assert re.search(r"Run (all|the matching) again…</button>.*</details>", tabbar, re.DOTALL)
    assert "primary" not in tabbar


def test_the_undo_of_another_person_has_their_name_and_the_time(r, client):
    r.lpush("mail:dead", "a")
    kim, lee = (user(client.application, name, "operator") for name in ("kim", "lee"))
    order = {"action": "delete", "queue": "mail", "state": "dead", "all": True}
    assert kim.post("/api/v1/operations", json=order).status_code == 200
    notices = eventually(
        lambda: "Undo" in (text := lee.get("/queue?queue=mail").text.partition('id="notices"')[2]) and text
    )
    assert re.search(r"By kim, <time ", notices)
