"""Turning Celery's task events on and off, and keeping them on for workers that start later."""

from collections import Counter
from math import inf

from queues.broker.client import Client
from queues.layouts.celery.control import RemoteControl
from queues.layouts.celery.events import text
from queues.layouts.celery.tasks import Tasks
from queues.layouts.celery.workers import HeardWorker, Workers
from queues.layouts.shared.documents import fields_of

ALL_EVERY = 60
"""Seconds between broadcasts, which also reach the workers that send no heartbeats."""
TRIES, TRY_EVERY = 5, 2
"""A worker announces itself a moment before it listens to commands, so a new one is asked several times."""
READ_FOR = 20
"""Seconds after a question in which answers are looked for."""
TASKS_EVERY = 10
_MOST_QUEUES = _MOST_TASKS = 1000

_ANSWERS = {
    "task events enabled": "turned them on",
    "task events already enabled": "had them on already",
    "task events disabled": "turned them off",
    "task events already disabled": "had them off already, or had -E and cannot turn them off",
}


def switch_events(client: Client, prefix: bytes, on: bool) -> str:
    """Tells all workers, and returns sentences on what they answered."""
    replies, silent = RemoteControl(client, prefix).call("enable_events" if on else "disable_events")
    answers = Counter(
        _ANSWERS.get(str(fields_of(reply.answer).get("ok")), "answered with an error")
        if reply.worker
        else "answered in a serializer that qdeck does not read"
        for reply in replies
    )
    answers["did not answer in time"] = silent
    said = [f"{count:,} worker{'s' * (count != 1)} {words}." for words, count in answers.items() if count]
    return " ".join(said) or "No worker is listening to remote control now."


class EventKeeper:
    """Tells the workers of one key prefix to send events, and asks which queues they serve."""

    def __init__(self, client: Client, prefix: bytes, workers: Workers, tasks: Tasks) -> None:
        self._control, self._prefix, self._workers = RemoteControl(client, prefix), prefix, workers
        self._broadcast_at = self._asked_at = -inf
        self._tasks, self._task_control, self._tasks_asked_at = tasks, RemoteControl(client, prefix), -inf
        self.asking_since = inf
        """When all workers were first asked for their queues."""

    def turn(self, now: float) -> None:
        self._keep_on(now)
        self._ask_for_tasks(now)

    def _ask_for_tasks(self, now: float) -> None:
        """No event tells of a task that began before events were on, or before qdeck was listening."""
        for name, answer in self._task_control.replies() if now - self._tasks_asked_at < READ_FOR else ():
            for task in answer[:_MOST_TASKS] if isinstance(answer, list) and name else ():
                self._tasks.hear_running(self._prefix, name or "", fields_of(task), now)
        if 0 <= now - self._tasks_asked_at < TASKS_EVERY:
            return
        known = Counter(each.worker for each in self._tasks.running() if each.prefix == self._prefix)
        own = (each for each in self._workers.alive(now) if each.prefix == self._prefix and not each.gone)
        if names := sorted({each.name for each in own if each.active > known[each.name]}):
            self._tasks_asked_at = now
            self._task_control.ask("active", {"safe": True}, names)

    def _keep_on(self, now: float) -> None:
        for name, answer in self._control.replies() if now - self._asked_at < READ_FOR else ():
            if name and isinstance(answer, list) and len(answer) <= _MOST_QUEUES:
                queues = {text(fields_of(each).get("name")) or "" for each in answer}
                self._workers.serves(self._prefix, name, frozenset(map(str.encode, queues)), now)
        if not 0 <= now - self._broadcast_at < ALL_EVERY:
            self._broadcast_at = now
            self._ask(None, now)
            self.asking_since = min(self.asking_since, now)
        elif now - self._asked_at >= TRY_EVERY and (new := self._unanswered(now)):
            for worker in new:
                worker.asked += 1
            self._ask(sorted({worker.name for worker in new}), now)

    def _unanswered(self, now: float) -> list[HeardWorker]:
        own = (each for each in self._workers.alive(now) if each.prefix == self._prefix)
        return [each for each in own if each.queues is None and each.asked < TRIES]

    def _ask(self, names: list[str] | None, now: float) -> None:
        """A worker handles commands in order, so its answer to the second shows that it got the first."""
        self._asked_at = now
        if self._control.tell("enable_events", to=names):
            self._control.ask("active_queues", to=names)
