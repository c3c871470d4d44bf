"""The dead letters that a retry policy has yet to try, and which of them go next."""

from collections import Counter, defaultdict
from collections.abc import Collection, Generator, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, repeat, starmap, zip_longest

from queues.browse.selection import Selection
from queues.browse.tracing import payload_of
from queues.config.schema import Settings
from queues.layouts.shared.doubts import DoubtsFailures
from queues.messages.causes import symptom_of
from queues.model.identity import MessageIdentity
from queues.model.message import Entry, Ref
from queues.policies.breaker import LONGEST_WINDOW
from queues.policies.policy import Policy
from queues.store.attempts import KEPT, AttemptRecords, Attempts

MOST_LISTED = 20_000
"""In one read, and in all of a server's queues together."""


@dataclass(frozen=True, slots=True)
class Candidate:
    ref: Ref
    identity: MessageIdentity
    cause: str
    payload: str | None
    attempts: int
    due_at: float


@dataclass
class Candidates:
    read_at: float
    candidates: list[Candidate] = field(default_factory=list)
    """Oldest first."""
    copies: Counter[str] = field(default_factory=Counter)
    sent: Counter[str] = field(default_factory=Counter)
    """Those that have been taken out of `copies` since they were read."""
    first_seen: dict[str, float] = field(default_factory=dict)
    """Of those that have never been tried."""
    given_up: Counter[str] = field(default_factory=Counter)
    exhausted: Counter[str] = field(default_factory=Counter)
    """Those that have had their last attempt, and are not marked yet."""
    unread: int = 0
    has_others: bool = False
    """Some dead letters are not the policy's."""
    left_alone: Counter[str] = field(default_factory=Counter)
    """By reason, those whose job may be running or may have run."""
    unlisted: int = 0
    """Those that were read and counted, and then left out to save memory."""
    unlisted_first_seen: Counter[float] = field(default_factory=Counter)
    """How many of those were first seen at each time."""

    @property
    def pending(self) -> int:
        return len(self.candidates) + self.unlisted + self.unread

    @property
    def size(self) -> int:
        """How many entries it holds in memory."""
        return len(self.candidates) + len(self.given_up) + len(self.exhausted)

    def due(self, now: float, attempts: int | None = None, causes: Collection[str] = ()) -> list[Candidate]:
        """Returns the due ones with so many attempts, or else the fewest, so a poison message goes last."""
        due = [
            each for each in self.candidates if each.due_at <= now and (not causes or each.cause in causes)
        ]
        fewest = min((each.attempts for each in due), default=0) if attempts is None else attempts
        return [each for each in due if each.attempts == fewest]

    def is_unique(self, identity: MessageIdentity) -> bool:
        """Whether it is an id that only one message has. A body may have copies that are with the workers."""
        copies = sum(each[identity] for each in (self.copies, self.sent, self.given_up, self.exhausted))
        return identity.is_id and copies == 1 and not self.unread

    def remove(self, taken: Sequence[Candidate]) -> None:
        refs = {each.ref for each in taken}
        self.candidates = [each for each in self.candidates if each.ref not in refs]
        self.copies.subtract(each.identity for each in taken)
        self.sent.update(each.identity for each in taken)

    def keep_only(self, wanted: Iterable[Candidate], most: int) -> None:
        """Keeps the first so many of `wanted`. The next read finds the others again."""
        refs = set(list(dict.fromkeys(each.ref for each in wanted))[:most])
        left_out = [each for each in self.candidates if each.ref not in refs]
        self.candidates = [each for each in self.candidates if each.ref in refs]
        self.unlisted += len(left_out)
        untried = {each.identity for each in left_out if not each.attempts}
        untried -= {each.identity for each in self.candidates}
        self.unlisted_first_seen.update(self.first_seen[name] for name in untried)
        self.forget_others()

    def forget_others(self) -> None:
        """Drops what is known of the identities that are not listed."""
        names = {each.identity for each in self.candidates}
        self.first_seen = {name: at for name, at in self.first_seen.items() if name in names}
        self.copies, self.sent, self.given_up, self.exhausted = (
            Counter[str]({name: counts[name] for name in names if name in counts})
            for counts in (self.copies, self.sent, self.given_up, self.exhausted)
        )


def probe_of(due: Sequence[Candidate], count: int, turn: int) -> list[Candidate]:
    """Picks from each cause in turn, and from all along each, since poison messages tend to be adjacent."""
    causes: defaultdict[str, list[Candidate]] = defaultdict(list)
    for each in due:
        causes[each.cause].append(each)
    spread = [each[:: max(1, len(each) // count)][:count] for each in causes.values()]
    first = turn * count % len(spread)
    return list(filter(None, chain.from_iterable(zip_longest(*spread[first:], *spread[:first]))))[:count]


def most_urgent(dead: Candidates, due: Sequence[Candidate]) -> Iterable[Candidate]:
    """Takes in turn from `due`, from the least tried and from the soonest, any of which may go next."""
    soonest = sorted(dead.candidates, key=lambda each: each.due_at)
    least_tried = sorted(soonest, key=lambda each: each.attempts)
    return filter(None, chain.from_iterable(zip_longest(due, least_tried, soonest)))


def attempts_of(records: AttemptRecords, policy: Policy, identities: Iterable[str]) -> dict[str, Attempts]:
    """Reads the attempts that count for a policy. "Retry when it works again" ignores those before it."""
    rows = records.of(set(identities))
    return {name: row for name, row in rows.items() if not policy.only_queue or row.at >= policy.created_at}


def doubt_of(selection: Selection, part: int, entry: Entry, settings: Settings, now: float) -> str | None:
    """Returns why no policy may send a dead letter now, if there is a reason."""
    if not isinstance(layout := selection.layout, DoubtsFailures):
        return None
    client, queue, bin = selection.client, selection.queue, selection.bins[part]
    body = entry.value if entry.body is None else entry.body
    return layout.doubt(body, settings, now) or layout.doubt_by_other_jobs(client, queue, bin, body)


class CandidateReader:
    def __init__(
        self,
        selection: Selection,
        records: AttemptRecords,
        policy: Policy,
        settings: Settings,
        last: Candidates | None,
        known_since: float | None,
    ) -> None:
        """`known_since` is when those that `last` lacks may have been dead already."""
        self._selection, self._records, self._policy, self._settings = selection, records, policy, settings
        self._first_seen, self._known_since = last.first_seen if last else {}, known_since
        times = sorted(last.unlisted_first_seen.items()) if last else []
        self._unlisted_first_seen = chain.from_iterable(starmap(repeat, times))
        self._dead = Candidates(selection.client.clock.now())

    @property
    def size(self) -> int:
        return self._dead.size

    def read(self) -> Generator[None, None, Candidates]:
        """It yields after each page."""
        dead, scanned = self._dead, 0
        source = self._selection.unfiltered() if self._policy.only_queue else self._selection
        source.complete = True
        for selected in source.pages():
            entries = [selected.page.entry(at) for at in selected.picks]
            taken = self._take(selected.part, entries)
            scanned += len(selected.page.values)
            dead.has_others |= taken < len(selected.page.values)
            if len(dead.candidates) >= MOST_LISTED:
                dead.unread = max(0, source.length() - scanned)
                break
            yield
        return dead

    def _take(self, part: int, entries: list[Entry]) -> int:
        """Lists a page's candidates. A policy for one cause keeps those it sent, whatever their cause now."""
        selection, now = self._selection, self._selection.client.clock.now()
        identities = selection.identities(part, entries)
        stored = attempts_of(self._records, self._policy, identities)
        rows, places = dict(stored), list(range(len(entries)))
        if self._policy.only_queue and selection.filter:
            kept = set(selection.keeps(part, entries))
            places = [at for at in places if at in kept or identities[at] in stored]
        for at in places:
            name = identities[at]
            rows[name] = self._place(part, entries[at], rows.get(name) or Attempts(name), now)
        self._records.save(
            replace(rows[name], seen_at=now)
            for name, row in stored.items()
            if rows[name] != row or now - row.seen_at > KEPT / 4
        )
        return len(places)

    def _place(self, part: int, entry: Entry, row: Attempts, now: float) -> Attempts:
        dead, policy, name = self._dead, self._policy, MessageIdentity(row.identity)
        if dead.given_up[name] < row.gave_up:
            dead.given_up[name] += 1
            return row
        if reason := doubt_of(self._selection, part, entry, self._settings, now):
            dead.left_alone[reason] += 1
            return row
        content = self._selection.content(part, entry)
        payload = payload_of(self._selection, content)
        if row.passed_at:
            # Either it failed later than was thought possible, or this is another message of its name.
            another = payload != row.payload or now - row.passed_at > LONGEST_WINDOW
            row = row.afresh(now, row.gave_up) if another else replace(row, passed_at=None)
        if row.attempts >= policy.max_attempts:
            dead.exhausted[name] += 1
            return row
        if row.attempts:
            due_at = row.at + min(policy.after * 2**row.attempts, KEPT)
        else:
            dead.first_seen[name] = self._first_seen_at(name, now)
            due_at = max(dead.first_seen[name] + policy.after, row.at)
        ref, cause = self._selection.ref(part, entry), symptom_of(content).shape
        dead.candidates.append(Candidate(ref, name, cause, payload, row.attempts, due_at))
        dead.copies[name] += 1
        return row

    def _first_seen_at(self, name: str, now: float) -> float:
        """Dead letters are read oldest first, so those that were left out come before any new ones."""
        known = self._dead.first_seen.get(name) or self._first_seen.get(name)
        at = known or next(self._unlisted_first_seen, None) or self._known_since or now
        # All whose wait is over get one time, or the times of those left out would grow without bound.
        return max(at, self._dead.read_at - self._policy.after - 1)
