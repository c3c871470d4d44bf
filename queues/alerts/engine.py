"""Applying the rules to each sample of one server, and storing the alerts that begin and end."""

from collections.abc import Callable
from dataclasses import replace

from queues.alerts.evaluator import SERVER, Evaluator
from queues.alerts.mutes import Mutes
from queues.alerts.queue_alerts import QueueAlerts, follow, restore
from queues.alerts.rulebook import Rulebook
from queues.alerts.schedule_evaluator import add_schedules, alerted_on
from queues.alerts.transitions import Reconciler
from queues.alerts.type_evaluator import TypeEvaluator
from queues.alerts.worker_evaluator import add_workers
from queues.broker.client import Client
from queues.config.schema import Settings
from queues.model.sample import FiringAlert, Sample
from queues.monitor.recorder import Recorder
from queues.monitor.schedules.schedule import ServerSchedules, stored_schedules
from queues.monitor.tracker import Tracker
from queues.monitor.workers.deaths import at_work
from queues.store import Store
from queues.store.alerts import Alert, AlertPhase, AlertRecords
from queues.store.run_sources import HeardWorkers


class AlertEngine:
    """Alerts live in the store, so another worker goes on where this one stops."""

    def __init__(
        self,
        settings: Settings,
        records: AlertRecords,
        client: Client,
        last: Sample | None,
        schedules: Callable[[], list[ServerSchedules]] = list,
        workers: Callable[[], dict[str, HeardWorkers]] = dict,
    ) -> None:
        self._settings, self._records, self._client, self._last = settings, records, client, last
        self._evaluator, self._type_evaluator = Evaluator(settings, last), TypeEvaluator()
        self._rules, self._schedules, self._workers = Rulebook(settings, {}), schedules, workers
        self._queue_alerts: QueueAlerts = {}

    def judge(self, sample: Sample, tracker: Tracker) -> dict[str, dict[str, FiringAlert]]:
        self._rules = self._rules.updated(self._records.rules())
        alerts = self._records.open(self._client.id)
        before = self._queue_alerts_behind(alerts, sample)
        queue_alerts: QueueAlerts = {}
        firing_alerts: dict[str, dict[str, FiringAlert]] = {}
        if sample.error:
            # Nothing is known of the queues, so their alerts that fire stay as they are.
            alerts = [each for each in alerts if each.queue_id == SERVER or each.status == AlertPhase.PENDING]
            queue_alerts, firing_alerts = _frozen(before)
            before = {SERVER: before.get(SERVER, {})}
        evaluations = self._evaluator.evaluate(sample, self._rules, tracker, before)
        self._type_evaluator.add_to(evaluations, sample, self._rules, tracker, before)
        if not sample.error:
            watched = alerted_on(self._client.name, self._schedules(), sample.at)
            add_schedules(evaluations, watched, sample, self._rules, before)
            add_workers(evaluations, self._workers(), sample, self._rules, before)
        changes = follow(before, evaluations, sample, self._settings.poll)
        for id, current in changes.current.items():
            queue_alerts[id] = {each.evaluation.rule.key: each.queue_alert for each in current}
            if firing := {
                each.evaluation.rule.key: each.firing_alert for each in current if each.queue_alert.firing
            }:
                firing_alerts[id] = firing
        judged = replace(sample, firing_alerts=firing_alerts)
        if alerts or changes.current:
            mutes = Mutes(self._records.mutes(sample.at))
            reconciler = Reconciler(self._settings, self._client, self._rules, mutes, judged)
            self._records.apply(reconciler.transitions(alerts, changes))
        self._queue_alerts, self._last = queue_alerts, judged
        return firing_alerts

    def _queue_alerts_behind(self, alerts: list[Alert], sample: Sample) -> QueueAlerts:
        """Returns the last sample's queue alerts, allowing for those that another worker opened or ended."""
        open_ids = {alert.id for alert in alerts}
        queue_alerts: QueueAlerts = {}
        known = set()
        for id, mine in self._queue_alerts.items():
            for key, queue_alert in mine.items():
                if queue_alert.alert_id in open_ids:
                    queue_alerts.setdefault(id, {})[key] = queue_alert
                    known.add(queue_alert.alert_id)
        for alert in alerts:
            if alert.id not in known:
                for id, queue_alert in restore(alert, self._rules, sample, self._last):
                    queue_alerts.setdefault(id, {})[
                        queue_alert.rule.key if queue_alert.rule else alert.rule_id
                    ] = queue_alert
        return queue_alerts


def _frozen(before: QueueAlerts) -> tuple[QueueAlerts, dict[str, dict[str, FiringAlert]]]:
    """Keeps the firing alerts of queues through an outage. Their time to recover starts again after it."""
    queue_alerts: QueueAlerts = {}
    firing_alerts: dict[str, dict[str, FiringAlert]] = {}
    for id, mine in before.items():
        for key, queue_alert in mine.items():
            if id != SERVER and queue_alert.firing:
                state = replace(queue_alert.state, under_since=None, clear_since=None)
                queue_alerts.setdefault(id, {})[key] = replace(queue_alert, state=state)
                firing_alerts.setdefault(id, {})[key] = FiringAlert(
                    queue_alert.text, queue_alert.fired_at or state.since, type_id=queue_alert.type_id
                )
    return queue_alerts, firing_alerts


def judging_recorder(settings: Settings, store: Store, client: Client) -> Recorder:
    """A recorder that applies the alert rules to each sample."""
    others = (server for server in settings.servers if client.other_database(server) is not None)
    ids = [client.id, *(Client(server).id for server in others)]

    def schedules() -> list[ServerSchedules]:
        return [found for id in ids if (found := stored_schedules(store, id))]

    def workers() -> dict[str, HeardWorkers]:
        return at_work(store, client.id) | store.run_sources.workers(client.id)

    engine = AlertEngine(settings, store.alerts, client, store.samples.whole(client.id), schedules, workers)
    return Recorder(settings, store, client, engine.judge)
