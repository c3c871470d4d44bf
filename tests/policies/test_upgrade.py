"""operations/released/0.2.0 holds a store and a Redis as qdeck 0.2.0 left them. They are never made again.

Each queue began with the same 60 dead letters. One policy's probe was waiting, another had counted a probe's
attempts and not yet sent it, a paced requeue had moved 20, and a purge could still be undone.
"""

from collections import Counter

import pytest

from tests.support.operations import finished, undo
from tests.support.policies import retry
from tests.support.processes import ROOT
from tests.support.released import load_released

NAMES = ["probing", "deciding", "paced", "purged"]
LETTERS = [b"%d %s" % (number, b"junk" if number % 3 else b"smtp") for number in range(60)]


@pytest.fixture
def ran(r, background):
    """What the workers of the first three queues have taken."""
    taken = {name: Counter() for name in NAMES[:3]}
    background.traffic.append(lambda: [taken[name].update(r.rpop(name, 100) or []) for name in taken])
    return taken


@pytest.fixture
def deck(server, r, tmp_path, healing, ran):
    load_released(ROOT / "tests/operations/released/0.2.0", tmp_path, r)
    config = f'[[server]]\nname = "default"\nid = "kept"\nurl = "{server.url}"\n'
    config += "".join(f'[[queue]]\nname = "{n}"\npop = "right"\ndead = "{n}:dead"\n' for n in NAMES)
    return healing("".join(retry(queue=name, max_attempts=1) for name in NAMES[:2]), queues=config)


def test_policies_and_operations_of_0_2_0_go_on_and_each_message_runs_once(r, background, deck, ran):
    background.until(lambda: all(bodies.total() >= 60 for bodies in ran.values()))
    assert ran == {name: Counter(LETTERS) for name in ran}
    [paced], [purged] = (deck.store.operations.recent(9, queue=name) for name in NAMES[2:])
    assert (finished(deck, paced).changed, undo(deck, purged).changed) == (60, 60)
    assert r.lrange("purged:dead", 0, -1)[::-1] == LETTERS
    attempts = deck.store.attempts(
        deck.catalog.clients["default"].id, deck.catalog.find("deciding").id, "dead"
    )
    first = deck.store.operations.recent(99, queue="deciding")[-1]
    sent = [each.identity for each in deck.store.followed.fingerprints(first.id, first.changed)]
    assert [row.attempts for row in attempts.of(sent).values()] == [1] * 5
