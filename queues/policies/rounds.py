"""Judging a retry policy's batches by their outcomes. These are pure functions."""

from collections.abc import Mapping
from dataclasses import replace
from math import sqrt
from typing import NamedTuple

from queues.model.outcome import Outcomes
from queues.policies.breaker import RoundCounts
from queues.policies.state import PolicyState, SentBatch

ENOUGH_TO_TRUST = 3
"""So many returns are no accident."""


class Returns(NamedTuple):
    state: PolicyState
    batches: list[SentBatch]
    """Those of which more messages have come back since the last look."""
    failure_time: float | None


def count_returns(state: PolicyState, outcomes: Mapping[str, Outcomes]) -> Returns:
    recent, batches, times, back, late = [], [], [], 0, 0
    for before in state.recent:
        now = outcomes[before.operation_id]
        batch = replace(before, dead=now.dead, maybe_dead=now.maybe_dead)
        recent.append(batch)
        if (more := _back(state, batch) - _back(state, before)) <= 0:
            continue
        batches.append(batch)
        back += more
        if not batch.passed or _back(state, batch) >= min(ENOUGH_TO_TRUST, batch.count):
            late += more if batch.passed else 0
            times += [] if now.failure_time is None else [now.failure_time]
    facts = replace(state.facts, late=state.facts.late + late)
    budget = state.budget.returned(back)
    state = replace(state, recent=tuple(recent), facts=facts, budget=budget)
    return Returns(state, batches, max(times, default=None))


def _back(state: PolicyState, batch: SentBatch) -> int:
    """Counts a batch's failures. After its round, guessed ones count only if they are most of the batch."""
    plausible = not batch.passed or 2 * batch.maybe_dead > batch.count
    return batch.dead + (batch.maybe_dead if plausible and not state.unchanged else 0)


def of_the_round(state: PolicyState) -> list[SentBatch]:
    return [batch for batch in state.recent if batch.round == state.rounds]


def see_round(
    state: PolicyState, outcomes: Mapping[str, Outcomes], hand_made: bool, now: float
) -> tuple[PolicyState, RoundCounts]:
    """Sums up the outcomes of the current round. In doubt, a message counts as failed."""
    batches = of_the_round(state)
    each = [outcomes[batch.operation_id] for batch in batches]
    sent, dead = sum(batch.count for batch in batches), sum(batch.dead for batch in batches)
    # Bytes can be the same by chance, if the worker changes only some messages.
    recognisable = dead >= max(ENOUGH_TO_TRUST, sent) or (dead > 0 and state.facts.has_ids)
    state = replace(state, unchanged=state.unchanged or recognisable)
    back, held = sum(_back(state, batch) for batch in batches), sum(one.held for one in each)
    maybe_held = 0
    if hand_made and not state.unchanged:
        back = min(sent, back + _unusual(state, sum(one.unmatched for one in each), now))
        maybe_held = min(sent - back, sum(one.maybe_held for one in each))
    trimmed = any(one.trimmed or one.cap for one in each)
    seen = RoundCounts(
        sent=sent,
        back=back,
        # A stream's worker may acknowledge an entry before it adds the dead letter.
        finished=0 if hand_made else sum(one.finished for one in each),
        in_line=any(one.waiting for one in each),
        held=held + maybe_held,
        disturbed=trimmed or state.facts.cut_short or state.facts.late >= ENOUGH_TO_TRUST,
        stuck=held > 1,
    )
    return replace(state, facts=replace(state.facts, sent=sent, back=dead, held=held)), seen


def _unusual(state: PolicyState, unmatched: int, now: float) -> int:
    """Counts the unmatched deaths far above the usual rate. Those may be sent messages with new ids."""
    usual = state.death_rate * (now - state.facts.began_at)
    return max(0, unmatched - int(1.5 * usual + 3 * sqrt(usual)))
