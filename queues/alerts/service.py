"""What people see of alerts and do with them: list, mute, and write rules."""

import secrets
import time
from typing import Any

from queues import phrases
from queues.alerts.check import Checked, check_server
from queues.alerts.preview import Preview, preview
from queues.alerts.rules import Rule, own_rules, parse_rule
from queues.catalog.catalog import Catalog
from queues.errors import Invalid, NotFound
from queues.monitor.service import Monitor
from queues.store import Store
from queues.store.alerts import Alert, Phase
from queues.store.changes import Change, Subject

MAX_RULES = 500


class AlertService:
    def __init__(self, catalog: Catalog, store: Store, monitor: Monitor) -> None:
        self._catalog, self._settings, self._store = catalog, catalog.settings, store
        self._records, self._monitor = store.alerts, monitor

    def check(self) -> Checked:
        checked = Checked()
        for client, sample in self._monitor.sample_all():
            alone = self._monitor.servers[client.name].leadership.renew()
            check_server(checked, self._catalog, self._store, client, sample, alone)
        self._monitor.release_leases()
        return checked

    def listed(self, resolved: int) -> list[Alert]:
        """Firing, then pending, then the newest that have resolved."""
        ours = {client.id for client in self._catalog.clients.values()}
        open_ = sorted(self._records.open(), key=lambda alert: alert.status == Phase.PENDING)
        return [alert for alert in (*open_, *self._records.resolved(resolved)) if alert.server_id in ours]

    def mute(self, alert_id: str, seconds: float, actor: str) -> None:
        """Silences every alert about the same queue, or the same server's own."""
        alert = next((each for each in self.listed(0) if each.id == alert_id), None)
        if alert is None:
            raise NotFound("That alert is no longer open.")
        summary = f"Mute the alerts for {phrases.duration(seconds)}" if seconds else "Unmute the alerts"
        with self._store.database.together():
            self._records.mute(alert.scope, time.time() + seconds, actor)
            self._store.changes.add(
                Change(actor, Subject.MUTE, summary, alert.server, alert.layout, alert.queue)
            )

    def rules(self) -> list[Rule]:
        return own_rules(self._settings, self._records)

    def preview_rule(self, typed: dict[str, Any]) -> Preview:
        return preview(
            parse_rule(self._settings, typed),
            self._catalog,
            self._monitor.overview(),
            self._monitor.history,
            time.time(),
        )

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
        self._store.changes.add(
            Change(actor, Subject.RULE, summary, server=typed.get("server"), queue=typed.get("queue", "*"))
        )


def _terms(typed: dict[str, Any]) -> str:
    """In the config file's words, so that a rule can be made again from the activity."""
    shown = {name: " and ".join(value) if isinstance(value, list) else value for name, value in typed.items()}
    return ", ".join(f"{name} = {value}" for name, value in shown.items() if value != "")
