"""RQ's stop-job and warm shutdown. A worker never answers a command, so its keys are watched."""

import json
from collections.abc import Callable, Sequence

from queues.broker.client import Client
from queues.errors import Conflict
from queues.layouts.commands import CommandOutcome, DrainsWorkers, StopsJobs, happens_within
from queues.layouts.rq.keys import job_id, key_of
from queues.layouts.rq.workers import are_listening, type_of
from queues.model.keys import key_bytes, key_text
from queues.model.message import Entry
from queues.model.queue import Bin, Queue
from queues.model.worker import JobRef, Worker, WorkerDrain

PATIENCE = 10
_DEAF = "does not listen on its command channel"
_STOPPING = [
    "qdeck will send RQ's stop-job command. If the worker is still running this job, it kills the job's "
    "process at once, so the job cannot clean up. The worker then takes the next job.",
    "The job gets the status stopped and is listed under Failed, from where it can be requeued. "
    "RQ does not retry it. A SimpleWorker has no separate process, and cannot stop only the job.",
]
_SHUTTING_DOWN = [
    "qdeck will send RQ's shutdown command. The worker finishes the job that it is running, and exits.",
    "This cannot be undone: the worker stays down until you or its supervisor start it again.",
]


class CommandsRQWorkers(StopsJobs, DrainsWorkers):
    def job_ref(self, client: Client, queue: Queue, bin: Bin, entry: Entry) -> JobRef:
        id = job_id(queue, bin, entry.value)
        worker, call = client.call("HMGET", key_of(queue, b"job", id), "worker_name", "description")
        return JobRef.on(queue, key_text(id), type_of(call), key_text(worker) if worker else None)

    def check_stop(self, client: Client, queue: Queue, jobs: Sequence[JobRef]) -> list[str]:
        heard = are_listening(client, queue.prefix, [job.worker or "" for job in jobs])
        for job, status, listens in zip(jobs, _statuses(client, queue, jobs), heard, strict=True):
            if status != "started":
                raise Conflict(f"The job {job.id} is no longer running: it is {status}.")
            if listens is False:
                raise Conflict(f"The worker of the job {job.id} {_DEAF}, so it cannot be told to stop it.")
        return _STOPPING

    def stop(self, client: Client, queue: Queue, jobs: Sequence[JobRef]) -> list[CommandOutcome]:
        for job, status in zip(jobs, _statuses(client, queue, jobs), strict=True):
            if status == "started":
                _send(client, queue, job.worker or "", command="stop-job", job_id=job.id)
        happens_within(PATIENCE, lambda: "started" not in _statuses(client, queue, jobs))
        return [_stop_outcome(status) for status in _statuses(client, queue, jobs)]

    def check_drain(self, client: Client, queue: Queue, worker: Worker) -> list[str]:
        if are_listening(client, queue.prefix, [worker.name]) == [False]:
            raise Conflict(f"The worker {worker.name} {_DEAF}, so it cannot be told to shut down.")
        return _SHUTTING_DOWN

    def drain(
        self, client: Client, queue: Queue, name: str, remember: Callable[[WorkerDrain], None]
    ) -> CommandOutcome:
        def progress() -> str | None:
            key = key_of(queue, b"worker", key_bytes(name))
            birth, death, asked = client.call("HMGET", key, "birth", "death", "shutdown_requested_date")
            if death or not birth:
                return "has shut down"
            return "is finishing its job, and will then shut down" if asked else None

        # RQ takes a second request for a cold shutdown, which kills the running job.
        if already := progress():
            return CommandOutcome(False, f"Nothing was sent: the worker {name} {already}.")
        _send(client, queue, name, command="shutdown")
        if happens_within(PATIENCE, progress):
            return CommandOutcome(True, f"The worker {name} {progress()}.")
        return CommandOutcome(False, f"The worker {name} was not seen to react within {PATIENCE} s.")


def _statuses(client: Client, queue: Queue, jobs: Sequence[JobRef]) -> list[str]:
    """A job that another worker has taken since is another run than the one that was confirmed."""
    keys = [key_of(queue, b"job", key_bytes(job.id)) for job in jobs]
    rows = client.all([("HMGET", key, "status", "worker_name") for key in keys])
    statuses = []
    for job, (status, worker) in zip(jobs, rows, strict=True):
        moved = status == b"started" and key_text(worker or b"") != job.worker
        statuses.append("with another worker" if moved else key_text((status or b"gone")[:20]))
    return statuses


def _stop_outcome(status: str) -> CommandOutcome:
    if status == "stopped":
        return CommandOutcome(True, "was stopped by its worker, and is listed under Failed.")
    if status == "started":
        return CommandOutcome(False, f"is still running after {PATIENCE} s: its worker has not stopped it.")
    return CommandOutcome(False, f"was not stopped: it is {status}.")


def _send(client: Client, queue: Queue, worker: str, **command: str) -> None:
    """Where a subclass sets the prefix, the channel keeps the usual one."""
    for start in dict.fromkeys((queue.prefix, b"rq")):
        if client.call("PUBLISH", b"%b:pubsub:%b" % (start, key_bytes(worker)), json.dumps(command)):
            return
