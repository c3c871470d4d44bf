"""The text of alerts and notifications: the cause, the numbers and a link, but never a message's body."""

import json
import re
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from urllib.parse import urlencode

from queues import phrases
from queues.alerts.rules import MISSED_SCHEDULE, Rule, type_name_in, without_type
from queues.config.alerts import DEFAULT_ROUTE
from queues.config.schema import Settings
from queues.messages.render import one_line
from queues.model.health import Rank
from queues.model.queue import Queue, State
from queues.model.sample import FiringAlert, QueueStats, Sample
from queues.model.severity import Severity
from queues.monitor.health import health
from queues.monitor.reasons import reason
from queues.store.alerts import Alert
from queues.store.notifications import About, AlertEvent, NotificationKind

MOST_LISTED = 50
LONGEST_NAME = 120
_LABELS = {
    NotificationKind.FIRING: "Firing",
    NotificationKind.REMINDER: "Still firing",
    NotificationKind.RESOLVED: "Resolved",
    NotificationKind.WITHDRAWN: "Withdrawn",
    NotificationKind.MERGED: "Merged",
    NotificationKind.GAVE_UP: "Gave up",
}

Trouble = tuple[QueueStats | None, FiringAlert]
"""A queue, or None for the server, and what is wrong with it."""


class Wording:
    """Words the alerts of one sample, to which the rules have been applied."""

    def __init__(self, settings: Settings, sample: Sample) -> None:
        self._settings, self._sample = settings, sample

    @cached_property
    def _family_sizes(self) -> Counter[str | None]:
        return Counter(stats.family for stats in self._sample.queue_stats)

    def summary(self, rule: Rule | None, troubles: Sequence[Trouble]) -> str:
        """Sums up an alert on one queue, or on the members of one family."""
        stats, firing_alert = _worst(rule, troubles)
        text = firing_alert.text
        if stats is None:
            return text
        why = None
        if firing_alert.about_backlog and not self._sample.error:
            why = reason(stats, self._sample.at, self._settings.poll)
        if why:
            text = f"{why} {text[:1].upper()}{text[1:]}"
        if stats.family is None:
            return text
        share = f"{len(troubles):,} of {self._family_sizes[stats.family]:,} queues"
        name = one_line(stats.name, LONGEST_NAME)
        return f"{share}, {'worst ' if len(troubles) > 1 else ''}{name}: {text}"

    def firing(
        self, kind: NotificationKind, alert: Alert, rule: Rule, troubles: Sequence[Trouble], routes: list[str]
    ) -> AlertEvent:
        stats, firing_alert = _worst(rule, troubles)
        lines = [_numbers(stats)] if stats else []
        about = self._about(alert, rule, stats if len(troubles) == 1 else None, firing_alert.type_id)
        return self._event(kind, about, json.dumps(routes), self.summary(rule, troubles), lines)

    def resolved(self, alert: Alert, rule: Rule | None, type_id: int | None) -> AlertEvent:
        lasted = phrases.duration(self._sample.at - (alert.fired_at or self._sample.at))
        text = f"over after {lasted} (was: {alert.summary})"
        return self._ending(NotificationKind.RESOLVED, alert, rule, text, type_id)

    def withdrawn(self, alert: Alert, rule: Rule | None, why: str, type_id: int | None) -> AlertEvent:
        text = f"not seen to recover, but {why} (was: {alert.summary})"
        return self._ending(NotificationKind.WITHDRAWN, alert, rule, text, type_id)

    def merged(self, alert: Alert, heir: Alert) -> AlertEvent:
        """The event has no routes, since those that know the alert will be told when its successor ends."""
        text = f"not recovered; it goes on in alert {heir.id} (was: {alert.summary})"
        about = replace(self._about(alert, None, None, None), ended_at=self._sample.at, heir=heir.id)
        return self._event(NotificationKind.MERGED, about, "[]", text, [])

    def _ending(
        self, kind: NotificationKind, alert: Alert, rule: Rule | None, text: str, type_id: int | None
    ) -> AlertEvent:
        lines = []
        if stats := self._sample.by_id.get(alert.queue_id):
            lines.append(_numbers(stats))
            now = health(stats, self._sample, self._settings.poll)
            if now.rank is Rank.FIRING:
                lines.append(f"Another alert still fires: {inert(now.summary)}")
            elif now.rank <= Rank.NEEDS_ATTENTION:
                lines.append(f"Warning: {inert(now.summary)}")
        about = replace(self._about(alert, rule, None, type_id), ended_at=self._sample.at)
        return self._event(kind, about, alert.routes, text, lines)

    def _event(
        self, kind: NotificationKind, about: About, routes: str, text: str, lines: list[str]
    ) -> AlertEvent:
        headline = f"server {about.server}: {text}"
        if about.type is not None:
            headline = inert(headline)
        if about.queue is not None:
            headline = inert(f"{one_line(about.queue, LONGEST_NAME)} on {about.server}: {text}")
        detail = "\n".join([*lines, about.link])
        return AlertEvent(secrets.token_hex(8), self._sample.at, kind, routes, headline, detail, about.dump())

    def _about(self, alert: Alert, rule: Rule | None, only: QueueStats | None, type_id: int | None) -> About:
        link = (
            self._link(alert, rule, only) if type_id is None else f"{self._settings.base_url}/jobs/{type_id}"
        )
        return About(
            key=alert.id,
            severity=Severity(alert.severity),
            rule=rule.name if rule else without_type(alert.rule_id),
            link=link,
            started_at=alert.fired_at or self._sample.at,
            server=alert.server,
            queue=alert.queue,
            layout=alert.layout or alert.unqueued_layout,
            type=type_name_in(alert.rule_id),
        )

    def _link(self, alert: Alert, rule: Rule | None, only: QueueStats | None) -> str:
        base_url = self._settings.base_url
        if without_type(alert.rule_id) == MISSED_SCHEDULE.id:
            return f"{base_url}/schedules"
        if rule and rule.worker_name:
            return f"{base_url}/workers?{urlencode({'q': rule.worker_name})}"
        if alert.queue is None:
            return f"{base_url}/jobs" if alert.unqueued_layout else f"{base_url}/servers"
        if alert.family and only is None:
            return f"{base_url}/?{urlencode({'q': alert.family})}"
        name, layout = (only.name, only.layout) if only else (alert.queue, alert.layout)
        query = {"queue": name, "server": alert.server, "layout": layout}
        if rule and rule.state:
            query["state"] = rule.state
        return f"{base_url}/queue?{urlencode(query)}"


def policy_event(settings: Settings, queue: Queue, policy: str, text: str, now: float) -> AlertEvent:
    query = {"queue": queue.name, "server": queue.server, "layout": queue.layout, "state": State.DEAD}
    id, link = secrets.token_hex(8), f"{settings.base_url}/queue?{urlencode(query)}"
    about = About(id, Severity.WARNING, "gave-up", link, now, None, queue.server, queue.name, queue.layout)
    headline = inert(f"{one_line(queue.name, LONGEST_NAME)} on {queue.server}: {text}")
    detail = f"{inert(f'Policy: {policy}')}\n{link}"
    return AlertEvent(
        id, now, NotificationKind.GAVE_UP, json.dumps([DEFAULT_ROUTE]), headline, detail, about.dump()
    )


def title_of(event: AlertEvent) -> str:
    return f"[qdeck] {_LABELS[NotificationKind(event.kind)]}: {event.headline}"


def compose(kind: str, events: Sequence[AlertEvent], base_url: str) -> tuple[str, str]:
    """Returns the title and the body of one notification for several events of one kind."""
    title = (
        title_of(events[0])
        if len(events) == 1
        else f"[qdeck] {_LABELS[NotificationKind(kind)]}: {len(events)} alerts"
    )
    parts = [f"{each.headline}\n{each.detail}" for each in events[:MOST_LISTED]]
    if len(events) > MOST_LISTED:
        parts.append(f"And {len(events) - MOST_LISTED:,} more: {base_url}/alerts")
    return title, "\n\n".join(parts)


def _worst(rule: Rule | None, troubles: Sequence[Trouble]) -> Trouble:
    return max(troubles, key=lambda each: rule.extent(each[0]) if rule and each[0] else 0)


def _numbers(stats: QueueStats) -> str:
    counts = [f"{count:,} {state}" for state, count in stats.counts.items()]
    if stats.backlog_is_lower_bound:
        counts.insert(0, f"at least {stats.backlog:,} waiting")
    parts = [", ".join(counts)]
    if trend := stats.trend:
        if trend.flow:
            parts.append(phrases.flow(trend.flow))
        age = phrases.age(trend)
        words = (phrases.change(trend), phrases.outlook(trend), age and f"oldest {age}")
        parts.append(", ".join(filter(None, words)))
    return "; ".join(parts)


def inert(text: str) -> str:
    """Chat services act on <!channel>, @name and [text](url). A zero-width space stops them."""
    return re.sub(r"[<@\]]", "\\g<0>\u200b", text)
