"""A secret in the name of a key that is sampled or watched."""

import html

import pytest

from queues.messages.mask import MASK, Mask
from queues.model.queue import Behaviour, KeyUse, State
from tests.support.keys import Passes
from tests.support.processes import eventually

TOKEN = "Zx9Qw7Lm2Kp4Vb8NtR5y"
KEY = f"hooks:api_key:{TOKEN}"
NAME = Mask(["api_key"]).key(KEY.encode())
DEEP = '[[alert]]\nqueue = "{}"\ndepth_above = 1\n'
PATHS = [
    *("/", "/alerts", "/activity", "/timeline", "/keys", "/servers", "/metrics", "/find?match=job"),
    *("/api/v1/queues?all=1", "/api/v1/alerts", "/api/v1/operations", "/api/v1/operations.csv?changes=1"),
]


def names(client):
    return [each["name"] for each in client.get("/api/v1/queues").json["queues"]]


def leaks(client, *more):
    answers = {path: client.get(path) for path in (*PATHS, *more)}
    assert {answer.status_code for answer in answers.values()} == {200}
    return [path for path, answer in answers.items() if TOKEN[:8] in answer.text]


@pytest.mark.parametrize(
    "config",
    ["", f'watch = ["{KEY}"]\n', '[[queue]]\nname = "hooks"\nkey = "hooks:api_key:*"\nfamily = true\n'],
)
def test_a_sampled_key_is_listed_and_alerts_by_its_masked_name(r, open_client, config):
    r.rpush(KEY, "job 1", "job 2")
    client = open_client(config + DEEP.format("hooks:*"))
    eventually(lambda: "limit 1" in client.get("/api/v1/alerts").text)
    assert names(client) == [NAME]
    assert NAME in client.get("/metrics").text
    page = client.get("/queue", query_string={"queue": NAME})
    assert (page.status_code, TOKEN in page.text) == (200, False)
    assert leaks(client, f"/api/v1/messages?queue={KEY}") == []


def test_a_key_that_was_never_seen_is_masked_in_its_health_and_its_requeue(r, open_client):
    r.rpush(f"{KEY}:dead", "job 1")
    client = open_client("")
    eventually(lambda: names(client) == [NAME])
    order = {"action": "requeue", "queue": NAME, "all": True, "pop": "left"}
    refusal = client.post("/api/v1/operations", json=order).json["error"]
    assert f"never seen the key hooks:api_key:{MASK}," in refusal
    assert leaks(client) == []
    client.post("/api/v1/operations", json=order | {"confirm_target": True})
    eventually(lambda: r.lrange(KEY, 0, -1) == [b"job 1"])
    assert "Allow writes to the unseen key" in client.get("/activity").text
    assert leaks(client) == []


def test_a_family_has_a_star_for_the_secret_that_its_members_share(r, open_deck):
    for number in range(10):
        r.rpush(f"hooks:token:Zx9Qw7_Lm2Kp4:{number}", "job")
    deck = open_deck("")
    Passes(deck).run()
    queues = deck.catalog.queues(deck.catalog.clients["default"])
    assert {queue.family for queue in queues} == {"hooks:token:*:*"}
    assert len({queue.name for queue in queues}) == 10


def test_its_id_and_settings_outlast_a_change_of_the_mask(r, open_deck):
    r.rpush(KEY, "job")
    clear = open_deck("mask = []")
    Passes(clear).run()
    before = clear.catalog.remember_end(clear.catalog.find(KEY), "left")
    catalog = open_deck("").catalog
    queue = catalog.find(NAME)
    assert (queue.name, queue.id, queue.pop) == (NAME, before.id, "left")
    assert catalog.remember_end(queue, None).pop is None
    assert clear.catalog.find(KEY).pop is None


def test_what_is_stored_under_the_masked_name_counts_for_the_key(r, open_deck):
    r.rpush(KEY, "job")
    r.rpush("failures", "job")
    deck = open_deck("")
    Passes(deck).run()
    client = deck.catalog.clients["default"]
    deck.store.catalog.set(client.id, NAME, behaviour=Behaviour.CAPPED)
    assert deck.catalog.find(NAME).use is KeyUse.OTHER
    deck.catalog.doubt(client, {KEY.encode(): "It grew."})
    assert deck.catalog.find(NAME).use is KeyUse.UNSURE
    assert b"failures" in deck.keys.attach(deck.catalog.find(NAME), State.DEAD, b"failures", "kim").keys
    assert deck.keys.detach(deck.catalog.find(NAME), State.DEAD, "kim").keys == [KEY.encode()]


def test_the_config_still_reaches_the_key_by_its_real_name(r, open_deck):
    r.rpush(KEY, "job")
    guarded = open_deck(f'read_only_queues = ["{KEY}"]')
    Passes(guarded).run()
    assert guarded.catalog.find(NAME).read_only
    assert open_deck(DEEP.format(KEY)).catalog.find(KEY).name == KEY


def test_a_decision_that_spells_out_the_secret_is_refused_in_its_preview(r, open_client):
    r.rpush(KEY, "job")
    client = open_client("")
    eventually(lambda: names(client) == [NAME])
    form = {"queue": NAME, "answer": "queue", "pattern": KEY}
    assert "Put a star in its place" in html.unescape(client.post("/keys/decision/preview", data=form).text)
    assert client.post("/keys/decision", data=form).status_code == 400
    assert client.post("/keys/decision", data=form | {"pattern": "hooks:api_key:*"}).status_code == 200
    assert leaks(client) == []


def test_a_key_of_the_wrong_type_is_masked_where_it_cannot_be_read(r, open_client):
    r.rpush(f"{KEY}:dead", "job")
    r.set(KEY, "text")
    client = open_client("")
    eventually(lambda: "another type" in client.get("/api/v1/queues").text)
    assert "another type" in client.get("/find?match=job").text
    assert leaks(client) == []
