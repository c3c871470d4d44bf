"""The catalog's records with changes held back, so that planning can learn without writing."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from queues.model.clock import Clock
from queues.model.other_keys import KeyDecision, KeyGroup
from queues.model.queue import DiscoveredKey, Queue, QueueSettings
from queues.store.catalog import CatalogRecords


class DraftRecords(CatalogRecords):
    def __init__(self, stored: CatalogRecords, clock: Clock) -> None:
        self._stored, self._clock = stored, clock
        self._findings: dict[str, dict[tuple[str, bytes], DiscoveredKey | None]] = {}
        """None for one that is to be forgotten."""
        self._settings: dict[tuple[str, str], dict[str, str | None]] = {}
        self._groups: dict[str, Sequence[KeyGroup]] = {}
        self._stamp = ""
        self.given: list[tuple[Queue, dict[str, str | None]]] = []
        """The settings, each with its queue, for the activity."""

    def revision(self, server_id: str) -> str:
        return self._stored.revision(server_id) + self._stamp

    def findings_revision(self, server_id: str) -> str:
        return self._stored.findings_revision(server_id) + (self._stamp if self._findings else "")

    def findings(self, server_id: str) -> dict[DiscoveredKey, float]:
        held = self._findings.get(server_id, {})
        stored = self._stored.findings(server_id).items()
        kept = {each: seen_at for each, seen_at in stored if (each.layout, each.key) not in held}
        return kept | dict.fromkeys(filter(None, held.values()), self._clock.now())

    def settings(self, server_id: str) -> dict[str, QueueSettings]:
        found = self._stored.settings(server_id)
        for (server, queue), values in self._settings.items():
            if server == server_id:
                found[queue] = replace(found.get(queue, QueueSettings()), **values)
        return found

    def save(self, server_id: str, found: Sequence[DiscoveredKey]) -> None:
        self._findings.setdefault(server_id, {}).update(((each.layout, each.key), each) for each in found)
        self._stamp = secrets.token_hex(8)

    def set(self, server_id: str, queue: str, **values: str | None) -> None:
        self._settings.setdefault((server_id, queue), {}).update(values)
        self._stamp = secrets.token_hex(8)

    def forget(self, server_id: str, layout: str, keys: Sequence[bytes]) -> None:
        self._findings.setdefault(server_id, {}).update(((layout, key), None) for key in keys)
        self._stamp = secrets.token_hex(8)

    def decisions(self, server_id: str) -> list[KeyDecision]:
        return self._stored.decisions(server_id)

    def groups_revision(self, server_id: str) -> str:
        return self._stamp if server_id in self._groups else self._stored.groups_revision(server_id)

    def groups(self, server_id: str) -> Sequence[KeyGroup]:
        return self._groups[server_id] if server_id in self._groups else self._stored.groups(server_id)

    def save_groups(self, server_id: str, groups: Sequence[KeyGroup]) -> None:
        self._groups[server_id] = groups
        self._stamp = secrets.token_hex(8)

    def forget_unseen(self, server_id: str, since: float) -> None:
        pass

    def commit(self) -> None:
        for server_id, held in self._findings.items():
            self._stored.save(server_id, list(filter(None, held.values())))
        for (server_id, queue), values in self._settings.items():
            self._stored.set(server_id, queue, **values)
