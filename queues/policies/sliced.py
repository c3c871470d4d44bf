"""A long read that is done in slices of time, so that one policy does not hold up the others."""

from collections.abc import Generator
from typing import Generic, TypeVar

from queues.model.clock import Clock

T = TypeVar("T")
SLICE = 0.2
"""The seconds that one slice lasts."""


class SlicedRead(Generic[T]):
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._pages: Generator[None, None, T] | None = None
        self.took = 0.0
        """The seconds that the latest read has taken so far."""

    @property
    def under_way(self) -> bool:
        return self._pages is not None

    def begin(self, pages: Generator[None, None, T]) -> None:
        """`pages` yields after each page, and returns what it has read."""
        self._pages, self.took = pages, 0

    def abandon(self) -> None:
        self._pages = None

    def read_on(self) -> T | None:
        """Reads for one slice, and returns the result once there is one. A read that raises is abandoned."""
        began, pages, self._pages = self._clock.stopwatch(), self._pages, None
        assert pages
        try:
            while self._clock.stopwatch() - began < SLICE:
                next(pages)
        except StopIteration as end:
            result: T = end.value
            return result
        finally:
            self.took += self._clock.stopwatch() - began
        self._pages = pages
        return None
