"""Why a backlog stands or grows, in a sentence that says only what was measured."""

from queues import phrases
from queues.model.sample import Reading


def reason(reading: Reading, now: float, poll: float) -> str | None:
    """None if the backlog is neither stalled nor growing."""
    trend = reading.trend
    if trend and trend.rate and trend.rate > 0:
        return f"Growing {phrases.per_minute(trend.rate)}."
    return None
