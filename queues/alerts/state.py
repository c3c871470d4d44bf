"""How an alert goes from pending to firing to resolved, given its rule's result at each sample."""

from dataclasses import dataclass, replace

from queues.alerts.conditions import ConditionState
from queues.store.alerts import AlertPhase

CLEAR_POLLS = 5
"""An alert resolves after this many polls well under its limit."""
NEAR_SECONDS = 300
"""An alert that stays just under its limit resolves after so many seconds."""


@dataclass(frozen=True)
class AlertState:
    phase: AlertPhase
    since: float
    under_since: float | None = None
    clear_since: float | None = None


def advance(
    state: AlertState | None, result: ConditionState, now: float, wait: float, poll: float
) -> AlertState | None:
    """None stands for no alert. What is unknown never fires an alert, and never resolves one."""
    if state is None or state.phase is not AlertPhase.FIRING:
        if result is not ConditionState.BROKEN:
            return None
        since = state.since if state and state.phase is AlertPhase.PENDING else now
        return AlertState(AlertPhase.FIRING if now - since >= wait else AlertPhase.PENDING, since)
    if result > ConditionState.NEAR:
        return AlertState(AlertPhase.FIRING, state.since)
    under = now if state.under_since is None else state.under_since
    clear = None
    if result is ConditionState.CLEAR:
        clear = now if state.clear_since is None else state.clear_since
    if now - under >= NEAR_SECONDS or (clear is not None and now - clear >= CLEAR_POLLS * poll):
        return replace(state, phase=AlertPhase.RESOLVED)
    return AlertState(AlertPhase.FIRING, state.since, under, clear)
