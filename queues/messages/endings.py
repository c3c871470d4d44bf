"""When a finished job ended and how long it ran, by its own record."""

from typing import Any, NamedTuple

from queues.messages.decode import decode
from queues.messages.fields import moment
from queues.model.message import Message
from queues.model.queue import State

_ENDS = ("finished_at", "ended_at", "completed_at")


class JobEnding(NamedTuple):
    at: float | None = None
    run_seconds: float | None = None


def ending_of(message: Message) -> JobEnding:
    """Both parts are unknown for a message that is not done."""
    job = decode(message.body).value if message.ref.state is State.DONE else None
    if not isinstance(job, dict):
        return JobEnding()
    started, ended = _time(job, "started_at"), _time(job, *_ENDS)
    return JobEnding(ended, round(ended - started, 6) if started and ended and ended >= started else None)


def _time(job: dict[str, Any], *names: str) -> float | None:
    return next(filter(None, (moment(job.get(name)) for name in names)), None)
