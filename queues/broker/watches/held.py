"""Since when each element has stood in a processing list.

An element that stands there at two polls may be two messages with equal bodies. So its hold starts afresh
after any write to the list, unless the messages that pass beside it account for the writes.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from math import inf
from typing import Any

from queues.broker.watches.base import BYTES_PER_SECOND, EndMarker, EndsWatch, Poll
from queues.broker.watches.writes import Version
from queues.model.change import Command
from queues.model.keys import digest
from queues.model.queue import Bin, End
from queues.model.sample import Delta

FEW, MOST_FOLLOWED = 4, 500
"""The most elements that are read at each end, where abandoned ones collect. A longer list is sized first."""
MOST_BYTES = 1_000_000


class HeldWatch(EndsWatch):
    def __init__(self, bin: Bin) -> None:
        super().__init__(bin, lazy=True)
        self.since: dict[str, float] = {}
        """For the digest of each element, since when it is surely the same message. Actions go by this."""
        self.first_seen: dict[str, float] = {}
        """Since when it may have been the same. Alerts go by this."""
        self.copies: dict[str, int] = {}
        self.moved_at: float | None = None
        self._reach: int | None = None
        """None while the list is being measured."""
        self._version: Version | None = None
        self._read_version: Version | None = None
        self._of_one_worker = False
        self._twins: set[str] = set()
        """The elements of which an equal one was seen waiting since the last read."""
        self._passed_on: dict[str, set[End]] = {}
        """For each element, the side on which later messages have stood during its hold."""

    @property
    def unchanged(self) -> bool:
        """Whether it is known to hold the same messages as at the last read."""
        return self._version is not None and self._version == self._read_version

    @property
    def _surely_written(self) -> bool:
        now, before = self._version, self._read_version
        return bool(now and before and now != before and now.tracking == before.tracking is not None)

    def tell(self, version: Version | None, waiting: Collection[str], *, of_one_worker: bool) -> None:
        """Notes, before each poll, the list's version and the digests of messages that were waiting."""
        self._version, self._of_one_worker = version, of_one_worker
        self._twins.update(name for name in waiting if name in self.since)
        self._moving = self._surely_written

    def _read(self, poll: Poll) -> list[Command]:
        if self.length <= FEW:
            self._reach = FEW
            return [self._count, ("LRANGE", self.bin.key, 0, FEW - 1)]
        self._reach = None
        return [self._count, ("MEMORY", "USAGE", self.bin.key, "SAMPLES", 2 * MOST_FOLLOWED)]

    def _compare(self, replies: list[Any], poll: Poll) -> list[Command]:
        if self._reach is None:
            size = replies[1] // self.length if isinstance(replies[1], int) else MOST_BYTES // 50
            return self._read_ends(max(1, min(MOST_FOLLOWED, MOST_BYTES // max(size, 1))))
        if not all(isinstance(each, list) and each for each in replies[1:]):
            return self._finish_by_length(poll)
        if self.length > FEW == self._reach and len(replies) == 2:
            return self._read(poll)
        # The two ends overlap in a short list.
        rest = self.length - len(replies[1])
        values = replies[1] + (replies[-1][-rest:] if rest > 0 and len(replies) > 2 else [])
        self._note(list(map(digest, values)), poll.now)
        left, right = (
            self.markers[end].follow(value, poll) if self.markers else EndMarker.of(value, poll)
            for end, value in enumerate((values[0], values[-1]))
        )
        self.markers = left, right
        done = self._finish(poll, Delta(0))
        if rest_for := sum(map(len, values)) // BYTES_PER_SECOND:
            self._rest_until = poll.now + rest_for
        return done

    def _read_ends(self, reach: int) -> list[Command]:
        self._reach, key = reach, self.bin.key
        beyond = min(reach, max(0, self.length - reach) + FEW)
        return [self._count, ("LRANGE", key, 0, reach - 1), ("LRANGE", key, -beyond, -1)]

    def _note(self, names: Sequence[str], now: float) -> None:
        counts = Counter(names)
        # Equal elements cannot be told apart, so their time starts again whenever their number changes.
        stayed = {name for name in self.since if counts[name] == self.copies.get(name, 1)}
        later = _sides_of_later(names, [self.since[name] if name in stayed else now for name in names])
        since, first_seen, passed_on = dict.fromkeys(counts, now), dict.fromkeys(counts, now), {}
        for name in stayed:
            sides, has_twin = self._passed_on.get(name, set()) | later[name], name in self._twins
            # Messages arrive on one side, so one that has had later ones on both sides has come anew.
            if self.unchanged or (len(sides) == 1 and not has_twin):
                since[name], passed_on[name] = self.since[name], sides
            replaced = self._surely_written and not sides and (has_twin or self._of_one_worker)
            if not replaced:
                first_seen[name] = self.first_seen[name]
        if self._surely_written or stayed != self.since.keys() | counts.keys() or self._resized:
            self.moved_at = now
        self.since, self.first_seen, self._passed_on = since, first_seen, passed_on
        self.copies = {name: count for name, count in counts.items() if count > 1}
        self._read_version, self._twins = self._version, set()

    @property
    def _resized(self) -> bool:
        return self.read_at is not None and self.length != self._read_length

    def _finish_by_length(self, poll: Poll) -> list[Command]:
        self.moved_at = poll.now if self.since else self.moved_at
        self.since, self.first_seen, self.copies, self._passed_on = {}, {}, {}, {}
        return super()._finish_by_length(poll)


def _sides_of_later(names: Sequence[str], times: Sequence[float]) -> dict[str, set[End]]:
    """For each element of a list, the sides on which one with a later time stands."""
    sides: dict[str, set[End]] = defaultdict(set)
    elements = list(zip(names, times, strict=True))
    for side, from_there in ((End.LEFT, elements), (End.RIGHT, elements[::-1])):
        latest = -inf
        for name, time in from_there:
            if latest > time:
                sides[name].add(side)
            latest = max(latest, time)
    return sides
