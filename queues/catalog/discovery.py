"""Finding queues among a server's keys, in steps so small that Redis never notices."""

import re
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import TypeVar

from queues.broker.client import Client
from queues.broker.replies import info_fields
from queues.catalog import parked
from queues.catalog.catalog import MAX_KEY_BYTES, Catalog
from queues.catalog.classification.classifier import WHOLE, Classifier
from queues.catalog.classification.rechecks import GROWS, FoldedKeys, Rechecker
from queues.catalog.inventory import MAX_DISCOVERED, Inventory
from queues.catalog.other_keys import EXAMPLES, MOST_GROUPS, group_of
from queues.catalog.patterns import MANY, KeysByPattern, PatternMembers, Patterns
from queues.errors import Problem, Refused
from queues.layouts import FRAMEWORKS
from queues.layouts.capabilities import CountsKeys
from queues.layouts.schedulers.registry import IndexFinder
from queues.layouts.shared import shapes
from queues.loops import log_failure
from queues.model.keys import OWN_PREFIX
from queues.model.other_keys import KeyClass, KeyGroup
from queues.model.queue import DiscoveredKey, KeyUse, Kind

T = TypeVar("T")

KINDS = (Kind.LIST, Kind.ZSET, Kind.STREAM)
SAVE_EVERY = 2
"""Each save makes every worker rebuild its list of queues, so saves are spaced out."""
RESHAPED = 100
"""In each pass, the scores of this many known sorted sets are examined again."""
FORGET_AFTER = 30 * 86400
_SETS_A_STEP = 300
_KEYS_A_SCAN = 1000


def discover(catalog: Catalog, client: Client) -> Iterator[bool]:
    """Runs one pass, for a command that runs with no dashboard."""
    return Discovery(catalog, client).run()


class Discovery:
    """Passes over one server's keys again and again. What it must remember stays in this process."""

    def __init__(self, catalog: Catalog, client: Client) -> None:
        self._catalog, self._client = catalog, client
        self._patterns = {kind: Patterns() for kind in KINDS}
        self._recheckers = {kind: Rechecker(client, kind) for kind in KINDS}
        self._classifiers = {kind: Classifier(client, kind, self._recheckers[kind].budget) for kind in KINDS}
        self._index_finder = IndexFinder(client)
        self._others: dict[Kind, set[bytes]] = {kind: set() for kind in KINDS}
        """The large patterns of other keys, which the frameworks need not be asked about again."""
        self._waiting: list[DiscoveredKey] = []
        """Discovered keys that there was no room for. The rest of the pass may make some."""
        self._reshaped = self._steps = self._expected_steps = 0
        self._enabled = catalog.settings.discover or bool(catalog.settings.for_server(client.name).families)
        self.scanned: float | None = 0.0 if self._enabled else None
        """The share of the first pass that is done. None after it."""
        self.keys = 0
        """How many keys the last pass scanned."""
        self.limited = False
        """Whether the last pass left queues out for want of room."""

    def run(self) -> Iterator[bool]:
        """One pass over the keys. Yields after each step whether the list of queues has changed."""
        catalog, client = self._catalog, self._client
        if not self._enabled:
            if catalog.learn(client, parked.existing(client, catalog.queues(client))):
                yield True
            return
        self._waiting, self._steps, self.limited = [], 0, False
        if self.scanned is not None:
            self._expected_steps = (1 + len(KINDS)) * (_key_count(catalog, client) // _KEYS_A_SCAN + 1)
        # Frameworks come first, so that their keys are never taken for hand-made queues.
        yield from self._find_frameworks()
        groups: list[KeyGroup] = []
        for kind in KINDS:
            groups += yield from self._find(kind)
        groups.sort(key=lambda group: (-group.count, group.pattern))
        catalog.records.save_groups(client.id, groups[:MOST_GROUPS])
        self.limited |= len(self._waiting) > self._inventory().room
        changed = catalog.learn(client, self._waiting)
        catalog.records.forget_unseen(client.id, catalog.clock.now() - FORGET_AFTER)
        self._waiting, self.scanned = [], None
        yield changed

    def _scan(self, kind: Kind | None) -> Iterator[list[bytes]]:
        for keys in self._client.scan(*(("TYPE", kind.value) if kind else ())):
            self._steps += 1
            if self.scanned is not None and self._expected_steps > 1 + len(KINDS):
                self.scanned = min(0.99, self._steps / self._expected_steps)
            yield keys

    def _find_frameworks(self) -> Iterator[bool]:
        found: list[DiscoveredKey] = []
        parked_keys: list[bytes] = []
        saved_at, count, known = time.monotonic(), 0, self._inventory().discovered_keys
        for keys in self._scan(None):
            count += len(keys)
            # A parked list's name ends in its queue's key, which a framework could take for its own.
            if own := set(filter(parked.is_parked, keys)):
                parked_keys += own
                keys = [key for key in keys if key not in own]
            found += self._recognise(keys, None)
            if self._catalog.settings.discover:
                found += self._index_finder.among(keys, known)
            if time.monotonic() - saved_at < SAVE_EVERY and len(found) < 20_000:
                yield False
                continue
            yield self._learn(found)
            found, saved_at = [], time.monotonic()
        self.keys = count
        for layout in FRAMEWORKS:
            if isinstance(layout, CountsKeys):
                layout.scan_finished(self._client)
        yield self._learn(found)
        yield from self._scan_other_databases()
        inventory = self._inventory()
        yield self._learn(parked.keeping(parked_keys, inventory.assembled.queues, inventory.discovered_keys))

    def _scan_other_databases(self) -> Iterator[bool]:
        elsewhere = [queue for queue in self._inventory().queues if queue.database is not None]
        for layout in FRAMEWORKS:
            if isinstance(layout, CountsKeys):
                own = [queue for queue in elsewhere if queue.layout == layout.name]
                yield from map(self._learn, layout.scan_other_databases(self._client, own))

    def _find(self, kind: Kind) -> Generator[bool, None, list[KeyGroup]]:
        """Scans the keys of one type, and returns the groups of those that are no queues."""
        inventory = self._inventory()
        by_pattern, saved_at = KeysByPattern(self._patterns[kind], inventory.plain), time.monotonic()
        for keys in self._scan(kind):
            # The empty key is legal, but no request could name it.
            keys = [key for key in keys if 0 < len(key) <= MAX_KEY_BYTES and not key.startswith(OWN_PREFIX)]
            if not (inventory.settings.discover and inventory.settings.wants_all):
                keys = list(filter(inventory.wanted, keys))
            keys = inventory.assembled.unowned(keys)
            patterns = dict(zip(keys, map(self._patterns[kind].of, keys), strict=True))
            # A sorted set with any name may turn out to be a framework's, long after it was first seen.
            settled = () if kind is Kind.ZSET else inventory.plain
            unknown = [key for key in keys if patterns[key] not in self._others[kind] and key not in settled]
            if changed := self._learn(self._recognise(unknown, kind)):
                inventory = self._inventory()
                patterns = {key: patterns[key] for key in inventory.assembled.unowned(keys)}
            by_pattern.add(patterns)
            if self.scanned is not None and time.monotonic() - saved_at >= SAVE_EVERY:
                changed |= yield from self._show_early(kind, by_pattern.groups())
                saved_at = time.monotonic()
            yield changed
        self.limited |= by_pattern.overflowed
        return (yield from self._classify(kind, by_pattern.groups()))

    def _show_early(self, kind: Kind, groups: Mapping[bytes, PatternMembers]) -> Generator[bool, None, bool]:
        """On a large server, lone queues need not wait for the end of the first pass."""
        inventory = self._inventory()
        lone = {pattern: members for pattern, members in groups.items() if len(members.keys) <= EXAMPLES}
        result = yield from _quietly(self._classifiers[kind].classify(lone, inventory))
        new = [key for key in result.sampled if key not in inventory.plain]
        return self._catalog.learn(self._client, (yield from self._with_shapes(kind, new, inventory)))

    def _classify(
        self, kind: Kind, groups: Mapping[bytes, PatternMembers]
    ) -> Generator[bool, None, list[KeyGroup]]:
        """Stores the keys that are to be sampled, forgets those that are not, and returns the latter."""
        catalog, client, rechecker = self._catalog, self._client, self._recheckers[kind]
        inventory = self._inventory()
        result = yield from _quietly(self._classifiers[kind].classify(groups, inventory))
        own = inventory.key_evidence.own
        growing = [key for key in result.sampled if key in own and own[key].evidence == GROWS]
        rechecked = yield from _quietly(rechecker.recheck(result.folded, inventory.plain, growing))
        self._others[kind] = {group.pattern for group in result.folded if len(group.keys) > MANY}
        unfolded = set(rechecked.unfolded)
        for group in result.folded:
            if group.verdict is KeyClass.UNDECIDED:
                unfolded |= rechecker.likeliest_queues(group, inventory.plain)
        dropped = [
            key for group in result.folded for key in _dropped(group, inventory) if key not in unfolded
        ]
        dropped += self._gone(kind, groups, inventory)
        found = yield from self._with_shapes(kind, [*unfolded, *result.sampled], inventory)
        if dropped:
            catalog.records.forget(client.id, shapes.PLAIN, dropped)
        catalog.doubt(client, rechecked.unfolded | dict.fromkeys(rechecked.refolded))
        self.limited |= result.limited
        yield self._learn(found) or bool(dropped or rechecked.unfolded)
        others = []
        for group in result.folded:
            if keys := [key for key in group.keys if key not in unfolded] if unfolded else group.keys:
                examples, count = (
                    list(map(rechecker.example, sorted(keys[:EXAMPLES]))),
                    len(keys) + group.more,
                )
                others.append(group_of(group.pattern, kind, group.classification, count, examples))
        return others

    def _gone(self, kind: Kind, groups: Mapping[bytes, PatternMembers], inventory: Inventory) -> list[bytes]:
        """Returns the absent keys to forget. An empty queue is absent too, so only large patterns go."""
        present = {key for members in groups.values() for key in members.keys if key in inventory.plain}
        absent = [
            key
            for key in inventory.plain.keys() - present - inventory.queue_keys
            if shapes.kind_of(inventory.plain[key].shape) is kind
        ]
        unwanted = {key for key in absent if not inventory.wanted(key)} if len(absent) > MANY else set()
        by_pattern = KeysByPattern(self._patterns[kind], inventory.plain)
        kept = {
            key for key, own in inventory.key_evidence.own.items() if own.use is not KeyUse.OTHER
        } | unwanted
        by_pattern.add({key: self._patterns[kind].of(key) for key in absent if key not in kept})
        most = MANY if kind is Kind.ZSET or inventory.room < MAX_DISCOVERED // 2 else WHOLE
        crowds = (
            members.keys
            for pattern, members in by_pattern.groups().items()
            if len(members.keys) > (MANY if pattern in self._others[kind] else most)
        )
        return [*unwanted, *(key for keys in crowds for key in keys)]

    def _with_shapes(
        self, kind: Kind, keys: Sequence[bytes], inventory: Inventory
    ) -> Generator[bool, None, list[DiscoveredKey]]:
        same, asked = [], []
        for key in keys:
            discovered = inventory.plain.get(key)
            if discovered and shapes.kind_of(discovered.shape) is kind:
                same.append(discovered)
            else:
                asked.append(key)
        if kind is not Kind.ZSET:
            return same + shapes.shapes_of(self._client, asked[:MAX_DISCOVERED], kind)
        self._reshaped = self._reshaped + RESHAPED if self._reshaped + RESHAPED < len(same) else 0
        turn = slice(self._reshaped, self._reshaped + RESHAPED)
        # Ask about a few more keys than there is room for, so that the lack of room is reported.
        asked = [each.key for each in same[turn]] + asked[: max(0, inventory.room) + WHOLE]
        del same[turn]
        for at in range(0, len(asked), _SETS_A_STEP):
            same += shapes.shapes_of(self._client, asked[at : at + _SETS_A_STEP], kind)
            yield False
        return same

    def _recognise(self, keys: list[bytes], kind: Kind | None) -> list[DiscoveredKey]:
        found: list[DiscoveredKey] = []
        for layout in FRAMEWORKS if keys and self._catalog.settings.discover else ():
            try:
                found += layout.recognise(self._client, self._catalog.settings, keys, kind)
            except Problem:
                raise
            except Exception as error:
                log_failure(f"discovering {layout.name} queues", error)
        return found

    def _learn(self, found: Sequence[DiscoveredKey]) -> bool:
        if not found:
            return False
        changed = self._catalog.learn(self._client, found)
        if self._inventory().room <= 0 and len(self._waiting) < MAX_DISCOVERED:
            inventory = self._inventory()
            self._waiting += [each for each in dict.fromkeys(found) if each not in inventory.discovered_keys]
        return changed

    def _inventory(self) -> Inventory:
        return self._catalog.inventory(self._client)


def _dropped(group: FoldedKeys, inventory: Inventory) -> list[bytes]:
    """Returns the keys to forget. A few that evidence folded are kept, to return at once if it changes."""
    by_evidence = group.verdict in (KeyClass.DECLARED, KeyClass.CAPPED, KeyClass.RESCORED)
    if by_evidence and len(group.keys) <= EXAMPLES:
        return []
    return [key for key in group.keys if key in inventory.plain]


def _quietly(steps: Generator[None, None, T]) -> Generator[bool, None, T]:
    """Runs steps that change no queue, yielding False for each."""
    while True:
        try:
            next(steps)
        except StopIteration as done:
            result: T = done.value
            return result
        yield False


def _key_count(catalog: Catalog, client: Client) -> int:
    """Returns the number of keys in the database, or 0 if the Redis user may not ask."""
    (server,) = (each for each in catalog.settings.servers if each.name == client.name)
    try:
        replies = client.everywhere("INFO", "keyspace")
    except Refused:
        return 0
    lines = (info_fields(reply).get(f"db{server.url.options.get('db', 0)}", "") for reply in replies)
    return sum(int(found[1]) for line in lines if (found := re.search(r"keys=(\d+)", line)))
