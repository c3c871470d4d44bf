"""Sidekiq's processes, and what their threads were running at the last heartbeat."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from queues.broker.client import Client
from queues.layouts.shared.documents import fields_of, parsed
from queues.layouts.shared.framework import members
from queues.model.keys import key_text
from queues.model.queue import Queue
from queues.model.times import unix_time
from queues.model.worker import Hold, RunningJob, Worker

RECORD_LASTS = 60
"""Seconds for which a heartbeat keeps a process's record, and for which a signal waits."""
GONE_AFTER = 35
"""Seconds without a heartbeat. They come every 5 or 10 s, and the record must still be there to be read."""


@dataclass(frozen=True)
class SidekiqProcess:
    identity: bytes
    info: dict[str, Any]
    beat: float
    quiet: bool

    @property
    def queues(self) -> set[bytes]:
        names = self.info.get("queues")
        return set(map(stem_of, names)) if isinstance(names, list) else set()


class _Work(NamedTuple):
    stem: bytes
    job: bytes
    hold: Hold


def object_of(text: bytes | None) -> dict[str, Any]:
    return fields_of(parsed((text or b"").decode(errors="surrogateescape")))


def stem_of(name: object) -> bytes:
    return str(name).encode(errors="backslashreplace")


def read_processes(client: Client, prefix: bytes) -> list[SidekiqProcess]:
    """Returns the live processes. A killed one's hash expires a minute after its last heartbeat."""
    identities = sorted(members(client, prefix + b"processes"))
    replies = client.all([("HMGET", prefix + identity, "info", "beat", "quiet") for identity in identities])
    processes = []
    for identity, (text, beat, quiet) in zip(identities, replies, strict=True):
        if "identity" in (info := object_of(text)):
            with suppress(ValueError):
                processes.append(SidekiqProcess(identity, info, float(beat or 0), quiet == b"true"))
    return processes


def read_running(client: Client, prefix: bytes, processes: list[SidekiqProcess]) -> Iterator[_Work]:
    """Yields what each busy thread did at its last heartbeat. The hash has had two names."""
    hashes = [(each.identity, name) for each in processes for name in (b":workers", b":work")]
    replies = client.all([("HVALS", prefix + identity + name) for identity, name in hashes])
    for (identity, _), threads in zip(hashes, replies, strict=True):
        for work in map(object_of, threads):
            job, began = work.get("payload"), work.get("run_at")
            hold = Hold(key_text(identity), unix_time(began) if isinstance(began, int | float) else None)
            yield _Work(
                stem_of(work.get("queue")), stem_of(job if isinstance(job, str) else json.dumps(job)), hold
            )


def all_workers(client: Client, queues: Sequence[Queue]) -> list[Worker]:
    """The queues share one key prefix. A process that stops in order takes itself out of Sidekiq's set."""
    prefix, shown = queues[0].prefix, {queue.stem: queue.name for queue in queues}
    processes = read_processes(client, prefix)
    jobs: dict[str | None, list[RunningJob]] = {}
    for work in read_running(client, prefix, processes):
        job = object_of(work.job)
        id, kind = _text(job.get("jid")), _text(job.get("wrapped") or job.get("class"))
        running = RunningJob(id, kind, work.hold.since, shown.get(work.stem))
        jobs.setdefault(work.hold.worker, []).append(running)
    # A record's expiry tells its age by Redis's clock, which a worker's own may differ from.
    identities = sorted(members(client, prefix + b"processes"))
    expiries = dict(
        zip(identities, client.all([("PTTL", prefix + each) for each in identities]), strict=True)
    )
    workers = []
    for each in processes:
        if (left := expiries.pop(each.identity, None)) is not None:
            worker = Worker(
                key_text(each.identity),
                moved_at=unix_time(each.beat),
                alive=left == -1 or RECORD_LASTS - left / 1000 < GONE_AFTER,
                details=f"Sidekiq {_text(each.info.get('version')) or ''}".strip(),
                queues=tuple(shown[stem] for stem in sorted(each.queues) if stem in shown),
                draining=each.quiet,
            )
            workers.append(worker.running(jobs.get(worker.name, ())))
    expired = (identity for identity, left in expiries.items() if left == -2)
    return workers + [Worker(key_text(each), alive=False, expired=True) for each in expired]


def _text(value: object) -> str | None:
    return key_text(stem_of(value[:200])) if isinstance(value, str) else None
