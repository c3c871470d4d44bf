"""Operations in words, the same on a button, in the log and in a terminal."""

from queues.messages.causes import field_of
from queues.messages.render import one_line
from queues.messages.search import Filter
from queues.model.keys import key_text
from queues.model.outcome import Outcomes
from queues.operations.actions import registry
from queues.operations.actions.registry import KINDS
from queues.operations.caps import room_below
from queues.operations.plan import Plan
from queues.phrases import duration, utc
from queues.store.operations import Operation

EXPORT, REVEAL, DOWNLOAD = registry.EXPORT, registry.REVEAL, registry.DOWNLOAD
"""Ways of seeing unmasked messages. They change nothing, but are logged."""

HELD_BY_SWITCH = "It waits, since all policies are stopped."


def label(plan: Plan) -> str:
    """Says what a plan will do, as in "Requeue 400 dead letters"."""
    return KINDS[plan.action].label(plan)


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
    """Says which of the selected messages move at a risk, and why others do not move."""
    forecast, lines = plan.forecast, []
    at_least = "At least " if forecast.unchecked else ""
    for risk, count in forecast.risks.items() if plan.accepts_risk else ():
        lines.append(f"{at_least}{count:,} of the {plan.total:,} selected will go at a risk: {risk}.")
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


def summary(plan: Plan) -> str:
    """The label, with how the messages were chosen and paced."""
    pace = f"at {plan.rate:g} a second" if plan.rate else ""
    group = f"in the group {one_line(key_text(name), 60)}" if (name := plan.bins[0].group) else ""
    start = f"starting {utc(plan.start_at)}" if plan.start_at else ""
    risk = "accepting the risk" if plan.accepts_risk else ""
    return ", ".join(part for part in (label(plan), group, chosen(plan.filter), pace, start, risk) if part)


def outcome(operation: Operation) -> str:
    return KINDS[operation.action].outcome(operation)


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
    """Explains in a confirmation how qdeck stays below the target's cap, if it has one."""
    if not (plan.cap and plan.target):
        return None
    return (
        f"The application trims this queue to about {plan.cap:,} messages or fewer. "
        "So that none is trimmed away, qdeck adds to it only "
        f"while fewer than {room_below(plan.cap, plan.target.bin.kind):,} wait, "
        "and goes on as workers take them."
    )
