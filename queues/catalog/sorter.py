"""Which of a pass's keys are sampled, and which are other keys."""

import math
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from queues.broker.client import Client
from queues.catalog import hints, looks
from queues.catalog.census import Members
from queues.catalog.known import Known
from queues.catalog.others import EXAMPLES
from queues.catalog.patterns import MANY
from queues.catalog.survey import KEYS_A_STEP, PatternKeys, Survey
from queues.errors import Refused
from queues.layouts.shared import companions, framework
from queues.model.other_keys import Classification, KeyClass
from queues.model.queue import KeyUse, Kind

WHOLE = 10_000
"""An undecided pattern of up to so many keys is sampled whole."""
CROWD = 1000
PROBES = 20
PROBE_AGAIN = 600
KEPT_FREE = 5000
"""A large family of queues leaves so much of the limit to other queues."""
KEPT_FREE_OF_UNDECIDED = 25_000

UNDECIDED = Classification(
    KeyClass.UNDECIDED,
    "Too many keys share this pattern to sample them all. "
    "Their lengths are read in turn, and those that are longest or that change are sampled.",
)


@dataclass
class Sorted:
    sampled: list[bytes] = field(default_factory=list)
    piles: list[PatternKeys] = field(default_factory=list)
    room: int = 0
    limited: bool = False
    """Some queues were left out for want of room."""


class Sorter:
    """Of the keys of one type. It remembers its judgements, so that a known key costs no command."""

    def __init__(self, client: Client, kind: Kind, survey: Survey) -> None:
        self._client, self._kind, self._survey = client, kind, survey
        self._of_keys: dict[bytes, Classification | None] = {}
        self._of_patterns: dict[bytes, tuple[Classification | None, float]] = {}

    def sort(self, groups: Mapping[bytes, Members], known: Known, room: int) -> Generator[None, None, Sorted]:
        """Yields after each bounded step."""
        result, undecided = Sorted(room=room), {}
        for pattern, members in groups.items():
            if keys := self._by_rulings(pattern, members, known, result):
                undecided[pattern] = keys
        if self._kind is Kind.ZSET:
            yield from self._by_looks(undecided, groups, known, result)
        # The smallest first, so that no large pattern takes their room.
        for pattern in sorted(undecided, key=lambda pattern: len(undecided[pattern])):
            self._by_size(pattern, undecided[pattern], groups[pattern].more, known, result)
        return result

    def _by_rulings(self, pattern: bytes, members: Members, known: Known, result: Sorted) -> list[bytes]:
        """Answers the keys that are still open."""
        rulings, kept, own = known.rulings, known.queue_keys, known.rulings.own
        bookkeeping = hints.bookkeeping(pattern, self._kind)
        shared = rulings.of_pattern(pattern, self._kind)
        usual = bookkeeping or (shared.classification if shared else None)
        piles: dict[Classification, list[bytes]] = defaultdict(list)
        rest = []
        for key in members.keys:
            ruling = rulings.decided(key) if rulings.decisions else None
            named = not ruling and rulings.named_by_a_rule(key)
            ruling = ruling or (None if bookkeeping else own.get(key))
            if named or key in kept or known.in_a_family(key) or (ruling and ruling.use is not KeyUse.OTHER):
                result.sampled.append(key)
            elif ruling and (classification := ruling.classification):
                piles[usual if usual and usual.verdict is ruling.verdict else classification].append(key)
            else:
                rest.append(key)
        if usual:
            piles[usual] += rest
            rest = []
        # Those that were only counted are taken to be like most.
        largest = (
            None if rest else max(piles, key=lambda classification: len(piles[classification]), default=None)
        )
        for classification, keys in piles.items():
            if keys:
                result.piles.append(
                    PatternKeys(
                        pattern, classification, keys, members.more if classification == largest else 0
                    )
                )
        return rest

    def _by_looks(
        self,
        undecided: dict[bytes, list[bytes]],
        groups: Mapping[bytes, Members],
        known: Known,
        result: Sorted,
    ) -> Iterator[None]:
        """Takes the sorted sets that a look finds against out of `undecided`."""
        names = {config.name.encode() for config in known.settings.queue}
        before, self._of_patterns = self._of_patterns, {}
        single: dict[bytes, list[bytes]] = {}
        for pattern, keys in list(undecided.items()):
            classification, at = before.get(pattern, (None, -math.inf))
            if known.rulings.in_doubt(pattern):
                classification = None
            elif (
                not classification
                and len(keys) > EXAMPLES
                and self._client.clock.monotonic() - at >= PROBE_AGAIN
            ):
                classification, at = self._probe(keys, known, names), self._client.clock.monotonic()
                yield
            if classification or len(keys) > EXAMPLES:
                self._of_patterns[pattern] = classification, at
            if classification:
                result.piles.append(
                    PatternKeys(pattern, classification, undecided.pop(pattern), groups[pattern].more)
                )
            elif len(keys) <= MANY and not known.rulings.in_doubt(pattern):
                single[pattern] = keys
        judged = {key: self._of_keys[key] for keys in single.values() for key in keys if key in self._of_keys}
        new = [key for keys in single.values() for key in keys if key not in judged]
        for start in range(0, len(new), KEYS_A_STEP):
            judged |= self._judge(new[start : start + KEYS_A_STEP], known, names)
            yield
        self._of_keys = judged
        for pattern, keys in single.items():
            piles: dict[Classification | None, list[bytes]] = defaultdict(list)
            for key in keys:
                if key in judged:
                    piles[judged[key]].append(key)
            undecided[pattern] = piles.pop(None, [])
            result.piles += [
                PatternKeys(pattern, classification, own)
                for classification, own in piles.items()
                if classification
            ]

    def _probe(self, keys: Sequence[bytes], known: Known, names: set[bytes]) -> Classification | None:
        """What some members say of all. None of them may look like a queue."""
        some = keys[:: max(1, len(keys) // PROBES)][:PROBES]
        found = Counter(self._judge(some, known, names, crowd=len(keys) >= CROWD).values())
        return None if None in found or not found else found.most_common(1)[0][0]

    def _judge(
        self, keys: Sequence[bytes], known: Known, names: set[bytes], crowd: bool = False
    ) -> dict[bytes, Classification | None]:
        """A key that has gone is left out."""
        tags = _monitored_tags(self._client, keys)
        hinted = {key: _suggests_a_queue(key, known, names) for key in keys if key not in tags}
        asked = [key for key in hinted if looks.worth_a_look(key, hinted[key])]
        self._survey.spend(len(asked))
        found: dict[bytes, Classification | None] = dict.fromkeys(hinted.keys() - asked)
        for key, look in looks.look_at(self._client, asked, Kind.ZSET).items():
            found[key] = looks.judge(key, look, hinted[key], crowd)
        return found | dict.fromkeys(tags, hints.HORIZON)

    def _by_size(self, pattern: bytes, keys: list[bytes], more: int, known: Known, result: Sorted) -> None:
        new = [key for key in keys if key not in known.plain]
        shared = known.rulings.of_pattern(pattern, self._kind)
        of_queues = len(keys) > MANY and (shared or _is_a_companion(keys[0]))
        whole = len(keys) <= WHOLE and (not new or result.room - len(new) >= KEPT_FREE_OF_UNDECIDED)
        if len(keys) <= MANY or whole:
            result.sampled += keys
            result.room -= len(new)
        elif of_queues:
            fitting = max(0, result.room - KEPT_FREE)
            result.sampled += [key for key in keys if key in known.plain] + new[:fitting]
            result.room -= len(new[:fitting])
            if new[fitting:]:
                result.piles.append(PatternKeys(pattern, UNDECIDED, new[fitting:], more))
                result.limited = True
        else:
            result.piles.append(PatternKeys(pattern, UNDECIDED, keys, more))


def _monitored_tags(client: Client, keys: Sequence[bytes]) -> set[bytes]:
    """Horizon lists the jobs of each tag that it monitors in a sorted set, under the tag's own name."""
    prefixes = {key[: found.end()] for key in keys if (found := hints.UNDER_HORIZON.search(key))}
    tags: set[bytes] = set()
    for prefix in prefixes:
        with suppress(Refused):
            tags.update(prefix + tag for tag in framework.members(client, prefix + b"monitoring"))
    return tags.intersection(keys)


def _is_a_companion(key: bytes) -> bool:
    """By a name that leaves little doubt, as x:dead does and users:active does not."""
    return companions.stem(key) != key and bool(hints.QUEUE.search(key))


def _suggests_a_queue(key: bytes, known: Known, names: set[bytes]) -> bool:
    stem = companions.stem(key)
    beside_a_queue = key.rpartition(b":")[0] in known.queue_keys or (stem != key and stem in known.plain)
    beside_a_queue |= known.built.under_a_framework(key)
    return beside_a_queue or bool(hints.QUEUE.search(key)) or not names.isdisjoint(key.split(b":"))
