"""Causes as the panel, the API and a confirmation give them."""

import html
import re
import time
from string import ascii_lowercase

import msgpack
import pytest

from queues.browse import breakdown
from queues.messages.search import TypedFilter
from queues.model.keys import digest
from queues.model.queue import State
from queues.operations import wording
from queues.operations.request import ActionRequest
from queues.web import causes as panel
from tests.messages.bodies import dumped
from tests.support.operations import act, messages
from tests.support.processes import eventually

DEAD = {"queue": "mail", "state": "dead"}
HOSTS = [f"{a}{b}.example.com" for a in ascii_lowercase[:20] for b in ascii_lowercase[:25]]


def answer(client, **query):
    def ask():
        found = client.get("/api/v1/causes", query_string=DEAD | query).json
        return found["complete"] and found

    return eventually(ask)


def counts(client, **query):
    return {each["summary"]: each["count"] for each in answer(client, **query)["causes"]}


def shown(client, **query):
    def ask():
        text = client.get("/queue/causes", query_string=DEAD | query).text
        return "Counting:" not in text and html.unescape(text)

    return eventually(ask)


def fail(r, error, count=1, **fields):
    r.lpush("mail:dead", *(dumped({"n": n, "error": error, **fields}) for n in range(count)))


def test_one_cause_for_many_hosts_opens_to_a_variant_for_each(r, client, deck):
    errors = [f"getaddrinfo ENOTFOUND {host} after {at} ms" for at, host in enumerate([*HOSTS, HOSTS[7]])]
    r.lpush("mail:dead", *(dumped({"error": error}) for error in errors))
    (cause,) = answer(client)["causes"]
    assert (cause["summary"], cause["count"], cause["varies"]) == (
        "getaddrinfo ENOTFOUND # after # ms",
        501,
        True,
    )
    variants = answer(client, cause=cause["id"])["causes"]
    assert (len(variants), variants[0]["summary"]) == (500, "getaddrinfo ENOTFOUND ah.example.com after # ms")
    address = re.search(r'<div id="v-\w+" data-live="([^"]+)"', shown(client))[1]
    assert variants[-1]["id"] in client.get(address).text
    assert list(counts(client, cause=variants[0]["id"])) == [errors[7], errors[500]]
    deleted = act(deck, "delete", cause=variants[0]["id"])
    assert (deleted.changed, r.llen("mail:dead")) == (2, 499)
    assert deleted.summary == f"Delete 2 dead letters, of the cause “{variants[0]['summary']}”"


def test_an_id_keeps_its_meaning_while_the_pile_changes(r, client, deck):
    fail(r, "batch 1 failed", 2)
    (cause,) = answer(client)["causes"]
    for number in range(2, 30):
        fail(r, f"batch {number} failed")
    assert counts(client) == {"batch # failed": 30}
    assert act(deck, "requeue", cause=cause["id"]).changed == 2


@pytest.mark.parametrize(("summary", "by"), [("# timeout", ""), ("full", ""), ("full", ":error")])
def test_an_id_of_the_first_release_selects_nothing(r, client, deck, summary, by):
    fail(r, "S3 timeout")
    fail(r, "full")
    id = digest(summary.encode()) + by
    assert messages(deck, cause=id) == []
    refused = client.get("/api/v1/messages", query_string=DEAD | {"cause": id})
    assert (refused.status_code, "list the causes again" in refused.json["error"]) == (400, True)


def test_causes_and_search_combine(r, client, deck):
    now = time.time()
    fail(r, "full", 2, shop="acme", failed_at=now)
    fail(r, "full", 3, shop="acme", failed_at=now - 9000)
    fail(r, "full", 4, shop="other", failed_at=now)
    fail(r, "shut", 5, shop="acme", failed_at=now)
    search = {"match": "Shop=acme", "since": "2 hours"}
    assert (counts(client), counts(client, **search)) == ({"full": 9, "shut": 5}, {"shut": 5, "full": 2})
    addresses = re.findall(
        r'(?:href|hx-post|data-live)="([^"]*(?:cause=|refresh=)[^"]*)"', shown(client, **search)
    )
    assert len(addresses) == 9
    assert all("match=Shop" in each and "since=2" in each for each in addresses)
    assert act(deck, "delete", cause=answer(client)["causes"][0]["id"], **search).changed == 2


def test_a_confirmation_and_an_export_name_the_cause(r, client, deck):
    fail(r, "full", 2, shop="acme")
    for by, words, name in ((None, "of the cause", "full"), ("shop", "with", "shop=acme")):
        id = deck.causes(deck.catalog.find("mail"), State.DEAD, by).largest_first[0].id
        order = ActionRequest(action="requeue", queue="mail", cause=id)
        plan = deck.operations.preview(order, deck.operations.preview(order).confirmation)
        assert wording.chosen(plan.filter) == f"{words} “{name}”"
        list(deck.export(deck.select(plan.queue, State.DEAD, order.fixed(deck.clock.now())), None, "tester"))
        assert name in deck.store.operations.recent(1)[0].summary


def test_odd_messages_are_counted_and_selected_like_any_other(r, client, deck):
    errors = [
        "lone \ud800 17",
        "nul \x00 17",
        "٣٤ ²",
        "1 " * 900,
        [[]],
        {"": {}},
        "\n^\n",
        "+----\nsub-exception",
    ]
    r.lpush(
        "mail:dead",
        *(dumped({"error": error}) for error in errors),
        msgpack.packb({1: 2, b"\xff": 3}),
        b"\xff",
    )
    for by in ({}, {"by": "Error"}):
        causes = answer(client, **by)["causes"]
        assert sum(each["count"] for each in causes) == r.llen("mail:dead")
        assert [len(messages(deck, cause=each["id"])) for each in causes] == [
            each["count"] for each in causes
        ]


def test_every_group_is_on_the_page(r, client):
    r.lpush("mail:dead", *(dumped({"shop": number}) for number in range(70)))
    assert shown(client, by="shop").count('<li id="c-') == 70


def test_a_time_filter_says_how_many_had_no_time(r, client, deck):
    for _ in range(3):
        fail(r, "full", 400)
        fail(r, "shut", 1)
        fail(r, "full", 2, failed_at=time.time())
    search = {"match": "full", "since": "1h"}
    untimed, cursor = [], {}
    while cursor is not None:
        page = client.get("/api/v1/messages", query_string=DEAD | search | cursor | {"limit": 1}).json
        untimed.append(page["untimed"])
        cursor = page["cursor"] and {"cursor": page["cursor"]}
    assert sum(untimed) == answer(client, **search)["untimed"] == 1200
    order = ActionRequest(action="requeue", queue="mail", **search)
    plan = deck.operations.preview(order)
    while plan.partial_count:
        plan = deck.operations.preview(order, plan.confirmation)
    plan = deck.operations.preview(order, plan.confirmation)
    assert (plan.total, plan.untimed) == (6, 1200)


@pytest.fixture
def refresh(deck, monkeypatch):
    """What an open page is given, long after the last count."""
    monkeypatch.setattr(breakdown, "RECENT", 0)
    monkeypatch.setattr(breakdown, "FRESH", 0)
    monkeypatch.setattr(breakdown, "LARGE", 10)
    return lambda: deck.breakdown(
        deck.catalog.find("mail"), State.DEAD, None, TypedFilter(match="full")
    ).refresh(2)


def test_an_open_page_has_a_small_pile_counted_again_only_if_it_has_changed(r, refresh):
    fail(r, "full", 3)
    assert refresh().began_at == refresh().began_at
    fail(r, "full")
    assert refresh().scanned == 4


def test_an_open_page_has_a_large_pile_counted_again_only_after_an_action(r, deck, refresh):
    fail(r, "full", 20)
    refresh()
    fail(r, "full", 5)
    assert (refresh().scanned, refresh().outdated) == (20, True)
    act(deck, "requeue", all=True, limit=1)
    assert (refresh().scanned, refresh().outdated) == (24, False)


def test_a_request_that_gets_no_turn_is_told_to_ask_again(r, client):
    fail(r, "full")
    with panel._COUNTING["default"]:
        assert 'data-every="0"' in client.get("/queue/causes", query_string=DEAD).text
    assert "1 cause" in shown(client)
