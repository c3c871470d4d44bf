"""Stopping Celery's tasks, and draining its workers, by remote control."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from queues.broker.client import Client
from queues.errors import Conflict
from queues.layouts.celery.control import PATIENCE, RemoteControl
from queues.layouts.celery.envelopes import job_of
from queues.layouts.celery.events import text
from queues.layouts.celery.roster import WorkerCounts
from queues.layouts.commands import CommandOutcome, StopsJobs, UndrainsWorkers, happens_within
from queues.layouts.shared.documents import fields_of, parsed
from queues.model.keys import key_text
from queues.model.message import Entry
from queues.model.queue import Bin, Queue, State
from queues.model.worker import JobRef, ServedQueue, Worker, WorkerDrain

BEFORE_CONFIRMING = 1.5
"""Seconds for which a confirmation waits for the workers' answers."""
_MOST_QUEUES = 1000
_POOLS = {"thread": "threads", "solo": "solo", "gevent": "gevent", "eventlet": "eventlet"}
"""By their modules, the pools that get a task as soon as it is due. Celery looks for a revoke only before."""
_CANNOT_TERMINATE = ("threads", "solo")

_TERMINATING = (
    "A task that is running is revoked and terminated: a prefork worker sends its process SIGTERM and starts "
    "a new one, and gevent or eventlet kills its greenlet. The threads and solo pools cannot end a task."
)
_DISCARDING = (
    "A task that has not started is revoked: its worker discards it when its turn comes. "
    "Workers keep that in memory, so it may still run if they restart first."
)
_REVOKED = (
    "Its result becomes REVOKED. It is not retried or delivered again, also with acks_late. "
    "The rest of its chain does not run, and its chord fails."
)
_DRAINING = [
    "qdeck will send Celery's cancel_consumer for each of the worker's queues. The worker stays up and takes "
    "nothing new. It still runs the tasks that it has prefetched, and those that wait in it for their ETA.",
    "Undrain gives it the same queues again. So does a restart.",
]


class _TaskPlace(NamedTuple):
    worker: str
    is_running: bool
    is_due: bool
    """It is running, or waits only for room in the pool."""


class CommandsCeleryWorkers(StopsJobs, UndrainsWorkers):
    stoppable_states = (State.ACTIVE, State.DELAYED)

    def job_ref(self, client: Client, queue: Queue, bin: Bin, entry: Entry) -> JobRef:
        match parsed(entry.body or b""):
            case [dict() as envelope, _, _] if id := text(job_of(envelope).get("id")):
                return JobRef.on(queue, id, text(job_of(envelope).get("task")), None)
        raise Conflict("That message is not a task that a worker holds, so it cannot be revoked.")

    def check_stop(self, client: Client, queue: Queue, jobs: Sequence[JobRef]) -> list[str]:
        places, answered = _locate(client, queue, jobs, BEFORE_CONFIRMING)
        pools = _limited_pools(client, queue, places, BEFORE_CONFIRMING)
        for job in jobs:
            if obstacle := _obstacle(job, places.get(job.id), answered, pools):
                raise Conflict(f"The task {job.id} {obstacle}")
        running = {id for id, place in places.items() if place.is_running}
        may_wait = any(not (job.worker or job.id in running) for job in jobs)
        return [*([_DISCARDING] if may_wait else []), _TERMINATING, _REVOKED]

    def stop(self, client: Client, queue: Queue, jobs: Sequence[JobRef]) -> list[CommandOutcome]:
        places, answered = _locate(client, queue, jobs, PATIENCE)
        pools = _limited_pools(client, queue, places, PATIENCE)
        outcomes: dict[str, CommandOutcome] = {}
        by_runner: dict[str | None, list[str]] = {}
        for job in jobs:
            place = places.get(job.id)
            if obstacle := _obstacle(job, place, answered, pools):
                outcomes[job.id] = CommandOutcome(False, obstacle)
            else:
                runner = place.worker if place and place.is_running else job.worker
                by_runner.setdefault(runner, []).append(job.id)
        for runner, ids in by_runner.items():
            if runner:
                outcomes |= _terminate(client, queue, runner, ids)
            else:
                outcomes |= _revoke(client, queue, ids, places)
        return [outcomes[job.id] for job in jobs]

    def ask_for_worker(self, client: Client, queue: Queue, name: str) -> Worker | None:
        if (served := _served(client, queue, name, BEFORE_CONFIRMING)) is None:
            return None
        names = tuple(each.name for each in served)
        return Worker(name, alive=True, queues=names, heard=True, prefix=key_text(queue.prefix))

    def check_drain(self, client: Client, queue: Queue, worker: Worker) -> list[str]:
        return _DRAINING

    def drain(
        self, client: Client, queue: Queue, name: str, remember: Callable[[WorkerDrain], None]
    ) -> CommandOutcome:
        if (served := _served(client, queue, name)) is None:
            return CommandOutcome(False, f"The worker {name} did not answer, so nothing was changed.")
        if not served:
            return CommandOutcome(False, f"The worker {name} answered that it serves no queue already.")
        remember(WorkerDrain(queue.layout, key_text(queue.prefix), name, client.clock.now(), tuple(served)))
        for each in served:
            RemoteControl(client, queue.prefix).tell("cancel_consumer", {"queue": each.name}, [name])
        if happens_within(PATIENCE, lambda: _served(client, queue, name) == []):
            return CommandOutcome(True, f"The worker {name} answered that it has left {_names(served)}.")
        return CommandOutcome(False, f"The worker {name} has not confirmed that it left {_names(served)}.")

    def undrain(self, client: Client, queue: Queue, drain: WorkerDrain) -> CommandOutcome:
        name, wanted = drain.worker, {each.name for each in drain.queues}
        for each in drain.queues:
            route = {"exchange": each.exchange, "exchange_type": each.kind, "routing_key": each.routing_key}
            RemoteControl(client, queue.prefix).tell("add_consumer", {"queue": each.name, **route}, [name])
        names = _names(drain.queues)
        if happens_within(PATIENCE, lambda: wanted <= {q.name for q in _served(client, queue, name) or ()}):
            return CommandOutcome(True, f"The worker {name} answered that it serves {names} again.")
        return CommandOutcome(False, f"The worker {name} has not confirmed that it serves {names} again.")

    def note_drains(self, client: Client, drains: Mapping[tuple[str, str], float]) -> None:
        client.state(WorkerCounts).drained_at = drains


def _answers(
    client: Client,
    queue: Queue,
    method: str,
    arguments: Mapping[str, Any],
    to: Sequence[str] | None,
    patience: float = PATIENCE,
) -> dict[str, Any]:
    """Returns the answers by worker."""
    replies, _ = RemoteControl(client, queue.prefix).call(method, arguments, to, patience)
    return {worker: answer for worker, answer in replies if worker}


def _locate(
    client: Client, queue: Queue, jobs: Sequence[JobRef], patience: float
) -> tuple[dict[str, _TaskPlace], set[str]]:
    to = sorted({job.worker or "" for job in jobs}) if all(job.worker for job in jobs) else None
    return _ask_for_tasks(client, queue, [job.id for job in jobs], to, patience)


def _ask_for_tasks(
    client: Client, queue: Queue, ids: list[str], to: Sequence[str] | None, patience: float
) -> tuple[dict[str, _TaskPlace], set[str]]:
    """Returns where each task is that a worker says it has, and the workers that have answered."""
    answers = _answers(client, queue, "query_task", {"ids": ids}, to, patience)
    places, answered = {}, set()
    for worker, answer in answers.items():
        if isinstance(answer, dict) and "error" not in answer:
            answered.add(worker)
            for id, found in answer.items():
                if isinstance(found, list) and found:
                    places[id] = _TaskPlace(worker, found[0] == "active", found[0] in ("active", "reserved"))
    return places, answered


def _limited_pools(
    client: Client, queue: Queue, places: Mapping[str, _TaskPlace], patience: float
) -> dict[str, str]:
    """Returns the pools other than prefork, by worker, among the workers that have a task that is due."""
    runners = sorted({each.worker for each in places.values() if each.is_due})
    pools = {}
    for worker, stats in _answers(client, queue, "stats", {}, runners, patience).items() if runners else ():
        module = str(fields_of(fields_of(stats).get("pool")).get("implementation")).partition(":")[0]
        if pool := _POOLS.get(module.removeprefix("celery.concurrency.")):
            pools[worker] = pool
    return pools


def _obstacle(
    job: JobRef, place: _TaskPlace | None, answered: set[str], pools: Mapping[str, str]
) -> str | None:
    if job.worker in answered and not (place and place.is_running):
        return f"is no longer running, as {job.worker} answered."
    if not (place and place.is_due and (pool := pools.get(place.worker))):
        return None
    if not place.is_running:
        return f"already waits in the {pool} pool of {place.worker}, which runs it even if it is revoked."
    if pool in _CANNOT_TERMINATE:
        return (
            f"runs on {place.worker}, whose {pool} pool cannot terminate a task. "
            "Drain that worker and restart it."
        )
    return None


def _terminate(client: Client, queue: Queue, worker: str, ids: list[str]) -> dict[str, CommandOutcome]:
    arguments = {"task_id": ids, "terminate": True, "signal": "SIGTERM"}
    answers = _answers(client, queue, "revoke", arguments, [worker])
    answer = fields_of(answers.get(worker))
    said, outcomes = text(answer.get("ok"), 100_000) or "", {}
    for id in ids:
        if said.startswith("terminate: ") and id in said.removeprefix("terminate: ").split(", "):
            outcomes[id] = CommandOutcome(True, f"was revoked, and {worker} answered that it terminated it.")
        elif worker not in answers:
            why = "did not answer in time. A solo pool reads no command during a task"
            outcomes[id] = CommandOutcome(False, f"may still be running: {worker} {why}.")
        elif said.startswith("terminate: "):
            outcomes[id] = CommandOutcome(False, f"was not terminated: {worker} no longer had it.")
        else:
            error = text(answer.get("error"), 200) or "something that qdeck does not understand"
            outcomes[id] = CommandOutcome(False, f"may still be running: {worker} answered {error}.")
    return outcomes


def _revoke(
    client: Client, queue: Queue, ids: list[str], places: Mapping[str, _TaskPlace]
) -> dict[str, CommandOutcome]:
    """All workers are told, since another gets a held task if its worker stops."""
    answers = _answers(client, queue, "revoke", {"task_id": ids}, None)
    agreed = {worker for worker, answer in answers.items() if "revoked" in str(fields_of(answer).get("ok"))}
    after, answered = _ask_for_tasks(client, queue, ids, sorted(agreed), PATIENCE) if agreed else ({}, set())
    outcomes = {}
    for id in ids:
        holder = places[id].worker if id in places else None
        if id in after and after[id].is_running:
            late = f"has just started on {after[id].worker}, before the revoke came. Stop it again to end it."
            outcomes[id] = CommandOutcome(False, late)
        elif holder in answered and id not in after:
            unsure = f"may have run: its turn on {holder} came just before the revoke, or just after."
            outcomes[id] = CommandOutcome(False, unsure)
        elif holder in agreed:
            outcomes[id] = CommandOutcome(True, f"was revoked: {holder}, which holds it, will discard it.")
        elif agreed and not holder:
            who = "1 worker has" if len(agreed) == 1 else f"{len(agreed):,} workers have"
            outcomes[id] = CommandOutcome(True, f"was revoked: {who} noted that. None said that it holds it.")
        else:
            outcomes[id] = CommandOutcome(
                False, f"may still run: {holder or 'every worker'} failed to confirm."
            )
    return outcomes


def _served(client: Client, queue: Queue, name: str, patience: float = PATIENCE) -> list[ServedQueue] | None:
    """Returns None unless the worker gives a usable answer."""
    answer = _answers(client, queue, "active_queues", {}, [name], patience).get(name)
    if not isinstance(answer, list) or len(answer) > _MOST_QUEUES:
        return None
    served = []
    for each in map(fields_of, answer):
        if not (queue_name := text(each.get("name"))):
            return None
        exchange, routing_key = fields_of(each.get("exchange")), text(each.get("routing_key"))
        served.append(
            ServedQueue(queue_name, text(exchange.get("name")), text(exchange.get("type")), routing_key)
        )
    return served


def _names(served: Sequence[ServedQueue]) -> str:
    return ", ".join(each.name for each in served) if len(served) <= 10 else f"{len(served):,} queues"
