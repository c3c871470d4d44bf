"""Counting the messages of a round that have come back dead, also where a worker has changed them."""

from dataclasses import dataclass, replace
from math import sqrt

from queues.browse.selection import Selection
from queues.operations.arrivals import read_arrivals
from queues.policies.breaker import LONGEST_WINDOW
from queues.policies.policy import HAND_MADE
from queues.policies.state import Outcomes, RunState
from queues.store.attempts import AttemptRecords, Attempts

ENOUGH_TO_TRUST = 3


@dataclass(frozen=True)
class Returns:
    dead: int
    arrived: int
    recognised: list[Attempts]
    strangers: list[str]
    """Arrivals that the policy would take, and that it has not sent under their identities."""
    counted: set[str]
    """Of those, the identities that have attempts of their own."""


def read_returns(
    selection: Selection,
    records: AttemptRecords,
    expected: int | None,
    beyond: int,
    everything: bool,
    now: float,
) -> Returns:
    """With `everything`, an arrival that the filter does not keep is a stranger too."""
    dead = selection.length()
    arrived = 0 if expected is None else max(0, dead - expected)
    arrivals = read_arrivals(selection, arrived, beyond)
    rows = records.of({each.identity for each in arrivals})
    recognised = {name: row for name, row in rows.items() if row.awaited}
    strangers = [
        each.identity
        for each in arrivals
        if each.new and (each.kept or everything) and each.identity not in recognised
    ]
    timely = [row for row in recognised.values() if now - row.at < 2 * LONGEST_WINDOW]
    return Returns(dead, arrived, timely, strangers[: max(0, arrived - len(recognised))], set(rows))


def with_returns(state: RunState, returns: Returns) -> RunState:
    outcomes, names = state.outcomes, [row.identity for row in returns.recognised]
    state = replace(state, dead=returns.dead, allowance=state.allowance.returned(len(names)))
    if not state.breaker.round:
        return replace(state, background=(state.background[0], state.background[1] + returns.arrived))
    failed = {*outcomes.failed_causes, *(outcomes.causes[name] for name in names if name in outcomes.causes)}
    outcomes = replace(
        outcomes,
        recognised=outcomes.recognised + len(names),
        late=outcomes.late + sum(bool(row.passed_at) for row in returns.recognised),
        strangers=outcomes.strangers + len(returns.strangers),
        failed_causes=tuple(sorted(failed)),
    )
    # Bytes can be the same by chance, if the worker changes only some.
    whole_round = outcomes.recognised >= max(ENOUGH_TO_TRUST, outcomes.sent)
    unchanged = state.unchanged or whole_round or any(name.startswith("i") for name in names)
    return replace(state, outcomes=outcomes, unchanged=unchanged)


def unrecognised_returns(state: RunState, layout: str, now: float) -> int:
    """How many strangers to take for the round's own messages. In doubt they count as failures."""
    outcomes = state.outcomes
    missing = max(0, outcomes.sent - outcomes.recognised)
    if layout not in HAND_MADE or state.unchanged:
        return min(missing, outcomes.copies, outcomes.strangers)
    # An id is trusted, unless far more dead letters arrive than did before.
    usual = state.background_rate * (now - outcomes.began_at)
    unusual = outcomes.strangers - int(1.5 * usual + 3 * sqrt(usual))
    return min(missing, max(unusual, min(outcomes.without_id + outcomes.copies, outcomes.strangers)))


def heirs(state: RunState, returns: Returns, now: float) -> tuple[Outcomes, list[Attempts]]:
    """A stranger with no id takes over the attempts of a message with no id that is still missing."""
    outcomes = state.outcomes
    room = 0 if state.unchanged else outcomes.without_id - outcomes.recognised - outcomes.inherited
    names = [name for name in returns.strangers if name.startswith("b") and name not in returns.counted]
    rows = [Attempts(name, outcomes.attempts + 1, at=now, seen_at=now) for name in names[: max(0, room)]]
    return replace(outcomes, inherited=outcomes.inherited + len(rows)), rows
