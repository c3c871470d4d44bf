"""A secret that was typed into a filter, or stands in an id or in a key's name."""

import html
import json
import re
import time

import pytest

from queues.messages.mask import MASK
from queues.store import Store
from queues.store.changes import AuditEntry, Subject
from tests.messages.bodies import dumped
from tests.support.operations import MAIL
from tests.support.people import user
from tests.support.processes import eventually

TOKEN = "Zx9Qw7Lm2Kp4Vb8NtR5y"
TYPED, SHOWN = "password=swordfish", f"“password={MASK}” (masked fields cannot be searched)"
DEAD = {"queue": "mail", "state": "dead"}
RECORDS = [
    "/activity",
    "/timeline",
    "/api/v1/timeline",
    "/api/v1/timeline.md",
    "/api/v1/operations.csv?changes=1",
]


def read(client, path, **query):
    response = client.get(path, query_string=query or None)
    assert response.status_code == 200, response.text
    return json.dumps(response.json, ensure_ascii=False) if response.is_json else html.unescape(response.text)


def assert_masked(client, *paths):
    texts = {path: read(client, path) for path in paths}
    assert [path for path, text in texts.items() if "swordfish" in text or SHOWN not in text] == []


def test_the_filter_of_an_action_is_masked_wherever_the_action_is_shown(r, client):
    r.lpush("mail:dead", dumped({"password": "swordfish"}))
    order = DEAD | {"action": "delete", "match": TYPED}
    operation = client.post("/api/v1/operations", json=order).json
    assert SHOWN in operation["summary"]
    assert_masked(client, *RECORDS, "/api/v1/operations", f"/api/v1/operations/{operation['id']}")
    assert "swordfish" not in read(client, "/api/v1/history", queue="mail")


def test_a_filter_that_was_stored_in_clear_is_masked(r, open_client, tmp_path):
    r.lpush("mail:dead", dumped({"password": "swordfish"}))
    earlier = open_client(mask=[])
    operation = earlier.post("/api/v1/operations", json=DEAD | {"action": "delete", "match": TYPED}).json
    assert TYPED in operation["summary"]
    store = Store(tmp_path / "data")
    store.changes.add(AuditEntry("ann", Subject.CANCEL, f"Cancel “{operation['summary']}”"))
    store.database.engine.dispose()
    assert_masked(open_client(), *RECORDS, "/api/v1/operations", "/api/v1/changes")


def test_the_filter_of_a_policy_is_masked_and_outlasts_an_edit(client):
    form = {"kind": "retry", "queue": "mail", "match": TYPED}
    assert client.post("/policies/save", data=form).status_code == 204
    (policy,) = client.get("/api/v1/policies").json["policies"]
    assert_masked(client, *RECORDS, "/policies", "/api/v1/policies", f"/policies/{policy['id']}/delete")
    shown = re.search(r'name="match" value="(.*?)"', read(client, "/policies/form", id=policy["id"]))[1]
    assert shown == f"password={MASK}"
    client.post("/policies/save", data=form | {"id": policy["id"], "match": shown, "max_attempts": 2})
    stored = client.application.extensions["deck"].policies.get(policy["id"])
    assert (stored.filter.match, stored.max_attempts) == (TYPED, 2)


def test_a_confirmation_and_a_search_say_that_masked_fields_cannot_be_searched(r, client):
    r.lpush("mail:dead", dumped({"password": "swordfish"}))
    dialog = client.post("/policies/when-it-works", data=DEAD | {"match": TYPED})
    assert SHOWN in dialog.text
    for path, query in (("/queue", DEAD), ("/find", {})):
        assert "Masked fields cannot be searched" in read(client, path, **query, match=TYPED)
        assert "cannot be searched" not in read(client, path, **query, match="type=password_reset")


def test_an_id_that_is_a_secret_of_its_body_is_masked_and_not_found(r, open_client):
    for id, body in ((TOKEN, {"token": TOKEN}), ("Ab3dEf6hIj9l", {"token": "other"})):
        r.set(f"job:{id}", dumped(body))
        r.lpush("resets", id)
    client = open_client('[[queue]]\nname = "resets"\npop = "right"\nbody_key = "job:{id}"')

    def ids(**query):
        listing = client.get("/api/v1/messages", query_string={"queue": "resets", **query})
        return [each["id"] for each in listing.json["messages"]]

    assert ids() == [MASK, "Ab3dEf6hIj9l"]
    assert (ids(match=TOKEN[:5]), ids(match="Ab3dE")) == ([], ["Ab3dEf6hIj9l"])
    assert TOKEN not in read(client, "/queue", queue="resets")
    assert "resets" not in read(client, "/find", match=TOKEN[:5])


@pytest.mark.parametrize("count", [1, 5])
def test_a_secret_in_the_name_of_another_key_is_masked_and_the_key_still_opens(r, open_client, count):
    for number in range(count):
        r.zadd(
            f"ratelimit:api_key:{TOKEN}{number}", {str(at): at for at in (time.time() - 5, time.time() - 1)}
        )
    admin = open_client(MAIL)
    viewer = user(admin.application, "vi", "viewer")
    page = eventually(lambda: "ratelimit:api_key" in (text := read(viewer, "/keys")) and text)
    link = re.search(r'href="/queue(\?queue=ratelimit.*?)"', page)[1]
    opened = read(viewer, f"/queue{link}")
    assert f"ratelimit:api_key:{MASK}" in opened
    assert "Loading…" in opened
    texts = [page, opened, read(admin, f"/keys/decision{link}&answer=queue"), read(viewer, "/")]
    texts.append(read(viewer, "/api/v1/queues", all=1))
    assert [text for text in texts if TOKEN[:8] in text] == []
    assert "ratelimit:api_key" not in read(viewer, "/keys", q=TOKEN[:8])
