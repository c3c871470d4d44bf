"""The dead letters that a retry policy has yet to try, and which of them go next."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Generator, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest

from queues.browse.selection import Selection
from queues.messages.causes import symptom_of
from queues.model.message import Ref
from queues.policies.policy import Policy
from queues.store.attempts import KEPT, AttemptRecords, Attempts

MOST_LISTED = 20_000


@dataclass(frozen=True, slots=True)
class Candidate:
    ref: Ref
    identity: str
    cause: str
    attempts: int
    due_at: float


@dataclass
class Pile:
    read_at: float
    candidates: list[Candidate] = field(default_factory=list)
    """Oldest first."""
    copies: Counter[str] = field(default_factory=Counter)
    first_seen: dict[str, float] = field(default_factory=dict)
    """Of those that have never been tried."""
    gave_up: int = 0
    exhausted: Counter[Attempts] = field(default_factory=Counter)
    """Those that have had their last attempt, and are not marked yet."""
    unread: int = 0
    has_others: bool = False
    """Some dead letters are not the policy's."""

    def due(self, now: float, attempts: int | None = None, causes: Collection[str] = ()) -> list[Candidate]:
        """Those with so many attempts, or else with the fewest. So a poison message waits for the others."""
        due = [
            each for each in self.candidates if each.due_at <= now and (not causes or each.cause in causes)
        ]
        fewest = min((each.attempts for each in due), default=0) if attempts is None else attempts
        return [each for each in due if each.attempts == fewest]

    def remove(self, taken: Sequence[Candidate]) -> None:
        refs = {each.ref for each in taken}
        self.candidates = [each for each in self.candidates if each.ref not in refs]
        self.copies.subtract(each.identity for each in taken)


def probe_of(due: Sequence[Candidate], count: int, turn: int) -> list[Candidate]:
    """From each cause in turn, and from all along each, since poison messages tend to stand together."""
    causes: defaultdict[str, list[Candidate]] = defaultdict(list)
    for each in due:
        causes[each.cause].append(each)
    spread = [each[:: max(1, len(each) // count)][:count] for each in causes.values()]
    first = turn * count % len(spread)
    return list(filter(None, chain.from_iterable(zip_longest(*spread[first:], *spread[:first]))))[:count]


def attempts_of(records: AttemptRecords, policy: Policy, identities: Iterable[str]) -> dict[str, Attempts]:
    """To press "Retry when it works again" starts the count afresh."""
    rows = records.of(set(identities))
    return {name: row for name, row in rows.items() if not policy.only_queue or row.at >= policy.created_at}


def read_pile(
    selection: Selection,
    records: AttemptRecords,
    policy: Policy,
    last: Pile | None,
    known_since: float | None,
) -> Generator[None, None, Pile]:
    """It yields after each page. `known_since` is when those that `last` lacks may have been dead already."""
    pile, scanned = Pile(time.time()), 0
    first_seen = last.first_seen if last else {}
    for selected in selection.pages():
        part, now = selected.part, time.time()
        entries = [selected.page.entry(at) for at in selected.picks]
        identities = selection.identities(part, entries)
        rows = attempts_of(records, policy, identities)
        records.save(replace(row, seen_at=now) for row in rows.values() if now - row.seen_at > KEPT / 4)
        for entry, identity in zip(entries, identities, strict=True):
            row = rows.get(identity) or Attempts(identity)
            if row.gave_up or row.attempts >= policy.max_attempts:
                pile.gave_up += 1
                if not row.gave_up:
                    pile.exhausted[row] += 1
                continue
            if row.attempts:
                due_at = row.at + min(policy.after * 2**row.attempts, KEPT)
            else:
                pile.first_seen[identity] = first_seen.get(identity) or known_since or now
                due_at = pile.first_seen[identity] + policy.after
            cause = symptom_of(selection.content(part, entry)).shape
            pile.candidates.append(
                Candidate(selection.ref(part, entry), identity, cause, row.attempts, due_at)
            )
            pile.copies[identity] += 1
        scanned += len(selected.page.values)
        pile.has_others |= len(entries) < len(selected.page.values)
        if len(pile.candidates) >= MOST_LISTED:
            pile.unread = max(0, selection.length() - scanned)
            break
        yield
    return pile
