"""Matching the messages that were requeued with those that are found in a queue. It reads nothing itself.

Equal messages cannot be told apart, so they are counted: each that is found stands for one that was sent.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from queues.model.outcome import Fingerprint, Outcome
from queues.store.followed import FollowedBatch

IN_THE_QUEUE = (Outcome.WAITING, Outcome.HELD)
_MAY_DIE = (*IN_THE_QUEUE, Outcome.TAKEN, Outcome.MAYBE_DEAD, Outcome.FINISHED)
"""A stream's worker may acknowledge an entry before it adds the dead letter."""


class Death(NamedTuple):
    """A dead letter that has arrived since the last look."""

    fingerprint: Fingerprint
    expected: bool
    """The filter of the latest requeue would select it."""


class Ledger:
    """The followed messages of one queue. A place is the index of one of them, in the order of sending."""

    def __init__(self, batches: Sequence[FollowedBatch]) -> None:
        self.fingerprints = [each for batch in batches for each in batch.fingerprints]
        self.outcomes = [letter for batch in batches for letter in batch.outcomes]
        self.batch_at = [batch for batch in batches for _ in batch.outcomes]
        starts = accumulate((len(batch.outcomes) for batch in batches), initial=0)
        self.start_at = [start for start, batch in zip(starts, batches, strict=False) for _ in batch.outcomes]
        """For each place, the first place of its batch."""
        self._batches = batches
        self._renamed: dict[int, str] = {}

    def changed_batches(self, now: float) -> Iterable[FollowedBatch]:
        start = 0
        for batch in self._batches:
            places = range(start, start + len(batch.outcomes))
            outcomes, start = "".join(self.outcomes[start : places.stop]), places.stop
            if outcomes != batch.outcomes:
                renamed = {at - places.start: self._renamed[at] for at in places if at in self._renamed}
                changes = zip(batch.outcomes, outcomes, _times_of(batch), strict=True)
                found_at = [at if before == after else now for before, after, at in changes]
                yield replace(batch, outcomes=outcomes, renamed=batch.renamed | renamed, found_at=found_at)

    def to_locate(self, again: Collection[str]) -> list[int]:
        """Returns the messages to look for: those last seen in the queue, and those of `again` once taken."""
        return [
            at
            for at, outcome in enumerate(self.outcomes)
            if outcome in IN_THE_QUEUE
            or (outcome == Outcome.TAKEN and self.batch_at[at].operation_id in again and self.is_unique(at))
        ]

    def is_unique(self, place: int) -> bool:
        return self._alive[self.fingerprints[place].identity] == 1

    def assign(self, places: Sequence[int], found: Iterable[Fingerprint], outcome: Outcome) -> list[int]:
        """Gives the outcome to those of `places` that are found, and returns the others.

        Workers take the oldest first, so of equal messages the newest are the ones that are still there.
        """
        wanted, left = self._by_name(places), set(places)
        for each in found if places else ():
            for name in _names_of(each):
                if (place := _pop_among(wanted.get(name), left)) is not None:
                    self.outcomes[place] = outcome
                    break
            if not left:
                break
        return [at for at in places if at in left]

    def assign_waiting(self, places: Sequence[int], line: Sequence[Fingerprint]) -> list[int]:
        """Marks those of `places` that are found in the waiting `line`, and returns the others."""
        taken = [at for at in places if self.outcomes[at] == Outcome.TAKEN]
        copies = Counter(each.identity for each in line)
        ahead, possible = Counter[int](), []
        for at in reversed(places):
            # Of those sent to the front, no more can wait than the line has grown by since.
            before, start = self.batch_at[at].marker.length_before, self.start_at[at]
            if before is not None and (copies[self.fingerprints[at].identity] > 1 or not self.is_unique(at)):
                ahead[start] += 1
                if ahead[start] > len(line) - before:
                    continue
            possible.append(at)
        found = set(possible).difference(self.assign(possible[::-1], line, Outcome.WAITING))
        # One that had left has been put back by a worker, or is another's. An undo must not take it.
        self.decide(found.intersection(taken), Outcome.HELD)
        return [at for at in places if at not in found]

    def decide(self, places: Iterable[int], outcome: Outcome) -> None:
        for place in places:
            self.outcomes[place] = outcome

    def count_matches(self, deaths: Iterable[Fingerprint]) -> int:
        return sum(self._alive[each.identity] > 0 for each in deaths)

    def match_deaths(self, deaths: Sequence[Death], most: int, *, guess: bool, located: bool) -> int:
        """Marks the messages that have come back, and returns how many expected deaths are none of them.

        At most `most` of `deaths` are new. With `guess`, a worker may have changed a message that has no id.
        With `located`, those that are waiting have been found there since the deaths.
        """
        mortal = [at for at, outcome in enumerate(self.outcomes) if outcome in _MAY_DIE]
        if located:
            mortal = [at for at in mortal if self.outcomes[at] != Outcome.WAITING]
        # The last of these is the likeliest: the newest that has gone, or is held, or else the next in line.
        waiting = [at for at in reversed(mortal) if self.outcomes[at] == Outcome.WAITING]
        held = [at for at in mortal if self.outcomes[at] == Outcome.HELD]
        gone = [at for at in mortal if self.outcomes[at] not in IN_THE_QUEUE]
        # A stream's entry that has died was acknowledged, and an equal one that is missing must stay so.
        gone.sort(key=lambda at: self.outcomes[at] == Outcome.FINISHED)
        wanted, left = self._by_name([*waiting, *held, *gone]), set(mortal)
        others = []
        for death in deaths:
            place = _pop_among(wanted.get(death.fingerprint.identity), left) if most else None
            if place is None:
                others.append(death)
            else:
                self.outcomes[place], most = Outcome.DEAD, most - 1
        unmatched = [each for each in others[:most] if not self._match_payload(each, wanted, left)]
        expected = [each.fingerprint for each in unmatched if each.expected]
        return len(expected) - (self._guess(expected) if guess else 0)

    def match_older(self, identities: Collection[str]) -> None:
        """Marks messages as dead, given dead letters of any age whose identities no other message has."""
        latest = {
            each.identity: at for at, each in enumerate(self.fingerprints) if each.identity in identities
        }
        for place in latest.values():
            if self.outcomes[place] in _MAY_DIE:
                self.outcomes[place] = Outcome.DEAD

    def found_since(self, at: float) -> list[int]:
        """Returns the messages whose outcomes were found after then, and those that are in the queue."""
        times = (each for batch in self._batches for each in _times_of(batch))
        pairs = enumerate(zip(times, self.outcomes, strict=True))
        return [place for place, (found, outcome) in pairs if found > at or outcome in IN_THE_QUEUE]

    def put_back(self, messages: Iterable[Fingerprint]) -> None:
        """Counts removed messages as waiting again, once their removal has been undone."""
        removed = [at for at, outcome in enumerate(self.outcomes) if outcome == Outcome.REMOVED]
        self.assign(removed, messages, Outcome.WAITING)

    def _match_payload(self, death: Death, wanted: dict[str, list[int]], left: set[int]) -> bool:
        """Matches a death by its payload. If the sent message had another id, the match is only a guess."""
        found = death.fingerprint
        gone = {at for at in wanted.get(found.payload or "", ()) if self._may_have_changed(at)} & left
        if (place := max(gone, default=None)) is None:
            return False
        left.remove(place)
        sure = not self.fingerprints[place].has_id
        self._rename(place, found, Outcome.DEAD if sure else Outcome.MAYBE_DEAD)
        return True

    def _guess(self, deaths: Sequence[Fingerprint]) -> int:
        """Pairs each death with a message that has left, unless both have ids, and counts the pairs."""
        gone = [at for at in range(len(self.outcomes)) if self._may_have_changed(at)]
        without_id, left = [at for at in gone if not self.fingerprints[at].has_id], set(gone)
        count = 0
        for found in deaths:
            if (place := _pop_among(without_id if found.has_id else gone, left)) is not None:
                self._rename(place, found, Outcome.MAYBE_DEAD)
                count += 1
        return count

    def _may_have_changed(self, place: int) -> bool:
        return self.outcomes[place] in (Outcome.TAKEN, Outcome.FINISHED)

    def _rename(self, place: int, found: Fingerprint, outcome: Outcome) -> None:
        self.outcomes[place], self._renamed[place] = outcome, found.identity

    def _by_name(self, places: Iterable[int]) -> dict[str, list[int]]:
        wanted = defaultdict(list)
        for place in places:
            for name in filter(None, self.fingerprints[place]):
                wanted[name].append(place)
        return wanted

    @cached_property
    def _alive(self) -> Counter[str]:
        """How often each identity was sent, and has not been seen dead again."""
        sent = zip(self.fingerprints, self.outcomes, strict=True)
        return Counter(each.identity for each, outcome in sent if outcome != Outcome.DEAD)


def _times_of(batch: FollowedBatch) -> Sequence[float]:
    return batch.found_at or [0] * len(batch.outcomes)


def _names_of(found: Fingerprint) -> Iterable[str]:
    """Returns what a found message may be matched by. One that has an id is matched by that alone."""
    return [found.identity] if found.has_id else filter(None, found)


def _pop_among(places: list[int] | None, left: set[int]) -> int | None:
    """Takes the last of `places` that is still in `left` out of both."""
    while places:
        if (place := places.pop()) in left:
            left.remove(place)
            return place
    return None
