"""What one hand-made queue's movements show: which end is which, and whether it is a queue at all."""

from collections import Counter, deque
from typing import NamedTuple

from queues.catalog import hints
from queues.model.queue import Behaviour, End, KeyUse, State
from queues.model.sample import Movement, Reading

AGREEING = 3
"""Looks that must show the same. To overturn an end, so many more must."""
OVERTURNING = 20
CAP_LOOKS = 8
DRAINS_ALONE = 10
"""Looks at which messages left, that make a queue even if none was seen to arrive."""
WORKED_WITHIN, EMPTIED_WITHIN = 30, 5
"""Polls. What stood longer before it went may have been cleaned up, replaced or left to expire."""


class _Drain(NamedTuple):
    """A look at which messages had left."""

    length: int
    fed: bool
    worked: bool
    trimmed: bool | None
    """Whether the server had run LTRIM since the look before."""


class Evidence:
    __slots__ = ("_caught_up", "_drains", "_ends", "_fed", "_rescored", "_told")

    def __init__(self) -> None:
        self._ends: dict[str, deque[str]] = {}
        self._drains: deque[_Drain] = deque(maxlen=DRAINS_ALONE)
        self._fed = self._caught_up = False
        self._rescored = 0
        self._told: dict[str, str] = {}

    def capped(self, length: int) -> bool:
        """Messages come and go, but it always has this length. A push may be seen before its LTRIM."""
        drains = self._drains
        if len(drains) < CAP_LOOKS or not all(each.fed and each.trimmed is not False for each in drains):
            return False
        lengths = Counter(each.length for each in drains)
        return 1 < length == min(lengths) and lengths[length] >= len(drains) - 1

    def add(self, reading: Reading, stood: float, trimmed: bool | None) -> dict[str, str]:
        """Returns the QueueSettings that have now been shown. `stood` is in polls."""
        moved, died, shown = reading.movement, reading.dead_movement, {}
        if died and died.push and self._agreed("dead", died.push, 1):
            shown["dead_oldest_observed"] = End.LEFT.value if died.push == End.RIGHT else End.RIGHT.value
        if moved and State.WAITING in reading.counts:
            for name, end in (("pop_observed", moved.pop), ("push_observed", moved.push)):
                if end and self._agreed(name, end, AGREEING):
                    shown[name] = end
        if moved:
            self._note(reading, moved, stood, trimmed)
        if reading.use is KeyUse.UNSURE and (behaviour := self._behaviour(reading)):
            shown["behaviour"] = behaviour.value
        news = {name: value for name, value in shown.items() if self._told.get(name) != value}
        self._told |= news
        return news

    def _agreed(self, name: str, end: str, least: int) -> bool:
        seen = self._ends.setdefault(name, deque(maxlen=OVERTURNING))
        seen.append(end)
        return len(seen) >= least and seen.count(end) == len(seen)

    def _note(self, reading: Reading, moved: Movement, stood: float, trimmed: bool | None) -> None:
        self._rescored += moved.rescored
        self._caught_up |= not reading.backlog
        # What is taken back from the end where it was pushed shows no worker.
        if moved.pop and moved.pop in (moved.push, self._told.get("push_observed")):
            return
        self._fed |= moved.arrived > 0
        if moved.left > 0:
            worked = stood <= (WORKED_WITHIN if moved.pop else EMPTIED_WITHIN)
            is_list = moved.pop not in ("min", "max") and State.WAITING in reading.counts
            self._drains.append(
                _Drain(_length(reading), moved.arrived > 0, worked, trimmed if is_list else None)
            )

    def _behaviour(self, reading: Reading) -> Behaviour | None:
        if self._rescored >= AGREEING and not self._drains:
            return Behaviour.RESCORED
        if self.capped(_length(reading)):
            # Workers that keep exact pace with their producers look the same.
            return None if hints.QUEUE.search(reading.name.encode()) else Behaviour.CAPPED
        worked = [each for each in self._drains if each.worked]
        if len(worked) < (AGREEING if self._fed else DRAINS_ALONE) or self._rescored > len(worked):
            return None
        # A set of past times that is never caught up with is a window that old members drop out of.
        if State.WAITING not in reading.counts:
            return Behaviour.QUEUE if self._caught_up else None
        lengths = Counter(each.length for each in worked)
        shortest = min(lengths)
        uneven = len(lengths) >= AGREEING or len(worked) - lengths[shortest] >= AGREEING
        untrimmed = sum(each.trimmed is False for each in worked) >= AGREEING
        return Behaviour.QUEUE if uneven or untrimmed or not shortest else None


def _length(reading: Reading) -> int:
    return reading.counts.get(State.WAITING, reading.counts.get(State.DELAYED, 0))
