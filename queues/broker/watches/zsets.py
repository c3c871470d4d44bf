"""What came to a sorted set and left it."""

from typing import Any

from queues.broker.watches.base import EndMarker, EndsWatch, Poll
from queues.model.change import Command
from queues.model.queue import Bin, End, Scores
from queues.model.sample import Delta

_NAMES = ("min", "max")
LEAST_RANK = 32
SKEW = 2
"""Seconds by which a new member's score may lie in the past: scores get rounded, and clocks differ."""


class _SetWatch(EndsWatch):
    """Reads both ends, with whatever `_more` adds. `_follow_up` may ask for a second round."""

    def __init__(self, bin: Bin, *, lazy: bool = False) -> None:
        super().__init__(bin, lazy=lazy)
        self._first: list[Any] | None = None
        """The replies of the first round, while a second is under way."""

    def _read(self, poll: Poll) -> list[Command]:
        self._first, key = None, self.bin.key
        ends: list[Command] = [("ZRANGE", key, at, at, "WITHSCORES") for at in (0, -1)]
        return [self._count, *ends, *self._more(poll)]

    def _compare(self, replies: list[Any], poll: Poll) -> list[Command]:
        first = self._first or replies
        self.length = first[0]
        if not all(isinstance(each, list) and each for each in first[1:3]):
            return self._finish_by_length(poll)
        old, ends = self.markers, [(member, score.decode()) for member, score in first[1:3]]
        left, right = (
            old[at].follow(member, poll, score) if old else EndMarker.of(member, poll, score)
            for at, (member, score) in enumerate(ends)
        )
        if self._first is None and (more := self._follow_up(old, (left, right))):
            self._first = replies
            return [self._count, *more]
        delta = self._count_from(old, (left, right), first[3:], replies[1:] if self._first else [], poll)
        self.markers, self.ends = (left, right), list(ends)
        return self._finish(poll, delta)

    def _more(self, poll: Poll) -> list[Command]:
        return []

    def _follow_up(
        self, old: tuple[EndMarker, EndMarker] | None, new: tuple[EndMarker, EndMarker]
    ) -> list[Command]:
        return []

    def _count_from(
        self,
        old: tuple[EndMarker, EndMarker] | None,
        new: tuple[EndMarker, EndMarker],
        more: list[Any],
        later: list[Any],
        poll: Poll,
    ) -> Delta:
        return Delta.at_least(self._seconds(poll), self.length - self._read_length)


class EarliestWatch(_SetWatch):
    """Watches a set of which only the lowest score matters."""

    def __init__(self, bin: Bin) -> None:
        super().__init__(bin, lazy=True)


class NewestWatch(EarliestWatch):
    """Counts what is added with the highest scores, so that a set at its cap still shows arrivals."""

    _newest: tuple[str, int] | None = None
    """The highest score at the last poll, and how many members had it."""

    def _follow_up(
        self, old: tuple[EndMarker, EndMarker] | None, new: tuple[EndMarker, EndMarker]
    ) -> list[Command]:
        scores = [new[1].score or "0"]
        if old and self._newest:
            scores += [self._newest[0], f"({self._newest[0]}"]
        return [("ZCOUNT", self.bin.key, score, "+inf") for score in scores]

    def _count_from(
        self,
        old: tuple[EndMarker, EndMarker] | None,
        new: tuple[EndMarker, EndMarker],
        more: list[Any],
        later: list[Any],
        poll: Poll,
    ) -> Delta:
        change, before, self._newest = self.length - self._read_length, self._newest, None
        arrived = 0
        if all(isinstance(count, int) for count in later):
            self._newest = new[1].score or "0", later[0]
            arrived = max(later[1] - before[1], later[2]) if before and later[1:] else 0
        if change >= 0 and old and any(was is not now for was, now in zip(old, new, strict=True)):
            # Where scores are whole seconds, one member can replace another and leave every count the same.
            arrived = max(arrived, 1)
        return Delta.at_least(self._seconds(poll), change, arrived - change)


class _ConsumedWatch(_SetWatch):
    """A set that workers take members from. It asks what became of each member that has left an end."""

    def _follow_up(
        self, old: tuple[EndMarker, EndMarker] | None, new: tuple[EndMarker, EndMarker]
    ) -> list[Command]:
        return [("ZSCORE", self.bin.key, old[end].value) for end in _replaced(old, new) if old]

    def _fates(
        self, old: tuple[EndMarker, EndMarker] | None, new: tuple[EndMarker, EndMarker], scores: list[Any]
    ) -> tuple[list[int], bool]:
        """Returns the ends whose members have gone, and whether one of the members has a new score."""
        fates = list(zip(_replaced(old, new), scores, strict=True))
        rescored = any(
            old and isinstance(score, bytes) and score.decode() != old[end].score for end, score in fates
        )
        return [end for end, score in fates if score is None], rescored


class PriorityWatch(_ConsumedWatch):
    """Follows one member on its way to the head. What overtakes it goes unseen, so the counts are bounds."""

    def __init__(self, bin: Bin) -> None:
        super().__init__(bin)
        self._followed: tuple[bytes, int, int] | None = None
        """A member, the end from which it was counted, and its rank from there."""
        self._head, self._rank, self._left = 0, 0, 0

    def _more(self, poll: Poll) -> list[Command]:
        if self.bin.head:
            self._head = int(self.bin.head is End.RIGHT)
        self._rank = min(max(LEAST_RANK, 3 * self._left), self.length * 3 // 4)
        at = -1 - self._rank if self._head else self._rank
        following: list[Command] = [("ZRANK", self.bin.key, self._followed[0])] if self._followed else []
        return [("ZRANGE", self.bin.key, at, at), *following]

    def _count_from(
        self,
        old: tuple[EndMarker, EndMarker] | None,
        new: tuple[EndMarker, EndMarker],
        more: list[Any],
        later: list[Any],
        poll: Poll,
    ) -> Delta:
        gone, rescored = self._fates(old, new, later)
        left = min(len(gone), self._read_length)
        if old and self._followed and self._followed[1] in gone:
            _, end, rank = self._followed
            if more[1] is None:
                left = rank + 1
            elif isinstance(more[1], int):
                left = max(left, rank - (self.length - 1 - more[1] if end else more[1]))
        member = more[0][0] if isinstance(more[0], list) and more[0] else None
        self._followed = (member, self._head, self._rank) if member and len(member) <= poll.largest else None
        self._left, pop = left, None
        if len(gone) == 1 and self._read_length > 1:
            self._head, pop = gone[0], _NAMES[gone[0]]
        change = self.length - self._read_length
        heads = (self._head,) if self.bin.head else (0, 1)
        taken = change < 0 or any(end in gone for end in heads) or _fate_unknown(old, new, later)
        return Delta.at_least(self._seconds(poll), change, left, pop=pop, rescored=rescored, taken=taken)


class DueWatch(_ConsumedWatch):
    """A set of due times. Its backlog is what is due, so a message arrives when it falls due.

    Nothing new gets a score from the middle of a standing backlog, so what goes missing below it has left.
    """

    def __init__(self, bin: Bin) -> None:
        super().__init__(bin)
        self._unit = 1000 if bin.scores is Scores.MILLISECONDS else 1
        self._checkpoint: tuple[float, int, bool] | None = None
        """A score, how many members it had at or below it, and whether it lay within the backlog."""
        self._next, self._due = (0.0, False), 0

    def _finish_by_length(self, poll: Poll) -> list[Command]:
        gone, self.markers, self._checkpoint, self._due = self._due, None, None, 0
        return self._finish(poll, Delta.at_least(self._seconds(poll), -gone))

    def _more(self, poll: Poll) -> list[Command]:
        earliest = float(self.markers[0].score or 0) / self._unit if self.markers else poll.now
        within = poll.now - earliest > 2 * SKEW
        score = (max(earliest, 0) + poll.now) / 2 if within else poll.now + 2 * self._seconds(poll)
        self._next = score * self._unit, within
        scores = [poll.now * self._unit, self._next[0], *(self._checkpoint[:1] if self._checkpoint else ())]
        return [("ZCOUNT", self.bin.key, "-inf", repr(score)) for score in scores]

    def _count_from(
        self,
        old: tuple[EndMarker, EndMarker] | None,
        new: tuple[EndMarker, EndMarker],
        more: list[Any],
        later: list[Any],
        poll: Poll,
    ) -> Delta:
        if not all(isinstance(count, int) for count in more):
            return Delta(0)
        gone, rescored = self._fates(old, new, later)
        seconds, change, checkpoint = self._seconds(poll), more[0] - self._due, self._checkpoint
        self._due, self._checkpoint = more[0], (self._next[0], more[1], self._next[1])
        left, pop = checkpoint[1] - more[2] if checkpoint else 0, "min" if 0 in gone else None
        if checkpoint and checkpoint[2] and more[2] and left >= max(0, -change):
            return Delta(seconds, left + change, left, pop=pop, rescored=rescored, taken=left > 0)
        # A worker may take a message by giving it a later score.
        left = max(left, bool(old and _later(new[0], old[0])), bool(pop))
        return Delta.at_least(seconds, change, left, pop=pop, rescored=rescored)


def _replaced(old: tuple[EndMarker, EndMarker] | None, new: tuple[EndMarker, EndMarker]) -> list[int]:
    return [end for end in (0, 1) if old and old[end] is not new[end] and old[end].whole]


def _fate_unknown(
    old: tuple[EndMarker, EndMarker] | None, new: tuple[EndMarker, EndMarker], scores: list[Any]
) -> bool:
    """Whether an end has changed, and what became of its member is not known."""
    too_large = any(old and old[end] is not new[end] and not old[end].whole for end in (0, 1))
    return too_large or any(isinstance(score, Exception) for score in scores)


def _later(one: EndMarker, other: EndMarker) -> bool:
    return float(one.score or 0) > float(other.score or 0)
