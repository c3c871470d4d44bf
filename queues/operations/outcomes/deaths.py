"""Counting the dead letters that have arrived since the last look."""

from typing import NamedTuple

from queues.model.outcome import Outcome
from queues.operations.outcomes.cursor import TraceCursor
from queues.operations.outcomes.dead_letters import MOST_READ, SEARCHED, NewestDead
from queues.operations.outcomes.ledger import Checkpoint, Ledger
from queues.operations.outcomes.recent import MovedCounts


class NewDeaths(NamedTuple):
    arrived: int
    to_read: int
    """They are among so many of the newest dead letters, since what qdeck has added may stand there too."""


def count_deaths(dead: NewestDead, last: TraceCursor, now: TraceCursor, own: MovedCounts) -> NewDeaths:
    arrived = _growth(dead, last, own)
    if last.newest_dead and now.newest_dead not in ((), last.newest_dead):
        # Where the application trims its dead letters, their number does not show a death.
        behind = dead.arrived_behind(last.newest_dead)
        if behind is None and not own.removed and arrived >= 0:
            behind = min(dead.length, SEARCHED)
        arrived = max(arrived, (behind or 0) - own.added)
    arrived = max(0, arrived)
    return NewDeaths(arrived, arrived + max(0, own.added))


def recount_deaths(
    dead: NewestDead,
    last: TraceCursor,
    own: MovedCounts,
    ledger: Ledger,
    unsent: int,
    checkpoint: Checkpoint,
) -> NewDeaths:
    """For after a restart. It also takes back from the ledger the deaths that Redis no longer shows.

    `unsent` deaths have left the ledger already, since the requeue of their messages was rolled back.
    """
    growth, present = _growth(dead, last, own) + unsent, dead.identities(MOST_READ)
    arrived = max(0, growth + ledger.reopen(present, -growth, checkpoint))
    distinct = sum(count == 1 for count in present.values())
    still_dead = min(distinct, ledger.outcomes.count(Outcome.DEAD))
    return NewDeaths(arrived, arrived + max(0, own.added) + still_dead)


def _growth(dead: NewestDead, last: TraceCursor, own: MovedCounts) -> int:
    return dead.length - last.dead - own.added + own.removed
