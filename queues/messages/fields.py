"""The usual places where a hand-made message keeps its error and its time."""

from datetime import UTC, datetime
from typing import Any

from queues.messages.decoding import Decoded
from queues.model import unix_time

ERROR_FIELDS = ("error", "error_message", "errorMessage", "last_error", "lastError", "exception", "err")
TIME_FIELDS = (
    "enqueued_at",
    "enqueuedAt",
    "queued_at",
    "queuedAt",
    "created_at",
    "createdAt",
    "sent_at",
    "sentAt",
    "timestamp",
    "ts",
    "time",
)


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


def time_of(decoded: Decoded, configured: str | None = None) -> float | None:
    if configured:
        return moment(field(decoded.value, configured), assume_utc=True)
    if not isinstance(decoded.value, dict):
        return None
    return next((found for name in TIME_FIELDS if (found := moment(decoded.value.get(name)))), None)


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


def error_of(decoded: Decoded) -> str | None:
    if not isinstance(decoded.value, dict):
        return None
    return next((text for name in ERROR_FIELDS if (text := _text(decoded.value.get(name)))), None)


def _text(error: Any) -> str | None:
    if isinstance(error, dict):
        parts = (error.get("type") or error.get("name") or error.get("class"), error.get("message"))
        return ": ".join(part for part in parts if isinstance(part, str))
    return str(error) if isinstance(error, str) else None
