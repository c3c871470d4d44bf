"""When a requeue is to start, as an operator types it."""

from contextlib import suppress

from queues.config.values import parse_duration
from queues.messages.fields import moment
from queues.model.times import DAY, time_today

LATEST_START = 30 * DAY


def read_start(text: str, now: float) -> float:
    lowered = text.strip().lower()
    start = None
    with suppress(ValueError):
        start = now + parse_duration(lowered.removeprefix("in "))
    if today := time_today(lowered, now):
        start = today if today > now else today + DAY
    start = start or moment(text, assume_utc=True)
    if start is None:
        raise ValueError(
            'is not a time; write how long to wait, as "30m", or in UTC, as "14:00" or "2027-01-31 14:00"'
        )
    return start


def parse_start(text: str, now: float) -> float:
    """As `read_start`, for a time at which a requeue can still begin."""
    start = read_start(text, now)
    if start < now:
        raise ValueError("has passed; times with no zone are in UTC")
    if start > now + LATEST_START:
        raise ValueError("should be within 30 days")
    return start
