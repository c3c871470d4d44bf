"""A retry policy on one queue: it gathers the counts, asks the breaker, and sends what that decides."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from queues.browse.selection import Selection
from queues.layouts import layout_of
from queues.layouts.shared.doubts import MAY_BE_RUNNING
from queues.model.outcome import Fingerprint, Outcome, Outcomes
from queues.model.queue import Queue, State
from queues.model.sample import QueueStats
from queues.operations.outcomes.tracer import OLDER, WATCHED_FOR, Tracer
from queues.policies import wording
from queues.policies.breaker import LONGEST_WINDOW, PROBE, Breaker, Phase, Round, RoundCounts, decide
from queues.policies.candidates import (
    Candidate,
    CandidateReader,
    Candidates,
    attempts_of,
    most_urgent,
    probe_of,
)
from queues.policies.controller import DUTY, PolicyController, Services, check_one_group
from queues.policies.obstacles import is_trimmed, reason_to_hold, was_disturbed
from queues.policies.policy import Policy
from queues.policies.rounds import count_returns, of_the_round, see_round
from queues.policies.sliced import SlicedRead
from queues.policies.state import Batch, PolicyState, RoundFacts, SentBatch
from queues.store.attempts import Attempts
from queues.store.followed import FollowedBatch
from queues.store.operations import Operation, Status
from queues.store.policies import StoredPolicyState

LOOK = 0.2
"""Seconds between two looks during a round."""
READ_AGAIN = 300
OLDER_AT_THE_END = 5000
"""How many older dead letters the look that ends a round reads too."""
_FAILED = (Outcome.DEAD, Outcome.MAYBE_DEAD)


class RetryController(PolicyController):
    def __init__(self, services: Services, policy: Policy, queue: Queue, stored: StoredPolicyState) -> None:
        super().__init__(services, policy, queue, stored)
        self._dead: Candidates | None = None
        self._reading = SlicedRead[Candidates](self._clock)
        self._signature: object = None
        """What the sample said of the dead letters when they were read. None if they have changed since."""
        self._reader: CandidateReader | None = None
        self.may_read = True
        """False while other queues' reads take up the memory."""

    @property
    def draining(self) -> bool:
        return self.state.breaker.phase is Phase.DRAINING

    @property
    def wanted(self) -> int:
        """How many candidates it would list if it were alone."""
        return len(self._dead.candidates) + self._dead.unlisted if self._dead else 0

    @property
    def being_read(self) -> int:
        return self._reader.size if self._reader else 0

    def shorten(self, most: int) -> None:
        """Keeps so many candidates, those that are likely to go next, and only counts the others."""
        dead = self._dead
        if dead is None or len(dead.candidates) <= most:
            return
        due = dead.due(self._clock.now(), None, self.state.causes)
        if self.draining:
            dead.keep_only([*due, *most_urgent(dead, ())], most)
        else:
            spread = probe_of(due, PROBE, self.state.rounds) if due else []
            dead.keep_only(most_urgent(dead, spread), most)

    def report(self, problem: str) -> None:
        # A read that cannot go on must not keep the other queues' reads waiting.
        if self._reading.under_way:
            self._stop_reading()
            self._signature = None
        super().report(problem)

    def _stop_reading(self) -> None:
        self._reading.abandon()
        self._reader = None

    def _look(self, stats: QueueStats, may_begin: bool) -> float:
        if not (may_begin or self.state.breaker.round):
            # The other policy's messages are on their way, so the dead letters would be read wrongly.
            self._dead = None
            self._stop_reading()
            return min(1, self._catalog.settings.poll)
        signature = (stats.counts.get(State.DEAD), stats.deaths and stats.deaths.last_at)
        if not self._reading.under_way and self._should_read(signature, self._clock.now()):
            self._begin_reading(signature)
        if self._reading.under_way and not (self.may_read and self._read_on()):
            return LOOK
        assert self._dead
        began, before = self._clock.stopwatch(), self.state.breaker
        self._decide(self._dead, stats)
        after = self.state.breaker
        if after.phase is not before.phase or bool(after.round) != bool(before.round):
            return 0
        if before.round:
            return max(LOOK, DUTY / 4 * (self._clock.stopwatch() - began))
        soon = (self.state.next_at or 0) - self._clock.now()
        return min(1, soon) if soon > 0 else min(1, self._catalog.settings.poll)

    def _selection(self) -> Selection:
        selection = Selection.of(self._catalog, self.queue, State.DEAD, self.policy.filter)
        selection.patience = 0
        return selection

    def _should_read(self, signature: object, now: float) -> bool:
        dead, breaker = self._dead, self.state.breaker
        if dead is None or breaker.round:
            return dead is None
        if breaker.phase is Phase.DRAINING and dead.due(now):
            return False
        if (dead.pending and not dead.candidates) or (dead.unlisted and self.draining):
            return True
        if now - dead.read_at < DUTY * self._reading.took:
            return False
        soonest = min(self.policy.after / 4, 30) if dead.candidates else 0
        return now - dead.read_at > (READ_AGAIN if signature == self._signature else soonest)

    def _begin_reading(self, signature: object) -> None:
        self.queue = self._catalog.examined(self.queue)
        last = self._dead
        known_since = self.state.read_at
        if last is not None:
            known_since = last.read_at - self.policy.after if last.unread else None
        settings = self._catalog.settings
        reader = CandidateReader(self._selection(), self._attempts, self.policy, settings, last, known_since)
        self._reading.begin(reader.read())
        self._reader, self._signature = reader, signature

    def _read_on(self) -> bool:
        """Reads for one slice, and tells whether it has reached the end."""
        # After a failure there is no signature, so the dead letters are soon read again.
        signature, self._signature = self._signature, None
        reader, self._reader = self._reader, None
        if (dead := self._reading.read_on()) is None:
            self._reader = reader
        else:
            self._take_stock(dead)
        self._signature = signature
        return dead is not None

    def _take_stock(self, dead: Candidates) -> None:
        state, now, most = self.state, self._clock.now(), self.policy.max_attempts
        untried = sum(not each.attempts for each in dead.candidates) + dead.unread
        budget = state.budget.counted(untried, dead.pending, most, now)
        breaker = state.breaker
        if not dead.candidates and breaker.phase is Phase.WAITING:
            recent = now - state.facts.began_at < LONGEST_WINDOW
            breaker = Breaker(failure_time=breaker.failure_time if recent else None)
        state = replace(
            state,
            budget=budget,
            breaker=breaker,
            gave_up=dead.given_up.total() + dead.exhausted.total(),
            left_alone=dict(dead.left_alone),
            has_others=dead.has_others,
            read_at=now,
        )
        with self._saving(state):
            self._mark_given_up(dead, now)
            if dead.exhausted:
                self._tell(wording.gave_up(dead.exhausted.total(), most))
            if not dead.unread:
                self._attempts.forget_unseen()
        dead.forget_others()
        self._dead = dead

    def _mark_given_up(self, dead: Candidates, now: float) -> None:
        """If all dead letters were read, the marks of those that have left are dropped too."""
        if not (dead.unread or dead.has_others or self.policy.only_queue):
            left = [name for name, count in self._attempts.given_up().items() if dead.given_up[name] < count]
            self._attempts.save(
                replace(row, gave_up=dead.given_up[name]) for name, row in self._attempts.of(left).items()
            )
        self._attempts.save(
            Attempts(name).afresh(now, dead.given_up[name] + count) for name, count in dead.exhausted.items()
        )

    def _decide(self, dead: Candidates, stats: QueueStats) -> None:
        now, round = self._clock.now(), self.state.breaker.round
        seen = self._see_round(dead, stats, round, now) if round else self._see_between_rounds(now)
        if seen is None:
            return
        due = dead.due(now, self.state.facts.attempts if round else None, self.state.causes)
        allowed, problem = self._allowed(len(due), stats)
        seen = replace(seen, due=allowed, first_tries=not (due and due[0].attempts))
        breaker, count = decide(self.state.breaker, seen, self.policy.after, now)
        decided = replace(self.state, breaker=breaker, problem=problem if dead.candidates else None)
        if count:
            in_a_round = decided if round else self._opened(decided, due[0].attempts, stats, now)
            self._send(dead, in_a_round, _choose(in_a_round, due, count))
        elif round and not breaker.round:
            self._signature = None
            self._rest(self._closed(decided, seen), dead)
        else:
            self._rest(decided, dead)

    def _allowed(self, due: int, stats: QueueStats) -> tuple[int, str | None]:
        """How many of those that are due may be sent, and the reason if none may."""
        if problem := reason_to_hold(stats):
            return 0, problem
        if not layout_of(self.queue).hand_made:
            return due, None
        left = max(0, self.state.budget.left)
        return min(due, left), wording.BOUND_REACHED if due and not left else None

    def _see_between_rounds(self, now: float) -> RoundCounts:
        """A message that comes back after its round was judged shows that the window is too short."""
        failure_time = self._count_returns(self._outcomes())
        recent = tuple(each for each in self.state.recent if now - each.at < 2 * WATCHED_FOR)
        self.save(replace(self.state, recent=recent))
        return RoundCounts(failure_time=failure_time)

    def _see_round(self, dead: Candidates, stats: QueueStats, round: Round, now: float) -> RoundCounts | None:
        """None if the look must be made again."""
        window = self.state.breaker.window(self.policy.after)
        ripe = round.taken_at is not None and now - round.taken_at >= window
        again = [each.operation_id for each in of_the_round(self.state)] if ripe else []
        tracer, unique = Tracer(self._catalog, self._store, self.queue), self.state.facts.unique
        if not tracer.update(again=again, unique=unique, older=OLDER_AT_THE_END if ripe else OLDER):
            return None
        outcomes = self._outcomes()
        failure_time = self._count_returns(outcomes)
        state, seen = see_round(self.state, outcomes, layout_of(self.queue).hand_made, now)
        self.save(state)
        facts = state.facts
        working = set() if seen.held or seen.back > facts.back else facts.working_causes
        others = was_disturbed(
            self._store, self.stored.server_id, self.queue.id, facts.began_at, self.policy.id
        )
        return replace(
            seen,
            failure_time=failure_time,
            working=len(dead.due(now, None, working)) if working else 0,
            disturbed=seen.disturbed or others or is_trimmed(stats),
        )

    def _count_returns(self, outcomes: Mapping[str, Outcomes]) -> float | None:
        """Returns how long the slowest of the new ones took, if that is known."""
        state, returned, failure_time = count_returns(self.state, outcomes)
        if not returned:
            self.save(state)
            return None
        batches = list(self._followed(returned))
        failed = {each.identity for each, outcome in _messages(batches) if outcome == Outcome.DEAD}
        causes = {cause for identity, cause in state.facts.causes.items() if identity in failed}
        facts = replace(state.facts, failed_causes=tuple(sorted({*state.facts.failed_causes, *causes})))
        with self._saving(replace(state, facts=facts)):
            self._pass_on_attempts(batches)
        return failure_time

    def _pass_on_attempts(self, batches: list[FollowedBatch]) -> None:
        """A message that has come back under another identity keeps its count."""
        origins = {
            identity: batch.fingerprints[at].identity
            for batch in batches
            for at, identity in batch.renamed.items()
            if batch.outcomes[at] == Outcome.DEAD or not self.state.unchanged
        }
        rows = self._attempts.of({*origins, *origins.values()})
        self._attempts.save(
            Attempts(identity, rows[origin].attempts, at=rows[origin].at, seen_at=self._clock.now())
            for identity, origin in origins.items()
            if identity not in rows and origin in rows
        )

    def _followed(self, sent: list[SentBatch]) -> Iterator[FollowedBatch]:
        for each in sent:
            yield from self._store.followed.batches(each.operation_id, each.count)

    def _opened(self, state: PolicyState, attempts: int, stats: QueueStats, now: float) -> PolicyState:
        if _probes(state):
            state = replace(state, death_rate=((stats.deaths and stats.deaths.rate) or 0) / 60)
        facts = RoundFacts(now, attempts)
        return replace(state, facts=facts, rounds=state.rounds + 1, next_at=None, told_of_bound=False)

    def _send(self, dead: Candidates, state: PolicyState, chosen: list[Candidate]) -> None:
        copies = {each.identity: dead.copies[each.identity] for each in chosen}
        rows = attempts_of(self._attempts, self.policy, copies)
        if any(_is_stale(each, rows[each.identity], dead) for each in chosen if each.identity in rows):
            # One of them has been tried since they were read.
            self._dead = None
            return
        if not self.policy.only_queue:
            check_one_group(self._catalog, self.queue)
        front = _probes(state) and not self.queue.refusals.get("front")
        batch = self._batch_of(
            [each.ref for each in chosen], dict(copies.items()), front=front, to_dead=False
        )
        facts = replace(
            state.facts,
            unique=tuple(name for name in copies if dead.is_unique(name)),
            has_ids=state.facts.has_ids and all(name.is_id for name in copies),
            causes={each.identity: each.cause for each in chosen} if _probes(state) else {},
        )
        self.save(replace(state, batch=batch, facts=facts, pending=dead.pending - len(chosen)))
        dead.remove(chosen)

    def _closed(self, state: PolicyState, seen: RoundCounts) -> PolicyState:
        """Ends the round, and resets the attempts of the messages that did not die again."""
        sent = of_the_round(state)
        if not (seen.disturbed or seen.held or seen.back >= seen.sent):
            messages = list(_messages(list(self._followed(sent))))
            failed = {each.identity for each, outcome in messages if outcome in _FAILED}
            self._attempts.mark_passed({each.identity for each, _ in messages} - failed)
            recent = tuple(replace(each, passed=True) if each in sent else each for each in state.recent)
            state = replace(state, recent=recent)
        working = tuple(sorted(state.facts.working_causes))
        return replace(state, causes=state.causes or working, facts=replace(state.facts, unique=()))

    def _rest(self, state: PolicyState, dead: Candidates) -> None:
        starts = (max(each.due_at, state.breaker.probes_from(not each.attempts)) for each in dead.candidates)
        next_at = None if state.breaker.round else min(starts, default=None)
        causes = state.causes if state.breaker.narrow else ()
        state = replace(state, causes=causes, next_at=next_at, pending=dead.pending)
        if state.problem == wording.BOUND_REACHED and not (state.told_of_bound or state.breaker.round):
            with self._saving(replace(state, told_of_bound=True)):
                self._tell(wording.bound_reached(state.pending))
        else:
            self.save(state)
        settled = state.breaker.phase is Phase.WAITING and self._signature is not None
        has_more = state.pending or dead.left_alone[MAY_BE_RUNNING]
        if self.policy.only_queue and settled and (not has_more or self.state.told_of_bound):
            self._store.policies.end(self.policy.id)

    def _ended(self, batch: Batch, operation: Operation | None) -> PolicyState:
        state, moved = self.state, operation.changed if operation else 0
        if operation and operation.refused:
            self._put_off_unsent(batch, operation)
        if not moved:
            self._dead = None
        return replace(
            state,
            budget=state.budget.spent(moved, not state.facts.attempts, self._clock.now()),
            facts=replace(state.facts, cut_short=not operation or operation.status != Status.DONE),
            last_failure=operation.note if operation and not moved else None,
        )

    def _put_off_unsent(self, batch: Batch, operation: Operation) -> None:
        """Leaves the refused messages alone for a time, since they would otherwise be in every probe."""
        sent = {each.identity for each in self._store.followed.fingerprints(operation.id, operation.changed)}
        self._put_off(batch.copies.keys() - sent, READ_AGAIN)


def _probes(state: PolicyState) -> bool:
    return state.breaker.phase is Phase.PROBING


def _choose(state: PolicyState, due: list[Candidate], count: int) -> list[Candidate]:
    return probe_of(due, count, state.rounds - 1) if _probes(state) else due[:count]


def _messages(batches: list[FollowedBatch]) -> Iterator[tuple[Fingerprint, str]]:
    for batch in batches:
        yield from zip(batch.fingerprints, batch.outcomes, strict=True)


def _is_stale(candidate: Candidate, row: Attempts, dead: Candidates) -> bool:
    given_up = dead.given_up[row.identity] + dead.exhausted[row.identity]
    return row.attempts > candidate.attempts or row.gave_up > given_up
