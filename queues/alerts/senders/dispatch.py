"""Choosing the sender for a URL."""

from queues.alerts.senders import alertmanager, opsgenie, pagerduty, text
from queues.alerts.senders.base import AlertEvent, NothingSent
from queues.config.receivers import PAGERDUTY, WEBHOOK_PREFIX, keeps_incidents, scheme_of
from queues.model.severity import Severity
from queues.store.notices import About, Notice, NoticeKind


def send(url: str, notice: Notice, base_url: str) -> None:
    """Raises SendFailed unless the receiver took it."""
    if not keeps_incidents(url):
        text.send(url, notice)
    elif url.startswith(WEBHOOK_PREFIX):
        alertmanager.request(url, _event(notice, base_url), base_url).send()
    elif scheme_of(url) == PAGERDUTY:
        pagerduty.request(url, _event(notice, base_url)).send()
    else:
        opsgenie.request(url, _event(notice, base_url)).send()


def _event(notice: Notice, base_url: str) -> AlertEvent:
    kind = NoticeKind(notice.kind)
    if notice.about:
        return AlertEvent(kind, About.load(notice.about), notice.title, notice.body)
    # A store of format 0004 may hold notices, and they name no alert.
    if kind.ends or kind is NoticeKind.TEST:
        raise NothingSent("It is from before the upgrade and has no key. Close any incident by hand.")
    about = About(notice.id, Severity.CRITICAL, "unknown", f"{base_url}/alerts", notice.at)
    return AlertEvent(kind, about, notice.title, f"{notice.body}\nqdeck will not close this incident.")
