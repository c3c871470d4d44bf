"""Finding queues among a server's keys, in steps so small that Redis never notices."""

import re
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import TypeVar

from queues.broker.client import Client
from queues.broker.replies import info_fields
from queues.catalog import parked
from queues.catalog.catalog import MAX_FINDINGS, MAX_KEY_BYTES, Catalog
from queues.catalog.census import Census, Members
from queues.catalog.known import Known
from queues.catalog.others import EXAMPLES, MOST_GROUPS, group_of
from queues.catalog.patterns import MANY, Patterns
from queues.catalog.sorter import WHOLE, Sorter
from queues.catalog.survey import GROWS, PatternKeys, Survey
from queues.errors import Problem, Refused
from queues.layouts import FRAMEWORKS
from queues.layouts.capabilities import CountsKeys
from queues.layouts.shared import shapes
from queues.loops import log_failure
from queues.model.keys import OWN_PREFIX
from queues.model.other_keys import KeyClass, KeyGroup
from queues.model.queue import DiscoveredKey, Kind

T = TypeVar("T")

KINDS = (Kind.LIST, Kind.ZSET, Kind.STREAM)
SAVE_EVERY = 2
"""Each save makes every worker rebuild its list of queues, so saves are spaced out."""
RESHAPED = 100
"""In each pass, the scores of so many known sorted sets are judged afresh."""
_SETS_A_STEP = 300
_KEYS_A_SCAN = 1000


def discover(catalog: Catalog, client: Client) -> Iterator[bool]:
    """One pass, for a command that runs with no dashboard."""
    return Discovery(catalog, client).run()


class Discovery:
    """Passes over one server's keys again and again. What it must remember stays in this process."""

    def __init__(self, catalog: Catalog, client: Client) -> None:
        self._catalog, self._client = catalog, client
        self._patterns = {kind: Patterns() for kind in KINDS}
        self._surveys = {kind: Survey(client, kind) for kind in KINDS}
        self._sorters = {kind: Sorter(client, kind, self._surveys[kind]) for kind in KINDS}
        self._others: dict[Kind, set[bytes]] = {kind: set() for kind in KINDS}
        """The large patterns of other keys, which the frameworks need not be asked about again."""
        self._waiting: list[DiscoveredKey] = []
        """Findings that there was no room for. The rest of the pass may make some."""
        self._reshaped = self._steps = self._expected_steps = 0
        self._enabled = catalog.settings.discover or bool(catalog.settings.for_server(client.name).families)
        self.scanned: float | None = 0.0 if self._enabled else None
        """The share of the first pass that is done. None after it."""
        self.keys = 0
        """How many the last pass came by."""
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
        catalog.save_groups(client, groups[:MOST_GROUPS])
        self.limited |= len(self._waiting) > catalog.room(client)
        changed = catalog.learn(client, self._waiting)
        catalog.forget_unseen(client)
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
        saved_at, count = time.monotonic(), 0
        for keys in self._scan(None):
            count += len(keys)
            # A parked list's name ends in its queue's key, which a framework could take for its own.
            if own := set(filter(parked.is_parked, keys)):
                parked_keys += own
                keys = [key for key in keys if key not in own]
            found += self._recognise(keys, None)
            if time.monotonic() - saved_at < SAVE_EVERY and len(found) < 20_000:
                yield False
                continue
            yield self._learn(found)
            found, saved_at = [], time.monotonic()
        self.keys = count
        for layout in FRAMEWORKS:
            if isinstance(layout, CountsKeys):
                layout.scan_finished(self._client)
        changed, known = self._learn(found), self._known()
        yield self._learn(parked.keeping(parked_keys, known.built.queues, known.findings)) or changed

    def _find(self, kind: Kind) -> Generator[bool, None, list[KeyGroup]]:
        """Answers the other keys of the type."""
        known = self._known()
        census, saved_at = Census(self._patterns[kind], known.plain), time.monotonic()
        for keys in self._scan(kind):
            # The empty key is legal, but no request could name it.
            keys = [key for key in keys if 0 < len(key) <= MAX_KEY_BYTES and not key.startswith(OWN_PREFIX)]
            if not (known.settings.discover and known.settings.wants_all):
                keys = list(filter(known.wanted, keys))
            keys = known.built.unowned(keys)
            patterns = dict(zip(keys, map(self._patterns[kind].of, keys), strict=True))
            # A sorted set with any name may turn out to be a framework's, long after it was first seen.
            settled = () if kind is Kind.ZSET else known.plain
            strangers = [
                key for key in keys if patterns[key] not in self._others[kind] and key not in settled
            ]
            if changed := self._learn(self._recognise(strangers, kind)):
                known = self._known()
                patterns = {key: patterns[key] for key in known.built.unowned(keys)}
            census.add(patterns)
            if self.scanned is not None and time.monotonic() - saved_at >= SAVE_EVERY:
                changed |= yield from self._show_early(kind, census.groups())
                saved_at = time.monotonic()
            yield changed
        self.limited |= census.overflowed
        return (yield from self._settle(kind, census.groups()))

    def _show_early(self, kind: Kind, groups: Mapping[bytes, Members]) -> Generator[bool, None, bool]:
        """On a large server, lone queues need not wait for the end of the first pass."""
        known = self._known()
        lone = {pattern: members for pattern, members in groups.items() if len(members.keys) <= EXAMPLES}
        result = yield from _quietly(self._sorters[kind].sort(lone, known, self._catalog.room(self._client)))
        new = [key for key in result.sampled if key not in known.plain]
        return self._catalog.learn(self._client, (yield from self._findings(kind, new, known)))

    def _settle(self, kind: Kind, groups: Mapping[bytes, Members]) -> Generator[bool, None, list[KeyGroup]]:
        catalog, client, survey = self._catalog, self._client, self._surveys[kind]
        known = self._known()
        result = yield from _quietly(self._sorters[kind].sort(groups, known, catalog.room(client)))
        own = known.rulings.own
        growing = [key for key in result.sampled if key in own and own[key].evidence == GROWS]
        yield from _quietly(survey.round(result.piles, known.plain, growing))
        self._others[kind] = {pile.pattern for pile in result.piles if len(pile.keys) > MANY}
        taken_back = set(survey.doubts)
        for pile in result.piles:
            if pile.verdict is KeyClass.UNDECIDED:
                taken_back |= survey.likeliest(pile, known.plain)
        dropped = [key for pile in result.piles for key in _dropped(pile, known) if key not in taken_back]
        dropped += self._gone(kind, groups, known)
        findings = yield from self._findings(kind, [*taken_back, *result.sampled], known)
        catalog.forget(client, dropped)
        catalog.doubt(client, survey.doubts | dict.fromkeys(survey.cleared))
        self.limited |= result.limited
        yield self._learn(findings) or bool(dropped or survey.doubts)
        others = []
        for pile in result.piles:
            keys = [key for key in pile.keys if key not in taken_back] if taken_back else pile.keys
            if keys:
                examples = list(map(survey.example, sorted(keys[:EXAMPLES])))
                others.append(
                    group_of(pile.pattern, kind, pile.classification, len(keys) + pile.more, examples)
                )
        return others

    def _gone(self, kind: Kind, groups: Mapping[bytes, Members], known: Known) -> list[bytes]:
        """Findings that are no longer in Redis. An empty queue is not either, so only crowds are dropped."""
        present = {key for members in groups.values() for key in members.keys if key in known.plain}
        absent = [
            key
            for key in known.plain.keys() - present - known.queue_keys
            if shapes.kind_of(known.plain[key].shape) is kind
        ]
        unwanted = {key for key in absent if not known.wanted(key)} if len(absent) > MANY else set()
        census = Census(self._patterns[kind], known.plain)
        kept = {key for key, ruling in known.rulings.own.items() if not ruling.verdict} | unwanted
        census.add({key: self._patterns[kind].of(key) for key in absent if key not in kept})
        most = MANY if kind is Kind.ZSET or known.counted > MAX_FINDINGS // 2 else WHOLE
        crowds = (
            members.keys
            for pattern, members in census.groups().items()
            if len(members.keys) > (MANY if pattern in self._others[kind] else most)
        )
        return [*unwanted, *(key for keys in crowds for key in keys)]

    def _findings(
        self, kind: Kind, keys: Sequence[bytes], known: Known
    ) -> Generator[bool, None, list[DiscoveredKey]]:
        same, asked = [], []
        for key in keys:
            finding = known.plain.get(key)
            if finding and shapes.kind_of(finding.shape) is kind:
                same.append(finding)
            else:
                asked.append(key)
        if kind is not Kind.ZSET:
            return same + shapes.shapes_of(self._client, asked[:MAX_FINDINGS], kind)
        self._reshaped = self._reshaped + RESHAPED if self._reshaped + RESHAPED < len(same) else 0
        turn = slice(self._reshaped, self._reshaped + RESHAPED)
        # Beyond the room that there is, only so many that a want of it shows.
        asked = [each.key for each in same[turn]] + asked[: max(0, MAX_FINDINGS - known.counted) + WHOLE]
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
        if self._catalog.room(self._client) <= 0 and len(self._waiting) < MAX_FINDINGS:
            known = self._known()
            self._waiting += [each for each in dict.fromkeys(found) if each not in known.findings]
        return changed

    def _known(self) -> Known:
        return self._catalog.known(self._client)


def _dropped(pile: PatternKeys, known: Known) -> list[bytes]:
    """A few keys that were ruled against keep their findings, and are back at once if that is taken back."""
    ruled = pile.verdict in (KeyClass.DECLARED, KeyClass.CAPPED, KeyClass.RESCORED)
    if ruled and len(pile.keys) <= EXAMPLES:
        return []
    return [key for key in pile.keys if key in known.plain]


def _quietly(steps: Generator[None, None, T]) -> Generator[bool, None, T]:
    """Steps that change no queue."""
    while True:
        try:
            next(steps)
        except StopIteration as done:
            result: T = done.value
            return result
        yield False


def _key_count(catalog: Catalog, client: Client) -> int:
    """0 if the Redis user may not ask."""
    (server,) = (each for each in catalog.settings.servers if each.name == client.name)
    try:
        replies = client.everywhere("INFO", "keyspace")
    except Refused:
        return 0
    lines = (info_fields(reply).get(f"db{server.url.options.get('db', 0)}", "") for reply in replies)
    return sum(int(found[1]) for line in lines if (found := re.search(r"keys=(\d+)", line)))
