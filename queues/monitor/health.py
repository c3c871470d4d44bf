"""The one function that says how a queue is doing. Pages, API, commands and notices all use it."""

from collections.abc import Iterator

from queues import phrases
from queues.model.health import Health, Rank
from queues.model.queue import KeyUse, State
from queues.model.sample import Reading, Sample, Trend
from queues.monitor.reasons import reason
from queues.monitor.stalls import is_stalled

HELD_WARNING, OVERDUE_WARNING = 600, 300

_UNSURE = Health(Rank.UNSURE, "Not known to be a queue")
_HEALTHY = Health(Rank.OK, "Healthy")


def health(reading: Reading, sample: Sample, poll: float) -> Health:
    if sample.error:
        return Health(Rank.UNKNOWN, "Unknown")
    why, trend = reason(reading, sample.at, poll), reading.trend
    if concerns := sample.concerns.get(reading.id):
        told = [each.text for each in concerns.values() if not (why and each.told_by_reason)]
        return Health(Rank.FIRING, _sentences(why, reading.error, *told))
    if reading.error:
        return Health(Rank.UNKNOWN, reading.error)
    warnings = list(_warnings(reading, trend)) if reading.use is KeyUse.QUEUE else []
    if trend and (loss := trend.loss):
        at = phrases.clock(loss.at, sample.at)
        warnings.append(
            f"Redis restarted or failed over at {at}, and {loss.before:,} waiting became {loss.after:,}"
        )
    if why:
        return Health(Rank.BACKING_UP, _sentences(why, *warnings))
    if reading.paused:
        return Health(Rank.NEEDS_ATTENTION, "Paused")
    if warnings:
        return Health(Rank.NEEDS_ATTENTION, _sentences(*warnings))
    if dead := reading.counts.get(State.DEAD):
        return Health(Rank.OLD_DEAD_LETTERS, phrases.counted(dead, State.DEAD))
    if reading.use is not KeyUse.QUEUE:
        return _UNSURE
    return _calm(reading, trend, poll)


def _warnings(reading: Reading, trend: Trend | None) -> Iterator[str]:
    if trend and trend.capped:
        yield f"It stays at {trend.backlog:,} while it is trimmed, so messages may be dropped unread"
    if trend and (trend.held or 0) >= HELD_WARNING:
        yield f"A message has been held for {phrases.duration(trend.held or 0)}"
    if trend and (trend.overdue_for or 0) >= OVERDUE_WARNING and not reading.paused:
        yield f"A delayed message is {phrases.duration(trend.overdue_for or 0)} overdue"
    if parked := reading.counts.get(State.PARKED):
        yield phrases.counted(parked, State.PARKED)
    if reading.contradiction:
        yield reading.contradiction


def _calm(reading: Reading, trend: Trend | None, poll: float) -> Health:
    if reading.backlog is None:
        if reading.counts.keys() == {State.DEAD}:
            return Health(Rank.OK, "Nothing dead")
        return Health(Rank.UNKNOWN, "Backlog unknown" if reading.counts else "Counting")
    if trend is None or (trend.backlog and trend.rate is None):
        return Health(Rank.UNKNOWN, "Measuring")
    if reading.backlog_is_lower_bound:
        return Health(Rank.UNKNOWN, f"At least {trend.backlog:,} wait; Redis does not say how many")
    if trend.backlog and trend.rate and trend.rate < 0 and not is_stalled(trend.stalled, 0, poll):
        return Health(Rank.OK, _capitalised(phrases.outlook(trend) or ""))
    return _HEALTHY


def _sentences(*texts: str | None) -> str:
    return " ".join(_capitalised(text).removesuffix(".") + "." for text in texts if text)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
