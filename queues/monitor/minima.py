"""Telling a real rise or fall from noise.

Both tests use the minima: the lowest level in each slice of time. A queue that fills and drains keeps flat
minima however high its peaks are.
"""

from collections import deque
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from math import sqrt

SLICES = 20
SEGMENTS = 5
LEAST_RISE = 10
LEAST_SHARE = 0.1
"""Each segment must add this much of the whole rise, or one jump amid noise could pass for growth."""
EVEN = 25
"""A rise of so many times its noise is no accident, whatever the traffic."""
BEYOND_CHANCE = 3.2
"""Standard deviations. Random arrivals and departures alone move a backlog by the root of their number."""


class Growth(Enum):
    UNKNOWN = "too few samples"
    NO = "not rising"
    STILL = "rising of late"
    UNCLEAR = "rising in every segment, but by no more than noise or chance could give"
    YES = "a sustained rise"


@dataclass(frozen=True)
class LinearFit:
    slope: float
    spread: float
    """How far the minima lie from the line, as a root mean square."""
    span: float


class Minima:
    """The minima of the last few slices. Adding a sample costs the same however long the slices are."""

    __slots__ = ("_closed", "_line", "_lows", "_open", "width")

    def __init__(self, width: float) -> None:
        self.width = width
        self._closed: deque[tuple[float, float]] = deque(maxlen=SLICES)
        self._open: tuple[float, float] | None = None
        self._line: LinearFit | None = None
        self._lows: list[float] | None = None

    @classmethod
    def for_growth(cls, window: float) -> "Minima":
        """Covers one segment more than the window, to have the level from which a rise began."""
        return cls(window / (SEGMENTS - 1) * SEGMENTS / SLICES)

    def add(self, at: float, level: float) -> None:
        if self._open and at // self.width > self._open[0] // self.width:
            self._closed.append(self._open)
            self._open = self._line = self._lows = None
            while self._closed and self._closed[0][0] // self.width < at // self.width - SLICES:
                self._closed.popleft()
        if self._open is None or level < self._open[1]:
            self._open = (at, level)

    def rate(self) -> float | None:
        """The change in a minute: 0 if it is within the noise, None if there are too few minima."""
        if len(self._closed) < 4:
            return None
        line = self._fit()
        change = abs(line.slope * line.span)
        return line.slope * 60 if change >= 2 and change > 5 * line.spread else 0

    def growth(self, backlog: int, traffic: float | None = None) -> Growth:
        """A sustained rise lifts the minimum of every segment, and stands well clear of the noise.

        `traffic` is the number of messages that come and go in a minute.
        """
        if self._open is None:
            return Growth.UNKNOWN
        minima = self._segment_minima(self._open[0])
        if len(minima) < SEGMENTS:
            return Growth.UNKNOWN
        rise = minima[-1] - minima[0]
        if rise >= LEAST_RISE and all(high - low >= LEAST_SHARE * rise for low, high in pairwise(minima)):
            # A large backlog wanders, so a rise that is small beside it must be very even to count.
            clearance, line = 4 if rise >= backlog / 5 else EVEN, self._fit()
            by_chance = min(BEYOND_CHANCE * sqrt((traffic or 0) * line.span / 60), EVEN * line.spread)
            if self._open[1] >= minima[-1]:
                return Growth.YES if rise >= max(clearance * line.spread, by_chance) else Growth.UNCLEAR
        return Growth.STILL if minima[-1] > minima[-3] and self._open[1] > minima[-2] else Growth.NO

    def even(self) -> bool:
        """Tells whether the minima lie so close to a sloping line that chance cannot explain it."""
        return (
            len(self._closed) >= SLICES // 2
            and abs(self._fit().slope) * self._fit().span >= EVEN * self._fit().spread
        )

    def slope(self) -> float:
        return self._fit().slope * 60 if len(self._closed) > 1 else 0

    def _segment_minima(self, now: float) -> list[float]:
        if self._lows is None:
            first = now // self.width - SLICES
            lows: dict[int, float] = {}
            for at, level in self._closed:
                segment = int(at // self.width - first) * SEGMENTS // SLICES
                lows[segment] = min(level, lows.get(segment, level))
            self._lows = list(lows.values())
        return self._lows

    def _fit(self) -> LinearFit:
        if self._line is None:
            count, (start, base) = len(self._closed), self._closed[0]
            xs, ys = [at - start for at, _ in self._closed], [level - base for _, level in self._closed]
            self._line = LinearFit(0, 0, xs[-1])
            if any(ys):
                x0, y0 = sum(xs) / count, sum(ys) / count
                xx, yy = sum((x - x0) ** 2 for x in xs), sum((y - y0) ** 2 for y in ys)
                xy = sum((x - x0) * (y - y0) for x, y in zip(xs, ys, strict=True))
                self._line = LinearFit(xy / xx, sqrt(max(0, yy - xy * xy / xx) / count), xs[-1])
        return self._line
