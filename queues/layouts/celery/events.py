"""Reading what Celery's workers publish. Only JSON and MessagePack are read, so nothing is unpickled."""

import re
from binascii import a2b_base64
from math import isfinite
from typing import Any

import msgpack

from queues.layouts.shared.documents import parsed

MALFORMED, HUGE, UNKNOWN_SERIALIZER = "malformed", "too large", "in an unknown serializer"
OUT_OF_ORDER, SKEWED, TOO_MANY = "out of order", "from a skewed clock", "from too many workers"
LONGEST_NAME = 400

CHANNEL = re.compile(rb"(?P<prefix>.{0,200}?)/(?P<database>\d{1,9})\.celeryev(?:/[\w.]*)?", re.DOTALL)
"""A channel of events. The prefix is the transport's `global_keyprefix`."""


class UnusableEvent(Exception):
    """Its one argument is the reason under which it is counted."""


def payload_of(message: bytes) -> Any:
    """Returns what one of kombu's envelopes holds."""
    try:
        envelope = parsed(message)
        content_type, body = envelope["content-type"], a2b_base64(envelope["body"])
        if content_type == "application/json":
            return parsed(body.decode())
        if content_type == "application/x-msgpack":
            return msgpack.unpackb(body)
    except (ValueError, TypeError, KeyError):
        raise UnusableEvent(MALFORMED) from None
    raise UnusableEvent(UNKNOWN_SERIALIZER)


def name_in(event: dict[str, Any], field: str) -> str:
    """Returns a field that the event is of no use without."""
    value = event.get(field)
    if not isinstance(value, str) or not value:
        raise UnusableEvent(MALFORMED)
    if len(value) > LONGEST_NAME:
        raise UnusableEvent(HUGE)
    return value if value.isascii() else _encodable(value)


def text(value: Any, longest: int = LONGEST_NAME) -> str | None:
    if not isinstance(value, str):
        return None
    return value[:longest] if value.isascii() else _encodable(value[:longest])


def number(value: Any) -> float | None:
    if isinstance(value, float):
        return value if isfinite(value) else None
    return value if isinstance(value, int) and abs(value) < 2**53 else None


def _encodable(value: str) -> str:
    """JSON can hold half of a surrogate pair, which no store takes."""
    return value.encode(errors="replace").decode()
