import pytest

from tests.support.judging import POLL, Judging


@pytest.fixture
def judging(open_deck):
    return lambda config="": Judging(open_deck(config, poll=f"{POLL}s", public_url="https://q.example.com"))
