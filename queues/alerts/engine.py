"""Judging each sample of one server, and recording what begins and ends."""

from dataclasses import replace

from queues.alerts.breaches import Breaches, follow, restore
from queues.alerts.cases import SERVER, Evaluator
from queues.alerts.mutes import Mutes
from queues.alerts.rulebook import Rulebook
from queues.alerts.transitions import Reconciler
from queues.broker.client import Client
from queues.config.schema import Settings
from queues.model.sample import FiringAlert, Sample
from queues.monitor.recorder import Recorder
from queues.monitor.tracker import Tracker
from queues.store import Store
from queues.store.alerts import Alert, AlertPhase, AlertRecords


class AlertEngine:
    """Alerts live in the store, so another worker goes on where this one stops."""

    def __init__(
        self, settings: Settings, records: AlertRecords, client: Client, last: Sample | None
    ) -> None:
        self._settings, self._records, self._client, self._last = settings, records, client, last
        self._evaluator = Evaluator(settings, last)
        self._rules = Rulebook(settings, {})
        self._breaches: Breaches = {}

    def judge(self, sample: Sample, tracker: Tracker) -> dict[str, dict[str, FiringAlert]]:
        self._rules = self._rules.updated(self._records.rules())
        alerts = self._records.open(self._client.id)
        before = self._breaches_behind(alerts, sample)
        breaches: Breaches = {}
        concerns: dict[str, dict[str, FiringAlert]] = {}
        if sample.error:
            # Nothing is known of the queues, so their alerts that fire stay as they are.
            alerts = [each for each in alerts if each.queue_id == SERVER or each.status == AlertPhase.PENDING]
            breaches, concerns = _frozen(before)
            before = {SERVER: before.get(SERVER, {})}
        cases = self._evaluator.cases(sample, self._rules, tracker, before)
        outcome = follow(before, cases, sample, self._settings.poll)
        for id, standing in outcome.standing.items():
            breaches[id] = {each.case.rule.key: each.breach for each in standing}
            if firing := {each.case.rule.key: each.concern for each in standing if each.breach.firing}:
                concerns[id] = firing
        judged = replace(sample, concerns=concerns)
        if alerts or outcome.standing:
            mutes = Mutes(self._records.mutes(sample.at))
            reconciler = Reconciler(self._settings, self._client, self._rules, mutes, judged)
            self._records.apply(reconciler.transitions(alerts, outcome))
        self._breaches, self._last = breaches, judged
        return concerns

    def _breaches_behind(self, alerts: list[Alert], sample: Sample) -> Breaches:
        """Those of the last sample, put right for what another worker has opened or ended."""
        open_ids = {alert.id for alert in alerts}
        breaches: Breaches = {}
        known = set()
        for id, mine in self._breaches.items():
            for key, breach in mine.items():
                if breach.alert_id in open_ids:
                    breaches.setdefault(id, {})[key] = breach
                    known.add(breach.alert_id)
        for alert in alerts:
            if alert.id not in known:
                for id, breach in restore(alert, self._rules, sample, self._last):
                    breaches.setdefault(id, {})[breach.rule.key if breach.rule else alert.rule_id] = breach
        return breaches


def _frozen(before: Breaches) -> tuple[Breaches, dict[str, dict[str, FiringAlert]]]:
    """The queues' breaches that fire, with their recovery to begin anew; and their concerns."""
    breaches: Breaches = {}
    concerns: dict[str, dict[str, FiringAlert]] = {}
    for id, mine in before.items():
        for key, breach in mine.items():
            if id != SERVER and breach.firing:
                state = replace(breach.state, under_since=None, clear_since=None)
                breaches.setdefault(id, {})[key] = replace(breach, state=state)
                concerns.setdefault(id, {})[key] = FiringAlert(breach.text, breach.fired_at or state.since)
    return breaches, concerns


def judging_recorder(settings: Settings, store: Store, client: Client) -> Recorder:
    """A recorder that applies the alert rules to each sample."""
    engine = AlertEngine(settings, store.alerts, client, store.samples.whole(client.id))
    return Recorder(settings, store, client, engine.judge)
