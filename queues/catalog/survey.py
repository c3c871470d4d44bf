"""Other keys are looked at again in turn, within a budget, in case one acts like a queue."""

import heapq
from collections import Counter
from collections.abc import Container, Generator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from queues.broker.client import Client
from queues.catalog import growth, hints
from queues.catalog.growth import FOLLOWED, FOLLOWED_IN_A_CROWD, LEAST_GROWTH, RESCORED_FOR, SetGrowth
from queues.catalog.looks import COMMANDS, KeySnapshot, look_at
from queues.catalog.others import EXAMPLES
from queues.catalog.rulings import MOST_DOUBTS, SEVERAL
from queues.model.other_keys import Classification, Example, KeyClass
from queues.model.queue import Kind, Scores

COMMANDS_A_SECOND = {Kind.LIST: 45, Kind.ZSET: 30, Kind.STREAM: 5}
SAVED_SECONDS = 30
"""The budget of so many seconds may be spent at once."""
WATCHED = 50
"""Of an undecided pattern, so many of the longest members are sampled, and so many that changed last."""
KEYS_A_STEP = 200

GROWS = "It grows, and no member was seen to be rescored or trimmed."
_GREW = "It was taken for a capped list, but is longer than its cap."
_DRAINED = "It was taken for another kind of key, but has lost half of its elements."
_FUTURE = "It was taken for another kind of key, but has a score in the future."
_POPPED = "It was taken for another kind of key, but has lost its lowest or highest member."
_MAY_GROW = (KeyClass.RATE_LIMITER, KeyClass.LAST_SEEN, KeyClass.LEADERBOARD, KeyClass.RESCORED)

_GROWING = Classification(KeyClass.LAST_SEEN, GROWS)
"""For the sets that are sampled because they grow, and are still looked at for new scores."""


@dataclass(frozen=True)
class PatternKeys:
    """The keys of one pattern that share a judgement. Those that gave the evidence come first."""

    pattern: bytes
    classification: Classification
    keys: list[bytes]
    more: int = 0

    @property
    def verdict(self) -> KeyClass:
        return self.classification.verdict


@dataclass(slots=True)
class _KeyHistory:
    look: KeySnapshot
    first_length: int
    growth: SetGrowth
    changed_at: float = 0


class Survey:
    """Of the keys of one type."""

    def __init__(self, client: Client, kind: Kind) -> None:
        self._client, self._kind = client, kind
        self._seen: dict[bytes, _KeyHistory] = {}
        self._caps: dict[bytes, int] = {}
        """For each capped pattern, the greatest length that several of its keys share."""
        self._measured: set[bytes] = set()
        """The undecided patterns whose members have all had a first look."""
        self._suspects: set[bytes] = set()
        self._growing: set[bytes] = set()
        self._turns: Counter[str] = Counter()
        self._seconds, self._counted_at = float(SAVED_SECONDS), self._client.clock.monotonic()
        self.doubts: dict[bytes, str] = {}
        """The keys that acted like queues in the last round, each with a sentence."""
        self.cleared: list[bytes] = []
        """The growing sets that turned out in the last round to be no backlog."""

    def round(
        self, piles: Sequence[PatternKeys], watched: Container[bytes], growing: list[bytes]
    ) -> Generator[None, None, None]:
        """Yields after each bounded step. `growing` holds the sets that are sampled because they grow."""
        piles = [*piles, PatternKeys(b"", _GROWING, growing)]
        before, self._seen = self._seen, {}
        for pile in piles:
            # The length at which a set began to grow is not the cap that it has reached.
            stale = self._growing if pile.verdict is KeyClass.CAPPED else ()
            self._seen.update((key, before[key]) for key in pile.keys if key in before and key not in stale)
        self._growing = set(growing)
        self._caps = {pile.pattern: self._cap(pile) for pile in piles if pile.verdict is KeyClass.CAPPED}
        chosen = self._choose(piles, watched)
        self.doubts, self.cleared, self._suspects = {}, [], set()
        for pile in piles:
            keys = [key for key in pile.keys if key in chosen] if chosen else []
            allowed = len(self.doubts) + MOST_DOUBTS
            for at in range(0, len(keys), KEYS_A_STEP):
                self._look(pile, keys[at : at + KEYS_A_STEP])
                yield
            if len(self.doubts) > allowed:
                self.doubts = dict(islice(self.doubts.items(), allowed))
        self._measured = {pile.pattern for pile in piles if pile.verdict is KeyClass.UNDECIDED}

    def spend(self, keys: int) -> None:
        """For looks that cannot wait for their turn."""
        self._seconds -= keys * COMMANDS[self._kind] / COMMANDS_A_SECOND[self._kind]

    def likeliest(self, pile: PatternKeys, watched: Container[bytes]) -> set[bytes]:
        """The members of an undecided pattern to sample. Among equals, those that already are."""
        seen = self._seen
        keys = [key for key in pile.keys if key in seen]
        longest = heapq.nlargest(WATCHED, keys, key=lambda key: 2 * seen[key].look.length + (key in watched))
        changed = [key for key in keys if seen[key].changed_at]
        latest = heapq.nlargest(
            WATCHED, changed, key=lambda key: (seen[key].changed_at, seen[key].look.length)
        )
        return {*longest, *latest}

    def example(self, key: bytes) -> Example:
        look = self._seen[key].look if key in self._seen else None
        shape = Scores.PRIORITY.value if self._kind is Kind.ZSET else self._kind.value
        return Example(key, look.ends.shape if look and look.ends else shape, look.length if look else None)

    def _cap(self, pile: PatternKeys) -> int:
        lengths = Counter(self._seen[key].first_length for key in pile.keys if key in self._seen)
        return max((length for length, keys in lengths.items() if keys >= SEVERAL), default=0)

    def _choose(self, piles: Sequence[PatternKeys], watched: Container[bytes]) -> set[bytes]:
        chosen: set[bytes] = set()
        urgent, lone, members = list(self._suspects), [], []
        for pile in piles:
            first = pile.keys[:EXAMPLES]
            if pile.verdict is KeyClass.UNDECIDED and pile.pattern not in self._measured:
                chosen.update(pile.keys)
            elif pile.verdict is KeyClass.UNDECIDED:
                urgent += [key for key in pile.keys if key in watched or key not in self._seen]
            else:
                urgent += [key for key in first if key not in self._seen]
            lone += first
            if pile.verdict not in (KeyClass.BOOKKEEPING, KeyClass.DECLARED):
                members.append(pile.keys)
        now, each = self._client.clock.monotonic(), COMMANDS[self._kind] / COMMANDS_A_SECOND[self._kind]
        self._seconds = min(SAVED_SECONDS, max(-SAVED_SECONDS, self._seconds) + now - self._counted_at)
        self._counted_at = now
        tiers = {"urgent": urgent, "lone": lone, "members": list(chain.from_iterable(members))}
        for name, keys in tiers.items():
            share = 1 if name == "members" else 0.5
            count = min(len(keys), int(max(0, self._seconds) * share / each))
            start = self._turns[name]
            fresh = {keys[(start + at) % len(keys)] for at in range(count)} - chosen
            self._turns[name] = (start + count) % len(keys) if keys else 0
            self.spend(len(fresh))
            chosen |= fresh
        return chosen

    def _look(self, pile: PatternKeys, keys: list[bytes]) -> None:
        looks, now = look_at(self._client, keys, self._kind), self._client.clock.monotonic()
        folded = pile.classification is not _GROWING
        if not folded:
            self._clear(looks)
        elif pile.verdict in _MAY_GROW:
            self._judge_growth(looks, crowd=len(pile.keys) > EXAMPLES)
        if folded and pile.verdict in (KeyClass.LAST_SEEN, KeyClass.LEADERBOARD, KeyClass.RESCORED):
            self.doubts |= dict.fromkeys(self._popped(pile, looks), _POPPED)
        for key, look in looks.items():
            seen = self._seen.get(key)
            if folded and (reason := self._doubt(pile, key, look, seen)):
                self.doubts[key] = reason
            if seen:
                seen.changed_at = now if look.length != seen.look.length else seen.changed_at
                seen.look = look
            else:
                changed_at = now if pile.pattern in self._measured else 0
                self._seen[key] = _KeyHistory(look, look.length, SetGrowth(look), changed_at)

    def _judge_growth(self, looks: dict[bytes, KeySnapshot], *, crowd: bool) -> None:
        """A set that has grown has until its next look to show a new score.

        One of a crowd has until it has grown again, since many of a crowd are seldom written to.
        """
        now, grown = self._client.clock.monotonic(), {}
        for key, look in looks.items():
            own = self._seen[key].growth if key in self._seen else SetGrowth(look)
            no_backlog = now - own.rescored_at < RESCORED_FOR or own.is_a_window(
                key, look, self._client.clock.now()
            )
            if no_backlog or look.length < own.start.length:
                own.restart(look)
            elif own.has_grown(look):
                grown[key] = own
        for key in self._rescored(grown, looks):
            del grown[key]
        new = {key: own for key, own in grown.items() if not own.followed_length}
        for key in grown.keys() - new.keys():
            if not crowd or looks[key].length >= grown[key].followed_length + LEAST_GROWTH:
                self.doubts[key] = GROWS
        self._suspects.update(new)
        growth.follow(self._client, new, looks, FOLLOWED_IN_A_CROWD if crowd else FOLLOWED)

    def _clear(self, looks: dict[bytes, KeySnapshot]) -> None:
        """Of sets that are sampled because they grow."""
        growths = {key: self._seen[key].growth for key in looks if key in self._seen}
        self.cleared += self._rescored(growths, looks)
        for key, own in growths.items():
            # In a set that does not expire, what looks like trimming could be a worker that has come back.
            ends, is_a_window = looks[key].ends, own.is_a_window(key, looks[key], self._client.clock.now())
            if is_a_window and ((ends and ends.lives_for) or hints.SURELY_A_LIMITER.search(key)):
                self.cleared.append(key)
            own.restart(looks[key])
        growth.follow(self._client, growths, looks, FOLLOWED)

    def _rescored(self, growths: dict[bytes, SetGrowth], looks: dict[bytes, KeySnapshot]) -> set[bytes]:
        """The sets in which a member that is followed, or that stood at an end, has a new score."""
        scores = {}
        for key, own in growths.items():
            ends = self._seen[key].look.ends
            scores[key] = (ends.scores if ends else {}) | own.followed
        self._seconds -= 2 * len(scores) / COMMANDS_A_SECOND[self._kind]
        rescored = growth.rescored(self._client, scores)
        for key in rescored:
            growths[key].restart(looks[key])
            growths[key].rescored_at = self._client.clock.monotonic()
        return rescored

    def _doubt(
        self, pile: PatternKeys, key: bytes, look: KeySnapshot, seen: _KeyHistory | None
    ) -> str | None:
        verdict, before = pile.verdict, seen.look if seen else None
        if verdict in (KeyClass.BOOKKEEPING, KeyClass.DECLARED, KeyClass.UNDECIDED):
            return None
        if look.ends and look.ends.future:
            # Sessions that are scored by their expiry are rescored, and always in the future.
            as_before = verdict is KeyClass.RESCORED and not (
                before and before.ends and not before.ends.future
            )
            if not as_before:
                return _FUTURE
        if verdict is KeyClass.RATE_LIMITER:
            return None
        if before and before.length >= 4 and 2 * look.length <= before.length:
            return _DRAINED
        if verdict is KeyClass.CAPPED:
            # A producer pushes and then trims, so a look may find a few too many.
            cap = self._caps[pile.pattern] or (seen.first_length if seen else 0)
            if look.length > 1.1 * cap + 5:
                if seen:
                    return _GREW
                self._suspects.add(key)
        return None

    def _popped(self, pile: PatternKeys, looks: dict[bytes, KeySnapshot]) -> list[bytes]:
        """The sets that no longer hold a member that stood at an end."""
        asked = [
            (key, member)
            for key, look in looks.items()
            if key in self._seen and (before := self._seen[key].look.ends) and look.ends
            if hints.QUEUE.search(key) or not _cleaned_up(pile.verdict, key)
            for member in set(before.members) - set(look.ends.members)
        ]
        scores = self._client.each([("ZSCORE", key, member) for key, member in asked])
        return [
            key
            for (key, _), score in zip(asked, scores, strict=True)
            # Where ZSCORE is denied, a set that has shrunk must do.
            if score is None
            or (not isinstance(score, bytes) and looks[key].length < self._seen[key].look.length)
        ]


def _cleaned_up(verdict: KeyClass, key: bytes) -> bool:
    """Whether it is so plainly no queue that a member which has gone says nothing."""
    named = {KeyClass.LAST_SEEN: hints.LAST_SEEN, KeyClass.LEADERBOARD: hints.LEADERBOARD}.get(verdict)
    return named is None or bool(named.search(key))
