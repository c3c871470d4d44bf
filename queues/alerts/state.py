"""Pending, firing, resolved: one alert's state, given a verdict at each sample."""

from dataclasses import dataclass, replace

from queues.alerts.rules import Verdict
from queues.store.alerts import Phase

CLEAR_POLLS = 5
"""An alert resolves after this many polls well under its limit."""
NEAR_SECONDS = 300
"""Or after this long just under it."""


@dataclass(frozen=True)
class AlertState:
    phase: Phase
    since: float
    under_since: float | None = None
    clear_since: float | None = None


def advance(
    state: AlertState | None, verdict: Verdict, now: float, wait: float, poll: float
) -> AlertState | None:
    """None stands for no alert. What is unknown never fires an alert, and never resolves one."""
    if state is None or state.phase is not Phase.FIRING:
        if verdict is not Verdict.BROKEN:
            return None
        since = state.since if state and state.phase is Phase.PENDING else now
        return AlertState(Phase.FIRING if now - since >= wait else Phase.PENDING, since)
    if verdict > Verdict.NEAR:
        return AlertState(Phase.FIRING, state.since)
    under = now if state.under_since is None else state.under_since
    clear = None
    if verdict is Verdict.CLEAR:
        clear = now if state.clear_since is None else state.clear_since
    if now - under >= NEAR_SECONDS or (clear is not None and now - clear >= CLEAR_POLLS * poll):
        return replace(state, phase=Phase.RESOLVED)
    return AlertState(Phase.FIRING, state.since, under, clear)
