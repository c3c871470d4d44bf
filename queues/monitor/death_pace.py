"""Telling a steady trickle of dead letters from the first ones, and a surge from the trickle."""

from dataclasses import replace
from math import log, sqrt
from statistics import fmean

from queues.model.sample import DeathPace, DeathSurge, Flow

KEPT = 61
"""Minutes: an hour, and the one that has begun."""
STEADY_AFTER = 15
"""Minutes after which deaths count as steady, unless qdeck saw them begin. Those take an hour."""
LEAST_QUIET, MISSED = 10, 8
"""A trickle is over once none has died for so many minutes, and for as long as so many usually take."""
TRICKLE_SHARE, TRICKLE_RATE = 0.25, 60
"""A trickle is at most this share of what leaves the queue or, if that is not known, so many a minute."""
WINDOWS = (1, 2, 3, 5, 10)
SURGE_TIMES, LEAST_SURGE, CONVINCING = 2.5, 10, 14
"""A surge has so many times the rate, so many deaths, and this log of a likelihood ratio."""
BACK_TIMES = 1.5
USUAL_AFTER = 86400
"""Seconds after which a surge is the usual rate."""


def follow_pace(
    pace: DeathPace | None, died: int, now: float, flow: Flow | None, watched: bool
) -> DeathPace | None:
    """`watched` says that the queue has been followed for long enough to know that these are the first."""
    if pace is None or not pace.since <= pace.at <= now:
        return DeathPace(now, now, (died,), watched) if died else None
    pace = replace(pace, at=now, minutes=_with_deaths(pace, died, now))
    if _is_over(pace):
        return None
    if pace.surge:
        return _with_surge_followed(pace, pace.surge)
    if surge := _surge(pace):
        return replace(pace, surge=surge, became_usual=False)
    return replace(pace, steady_rate=_steady_rate(pace, flow))


def _with_deaths(pace: DeathPace, died: int, now: float) -> tuple[float, ...]:
    """Spreads the deaths over the minutes since the last look, so that a pause in sampling makes no surge."""
    start, end = (pace.at - pace.since) / 60, (now - pace.since) / 60
    if int(start) == int(end):
        return (*pace.minutes[:-1], pace.minutes[-1] + died)
    minutes = range(max(int(start), int(end) - KEPT), int(end) + 1)
    first, *rest = (round(died * (min(end, at + 1) - max(start, at)) / (end - start), 2) for at in minutes)
    return (*pace.minutes[:-1], pace.minutes[-1] + first, *rest)[-KEPT:]


def _is_over(pace: DeathPace) -> bool:
    quiet = max(LEAST_QUIET, round(MISSED / pace.steady_rate)) + 1 if pace.steady_rate else KEPT
    return not any(pace.minutes[-quiet:])


def _latest(pace: DeathPace, whole_minutes: int) -> tuple[float, float]:
    """Returns the deaths in so many whole minutes and the one that has begun, and how long that is."""
    counts = pace.minutes[-whole_minutes - 1 :]
    return sum(counts), len(counts) - 1 + (pace.at - pace.since) % 60 / 60


def _surge(pace: DeathPace) -> DeathSurge | None:
    best, most = None, float(CONVINCING)
    for window in WINDOWS:
        past, (died, minutes) = pace.minutes[: -window - 1], _latest(pace, window)
        # Deaths that follow a quiet time are new dead letters, and have their own alert.
        if died < LEAST_SURGE or sum(map(bool, past if pace.steady_rate else past[-LEAST_QUIET:])) < 2:
            continue
        before, rate = fmean(past), died / minutes
        if rate < SURGE_TIMES * before:
            continue
        pooled = (sum(past) + died) / (len(past) + minutes)
        ratio = sum(past) * log(before / pooled) + died * log(rate / pooled)
        dispersion = max(1, sum((each - before) ** 2 for each in past) / (len(past) - 1) / before)
        if ratio / dispersion >= most:
            best, most = DeathSurge(pace.at - 60 * minutes, pace.at, before, rate), ratio / dispersion
    return best


def _with_surge_followed(pace: DeathPace, surge: DeathSurge) -> DeathPace:
    died, minutes = _latest(pace, 3)
    if died / minutes <= BACK_TIMES * surge.before and _fell_beyond_chance(pace, surge):
        # A surge that is over must not hide the next one.
        length = min(len(pace.minutes), int((pace.at - surge.since) / 60) + 1)
        usual = (min(each, round(surge.before, 2)) for each in pace.minutes[-length:])
        return replace(pace, surge=None, minutes=(*pace.minutes[:-length], *usual))
    if pace.at - surge.since >= USUAL_AFTER:
        return replace(pace, surge=None, steady_rate=None, became_usual=True)
    last, span = _latest(pace, 1)
    return replace(pace, surge=replace(surge, now=max(last / span, died / minutes, surge.before)))


def _fell_beyond_chance(pace: DeathPace, surge: DeathSurge) -> bool:
    """A slow surge often has a few quiet minutes, so it takes as long as ten of its deaths would."""
    lasted = max(1, min(KEPT - 1, int((pace.at - surge.since) / 60)))
    died, minutes = _latest(pace, lasted)
    later, length = _latest(pace, max(3, round(LEAST_SURGE * minutes / max(1, died))))
    return later / length <= BACK_TIMES * surge.before


def _steady_rate(pace: DeathPace, flow: Flow | None) -> float | None:
    whole = pace.minutes[:-1]
    if len(whole) < (KEPT - 1 if pace.seen_to_begin else STEADY_AFTER):
        return None
    died, minutes = _latest(pace, 2)
    if pace.steady_rate:
        # Twice as much is allowed now, so that a queue near the limit does not alert again and again.
        outgrown = died >= 2 * LEAST_SURGE and not _is_trickle(died / minutes / 2, flow)
        return None if outgrown else fmean(whole) or pace.steady_rate
    third = len(whole) // 3
    first, middle, last = sum(whole[:third]), sum(whole[third:-third]), sum(whole[-third:])
    level = first and middle and last and abs(last - first) <= max(first, last) / 3 + 2 * sqrt(first + last)
    return fmean(whole) if level and _is_trickle(fmean(whole), flow) else None


def _is_trickle(rate: float, flow: Flow | None) -> bool:
    if flow and rate <= TRICKLE_SHARE * flow.outflow:
        return True
    share_is_known = flow and flow.outflow and not flow.lower_bound
    return not share_is_known and rate <= TRICKLE_RATE
