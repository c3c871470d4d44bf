"""Bundling announcements into notices, and sending each until it arrives."""

import json
import re
import secrets
import threading
import time

from queues.alerts.wording import compose
from queues.config.alerts import DEFAULT_ROUTE
from queues.config.schema import Settings
from queues.errors import Conflict, StoreFailed
from queues.model.keys import digest
from queues.store.notices import Announcement, Delivery, Notice, NoticeKind, NoticeRecords

SEND_TIMEOUT = 20
RESERVED_FOR = 30
"""Seconds after which a notice is sent again, if its sender has died without saying how it went."""
LONGEST_PAUSE = 30
GIVE_UP_AFTER = 86400
_ENDINGS = (NoticeKind.RESOLVED, NoticeKind.WITHDRAWN)
_APPRISE_TYPES = {NoticeKind.RESOLVED: "success", NoticeKind.WITHDRAWN: "warning", NoticeKind.TEST: "info"}


class Notifier:
    def __init__(self, settings: Settings, records: NoticeRecords) -> None:
        self._settings, self._records = settings, records
        # Outcomes that the store could not take yet. To forget one would be to send its notice again.
        self._unsettled: dict[str, tuple[Notice, Delivery, float, str | None]] = {}
        self._routes = {
            route: [digest(url.encode()) for url in urls] for route, urls in settings.routes.items()
        }
        self._urls = {digest(url.encode()): url for urls in settings.routes.values() for url in urls}
        self.labels = {
            digest(url.encode()): f"{url.partition(':')[0]}://… ({route} #{number})"
            for route, urls in settings.routes.items()
            for number, url in enumerate(urls, 1)
        }

    def send_test(self, actor: str) -> None:
        if not self._urls:
            raise Conflict("No notification URL is set. Set QDECK_NOTIFY_URL, or `urls` under [notify].")
        text = (
            "[qdeck] Test notice",
            f"Sent by {actor}. Alerts will arrive here.\n{self._settings.base_url}/alerts",
        )
        self._records.post(
            [self._notice(target, NoticeKind.TEST, text, time.time()) for target in self._urls]
        )

    def turn(self, now: float) -> list[threading.Thread]:
        """Each target gets its notices in order, in a thread of its own, so a slow one delays no other."""
        self.settle_late()
        self._bundle(now)
        first: dict[str, Notice] = {}
        for notice in self._records.waiting():
            # A test is never held up behind a notice that waits for its next try.
            first.setdefault(notice.id if notice.kind == NoticeKind.TEST else notice.target, notice)
        threads = []
        for notice in first.values():
            if notice.next_at <= now and self._records.reserve(notice, now + RESERVED_FOR):
                threads.append(threading.Thread(target=self._deliver, args=(notice, now), daemon=True))
                threads[-1].start()
        return threads

    def settle_late(self) -> None:
        for id in list(self._unsettled):
            self._records.settle(*self._unsettled[id])
            del self._unsettled[id]

    def _bundle(self, now: float) -> None:
        news, wait = self._records.announcements(), self._settings.notify.group_wait
        if not news or now - news[0].at < (min(10, 2.5 * self._settings.poll) if wait is None else wait):
            return
        # If an alert's end is followed by a new alert, the two wait for separate turns to keep their order.
        ended_at = min((each.at for each in news if each.kind in _ENDINGS), default=now)
        news = [each for each in news if each.at <= ended_at or each.kind in _ENDINGS]
        groups: dict[tuple[str, str], list[Announcement]] = {}
        for each in sorted(news, key=lambda each: each.kind in _ENDINGS):
            routes = (
                self._routes.get(route, self._routes[DEFAULT_ROUTE]) for route in json.loads(each.routes)
            )
            for target in dict.fromkeys(target for targets in routes for target in targets):
                groups.setdefault((target, each.kind), []).append(each)
        notices = [
            self._notice(target, kind, compose(kind, group, self._settings.base_url), now + order / 1000)
            for order, ((target, kind), group) in enumerate(groups.items())
        ]
        self._records.post(notices, news)

    def _notice(self, target: str, kind: str, text: tuple[str, str], at: float) -> Notice:
        return Notice(secrets.token_hex(8), at, target, self.labels[target], kind, *text)

    def _deliver(self, notice: Notice, now: float) -> None:
        url = self._urls.get(notice.target)
        error = _send(url, notice) if url else "Its URL is no longer in the config."
        hopeless = not url or notice.kind == NoticeKind.TEST or now - notice.at > GIVE_UP_AFTER
        status = Delivery.SENT
        if error:
            status = Delivery.ABANDONED if hopeless else Delivery.WAITING
        outcome = (notice, status, now + min(LONGEST_PAUSE, 2 ** min(notice.attempts, 9)), error)
        try:
            self._records.settle(*outcome)
        except StoreFailed:
            self._unsettled[notice.id] = outcome


def _send(url: str, notice: Notice) -> str | None:
    """What went wrong, if anything."""
    from apprise import Apprise

    kind = _APPRISE_TYPES.get(NoticeKind(notice.kind), "failure")
    apprise = Apprise(url)
    for service in apprise:
        # Apprise gives up after 4 s, when a slow receiver already has the notice and would get it again.
        if "rto=" not in url:
            service.socket_read_timeout = SEND_TIMEOUT
        # For mail, this one bounds every answer.
        if "cto=" not in url:
            service.socket_connect_timeout = SEND_TIMEOUT
    with apprise.notify(notice.body, notice.title, kind, body_format="text", timeout=SEND_TIMEOUT) as result:
        if result:
            return None
        text = " ".join(entry.message for entry in result.logs()) or f"Apprise reports: {result.status.name}."
    # Any part of the URL but its scheme may be a token.
    for part in sorted(re.findall(r"[\w%.~+-]{4,}", url.partition("://")[2]), key=len, reverse=True):
        text = text.replace(part, "…")
    return text[:300]
