"""The one function that says how a queue is doing. Pages, API, commands and notices all use it."""

from collections.abc import Iterator
from typing import NamedTuple

from queues import phrases
from queues.layouts import layout_of
from queues.messages.render import one_line
from queues.model.health import Health, Rank
from queues.model.queue import KeyUse, State
from queues.model.sample import FiringAlert, Loss, LossCause, QueueStats, Sample, StuckParents, Trend
from queues.monitor.flow import RECENT, SLICE
from queues.monitor.reasons import reason, stranded_words
from queues.monitor.stalls import is_stalled

HELD_WARNING = 600
OVERDUE_WARNING = 90
"""Seconds. A scheduler that runs each minute is not this late."""
OVERDUE_POLLS = 2
"""A delayed message may be so many polls late in the normal course of being moved to the queue."""
WANDERING = 0.15
"""Random traffic often leaves this share of a minute's arrivals waiting. If that lasts, it is a rise."""
MINUTES_AHEAD = 10
"""A growing backlog is ranked by the size that it will have by then."""
MOST_ON_TYPES = 3
"""An outage may break every job type of a queue, and the sentence tells only so many of their alerts."""

_UNSURE = Health(Rank.UNSURE, "Not known to be a queue")
_HEALTHY = Health(Rank.OK, "Healthy")
_LOSSES = {
    LossCause.RESTART: "Redis restarted or failed over at {} and lost messages",
    LossCause.FLUSH: "Redis was flushed at {} and lost messages",
    LossCause.EVICTION: "Redis evicted keys at {}, and may have lost messages",
}


class _Warning(NamedTuple):
    text: str
    affected: int = 0


def health(stats: QueueStats, sample: Sample, poll: float) -> Health:
    if sample.error:
        return Health(Rank.UNKNOWN, "Unknown")
    why = reason(stats, sample.at, poll)
    warnings = [_lost(stats.loss, sample.at)] if stats.loss else []
    if stats.stuck_parents:
        warnings.append(_stuck(stats.stuck_parents))
    if alerts := sample.firing_alerts.get(stats.id):
        return _firing(stats, list(alerts.values()), why, warnings)
    if stats.error:
        return Health(Rank.UNKNOWN, stats.error)
    if stats.use is KeyUse.QUEUE:
        warnings += [*_of_workers(stats, sample.at, poll), *_of_messages(stats, poll)]
    if troubled := _troubled(stats, why, warnings):
        return troubled
    if unseen := never_seen(stats):
        return Health(Rank.UNKNOWN if stats.use is KeyUse.QUEUE else Rank.UNSURE, unseen)
    if stats.use is not KeyUse.QUEUE:
        return _UNSURE
    return _without_warnings(stats, sample.at, poll)


def _firing(stats: QueueStats, alerts: list[FiringAlert], why: str | None, others: list[_Warning]) -> Health:
    untold = [each for each in alerts if not (why and _is_told(each, why))]
    on_types = [each.text for each in untold if each.type_id is not None]
    texts = [each.text for each in untold if each.type_id is None] + on_types[:MOST_ON_TYPES]
    if more := len(on_types[MOST_ON_TYPES:]):
        texts.append(f"Job types have {more:,} more alert{'s' * (more > 1)}")
    paused = "Paused" if stats.paused else None
    summary = sentences(why or paused, stats.error, *texts, *(each.text for each in others))
    affected = [each.affected for each in alerts] + [each.affected for each in others]
    return Health(Rank.FIRING, summary, max(_coming_backlog(stats.trend) if why else 0, *affected))


def _is_told(alert: FiringAlert, why: str) -> bool:
    """A slow type's alert and the reason measure over different times, so one of the two is enough."""
    name, takes, _ = alert.text.partition(phrases.NOW_TAKES)
    return alert.told_by_reason or bool(takes and name + takes in why)


def _troubled(stats: QueueStats, why: str | None, warnings: list[_Warning]) -> Health | None:
    """Returns the health of a queue that backs up, is paused, or has warnings or dead letters."""
    texts, affected = [each.text for each in warnings], max((each.affected for each in warnings), default=0)
    if why:
        return Health(Rank.BACKING_UP, sentences(why, *texts), max(_coming_backlog(stats.trend), affected))
    if stats.paused:
        summary = sentences("Paused", *texts) if texts else "Paused"
        return Health(Rank.NEEDS_ATTENTION, summary, max(stats.backlog or 0, affected))
    dead, unseen = stats.counts.get(State.DEAD, 0), never_seen(stats)
    letters = phrases.counted(dead, State.DEAD) if dead else None
    if warnings:
        return Health(Rank.NEEDS_ATTENTION, sentences(*texts, letters, unseen), affected)
    if letters:
        return Health(Rank.OLD_DEAD_LETTERS, sentences(letters, unseen) if unseen else letters, dead)
    return None


def never_seen(stats: QueueStats) -> str | None:
    """Returns a warning if a queue is empty and its key has never existed, as with a misspelt name."""
    if stats.unseen_key is None or stats.backlog:
        return None
    return f"The key {one_line(stats.unseen_key, 120)} has never been seen"


def _coming_backlog(trend: Trend | None) -> int:
    return trend.backlog + round(MINUTES_AHEAD * max(0, trend.rate or 0)) if trend else 0


def _lost(loss: Loss, now: float) -> _Warning:
    falls = ", ".join(
        f"{before:,} {state} became {after:,}" for state, (before, after) in loss.counts.items()
    )
    return _Warning(f"{_LOSSES[loss.cause].format(phrases.clock(loss.at, now))}: {falls}", loss.messages)


def _of_workers(stats: QueueStats, now: float, poll: float) -> Iterator[_Warning]:
    if stats.stranded:
        yield _Warning(stranded_words(stats.stranded), stats.stranded)
    elif stats.gone:
        yield _Warning("1 worker is gone" if stats.gone == 1 else f"{stats.gone:,} workers are gone")
    trend = stats.trend
    unrecorded = trend and trend.unrecorded_at and now - trend.unrecorded_at <= RECENT * SLICE * poll
    told_by_reason = trend and trend.backlog and is_stalled(trend.stalled, trend.usual_pause, poll)
    if stats.workers == 0 and not (unrecorded or stats.paused or told_by_reason):
        waiting, active = stats.backlog or 0, stats.counts.get(State.ACTIVE, 0)
        yield _Warning("No worker is up", waiting + active)


def _of_messages(stats: QueueStats, poll: float) -> Iterator[_Warning]:
    trend = stats.trend
    if trend and trend.capped and layout_of(stats).has_groups:
        yield _Warning("Entries are trimmed or deleted before they are read", trend.backlog)
    elif trend and trend.capped and not is_stalled(trend.stalled, trend.usual_pause, poll):
        text = f"It stays at {trend.backlog:,} while it is trimmed, so messages may be dropped unread"
        yield _Warning(text, trend.backlog)
    if trend and (trend.held or 0) >= HELD_WARNING:
        yield _Warning(f"A message has been held for {phrases.duration(trend.held or 0)}", stats.stuck)
    if trend and (trend.overdue_for or 0) >= OVERDUE_WARNING and not stats.paused:
        yield _Warning(_overdue(trend), stats.overdue or 1)
    if (pace := stats.deaths and stats.deaths.pace) and pace.steady_rate and not pace.surge:
        yield _Warning(phrases.steady_deaths(pace.steady_rate))
    if parked := stats.counts.get(State.PARKED):
        yield _Warning(phrases.counted(parked, State.PARKED))
    if stats.contradiction:
        yield _Warning(stats.contradiction)


def _stuck(parents: StuckParents) -> _Warning:
    least, count = "At least " * parents.is_lower_bound, parents.count
    text = f"{least}{count:,} parent{'s' * (count > 1)} can never run, as a child has failed or is gone"
    return _Warning(f"{text}; see the end of Waiting", count)


def _overdue(trend: Trend) -> str:
    return f"A delayed message is {phrases.duration(trend.overdue_for or 0)} overdue"


def _without_warnings(stats: QueueStats, now: float, poll: float) -> Health:
    """A queue that has no warning is healthy only if work is seen to get done."""
    trend = stats.trend
    if stats.backlog is None:
        if stats.counts.keys() == {State.DEAD}:
            return _neutral("Nothing dead")
        return Health(Rank.UNKNOWN, "Backlog unknown" if stats.counts else "Counting")
    if trend is None or (trend.backlog and trend.rate is None):
        return Health(Rank.UNKNOWN, "Measuring")
    if stats.backlog_is_lower_bound:
        return Health(Rank.UNKNOWN, f"At least {trend.backlog:,} wait; Redis does not say how many")
    if stats.workers == 0:
        return Health(Rank.UNKNOWN, "Messages are taken, but no worker is on record")
    return _working(trend, poll) if trend.working else _not_working(stats, trend, now, poll)


def _not_working(stats: QueueStats, trend: Trend, now: float, poll: float) -> Health:
    active = stats.counts.get(State.ACTIVE)
    if active and trend.left_at and now - trend.left_at <= RECENT * SLICE * poll:
        return _neutral(f"{active:,} active; none was seen to finish of late")
    if trend.backlog:
        return Health(Rank.UNKNOWN, f"{trend.backlog:,} waiting; none was seen to leave of late")
    return _neutral(_overdue(trend) if _is_late(trend, poll) else _idle(stats))


def _is_late(trend: Trend, poll: float) -> bool:
    return (trend.overdue_for or 0) > OVERDUE_POLLS * poll


def _working(trend: Trend, poll: float) -> Health:
    if _is_late(trend, poll):
        return _neutral(_overdue(trend))
    rate = (trend.rate or 0) if trend.backlog else 0
    if rate > WANDERING * (trend.flow.inflow if trend.flow else 0):
        return _neutral(_capitalised(phrases.change(trend)))
    if rate < 0:
        return Health(Rank.OK, _capitalised(phrases.outlook(trend) or ""))
    return _HEALTHY


def _idle(stats: QueueStats) -> str:
    """Describes a queue that has no backlog, and in which no work has been seen recently."""
    counts = stats.counts
    others = [f"{counts[state]:,} {state}" for state in (State.ACTIVE, State.DELAYED) if counts.get(state)]
    if blocked := counts.get(State.WAITING):
        others.insert(0, f"{blocked:,} waiting for other jobs")
    return f"Nothing to take; {', '.join(others)}" if others else "Empty"


def _neutral(summary: str) -> Health:
    return Health(Rank.OK, summary, neutral=True)


def sentences(*texts: str | None) -> str:
    return " ".join(_capitalised(text) + "." * (text[-1] not in ".?") for text in texts if text)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
