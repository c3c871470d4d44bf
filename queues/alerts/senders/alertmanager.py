"""The webhook format of Prometheus's Alertmanager, version 4. Each alert is a group of its own."""

from datetime import UTC, datetime

from queues.alerts.senders.base import IncidentUpdate, Request
from queues.config.receivers import WEBHOOK_PREFIX

NO_END = "0001-01-01T00:00:00Z"


def request(url: str, update: IncidentUpdate, base_url: str) -> Request:
    about, status = update.about, "resolved" if update.kind.ends else "firing"
    named = {
        "alertname": about.rule,
        "severity": about.severity,
        "server": about.server,
        "queue": about.queue,
        "layout": about.layout,
        "type": about.type,
        "key": about.key,
    }
    labels = {name: value for name, value in named.items() if value}
    annotations = {"summary": update.title, "description": update.body}
    if update.kind.ends:
        annotations["outcome"] = update.kind
    alert = {
        "status": status,
        "labels": labels,
        "annotations": annotations,
        "startsAt": _time(about.started_at),
        "endsAt": NO_END if about.ended_at is None else _time(about.ended_at),
        "generatorURL": about.link,
        "fingerprint": about.key,
    }
    body: dict[str, object] = {
        "version": "4",
        "groupKey": f'{{}}:{{key="{about.key}"}}',
        "truncatedAlerts": 0,
        "status": status,
        "receiver": "qdeck",
        "groupLabels": {"key": about.key},
        "commonLabels": labels,
        "commonAnnotations": annotations,
        "externalURL": base_url,
        "alerts": [alert],
    }
    return Request(url.removeprefix(WEBHOOK_PREFIX), body)


def _time(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
