"""Since when each element has stood in a processing list."""

from collections import Counter
from typing import Any

from queues.broker.watches.base import BYTES_PER_SECOND, EndsWatch, Look, Tip
from queues.model.change import Command
from queues.model.keys import digest
from queues.model.queue import Bin
from queues.model.sample import Movement

FEW, MOST_FOLLOWED = 4, 500
"""From each end, where what is abandoned comes to stand. A list of more than a few is measured first."""
MOST_BYTES = 1_000_000


class HeldWatch(EndsWatch):
    def __init__(self, bin: Bin) -> None:
        super().__init__(bin, lazy=True)
        self.since: dict[str, float] = {}
        self.copies: dict[str, int] = {}
        self.moved_at: float | None = None
        self._reach: int | None = None
        """None while the list is being measured."""

    def _read(self, look: Look) -> list[Command]:
        if self.length <= FEW:
            self._reach = FEW
            return [self._count, ("LRANGE", self.bin.key, 0, FEW - 1)]
        self._reach = None
        return [self._count, ("MEMORY", "USAGE", self.bin.key, "SAMPLES", 2 * MOST_FOLLOWED)]

    def _compare(self, replies: list[Any], look: Look) -> list[Command]:
        if self._reach is None:
            size = replies[1] // self.length if isinstance(replies[1], int) else MOST_BYTES // 50
            return self._read_ends(max(1, min(MOST_FOLLOWED, MOST_BYTES // max(size, 1))))
        if not all(isinstance(each, list) and each for each in replies[1:]):
            return self._finish_by_length(look)
        if self.length > FEW == self._reach and len(replies) == 2:
            return self._read(look)
        # The two ends overlap in a short list.
        rest = self.length - len(replies[1])
        values = replies[1] + (replies[-1][-rest:] if rest > 0 and len(replies) > 2 else [])
        self._note(Counter(map(digest, values)), look.now)
        left, right = (
            self.tips[end].follow(value, look) if self.tips else Tip.of(value, look)
            for end, value in enumerate((values[0], values[-1]))
        )
        self.tips = left, right
        done = self._finish(look, Movement(0))
        if rest_for := sum(map(len, values)) // BYTES_PER_SECOND:
            self._rest_until = look.now + rest_for
        return done

    def _read_ends(self, reach: int) -> list[Command]:
        self._reach, key = reach, self.bin.key
        beyond = min(reach, max(0, self.length - reach) + FEW)
        return [self._count, ("LRANGE", key, 0, reach - 1), ("LRANGE", key, -beyond, -1)]

    def _note(self, counts: Counter[str], now: float) -> None:
        """Equal elements cannot be told apart, so their time starts again whenever their number changes."""
        since = {
            name: self.since.get(name, now) if count == self.copies.get(name, 1) else now
            for name, count in counts.items()
        }
        if since != self.since or self.length != self._read_length:
            self.moved_at = now
        self.since, self.copies = since, {name: count for name, count in counts.items() if count > 1}

    def _finish_by_length(self, look: Look) -> list[Command]:
        self.moved_at = look.now if self.since else self.moved_at
        self.since, self.copies = {}, {}
        return super()._finish_by_length(look)
