"""Counts, durations and trends in words, the same on a page, in a notice and in a terminal."""

import time
from datetime import UTC, datetime

from queues.model.queue import State
from queues.model.run import NO_TYPE, OTHER_TYPES
from queues.model.sample import Flow, Trend

NOW_TAKES = " now takes "


def counted(count: int, state: str, layout: str = "") -> str:
    if (layout, state) == ("stream", State.DONE):
        return f"{count:,} {'entry' if count == 1 else 'entries'}"
    noun = "dead letter" if state == State.DEAD else f"{state} message"
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    for size, least, unit in ((86400, 2, "days"), (3600, 2, "h"), (60, 1, "min")):
        if seconds >= size * least:
            return f"{round(seconds / size)} {unit}"
    return f"{round(seconds)} s"


def run_time(seconds: float) -> str:
    """Gives a duration that may be far under a second to two digits, such as "45 ms" or "0.8 s"."""
    if seconds >= 119.5:
        return duration(seconds)
    if seconds < 0.0001:
        return "0 ms"
    value, unit = (seconds * 1000, "ms") if seconds < 0.0995 else (seconds, "s")
    return f"{value:.0f} {unit}" if value >= 9.95 else f"{value:.2g} {unit}"


def share(part: float) -> str:
    """Gives a share in percent. Only nothing is 0%, and only the whole is 100%."""
    if 0 < part < 0.001:
        return "under 0.1%"
    if 0.995 <= part < 1:
        return "over 99%"
    return f"{part:.0%}" if part >= 0.0995 else f"{part * 100:.2g}%"


def job_type(name: str) -> str:
    """Names a type as the subject of a sentence. The marks keep its first letter from being capitalised."""
    unnamed = {NO_TYPE: "a job", OTHER_TYPES: "a job of the types beyond the limit"}
    return unnamed.get(name) or "`{}`".format(name.replace("`", "'"))


def slower(subject: str, before: float, now: float) -> str:
    return f"{subject}{NOW_TAKES}{run_time(now)}, was {run_time(before)}"


def steady_deaths(rate: float) -> str:
    return f"it fails steadily, at about {per_minute(rate)}"


def setting(seconds: float) -> str:
    """A duration that somebody has typed, which is not to be rounded."""
    size, unit = next(
        (each for each in ((86400, "days"), (3600, "h"), (60, "min")) if seconds % each[0] == 0), (1, "s")
    )
    return "1 day" if seconds == 86400 else f"{seconds / size:g} {unit}"


def utc(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"


def relative(ahead: float) -> str:
    if abs(ahead) < 2:
        return "just now"
    return f"in {duration(ahead)}" if ahead > 0 else f"{duration(-ahead)} ago"


def per_minute(rate: float) -> str:
    return f"{abs(rate):,.0f}/min" if abs(rate) >= 9.5 else f"{abs(rate):.2g}/min"


def flow(flow: Flow) -> str:
    if flow.unseen:
        return "no traffic seen between polls"
    least = "at least " * flow.lower_bound
    return f"in {least}{per_minute(flow.inflow)}, out {least}{per_minute(flow.outflow)}"


def clock(at: float, now: float) -> str:
    """In the zone of qdeck's host. The day is given once the time alone could be today's."""
    return time.strftime("%H:%M %Z" if now - at < 20 * 3600 else "%H:%M %Z on %Y-%m-%d", time.localtime(at))


def change(trend: Trend) -> str:
    """The net change of the backlog."""
    if trend.rate is None:
        return "too few samples for a trend"
    if not trend.rate:
        return "steady"
    if trend.rate < 0 and not trend.backlog:
        return "drained"
    return f"{'growing' if trend.rate > 0 else 'shrinking'} {per_minute(trend.rate)}"


def outlook(trend: Trend) -> str | None:
    if not trend.backlog or trend.rate is None:
        return None
    if trend.rate < 0:
        return f"drains in about {duration(60 * trend.backlog / -trend.rate)}"
    return "not draining"


def age(trend: Trend) -> str | None:
    if trend.oldest is None:
        return None
    return duration(trend.oldest) if trend.oldest_exact else f"at least {duration(trend.oldest)}"
