"""What the sources of runs have in common that poll a framework's records."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from queues.broker.client import Client
from queues.broker.replies import info_fields
from queues.errors import Problem, Refused, Unreachable, WrongType
from queues.layouts.runs import RunContext, RunSource
from queues.model.queue import Queue
from queues.model.run import RunBatch, RunCoverage

IDLE_REST = 10
"""Seconds between looks while nothing runs."""
IDLE_AFTER = 60
"""Seconds after the last run from which a source is idle."""
LONG_REST = 30
"""Seconds between an idle source's looks that cost a command for each queue."""
LONGEST_ABSENCE = 60
"""Seconds. What a counter gains over a longer time belongs to no one minute, so it is a gap."""
MALFORMED, TOO_LARGE, WRONG_TYPE = "malformed", "too large", "in a key of another type"
_LAST_READ = "(last read)"
"""A cursor that is stored while reads fail, since the recorder's own time of its last turn goes on."""
_CLOCK_MARGIN = 5
_EARLY = 0.5
"""Seconds by which a look may come early, so that one timer inside another misses no turn."""


@dataclass(slots=True)
class LookTimer:
    """When to look for runs: at every turn while there have been some of late, and otherwise seldom."""

    looked_at: float = -inf
    busy_at: float = -inf

    def is_idle(self, ticks: float) -> bool:
        return ticks - self.busy_at >= IDLE_AFTER

    def is_due(self, ticks: float) -> bool:
        return not self.is_idle(ticks) or ticks - self.looked_at >= IDLE_REST - _EARLY

    def note_look(self, ticks: float, *, is_busy: bool = False) -> None:
        self.looked_at = ticks
        if is_busy:
            self.busy_at = ticks


class PolledSource(RunSource):
    """Its cursors are JSON, and move only with a batch that it returns. It looks less often while idle."""

    def __init__(self, context: RunContext) -> None:
        self.client = context.client
        self._cursors = dict(context.cursors)
        last_read = self._cursors.pop(_LAST_READ, None)
        self.looked_at = context.through if last_read is None else float(last_read)
        """When the records were last read."""
        self._has_failed = last_read is not None
        self._queue_ids: list[str] = []
        self._timer = LookTimer()

    @abstractmethod
    def fill(self, batch: RunBatch, queues: Sequence[Queue], now: float) -> None:
        """Adds what is new since the cursors to a batch."""

    def forget(self) -> None:
        """Drops whatever it remembers beyond the cursors, since a batch was lost."""

    def read(self, queues: Sequence[Queue], now: float) -> RunBatch:
        batch, ids, ticks = RunBatch(), [queue.id for queue in queues], self.client.clock.monotonic()
        if not self._timer.is_due(ticks) and ids == self._queue_ids:
            return batch
        self._queue_ids = ids
        self._timer.note_look(ticks)
        try:
            self.fill(batch, queues, now)
        except Problem as problem:
            self.forget()
            if not isinstance(problem, Refused | Unreachable):
                raise
            return self._after_a_failure(problem, ids)
        for name, body in batch.cursors.items():
            if body is None:
                self._cursors.pop(name, None)
            else:
                self._cursors[name] = body
        self._timer.note_look(ticks, is_busy=bool(batch.cursors or batch.more))
        if self._has_failed:
            batch.cursors[_LAST_READ] = None
        self.looked_at, self._has_failed = now, False
        return batch

    def _after_a_failure(self, problem: Problem, queue_ids: list[str]) -> RunBatch:
        batch, self._has_failed = RunBatch(cursors={_LAST_READ: str(self.looked_at or 0)}), True
        if isinstance(problem, Refused):
            batch.coverage = dict.fromkeys(queue_ids, unreadable(problem))
        return batch

    def cursor(self, name: str) -> Any:
        return json.loads(self._cursors.get(name, "null"))

    def cursor_names(self, start: str) -> list[str]:
        return [name for name in self._cursors if name.startswith(start)]

    def move(self, batch: RunBatch, name: str, value: Any) -> None:
        """Sets a cursor, or with None deletes it."""
        body = None if value is None else json.dumps(value, separators=(",", ":"))
        if body != self._cursors.get(name):
            batch.cursors[name] = body

    def absent_since(self, now: float) -> float | None:
        """Returns when the records were last read, if that is too long ago for a counter."""
        last = self.looked_at or 0
        return last if now - last > LONGEST_ABSENCE else None


def unreadable(problem: Problem) -> RunCoverage:
    return RunCoverage(counts=False, note=f"Its runs cannot be read. {problem}")


def redis_time(client: Client, key: bytes) -> float:
    """Returns the time on a key's server, which its stream ids follow, or failing that a little earlier."""
    (info,) = client.beside(key, [("INFO", "server")])
    microseconds = info_fields(info).get("server_time_usec", "") if isinstance(info, bytes) else ""
    return int(microseconds) / 1e6 if microseconds.isdigit() else client.clock.now() - _CLOCK_MARGIN


def whole_number(reply: Any) -> int | None:
    """Reads a counter. One that does not exist is 0, and anything but a count is None."""
    if reply is None:
        return 0
    return int(reply) if isinstance(reply, bytes) and reply.isdigit() and len(reply) <= 15 else None


def text_of(value: bytes | None) -> str:
    return (value or b"").decode(errors="backslashreplace")


def allowed(replies: list[Any]) -> list[Any]:
    """Raises a pipeline's first error, unless it is only that a key has another type."""
    for reply in replies:
        if isinstance(reply, Problem) and not isinstance(reply, WrongType):
            raise reply
    return replies
