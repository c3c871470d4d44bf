"""What came to a list and left it, from where the elements that stood at its ends are now.

The elements behind the old tail have arrived, and those that left follow from the length. The commands
follow each other in one pipeline. A transaction would cost more than the rare element that slips between.
"""

from typing import Any

from queues.broker.watches.base import EndMarker, EndsWatch, Poll
from queues.model.change import Command
from queues.model.queue import Bin, End
from queues.model.sample import Delta

LEFT, RIGHT = 0, 1
_NAMES = (End.LEFT.value, End.RIGHT.value)
LEAST_DEPTH, MOST_DEPTH = 200, 50_000
"""How far from its end an element is searched for."""
MOST_BYTES = 8_000_000
"""Also bounds a search, since Redis must unpack what it passes in a compressed list."""
REGULAR, REGULAR_WITHIN = 3, 60
"""Removals away from the head count as work once they are seen at so many polls within so many seconds."""
DOUBT = 300
"""Seconds for which counts stay lower bounds, after equal bodies or a push and a pop at the same end."""
SURELY_TURNED_OVER = 100
"""A longer list whose ends have both gone may only have had its newest element removed."""


class ListWatch(EndsWatch):
    def __init__(self, bin: Bin, *, lazy: bool = False) -> None:
        super().__init__(bin, lazy=lazy)
        self._plain: list[Command] = [self._count, ("LINDEX", bin.key, 0), ("LINDEX", bin.key, -1)]
        self._tail = {End.LEFT: RIGHT, End.RIGHT: LEFT, None: None}[bin.head]
        """The end whose element was found again at the last search."""
        self._searched: tuple[int, ...] = ()
        self._depth = LEAST_DEPTH
        self._turned_over = False
        self._removals: tuple[float, ...] = ()
        """When messages last left from elsewhere than the head."""
        self._repeats_until = self._stack_until = self._denied_until = 0.0

    def _read(self, poll: Poll) -> list[Command]:
        self._searched = ()
        return self._search(poll) if self._moving else self._plain

    def _search(self, poll: Poll) -> list[Command]:
        if not self.markers or poll.now < self._denied_until:
            return self._plain
        markers, key, commands = self.markers, self.bin.key, self._plain.copy()
        self._searched = (LEFT, RIGHT) if self._tail is None else (self._tail,)
        if not (markers[LEFT].whole and markers[RIGHT].whole):
            self._searched = ()
        for end in self._searched:
            rank = -1 if end else 1
            commands.append(
                ("LPOS", key, markers[end].value, "RANK", rank, "COUNT", 2, "MAXLEN", self._depth)
            )
        return commands

    def _compare(self, replies: list[Any], poll: Poll) -> list[Command]:
        length, left, right, *found = replies
        if not (isinstance(left, bytes) and isinstance(right, bytes)):
            # It was emptied between the commands, or they are denied.
            return self._finish_by_length(poll)
        old, seconds, change = self.markers, self._seconds(poll), length - self._read_length
        if old is None:
            markers = EndMarker.of(left, poll), EndMarker.of(right, poll)
        else:
            markers = old[LEFT].follow(left, poll), old[RIGHT].follow(right, poll)
        if length > 1 and left == right:
            self._repeats_until = poll.now + DOUBT
        delta = Delta.at_least(seconds, change)
        if old and seconds:
            counted = self._count_or_search(old, markers, found, poll)
            if not isinstance(counted, Delta):
                return counted
            delta = counted
        if poll.now < self._repeats_until:
            delta = self._among_equal_bodies(delta, old, markers, seconds, change)
            if change < 0:
                # An element at an end may be another message with the same body.
                markers = EndMarker.of(left, poll), EndMarker.of(right, poll)
        else:
            delta = self._allow_for_other_ends(delta, poll.now)
        self.markers, self.ends = markers, [(left, None), (right, None)]
        self._depth = min(self._deepest(markers), max(LEAST_DEPTH, 4 * delta.arrived))
        return self._finish(poll, delta)

    def _count_or_search(
        self,
        old: tuple[EndMarker, EndMarker],
        markers: tuple[EndMarker, EndMarker],
        found: list[Any],
        poll: Poll,
    ) -> Delta | list[Command]:
        """Returns what came and went, or the commands of a search that is needed to tell."""
        seconds, change = self._seconds(poll), self.length - self._read_length
        stayed = markers[LEFT] is old[LEFT], markers[RIGHT] is old[RIGHT]
        if not found:
            if not change and all(stayed):
                return Delta(seconds)
            search = self._search(poll)
            if self._searched:
                return search
        distances = self._distances(found, stayed, poll.now)
        too_shallow = not distances or (len(distances) == 1 and change >= self._depth)
        if too_shallow and (further := self._search_further(old, poll)):
            return further
        return self._count_from(distances, stayed, seconds, change, poll.now)

    def _among_equal_bodies(
        self,
        delta: Delta,
        old: tuple[EndMarker, EndMarker] | None,
        markers: tuple[EndMarker, EndMarker],
        seconds: float,
        change: int,
    ) -> Delta:
        """Reduces a delta to a lower bound, since a search may have found another message with that body."""
        delta = Delta.at_least(seconds, change, delta.left if len(self._searched) == 1 else 0)
        heads = {End.LEFT: (LEFT,), End.RIGHT: (RIGHT,), None: (LEFT, RIGHT)}[self.bin.head]
        if old and all(markers[end] is not old[end] for end in heads):
            return delta._replace(taken=True)
        return delta

    def _distances(self, found: list[Any], stayed: tuple[bool, bool], now: float) -> dict[int, int]:
        """Returns how far each remembered element that is still there now stands from its end."""
        distances = {end: 0 for end in (LEFT, RIGHT) if stayed[end]}
        for end, positions in zip(self._searched, found, strict=True):
            if not isinstance(positions, list):
                self._denied_until, self._searched = now + DOUBT, ()
            elif positions:
                distances[end] = max(0, self.length - 1 - positions[0]) if end else positions[0]
                if len(positions) > 1:
                    self._repeats_until = now + DOUBT
        return distances

    def _search_further(self, old: tuple[EndMarker, EndMarker], poll: Poll) -> list[Command] | None:
        deepest = self._deepest(old)
        covered = self._tail is None and self._depth >= min(self.length, deepest)
        if covered or not self._searched:
            return None
        self._tail, self._depth = None, deepest
        return self._search(poll)

    def _count_from(
        self, distances: dict[int, int], stayed: tuple[bool, bool], seconds: float, change: int, now: float
    ) -> Delta:
        turned_over, self._turned_over = self._turned_over, not distances
        if not distances:
            return self._with_both_ends_gone(turned_over, seconds, change)
        both_found = len(distances) == 2
        swapped = both_found and self._read_length > 1 and sum(distances.values()) >= self.length - 1
        if both_found and not swapped:
            return self._with_both_ends_found(distances, seconds, change, now)
        tail = min(distances, key=distances.__getitem__)
        # If the two ends have changed places, the old head was taken and pushed again.
        if swapped and distances[tail] > self.length // 4:
            return Delta.at_least(seconds, change, 1, repeated=True)
        arrived, head = distances[tail], _NAMES[1 - tail]
        if (left := arrived - change) > 0:
            self._tail = tail
            push, taken = _NAMES[tail] if arrived else None, self.bin.head in (None, head)
            return Delta(
                seconds, arrived, left, bool(self._searched), push, head, taken=taken, repeated=swapped
            )
        self._tail = None
        if 1 - tail in self._searched and change < self._depth:
            # The head is gone although the list has not shrunk from there, so it is used as a stack.
            self._stack_until = now + DOUBT
            return Delta.at_least(seconds, change, 1, push=head, pop=head, taken=change > 0 and not arrived)
        return Delta.at_least(seconds, change, push=head if change > 0 and stayed[tail] else None)

    def _with_both_ends_gone(self, as_last_time: bool, seconds: float, change: int) -> Delta:
        searched_all = self._searched and self._depth >= self.length
        if searched_all and (as_last_time or self._read_length <= SURELY_TURNED_OVER):
            return Delta.at_least(seconds, change, self._read_length)
        # With no search, elements may only have been pushed on both ends.
        return Delta.at_least(seconds, change, 1 if self._searched else 0, taken=True)

    def _with_both_ends_found(
        self, distances: dict[int, int], seconds: float, change: int, now: float
    ) -> Delta:
        """Nothing was taken from an end, so whatever has left was removed from the middle."""
        pushed, push = [end for end, distance in distances.items() if distance], None
        if len(pushed) == 1:
            self._tail, push = pushed[0], _NAMES[pushed[0]]
        elif pushed:
            self._stack_until = now + DOUBT
        arrived = sum(distances.values())
        left = arrived - change
        inside = left > 0
        if left < 0 or (left == 1 and change >= 0):
            # One more was pushed between the commands, or some were inserted in the middle.
            arrived, left = max(0, change), max(0, -change)
        return Delta(seconds, arrived, left, bool(self._searched), push, inside=inside)

    def _allow_for_other_ends(self, delta: Delta, now: float) -> Delta:
        """Makes the counts bounds after a push at the head, and counts regular removals elsewhere as work."""
        at_head = delta.push and delta.push == self.bin.head and not delta.pop
        if at_head or now < self._stack_until:
            delta = delta._replace(exact=False)
        if delta.left and not delta.taken and (delta.inside or delta.pop != delta.push):
            self._removals = (*self._removals[1 - REGULAR :], now)
            if len(self._removals) == REGULAR and now - self._removals[0] <= REGULAR_WITHIN:
                return delta._replace(taken=True)
        return delta

    def _deepest(self, markers: tuple[EndMarker, EndMarker]) -> int:
        size = max(markers[LEFT].size, markers[RIGHT].size, 1)
        return max(LEAST_DEPTH, min(MOST_DEPTH, MOST_BYTES // size))
