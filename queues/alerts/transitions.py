"""Bringing the stored alerts in line with one sample, and deciding which events to send."""

import json
import secrets
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from queues.alerts.conditions import ConditionState
from queues.alerts.evaluator import SERVER
from queues.alerts.mutes import Mutes
from queues.alerts.queue_alerts import UNWATCHED, AlertChanges, EvaluatedAlert
from queues.alerts.rulebook import Rulebook
from queues.alerts.wording import Trouble, Wording
from queues.broker.client import Client
from queues.config.schema import Settings
from queues.model.sample import QueueStats, Sample
from queues.store.alerts import Alert, AlertPhase, Transition, family_id
from queues.store.notifications import AlertEvent, NotificationKind

Key = tuple[str, str]
"""The id of a queue or a family, and a rule's key."""


class Reconciler:
    """Works on one sample. Only a recovery resolves an alert; otherwise it is handed over or withdrawn."""

    def __init__(
        self, settings: Settings, client: Client, rules: Rulebook, mutes: Mutes, sample: Sample
    ) -> None:
        self._settings, self._client, self._rules, self._mutes = settings, client, rules, mutes
        self._sample, self._now, self._wording = sample, sample.at, Wording(settings, sample)

    def transitions(self, alerts: Iterable[Alert], outcome: AlertChanges) -> list[Transition]:
        """Returns the changes to store, and gives each queue's alert the id of its stored alert."""
        groups = _groups(outcome)
        firing = {key for key, group in groups.items() if any(each.queue_alert.firing for each in group)}
        successors = {id: key for key, group in groups.items() for each in group for id in each.origins}
        moves, sources = [], {key: list[Alert]() for key in groups}
        for alert in alerts:
            key = (alert.queue_id, alert.rule_id)
            if key in firing or (key in groups and alert.status == AlertPhase.PENDING):
                sources[key].insert(0, alert)
            elif alert.status == AlertPhase.PENDING:
                moves.append(Transition(alert, None))
            elif alert.id in successors:
                sources[successors[alert.id]].append(alert)
            else:
                moves.append(self._end(alert, outcome))
        for key, group in groups.items():
            moves += self._continue(key, group, sources[key])
        changes = [move for move in moves if move.after != move.before]
        return sorted(changes, key=_write_order)

    def _end(self, alert: Alert, outcome: AlertChanges) -> Transition:
        rule, type_id = self._rules.get(alert.rule_id), outcome.type_ids.get(alert.id)
        lost = any(
            each.id == alert.queue_id or (alert.family and each.family == alert.family)
            for each in self._with_losses
        )
        if alert.id in outcome.recovered and alert.id not in outcome.uncovered and not lost:
            ended = replace(alert, status=AlertPhase.RESOLVED, open_key=None, resolved_at=self._now)
            event = self._wording.resolved(alert, rule, type_id)
        else:
            why = outcome.uncovered.get(alert.id, "Redis lost its messages" if lost else UNWATCHED)
            ended, event = self._withdrawn(alert, why), self._wording.withdrawn(alert, rule, why, type_id)
        # The end is sent to whoever was told of the alert, even if it is muted now.
        return Transition(alert, ended, event if alert.announced_at else None)

    @cached_property
    def _with_losses(self) -> list[QueueStats]:
        return [stats for stats in self._sample.queue_stats if stats.loss]

    def _withdrawn(self, alert: Alert, why: str) -> Alert:
        summary = f"{alert.summary} (withdrawn: {why})"
        return replace(
            alert, status=AlertPhase.WITHDRAWN, open_key=None, resolved_at=self._now, summary=summary
        )

    def _continue(self, key: Key, group: list[EvaluatedAlert], sources: list[Alert]) -> list[Transition]:
        """Continues one of the `sources` as the group's alert, or opens one, and merges the others."""
        before = next((each for each in sources if each.status == AlertPhase.FIRING), None)
        if before is None and sources:
            before = sources[0]
        firing = [each for each in group if each.queue_alert.firing]
        alert = before
        if alert is None or (alert.queue_id, alert.rule_id) != key:
            alert = self._alert_for(key, firing or group, before)
        if alert.severity != group[0].evaluation.rule.severity:
            alert = replace(alert, severity=group[0].evaluation.rule.severity)
        moves = []
        for other in sources:
            if other is not before:
                ended = self._withdrawn(other, "another alert has taken it over") if other.fired_at else None
                event = self._wording.merged(other, alert) if other.announced_at else None
                moves.append(Transition(other, ended, event))
                alert = _with_audience_of(other, alert)
        for each in group:
            each.queue_alert.alert_id = alert.id
        if not firing:
            since = min(each.queue_alert.state.since for each in group)
            return [
                *moves,
                Transition(before, alert if since == alert.since else replace(alert, since=since)),
            ]
        if alert.status == AlertPhase.PENDING:
            summary = self._wording.summary(firing[0].evaluation.rule, _troubles(firing))
            alert = replace(alert, status=AlertPhase.FIRING, fired_at=self._now, summary=summary)
        return [*moves, Transition(before, *self._announce(alert, firing))]

    def _alert_for(self, key: Key, group: list[EvaluatedAlert], earlier: Alert | None) -> Alert:
        """Makes a new alert, or files an earlier one under another queue, family or rule."""
        stats = group[0].evaluation.stats
        alert = earlier or Alert(
            id=secrets.token_hex(8),
            open_key=None,
            server_id=self._client.id,
            server=self._client.name,
            queue_id=SERVER,
            queue=None,
            layout=None,
            rule_id="",
            routes="[]",
            status=AlertPhase.PENDING,
            since=min(each.queue_alert.state.since for each in group),
            summary="",
        )
        return replace(
            alert,
            open_key=":".join((self._client.id, *key)),
            queue_id=key[0],
            queue=(stats.family or stats.name) if stats else None,
            layout=stats.layout if stats and not stats.family else None,
            rule_id=key[1],
            summary=self._wording.summary(group[0].evaluation.rule, _troubles(group)),
        )

    def _is_muted(self, alert: Alert, stats: QueueStats | None) -> bool:
        if stats is None:
            return self._mutes.of_alert(alert, self._sample) is not None
        return self._mutes.of_queue(self._client.id, stats) is not None

    def _announce(self, alert: Alert, firing: list[EvaluatedAlert]) -> tuple[Alert, AlertEvent | None]:
        rule = firing[0].evaluation.rule
        unmuted = [each for each in firing if not self._is_muted(alert, each.evaluation.stats)]
        broken = [each for each in unmuted if each.evaluation.result >= ConditionState.HOLDING]
        if not broken:
            return alert, None
        told = _audience(alert)
        remind = (rule.config.remind if rule.config else None) or self._settings.notify.remind
        # An alert that only muted members keep open must not hide the next member that breaks.
        hidden = not any(each.queue_alert.told for each in unmuted)
        for each in unmuted:
            each.queue_alert.told = True
        if alert.announced_at is None or hidden:
            kind, routes = NotificationKind.FIRING, rule.routes
        elif untold := [route for route in rule.routes if route not in told]:
            kind, routes = NotificationKind.FIRING, untold
        elif remind and self._now - alert.announced_at >= remind:
            kind, routes = NotificationKind.REMINDER, rule.routes
        else:
            return alert, None
        alert = replace(alert, announced_at=self._now, routes=_joined(told, routes))
        return alert, self._wording.firing(kind, alert, rule, _troubles(broken), routes)


def _write_order(move: Transition) -> tuple[bool, bool]:
    """Alerts that end come first and new ones last, so that each open key is free before it is taken."""
    return move.before is None, bool(move.after and move.after.open_key)


def _groups(outcome: AlertChanges) -> dict[Key, list[EvaluatedAlert]]:
    groups: dict[Key, list[EvaluatedAlert]] = {}
    for id, current in outcome.current.items():
        stats = current[0].evaluation.stats
        subject = family_id(stats.family) if stats and stats.family else id
        for each in current:
            groups.setdefault((subject, each.evaluation.rule.key), []).append(each)
    return groups


def _troubles(group: list[EvaluatedAlert]) -> list[Trouble]:
    return [(each.evaluation.stats, each.firing_alert) for each in group]


def _audience(alert: Alert) -> list[str]:
    return json.loads(alert.routes) if alert.announced_at else []


def _with_audience_of(other: Alert, alert: Alert) -> Alert:
    if other.announced_at is None:
        return alert
    routes = _joined(_audience(alert), _audience(other))
    return replace(alert, routes=routes, announced_at=alert.announced_at or other.announced_at)


def _joined(routes: list[str], more: list[str]) -> str:
    return json.dumps(list(dict.fromkeys(routes + more)))
