"""Following each queue that breaks a rule. An alert stands for one breach, or for those of a family."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from queues.alerts.cases import Case
from queues.alerts.conditions import ConditionState
from queues.alerts.rulebook import Rulebook
from queues.alerts.rules import BUILT_IN, GROWING, Rule
from queues.alerts.state import AlertState, advance
from queues.model.queue import KeyUse
from queues.model.sample import FiringAlert, QueueStats, Sample
from queues.store.alerts import Alert, AlertPhase

RECOVERING = "recovering from: "
UNWATCHED = "it is no longer watched as a queue"


@dataclass(slots=True)
class Breach:
    rule: Rule | None
    """None for one from the store whose rule is no more."""
    state: AlertState
    text: str
    fired_at: float | None = None
    alert_id: str = ""
    told: bool = False
    """Its alert was announced while this one was part of it, and not muted."""
    presumed: bool = False
    """Its family's alert fires, and it is not known for which members."""

    @property
    def firing(self) -> bool:
        return self.state.phase is AlertPhase.FIRING


Breaches = dict[str, dict[str, Breach]]
"""By queue id, then by rule key."""


@dataclass(frozen=True, slots=True)
class OpenBreach:
    """A breach in this sample."""

    case: Case
    breach: Breach
    origins: list[str]
    """The ids of the alerts under which it fired in the last sample."""

    @property
    def concern(self) -> FiringAlert:
        breach = self.breach
        text = RECOVERING + breach.text if self.case.verdict <= ConditionState.NEAR else breach.text
        rule, stats = self.case.rule, self.case.stats
        since, affected = breach.fired_at or breach.state.since, rule.affected(stats) if stats else 0
        return FiringAlert(text, since, rule.about_backlog, rule.told_by_reason, affected)


@dataclass
class BreachChanges:
    """What one sample has done to the breaches."""

    standing: dict[str, list[OpenBreach]] = field(default_factory=dict)
    """By queue id."""
    recovered: set[str] = field(default_factory=set)
    """The ids of alerts of which a breach has ended."""
    uncovered: dict[str, str] = field(default_factory=dict)
    """For each alert with a breach that no rule covers any more, why that is."""


def follow(before: Breaches, cases: dict[str, list[Case]], sample: Sample, poll: float) -> BreachChanges:
    outcome = BreachChanges()
    for id in dict.fromkeys((*cases, *before)):
        mine = cases.get(id, [])
        earlier: dict[str, list[Breach]] = {case.rule.key: [] for case in mine}
        for key, breach in before.get(id, {}).items():
            if key in earlier:
                earlier[key].insert(0, breach)
            elif breach.firing and (heir := _heir(breach, mine)):
                earlier[heir.key].append(breach)
            elif breach.firing:
                outcome.uncovered[breach.alert_id] = _why_uncovered(breach.rule, sample.by_id.get(id))
        for case in mine:
            if standing := _advance(case, earlier[case.rule.key], outcome, sample.at, poll):
                outcome.standing.setdefault(id, []).append(standing)
    return outcome


def restore(
    alert: Alert, rules: Rulebook, sample: Sample, last: Sample | None
) -> Iterator[tuple[str, Breach]]:
    """The breaches behind an alert that another worker opened, each with its queue's id."""
    concerns = {}
    if last and alert.status == AlertPhase.FIRING:
        ids = _members(alert, last)
        concerns = {id: each for id in ids if (each := last.concerns.get(id, {}).get(alert.rule_id))}
    for id in concerns or _members(alert, sample):
        concern = concerns.get(id)
        breach = Breach(
            rules.get(alert.rule_id),
            AlertState(AlertPhase(alert.status), alert.since),
            concern.text.removeprefix(RECOVERING) if concern else alert.summary,
            concern.since if concern else alert.fired_at,
            alert.id,
            told=alert.announced_at is not None,
            presumed=bool(alert.family and not concern),
        )
        yield id, breach


def _members(alert: Alert, sample: Sample) -> list[str]:
    if alert.family is None:
        return [alert.queue_id]
    return [each.id for each in sample.readings if each.family == alert.family]


def _advance(
    case: Case, earlier: list[Breach], outcome: BreachChanges, now: float, poll: float
) -> OpenBreach | None:
    firing = [each for each in earlier if each.firing]
    last = next(iter(firing or earlier), None)
    origins = [each.alert_id for each in firing]
    state = advance(last.state if last else None, case.verdict, now, case.rule.wait, poll)
    presumed = bool(last and last.presumed and case.verdict < ConditionState.HOLDING)
    if (
        state is None
        or state.phase is AlertPhase.RESOLVED
        or (presumed and case.verdict <= ConditionState.NEAR)
    ):
        outcome.recovered.update(origins)
        return None
    breach = Breach(case.rule, state, case.text or (last.text if last else ""), presumed=presumed)
    if breach.firing:
        breach.fired_at = firing[0].fired_at if firing else now
        breach.told = any(each.told for each in firing)
    return OpenBreach(case, breach, origins)


def _heir(breach: Breach, cases: list[Case]) -> Rule | None:
    """A rule that watches for the same trouble, and finds it."""
    topics = breach.rule.topics if breach.rule else frozenset()
    return next(
        (c.rule for c in cases if c.rule.topics & topics and c.verdict >= ConditionState.HOLDING), None
    )


def _why_uncovered(rule: Rule | None, stats: QueueStats | None) -> str:
    if stats is None:
        return UNWATCHED
    if rule and rule.rests_while_paused and stats.paused:
        return "the queue was paused"
    if stats.use is KeyUse.UNSURE and rule in BUILT_IN and rule is not GROWING:
        return "the key is not known to be a queue"
    return "its rule was changed, turned off or deleted"
