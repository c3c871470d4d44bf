"""Evaluating the rules once, for cron and Nagios."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from queues.alerts.conditions import ConditionState
from queues.alerts.engine import judging_recorder
from queues.alerts.evaluator import SERVER, Evaluation, Evaluator
from queues.alerts.preview import replay
from queues.alerts.rulebook import Rulebook
from queues.alerts.schedule_evaluator import WatchedSchedule, add_schedules
from queues.alerts.type_evaluator import TypeEvaluator
from queues.alerts.wording import Trouble, Wording
from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.model.queue import KeyUse
from queues.model.sample import FiringAlert, QueueStats, Sample
from queues.monitor.health import never_seen
from queues.monitor.history import History
from queues.monitor.schedules.service import read_now
from queues.store import Store


@dataclass
class CheckResult:
    queues: int = 0
    only_unsure: bool = True
    """No key is known to be a queue, and none has a rule of the user's."""
    broken: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    samples: dict[str, Sample] = field(default_factory=dict, repr=False, compare=False)
    """By server name."""


def check_server(
    report: CheckResult, catalog: Catalog, store: Store, client: Client, sample: Sample, alone: bool
) -> None:
    """`alone` says that no dashboard is sampling. Then the sample is kept, so that runs build a history."""
    settings, last = catalog.settings, store.samples.whole(client.id)
    recorder = judging_recorder(settings, store, client)
    sample = recorder.follow(sample)
    report.samples[client.name] = sample
    if alone:
        recorder.keep(sample)
    if sample.error:
        report.unknown.append(sample.error)
        return
    report.queues += len(sample.queue_stats)
    rules = Rulebook(settings, store.alerts.rules())
    report.only_unsure &= all(_is_unsure(each, rules) for each in sample.queue_stats)
    report.unknown += _uncounted(sample, rules)
    evaluations = Evaluator(settings, last).evaluate(
        sample, rules, recorder.tracker, dict.fromkeys(sample.by_id, ())
    )
    lasted = partial(_lasted, history=recorder.history, client=client, now=sample.at)
    on_dashboard = last.firing_alerts if last and not alone else {}
    TypeEvaluator().add_to(evaluations, sample, rules, recorder.tracker, on_dashboard)
    if alone:
        schedules = read_now(catalog, store, client, sample).schedules
        watched = [WatchedSchedule(replace(each, confirmed=True), is_fresh=True) for each in schedules]
        add_schedules(evaluations, watched, sample, rules, {})
    if recorder.runs.through is None:
        report.unknown += _without_runs(sample, rules, client.name)
    firing = {}
    for id, its_own in evaluations.items():
        firing[id] = _firing(its_own, {} if id == SERVER else on_dashboard.get(id, {}), lasted, sample.at)
        undecided = [each for each in its_own if each.result is ConditionState.UNKNOWN]
        for each in undecided:
            if each.rule in rules.own and each.rule.key not in firing[id]:
                report.unknown += _doubts(each)
    report.broken += _summaries(firing, sample, rules, Wording(settings, sample), client.name)


def _is_unsure(stats: QueueStats, rules: Rulebook) -> bool:
    has_a_rule = any(rule in rules.own for rule in rules.rules_for(stats))
    return stats.use is KeyUse.UNSURE and not (stats.acts_as_queue or has_a_rule)


def _uncounted(sample: Sample, rules: Rulebook) -> list[str]:
    """Names the queues that cannot be counted, and those whose key may be misspelt and would always pass."""
    lines = [f"{each.name}: {each.error}" for each in sample.queue_stats if each.error]
    for stats in sample.queue_stats:
        if stats.configured and not stats.error and rules.rules_for(stats) and (text := never_seen(stats)):
            lines.append(f"{stats.name}: {text}, so no rule can judge it")
    return lines


def _without_runs(sample: Sample, rules: Rulebook, server: str) -> list[str]:
    return [
        f"server {server}: no runs are being recorded, which takes a dashboard, to judge {rule.terms}"
        for rule in rules.own
        if rule.of_types and rule.config and any(rule.config.covers([each]) for each in sample.queue_stats)
    ]


def _firing(
    evaluations: list[Evaluation],
    on_dashboard: dict[str, FiringAlert],
    lasted: Callable[[Evaluation], bool],
    now: float,
) -> dict[str, FiringAlert]:
    """Returns one queue's alerts by rule key: those broken now, and a dashboard's that are not over."""
    firing = dict(on_dashboard)
    for each in evaluations:
        if each.result is ConditionState.BROKEN and not each.over and lasted(each):
            firing[each.rule.key] = FiringAlert(each.text, now, each.rule.about_backlog)
        elif each.over or _is_over(each):
            firing.pop(each.rule.key, None)
    return firing


def _summaries(
    firing: dict[str, dict[str, FiringAlert]], sample: Sample, rules: Rulebook, wording: Wording, server: str
) -> list[str]:
    """Returns a line for each alert. The members of a family share one."""
    groups: dict[tuple[str, str, str], list[Trouble]] = {}
    for id, alerts in firing.items():
        stats = sample.by_id.get(id)
        name = (stats.family or stats.name) if stats else f"server {server}"
        subject = stats.family if stats and stats.family else id
        for key, alert in alerts.items():
            groups.setdefault((name, subject, key), []).append((stats, alert))
    return [f"{name}: {wording.summary(rules.get(key), each)}" for (name, _, key), each in groups.items()]


def _lasted(evaluation: Evaluation, history: History, client: Client, now: float) -> bool:
    """Tells whether stored history shows the rule broken throughout its `for`."""
    rule = evaluation.rule
    if not rule.wait or evaluation.stats is None:
        return True
    past = history.past(client.id, evaluation.stats.id, rule.wait + (rule.window or 0) * 1.3, now)
    return all(result > ConditionState.NEAR for at, result in replay(rule, past) if at >= now - rule.wait)


def _is_over(evaluation: Evaluation) -> bool:
    """Growth never counts as over here, because a dashboard judges it on finer data than history has."""
    by_history = evaluation.rule.window and evaluation.stats and evaluation.stats.backlog
    return evaluation.result <= ConditionState.NEAR and not by_history


def _doubts(evaluation: Evaluation) -> list[str]:
    stats = evaluation.stats
    if stats is None or stats.error:
        return []
    cause = "too little history" if evaluation.rule.window else "too little is known"
    if stats.backlog_is_lower_bound:
        cause = f"only a lower bound of {stats.backlog:,} waiting, too little"
    return [f"{stats.name}: {cause} to judge {evaluation.rule.terms}"]
