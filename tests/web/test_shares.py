import json
import random
from functools import partial

import pytest

from queues.browse.shares import SAMPLE, Shares
from queues.messages.columns import cells_of
from queues.messages.mask.mask import Mask
from queues.messages.search import TypedFilter
from queues.model.queue import State
from tests.support.clock import SPEED_OF_WORK
from tests.support.operations import act
from tests.support.processes import eventually


def jobs(size):
    chance = random.Random(1)
    return [
        json.dumps(
            {
                "id": at,
                "attempts": int(chance.random() < 0.03),
                "region": chance.choice(["eu", "us"]),
                "tenant": "acme" if chance.random() < 0.69 else f"t{chance.randrange(30)}",
                "password": "hunter2" if at % 9 else "other",
                "created_at": 1_700_000_000 + at // 100,
                "v": 1,
            }
        )
        for at in range(size)
    ]


def makeup(deck, by=None, state=State.WAITING, **search):
    select = partial(deck.select, deck.catalog.find("mail"), state)
    return Shares(select, TypedFilter(**search), deck.store).by(by)


@pytest.mark.parametrize(
    ("tenants", "percent"),
    [
        ([("acme" if at % 100 < 80 else "beta", 0) for at in range(10_000)], 80),
        ([("acme", 0)] * 1200 + [("beta", 270_000)] * 30, 98),
        ([("beta", 270_000)] * 30 + [("acme", 0)] * 1200, 98),
    ],
    ids=["rounds", "large last", "large first"],
)
def test_neither_a_period_nor_large_messages_mislead_the_sample(r, deck, tenants, percent):
    r.lpush("mail", *(json.dumps({"tenant": name, "text": " " * size}) for name, size in tenants))
    found = makeup(deck, "tenant")
    assert found.shares[0].value == "acme"
    assert found.percent(found.shares[0]) == pytest.approx(percent, abs=6)


def test_a_search_that_the_sample_barely_meets_gets_no_shares(r, deck):
    r.lpush(
        "mail", *(json.dumps({"tenant": "a", "kind": "rare" if at < 500 else "usual"}) for at in range(9000))
    )
    assert not makeup(deck, "tenant", match="rare").shares
    assert makeup(deck, "tenant", match="usual").shares


def test_the_lopsided_field_comes_first_and_ids_times_constants_and_secrets_never(r, deck):
    r.lpush("mail", *jobs(500))
    found = makeup(deck)
    assert (found.field, set(found.suggested)) == ("tenant", {"tenant", "region", "attempts"})
    assert (found.whole, found.size, found.shares[0].value) == (True, 500, "acme")
    assert [share.value for share in makeup(deck, "password").shares] == ["••••••"]
    assert act(deck, "park", cause=found.shares[0].cause).changed == found.shares[0].count
    assert makeup(deck).shares[0].value != "acme"
    assert makeup(deck, state=State.PARKED).shares[0].value == "acme"


@pytest.mark.parametrize("flood_first", [True, False])
def test_a_long_line_is_sampled_all_along_and_only_once_for_all_pages(r, deck, flood_first):
    line = [json.dumps({"tenant": "acme" if at < 35_000 else f"t{at % 9}"}) for at in range(50_000)]
    r.lpush("mail", *line[:: 1 if flood_first else -1])
    found = makeup(deck)
    assert (found.whole, found.size, found.percent(found.shares[0])) == (False, SAMPLE, 70)
    r.config_resetstat()
    assert makeup(deck, "tenant") == found
    assert "cmdstat_lrange" not in r.info("commandstats")


def test_large_messages_make_a_smaller_sample(r, deck):
    r.lpush("mail", *[json.dumps({"tenant": "acme", "text": "x " * 250_000})] * 40)
    found = makeup(deck)
    assert (found.whole, found.size < 12) == (False, True)


def test_a_delayed_set_and_a_stream_are_broken_down_too(r, open_deck):
    r.zadd("mail:delayed", {body: 1_900_000_000 + at for at, body in enumerate(jobs(3000))})
    assert makeup(open_deck(), state=State.DELAYED).size == SAMPLE
    r.flushall()
    r.xgroup_create("events", "readers", mkstream=True)
    for body in jobs(1200):
        r.xadd("events", json.loads(body))
    deck = open_deck("")
    deck.monitor.look_now()
    found = Shares(partial(deck.select, deck.catalog.find("events"), None), TypedFilter(), deck.store).by(
        None
    )
    assert (found.field, found.whole, found.spread, found.size) == ("tenant", False, False, SAMPLE)


def test_an_exact_count_ends_when_workers_overtake_it(r, deck, monkeypatch):
    r.lpush("mail", *jobs(30_000))
    monkeypatch.setattr("queues.browse.breakdown.SLICE", 0.001 / SPEED_OF_WORK)
    count = partial(deck.causes, deck.catalog.find("mail"), State.WAITING, "tenant")
    assert count().cursor
    r.lpush("mail", "new")
    r.rpop("mail", 30_000)
    assert count().cursor is None


def test_a_number_is_a_time_only_by_its_name():
    body = (
        b'{"order": 1700000000, "sentAt": 1700000000000, "x": "2023-11-14T22:13:20Z", "format": 1700000000}'
    )
    cells = cells_of(["order", "sentAt", "x", "format", "absent"], Mask(()), body)
    assert [cell.time for cell in cells] == [None, 1_700_000_000, 1_700_000_000, None, None]


def test_columns_are_masked_escaped_and_kept_by_links(r, client):
    r.lpush("mail", *[json.dumps({"tenant": "<b>x", "password": "hunter2", "n": at}) for at in range(60)])
    page = client.get("/queue?queue=mail&columns=tenant,+password").text
    assert ("hunter2" in page, "<b>x" in page, page.count('title="••••••"')) == (False, False, 50)
    assert page.count("columns=tenant%2Cpassword") >= 3
    assert "<b>x" not in client.get("/queue/shares?queue=mail").text
    refused = client.get("/queue?queue=mail&columns=a,b,c,d,e,f,g")
    assert (refused.status_code, "has room for 6" in refused.text) == (400, True)


def test_the_api_parks_exports_and_returns(r, client):
    r.lpush("mail", "acme-1", "other")
    order = {"action": "park", "queue": "mail", "match": "acme"}
    for given, parked in ((order, 1), (order | {"action": "requeue", "state": "parked"}, 0)):
        id = client.post("/api/v1/operations", json=given).json["id"]
        eventually(lambda id=id: client.get(f"/api/v1/operations/{id}").json["status"] == "done")
        assert client.get("/api/v1/export?queue=mail&state=parked").text.count("acme-1") == parked
    assert r.rpop("mail", 3) == [b"other", b"acme-1"]
