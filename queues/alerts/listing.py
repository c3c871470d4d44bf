"""Stored alerts and mutes, as a page or the API lists them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from queues.alerts.mutes import Mutes, for_alert
from queues.alerts.rulebook import Rulebook
from queues.alerts.wording import Trouble, Wording
from queues.catalog.catalog import Catalog
from queues.config.schema import Settings
from queues.layouts import layout_of
from queues.model.sample import QueueStats, Sample
from queues.monitor.overview import Overview
from queues.store.alerts import Alert, AlertPhase, Mute, family_id, unqueued_layout


@dataclass(frozen=True)
class OpenAlert:
    alert: Alert
    """If it fires, its summary has the present numbers."""
    stats: QueueStats | None
    """Its queue. For a family, it is the one member that breaks the rule, or None if several do."""
    mute: Mute | None
    discovered: QueueStats | None
    """One of its keys that neither the config nor a framework makes a queue."""
    type_id: int | None = None
    """The job type that it is about. For a family, it is that of the one member that breaks the rule."""

    @property
    def has_own_mute(self) -> bool:
        """Its mute covers no more than its own queue or family."""
        return self.mute is not None and self.mute.scope == for_alert(self.alert, 0, "").scope


def open_alerts(
    alerts: Sequence[Alert], sample: Sample, settings: Settings, rules: Rulebook, mutes: Mutes
) -> Iterator[OpenAlert]:
    """Adds the present numbers and the mutes to the alerts of the sample's server."""
    troubles: dict[tuple[str, str], list[Trouble]] = {}
    for id, firing_alerts in sample.firing_alerts.items():
        stats = sample.by_id.get(id)
        subject = family_id(stats.family) if stats and stats.family else id
        for key, firing_alert in firing_alerts.items():
            troubles.setdefault((subject, key), []).append((stats, firing_alert))
    wording = Wording(settings, sample)
    for alert in alerts:
        mine = troubles.get((alert.queue_id, alert.rule_id), []) if alert.status == AlertPhase.FIRING else []
        summary = wording.summary(rules.get(alert.rule_id), mine) if mine else alert.summary
        only = mine[0][0] if len(mine) == 1 else sample.by_id.get(alert.queue_id)
        keys = [stats for stats, _ in mine] or [only]
        mute = mutes.of_alert(alert, sample)
        if mute is None and mine and alert.queue is not None:
            each = [found for stats, _ in mine if (found := mutes.of_queue(alert.server_id, stats))]
            mute = min(each, key=lambda found: found.until) if len(each) == len(mine) else None
        discovered = next(filter(_is_discovered, keys), None)
        type_id = mine[0][1].type_id if len(mine) == 1 else None
        yield OpenAlert(replace(alert, summary=summary), only, mute, discovered, type_id)


def _is_discovered(stats: QueueStats | None) -> bool:
    return stats is not None and not stats.configured and layout_of(stats).hand_made


def named(mute: Mute, catalog: Catalog, overview: Overview) -> Mute | None:
    """Adds the names to a mute that was stored with ids only. Returns None for another qdeck's server."""
    if mute.glob:
        return mute if mute.server in (None, *catalog.clients) else None
    client = next((each for each in catalog.clients.values() if mute.scope.startswith(each.id)), None)
    if client is None:
        return None
    queue_id = mute.scope.removeprefix(client.id)
    if mute.queue or not queue_id:
        return replace(mute, server=client.name)
    if layout := unqueued_layout(queue_id):
        return replace(mute, server=client.name, layout=layout, queue=f"{layout} jobs with no known queue")
    if stats := overview.samples[client.name].by_id.get(queue_id):
        return replace(mute, server=client.name, layout=stats.layout, queue=stats.name)
    return replace(mute, server=client.name, layout="", queue="a queue that is no longer watched")
