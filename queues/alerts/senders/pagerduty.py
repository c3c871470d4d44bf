"""PagerDuty's Events API v2."""

from apprise.plugins.pagerduty import PAGERDUTY_API_LOOKUP

from queues.alerts.senders.account import Account, prefixed
from queues.alerts.senders.base import IncidentUpdate, Request, clipped


def request(url: str, update: IncidentUpdate) -> Request:
    account, about = Account(url), update.about
    service = account.service
    payload = {
        "summary": clipped(update.title, 1024),
        "severity": service.severity or about.severity,
        "source": service.source if account.given["source"] else about.server or "qdeck",
        "component": service.component if account.given["component"] else "qdeck",
        "group": service.group,
        "class": service.class_id or about.rule,
        "custom_details": {"details": update.body, **service.details},
    }
    links = [{"href": about.link, "text": "Open in qdeck"}]
    if service.click:
        links.append({"href": service.click})
    body = {
        "routing_key": service.integration_key,
        "event_action": "resolve" if update.kind.ends else "trigger",
        "dedup_key": prefixed(service.dedup, about.key),
        "payload": {name: value for name, value in payload.items() if value},
        "client": "qdeck",
        "client_url": about.link,
        "links": links,
    }
    return account.request(PAGERDUTY_API_LOOKUP[service.region_name], f"Token token={service.apikey}", body)
