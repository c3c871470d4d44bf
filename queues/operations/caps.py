"""The length to which an application trims a queue. What is added beyond it pushes messages out unread."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from queues.broker.client import Client
from queues.broker.readers.streams import ConsumerGroup, order, read_groups
from queues.broker.replies import pairs
from queues.model.queue import Kind, Queue, State
from queues.model.sample import Calls, SeenCap
from queues.store import Store

REMEMBERED = 7 * 86400
"""Seconds for which a cap that has been seen still counts. The application may have raised it since."""
_NODE = 100
"""By default `MAXLEN ~` removes entries so many at a time."""
_BLOCKED_WORKERS = 50
"""Redis may count a blocking pop long before its message comes, so a few messages can leave with no pop."""
_LEAST_ROOM = 50
"""The fewest places below a list's cap that are left for the application's own messages."""
_LEAST_CAP = 2 * _LEAST_ROOM
"""A shorter list does not show its cap, since workers may have taken most of what the trim left."""


class StreamInfo(NamedTuple):
    length: int = 0
    first: tuple[int, ...] | None = None
    last: str = "0-0"
    removed: int | None = None
    """How many entries have been trimmed or deleted. Redis counts them from version 7."""
    deleted: tuple[int, ...] = (0, 0)
    """The highest id that XDEL has removed. A trim does not change it."""

    def holds_all_after(self, id: tuple[int, ...]) -> bool:
        return self.removed == 0 or (self.first is not None and self.first <= id and self.deleted <= id)


def stream_info(client: Client, key: bytes) -> StreamInfo:
    (reply,) = client.each([("XINFO", "STREAM", key)])
    if not isinstance(reply, list):
        return StreamInfo()
    info = pairs(reply)
    length, first, added = info[b"length"], info[b"first-entry"], info.get(b"entries-added")
    return StreamInfo(
        length,
        order(first[0]) if first else None,
        info[b"last-generated-id"].decode(),
        None if added is None else added - length,
        order(info.get(b"max-deleted-entry-id", b"0-0")),
    )


def lower_cap(seen: SeenCap | None, length: int | None, now: float) -> SeenCap | None:
    """Returns the lower cap, since a requeue lengthens a queue until the application next trims it."""
    if seen and now - seen.at < REMEMBERED and (length is None or seen.length <= length):
        return seen
    return SeenCap(length, now) if length else None


def shown_cap(client: Client, store: Store, queue: Queue, watch: "CapWatch") -> int | None:
    """The cap that a hand-made queue shows now, or has lately shown to the sampler."""
    sample = store.samples.latest(client.id)
    stats = sample.by_id.get(queue.id) if sample else None
    trend, home = stats.trend if stats else None, queue.bins[queue.home][0]
    if stats and trend and trend.capped and trend.seen_cap:
        return stats.counts.get(State.DONE, stats.backlog) or None
    seen = lower_cap(trend.seen_cap, None, client.clock.now()) if trend else None
    length = _length_if_trimmed(client, home.key) if home.kind is Kind.STREAM else None
    return length or (seen.length if seen and not watch.read_in_batches else None)


def _length_if_trimmed(client: Client, key: bytes) -> int | None:
    info = stream_info(client, key)
    if not info.removed or info.first is None:
        return None
    if info.deleted == (0, 0):
        return info.length
    # Workers that delete what they have done leave only entries that are unread or pending.
    groups = read_groups(client, key)
    if any(_is_overtaken(each, info) for each in groups):
        return info.length
    keeps_done = (
        bool(groups) and info.first <= order(groups[0].delivered) and 2 * groups[0].pending < info.length
    )
    # Redis has one count for deletions and trims. A few deletions alone show no cap.
    return info.length if keeps_done and (info.deleted < info.first or info.removed >= _NODE) else None


def _is_overtaken(group: ConsumerGroup, info: StreamInfo) -> bool:
    """Tells whether trims have dropped entries that the group never got, and left it only unread ones.

    A purge can look the same, so a short stream does not count.
    """
    if group.read is None or info.first is None or info.length < _LEAST_CAP:
        return False
    return info.deleted <= order(group.delivered) < info.first and (info.removed or 0) > group.read


class ListLook(NamedTuple):
    """A list now, with what qdeck has added, removed and trimmed since the last look."""

    length: int
    calls: Calls | None
    added: int
    removed: int
    own_trims: int
    holds_requeued: bool
    """Some requeued message still waits in it."""


@dataclass(frozen=True)
class CapWatch:
    """What the looks at one queue have shown. A list shows its cap only as it is trimmed."""

    cap: SeenCap | None = None
    length: int = 0
    calls: Calls | None = None
    """The server's counts of commands when `length` was read. None if no requeued message was waiting."""
    just_trimmed: bool = False
    read_in_batches: bool = False
    """Workers take from the list by LTRIM, so a trim shows no cap."""

    def after(self, look: ListLook, now: float) -> "CapWatch":
        seen = replace(self, length=look.length, calls=look.calls, just_trimmed=False)
        left = self.length + look.added - look.removed - look.length
        if not _fell_by_trimming(left, self.calls, look.calls, look.own_trims):
            return seen
        if self.read_in_batches or (self.cap and not look.added and self.length <= self.cap.length):
            # The list was trimmed while it was within its cap, so workers must be reading it with LTRIM.
            return replace(seen, cap=None, read_in_batches=True)
        return replace(seen, cap=lower_cap(self.cap, _cap_shown_by(look), now), just_trimmed=look.length > 0)


def _cap_shown_by(look: ListLook) -> int | None:
    """Returns the cap to assume for a list that seems to have been trimmed.

    A trim keeps the newest messages. A short list that has none of those has been emptied instead.
    """
    if look.length >= _LEAST_CAP:
        return look.length
    return _LEAST_CAP if look.length and look.holds_requeued else None


def _fell_by_trimming(left: int, before: Calls | None, after: Calls | None, own_trims: int) -> bool:
    """Whether so many messages left a list while the whole server ran LTRIM, and far fewer pops."""
    if not (before and after and after.trims > before.trims + own_trims):
        return False
    return left - (after.pops - before.pops) > max(_BLOCKED_WORKERS, left / 2)


def room_below(cap: int, kind: Kind) -> int:
    """How many may wait while qdeck adds more. The rest is left to the application's own messages.

    A list gets a wide margin, since the length that was seen may include what qdeck added after the trim.
    """
    half = max(1, cap // 2)
    return min(half, max(_LEAST_ROOM, cap // 20)) if kind is Kind.LIST else half


class PendingCounter:
    """Counts a stream's delivered entries from its oldest pending one on, which a trim takes first."""

    def __init__(self, client: Client, key: bytes) -> None:
        self._client, self._key = client, key
        self._counted: dict[bytes, tuple[bytes, bytes, int]] = {}
        """By group: its oldest pending id, the last id that was counted, and the count."""

    def count(self, most: int) -> int:
        """Counts for the group that is furthest behind, and stops at `most`."""
        groups = [each for each in read_groups(self._client, self._key) if each.pending]
        first = stream_info(self._client, self._key).first if groups else None
        return max((self._of_group(each, first, most) for each in groups if first), default=0)

    def _of_group(self, group: ConsumerGroup, first: tuple[int, ...], most: int) -> int:
        pending = self._client.call("XPENDING", self._key, group.name, "-".join(map(str, first)), "+", 1)
        if not pending:
            return 0
        oldest, last, count = self._counted.get(group.name, (b"", b"", 0))
        if oldest != pending[0][0]:
            oldest, last, count = pending[0][0], pending[0][0], 1
        while count < most and last != group.delivered:
            entries = self._client.call("XRANGE", self._key, b"(" + last, group.delivered, "COUNT", _NODE)
            last, count = entries[-1][0] if entries else group.delivered, count + len(entries)
        self._counted[group.name] = oldest, last, count
        return count
