"""The usual places where a message keeps its id, kind, error and time."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from queues.model.queue import State
from queues.model.times import unix_time


def _spellings(*names: str) -> tuple[str, ...]:
    """Each name, and then its camel case."""
    camel = (name.split("_")[0] + "".join(map(str.capitalize, name.split("_")[1:])) for name in names)
    return tuple(dict.fromkeys((*names, *camel)))


ID_FIELDS = _spellings("job_id", "message_id", "task_id", "jid", "uuid", "id")
KIND_FIELDS = _spellings("job_name", "display_name", "actor_name", "wrapped", "class", "task", "type", "kind")
ERROR_FIELDS = _spellings(
    "error",
    "error_message",
    "last_error",
    "failed_reason",
    "failure_reason",
    "exception",
    "err",
    "traceback",
    "stack_trace",
    "stacktrace",
)
TIME_FIELDS = _spellings("enqueued_at", "queued_at", "created_at", "sent_at", "timestamp", "ts", "time")
DUE_FIELDS = ("due_at", "eta")
DEATH_FIELDS = _spellings("failed_at", "died_at", "dead_at")
WRAPPERS = ("meta", "metadata", "headers", "options")
"""Objects inside a message that are looked in too."""


def field(value: Any, path: str) -> Any:
    """The value at a dotted path, such as customer.id or args.0."""
    if isinstance(value, dict) and path in value:
        return value[path]
    for name in path.split("."):
        if isinstance(value, list) and name.isdecimal() and len(name) < 9 and int(name) < len(value):
            value = value[int(name)]
        elif isinstance(value, dict):
            value = value.get(name)
        else:
            return None
    return value


def _usual(value: Any, names: tuple[str, ...]) -> Iterable[Any]:
    if isinstance(value, dict):
        for place in (value, *(value[name] for name in WRAPPERS if isinstance(value.get(name), dict))):
            yield from (place[name] for name in names if name in place)


def text_of(value: Any, names: tuple[str, ...], configured: str | None = None) -> str | None:
    found = [field(value, configured)] if configured else _usual(value, names)
    return next((str(each) for each in found if each and isinstance(each, str)), None)


def error_of(value: Any, configured: str | None = None) -> str | None:
    found = [field(value, configured)] if configured else _usual(value, ERROR_FIELDS)
    text = next((text for each in found if (text := _error_text(each))), None)
    kind = text and not configured and (value.get("error_class") or value.get("error_type"))
    return f"{kind}: {text}" if isinstance(kind, str) else text


def _error_text(error: Any) -> str | None:
    if isinstance(error, list):
        return _error_text(error[-1]) if error else None
    if isinstance(error, dict):
        kind = next((error[name] for name in ("type", "name", "class", "code") if error.get(name)), None)
        parts = (kind, error.get("message") or error.get("msg") or error.get("stack"))
        return ": ".join(part for part in parts if isinstance(part, str))
    return str(error) if isinstance(error, str) else None


def time_of(value: Any, configured: str | None = None, state: State = State.WAITING) -> float | None:
    names = {State.DEAD: DEATH_FIELDS, State.DELAYED: DUE_FIELDS}.get(state, ())
    special = next(filter(None, map(moment, _usual(value, names))), None)
    if configured:
        return special or moment(field(value, configured), assume_utc=True)
    return special or next(filter(None, map(moment, _usual(value, TIME_FIELDS))), None)


def moment(value: Any, *, assume_utc: bool = False) -> float | None:
    """Unix time from a number or an ISO date. A date with no zone could be hours out, so it is skipped."""
    if not isinstance(value, str) or len(value) > 40:
        return None
    try:
        return unix_time(float(value))
    except ValueError:
        pass
    try:
        date = datetime.fromisoformat(value)
    except ValueError:
        return None
    return (
        unix_time(date.replace(tzinfo=date.tzinfo or UTC).timestamp()) if date.tzinfo or assume_utc else None
    )
