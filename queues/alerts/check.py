"""The rules, judged once, for cron and Nagios."""

import time
from dataclasses import dataclass, field

from queues.alerts.engine import Case, cases, judging_recorder
from queues.alerts.preview import verdicts
from queues.alerts.rules import Verdict, own_rules
from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.model.sample import Sample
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
    recorder = judging_recorder(catalog.settings, store, client)
    sample = recorder.follow(sample)
    if alone:
        recorder.keep(sample)
    if sample.error:
        checked.unknown.append(sample.error)
        return
    checked.queues += len(sample.readings)
    checked.unknown += [f"{each.name}: {each.error}" for each in sample.readings if each.error]
    rules = {rule.id: rule for rule in own_rules(catalog.settings, store.alerts)}

    def lasted(case: Case) -> bool:
        """Whether stored history shows no break in the rule's `for`."""
        if not case.wait:
            return True
        rule = rules[case.rule_id]
        lead = (rule.config.growing_for or 0) * 1.3 if rule.config else 0
        past = recorder.history.past(client.id, case.queue_id, case.wait + lead, time.time())
        return all(
            verdict > Verdict.NEAR for at, verdict in verdicts(rule, past) if at >= sample.at - case.wait
        )

    for case in cases(catalog.settings, store.alerts, sample, recorder.tracker):
        subject = case.reading.name if case.reading else f"server {client.name}"
        if case.verdict is Verdict.BROKEN and lasted(case):
            checked.broken.append(f"{subject}: {case.describe()}")
        elif (
            case.verdict is Verdict.UNKNOWN
            and case.rule_id in rules
            and case.reading
            and not case.reading.error
        ):
            checked.unknown.append(f"{subject}: too little history to judge {rules[case.rule_id].conditions}")
