"""Pending, firing, resolved: one alert's course, given a verdict at each sample."""

from dataclasses import dataclass, replace

from queues.monitor.alerts.rules import Verdict
from queues.store.alerts import Phase

CLEAR_POLLS = 5
"""An alert resolves after this many polls well under its limit."""
NEAR_SECONDS = 300
"""Or after this long just under it."""


@dataclass(frozen=True)
class Course:
    phase: Phase
    since: float
    under_since: float | None = None
    clear_since: float | None = None


def advance(course: Course | None, verdict: Verdict, now: float, wait: float, poll: float) -> Course | None:
    """None is all quiet. What is unknown never fires an alert, and never resolves one."""
    if course is None or course.phase is not Phase.FIRING:
        if verdict is not Verdict.BROKEN:
            return None
        since = course.since if course and course.phase is Phase.PENDING else now
        return Course(Phase.FIRING if now - since >= wait else Phase.PENDING, since)
    if verdict > Verdict.NEAR:
        return Course(Phase.FIRING, course.since)
    under = now if course.under_since is None else course.under_since
    clear = None if verdict is Verdict.NEAR else now if course.clear_since is None else course.clear_since
    if now - under >= NEAR_SECONDS or (clear is not None and now - clear >= CLEAR_POLLS * poll):
        return replace(course, phase=Phase.RESOLVED)
    return Course(Phase.FIRING, course.since, under, clear)
