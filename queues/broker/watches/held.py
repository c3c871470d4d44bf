"""Since when each element has stood in a processing list."""

from typing import Any

from queues.broker.watches.base import EndsWatch, Look, Tip
from queues.model.change import Command
from queues.model.keys import digest
from queues.model.queue import Bin
from queues.model.sample import Movement

MOST_FOLLOWED = 500
"""From each end, where what is abandoned comes to stand."""
MOST_BYTES = 100_000


class HeldWatch(EndsWatch):
    def __init__(self, bin: Bin) -> None:
        super().__init__(bin, lazy=True)
        self.since: dict[str, float] = {}
        self.moved_at: float | None = None
        self._reach = 1

    def _read(self, look: Look) -> list[Command]:
        key, reach = self.bin.key, self._reach
        more: list[Command] = [("LRANGE", key, -reach, -1)] if self.length > reach or reach == 1 else []
        return [self._count, ("LRANGE", key, 0, reach - 1), *more]

    def _compare(self, replies: list[Any], look: Look) -> list[Command]:
        if not all(isinstance(each, list) and each for each in replies[1:]):
            return self._finish_by_length(look)
        values, before = [value for each in replies[1:] for value in each], self.since
        reach, self._reach = (
            self._reach,
            max(1, min(MOST_FOLLOWED, MOST_BYTES // (max(map(len, values)) or 1))),
        )
        if self.length > reach and (self._reach > reach == 1 or len(replies) == 2):
            # Now that their size is known, more can be read.
            return self._read(look)
        names = list(map(digest, values))
        if self.length < self._read_length and len(before) < min(self._read_length, reach):
            # Some elements were equal, and the one that has left may have been the oldest.
            before = {}
        self.since = {name: before.get(name, look.now) for name in names}
        if self.since != before or self.length != self._read_length:
            self.moved_at = look.now
        old = self.tips or (None, None)
        left, right = (
            tip.follow(value, look) if tip else Tip.of(value, look)
            for tip, value in zip(old, (values[0], values[-1]), strict=True)
        )
        self.tips = left, right
        return self._finish(look, Movement(0))

    def _finish_by_length(self, look: Look) -> list[Command]:
        self.moved_at = look.now if self.since else self.moved_at
        self.since = {}
        return super()._finish_by_length(look)
