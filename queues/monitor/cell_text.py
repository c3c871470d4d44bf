"""A queue's rates as the text of a table's cells, the same on a page and in a terminal."""

from dataclasses import dataclass

from queues import phrases
from queues.model.sample import QueueStats


@dataclass(frozen=True)
class FlowText:
    inflow: str
    outflow: str


def unmeasured_flow(stats: QueueStats) -> str | None:
    """Returns the text that replaces in and out for a queue that is empty at every poll and has no rates."""
    trend = stats.trend
    if not (trend and trend.flow and trend.flow.unseen and not trend.backlog):
        return None
    at_work = trend.working and stats.workers != 0 and not (stats.unseen_key or stats.stranded)
    return "keeping up" if at_work else "none seen"


def flow_text(stats: QueueStats) -> FlowText | None:
    flow = stats.trend and stats.trend.flow
    if not flow or flow.unseen:
        return None
    sign = "≥ " if flow.lower_bound else ""
    return FlowText(sign + phrases.per_minute(flow.inflow), sign + phrases.per_minute(flow.outflow))


def time_to_drain(stats: QueueStats) -> str:
    trend = stats.trend
    if trend and not trend.backlog:
        return "empty"
    if not trend or trend.rate is None or stats.backlog_is_lower_bound:
        return "unknown"
    if trend.rate >= 0:
        turns_over = trend.flow and trend.flow.lower_bound and trend.flow.outflow > trend.backlog
        steady = not (trend.rate or trend.stalled)
        return "under a minute" if turns_over and steady else "not draining"
    return f"about {phrases.duration(60 * trend.backlog / -trend.rate)}"
