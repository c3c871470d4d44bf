"""What people see of alerts and do with them: list, mute, and write rules."""

import secrets
from typing import Any

from queues import phrases
from queues.alerts.check import CheckResult, check_server
from queues.alerts.listing import OpenAlert, named, open_alerts
from queues.alerts.mutes import MutePreview, Mutes, for_alert, for_glob, preview_mute, shortening
from queues.alerts.preview import RulePreview, preview
from queues.alerts.rulebook import Rulebook, parse_rule
from queues.alerts.rules import Rule
from queues.alerts.type_preview import preview_types
from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import Conflict, Invalid, NotFound, StoreFailed
from queues.model.queue import Queue
from queues.monitor.service import Monitor
from queues.store import Store
from queues.store.alerts import Alert, Mute
from queues.store.changes import AuditEntry, Subject

MAX_RULES = 500


class AlertService:
    def __init__(self, catalog: Catalog, store: Store, monitor: Monitor) -> None:
        self._catalog, self._settings, self._store = catalog, catalog.settings, store
        self._records, self._monitor = store.alerts, monitor
        self._rules = Rulebook(self._settings, {})

    def check(self) -> CheckResult:
        report = CheckResult()
        for client, sample in self._monitor.sample_all():
            alone = self._monitor.servers[client.name].leadership.renew()
            check_server(report, self._catalog, self._store, client, sample, alone)
        self._monitor.release_leases()
        return report

    def open(self) -> list[OpenAlert]:
        """Returns the firing alerts, newest first, and then the pending ones."""
        alerts, rules = self._records.open(), self._rulebook()
        samples, mutes = self._monitor.overview().samples, Mutes(self._records.mutes(self._store.clock.now()))
        found: list[OpenAlert] = []
        for name, client in self._catalog.clients.items():
            mine = [alert for alert in alerts if alert.server_id == client.id]
            found += open_alerts(mine, samples[name], self._settings, rules, mutes)
        return sorted(found, key=lambda each: -(each.alert.fired_at or 0))

    def ended(self, limit: int) -> list[Alert]:
        """Returns the alerts that have ended, newest first."""
        ours = {client.id for client in self._catalog.clients.values()}
        return [alert for alert in self._records.resolved(limit) if alert.server_id in ours]

    def listed(self, ended: int) -> list[Alert]:
        return [*(each.alert for each in self.open()), *self.ended(ended)]

    def mutes(self) -> list[Mute]:
        overview, stored = self._monitor.overview(), self._records.mutes(self._store.clock.now())
        return [mute for each in stored if (mute := named(each, self._catalog, overview))]

    def mute_of(self, queue: Queue) -> Mute | None:
        """Returns None while the store fails, so that a queue's page can still be shown."""
        try:
            mutes = Mutes(self._records.mutes(self._store.clock.now()))
        except StoreFailed:
            return None
        return mutes.of_queue(self._catalog.clients[queue.server].id, queue)

    def mute(self, alert_id: str, seconds: float, actor: str) -> None:
        """Silences every alert about the same queue or family, or the same server's own. 0 lifts that."""
        alert = next((each for each in self.listed(0) if each.id == alert_id), None)
        if alert is None:
            raise NotFound("That alert is no longer open.")
        now = self._store.clock.now()
        mute = for_alert(alert, now + seconds, actor)
        if seconds and (doubt := shortening(mute, self._records.mutes(now), now)):
            raise Conflict(f"{doubt} Lift that one first.")
        self._set_mute(mute, seconds, actor)

    def preview_mute(self, glob: str, server: str | None, seconds: float) -> MutePreview:
        now = self._store.clock.now()
        queues = [queue for client in self._clients_named(server) for queue in self._catalog.queues(client)]
        return preview_mute(for_glob(glob, server, now + seconds, ""), queues, self._records.mutes(now), now)

    def mute_glob(self, glob: str, server: str | None, seconds: float, actor: str) -> None:
        self._clients_named(server)
        self._set_mute(for_glob(glob, server, self._store.clock.now() + seconds, actor), seconds, actor)

    def _clients_named(self, server: str | None) -> list[Client]:
        """Returns the client of that server, or all clients if no server is named."""
        if server and server not in self._catalog.clients:
            raise Invalid(f"server: should be one of {', '.join(self._catalog.clients)}")
        return [client for name, client in self._catalog.clients.items() if not server or name == server]

    def unmute(self, scope: str, actor: str) -> None:
        mute = next((each for each in self.mutes() if each.scope == scope), None)
        if mute is None:
            raise NotFound("That mute has already ended.")
        self._set_mute(mute, 0, actor)

    def _set_mute(self, mute: Mute, seconds: float, actor: str) -> None:
        summary = f"Mute the alerts for {phrases.duration(seconds)}" if seconds else "Unmute the alerts"
        with self._store.database.together():
            if seconds:
                self._records.mute(mute)
            else:
                self._records.unmute(mute.scope)
            self._store.changes.add(
                AuditEntry(actor, Subject.MUTE, summary, mute.server, mute.layout, mute.queue)
            )

    def rules(self) -> list[Rule]:
        return self._rulebook().own

    def _rulebook(self) -> Rulebook:
        rules = self._rules = self._rules.updated(self._records.rules())
        return rules

    def preview_rule(self, typed: dict[str, Any]) -> RulePreview:
        config, overview = parse_rule(self._settings, typed), self._monitor.overview()
        if config.type or Rule("", config).of_types:
            return preview_types(config, self._catalog, overview, self._store)
        return preview(config, self._catalog, overview, self._monitor.history, self._store.clock.now())

    def save_rule(self, id: str | None, typed: dict[str, Any], actor: str) -> None:
        parse_rule(self._settings, typed)
        stored = self._records.rules()
        if id and id not in stored:
            raise NotFound("That rule has been deleted.")
        if not id and len(stored) >= MAX_RULES:
            raise Invalid(
                f"There are {MAX_RULES} rules already, which is the limit. Use a glob for several queues."
            )
        if id or typed not in stored.values():
            summary = f"Add a rule: {_terms(typed)}"
            if id:
                summary = f"Change a rule to: {_terms(typed)} (was {_terms(stored[id])})"
            with self._store.database.together():
                self._records.save_rule(id or secrets.token_hex(6), typed, actor)
                self._record_rule(typed, summary, actor)

    def typed_rule(self, id: str) -> dict[str, Any]:
        if (typed := self._records.rules().get(id)) is None:
            raise NotFound("That rule has been deleted.")
        return typed

    def delete_rule(self, id: str, actor: str) -> None:
        typed = self.typed_rule(id)
        with self._store.database.together():
            self._records.delete_rule(id)
            self._record_rule(typed, f"Delete a rule: {_terms(typed)}", actor)

    def _record_rule(self, typed: dict[str, Any], summary: str, actor: str) -> None:
        self._store.catalog.revise([client.id for client in self._catalog.clients.values()])
        self._store.changes.add(
            AuditEntry(
                actor, Subject.RULE, summary, server=typed.get("server"), queue=typed.get("queue", "*")
            )
        )


def _terms(typed: dict[str, Any]) -> str:
    """Writes a rule in the config file's keys, so that it can be made again from the activity log."""
    shown = {name: " and ".join(value) if isinstance(value, list) else value for name, value in typed.items()}
    return ", ".join(f"{name} = {value}" for name, value in shown.items() if value != "")
