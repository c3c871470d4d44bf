import pytest

from tests.support.operations import MAIL
from tests.support.watching import Watching


@pytest.fixture
def watch(open_deck):
    """Starts watching `mail`, with a first look."""

    def start(config=MAIL, name="mail", **more):
        watching = Watching(open_deck(config, **more), name)
        watching.discover()
        watching.look()
        return watching

    return start
