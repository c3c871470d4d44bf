"""A view of the catalog that stores nothing, so that planning can return what it would learn."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from queues.catalog.catalog import Catalog
from queues.model.clock import Clock
from queues.model.other_keys import KeyDecision, KeyGroup
from queues.model.queue import DiscoveredKey, Queue, QueueSettings
from queues.store.catalog import CatalogRecords

Values = Mapping[str, str | None]


@dataclass(frozen=True)
class Learnt:
    """What a draft has learnt. Nothing of it is stored until `save` is called."""

    keys: Mapping[str, Sequence[DiscoveredKey]]
    """The new or changed keys, by server id."""
    settings: Mapping[tuple[str, str], Values]
    """The changed QueueSettings, by server id and queue name."""
    remembered: Sequence[tuple[Queue, Values]]
    """The settings in the order in which they were given, each with its queue, for the activity."""

    def save(self, records: CatalogRecords) -> None:
        for server_id, keys in self.keys.items():
            records.save(server_id, keys)
        for (server_id, name), values in self.settings.items():
            records.set(server_id, name, **values)


class CatalogDraft(Catalog):
    """It answers as the catalog would if all that it has learnt were stored."""

    def __init__(self, catalog: Catalog) -> None:
        self.settings, self.clock, self.clients = catalog.settings, catalog.clock, catalog.clients
        self.mask, self.holdings, self._alert_globs = catalog.mask, catalog.holdings, catalog._alert_globs
        self.records = self._overlay = _OverlayRecords(catalog.records, catalog.clock)
        # It starts from the queues that the catalog has built, and builds anew only if it learns.
        self._inventory, self._others = dict(catalog._inventory), dict(catalog._others)
        self._building = catalog._building
        self._remembered: list[tuple[Queue, Values]] = []

    def remember(self, queue: Queue, **values: str | None) -> Queue:
        self._remembered.append((queue, values))
        return super().remember(queue, **values)

    def learnt(self) -> Learnt:
        return Learnt(self._overlay.saved_keys(), self._overlay.saved_settings(), tuple(self._remembered))


class _OverlayRecords(CatalogRecords):
    """The stored records, with changes that are held in memory on top of them."""

    def __init__(self, stored: CatalogRecords, clock: Clock) -> None:
        self._stored, self._clock = stored, clock
        self._discovered: dict[str, dict[tuple[str, bytes], DiscoveredKey | None]] = {}
        """None for one that is to be forgotten."""
        self._settings: dict[tuple[str, str], dict[str, str | None]] = {}
        self._groups: dict[str, Sequence[KeyGroup]] = {}
        self._stamp = ""

    def revision(self, server_id: str) -> str:
        return self._stored.revision(server_id) + self._stamp

    def discovered_revision(self, server_id: str) -> str:
        return self._stored.discovered_revision(server_id) + (self._stamp if self._discovered else "")

    def discovered_keys(self, server_id: str) -> dict[DiscoveredKey, float]:
        held = self._discovered.get(server_id, {})
        stored = self._stored.discovered_keys(server_id).items()
        kept = {each: seen_at for each, seen_at in stored if (each.layout, each.key) not in held}
        return kept | dict.fromkeys(filter(None, held.values()), self._clock.now())

    def settings(self, server_id: str) -> dict[str, QueueSettings]:
        found = self._stored.settings(server_id)
        for (server, queue), values in self._settings.items():
            if server == server_id:
                found[queue] = replace(found.get(queue, QueueSettings()), **values)
        return found

    def save(self, server_id: str, found: Sequence[DiscoveredKey]) -> None:
        self._discovered.setdefault(server_id, {}).update(((each.layout, each.key), each) for each in found)
        self._stamp = secrets.token_hex(8)

    def set(self, server_id: str, queue: str, **values: str | None) -> None:
        self._settings.setdefault((server_id, queue), {}).update(values)
        self._stamp = secrets.token_hex(8)

    def forget(self, server_id: str, layout: str, keys: Sequence[bytes]) -> None:
        self._discovered.setdefault(server_id, {}).update(((layout, key), None) for key in keys)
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

    def saved_keys(self) -> dict[str, list[DiscoveredKey]]:
        return {server_id: list(filter(None, held.values())) for server_id, held in self._discovered.items()}

    def saved_settings(self) -> dict[tuple[str, str], Values]:
        return {place: dict(values) for place, values in self._settings.items()}
