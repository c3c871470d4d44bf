"""A histogram of durations that can be merged, and whose percentiles are within 3% of the true ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import ceil, log

SHORTEST = 0.0001
"""Seconds. A duration up to this one counts as 0."""
GROWTH = 1.06
"""Each bucket ends so many times later than the one before. Its middle is then within 3% of its values."""
_LOG_GROWTH = log(GROWTH)


@dataclass(slots=True)
class Histogram:
    buckets: dict[int, int] = field(default_factory=dict)
    """How many durations each bucket holds, by its number."""
    seconds: float = 0
    """The exact sum of the durations."""

    @property
    def count(self) -> int:
        return sum(self.buckets.values())

    def add(self, seconds: float, times: int = 1) -> None:
        bucket = ceil(log(seconds / SHORTEST) / _LOG_GROWTH) if seconds > SHORTEST else 0
        self.buckets[bucket] = self.buckets.get(bucket, 0) + times
        self.seconds += seconds * times

    def merge(self, other: "Histogram") -> None:
        buckets = self.buckets
        for bucket, count in other.buckets.items():
            buckets[bucket] = buckets.get(bucket, 0) + count
        self.seconds += other.seconds

    def durations(self) -> Iterator[tuple[float, int]]:
        """Yields each bucket's middle with its count, shortest first."""
        for bucket, count in sorted(self.buckets.items()):
            yield (2 * SHORTEST * GROWTH**bucket / (GROWTH + 1) if bucket else 0), count

    def percentile(self, percent: float) -> float | None:
        """Returns the shortest duration that so many percent do not exceed, or None if there are none."""
        left = self.count * percent / 100
        for seconds, count in self.durations():
            if (left := left - count) <= 1e-9:
                return seconds
        return None

    def pack(self) -> list[float]:
        """Returns the sum, and then the counts in order. A negative number skips so many empty buckets."""
        packed, following = [self.seconds], 0
        for bucket, count in sorted(self.buckets.items()):
            packed += (count,) if bucket == following else (following - bucket, count)
            following = bucket + 1
        return packed

    @classmethod
    def unpack(cls, packed: list[int]) -> "Histogram":
        buckets, bucket = {}, 0
        for number in packed[1:]:
            if number < 0:
                bucket -= number
            else:
                buckets[bucket] = number
                bucket += 1
        return cls(buckets, packed[0])
