"""Redis may be 20 ms away, so no page may ask it many things in turn."""

from contextlib import closing
from math import inf

import pytest

from queues.browse.find import SearchCursor
from queues.catalog.discovery import discover
from tests.support.distance import Distance, round_trips_of_pages, work_of
from tests.support.many_queues import SCENES
from tests.support.processes import TOKEN

DELAY = 0.02
MOST = {"page": 15, "slice": 40, "dialog": 35, "backlog": 110}


def config(url):
    return f'[[server]]\nname = "default"\nid = "one"\nurl = "{url}"\n'


@pytest.mark.slow
@pytest.mark.parametrize("scene", SCENES)
def test_every_page_takes_few_round_trips_with_a_hundred_queues(
    server, scene, cleanup, background, open_deck, open_app, clock
):
    cleanup.enter_context(SCENES[scene](server, 100))
    leader = background.start(open_deck(config(server.url)))
    background.until(lambda: len(leader.monitor.overview().samples["default"].queue_stats) >= 100)
    # The leader is near and has the lease, so all that passes the proxy is for pages.
    distance = cleanup.enter_context(closing(Distance(server)))
    clock.stopwatch = lambda: DELAY * len(distance.requests)
    app = open_app(config(distance.url), poll="2s")
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {TOKEN}"

    def ask(method, address, headers):
        return client.open(address, method=method, headers=headers)

    plain = [rule.rule for rule in app.url_map.iter_rules() if "GET" in rule.methods and not rule.arguments]
    starts = [*plain, *(f"{path}?queue=q0" for path in plain if path.startswith(("/queue", "/api")))]
    found = round_trips_of_pages(distance, ask, starts)
    assert any(address.startswith("/message?") and trips for address, trips in found.items())
    assert {
        address: len(trips) for address, trips in found.items() if len(trips) > MOST[work_of(address)]
    } == {}


def test_a_search_takes_as_many_round_trips_for_many_hits_as_for_a_few(r, server, cleanup, open_deck):
    for at in range(30):
        r.xadd("mail", {"to": "many" if at % 10 else "few"})
    r.xgroup_create("mail", "workers", 0)
    read = r.xreadgroup("workers", "one", {"mail": ">"}, 20)[0][1]
    r.xack("mail", "workers", *(id for id, _ in read[:10]))
    distance = cleanup.enter_context(closing(Distance(server)))
    deck = open_deck(url=distance.url)
    list(discover(deck.catalog, deck.catalog.clients["default"]))

    def search(text):
        before = len(distance.requests)
        result = deck.find(SearchCursor(text), inf)
        return len(result.hits), len(distance.requests) - before

    search("first")
    (few, trips_for_few), (many, trips_for_many) = search("few"), search("many")
    assert (few, many, trips_for_many) == (3, 27, trips_for_few)
