"""RQ. Its list and registries hold ids, and each job is a hash."""

import re
import time
import zlib
from base64 import b64decode
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from math import ceil
from typing import Any

from queues.broker.client import Client
from queues.broker.replies import pairs
from queues.config.schema import Settings
from queues.layouts.base import Intent, Panel, SampleContext, Sampling
from queues.layouts.rq.keys import job_id, key_of
from queues.layouts.rq.workers import holds_of, list_workers, members_of, read_processes, serving, stay_gone
from queues.layouts.shared.counts import count_bins
from queues.layouts.shared.documents import document, missing
from queues.layouts.shared.enqueue import push
from queues.layouts.shared.framework import Framework
from queues.layouts.shared.heads import look_at_heads
from queues.layouts.shared.refusals import CHANGED, MISSING, RUNNING
from queues.messages.decode import decode
from queues.messages.fields import moment
from queues.model.change import Change, Command, Guard
from queues.model.keys import key_bytes, key_text
from queues.model.message import Entry
from queues.model.queue import Bin, End, Finding, Kind, Pausing, Queue, Scores, State
from queues.model.sample import Head
from queues.model.worker import Hold, Holding, Worker

KNOWN_VERSIONS = (b"2.", b"3.")
MOST_TRACEBACK = 1_000_000
SCHEDULER_MARGIN = 5
"""Seconds. RQ's scheduler reads the due ids, and enqueues them later without looking again."""

REFUSALS = {
    **dict.fromkeys(("active:delete", "active:trim"), RUNNING),
    "done:requeue": "a finished job expires soon, and could do so while it waits",
}
ALIVE = "its worker is alive"
MAY_BE_ALIVE = "its worker cannot be shown to have gone"
ELSEWHERE = "the job is in another state by now, and only its id was left here"
RATE_LIMITED = "it has a rate limit, whose slots only RQ can give out"
BEING_SCHEDULED = "it is due, and RQ's scheduler may be enqueueing it"

_REGISTRIES = {
    State.DELAYED: b"scheduled",
    State.ACTIVE: b"wip",
    State.DEAD: b"failed",
    State.DONE: b"finished",
}
_UNLISTED = (b"deferred", b"ready", b"canceled")
_STATUSES = {
    State.WAITING: (b"queued",),
    State.ACTIVE: (b"started",),
    State.DELAYED: (b"scheduled",),
    State.DEAD: (b"failed", b"stopped"),
    State.DONE: (b"finished",),
}
_OTHER_KEYS = (b"results:", b"executions:", b"rl:", b"cron_job", b"cron_scheduler", b"scheduler:")
_ID_HOLDER = re.compile(rb"(.+?):(?:queue|%b):." % b"|".join((*_REGISTRIES.values(), *_UNLISTED)), re.DOTALL)
_SHOWN = (
    "status",
    "description",
    "created_at",
    "enqueued_at",
    "started_at",
    "ended_at",
    "retries_left",
    "worker_name",
    "exc_info",
)
_NO_ERROR = zlib.compress(b"")


class RQ(Framework):
    name = "rq"
    usual_prefix = b"rq"
    by_id = True
    repeats_ids = True

    def recognise(
        self, client: Client, settings: Settings, keys: Sequence[bytes], kind: Kind | None
    ) -> list[Finding]:
        if kind is not None:
            return self._proven_by_a_job(client, keys, kind)
        found = []
        for prefix in (each.removesuffix(b":") for each in self.prefixes(settings)):
            if prefix + b":queues" in keys:
                start, listed = prefix + b":queue:", members_of(client, prefix + b":queues") or ()
                stems = [key.removeprefix(start) for key in listed if key.startswith(start)]
                found += self._findings(client, prefix, stems)
        return found

    def _proven_by_a_job(self, client: Client, keys: Sequence[bytes], kind: Kind) -> list[Finding]:
        """Finds queues under any prefix, and deleted queues whose registries remain."""
        holders = [] if kind is Kind.STREAM else list(filter(None, map(_ID_HOLDER.match, keys)))
        read = "LRANGE" if kind is Kind.LIST else "ZRANGE"
        lasts = client.each([(read, holder.string, -1, -1) for holder in holders])
        jobs = [
            (holder, last[0].partition(b":")[0])
            for holder, last in zip(holders, lasts, strict=True)
            if isinstance(last, list) and last and len(last[0]) < 500
        ]
        replies = client.each(
            [("HMGET", holder[1] + b":job:" + id, "origin", "status") for holder, id in jobs]
        )
        stems: dict[bytes, list[bytes]] = {}
        for (holder, _), job in zip(jobs, replies, strict=True):
            if isinstance(job, list) and all(job) and holder.string in _id_holders(holder[1], job[0]):
                stems.setdefault(holder[1], []).append(job[0])
        return [each for prefix in stems for each in self._findings(client, prefix, stems[prefix])]

    def examine(self, client: Client, queues: Sequence[Queue]) -> list[Finding]:
        return [
            finding
            for prefix in {queue.prefix for queue in queues}
            for finding in self._findings(client, prefix, [q.stem for q in queues if q.prefix == prefix])
        ]

    def _findings(self, client: Client, prefix: bytes, stems: Sequence[bytes]) -> list[Finding]:
        """Only workers record a version."""
        workers = read_processes(client, prefix) or ()
        strange = [each for each in workers if each.version and not each.version.startswith(KNOWN_VERSIONS)]
        versions = (min((each.version for each in serving(strange, stem)), default=b"") for stem in stems)
        return [
            self.finding(prefix, stem, key_text(version[:20]))
            for stem, version in zip(stems, versions, strict=True)
        ]

    def build(self, queue: Queue, version: str) -> Queue:
        bins: dict[State, tuple[Bin, ...]] = {
            State.WAITING: (Bin(key_of(queue, b"queue", queue.stem), Kind.LIST, End.LEFT),)
        }
        for state, word in _REGISTRIES.items():
            # The other registries are scored by expiry.
            scores = Scores.SECONDS if state is State.DELAYED else Scores.OTHER
            bins[state] = (Bin(key_of(queue, word, queue.stem), Kind.ZSET, End.LEFT, scores),)
        unknown = {"*": f"a worker runs RQ {version}, a version that is not recognised, so it is read-only"}
        return replace(queue, bins=bins, refusals=unknown if version else REFUSALS, pausing=Pausing.ALL)

    def owned_keys(self, queues: Sequence[Queue]) -> Callable[[bytes], bool]:
        keys = {key for queue in queues for key in _id_holders(queue.prefix, queue.stem)}
        starts = tuple({key_of(queue, word) for queue in queues for word in _OTHER_KEYS})
        return lambda key: key in keys or key.startswith(starts)

    def prefetch(self, client: Client, queues: Sequence[Queue], now: float) -> Any:
        return {
            prefix: (read_processes(client, prefix), client.each([("EXISTS", prefix + b":suspended")]) == [1])
            for prefix in {queue.prefix for queue in queues}
        }

    def sample(self, queue: Queue, context: SampleContext) -> Sampling:
        # RQ drops expired ids before it counts. Looking must not write, so they are subtracted.
        expiring = (State.DEAD, State.DONE)
        counted = yield from count_bins(
            queue, context, [("ZCOUNT", queue.bins[state][0].key, 0, int(context.now)) for state in expiring]
        )
        counts = counted.counts
        for state, expired in zip(expiring, counted.more, strict=True):
            if (length := counts.pop(state, None)) is not None and expired is not None:
                counts[state] = max(0, length - expired)
        heads: tuple[Head, ...] = ()
        if counts.get(State.WAITING):
            heads = yield from look_at_heads(
                counted.next_line,
                context,
                lambda entry: moment(key_text(entry.body or b""), assume_utc=True),
                lambda id: ("HGET", key_of(queue, b"job", id), "enqueued_at"),
            )
        workers, paused = context.prefetched[queue.prefix]
        return counted.reading(
            heads=heads,
            workers=None if workers is None else len(serving(workers, queue.stem)),
            paused=paused,
        )

    def panels(self, client: Client, queue: Queue) -> list[Panel]:
        sizes = client.each([("ZCARD", key_of(queue, word, queue.stem)) for word in _UNLISTED])
        others: list[tuple[str | int, ...]] = [
            (word.decode(), size if isinstance(size, int) else "unknown")
            for word, size in zip(_UNLISTED, sizes, strict=True)
            if size
        ]
        return [Panel("Other registries", ("Registry", "Jobs"), others)]

    def workers(self, client: Client, queue: Queue, holdings: Sequence[Holding]) -> list[Worker]:
        return list_workers(client, queue)

    def holds(
        self, client: Client, queue: Queue, bin: Bin, entries: Sequence[Entry], holdings: Sequence[Holding]
    ) -> list[Hold]:
        return holds_of(client, queue, [entry.value for entry in entries])

    def having(self, client: Client, queues: Sequence[Queue], id: bytes) -> list[Queue]:
        prefixes = list({queue.prefix for queue in queues})
        origins = client.each([("HGET", b"%b:job:%b" % (prefix, id), "origin") for prefix in prefixes])
        found = list(zip(prefixes, origins, strict=True))
        return [queue for queue in queues if (queue.prefix, queue.stem) in found]

    def body_key(self, queue: Queue, bin: Bin, value: bytes) -> bytes:
        return key_of(queue, b"job", job_id(queue, bin, value))

    def body_sizes(self, client: Client, queue: Queue, bin: Bin, values: Sequence[bytes]) -> list[int]:
        """A finished job also has its result, which may be far larger."""
        sizes = super().body_sizes(client, queue, bin, values)
        if bin not in queue.bins.get(State.DONE, ()):
            return sizes
        results = client.each([("MEMORY", "USAGE", key_of(queue, b"results", id)) for id in values])
        return [
            size + (more if isinstance(more, int) else 0) for size, more in zip(sizes, results, strict=True)
        ]

    def bodies(self, client: Client, queue: Queue, bin: Bin, entries: Sequence[Entry]) -> list[bytes]:
        ids = [job_id(queue, bin, entry.value) for entry in entries]
        rows = client.all([("HMGET", key_of(queue, b"job", id), *_SHOWN) for id in ids])
        jobs = [dict(zip(_SHOWN, row, strict=True)) for row in rows]
        # A description is the call itself, unless it is the application's own or was cut short.
        vague = [at for at, job in enumerate(jobs) if not _is_whole_call(job["description"] or b"")]
        calls = client.all([("HGET", key_of(queue, b"job", ids[at]), "data") for at in vague])
        for at, data in zip(vague, calls, strict=True):
            jobs[at]["data"] = data and decode(data).text
        if bin in queue.bins[State.DEAD]:
            keys = [key_of(queue, b"results", id) for id in ids]
            results = client.each([("XREVRANGE", key, "+", "-", "COUNT", 1) for key in keys])
            runs = client.each([("XLEN", key) for key in keys])
            for job, result, count in zip(jobs, results, runs, strict=True):
                job["traceback"] = _traceback(result, job["exc_info"])
                job["failed_at"] = job.pop("ended_at")
                job["recorded_runs"] = count if isinstance(count, int) else None
        return [
            _document(id, job, entry.score if bin.scores is Scores.SECONDS else None)
            for id, job, entry in zip(ids, jobs, entries, strict=True)
        ]

    def caveats(self, client: Client, queue: Queue, state: State, action: str, total: int) -> list[str]:
        if (
            action in ("delete", "trim")
            and client.each([("EXISTS", key_of(queue, b"deferred", queue.stem))])[0]
        ):
            return ["Jobs that depend on a deleted job stay deferred, as after RQ's own delete."]
        return []

    def requeue(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        if intent.state is State.ACTIVE:
            return self._recover(intent, entries)
        return self._enqueue(intent, entries)

    def _recover(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        """Only the jobs of a worker that has gone. Each entry is one execution, whose record goes with it."""
        client, queue = intent.client, intent.queue
        names = [hold.worker or "" for hold in holds_of(client, queue, [entry.value for entry in entries])]
        jobs = [entry._replace(value=job_id(queue, intent.source, entry.value)) for entry in entries]
        changes = []
        for entry, name, alive, change in zip(
            entries, names, stay_gone(client, queue, names), self._enqueue(intent, jobs), strict=True
        ):
            id, _, execution = entry.value.partition(b":")
            same = Guard(("HGET", key_of(queue, b"job", id), "worker_name"), key_bytes(name), CHANGED)
            forget: tuple[Command, ...] = (
                ("ZREM", key_of(queue, b"executions", id), execution),
                ("UNLINK", key_of(queue, b"execution", entry.value)),
                ("SREM", key_of(queue, b"worker", key_bytes(name), b"executions"), entry.value),
            )
            if alive is not False or not name:
                change = Change(refusal=ALIVE if alive else MAY_BE_ALIVE)
            elif not change.refusal:
                change = Change((*change.writes, *forget), (*change.guards, same))
            changes.append(change)
        return changes

    def _enqueue(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        queue, state, home = intent.queue, intent.state, intent.queue.bins[State.WAITING][0]
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        fields: Command = ("status", "queued", "enqueued_at", now)
        if state is State.DEAD:
            fields += ("started_at", "", "ended_at", "", "exc_info", _NO_ERROR)
        changes = []
        for entry, (key, guards, status, limited, ttl) in zip(
            entries, _inspect(intent, entries, "ttl"), strict=True
        ):
            writes: tuple[Command, ...] = (push(home, entry.value, front=intent.front),)
            if status not in _STATUSES[state]:
                changes.append(Change(refusal=ELSEWHERE if status else MISSING))
            elif state is State.WAITING:
                changes.append(Change(writes, guards))
            elif limited:
                changes.append(Change(refusal=RATE_LIMITED))
            else:
                if ttl and ttl.isdigit() and int(ttl):
                    writes += tuple(("EXPIRE", each, ttl) for each in _expiring_keys(queue, entry.value))
                changes.append(Change((("HSET", key, *fields), *writes), guards))
        return changes

    def pause(self, client: Client, queue: Queue, paused: bool, seconds: float | None) -> list[Change]:
        """A second pause gives the first a new end."""
        key = key_of(queue, b"suspended")
        if not paused:
            return [Change((("UNLINK", key),), (Guard(("EXISTS", key), 1, Guard.GONE),))]
        end: tuple[Command, ...] = (("EXPIRE", key, ceil(seconds)),) if seconds else ()
        return [Change((("SET", key, 1), *end))]

    def unlisted(self, client: Client, queue: Queue, id: bytes) -> str | None:
        status = client.call("HGET", key_of(queue, b"job", id), "status")
        return key_text(status) if status in _UNLISTED else None

    def delete(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        queue, changes = intent.queue, []
        for entry, (_, guards, status, limited, group) in zip(
            entries, _inspect(intent, entries, "group_id"), strict=True
        ):
            id = entry.value
            keys = (
                *_expiring_keys(queue, id),
                key_of(queue, b"results", id),
                key_of(queue, b"executions", id),
            )
            if status and status not in _STATUSES[intent.state]:
                # The job lives on in another state, which needs its keys.
                changes.append(Change(guards=guards))
            elif limited and intent.state in (State.WAITING, State.DELAYED):
                changes.append(Change(refusal=RATE_LIMITED))
            elif group:
                member = (key_of(queue, b"group", group), id)
                changes.append(Change((("SREM", *member),), guards, stash=keys, restore=(("SADD", *member),)))
            else:
                changes.append(Change(guards=guards, stash=keys))
        return changes


def _id_holders(prefix: bytes, stem: bytes) -> list[bytes]:
    keys = [b":".join((prefix, word, stem)) for word in (b"queue", *_REGISTRIES.values(), *_UNLISTED)]
    return [*keys, keys[0] + b":intermediate"]


def _expiring_keys(queue: Queue, id: bytes) -> tuple[bytes, ...]:
    """The doubled colon in the last is RQ's."""
    job = key_of(queue, b"job", id)
    return job, job + b":dependents", key_of(queue, b"job:", id, b"dependencies")


def _inspect(intent: Intent, entries: Sequence[Entry], field: str) -> list[tuple[Any, ...]]:
    """For each job: its key, the guards that hold what was read, its status, its rate limit and `field`."""
    keys = [key_of(intent.queue, b"job", entry.value) for entry in entries]
    rows = intent.client.all([("HMGET", key, "status", "rate_limit_key", field) for key in keys])
    unscheduled = Guard(
        ("EXISTS", key_of(intent.queue, b"scheduler-lock", intent.queue.stem)), 0, BEING_SCHEDULED
    )
    soon, jobs = time.time() + SCHEDULER_MARGIN, []
    for entry, key, row in zip(entries, keys, rows, strict=True):
        same = Guard(("HGET", key, "status"), row[0], CHANGED)
        due = intent.state is State.DELAYED and float(entry.score or 0) < soon
        jobs.append((key, (same, unscheduled) if due else (same,), *row))
    return jobs


def _is_whole_call(description: bytes) -> bool:
    return bool(re.match(rb"[^\s(]+\(", description)) and b"..." not in description


def _traceback(result: Any, in_the_hash: bytes | None) -> str:
    """From the newest result. A job that failed without one may have it in its hash."""
    fields = result[0][1] if isinstance(result, list) and result else []
    encoded = pairs(fields).get(b"exc_string")
    with suppress(ValueError, zlib.error):
        packed = b64decode(encoded) if encoded else in_the_hash or b""
        return zlib.decompressobj().decompress(packed, MOST_TRACEBACK).decode(errors="backslashreplace")
    return ""


def _document(id: bytes, job: dict[str, Any], due: str | None) -> bytes:
    if not job["status"]:
        return missing(id)
    del job["exc_info"]
    call, traceback = job.pop("description") or b"", job.pop("traceback", "")
    # The exception is all that follows the indented lines of the last frame.
    after_frames = traceback.rpartition('\n  File "')
    error = re.sub(r"\A.*\n(?: .*\n)*", "", after_frames[2]) if after_frames[1] else traceback
    return document(
        job_id=id,
        job_name=call.partition(b"(")[0],
        call=call,
        error=error.strip(),
        due_at=due,
        **job,
        traceback=traceback,
    )
