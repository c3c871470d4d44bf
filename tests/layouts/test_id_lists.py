import gzip
import json

import pytest

from queues.browse.find import SearchCursor
from queues.errors import Conflict
from queues.model.queue import State
from tests.support.operations import MAIL, act, messages, refs, undo

CONFIG = MAIL + 'body_key = "render:{id}"\n'


@pytest.fixture
def renders(r):
    r.set("render:1", json.dumps({"file": "a.png", "error": "timeout", "token": "hunter2"}))
    r.hset("render:2", mapping={"file": "b.png", "error": "timeout"})
    r.set("render:3", gzip.compress(b'{"file": "c.png", "error": "too large"}'))
    r.rpush("render:5", "a list")
    r.lpush("mail:dead", 1, 2, 3, 4, 5)


def test_strings_and_hashes_are_shown_masked_searched_and_grouped(renders, open_deck):
    deck = open_deck(CONFIG)
    listed = messages(deck)
    assert [each.id for each in listed] == ["1", "2", "3", "4", "5"]
    assert [each.error.split(":")[0] for each in listed] == [
        "timeout",
        "timeout",
        "too large",
        "Missing",
        "Missing",
    ]
    assert "a.png" in listed[0].preview and "hunter2" not in listed[0].preview
    for match, ids in {"file=b.png": ["2"], "c.png": ["3"], "3": ["3"], "hunter2": []}.items():
        assert [each.id for each in messages(deck, match=match)] == ids
    assert deck.causes(deck.catalog.find("mail"), State.DEAD, None).largest_first[0].count == 2
    assert [hit.message.id for hit in deck.find(SearchCursor("b.png"), 5).hits] == ["2"]


def test_actions_and_exports_take_only_the_ids(r, renders, open_deck):
    deck = open_deck(CONFIG)
    assert act(deck, "requeue", match="timeout").changed == 2
    purge = act(deck, "delete", state="dead", all=True)
    assert "bodies stay" in purge.note and undo(deck, purge).changed == 3
    assert (r.lrange("mail", 0, -1), r.exists("render:1", "render:2", "render:3")) == ([b"2", b"1"], 3)
    lines = b"".join(deck.export(deck.select(deck.catalog.find("mail")), None, "ann")).splitlines()
    assert [json.loads(line)["body"] for line in lines] == ["1", "2"]
    with pytest.raises(Conflict, match="only ids"):
        act(deck, "edit", refs=refs(messages(deck))[:1], body="9")


def test_it_is_set_in_the_browser_only_where_it_leads_to_a_body(renders, client):
    def save(pattern):
        return client.post(
            "/keys/bodies?queue=mail", data={"body_key": pattern}, headers={"HX-Request": "true"}
        )

    assert "{id} once" in save("render:*").json["error"]
    assert "none of the queue's first ids" in save("rendr:{id}").json["error"]
    assert "qdeck's own" in save("qdeck:{id}").json["error"]
    assert save("render:{id}").status_code == 204
    assert "b.png" in client.get("/queue?queue=mail&state=dead").text
    assert save("").status_code == 204
    assert "b.png" not in client.get("/queue?queue=mail&state=dead").text


def test_the_config_comes_first(renders, open_deck):
    deck = open_deck(CONFIG)
    with pytest.raises(Conflict, match="config"):
        deck.keys.set_body_key(deck.catalog.find("mail"), "other:{id}", "ann")
