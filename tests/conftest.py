import signal
from contextlib import ExitStack
from itertools import count

import pytest

from queues.deck import Deck
from tests.support.acting import MAIL, settings_for
from tests.support.processes import Dashboard, RedisServer

# A run that was started in the background ignores SIGINT, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start_redis(tmp_path, cleanup):
    numbers = count()

    def start(*options):
        server = RedisServer(tmp_path / f"redis-{next(numbers)}", *options)
        cleanup.callback(server.stop)
        return server

    return start


@pytest.fixture
def server(start_redis):
    return start_redis()


@pytest.fixture
def r(server):
    """A client, for playing the producers and workers."""
    return server.client


@pytest.fixture
def open_deck(server, tmp_path, cleanup):
    """Decks with no background work, as the command line has. Those of one test share a store."""

    def open_(config=MAIL, url=None, **more):
        deck = Deck(settings_for(url or server.url, tmp_path / "data", config, **more))
        cleanup.callback(deck.close)
        return deck

    return open_


@pytest.fixture
def deck(open_deck):
    return open_deck()


@pytest.fixture
def serve(server, tmp_path, cleanup):
    numbers = count()

    def start(config=MAIL, *flags, url=None, environment=None, poll="200ms"):
        folder = tmp_path / f"dashboard-{next(numbers)}"
        dashboard = Dashboard(
            folder, url or server.url, f'poll = "{poll}"\n{config}', *flags, environment=environment
        )
        cleanup.callback(dashboard.kill)
        return dashboard

    return start
