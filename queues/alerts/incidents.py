"""Which receiver has an incident open for which alert, and so who is sent what."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from queues.store.notifications import About, AlertEvent, Incident, NotificationKind

Addressed = tuple[str, About]
"""A target, and the alert as that target knows it."""


class Incidents:
    """The open incidents of some alerts. An alert's end is sent to the targets that got its trigger."""

    def __init__(self, stored: Sequence[Incident], configured: Container[str]) -> None:
        self._configured = configured
        self._open: dict[str, dict[str, Incident]] = {}
        for each in stored:
            self._open.setdefault(each.alert_id, {})[each.target] = each

    @property
    def open(self) -> list[Incident]:
        return [each for mine in self._open.values() for each in mine.values()]

    def follow(self, event: AlertEvent, about: About, routed: Sequence[str]) -> list[Addressed]:
        """Applies an event, and returns who must be told. `routed` are its routes' present targets."""
        if about.heir:
            return list(self._merge(about, about.heir))
        if event.kind == NotificationKind.GAVE_UP:
            return [(target, about) for target in routed]
        if NotificationKind(event.kind).ends:
            return self._close(about, routed)
        mine = self._open.setdefault(about.key, {})
        for target in routed:
            mine.setdefault(target, Incident(about.key, target, about.dump()))
        return [(target, _as_opened(mine[target], about)) for target in routed]

    def _close(self, about: About, routed: Sequence[str]) -> list[Addressed]:
        closed = {each.target: _as_opened(each, about) for each in self._open.pop(about.key, {}).values()}
        # A URL that is gone may only have been edited, and still lead to the same service.
        gone = [known for target, known in closed.items() if target not in self._configured]
        stand_ins = [(target, known) for known in gone for target in routed if target not in closed]
        return list(dict.fromkeys([*closed.items(), *stand_ins]))

    def _merge(self, about: About, heir: str) -> Iterator[Addressed]:
        """Hands each incident to the alert that takes over, or closes it where that alert has its own."""
        heirs = self._open.setdefault(heir, {})
        for target, incident in self._open.pop(about.key, {}).items():
            if target in heirs:
                yield target, _as_opened(incident, about)
            else:
                heirs[target] = replace(incident, alert_id=heir)


def _as_opened(incident: Incident, now: About) -> About:
    """Receivers match an end to its start by key and labels, which a hand-over must not change."""
    return replace(About.load(incident.about), link=now.link, ended_at=now.ended_at)
