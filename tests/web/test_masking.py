"""Secrets and causes, as the pages and the API give them."""

import json
from random import Random

import pytest

from queues.messages.mask.redaction import MASK
from tests.messages.bodies import SECRET, WITH_SECRETS, dumped
from tests.messages.carriers import CARRIERS, planted
from tests.support.operations import MAIL
from tests.support.people import user
from tests.support.processes import eventually

DEAD = {"queue": "mail", "state": "dead"}


def get(client, path, **query):
    response = client.get(path, query_string=query)
    assert response.status_code == 200, response.text
    return response


def listed(client, **query):
    found = []
    while True:
        page = get(client, "/api/v1/messages", **DEAD, **query).json
        found += page["messages"]
        if not page["cursor"]:
            return found
        query["cursor"] = page["cursor"]


def causes(client, **query):
    return eventually(
        lambda: (now := get(client, "/api/v1/causes", **DEAD, **query).json)["complete"] and now
    )["causes"]


def tailed(r, client, bodies):
    with client.get("/channels/events?channel=news", buffered=False) as response:
        events = response.iter_encoded()
        while not r.pubsub_numsub("news")[0][1]:
            next(events)
        for body in bodies:
            r.publish("news", body)
        previews = (event.decode() for event in events if event.startswith(b"event: message"))
        return [next(previews) for _ in bodies]


@pytest.mark.slow
def test_no_page_answer_search_or_grouping_gives_a_secret_away(r, client):
    r.lpush("mail:dead", *WITH_SECRETS.values())
    messages = listed(client)
    assert len(messages) == len(WITH_SECRETS)
    texts = [json.dumps(messages), *(get(client, path, **DEAD).text for path in ("/queue", "/queue/causes"))]
    texts += [json.dumps(causes(client, **by)) for by in ({}, {"by": "password"}, {"by": "user"})]
    for message in messages:
        texts += [get(client, "/message", ref=message["ref"], form=form).text for form in ("text", "hex")]
    assert [text for text in texts if SECRET in text] == []
    assert listed(client, match=SECRET[:7]) == listed(client, match=f"password={SECRET}") == []
    assert listed(client, match="refused")


def test_a_planted_secret_is_in_nothing_that_a_viewer_can_fetch(r, client):
    random, viewer = Random(11), user(client.application, "vi", "viewer")
    plants = [planted(random, carrier) for carrier in CARRIERS]
    r.lpush("mail:dead", *(each.body for each in plants))
    messages = listed(viewer)
    assert len(messages) == len(plants)
    texts = [json.dumps(messages), *(get(viewer, path, **DEAD).text for path in ("/queue", "/queue/causes"))]
    texts += [json.dumps(causes(viewer, **by)) for by in ({}, *({"by": by} for by in ("id", "seen", "user")))]
    for message in messages:
        texts += [
            get(viewer, "/message", ref=message["ref"], form=form).text for form in ("json", "text", "hex")
        ]
    fetched = "\n".join(texts + tailed(r, viewer, [each.body for each in plants]))
    assert [each.carrier for each in plants if any(trace in fetched for trace in each.traces)] == []
    assert [each.carrier for each in plants if listed(viewer, match=random.choice(each.parts))] == []
    assert listed(viewer, match="refused")


def test_the_edit_dialog_and_its_diff_are_masked(r, client):
    r.lpush("mail:dead", dumped({"to": "old", "password": SECRET}))
    form = DEAD | {"action": "edit", "refs": listed(client)[0]["ref"]}
    for more, word in (({}, "old"), ({"body": json.dumps({"to": "mended", "password": MASK})}, "mended")):
        text = client.post("/compose", data=form | more).text
        assert MASK in text
        assert word in text
        assert SECRET not in text


@pytest.mark.parametrize("action", ["reveal", "download", "export"])
def test_each_sight_of_a_secret_is_logged_with_its_actor(r, client, action):
    r.lpush("mail:dead", dumped({"password": SECRET}))
    ref = listed(client)[0]["ref"]
    path, query = {
        "reveal": ("/message", {"ref": ref, "reveal": 1}),
        "download": ("/api/v1/messages/raw", {"ref": ref}),
        "export": ("/api/v1/export", DEAD),
    }[action]
    assert SECRET in get(client, path, **query).text
    (logged,) = get(client, "/api/v1/operations").json["operations"]
    assert (logged["action"], logged["changed"]) == (action, 1)
    assert logged["actor"]


def test_the_list_of_masked_names_is_configurable(r, open_client):
    r.lpush("mail:dead", dumped({"cardNumber": "4111", "token": "plain"}))
    (message,) = listed(open_client(MAIL, mask=["card_number"]))
    assert json.loads(message["preview"]) == {"cardNumber": MASK, "token": "plain"}


def test_causes_come_largest_first_with_their_times_and_an_example(r, client):
    errors = ["HTTP 500", "timeout at mx0", "timeout at mx2", "timeout at mx7"]
    for at, error in enumerate(errors):
        r.lpush("mail:dead", dumped({"error": error, "failed_at": 1700000000 + at, "shop": {"id": at % 2}}))
    timeouts, http = causes(client)
    assert (http["summary"], http["count"]) == ("HTTP 500", 1)
    assert (timeouts["count"], timeouts["first"], timeouts["last"]) == (3, 1700000001, 1700000003)
    assert timeouts["example"] == "timeout at mx0"
    assert [message["error"] for message in listed(client, cause=timeouts["id"])] == errors[1:]
    assert {each["summary"]: each["count"] for each in causes(client, by="shop.id")} == {"0": 2, "1": 2}
