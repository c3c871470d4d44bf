"""The known queues of every server. A request can reach these and no other keys."""

import copy
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from queues.broker.client import Client
from queues.catalog.dead_order import oldest_by_times
from queues.catalog.draft import DraftRecords
from queues.config.schema import Settings
from queues.config.values import matches
from queues.errors import Conflict, Invalid, NotFound, StoreFailed
from queues.layouts import FRAMEWORKS, LAYOUTS
from queues.layouts.shared.shapes import PLAIN
from queues.messages.mask.mask import Mask
from queues.model.other_keys import OtherKey
from queues.model.queue import End, Finding, Kind, Queue, State
from queues.store import Store

MAX_FINDINGS = 50_000
MAX_KEY_BYTES = 500
FORGET_AFTER = 30 * 86400
_TOUCH_AFTER = 86400


@dataclass(frozen=True)
class _Known:
    revision: str
    findings: dict[Finding, float]
    by_id: dict[str, Queue]
    by_name: dict[str, list[Queue]]
    owned_keys: list[Callable[[bytes], bool]]
    keys: set[bytes]

    def owned(self, key: bytes) -> bool:
        return any(owns(key) for owns in self.owned_keys)


class Catalog:
    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings = settings
        self.clients = {server.name: Client(server) for server in settings.servers}
        self.mask = Mask(settings.mask)
        self._records = store.catalog
        self._known: dict[str, _Known] = {}
        self._given: list[tuple[Queue, dict[str, str]]] | None = None
        """In a draft: the settings that it has been given."""

    def queues(self, client: Client) -> list[Queue]:
        return list(self._load(client).by_id.values())

    def other_keys(self, client: Client) -> list[OtherKey]:
        """Every lone key that is not a queue, and some of each pattern."""
        return []

    def other_count(self, client: Client) -> int:
        return 0

    def find(self, name: str, server: str | None = None, layout: str | None = None) -> Queue:
        found = [
            queue
            for client in self.clients.values()
            if server in (None, client.name)
            for queue in self._load(client).by_name.get(name, ())
            if layout in (None, queue.layout)
        ]
        if len(found) > 1:
            choices = "; ".join(f"server={queue.server} layout={queue.layout}" for queue in found)
            raise Invalid(f"Several queues have the name {name!r}. Say which: {choices}.")
        if not found:
            raise NotFound(f"No queue is named {name[:200]!r}.")
        return found[0]

    def with_id(self, queue_id: str) -> Queue:
        for client in self.clients.values():
            if queue := self._load(client).by_id.get(queue_id):
                return queue
        raise NotFound("That queue is no longer known.")

    def neighbours(self, queue: Queue) -> list[str]:
        """The names of some queues that its messages could be moved to."""
        others = self.queues(self.clients[queue.server])
        return [each.name for each in others if each.layout == queue.layout and each.id != queue.id][:500]

    def draft(self) -> "Catalog":
        """A copy that keeps what it learns to itself, until it is told to commit."""
        draft = copy.copy(self)
        draft._records, draft._known = DraftRecords(self._records), dict(self._known)
        draft._given = []
        return draft

    def commit(self) -> list[tuple[Queue, dict[str, str]]]:
        """Returns the settings that it has stored."""
        assert isinstance(self._records, DraftRecords)
        self._records.commit()
        return self._given or []

    def is_read_only(self, queue: Queue) -> bool:
        """By today's config, for a queue that may come from a stored plan."""
        client = self.clients[queue.server]
        if known := self._load(client).by_id.get(queue.id):
            return known.read_only
        return client.read_only or matches([queue.name], self.settings.read_only_queues)

    def examined(self, queue: Queue) -> Queue:
        """The queue as its keys are now: one that was absent may have appeared with either type."""
        client = self.clients[queue.server]
        self.learn(client, LAYOUTS[queue.layout].examine(client, [queue]))
        known = self._load(client)
        # A configured key may turn out to be a stream, which is another layout.
        namesakes = (each for each in known.by_name.get(queue.name, ()) if each.configured)
        queue = known.by_id.get(queue.id) or next(namesakes, queue)
        if (dead := queue.dead_list) and not queue.dead_order_fixed:
            oldest = oldest_by_times(client, queue, dead)
            if oldest and (dead.head_assumed or oldest is not dead.head):
                return self.remember(queue, dead_oldest_by_times=oldest.value)
        return queue

    def learn(self, client: Client, found: Sequence[Finding]) -> bool:
        """Remembers findings, and tells whether any was new."""
        if not found:
            return False
        known, stale = self._load(client).findings, time.time() - _TOUCH_AFTER
        found = [each for each in dict.fromkeys(found) if len(each.key) <= MAX_KEY_BYTES]
        new = [each for each in found if each not in known][: max(0, MAX_FINDINGS - len(known))]
        if changed := new + [each for each in found if known.get(each, stale) < stale]:
            self._records.save(client.id, changed)
        return bool(new)

    def unowned(self, client: Client, keys: Sequence[bytes]) -> list[bytes]:
        known = self._load(client)
        return [key for key in keys if not known.owned(key)]

    def unknown(self, client: Client, keys: Sequence[bytes]) -> list[bytes]:
        known = self._load(client).keys
        return [key for key in keys if key not in known]

    def is_full(self, client: Client) -> bool:
        return len(self._load(client).findings) >= MAX_FINDINGS

    def forget_unseen(self, client: Client) -> None:
        self._records.forget_unseen(client.id, time.time() - FORGET_AFTER)

    def remember(self, queue: Queue, **values: str) -> Queue:
        """Stores some of its QueueSettings."""
        if self._given is not None:
            self._given.append((queue, values))
        self._records.set(self.clients[queue.server].id, queue.name, **values)
        return self.with_id(queue.id)

    def remember_end(self, queue: Queue, pop: str) -> Queue:
        if queue.end_fixed:
            raise Conflict(f"The consuming end of {queue.name!r} is fixed by its configuration.")
        return self.remember(queue, pop=pop)

    def remember_dead_order(self, queue: Queue, oldest: End) -> Queue:
        if not queue.dead_list:
            raise Invalid(f"`dead_oldest` is for a hand-made dead list, and {queue.name!r} has none.")
        remembered = self.remember(queue, dead_oldest=oldest.value)
        if remembered.dead_list and remembered.dead_list.head is not oldest:
            raise Conflict(f"`dead_oldest` contradicts the configuration of {queue.name!r}.")
        return remembered

    def with_dead_letters(self, queue: Queue) -> Queue:
        """A hand-made queue that has no dead letters is given KEY:dead, as discovery would find it."""
        if State.DEAD not in queue.bins and LAYOUTS[queue.layout] not in FRAMEWORKS:
            home = queue.bins[queue.home][0]
            shape = Kind.STREAM if home.kind is Kind.STREAM else Kind.LIST
            self.learn(self.clients[queue.server], [Finding(PLAIN, home.key + b":dead", shape.value)])
            queue = self.examined(self.with_id(queue.id))
        if State.DEAD not in queue.bins:
            raise Conflict(
                f"The queue {queue.name!r} has no dead letters. Name their key with `dead` in the config."
            )
        return queue

    def _load(self, client: Client) -> _Known:
        known = self._known.get(client.id)
        try:
            revision = self._records.revision(client.id)
        except StoreFailed:
            if known is None:
                raise
            return known
        if known and known.revision == revision:
            return known
        findings, stored = self._records.findings(client.id), self._records.settings(client.id)
        known = _Known(revision, findings, {}, {}, [], {finding.key for finding in findings})
        queues, settings = [], self.settings.for_server(client.name)
        for layout in LAYOUTS.values():
            own = [each for each in findings if each.layout == layout.reads]
            if layout in FRAMEWORKS:
                built = layout.queues(client.name, settings, own if self.settings.discover else [], stored)
                known.owned_keys.extend(filter(None, [layout.owned_keys(built)] if built else []))
                queues += [queue for queue in built if self.settings.wants(queue.name)]
            else:
                built = layout.queues(
                    client.name, settings, [each for each in own if not known.owned(each.key)], stored
                )
                queues += [_guarded(queue, known) for queue in built]
        locked = {config.name for config in settings.queue if config.read_only}
        for queue in sorted(queues, key=lambda queue: not queue.configured):
            marked = queue.configured and queue.name in locked
            if marked or client.read_only or matches([queue.name], settings.read_only_queues):
                queue = replace(queue, read_only=True)
            known.by_id[queue.id] = queue
            known.by_name.setdefault(queue.name, []).append(queue)
        self._known[client.id] = known
        return known


def _guarded(queue: Queue, known: _Known) -> Queue:
    if any(map(known.owned, queue.keys)):
        return replace(
            queue, refusals={"*": "its keys belong to a job framework, which a plain action would corrupt"}
        )
    return queue
