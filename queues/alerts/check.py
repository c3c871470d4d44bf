"""The rules, judged once, for cron and Nagios."""

from dataclasses import dataclass, field

from queues.alerts.cases import SERVER, Case, Evaluator
from queues.alerts.conditions import ConditionState
from queues.alerts.engine import judging_recorder
from queues.alerts.preview import verdicts
from queues.alerts.rulebook import Rulebook
from queues.alerts.wording import Trouble, Wording
from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.model.sample import FiringAlert, Sample
from queues.monitor.health import never_seen
from queues.monitor.history import History
from queues.store import Store


@dataclass
class Checked:
    queues: int = 0
    broken: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)


def check_server(
    checked: Checked, catalog: Catalog, store: Store, client: Client, sample: Sample, alone: bool
) -> None:
    """`alone` says that no dashboard is sampling. Then the sample is kept, so that runs build a history."""
    settings, last = catalog.settings, store.samples.whole(client.id)
    recorder = judging_recorder(settings, store, client)
    sample = recorder.follow(sample)
    if alone:
        recorder.keep(sample)
    if sample.error:
        checked.unknown.append(sample.error)
        return
    checked.queues += len(sample.readings)
    checked.unknown += [f"{each.name}: {each.error}" for each in sample.readings if each.error]
    rules = Rulebook(settings, store.alerts.rules())
    # A misspelt key would pass every rule for ever.
    judged = [each for each in sample.readings if each.configured and rules.rules_for(each)]
    unseen = ((each.name, never_seen(each)) for each in judged if not each.error)
    checked.unknown += [f"{name}: {text}, so no rule can judge it" for name, text in unseen if text]
    own = {rule.key for rule in rules.own}
    firing = last.concerns if last and not alone else {}
    groups: dict[tuple[str, str, str], list[Trouble]] = {}
    for id, cases in Evaluator(settings, last).cases(sample, rules, recorder.tracker, sample.by_id).items():
        stats = sample.by_id.get(id)
        concerns = {key: each for key, each in firing.get(id, {}).items() if id != SERVER}
        for case in cases:
            key = case.rule.key
            if case.verdict is ConditionState.BROKEN and _lasted(case, recorder.history, client, sample.at):
                concerns[key] = FiringAlert(case.text, sample.at, case.rule.about_backlog)
            elif _is_over(case):
                concerns.pop(key, None)
            elif case.verdict is ConditionState.UNKNOWN and key in own and key not in concerns:
                checked.unknown += _doubts(case)
        name = (stats.family or stats.name) if stats else f"server {client.name}"
        subject = stats.family if stats and stats.family else id
        for key, concern in concerns.items():
            groups.setdefault((name, subject, key), []).append((stats, concern))
    wording = Wording(settings, sample)
    for (name, _, key), troubles in groups.items():
        checked.broken.append(f"{name}: {wording.summary(rules.get(key), troubles)}")


def _lasted(case: Case, history: History, client: Client, now: float) -> bool:
    """Whether stored history shows no break in the rule's `for`."""
    rule = case.rule
    if not rule.wait or case.stats is None:
        return True
    past = history.past(client.id, case.stats.id, rule.wait + (rule.window or 0) * 1.3, now)
    return all(verdict > ConditionState.NEAR for at, verdict in verdicts(rule, past) if at >= now - rule.wait)


def _is_over(case: Case) -> bool:
    """A dashboard judges growth on every sample, and so knows better than stored history."""
    by_history = case.rule.window and case.stats and case.stats.backlog
    return case.verdict <= ConditionState.NEAR and not by_history


def _doubts(case: Case) -> list[str]:
    stats = case.stats
    if stats is None or stats.error:
        return []
    cause = "too little history" if case.rule.window else "too little is known"
    if stats.backlog_is_lower_bound:
        cause = f"only a lower bound of {stats.backlog:,} waiting, too little"
    return [f"{stats.name}: {cause} to judge {case.rule.terms}"]
