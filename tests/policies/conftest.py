import pytest

from queues.policies import breaker
from tests.support.operations import MAIL


@pytest.fixture
def healing(open_deck, monkeypatch):
    """Starts a deck with its background work, and with windows that suit a test's quick workers."""
    monkeypatch.setattr(breaker, "FIRST_WINDOW", (0.6, 0.6))
    monkeypatch.setattr(breaker, "SHORTEST_WINDOW", 0.6)

    def start(policies, queues=MAIL, **more):
        deck = open_deck(queues + policies, poll="100ms", **more)
        deck.start()
        return deck

    return start
