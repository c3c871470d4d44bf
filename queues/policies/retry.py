"""A retry policy on one queue: it gathers the counts, asks the breaker, and sends what that decides."""

import time
from collections import Counter
from collections.abc import Generator
from dataclasses import replace

from queues import codec
from queues.browse.selection import Selection
from queues.model.queue import Queue, State
from queues.model.sample import Reading
from queues.operations.arrivals import MOST_ARRIVALS
from queues.policies import wording
from queues.policies.breaker import LONGEST_WINDOW, Breaker, Phase, Round, Seen, decide
from queues.policies.evidence import Evidence, is_trimmed, reason_to_hold, was_disturbed
from queues.policies.pile import Candidate, Pile, PileReader, attempts_of, probe_of
from queues.policies.policy import HAND_MADE, Policy
from queues.policies.returns import (
    ENOUGH_TO_TRUST,
    Returns,
    heirs,
    read_returns,
    unrecognised_returns,
    with_returns,
)
from queues.policies.runs import DUTY, PolicyRun, Services, check_one_group
from queues.policies.state import Batch, Outcomes, RunState
from queues.store.attempts import Attempts
from queues.store.operations import Operation, Status
from queues.store.policies import Run

LOOK = 0.2
"""Seconds between two looks during a round, and the longest that one step reads the dead letters."""
READ_AGAIN = 300
BEYOND, BEYOND_AT_THE_END = 100, 1000
"""How many older dead letters a look reads too, since others may remove some as new ones arrive."""


class RetryRun(PolicyRun):
    def __init__(self, services: Services, policy: Policy, queue: Queue, run: Run) -> None:
        super().__init__(services, policy, queue, run)
        self._pile: Pile | None = None
        self._reading: Generator[None, None, Pile] | None = None
        self._read_for = 0.0
        self._signature: object = None
        """What the sample said of the dead letters when they were read. None if they have changed since."""
        self._looked_at: float | None = None

    def _look(self, reading: Reading, may_begin: bool) -> float:
        signature = (reading.counts.get(State.DEAD), reading.deaths and reading.deaths.last_at)
        if not self._reading and self._should_read(signature, time.time()):
            self._begin_reading(signature)
        if self._reading and not self._read_on(self._reading):
            return LOOK
        assert self._pile
        began, before = time.monotonic(), self.state.breaker
        self._decide(self._pile, reading, may_begin)
        if self.state.breaker.phase is not before.phase or bool(self.state.breaker.round) != bool(
            before.round
        ):
            return 0
        if before.round:
            return max(LOOK, DUTY / 4 * (time.monotonic() - began))
        soon = (self.state.next_at or 0) - time.time()
        return min(1, soon) if soon > 0 else min(1, self._catalog.settings.poll)

    def _selection(self) -> Selection:
        selection = Selection.of(self._catalog, self.queue, State.DEAD, self.policy.filter)
        selection.patience = 0
        return selection

    def _should_read(self, signature: object, now: float) -> bool:
        pile, breaker = self._pile, self.state.breaker
        if pile is None or breaker.round:
            return pile is None
        if breaker.phase is Phase.DRAINING and pile.due(now):
            return False
        if pile.unread and not pile.candidates:
            return True
        if now - pile.read_at < DUTY * self._read_for:
            return False
        soonest = min(self.policy.after / 4, 30) if pile.candidates else 0
        return now - pile.read_at > (READ_AGAIN if signature == self._signature else soonest)

    def _begin_reading(self, signature: object) -> None:
        self.queue = self._catalog.examined(self.queue)
        last = self._pile
        known_since = (
            self.state.read_at if last is None else last.read_at - self.policy.after if last.unread else None
        )
        self._reading = PileReader(self._selection(), self._attempts, self.policy, last, known_since).read()
        self._signature, self._read_for = signature, 0

    def _read_on(self, reading: Generator[None, None, Pile]) -> bool:
        """Whether it has reached the end. After a failure it starts again."""
        began, signature = time.monotonic(), self._signature
        self._reading = self._signature = None
        try:
            while time.monotonic() - began < LOOK:
                next(reading)
        except StopIteration as end:
            self._take_stock(end.value)
        else:
            self._reading = reading
        self._signature, self._read_for = signature, self._read_for + time.monotonic() - began
        return not self._reading

    def _take_stock(self, pile: Pile) -> None:
        state, now, most = self.state, time.time(), self.policy.max_attempts
        untried = sum(not each.attempts for each in pile.candidates) + pile.unread
        allowance = state.allowance.counted(untried, len(pile.candidates) + pile.unread, most, now)
        breaker = state.breaker
        if not pile.candidates and breaker.phase is Phase.WAITING:
            recent = now - state.outcomes.began_at < LONGEST_WINDOW
            breaker = Breaker(failure_time=breaker.failure_time if recent else None)
        state = replace(
            state,
            allowance=allowance,
            breaker=breaker,
            gave_up=pile.given_up.total() + pile.exhausted.total(),
            read_at=now,
        )
        with self._saving(state):
            self._mark_given_up(pile, now)
            if pile.exhausted:
                self._tell(wording.gave_up(pile.exhausted.total(), most))
            if not pile.unread:
                self._attempts.forget_unseen()
        self._pile = pile

    def _mark_given_up(self, pile: Pile, now: float) -> None:
        """If all dead letters were read, the marks of those that have left are dropped too."""
        if not (pile.unread or pile.has_others or self.policy.only_queue):
            left = [name for name, count in self._attempts.given_up().items() if pile.given_up[name] < count]
            self._attempts.save(
                replace(row, gave_up=pile.given_up[name]) for name, row in self._attempts.of(left).items()
            )
        self._attempts.save(
            Attempts(name).afresh(now, pile.given_up[name] + count) for name, count in pile.exhausted.items()
        )

    def _decide(self, pile: Pile, reading: Reading, may_begin: bool) -> None:
        now, round = time.time(), self.state.breaker.round
        seen = self._observe(pile, reading, round, now) if round else self._observe_between(pile, now)
        state, problem = self.state, reason_to_hold(reading)
        due = pile.due(now, state.outcomes.attempts if round else None, state.causes)
        most = len(due)
        if self.queue.layout in HAND_MADE:
            most = min(most, state.allowance.left)
            problem = wording.BOUND_REACHED if due and not most else problem
        if problem or not (round or may_begin):
            most = 0
        seen = replace(seen, due=most, first_tries=not (due and due[0].attempts))
        breaker, count = decide(state.breaker, seen, self.policy.after, now)
        state = replace(state, breaker=breaker, problem=problem if pile.candidates else None)
        if count:
            self._send(pile, state, due, count, now)
            return
        if round and not breaker.round:
            if not (seen.disturbed or seen.held):
                self._attempts.mark_passed(state.outcomes.began_at, copies_too=not seen.back)
            state, self._signature = self._closed(state, now), None
        self._rest(replace(state, causes=state.causes if breaker.narrow else ()), pile)

    def _observe_between(self, pile: Pile, now: float) -> Seen:
        """A message that comes back after its round was judged shows that the window is too short."""
        if not pile.candidates and now - self.state.outcomes.began_at > 2 * LONGEST_WINDOW:
            self.save(replace(self.state, dead=None, background=(now, 0)))
            return Seen()
        return Seen(failure_time=self._count_returns(pile, 0, None, now))

    def _observe(self, pile: Pile, reading: Reading, round: Round, now: float) -> Seen:
        """It looks where a message goes in the order that it goes there, so none slips past unseen."""
        state, evidence = self.state, Evidence(self._catalog, self.queue)
        identities = state.batch.identities if state.batch else ()
        ripe = round.taken_at is not None and now - round.taken_at >= state.breaker.window(self.policy.after)
        in_line = (ripe or not round.taken_at) and evidence.in_line(identities, state.outcomes.delivered)
        held = evidence.held(identities) if ripe else 0
        beyond = BEYOND
        if ripe:
            beyond = BEYOND_AT_THE_END if self.queue.layout in HAND_MADE else MOST_ARRIVALS // 4
        failure_time = self._count_returns(pile, beyond, None if in_line else round.taken_at or now, now)
        outcomes, doubtful = self.state.outcomes, unrecognised_returns(self.state, self.queue.layout, now)
        working = set() if doubtful or held else outcomes.working_causes
        others = was_disturbed(
            self._store, self.run.server_id, self.queue.id, outcomes.began_at, self.policy.signature
        )
        return Seen(
            sent=outcomes.sent,
            back=outcomes.recognised + doubtful,
            in_line=in_line,
            held=held,
            failure_time=failure_time,
            working=len(pile.due(now, None, working)) if working else 0,
            disturbed=others or outcomes.cut_short or outcomes.late >= ENOUGH_TO_TRUST or is_trimmed(reading),
        )

    def _count_returns(self, pile: Pile, beyond: int, taken_at: float | None, now: float) -> float | None:
        """Returns how long the slowest of them took, if that is known."""
        returns = read_returns(
            self._selection(), self._attempts, self.state.dead, beyond, not pile.has_others, now
        )
        failure_time, self._looked_at = self._failure_time(returns, taken_at), now
        state, rows = with_returns(self.state, returns), list[Attempts]()
        if state.breaker.round:
            outcomes, rows = heirs(state, returns, now)
            state = replace(state, outcomes=outcomes, allowance=state.allowance.returned(len(rows)))
        if state != self.state or returns.recognised:
            with self._saving(state):
                self._attempts.save(
                    [*rows, *(replace(row, awaited=False, at=now) for row in returns.recognised)]
                )
        return failure_time

    def _failure_time(self, returns: Returns, taken_at: float | None) -> float | None:
        """It counts up to the look before this one, so that time without looks does not pass for it."""
        round, looked_at = self.state.breaker.round, self._looked_at
        starts = [taken_at if round and row.at >= round.sent_at else row.at for row in returns.recognised]
        outcomes = self.state.outcomes
        if round and returns.strangers and not self.state.unchanged and outcomes.without_id + outcomes.copies:
            starts.append(taken_at)
        return max((max(0, looked_at - start) for start in starts if start and looked_at), default=None)

    def _send(self, pile: Pile, state: RunState, due: list[Candidate], count: int, now: float) -> None:
        probing, first = state.breaker.phase is Phase.PROBING, not self.state.breaker.round
        chosen = probe_of(due, count, state.rounds) if probing else due[:count]
        names = Counter(each.identity for each in chosen)
        rows = attempts_of(self._attempts, self.policy, names)
        if any(_is_stale(each, rows[each.identity], pile) for each in chosen if each.identity in rows):
            # Another policy has tried one of them since they were read.
            self._pile = None
            return
        if not self.policy.only_queue:
            check_one_group(self._catalog, self.queue)
        front = probing and not self.queue.refusals.get("front")
        batch = self._batch_of([each.ref for each in chosen], list(names), front=front, to_dead=False)
        if first:
            state = self._opened(state, chosen, now)
        lone = [name for name in names if pile.copies[name] + pile.given_up[name] + pile.exhausted[name] == 1]
        payloads = {each.identity: each.payload for each in chosen}
        outcomes = replace(
            state.outcomes,
            without_id=state.outcomes.without_id + sum(name.startswith("b") for name in lone),
            copies=state.outcomes.copies + count - len(lone),
            delivered=Evidence(self._catalog, self.queue).delivered(),
        )
        allowance = state.allowance.spent(count, not chosen[0].attempts, now)
        pending = len(pile.candidates) - count + pile.unread
        with self._saving(
            replace(state, batch=batch, outcomes=outcomes, allowance=allowance, pending=pending)
        ):
            self._attempts.save(
                (rows.get(name) or Attempts(name)).sent(times, pile.copies[name], now, payloads[name])
                for name, times in names.items()
            )
        pile.remove(chosen)

    def _opened(self, state: RunState, chosen: list[Candidate], now: float) -> RunState:
        outcomes = Outcomes(now, chosen[0].attempts)
        state = replace(state, outcomes=outcomes, rounds=state.rounds + 1, next_at=None, told_of_bound=False)
        if state.dead is None:
            state = replace(state, dead=self._selection().length())
        if state.breaker.phase is not Phase.PROBING:
            return state
        since, arrived = state.background
        outcomes = replace(outcomes, causes={each.identity: each.cause for each in chosen})
        return replace(state, outcomes=outcomes, background_rate=arrived / max(now - since, 1))

    def _closed(self, state: RunState, now: float) -> RunState:
        working = tuple(sorted(state.outcomes.working_causes))
        return replace(state, batch=None, causes=state.causes or working, background=(now, 0))

    def _rest(self, state: RunState, pile: Pile) -> None:
        starts = (max(each.due_at, state.breaker.probes_from(not each.attempts)) for each in pile.candidates)
        next_at = None if state.breaker.round else min(starts, default=None)
        state = replace(state, next_at=next_at, pending=len(pile.candidates) + pile.unread)
        if state.problem == wording.BOUND_REACHED and not (state.told_of_bound or state.breaker.round):
            with self._saving(replace(state, told_of_bound=True)):
                self._tell(wording.bound_reached(state.pending))
        else:
            self.save(state)
        settled = state.breaker.phase is Phase.WAITING and self._signature is not None
        if self.policy.only_queue and settled and (not state.pending or self.state.told_of_bound):
            self._store.policies.end(self.policy.id)

    def _ended(self, batch: Batch, operation: Operation | None) -> RunState:
        state, moved = self.state, operation.changed if operation else 0
        if operation and operation.refused:
            self._stop_awaiting_refused(batch)
        elif not moved:
            self._attempts.save(row.unsent() for row in self._attempts.of(batch.identities).values())
            state = replace(state, allowance=state.allowance.spent(-len(batch.refs), False, time.time()))
        if not moved:
            self._pile = None
        outcomes = replace(
            state.outcomes,
            sent=state.outcomes.sent + moved,
            cut_short=not operation or operation.status != Status.DONE,
            delivered=state.outcomes.delivered if moved else "",
        )
        return replace(
            state,
            batch=replace(batch, refs=(), operation_id=None, ended=True),
            outcomes=outcomes,
            dead=None if state.dead is None else state.dead - moved,
            requeued=state.requeued + moved,
            last_failure=operation.note if operation and not moved else None,
        )

    def _stop_awaiting_refused(self, batch: Batch) -> None:
        """They never left the dead letters, so they have not come back."""
        selection, refs = self._selection(), list(map(codec.parse_ref, batch.refs))
        for part in {ref.part for ref in refs}:
            stayed = selection.reader(part).find([ref for ref in refs if ref.part == part]).values()
            rows = self._attempts.of(selection.identities(part, list(stayed)))
            self._attempts.save(replace(row, awaited=False) for row in rows.values())


def _is_stale(candidate: Candidate, row: Attempts, pile: Pile) -> bool:
    given_up = pile.given_up[row.identity] + pile.exhausted[row.identity]
    return row.attempts > candidate.attempts or row.gave_up > given_up
