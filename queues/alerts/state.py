"""Pending, firing, resolved: one alert's state, given a verdict at each sample."""

from dataclasses import dataclass, replace

from queues.alerts.conditions import ConditionState
from queues.store.alerts import AlertPhase

CLEAR_POLLS = 5
"""An alert resolves after this many polls well under its limit."""
NEAR_SECONDS = 300
"""Or after this long just under it."""


@dataclass(frozen=True)
class AlertState:
    phase: AlertPhase
    since: float
    under_since: float | None = None
    clear_since: float | None = None


def advance(
    state: AlertState | None, verdict: ConditionState, now: float, wait: float, poll: float
) -> AlertState | None:
    """None stands for no alert. What is unknown never fires an alert, and never resolves one."""
    if state is None or state.phase is not AlertPhase.FIRING:
        if verdict is not ConditionState.BROKEN:
            return None
        since = state.since if state and state.phase is AlertPhase.PENDING else now
        return AlertState(AlertPhase.FIRING if now - since >= wait else AlertPhase.PENDING, since)
    if verdict > ConditionState.NEAR:
        return AlertState(AlertPhase.FIRING, state.since)
    under = now if state.under_since is None else state.under_since
    clear = None
    if verdict is ConditionState.CLEAR:
        clear = now if state.clear_since is None else state.clear_since
    if now - under >= NEAR_SECONDS or (clear is not None and now - clear >= CLEAR_POLLS * poll):
        return replace(state, phase=AlertPhase.RESOLVED)
    return AlertState(AlertPhase.FIRING, state.since, under, clear)
