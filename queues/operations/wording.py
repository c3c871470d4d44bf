"""Operations in words, the same on a button, in the log and in a terminal."""

from collections.abc import Sequence

from queues.messages.causes import field_of
from queues.messages.render import one_line
from queues.messages.search import Filter
from queues.model.keys import key_text
from queues.model.outcome import Outcomes
from queues.model.queue import Pausing, State
from queues.operations.caps import room_below
from queues.operations.plan import UNDO, Plan
from queues.operations.request import OF_A_QUEUE, Action
from queues.phrases import counted, duration, utc
from queues.store.operations import Operation, Status

EXPORT, REVEAL, DOWNLOAD = "export", "reveal", "download"
"""Ways of seeing unmasked messages. They change nothing, but are logged."""

HELD_BY_SWITCH = "It waits, since all policies are stopped."

_PAST = {
    Action.REQUEUE: "Requeued",
    Action.DELETE: "Deleted",
    Action.TRIM: "Trimmed",
    Action.MOVE: "Moved",
    Action.PARK: "Parked",
    Action.EDIT: "Edited",
    Action.ADD: "Added",
    Action.CLAIM: "Claimed",
    UNDO: "Restored",
    EXPORT: "Exported",
    REVEAL: "Revealed",
    DOWNLOAD: "Downloaded",
}


def label(plan: Plan) -> str:
    """What a plan will do, as in "Requeue 400 dead letters"."""
    if plan.action in OF_A_QUEUE:
        whole = f"all {plan.queue.layout} queues" if plan.queue.pausing is Pausing.ALL else "the queue"
        return f"{plan.action.capitalize()} {whole}" + (
            f" for {duration(plan.resume_after)}" if plan.resume_after else ""
        )
    what = counted(plan.moving, plan.state, plan.queue.layout)
    if plan.tally:
        what = counted(0, plan.state).replace("0", "the matching", 1)
    front = ", to the front" if plan.front else ""
    if plan.action == Action.REQUEUE:
        verbs = {
            State.DELAYED: f"Run {what} now{front}",
            State.WAITING: f"Move {what} to the {'front' if plan.front else 'back'}",
            State.PARKED: f"Return {what}{front}",
        }
        return verbs.get(plan.state, f"Requeue {what}{front}")
    if plan.action == Action.MOVE and plan.target:
        state = "dead letters" if plan.target.state is State.DEAD else f"{plan.target.state} messages"
        place = (
            f"the {state}" if plan.target.queue.id == plan.queue.id else one_line(plan.target.queue.name, 60)
        )
        return f"Move {what} to {place}{front}"
    if plan.action == Action.EDIT:
        return f"Edit {'' if plan.state is State.WAITING else 'and requeue '}{what}{front}"
    if plan.action == Action.ADD:
        return f"Add {what}{front}"
    if plan.action == EXPORT:
        return "Export " + counted(0, plan.state).removeprefix("0 ")
    if plan.action in (REVEAL, DOWNLOAD, Action.PARK):
        return f"{plan.action.capitalize()} {what}"
    if plan.action == Action.CLAIM:
        return f"Claim {what} for {one_line(plan.consumer or '', 60)}"
    if plan.action == UNDO:
        return f"Restore {'up to ' * plan.total_is_bound}{what}"
    return f"{plan.action.capitalize()} {what}" + ("" if plan.undo else " for good")


def chosen(filter: Filter) -> str:
    times = {"since": filter.since, "until": filter.until}
    parts = [f"matching “{one_line(filter.match, 80)}”"] if filter.match else []
    if filter.cause:
        # A cause that has no messages has no name.
        name = f"“{filter.cause_name}”" if filter.cause_name is not None else one_line(filter.cause)
        parts.insert(0, f"with {name}" if field_of(filter.cause) else f"of the cause {name}")
    if filter.worker:
        parts.append(f"held by {one_line(filter.worker, 80)}")
    if filter.held_for:
        parts.append(f"held for over {duration(filter.held_for)}")
    parts += [f"{word} {utc(at)}" for word, at in times.items() if at]
    return ", ".join(parts)


def untimed(count: int) -> str:
    """What a time filter could not judge."""
    if count == 1:
        return "1 message has no time, and is left out."
    return f"{count:,} messages have no time, and are left out."


def staying(plan: Plan) -> list[str]:
    """Why a confirmation's count is less than what was selected."""
    forecast, lines = plan.forecast, []
    for reason, count in forecast.refused.items():
        lines.append(f"{count:,} of the {plan.total:,} selected will stay. Reason: {reason}.")
    if forecast.gone:
        verb = "is" if forecast.gone == 1 else "are"
        lines.append(f"{forecast.gone:,} of the {plan.total:,} selected {verb} gone already.")
    if forecast.unchecked:
        lines.append(
            f"There was no time to check {forecast.unchecked:,} of them. Any that cannot move will stay."
        )
    return lines


def unknown_consumer(name: str, known: Sequence[str]) -> str:
    names = ", ".join(one_line(each, 60) for each in known[:5]) + (", …" if len(known) > 5 else "")
    return (
        f"The group has no consumer named “{one_line(name, 60)}”, so nobody gets these entries until one of "
        f"that name starts. {f'It has: {names}.' if known else 'It has none.'}"
    )


def summary(plan: Plan) -> str:
    """The label, with how the messages were chosen and paced."""
    pace = f"at {plan.rate:g} a second" if plan.rate else ""
    group = f"in the group {one_line(key_text(name), 60)}" if (name := plan.bins[0].group) else ""
    start = f"starting {utc(plan.start_at)}" if plan.start_at else ""
    return ", ".join(part for part in (label(plan), group, chosen(plan.filter), pace, start) if part)


def outcome(operation: Operation) -> str:
    if operation.action in OF_A_QUEUE:
        return _pause_outcome(operation)
    returned = (operation.action, operation.state) == (Action.REQUEUE, State.PARKED)
    verb = "Returned" if returned else _PAST[operation.action]
    parts = [f"{verb} {counted(operation.changed, operation.state, operation.layout)}."]
    if not operation.changed and operation.action not in (EXPORT, REVEAL, DOWNLOAD):
        parts = ["Nothing was changed."]
    if operation.gone:
        parts.append(f"{operation.gone:,} already gone.")
        if not operation.changed and not operation.refused:
            parts = ["Already gone: nothing was changed."]
    if operation.refused:
        parts.append(f"{operation.refused:,} left in place.")
    if operation.status == Status.CANCELLED:
        parts.insert(0, "Cancelled.")
    if operation.status == Status.FAILED:
        parts = ["Failed.", *parts[: len(parts) if operation.changed else 0]]
    return " ".join([*parts, operation.note or ""]).strip()


def _pause_outcome(operation: Operation) -> str:
    if operation.status == Status.DONE and not operation.changed:
        return (
            "It was paused already, and has its new end."
            if operation.action == Action.PAUSE
            else "It was not paused."
        )
    done = f"{operation.action.capitalize()}d." if operation.changed else ""
    ending = "" if operation.status == Status.DONE else f"{operation.status.capitalize()}."
    return " ".join(filter(None, (ending, done, operation.note)))


def returns(operation: Operation) -> str:
    """What has become of a requeue's messages."""
    if not operation.followed:
        return ""
    count = f"{operation.returned:,}" if operation.returned else "None"
    which = f"{'' if operation.followed >= operation.changed else 'the first '}{operation.followed:,}"
    sentences = [f"{count} of {which} came back dead so far."]
    if outcomes := operation.outcomes:
        sentences += _whereabouts(outcomes)
    return " ".join(sentences)


def _whereabouts(outcomes: Outcomes) -> list[str]:
    taken = outcomes.taken
    counts = {
        "waiting": outcomes.waiting if outcomes.located else 0,
        "held by workers": outcomes.held,
        "finished": outcomes.finished,
        "deleted or moved by an operator": outcomes.removed,
        "taken with no record of a finish": taken,
        "restored as dead letters": outcomes.restored,
    }
    listed = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    sentences = [f"{listed}."] if listed else []
    if taken and outcomes.maybe_dead:
        sentences.append(f"Of those taken, {outcomes.maybe_dead:,} may have come back changed.")
    if taken and outcomes.trimmed:
        sentences.append(f"Of those taken, {outcomes.trimmed:,} left the stream unread.")
    if outcomes.cap:
        sentences.append(
            f"The queue was trimmed to about {outcomes.cap:,} or fewer, so some left it without being run."
        )
    return sentences


def may_be_dead_twice(count: int) -> str:
    return (
        f"{count:,} of them may have come back changed, since as many unknown dead letters arrived. "
        "If so, those are then dead letters twice."
    )


def below_cap(plan: Plan) -> str | None:
    """For the confirmation."""
    if not (plan.cap and plan.target):
        return None
    return (
        f"The application trims this queue to about {plan.cap:,} messages or fewer. "
        "So that none is trimmed away, qdeck adds to it only "
        f"while fewer than {room_below(plan.cap, plan.target.bin.kind):,} wait, "
        "and goes on as workers take them."
    )
