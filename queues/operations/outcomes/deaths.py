"""Counting the dead letters that have arrived since the last look."""

from typing import NamedTuple

from queues.operations.outcomes.cursor import TraceCursor
from queues.operations.outcomes.dead_letters import SEARCHED, NewestDead
from queues.operations.outcomes.recent import MovedCounts


class NewDeaths(NamedTuple):
    arrived: int
    to_read: int
    """They are among so many of the newest dead letters, since what qdeck has added may stand there too."""


def count_deaths(dead: NewestDead, last: TraceCursor, now: TraceCursor, own: MovedCounts) -> NewDeaths:
    arrived = dead.length - last.dead - own.added + own.removed
    if last.newest_dead and now.newest_dead not in ((), last.newest_dead):
        # Where the application trims its dead letters, their number does not show a death.
        behind = dead.arrived_behind(last.newest_dead)
        if behind is None and not own.removed and arrived >= 0:
            behind = min(dead.length, SEARCHED)
        arrived = max(arrived, (behind or 0) - own.added)
    arrived = max(0, arrived)
    return NewDeaths(arrived, arrived + max(0, own.added))


def has_only_grown(dead: NewestDead, last: TraceCursor) -> bool:
    """Tells whether the newest dead letters of the last look still stand where they stood.

    Equal ones prove nothing, since others may have died in their place.
    """
    newest, arrived = last.newest_dead, dead.length - last.dead
    return (
        bool(newest) and len(set(newest)) == len(newest) and arrived >= 0 and dead.newest(arrived) == newest
    )
