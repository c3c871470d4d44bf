"""Checks folded keys again in turn, within a budget of commands, in case one acts like a queue."""

import heapq
from collections import Counter
from collections.abc import Container, Generator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from queues.broker.client import Client
from queues.catalog.classification import growth, hints
from queues.catalog.classification.appearance import COMMANDS, KeySnapshot, read_snapshots
from queues.catalog.classification.evidence import MOST_DOUBTS, SEVERAL
from queues.catalog.classification.growth import FOLLOWED, FOLLOWED_IN_A_CROWD, LEAST_GROWTH, SetGrowth
from queues.catalog.other_keys import EXAMPLES
from queues.model.clock import Clock
from queues.model.other_keys import Classification, Example, KeyClass
from queues.model.queue import Kind, Scores

COMMANDS_A_SECOND = {Kind.LIST: 45, Kind.ZSET: 30, Kind.STREAM: 5}
SAVED_SECONDS = 30
"""The budget of this many seconds may be spent at once."""
WATCHED = 50
"""Of an undecided pattern, this many of the longest keys are sampled, and as many that changed last."""
KEYS_A_STEP = 200

GROWS = "It grows, and no member was seen to be rescored or trimmed."
_GREW = "It was taken for a capped list, but is longer than its cap."
_DRAINED = "It was taken for another kind of key, but has lost half of its elements."
_FUTURE = "It was taken for another kind of key, but has a score in the future."
_POPPED = "It was taken for another kind of key, but has lost its lowest or highest member."

_CERTAIN = (KeyClass.BOOKKEEPING, KeyClass.DECLARED)
"""Nothing that such a key does makes it a queue."""
_SETS = (KeyClass.RATE_LIMITER, KeyClass.LAST_SEEN, KeyClass.LEADERBOARD, KeyClass.RESCORED)
_AGREEING_NAMES = {KeyClass.LAST_SEEN: hints.LAST_SEEN, KeyClass.LEADERBOARD: hints.LEADERBOARD}
_GROWING = Classification(KeyClass.UNSURE, GROWS)


@dataclass(frozen=True)
class FoldedKeys:
    """The keys of one pattern that share a classification. Those that gave the evidence come first."""

    pattern: bytes
    classification: Classification
    keys: list[bytes]
    more: int = 0
    """How many more were only counted."""

    @property
    def verdict(self) -> KeyClass:
        return self.classification.verdict


@dataclass
class RecheckResult:
    unfolded: dict[bytes, str] = field(default_factory=dict)
    """The keys that acted like queues, each with a sentence that says how."""
    refolded: list[bytes] = field(default_factory=list)
    """The sets that were sampled because they grew, and have turned out to be no backlog."""


@dataclass(slots=True)
class _KeyHistory:
    last: KeySnapshot
    first_length: int
    growth: SetGrowth
    changed_at: float = 0


class CommandBudget:
    """The commands that the folded keys of one type may cost. It refills with time, and may be overdrawn."""

    def __init__(self, clock: Clock, kind: Kind) -> None:
        self._clock, self._rate, self._per_key = clock, COMMANDS_A_SECOND[kind], COMMANDS[kind]
        self._most = SAVED_SECONDS * self._rate
        self._left, self._refilled_at = float(self._most), clock.monotonic()

    def refill(self) -> None:
        now = self._clock.monotonic()
        self._left = min(self._most, max(-self._most, self._left) + (now - self._refilled_at) * self._rate)
        self._refilled_at = now

    def affordable_keys(self, share: float) -> int:
        return int(max(0, self._left) * share / self._per_key)

    def spend(self, commands: int) -> None:
        self._left -= commands

    def spend_on(self, keys: int) -> None:
        self.spend(keys * self._per_key)


class Rechecker:
    """Follows the folded keys of one Redis type from one pass of discovery to the next."""

    def __init__(self, client: Client, kind: Kind) -> None:
        self._client, self._kind = client, kind
        self.budget = CommandBudget(client.clock, kind)
        self._seen: dict[bytes, _KeyHistory] = {}
        self._caps: dict[bytes, int] = {}
        """For each capped pattern, the greatest length that several of its keys share."""
        self._measured: set[bytes] = set()
        """The undecided patterns whose keys have all been read once."""
        self._suspects: set[bytes] = set()
        """The keys to read first in the next pass."""
        self._growing: set[bytes] = set()
        self._cursors: Counter[int] = Counter()

    def recheck(
        self, folded: Sequence[FoldedKeys], sampled: Container[bytes], growing: list[bytes]
    ) -> Generator[None, None, RecheckResult]:
        """Yields after each bounded step. `growing` holds the sets that are sampled because they grow."""
        groups = [*folded, FoldedKeys(b"", _GROWING, growing)]
        self._keep_history_of(groups)
        self._growing = set(growing)
        self._caps = {each.pattern: self._cap(each) for each in groups if each.verdict is KeyClass.CAPPED}
        due, result = self._due_keys(groups, sampled), RecheckResult()
        self._suspects = set()
        for group in groups:
            keys = [key for key in group.keys if key in due] if due else []
            unfolded: dict[bytes, str] = {}
            for at in range(0, len(keys), KEYS_A_STEP):
                snapshots = read_snapshots(self._client, keys[at : at + KEYS_A_STEP], self._kind)
                if group.classification is _GROWING:
                    result.refolded += self._explained_growth(snapshots)
                else:
                    unfolded |= self._acting_like_queues(group, snapshots)
                self._record(group, snapshots)
                yield
            result.unfolded.update(islice(unfolded.items(), MOST_DOUBTS))
        self._measured = {each.pattern for each in groups if each.verdict is KeyClass.UNDECIDED}
        return result

    def likeliest_queues(self, group: FoldedKeys, sampled: Container[bytes]) -> set[bytes]:
        """Returns the keys of an undecided pattern to sample. Among equals, those already sampled stay."""
        seen = self._seen
        keys = [key for key in group.keys if key in seen]
        changed = [key for key in keys if seen[key].changed_at]
        return {
            *heapq.nlargest(WATCHED, keys, key=lambda key: (seen[key].last.length, key in sampled)),
            *heapq.nlargest(WATCHED, changed, key=lambda key: (seen[key].changed_at, seen[key].last.length)),
        }

    def example(self, key: bytes) -> Example:
        shape = Scores.PRIORITY.value if self._kind is Kind.ZSET else self._kind.value
        if key not in self._seen:
            return Example(key, shape)
        last = self._seen[key].last
        return Example(key, last.ends.shape if last.ends else shape, last.length)

    def _keep_history_of(self, groups: Sequence[FoldedKeys]) -> None:
        before, self._seen = self._seen, {}
        for group in groups:
            # The length at which a set began to grow is not the cap that it has reached.
            stale = self._growing if group.verdict is KeyClass.CAPPED else ()
            self._seen.update((key, before[key]) for key in group.keys if key in before and key not in stale)

    def _cap(self, group: FoldedKeys) -> int:
        lengths = Counter(self._seen[key].first_length for key in group.keys if key in self._seen)
        return max((length for length, keys in lengths.items() if keys >= SEVERAL), default=0)

    def _due_keys(self, groups: Sequence[FoldedKeys], sampled: Container[bytes]) -> set[bytes]:
        """Spends the budget on new and suspect keys, then on those that are listed, then on all others."""
        due: set[bytes] = set()
        urgent, listed, rest = list(self._suspects), list[bytes](), list[bytes]()
        for group in groups:
            examples = group.keys[:EXAMPLES]
            if group.verdict is not KeyClass.UNDECIDED:
                urgent += [key for key in examples if key not in self._seen]
            elif group.pattern in self._measured:
                urgent += [key for key in group.keys if key in sampled or key not in self._seen]
            else:
                due.update(group.keys)
            listed += examples
            if group.verdict not in _CERTAIN:
                rest += group.keys
        self.budget.refill()
        for tier, (keys, share) in enumerate([(urgent, 0.5), (listed, 0.5), (rest, 1)]):
            start, count = self._cursors[tier], min(len(keys), self.budget.affordable_keys(share))
            fresh = {keys[(start + at) % len(keys)] for at in range(count)} - due
            self._cursors[tier] = (start + count) % len(keys) if keys else 0
            self.budget.spend_on(len(fresh))
            due |= fresh
        return due

    def _record(self, group: FoldedKeys, snapshots: dict[bytes, KeySnapshot]) -> None:
        now = self._client.clock.monotonic()
        for key, snapshot in snapshots.items():
            if history := self._seen.get(key):
                if snapshot.length != history.last.length:
                    history.changed_at = now
                history.last = snapshot
            else:
                changed_at = now if group.pattern in self._measured else 0
                self._seen[key] = _KeyHistory(snapshot, snapshot.length, SetGrowth(snapshot), changed_at)

    def _acting_like_queues(self, group: FoldedKeys, snapshots: dict[bytes, KeySnapshot]) -> dict[bytes, str]:
        if group.verdict in (*_CERTAIN, KeyClass.UNDECIDED):
            return {}
        found: dict[bytes, str] = {}
        if group.verdict in _SETS:
            found |= dict.fromkeys(self._unexplained_growth(snapshots, len(group.keys) > EXAMPLES), GROWS)
            found |= dict.fromkeys(self._popped(group.verdict, snapshots), _POPPED)
        for key, snapshot in snapshots.items():
            before = self._seen[key].last if key in self._seen else None
            if _has_a_new_future_score(group.verdict, before, snapshot):
                found[key] = _FUTURE
            elif group.verdict is not KeyClass.RATE_LIMITER and _has_halved(before, snapshot):
                found[key] = _DRAINED
            elif group.verdict is KeyClass.CAPPED and self._exceeds_its_cap(group, key, snapshot):
                if before:
                    found[key] = _GREW
                else:
                    self._suspects.add(key)
        return found

    def _exceeds_its_cap(self, group: FoldedKeys, key: bytes, snapshot: KeySnapshot) -> bool:
        cap = self._caps[group.pattern] or (self._seen[key].first_length if key in self._seen else 0)
        # A producer pushes and then trims, so a list may have a few too many.
        return snapshot.length > 1.1 * cap + 5

    def _unexplained_growth(self, snapshots: dict[bytes, KeySnapshot], crowd: bool) -> list[bytes]:
        """Returns the sets that had grown at the last check, and have shown no rescored member since.

        A set of a large pattern must also have grown again, since many of those are seldom written to.
        """
        grown = {}
        for key, snapshot in snapshots.items():
            own = self._seen[key].growth if key in self._seen else SetGrowth(snapshot)
            if own.is_explained(key, snapshot, self._client.clock):
                own.restart(snapshot)
            elif own.has_grown(snapshot):
                grown[key] = own
        for key in self._rescored(grown, snapshots):
            del grown[key]
        new = {key: own for key, own in grown.items() if not own.followed_length}
        unexplained = [
            key
            for key in grown.keys() - new.keys()
            if not crowd or snapshots[key].length >= grown[key].followed_length + LEAST_GROWTH
        ]
        self._suspects.update(new)
        growth.follow(self._client, new, snapshots, FOLLOWED_IN_A_CROWD if crowd else FOLLOWED)
        return unexplained

    def _explained_growth(self, snapshots: dict[bytes, KeySnapshot]) -> list[bytes]:
        """Of the sets that are sampled because they grow, returns those that are rescored or trimmed."""
        growths = {key: self._seen[key].growth for key in snapshots if key in self._seen}
        explained = list(self._rescored(growths, snapshots))
        for key, own in growths.items():
            snapshot = snapshots[key]
            # In any other set, what looks like trimming could be a worker that has come back.
            is_a_limiter = (snapshot.ends and snapshot.ends.lives_for) or hints.SURELY_A_LIMITER.search(key)
            if own.is_a_window(key, snapshot, self._client.clock.now()) and is_a_limiter:
                explained.append(key)
            own.restart(snapshot)
        growth.follow(self._client, growths, snapshots, FOLLOWED)
        return explained

    def _rescored(self, growths: dict[bytes, SetGrowth], snapshots: dict[bytes, KeySnapshot]) -> set[bytes]:
        """Returns the sets in which a member that is followed, or that stood at an end, has a new score."""
        scores = {}
        for key, own in growths.items():
            ends = self._seen[key].last.ends
            scores[key] = (ends.scores if ends else {}) | own.followed
        self.budget.spend(2 * len(scores))
        rescored = growth.rescored(self._client, scores)
        for key in rescored:
            growths[key].restart(snapshots[key])
            growths[key].rescored_at = self._client.clock.monotonic()
        return rescored

    def _popped(self, verdict: KeyClass, snapshots: dict[bytes, KeySnapshot]) -> list[bytes]:
        """Returns the sets that no longer hold a member that stood at an end."""
        asked: list[tuple[bytes, bytes]] = []
        for key, snapshot in snapshots.items():
            before = self._seen[key].last.ends if key in self._seen else None
            if before and snapshot.ends and _should_keep_its_members(verdict, key):
                asked += [(key, member) for member in set(before.members) - set(snapshot.ends.members)]
        popped = []
        for (key, _), score in zip(
            asked, self._client.each([("ZSCORE", *each) for each in asked]), strict=True
        ):
            # Where ZSCORE is denied, a set that has shrunk is taken to have lost the member.
            shrunk = snapshots[key].length < self._seen[key].last.length
            if score is None or (shrunk and not isinstance(score, bytes)):
                popped.append(key)
        return popped


def _has_a_new_future_score(verdict: KeyClass, before: KeySnapshot | None, now: KeySnapshot) -> bool:
    if not (now.ends and now.ends.future):
        return False
    # Sessions that are scored by their expiry are rescored, and always in the future.
    return verdict is not KeyClass.RESCORED or bool(before and before.ends and not before.ends.future)


def _has_halved(before: KeySnapshot | None, now: KeySnapshot) -> bool:
    return before is not None and before.length >= 4 and 2 * now.length <= before.length


def _should_keep_its_members(verdict: KeyClass, key: bytes) -> bool:
    """Tells whether a member that leaves this set suggests a queue, and not just a clean-up."""
    if verdict is KeyClass.RATE_LIMITER:
        return False
    if hints.QUEUE.search(key):
        return True
    return verdict in _AGREEING_NAMES and not _AGREEING_NAMES[verdict].search(key)
