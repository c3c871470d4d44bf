"""Policies in words: what each does, how it stands, and what it will do next."""

from dataclasses import dataclass
from typing import Literal

from queues.errors import CopyTooLarge, EndUnknown, Problem, TargetUnseen
from queues.operations.wording import chosen
from queues.phrases import counted, duration, relative, setting
from queues.policies.breaker import PROBE, Phase, Round
from queues.policies.policy import Policy, PolicyKind
from queues.policies.state import PolicyState

BOUND_REACHED = "It has used up its attempts as a whole, since the same messages may be coming back changed."
SEVERAL_GROUPS = (
    "The stream has several groups, and the others would get a requeued entry a second time. "
    "Requeue or claim by hand instead."
)
ALL_STOPPED = "All policies are stopped, so this would retry nothing. Start them again under Policies."
RUNS_TWICE = "A worker that is only slow may still be busy with a message, which then runs twice."
UNTAKEN_FOR = 10


@dataclass(frozen=True)
class Words:
    level: Literal["ok", "busy", "warning"]
    state: str
    next_step: str


def terms(policy: Policy) -> str:
    times = "once" if policy.max_attempts == 1 else f"up to {_times(policy.max_attempts)}"
    if policy.kind is PolicyKind.RECOVER:
        held = setting(policy.filter.held_for or 0)
        return f"Requeues what has been held for over {held}, {times}; then it is a dead letter."
    which = " ".join(filter(None, ("dead letters", chosen(policy.filter))))
    return f"Retries {which} after {setting(policy.after)}, {times} each."


def obstacle(error: Exception) -> str:
    """Words an error for a policy. Its usual text may name request fields that a policy does not have."""
    if isinstance(error, EndUnknown):
        return "qdeck does not know which end workers take from. Set the pop direction on the queue's page."
    if isinstance(error, TargetUnseen):
        return "qdeck has never seen the queue's key. Requeue one message by hand, or name it in the config."
    if isinstance(error, CopyTooLarge):
        return f"{error.reason} A policy sends nothing without its copy."
    return str(error) if isinstance(error, Problem) else "An internal error stopped it; see the log."


def gave_up(count: int, max_attempts: int) -> str:
    stay = "It stays" if count == 1 else "They stay"
    return f"Gave up on {counted(count, 'dead')}, retried {_times(max_attempts)}. {stay} dead."


def bound_reached(count: int) -> str:
    return f"Gave up on {counted(count, 'dead')}. {BOUND_REACHED}"


def moved_to_dead(count: int, max_attempts: int) -> str:
    what = "1 message" if count == 1 else f"{count:,} messages"
    return f"Moved {what} to the dead letters, abandoned by workers {_times(max_attempts + 1)}."


def taken(count: int) -> str:
    were = "1 message that it sent was" if count == 1 else f"{count:,} messages that it sent were"
    return (
        f"{were} taken, with no record of a finish. If workers dropped them, they can be restored for a day."
    )


def _left_alone(state: PolicyState) -> str:
    return "".join(
        f" It leaves {counted(count, 'dead')} alone: {reason}." for reason, count in state.left_alone.items()
    )


def standing(policy: Policy, state: PolicyState, now: float) -> Words:
    if policy.ended_at:
        left = (
            f" {counted(state.gave_up + state.pending, 'dead')} stayed dead."
            if state.gave_up + state.pending
            else ""
        ) + _left_alone(state)
        return Words(
            "warning" if left else "ok", f"Finished after {state.requeued:,} requeues.{left}", "Nothing more."
        )
    if state.problem:
        then = "It goes on when new dead letters arrive, or if you try again."
        return Words(
            "warning",
            state.problem,
            then if state.problem == BOUND_REACHED else "It waits for as long as that holds.",
        )
    if policy.kind is PolicyKind.RECOVER:
        dead = f", and moved {state.gave_up:,} to the dead letters" if state.gave_up else ""
        so_far = f" It has requeued {state.requeued:,}{dead}." if state.requeued or dead else ""
        return Words("ok", f"Watching.{so_far}", _on_its_own(policy))
    if state.breaker.round:
        return _in_a_round(policy, state, state.breaker.round, now)
    return _between_rounds(policy, state, now)


def _on_its_own(policy: Policy) -> str:
    if policy.kind is PolicyKind.RECOVER:
        return f"It requeues a message once that has been held for {setting(policy.filter.held_for or 0)}."
    return f"It probes {setting(policy.after)} after a message dies."


def _between_rounds(policy: Policy, state: PolicyState, now: float) -> Words:
    given_up = f" It gave up on {counted(state.gave_up, 'dead')}." if state.gave_up else ""
    given_up += _left_alone(state)
    if state.breaker.phase is Phase.DRAINING:
        return Words("busy", f"Draining: {state.pending:,} to go.{given_up}", "It sends the next round.")
    if not state.pending or state.next_at is None:
        return Words("warning" if given_up else "ok", f"Nothing to retry.{given_up}", _on_its_own(policy))
    failures = state.breaker.backoff.failures
    why = {0: "", 1: " The last probe came back dead."}.get(
        failures, f" The last {failures} probes came back dead."
    )
    if state.last_failure:
        why = f" The last try moved nothing. {state.last_failure}"
    when = relative(state.next_at - now) if state.next_at - now >= 2 else "now"
    waiting = f"Waiting, with {counted(state.pending, 'dead')} to retry.{why}{given_up}"
    return Words("busy", waiting, f"It probes with {min(PROBE, state.pending)} {when}.")


def _in_a_round(policy: Policy, state: PolicyState, round: Round, now: float) -> Words:
    facts, probing = state.facts, state.breaker.phase is Phase.PROBING
    doing = f"Probing with {round.asked}" if probing else f"Draining: {round.asked:,} sent in this round"
    back = f", {facts.back:,} came back" if facts.back else ""
    text = f"{doing}{back}; {state.pending:,} more to go."
    if round.taken_at is None:
        if now - round.sent_at < UNTAKEN_FOR:
            return Words("busy", text, "It waits for workers to take them.")
        untaken = f"{text} Workers have not taken them in {duration(now - round.sent_at)}."
        return Words("warning", untaken, "It sends no more until they do.")
    if facts.back and 2 * facts.back >= facts.sent:
        return Words("busy", text, "So many came back that it will wait, and probe again.")
    left = round.taken_at + state.breaker.window(policy.after) - now
    if left <= -UNTAKEN_FOR and facts.held:
        held = f"{text} Workers have held {facts.held:,} of them for {duration(now - round.taken_at)}."
        return Words("warning", held, "It sends no more until they finish or fail.")
    if left <= -1:
        return Words("busy", text, "It waits for workers to finish them.")
    then = "it drains the rest" if probing else "it sends more"
    return Words("busy", text, f"If they stay away for {duration(max(1, left))} more, {then}.")


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
