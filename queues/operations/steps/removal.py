"""The one loop of every operation that takes selected messages out of their key."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol

from queues.broker.progress import Progress
from queues.operations.steps.base import Steps
from queues.operations.steps.remover import Remover


class GeneralPath(Protocol):
    """A way of taking messages that works whatever has happened to the key."""

    def step(self, progress: Progress, room: int) -> Progress:
        """Does one bounded step, which handles at most `room` messages."""

    def prepare(self) -> None:
        """Stores what is selected, for an operation that starts later."""

    def reset(self) -> None:
        """Forgets what it has read."""


class FastPath(ABC):
    """A quicker way of taking messages, which works only while the key is as it expects."""

    @abstractmethod
    def step(self, progress: Progress, room: int) -> Progress | None:
        """Does one bounded step, which handles at most `room` messages. None declines, and takes nothing."""

    def reset(self) -> None:  # noqa: B027
        """Forgets what it has read."""

    def wind_up(self, progress: Progress) -> Progress | None:
        """Does a step of what must be done however the operation ends. None if there is no more."""
        return None


class RemovalSteps(Steps):
    """It paces the operation and knows when it is over. Each step goes to the first path that accepts it."""

    def __init__(self, remover: Remover, general: GeneralPath, fast: Sequence[FastPath] = ()) -> None:
        super().__init__(remover.execution)
        self._general, self._fast = general, fast
        self._remover, self._throttle, self._tracing = remover, remover.throttle, remover.tracing

    def prepare(self) -> None:
        self._general.prepare()

    def reset(self) -> None:
        self._remover.reset()
        self._general.reset()
        for path in self._fast:
            path.reset()

    def next(self, progress: Progress) -> Progress:
        self._tracing.settle(progress)
        left = self.plan.total - progress.handled
        if left <= 0 or progress.at_minimum:
            return self.plan.finished(progress)
        # A message that the confirmation did not count may have become free to move since.
        if (confirmed := self.plan.moving - progress.changed) <= 0:
            return self.plan.finished(self.plan.forecast.with_the_rest(progress, left))
        self._tracing.check(progress)
        room, self.note = min(self._throttle.room(), left, confirmed), self._throttle.note
        after = self._step(progress, room) if room else progress
        self._throttle.spend(after.changed - progress.changed)
        return after

    def wind_up(self, progress: Progress) -> Progress | None:
        self._tracing.settle(progress)
        return next(filter(None, (path.wind_up(progress) for path in self._fast)), None)

    def _step(self, progress: Progress, room: int) -> Progress:
        for path in self._fast:
            if (after := path.step(progress, room)) is not None:
                return after
        return self._general.step(progress, room)
