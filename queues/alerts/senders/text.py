"""A title and a body, to any service that Apprise knows."""

import logging
import re
from typing import Any

from apprise import Apprise

from queues.alerts.senders.base import SEND_TIMEOUT, NothingSent, SendFailed
from queues.store.notifications import Notification, NotificationKind

_TYPES = {
    NotificationKind.RESOLVED: "success",
    NotificationKind.WITHDRAWN: "warning",
    NotificationKind.GAVE_UP: "warning",
    NotificationKind.TEST: "info",
}


def send(url: str, notification: Notification) -> None:
    apprise = Apprise(url)
    for service in apprise:
        # Apprise gives up after 4 s. A slow receiver has the notification by then, and would get it again.
        if "rto=" not in url:
            service.socket_read_timeout = SEND_TIMEOUT
        # For mail, this one bounds every answer.
        if "cto=" not in url:
            service.socket_connect_timeout = SEND_TIMEOUT
    watches = [_RequestLog(service) for service in apprise]
    kind = _TYPES.get(NotificationKind(notification.kind), "failure")
    with apprise.notify(
        notification.body,
        notification.title,
        kind,
        body_format="text",
        timeout=SEND_TIMEOUT,
        log_level=logging.INFO,
    ) as result:
        entries = list(result.logs())
        problems = " ".join(entry.message for entry in entries if entry.level != "INFO")
        if not result:
            raise SendFailed(_without_url(problems or f"Apprise reports: {result.status.name}.", url))
    said_sent = any(entry.message.startswith("Sent ") for entry in entries)
    if not said_sent and not any(watch.requested for watch in watches):
        raise NothingSent(_without_url(f"Apprise had nothing to send for this URL. {problems}".strip(), url))


class _RequestLog:
    """Some services report success for doing nothing. A real request calls `throttle`, or is logged."""

    def __init__(self, service: Any) -> None:
        self.requested = False
        self._throttle, service.throttle = service.throttle, self._note

    def _note(self, *args: object, **options: object) -> None:
        self.requested = True
        self._throttle(*args, **options)


def _without_url(text: str, url: str) -> str:
    """Any part of the URL but its scheme may be a token."""
    for part in sorted(re.findall(r"[\w%.~+-]{4,}", url.partition("://")[2]), key=len, reverse=True):
        text = text.replace(part, "…")
    return text[:300]
