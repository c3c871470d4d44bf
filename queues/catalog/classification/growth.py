"""Whether a sorted set that grows is a backlog. It is, unless members are seen to be rescored or trimmed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

from queues.broker.client import Client
from queues.catalog.classification import hints
from queues.catalog.classification.appearance import CLOCK_SKEW, KeySnapshot, SetEnds
from queues.model.clock import Clock
from queues.model.times import unix_time_in_any_unit

LEAST_GROWTH = 10
"""As many members as the alert on growth needs."""
FOLLOWED, FOLLOWED_IN_A_CROWD = 250, 25
"""This many of the highest members are checked for new scores, as recent visitors return most often."""
RESCORED_FOR = 600
"""Seconds for which a new score explains growth, since most new scores of a large set go unseen."""
SHORT_WINDOW = 600
"""A rate limiter with a window up to this many seconds is trimmed before it could have grown for long."""
LAG = 0.2
"""The share by which a trimmed set's oldest time may lag behind its newest. A slow worker lags by more."""
WIDENED_FOR = 600
"""Seconds for which a set is no window once its times span more than ever. Workers may be just too slow."""
LONGEST_MEMBER = 200


@dataclass(slots=True)
class SetGrowth:
    """What is known of one set since its growth was last explained."""

    start: KeySnapshot
    followed: dict[bytes, float] = field(default_factory=dict)
    """Some members with their scores, once it has grown."""
    followed_length: int = 0
    """The set's length when they were noted."""
    rescored_at: float = -inf
    widest: float | None = None
    """The most seconds that have lain between its oldest time and its newest."""
    widened_at: float = -inf
    """Its newest time when that span was first reached."""

    def has_grown(self, snapshot: KeySnapshot) -> bool:
        return snapshot.length >= self.start.length + LEAST_GROWTH

    def restart(self, snapshot: KeySnapshot) -> None:
        self.start, self.followed, self.followed_length = snapshot, {}, 0

    def is_explained(self, key: bytes, snapshot: KeySnapshot, clock: Clock) -> bool:
        """Whether the set was rescored lately, is a window, or has shrunk, so that it is no backlog."""
        return (
            clock.monotonic() - self.rescored_at < RESCORED_FOR
            or self.is_a_window(key, snapshot, clock.now())
            or snapshot.length < self.start.length
        )

    def is_a_window(self, key: bytes, snapshot: KeySnapshot, now: float) -> bool:
        """Whether it keeps only the members of a fixed span of time."""
        widens = self._widens(snapshot)
        return (self._trimmed(snapshot) and not widens) or _fills_its_window(key, snapshot, now)

    def _widens(self, snapshot: KeySnapshot) -> bool:
        if not (snapshot.ends and snapshot.ends.past):
            return False
        oldest, newest = _times(snapshot.ends)
        if self.widest is None:
            self.widest = newest - oldest
        elif newest - oldest > self.widest + CLOCK_SKEW:
            self.widest, self.widened_at = newest - oldest, newest
        return newest - self.widened_at < WIDENED_FOR

    def _trimmed(self, snapshot: KeySnapshot) -> bool:
        """Whether its oldest time has moved on as fast as its newest."""
        before, now = self.start.ends, snapshot.ends
        if not (before and now and now.past and now.low > before.low):
            return False
        return now.low - before.low >= (1 - LAG) * (now.high - before.high)


def _fills_its_window(key: bytes, snapshot: KeySnapshot, now: float) -> bool:
    """A rate limiter has nothing to trim until its oldest member is as old as the key's time to live."""
    ends = snapshot.ends
    if not (ends and ends.lives_for):
        return False
    if ends.lives_for > SHORT_WINDOW and not hints.RATE_LIMITER.search(key):
        return False
    oldest, newest = _times(ends)
    window = ends.lives_for + now - newest
    return newest - oldest <= window + CLOCK_SKEW


def _times(ends: SetEnds) -> tuple[float, float]:
    return unix_time_in_any_unit(ends.low) or 0, unix_time_in_any_unit(ends.high) or 0


def follow(
    client: Client, growths: Mapping[bytes, SetGrowth], snapshots: Mapping[bytes, KeySnapshot], most: int
) -> None:
    """Notes the members to check at the next pass."""
    replies = client.each([("ZRANGE", key, -most, -1, "WITHSCORES") for key in growths])
    for (key, growth), flat in zip(growths.items(), replies, strict=True):
        growth.followed_length = snapshots[key].length
        pairs = zip(flat[::2], flat[1::2], strict=True) if isinstance(flat, list) else ()
        growth.followed = {member: float(score) for member, score in pairs if len(member) <= LONGEST_MEMBER}


def rescored(client: Client, scores: Mapping[bytes, Mapping[bytes, float]]) -> set[bytes]:
    """Returns the sets in which one of the given members no longer has its given score."""
    asked = {key: inventory for key, inventory in scores.items() if inventory}
    replies = client.each([("ZMSCORE", key, *inventory) for key, inventory in asked.items()])
    return {
        key
        for (key, inventory), reply in zip(asked.items(), replies, strict=True)
        if isinstance(reply, list) and _any_new(list(inventory.values()), reply, client.clock.now())
    }


def _any_new(before: Sequence[float], after: Sequence[bytes | None], now: float) -> bool:
    """A time in the future does not count: that is how a worker postpones or reserves a job."""
    latest = now + CLOCK_SKEW
    return any(
        score is not None and float(score) != old and (unix_time_in_any_unit(float(score)) or 0) <= latest
        for old, score in zip(before, after, strict=True)
    )
