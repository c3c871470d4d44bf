"""Following tasks through their events and results, so that each run is told once whichever tell of it."""

from collections import OrderedDict
from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple

from queues.layouts.celery.events import (
    MALFORMED,
    OUT_OF_ORDER,
    SKEWED,
    UnusableEvent,
    name_in,
    number,
    text,
)
from queues.layouts.celery.results import HeardResult, error_of
from queues.layouts.shared.documents import fields_of
from queues.messages.fields import moment
from queues.model.run import NO_TYPE, RunOutcome

MOST_TASKS, MOST_CHARS = 50_000, 16_000_000
"""Of tasks that workers hold, and of their arguments. Beyond either, the oldest lose their names."""
MOST_RUNNING, MOST_SENT, MOST_ENDED = 5000, 50_000, 20_000
MOST_RESULT_BYTES = 16_000_000
RESULT_WAIT = 5
"""Seconds for which a result waits for its event. A worker stores the result first, and buffers events."""
LARGEST_SKEW = 300
_REPEAT = 10
"""Seconds within which Celery may report one end again, as it does when a task exceeds its time limit."""
_MOST_ATTEMPTS, _LONGEST_REPR, _LONGEST_ERROR = 4, 4096, 4096
_ENDS = {
    "task-succeeded": RunOutcome.SUCCEEDED,
    "task-failed": RunOutcome.FAILED,
    "task-retried": RunOutcome.RETRIED,
}
_INTERRUPTIONS = {"task-revoked": "Terminated", "task-rejected": "Rejected", "task-cancelled": "Cancelled"}


@dataclass(slots=True, eq=False)
class TaskAttempt:
    """What is known of one attempt at a task. Its times are by the worker's clock, up to `started_at`."""

    id: str
    prefix: bytes | None = None
    worker: str | None = None
    name: str = NO_TYPE
    retries: float | None = None
    route: str | None = None
    data: Any = None
    chars: int = 0
    received_at: float | None = None
    due_at: float | None = None
    started_at: float | None = None
    outcome: RunOutcome = RunOutcome.FAILED
    heard_at: float = 0
    """When qdeck heard of its end."""
    ended_at: float = 0
    clock_ahead: float = 0
    """By how much the worker's clock is ahead of qdeck's."""
    run_seconds: float | None = None
    error: str | None = None
    result: Any = None
    by_event: bool = False
    comes_again: bool = False
    """The same message is delivered again, where a retry would send a new one."""

    def wait(self, sent_at: float | None) -> float | None:
        """Returns the time from when it was sent, or else received, but not before it was due."""
        if self.started_at is None or self.received_at is None:
            return None
        queued_at = self.received_at if sent_at is None else min(sent_at + self.clock_ahead, self.received_at)
        return self.started_at - max(queued_at, self.due_at or 0)

    @property
    def was_accepted(self) -> bool:
        """A task whose name the worker does not know fails at once, and no heartbeat counts it."""
        return not (self.error or "").startswith("NotRegistered")


class SentTask(NamedTuple):
    route: str | None
    at: float


class _LastEnd(NamedTuple):
    heard_at: float
    outcome: RunOutcome
    worker: str | None
    timestamp: float
    """Of its event, if there was one."""
    awaits_result: bool
    awaited_events: tuple[RunOutcome, ...]
    """The attempts that were told by their results alone."""


class Tasks:
    def __init__(self) -> None:
        self._held: OrderedDict[str, list[TaskAttempt]] = OrderedDict()
        self._running: OrderedDict[TaskAttempt, None] = OrderedDict()
        self._sent: OrderedDict[tuple[str, float | None], SentTask] = OrderedDict()
        self._results: OrderedDict[str, list[HeardResult]] = OrderedDict()
        self._ends: OrderedDict[str, _LastEnd] = OrderedDict()
        self._chars = self._result_bytes = 0

    @property
    def unsettled_since(self) -> float:
        return next((own[0].at for own in self._results.values()), inf)

    def knows(self, id: str) -> bool:
        return id in self._held or (id, 0) in self._sent

    def running(self) -> list[TaskAttempt]:
        """Newest first. A task that ends by raising Ignore sends no event, so it stays among them."""
        return list(reversed(self._running))

    def hear_running(self, prefix: bytes, worker: str, task: dict[str, Any], now: float) -> None:
        """Takes a task that a worker says it runs, unless its own events have told of it, or yet may."""
        id, started_at = text(task.get("id")), number(task.get("time_start"))
        if not id or id in self._held or started_at is None or not 0 < started_at < now - RESULT_WAIT:
            return
        if id in self._ends and self._ends[id].heard_at > started_at:
            return
        route = text(fields_of(task.get("delivery_info")).get("routing_key"))
        self._hold(TaskAttempt(id, prefix, worker, text(task.get("name")) or NO_TYPE, route=route))
        self._start(id, prefix, worker, started_at)

    def sent(self, attempt: TaskAttempt) -> SentTask | None:
        return self._sent.get((attempt.id, attempt.retries))

    def forget_sent(self, attempt: TaskAttempt) -> None:
        """A message that is delivered again keeps its route, and waits anew."""
        key = (attempt.id, attempt.retries)
        if (sent := self._sent.pop(key, None)) and attempt.comes_again:
            self._sent[key] = sent._replace(at=attempt.ended_at)

    def hear_sent(self, prefix: bytes, event: dict[str, Any], at: float) -> TaskAttempt:
        id, retries = name_in(event, "uuid"), number(event.get("retries")) or 0
        sent = SentTask(text(event.get("routing_key")), _by_own_clock(_timestamp(event, at), at))
        self._sent[id, retries] = sent
        if len(self._sent) > MOST_SENT:
            self._sent.popitem(last=False)
        return TaskAttempt(
            id, prefix, None, text(event.get("name")) or NO_TYPE, retries, sent.route, heard_at=at
        )

    def hear_event(
        self, prefix: bytes, event: dict[str, Any], at: float
    ) -> tuple[TaskAttempt, HeardResult | None] | None:
        """Returns the attempt that the event has ended, with its result, unless it has been told before."""
        kind, id, worker = event["type"], name_in(event, "uuid"), name_in(event, "hostname")
        timestamp, end = _timestamp(event, at), self._ends.get(id)
        if end and end.worker == worker and timestamp <= end.timestamp:
            raise UnusableEvent(OUT_OF_ORDER)
        if kind == "task-received":
            self._hold(_received(TaskAttempt(id, prefix, worker, received_at=timestamp), event))
        elif kind == "task-started":
            self._start(id, prefix, worker, timestamp)
        elif kind in _ENDS or kind in _INTERRUPTIONS:
            return self._end(TaskAttempt(id, prefix, worker), event, timestamp, at)
        return None

    def hear_result(self, result: HeardResult) -> None:
        end, own = self._ends.get(result.id), self._results.get(result.id, [])
        if end and end.outcome is result.outcome and result.at - end.heard_at < _REPEAT:
            repeats = result.outcome is RunOutcome.FAILED and result.id not in self._held
            if end.awaits_result or repeats:
                self._ends[result.id] = end._replace(awaits_result=False)
                return
        if own and result.outcome is own[-1].outcome is not RunOutcome.RETRIED:
            return
        self._results.setdefault(result.id, own).append(result)
        self._result_bytes += result.size

    def lone_results(self, now: float) -> list[HeardResult]:
        """Returns the results that no event has followed. They are kept until `end_by_result` or `drop`."""
        lone, excess = [], self._result_bytes - MOST_RESULT_BYTES
        for own in self._results.values():
            if excess <= 0 and 0 <= now - own[0].at < RESULT_WAIT:
                break
            due = [each for each in own if excess > 0 or not 0 <= now - each.at < RESULT_WAIT]
            lone += due
            excess -= sum(each.size for each in due)
        return lone

    def drop(self, result: HeardResult) -> None:
        own = self._results[result.id]
        own.remove(result)
        self._result_bytes -= result.size
        if not own:
            del self._results[result.id]

    def end_by_result(self, result: HeardResult) -> TaskAttempt:
        self.drop(result)
        attempt = self._release(result.id, None, result.outcome, started=True) or TaskAttempt(result.id)
        attempt.outcome, attempt.heard_at, attempt.ended_at = result.outcome, result.at, result.at
        fields = result.fields
        attempt.worker = attempt.worker or text(fields.get("worker"))
        add_result(attempt, result)
        if result.outcome is RunOutcome.SUCCEEDED:
            attempt.result = fields.get("result") if result.is_small else None
        else:
            attempt.error = text(error_of(fields), _LONGEST_ERROR) or None
        before = self._ends.get(result.id)
        awaited = (*(before.awaited_events if before else ())[-100:], result.outcome)
        self._note_end(result.id, _LastEnd(result.at, result.outcome, None, -inf, False, awaited))
        return attempt

    def _start(self, id: str, prefix: bytes, worker: str, timestamp: float) -> None:
        for attempt in self._held.get(id, ()):
            if attempt.worker == worker and attempt.started_at is None:
                break
        else:
            self._hold(attempt := TaskAttempt(id, prefix, worker))
        attempt.started_at = timestamp
        self._running[attempt] = None
        if len(self._running) > MOST_RUNNING:
            self._running.popitem(last=False)

    def _end(
        self, blank: TaskAttempt, event: dict[str, Any], timestamp: float, at: float
    ) -> tuple[TaskAttempt, HeardResult | None] | None:
        id, kind, outcome = blank.id, event["type"], _outcome(event)
        end = self._ends.get(id)
        held = self._release(id, blank.worker, outcome, started=kind in _ENDS or _stops_a_run(event))
        if kind in _INTERRUPTIONS and (held is None or held.started_at is None):
            return None
        if held is None and end and end.worker == blank.worker and at - end.heard_at < _REPEAT:
            return None
        result = next((each for each in self._results.get(id, ()) if each.outcome is outcome), None)
        awaited = list(end.awaited_events) if end else []
        told = result is None and outcome in awaited
        if told:
            awaited.remove(outcome)
        elif result:
            self.drop(result)
        self._note_end(
            id, _LastEnd(at, outcome, blank.worker, timestamp, not (result or told), tuple(awaited))
        )
        if told:
            return None
        attempt = held or blank
        attempt.outcome, attempt.heard_at, attempt.by_event = outcome, at, True
        attempt.comes_again = kind in _INTERRUPTIONS and outcome is RunOutcome.RETRIED
        return _ended(attempt, event, timestamp), result

    def _hold(self, attempt: TaskAttempt) -> None:
        """A retry may be received before the end of the attempt that sent it is told."""
        own = self._held.setdefault(attempt.id, [])
        own.append(attempt)
        self._chars += attempt.chars
        if len(own) > _MOST_ATTEMPTS:
            self._forget(own.pop(0))
        while len(self._held) > MOST_TASKS or self._chars > MOST_CHARS:
            for each in self._held.popitem(last=False)[1]:
                self._forget(each)

    def _release(self, id: str, worker: str | None, outcome: RunOutcome, started: bool) -> TaskAttempt | None:
        """Takes out the attempt that has ended. Of two that have started, a retry ends the earlier."""
        held = self._held.get(id, [])
        own = [each for each in held if worker in (None, each.worker)]
        likely = [each for each in own if (each.started_at is not None) == started]
        if not likely and started and worker:
            likely = own[:1]
        if not likely:
            return None
        attempt = likely[0 if outcome is RunOutcome.RETRIED else -1]
        held.remove(attempt)
        if not held:
            del self._held[id]
        self._forget(attempt)
        return attempt

    def _forget(self, attempt: TaskAttempt) -> None:
        self._chars -= attempt.chars
        self._running.pop(attempt, None)

    def _note_end(self, id: str, end: _LastEnd) -> None:
        self._ends[id] = end
        if len(self._ends) > MOST_ENDED:
            self._ends.popitem(last=False)


def add_result(attempt: TaskAttempt, result: HeardResult) -> None:
    """Adds what `result_extended` gives. Its arguments are exact, where an event's are a repr."""
    if not result.is_extended:
        return
    fields = result.fields
    attempt.name = attempt.name or text(fields.get("name")) or NO_TYPE
    attempt.route = text(fields.get("queue"))
    if attempt.retries is None:
        attempt.retries = number(fields.get("retries"))
    if result.is_small:
        attempt.data = {name: fields[name] for name in ("args", "kwargs") if fields.get(name)} or attempt.data


def _timestamp(event: dict[str, Any], at: float) -> float:
    timestamp = number(event.get("timestamp"))
    if timestamp is None:
        raise UnusableEvent(MALFORMED)
    if abs(timestamp - at) > LARGEST_SKEW:
        raise UnusableEvent(SKEWED)
    return timestamp


def _by_own_clock(timestamp: float, heard_at: float) -> float:
    """Events arrive at once, so the time of arrival is better than that of a clock that is off."""
    return timestamp if 0 <= heard_at - timestamp < RESULT_WAIT else heard_at


def _received(attempt: TaskAttempt, event: dict[str, Any]) -> TaskAttempt:
    attempt.name, attempt.retries = text(event.get("name")) or NO_TYPE, number(event.get("retries")) or 0
    args, kwargs = text(event.get("args"), _LONGEST_REPR), text(event.get("kwargs"), _LONGEST_REPR)
    data = " ".join(each for each in (args, kwargs) if each and each not in ("()", "[]", "{}"))
    attempt.data, attempt.chars = data or None, len(data) + len(attempt.name)
    if eta := text(event.get("eta")):
        attempt.due_at = moment(eta, assume_utc=True)
    return attempt


def _outcome(event: dict[str, Any]) -> RunOutcome:
    """A task that is cancelled, or rejected back to its queue, is delivered again."""
    again = event["type"] == "task-cancelled" or event.get("requeue")
    return _ENDS.get(event["type"]) or (RunOutcome.RETRIED if again else RunOutcome.FAILED)


def _stops_a_run(event: dict[str, Any]) -> bool:
    """A task that is revoked and not terminated has never started."""
    return event["type"] != "task-revoked" or bool(event.get("terminated"))


def _ended(attempt: TaskAttempt, event: dict[str, Any], timestamp: float) -> TaskAttempt:
    attempt.ended_at = _by_own_clock(timestamp, attempt.heard_at)
    attempt.clock_ahead = timestamp - attempt.ended_at
    attempt.run_seconds = number(event.get("runtime"))
    if attempt.run_seconds is None and attempt.started_at is not None:
        attempt.run_seconds = timestamp - attempt.started_at
    if attempt.outcome is RunOutcome.SUCCEEDED:
        result = text(event.get("result"), _LONGEST_REPR)
        attempt.result = None if result == "None" else result
    else:
        attempt.error = text(event.get("exception"), _LONGEST_ERROR) or _INTERRUPTIONS.get(event["type"])
    return attempt
