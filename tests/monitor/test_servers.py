import socket

import pytest

from queues.errors import Forbidden, Problem
from queues.model.queue import State
from tests.frameworks.suite import snapshot
from tests.support.operations import MAIL, act, messages, refs, undo
from tests.support.processes import eventually, free_port

OTHER = '[[queue]]\nname = "other"\npop = "right"\n'


def mail_on(*names):
    return "".join(f'{MAIL}server = "{name}"\n' for name in names)


def test_queues_of_the_same_name_stay_apart_on_one_overview(server, start_redis, open_deck):
    second = start_redis()
    server.client.lpush("mail:dead", "a")
    second.client.lpush("mail:dead", "b", "c")
    deck = open_deck(mail_on("default", "eu"), server=[{"name": "eu", "url": second.url}])
    queue_stats = deck.monitor.look_now().queue_stats
    assert {each.server: each.counts[State.DEAD] for each in queue_stats} == {"default": 1, "eu": 2}
    with pytest.raises(Problem, match="server"):
        act(deck, "requeue", all=True)
    act(deck, "requeue", all=True, server="eu")
    assert (server.client.llen("mail"), second.client.llen("mail")) == (0, 2)


def test_a_server_that_is_down_or_hangs_does_not_hold_up_the_others(r, open_deck, cleanup):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        servers = [
            {"name": "down", "url": f"redis://127.0.0.1:{free_port()}"},
            {"name": "hung", "url": f"redis://127.0.0.1:{silent.getsockname()[1]}?socket_timeout=600"},
        ]
        deck = open_deck(mail_on("default", "down", "hung"), server=servers, poll="100ms")
        deck.start()

        def sample(name):
            return deck.monitor.overview().samples[name]

        for depth in (1, 2, 3):
            r.lpush("mail:dead", "a")
            eventually(lambda depth=depth: sample("default").queue_stats[0].counts.get(State.DEAD) == depth)
        eventually(lambda: "Cannot reach" in sample("down").error)
        assert sample("hung").error
        assert sample("hung").queue_stats[0].counts == sample("down").queue_stats[0].counts == {}
        assert act(deck, "requeue", all=True, server="default").changed == 3


@pytest.fixture(params=["server", "queue", "glob"])
def open_locked(request, server, open_deck):
    return {
        "server": lambda: open_deck(
            MAIL + OTHER, server=[{"name": "default", "url": server.url, "read_only": True}]
        ),
        "queue": lambda: open_deck(f"{MAIL}read_only = true\n{OTHER}"),
        "glob": lambda: open_deck(MAIL + OTHER, read_only_queues=["ma*"]),
    }[request.param]


def test_what_is_read_only_refuses_every_action_undo_and_arrivals(r, open_deck, open_locked):
    for key in ("mail", "mail:dead", "other"):
        r.lpush(key, "a", "b")
    earlier = act(open_deck(), "trim", keep=1)
    deck, before = open_locked(), snapshot(r)
    for order in (
        {"action": "requeue", "all": True},
        {"action": "delete", "state": "dead", "all": True},
        {"action": "trim", "keep": 0},
        {"action": "add", "body": "x"},
        {"action": "edit", "refs": refs(messages(deck))[:1], "body": "x"},
        {"action": "move", "state": "waiting", "all": True, "target": "other"},
        {"action": "move", "queue": "other", "state": "waiting", "all": True, "target": "mail"},
    ):
        with pytest.raises(Forbidden, match="read-only"):
            act(deck, **order)
    with pytest.raises(Forbidden, match="read-only"):
        undo(deck, earlier)
    with pytest.raises(Forbidden, match="read-only"):
        deck.operations.free(earlier.id, "tester")
    assert snapshot(r) == before


def test_an_id_keeps_the_stored_identity_when_the_address_changes(server, start_redis, open_deck):
    def identities(**more):
        decks = [open_deck(server=[{"name": "default", "url": url, **more}]) for url in urls]
        return {deck.catalog.clients["default"].id for deck in decks}

    urls = [server.url, start_redis().url]
    assert (len(identities()), len(identities(id="jobs"))) == (2, 1)
