"""The usual places where a hand-made message keeps its error."""

from typing import Any

from queues.messages.decoding import Decoded

ERROR_FIELDS = ("error", "error_message", "errorMessage", "last_error", "lastError", "exception", "err")


def error_of(decoded: Decoded) -> str | None:
    if not isinstance(decoded.value, dict):
        return None
    return next((text for name in ERROR_FIELDS if (text := _text(decoded.value.get(name)))), None)


def _text(error: Any) -> str | None:
    if isinstance(error, dict):
        parts = (error.get("type") or error.get("name") or error.get("class"), error.get("message"))
        return ": ".join(part for part in parts if isinstance(part, str))
    return str(error) if isinstance(error, str) else None
