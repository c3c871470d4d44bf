"""Resque's workers, each of which runs one job at a time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from queues.broker.client import Client
from queues.layouts.resque.jobs import object_of, queue_of
from queues.layouts.shared.framework import members
from queues.messages.fields import moment
from queues.model.change import Command
from queues.model.keys import key_text
from queues.model.queue import Queue
from queues.model.worker import Hold, RunningJob, Worker

WORKERS = b"workers"
SILENT_FOR = 300
"""After this many seconds with no heartbeat, Resque itself takes a worker for dead."""


@dataclass(frozen=True)
class ResqueProcess:
    name: str
    patterns: list[bytes]
    beat: float | None
    stem: bytes | None
    """The queue of the job that it is running, if any."""
    job: bytes
    since: float | None
    is_ruby: bool

    @property
    def hold(self) -> Hold:
        return Hold(self.name, self.since)

    def serves(self, stem: bytes) -> bool:
        """Ruby's workers also take globs. Some name the queues that they leave out, after a "!"."""
        if any(fnmatchcase(stem, each[1:]) for each in self.patterns if each.startswith(b"!")):
            return False
        return any(each == stem or fnmatchcase(stem, each) for each in self.patterns)

    def may_skip(self, stem: bytes) -> bool:
        """Whether only a glob names the queue. Ruby records a worker of `*,!mail` as one of `*`."""
        return self.is_ruby and stem not in self.patterns and stem != self.stem

    def alive(self, now: float) -> bool | None:
        """None for a worker that keeps no heartbeat."""
        return None if self.beat is None else now - self.beat < SILENT_FOR


def read_processes(client: Client, prefix: bytes) -> list[ResqueProcess]:
    ids = sorted(members(client, prefix + WORKERS))
    replies = client.all([command for id in ids for command in _asking(prefix, id)])
    return [_process(id, *replies[3 * at : 3 * at + 3]) for at, id in enumerate(ids)]


def all_workers(client: Client, queues: Sequence[Queue]) -> list[Worker]:
    """The queues share one key prefix."""
    names, now, workers = {queue.stem: queue.name for queue in queues}, client.clock.now(), []
    served: dict[bytes, tuple[str, ...]] = {}
    for each in read_processes(client, queues[0].prefix):
        if (patterns := b",".join(each.patterns)) not in served:
            served[patterns] = tuple(name for stem, name in names.items() if each.serves(stem))
        kind = object_of(each.job).get("class")
        kind = key_text(kind[:200].encode(errors="replace")) if isinstance(kind, str) else None
        job = RunningJob(None, kind, each.since, names.get(each.stem or b""))
        worker = Worker(each.name, 0, None, each.beat, each.alive(now), queues=served[patterns])
        workers.append(worker.running([job] if each.stem else []))
    return workers


def _split(id: bytes) -> tuple[bytes, bytes]:
    """An id is HOST:PID:QUEUES, or NAME:QUEUES for a worker of node-resque that was given a name."""
    *name, queues = id.split(b":", 2)
    return b":".join(name), queues


def _asking(prefix: bytes, id: bytes) -> list[Command]:
    return [
        ("GET", prefix + b"worker:" + id),
        ("HGET", prefix + b"workers:heartbeat", id),
        ("GET", prefix + b"worker:ping:" + _split(id)[0]),
    ]


def _process(id: bytes, running: bytes | None, heartbeat: bytes | None, ping: bytes | None) -> ResqueProcess:
    """Ruby writes the heartbeat, and node-resque the ping."""
    (name, queues), work = _split(id), object_of(running)
    beat = moment(key_text(heartbeat) if heartbeat else str(object_of(ping).get("time")))
    job = json.dumps(work.get("payload")).encode()
    since = moment(work.get("run_at"))
    return ResqueProcess(
        key_text(name or id), queues.split(b","), beat, queue_of(work), job, since, is_ruby=ping is None
    )
