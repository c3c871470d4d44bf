"""Which of a plan's messages would not move, found beforehand by the action's own checks."""

from collections import Counter
from collections.abc import Iterator, Sequence

from queues.broker.client import Client
from queues.browse.selection import Selection
from queues.errors import Conflict, Problem, Unreachable
from queues.model.change import Change, Command, Guard
from queues.model.keys import key_text
from queues.model.message import Entry
from queues.model.queue import Kind
from queues.operations.actions.messages import SelectionAction
from queues.operations.actions.registry import ACTIONS
from queues.operations.manifest import pages_of
from queues.operations.plan import Forecast, Plan

SECONDS = 2.0
"""How long a confirmation may spend on these checks."""


def forecast_of(selection: Selection, plan: Plan) -> Forecast:
    """Runs the guards of the plan's changes as plain reads, and counts those that fail."""
    action = ACTIONS[plan.action]
    if not (isinstance(action, SelectionAction) and action.is_forecast):
        return Forecast()
    if not (plan.refs or _may_refuse(selection, plan)):
        return Forecast()
    reasons: Counter[str] = Counter()
    risks: Counter[str] = Counter()
    members: set[Command] = set()
    deadline, checked, unchecked = selection.client.clock.stopwatch() + SECONDS, 0, 0
    for part, entries in _named(selection, plan) if plan.refs else _selected(selection, plan):
        changes = action.changes(plan, plan.intent(selection.client, plan.bins[part]), entries)
        reasons.update(_obstacles(selection.client.in_database(plan.bins[part].database), changes, members))
        risks.update(change.risk for change in changes if change.risk)
        checked += len(entries)
        if not plan.refs and selection.client.clock.stopwatch() > deadline:
            unchecked = max(0, plan.total - checked)
            break
    missing = plan.total - checked if plan.refs else 0
    gone = reasons.pop(Guard.GONE, 0) + missing
    return Forecast(dict(reasons.most_common()), gone, unchecked, dict(risks))


def check_target_type(client: Client, plan: Plan) -> None:
    if not plan.target or plan.target.bin.kind is Kind.VIEW:
        return
    bin = plan.target.bin
    (found,) = client.each([("TYPE", bin.key)])
    if isinstance(found, bytes) and found.decode() not in ("none", bin.kind.value):
        raise Conflict(f"The key {key_text(bin.key)} holds a {found.decode()}, so it cannot take messages.")


def _may_refuse(selection: Selection, plan: Plan) -> bool:
    """Tells whether any change could be refused. A bare message can always be deleted or pushed to a list."""
    return not selection.layout.bare or bool(plan.target and plan.target.bin.kind is not Kind.LIST)


def _named(selection: Selection, plan: Plan) -> Iterator[tuple[int, Sequence[Entry]]]:
    return ((part, list(found.values())) for part, found in selection.find_all(plan.refs, thorough=True))


def _selected(selection: Selection, plan: Plan) -> Iterator[tuple[int, Sequence[Entry]]]:
    left = plan.total
    for key_range in plan.key_ranges:
        for selected in pages_of(selection, key_range.part, key_range.span, plan.drops_newest):
            if entries := [selected.page.entry(at) for at in selected.picks[:left]]:
                left -= len(entries)
                yield key_range.part, entries


def _obstacles(client: Client, changes: Sequence[Change], members: set[Command]) -> Iterator[str]:
    """The reason for each change that a script would not apply.

    `members` gathers those that the changes so far would have added to a sorted set.
    """
    reads = list({guard.command: None for change in changes for guard in change.guards})
    replies = dict(zip(reads, client.each(reads), strict=True))
    for change in changes:
        failures = (_failure(guard, replies[guard.command], members) for guard in change.guards)
        reason = next((each for each in failures if each is not None), change.refusal)
        if reason is None:
            members.update(("ZSCORE", each[1], each[-1]) for each in change.writes if each[0] == "ZADD")
        else:
            yield reason


def _failure(guard: Guard, reply: object, members: set[Command]) -> str | None:
    if isinstance(reply, Unreachable):
        raise reply
    if isinstance(reply, Problem):
        return f"Redis refused the check {guard.command[0]!s}"
    merges = guard.expect is None and guard.command in members
    return guard.reason if merges or not guard.holds(reply) else None
