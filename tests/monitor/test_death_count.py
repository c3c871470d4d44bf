from collections import Counter

import pytest

from queues.model.queue import State
from queues.model.sample import QueueStats
from queues.monitor.deaths import DeathCount
from queues.monitor.own_moves import OwnEffect


def restored(count, running=True):
    return OwnEffect(added=Counter({State.DEAD: count}), running=running)


DEFERRED = OwnEffect(deferred=True, running=True)
LOOKS = {
    "in the middle": [
        (300, DEFERRED),
        (None, restored(600)),
        (700, restored(200)),
        (1000, restored(200, False)),
    ],
    "at the end": [(300, DEFERRED), (None, DEFERRED), (None, restored(1000, False)), (1000, None)],
}


@pytest.mark.parametrize("died", [0, 7])
@pytest.mark.parametrize("gap", LOOKS)
def test_a_count_that_is_unknown_during_an_undo_neither_hides_nor_makes_up_deaths(gap, died):
    *looks, (final, own) = LOOKS[gap]
    count, deaths = DeathCount(2, 0, None), None
    for at, (dead, moves) in enumerate([(0, None), *looks, (final + died, own)]):
        stats = QueueStats("main", "resque", "mail", "id", counts={} if dead is None else {State.DEAD: dead})
        deaths = count.follow(stats, deaths, 2 * at, moves, appeared=False)
    assert deaths.new == died
