"""Sidekiq's quiet. A process looks for a signal at each heartbeat, and reports its state at the next."""

from collections.abc import Callable

from queues.broker.client import Client
from queues.errors import Conflict
from queues.layouts.commands import CommandOutcome, DrainsWorkers, happens_within
from queues.layouts.sidekiq.workers import RECORD_LASTS, object_of
from queues.model.keys import key_bytes
from queues.model.queue import Queue
from queues.model.worker import Worker, WorkerDrain

PATIENCE = 25
"""Seconds. Since version 7, heartbeats are 10 s apart."""
_QUIETING = [
    "qdeck will send Sidekiq's quiet signal, which the process reads within about 10 s. "
    "It finishes the jobs that it is running, takes no more, and stays up.",
    "This cannot be undone: a quiet process works again only after a restart.",
]


class QuietsSidekiq(DrainsWorkers):
    def check_drain(self, client: Client, queue: Queue, worker: Worker) -> list[str]:
        if object_of(client.call("HGET", queue.prefix + key_bytes(worker.name), "info")).get("embedded"):
            raise Conflict(f"The worker {worker.name} is embedded in another process, and takes no signals.")
        return _QUIETING

    def drain(
        self, client: Client, queue: Queue, name: str, remember: Callable[[WorkerDrain], None]
    ) -> CommandOutcome:
        key = queue.prefix + key_bytes(name)
        signals = key + b"-signals"
        client.all([("LPUSH", signals, "TSTP"), ("EXPIRE", signals, RECORD_LASTS)])
        happens_within(PATIENCE, lambda: client.call("HGET", key, "quiet") in (b"true", None))
        quiet, unread = client.all([("HGET", key, "quiet"), ("EXISTS", signals)])
        if quiet == b"true":
            return CommandOutcome(
                True, f"The worker {name} reports that it is quiet, and takes no more jobs."
            )
        if quiet is None:
            return CommandOutcome(False, f"The worker {name} has stopped meanwhile.")
        if unread:
            late = f"has not read the signal within {PATIENCE} s. It may until {RECORD_LASTS} s have passed"
            return CommandOutcome(False, f"The worker {name} {late}.")
        return CommandOutcome(
            False, f"The worker {name} has read the signal, but does not report being quiet."
        )
