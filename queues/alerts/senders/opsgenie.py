"""Opsgenie's Alert API, which Jira Service Management also serves."""

from urllib.parse import quote

from apprise import NotifyType
from apprise.plugins.jira import JIRA_API_LOOKUP
from apprise.plugins.opsgenie import OPSGENIE_API_LOOKUP

from queues.alerts.senders.account import Account, prefixed
from queues.alerts.senders.base import IncidentUpdate, Request, clipped
from queues.config.receivers import scheme_of
from queues.model.severity import Severity
from queues.store.notifications import NotificationKind

_PRIORITIES = {Severity.CRITICAL: 1, Severity.ERROR: 2, Severity.WARNING: 3, Severity.INFO: 5}
_PATHS = {"acknowledge": "/acknowledge", "note": "/notes"}


def request(url: str, update: IncidentUpdate) -> Request:
    account = Account(url)
    service = account.service
    alerts = (JIRA_API_LOOKUP if scheme_of(url) == "jira" else OPSGENIE_API_LOOKUP)[service.region_name]
    alias, authorization = prefixed(service.alias, update.about.key), f"GenieKey {service.apikey}"
    sender = {"source": "qdeck", "user": service.user} if service.user else {"source": "qdeck"}
    if not update.kind.ends:
        return account.request(alerts, authorization, {**sender, "alias": alias, **_alert(account, update)})
    alert, action = f"{alerts}/{quote(alias, safe='')}", _ending(account, update)
    if action == "delete":
        return account.request(f"{alert}?identifierType=alias", authorization, None, "DELETE")
    address = f"{alert}{_PATHS.get(action, '/close')}?identifierType=alias"
    note = clipped(f"{update.title}\n{update.body}", 25000)
    return account.request(address, authorization, {**sender, "note": note})


def _alert(account: Account, update: IncidentUpdate) -> dict[str, object]:
    service, about = account.service, update.about
    priority = service.priority if account.given.get("priority") else _PRIORITIES[about.severity]
    fields = {
        "message": clipped(update.title, 130),
        "description": clipped(f"{update.title}\n{update.body}", 15000),
        "priority": f"P{priority}",
        "details": {"severity": about.severity, "rule": about.rule, "link": about.link, **service.details},
        "responders": service.targets,
        "tags": account.given.get("tags"),
        "entity": service.entity,
    }
    return {name: value for name, value in fields.items() if value}


def _ending(account: Account, update: IncidentUpdate) -> str:
    """What the URL asks to be done at an alert's end. A test is always closed."""
    service = account.service
    if update.kind is NotificationKind.TEST_OVER:
        return "close"
    return str(service.mapping[NotifyType.SUCCESS] if service.action == "map" else service.action)
