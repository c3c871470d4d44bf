"""What a notice says: the queue, the numbers, the trend and a link. Never a message's body."""

import re
import secrets
from collections.abc import Sequence
from urllib.parse import urlencode

from queues import phrases
from queues.messages.render import one_line
from queues.model.queue import State
from queues.model.sample import Reading
from queues.store.alerts import Alert
from queues.store.notices import Announcement, NoticeKind

MOST_LISTED = 50
_LABELS = {NoticeKind.FIRING: "Firing", NoticeKind.REMINDER: "Still firing", NoticeKind.RESOLVED: "Resolved"}


def link_to(alert: Alert, state: State | None, base_url: str) -> str:
    if alert.queue is None:
        return f"{base_url}/servers"
    query = {"queue": alert.queue, "server": alert.server, "layout": alert.layout}
    return f"{base_url}/queue?{urlencode(query | {'state': state} if state else query)}"


def announce(
    kind: NoticeKind, alert: Alert, text: str, reading: Reading | None, link: str, now: float
) -> Announcement:
    subject = f"server {alert.server}" if alert.queue is None else f"{_inert(alert.queue)} on {alert.server}"
    if kind is NoticeKind.RESOLVED:
        text = f"over after {phrases.duration(now - (alert.fired_at or now))} (was: {text})"
    lines = []
    if reading:
        numbers = ", ".join(f"{count:,} {state}" for state, count in reading.counts.items())
        if trend := reading.trend:
            age = phrases.age(trend)
            words = (phrases.change(trend), phrases.outlook(trend), age and f"oldest {age}")
            numbers += "; " + ", ".join(filter(None, words))
        lines.append(numbers)
    lines.append(link)
    return Announcement(secrets.token_hex(8), now, kind, alert.routes, f"{subject}: {text}", "\n".join(lines))


def compose(kind: str, news: Sequence[Announcement], base_url: str) -> tuple[str, str]:
    """The title and body of one notice for all the news of one kind."""
    label = _LABELS[NoticeKind(kind)]
    title = f"{label}: {news[0].headline}" if len(news) == 1 else f"{label}: {len(news)} alerts"
    parts = [f"{each.headline}\n{each.detail}" for each in news[:MOST_LISTED]]
    if len(news) > MOST_LISTED:
        parts.append(f"And {len(news) - MOST_LISTED:,} more: {base_url}/alerts")
    return f"[qdeck] {title}", "\n\n".join(parts)


def _inert(name: str) -> str:
    """Chat services act on <!channel>, @name and [text](url). A zero-width space stops them."""
    return re.sub(r"[<@\]]", "\\g<0>\u200b", one_line(name, 120))
