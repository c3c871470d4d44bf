import pytest

from tests.support.operations import MAIL


@pytest.fixture
def healing(open_deck, background):
    """Opens a deck whose background work runs as the test moves the clock."""

    def start(policies, queues=MAIL, **more):
        return background.start(open_deck(queues + policies, poll="1s", **more))

    return start


@pytest.fixture
def working(worker, background):
    """The worker, which takes what waits before each tick."""
    background.traffic.append(worker.turn)
    return worker
