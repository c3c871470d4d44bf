"""BullMQ 5 and 6: ids in lists and sorted sets under PREFIX:QUEUE:, and a hash for each job."""

import json
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from queues.broker.client import Client
from queues.config.schema import Settings
from queues.errors import Problem
from queues.layouts.base import Intent, SampleContext, Sampling
from queues.layouts.bullmq.flow import movement_of
from queues.layouts.bullmq.keys import key_of, number, wake
from queues.layouts.bullmq.pause import pausing
from queues.layouts.bullmq.workers import (
    Connections,
    connections_of,
    holds_of,
    list_workers,
    named_connections,
)
from queues.layouts.shared.counts import count_bins
from queues.layouts.shared.documents import document, missing
from queues.layouts.shared.framework import Framework
from queues.layouts.shared.heads import look_at_heads
from queues.layouts.shared.refusals import CHANGED, MISSING, RUNNING
from queues.model.change import Change, Command, Guard
from queues.model.keys import key_text
from queues.model.message import Entry
from queues.model.queue import Bin, End, Finding, Kind, Pausing, Queue, Scores, State
from queues.model.sample import Head
from queues.model.times import unix_time
from queues.model.worker import Hold, Holding, Worker

VERSIONS = ("5", "6")
MOST_LOGS, LONGEST_LOG = 50, 2000
"""A job is shown with its last lines of log, each cut to so many bytes."""
CLIENTS_EVERY = 5
"""Seconds. CLIENT LIST walks every connection of the server, so it is not asked at each poll."""

LOCKED = "a worker holds its lock"
IN_FLOW = "it is part of a flow, whose other jobs depend on it"
SCHEDULED = "it is the next run of a job scheduler; change the scheduler instead"
PAUSE_CHANGED = "the queue was paused or resumed just then; try again"

_BINS = {
    State.WAITING: (b"wait", b"paused", b"prioritized", b"waiting-children"),
    State.DELAYED: (b"delayed",),
    State.ACTIVE: (b"active",),
    State.DEAD: (b"failed",),
    State.DONE: (b"completed",),
}
_ENDINGS = tuple(b":" + name for names in (*_BINS.values(), (b"events", b"marker")) for name in names)
_CHILDREN = (b":dependencies", b":processed", b":failed", b":unsuccessful")
_SHOWN = (
    "name data opts timestamp processedOn finishedOn atm attemptsMade failedReason stacktrace returnvalue "
    "progress"
)


class _Job(NamedTuple):
    id: bytes
    key: bytes
    guards: tuple[Guard, ...]
    refusal: str | None
    created: bytes | None
    """None if its hash is gone."""
    fields: list[bytes | None]
    may_have_logs: bool


@dataclass(frozen=True)
class _Meta:
    version: str
    paused: bool
    line: bytes
    """The list that a waiting job joins now."""
    guards: tuple[Guard, ...]
    """They hold while that is so."""
    event: Command
    """How the command for an event begins."""


class BullMQ(Framework):
    name = "bullmq"
    usual_prefix = b"bull:"
    by_id = True

    def __init__(self) -> None:
        self._connections: WeakKeyDictionary[Client, tuple[float, Connections | None]] = WeakKeyDictionary()

    def recognise(
        self, client: Client, settings: Settings, keys: Sequence[bytes], kind: Kind | None
    ) -> list[Finding]:
        endings = _ENDINGS if kind else (b":meta", b":id")
        if not (keys := [key for key in keys if key.endswith(endings)]):
            return []
        known = self.namespaces(settings)
        names = {}
        for key in keys:
            path = key.rpartition(b":")[0]
            # Early releases allow a colon in a queue's name, which only a known prefix can tell apart.
            prefix = max((each for each in known[1:] if path.startswith(each)), key=len, default=None)
            prefix = prefix or path[: path.rfind(b":") + 1]
            if prefix and (prefix in known or not key.endswith(b":id")):
                names[prefix, path[len(prefix) :]] = prefix in known
        found = self._by_meta(client, list(names))
        others = [name for name, usual in names.items() if usual and name not in found]
        return [*found.values(), *(self.finding(*name, "Bull") for name in _of_old_bull(client, others))]

    def examine(self, client: Client, queues: Sequence[Queue]) -> list[Finding]:
        return list(self._by_meta(client, [(queue.prefix, queue.stem) for queue in queues]).values())

    def _by_meta(
        self, client: Client, names: list[tuple[bytes, bytes]]
    ) -> dict[tuple[bytes, bytes], Finding]:
        metas = client.each(
            [("HMGET", b"%s%s:meta" % name, "version", "opts.maxLenEvents") for name in names]
        )
        return {
            name: self.finding(*name, _version(meta[0]))
            for name, meta in zip(names, metas, strict=True)
            if isinstance(meta, list) and (meta[1] or (meta[0] or b"").startswith(b"bullmq"))
        }

    def build(self, queue: Queue, version: str) -> Queue:
        def bin(name: bytes) -> Bin:
            if name in (b"wait", b"paused", b"active"):
                return Bin(key_of(queue, name), Kind.LIST, End.RIGHT)
            scores = Scores.MILLISECONDS if name in (b"failed", b"completed") else Scores.OTHER
            return Bin(key_of(queue, name), Kind.ZSET, End.LEFT, scores)

        refusals = dict.fromkeys(("active:delete", "active:trim"), RUNNING)
        if version not in VERSIONS:
            refusals["*"] = _unrecognised(version)
        bins = {state: tuple(map(bin, names)) for state, names in _BINS.items()}
        return replace(queue, bins=bins, refusals=refusals, pausing=Pausing.QUEUE)

    def owned_keys(self, queues: Sequence[Queue]) -> Callable[[bytes], bool]:
        bases = {key_of(queue, b"") for queue in queues}
        return lambda key: any(key[: colon.end()] in bases for colon in re.finditer(b":", key))

    def prefetch(self, client: Client, queues: Sequence[Queue], now: float) -> Connections | None:
        last = self._connections.get(client)
        if last is None or time.monotonic() - last[0] >= CLIENTS_EVERY:
            last = self._connections[client] = time.monotonic(), named_connections(client)
        return last[1]

    def sample(self, queue: Queue, context: SampleContext) -> Sampling:
        unrecognised = "*" in queue.refusals
        asked: list[Command] = [("GET", key_of(queue, b"id")), ("HGET", key_of(queue, b"meta"), "paused")]
        if unrecognised:
            asked.append(("EXISTS", key_of(queue, b"meta-paused")))
        counted = yield from count_bins(queue, context, asked)
        # Parents that wait for their children are nothing that a worker could take.
        lines = counted.watches.get(State.WAITING)
        backlog = sum(each.length for each in lines[:3]) if lines else None
        heads: tuple[Head, ...] = ()
        if backlog:
            heads = yield from look_at_heads(
                counted.next_line,
                context,
                lambda entry: unix_time(number(entry.body) or 0),
                lambda id: ("HGET", key_of(queue, id), "timestamp"),
            )
        workers = None if context.prefetched is None else len(connections_of(queue, context.prefetched))
        return counted.reading(
            backlog=backlog,
            heads=heads,
            movement=movement_of(counted, context) if lines else None,
            due_since=next((unix_time(score // 4096) for score in counted.earliest_scores), None),
            # Another version's workers may name their connections in another way.
            workers=(workers or None) if unrecognised else workers,
            paused=any(counted.more[1:]),
        )

    def workers(self, client: Client, queue: Queue, holdings: Sequence[Holding]) -> list[Worker]:
        return list_workers(client, queue, self.prefetch(client, [queue], time.time()))

    def holds(
        self, client: Client, queue: Queue, bin: Bin, entries: Sequence[Entry], holdings: Sequence[Holding]
    ) -> list[Hold]:
        return holds_of(client, queue, [entry.value for entry in entries])

    def body_key(self, queue: Queue, bin: Bin, value: bytes) -> bytes:
        return key_of(queue, value)

    def bodies(self, client: Client, queue: Queue, bin: Bin, entries: Sequence[Entry]) -> list[bytes]:
        names, delayed = _SHOWN.split(), bin in queue.bins[State.DELAYED]
        replies = client.all([("HMGET", key_of(queue, entry.value), *names) for entry in entries])
        logs = client.each(
            [("LRANGE", key_of(queue, entry.value) + b":logs", -MOST_LOGS, -1) for entry in entries]
        )
        return [
            _shown(
                entry, dict(zip(names, reply, strict=True)), delayed, lines if isinstance(lines, list) else []
            )
            if any(reply)
            else missing(entry.value)
            for entry, reply, lines in zip(entries, replies, logs, strict=True)
        ]

    def requeue(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        queue, state, meta = intent.queue, intent.state, _meta(intent.client, intent.queue)
        if meta.version not in VERSIONS:
            return [Change(refusal=_unrecognised(meta.version))] * len(entries)
        finished, source = state in (State.DEAD, State.DONE), intent.source.key.rpartition(b":")[2]
        outcome = "failedReason" if state is State.DEAD else "returnvalue"
        # BullMQ 5 retries a job without regard to its priority.
        ranked = not intent.front and (state in (State.DELAYED, State.WAITING) or meta.version != "5")
        # The counter only orders equal priorities, so a producer that races with this can do no harm.
        turns = count((number(intent.client.call("GET", key_of(queue, b"pc"))) or 0) + 1)
        waking = () if meta.paused else (wake(queue),)
        changes = []
        for job in _jobs(intent, entries, "priority", "opts"):
            if job.refusal or job.created is None:
                changes.append(Change(refusal=job.refusal or MISSING))
                continue
            priority, options = job.fields
            writes: list[Command]
            guards = job.guards + meta.guards
            if ranked and (rank := number(priority)):
                score = rank * 2**32 + next(turns) % 2**32
                writes = [
                    ("ZADD", key_of(queue, b"prioritized"), score, job.id),
                    ("INCR", key_of(queue, b"pc")),
                ]
            else:
                first = intent.front or (finished and b'"lifo":true' in (options or b""))
                writes = [("RPUSH" if first else "LPUSH", meta.line, job.id)]
            if finished:
                writes.append(("HDEL", job.key, "finishedOn", "processedOn", outcome))
            elif state is State.DELAYED:
                writes.append(("HSET", job.key, "delay", 0))
            elif state is State.ACTIVE:
                writes.append(("SREM", key_of(queue, b"stalled"), job.id))
            if state is not State.WAITING:
                writes.append((*meta.event, "waiting", "jobId", job.id, "prev", source))
            changes.append(Change((*writes, *waking), guards))
        return changes

    def delete(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        queue, meta = intent.queue, _meta(intent.client, intent.queue)
        if meta.version not in VERSIONS:
            return [Change(refusal=_unrecognised(meta.version))] * len(entries)
        source = intent.source.key.rpartition(b":")[2]
        # A worker that is woken for nothing, or for a delayed job, works out when to look again.
        restore = (wake(queue),) if intent.state in (State.WAITING, State.DELAYED) else ()
        jobs = _jobs(intent, entries, "deid")
        unique = {job.id: name for job in jobs if (name := job.fields[0])}
        holders = intent.client.all([("GET", key_of(queue, b"de:" + name)) for name in unique.values()])
        held = {id for id, holder in zip(unique, holders, strict=True) if holder == id}
        changes = []
        for job in jobs:
            if job.refusal:
                changes.append(Change(refusal=job.refusal))
                continue
            guards, stash = job.guards, [job.key, job.key + b":logs"] if job.may_have_logs else [job.key]
            if job.id in held:
                # Left behind, these keys would have BullMQ drop every new job like the deleted one.
                stash += [key_of(queue, b"de:" + unique[job.id]), key_of(queue, b"dn:" + unique[job.id])]
                guards += (Guard(("GET", stash[-2]), job.id, CHANGED),)
            writes = ((*meta.event, "removed", "jobId", job.id, "prev", source),) if job.created else ()
            changes.append(Change(writes, guards, stash=tuple(stash), restore=restore))
        return changes

    def undo_target(self, client: Client, queue: Queue, bin: Bin) -> tuple[Bin, tuple[Guard, ...]]:
        # BullMQ 5 pauses and resumes by renaming one list over the other, so the wrong one loses a job.
        if bin.kind is not Kind.LIST:
            return bin, ()
        meta = _meta(client, queue)
        return replace(bin, key=meta.line), meta.guards

    def pause(self, client: Client, queue: Queue, paused: bool, seconds: float | None) -> list[Change]:
        return pausing(client, queue, paused, _meta(client, queue).version)

    def pause_mark(self, client: Client, queue: Queue) -> str:
        newest = client.call("XREVRANGE", key_of(queue, b"events"), "+", "-", "COUNT", 1)
        return key_text(newest[0][0]) if newest else "0-0"

    def resumed_since(self, client: Client, queue: Queue, mark: str) -> bool:
        while events := client.call("XRANGE", key_of(queue, b"events"), f"({mark}", "+", "COUNT", 500):
            if any(fields[:2] == [b"event", b"resumed"] for _, fields in events):
                return True
            mark = key_text(events[-1][0])
        return False

    def in_line(self, queue: Queue, bin: Bin) -> bool:
        return bin.key != key_of(queue, b"waiting-children")


def _version(text: bytes | None) -> str:
    known = re.match(rb"bullmq:([56])\.", text or b"")
    return known[1].decode() if known else key_text((text or b"none recorded")[:40]).join("''")


def _unrecognised(version: str) -> str:
    return f"it is read-only, since its version ({version}) is not recognised as BullMQ 5 or 6"


def _of_old_bull(client: Client, names: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    """Bull 3 and 4 keep no meta hash, so the proof is a job: the newest, or a waiting or failed one."""
    asked: list[tuple[str, bytes, tuple[int, ...]]] = [
        ("GET", b"id", ()),
        *(("LINDEX", name, (0,)) for name in (b"wait", b"paused")),
        *(("ZRANGE", name, (0, 0)) for name in (b"failed", b"delayed", b"completed")),
    ]
    replies = client.each(
        [(verb, b"%s%s:%s" % (*name, key), *more) for name in names for verb, key, more in asked]
    )
    ids = [
        (names[at // len(asked)], reply[0] if isinstance(reply, list) else reply)
        for at, reply in enumerate(replies)
        if reply and not isinstance(reply, Problem)
    ]
    jobs = client.each(
        [("HMGET", b"%s%s:%s" % (*name, id), "opts", "timestamp", "delay") for name, id in ids]
    )
    return [name for (name, _), job in zip(ids, jobs, strict=True) if isinstance(job, list) and all(job)]


def _meta(client: Client, queue: Queue) -> _Meta:
    key, parked = key_of(queue, b"meta"), key_of(queue, b"paused")
    (text, flag, most), any_parked = client.all(
        [("HMGET", key, "version", "paused", "opts.maxLenEvents"), ("EXISTS", parked)]
    )
    version, paused = _version(text), flag is not None
    # The version is that of the last producer to start, so jobs parked by BullMQ 5 say more than it does.
    line = parked if paused and (version == "5" or any_parked) else key_of(queue, b"wait")
    guards = (Guard(("HEXISTS", key, "paused"), int(paused), PAUSE_CHANGED),)
    event = ("XADD", key_of(queue, b"events"), "MAXLEN", "~", number(most) or 10_000, "*", "event")
    return _Meta(version, paused, line, guards, event)


def _jobs(intent: Intent, entries: Sequence[Entry], *fields: str) -> list[_Job]:
    """Some fields of each job, with what forbids an action or must hold until it."""
    client, queue = intent.client, intent.queue
    keys = [key_of(queue, entry.value) for entry in entries]
    extras = [[key + ending for ending in (b":lock", b":logs", *_CHILDREN)] for key in keys]
    # Most batches have no lock, log or child at all. One read shows that, and one guard a job holds it.
    asked: list[Command] = [("HMGET", key, "timestamp", "parentKey", "rjk", *fields) for key in keys]
    *replies, any_extra = client.all([*asked, ("EXISTS", *chain.from_iterable(extras))])
    schedulers = list({reply[2] for reply in replies if reply[2]})
    dues = client.all([("ZSCORE", key_of(queue, b"repeat"), name) for name in schedulers])
    next_runs = {b"repeat:%s:%s" % (name, due) for name, due in zip(schedulers, dues, strict=True) if due}
    parents = intent.source.key == key_of(queue, b"waiting-children")
    jobs = []
    for entry, key, own, (created, parent, _, *values) in zip(entries, keys, extras, replies, strict=True):
        # The time tells the job from a new one with the same id.
        guards = [
            Guard(("HGET", key, "timestamp"), created, CHANGED),
            Guard(("HGET", key, "parentKey"), None, IN_FLOW),
        ]
        if any_extra:
            guards += [Guard(("EXISTS", own[0]), 0, LOCKED), Guard(("EXISTS", *own[2:]), 0, IN_FLOW)]
        else:
            guards.append(Guard(("EXISTS", *own), 0, CHANGED))
        refusal = SCHEDULED if entry.value in next_runs else None
        if parent or parents:
            refusal = IN_FLOW
        jobs.append(_Job(entry.value, key, tuple(guards), refusal, created, values, bool(any_extra)))
    return jobs


def _shown(entry: Entry, job: dict[str, bytes | None], delayed: bool, logs: list[bytes]) -> bytes:
    traces, finished = _parsed(job["stacktrace"]), number(job["finishedOn"])
    failed = job["failedReason"] is not None and job["returnvalue"] is None
    return document(
        job_id=entry.value,
        job_name=job["name"],
        data=_parsed(job["data"]),
        attempts=number(job["atm"] or job["attemptsMade"]),
        enqueued_at=number(job["timestamp"]),
        # The low 12 bits of the score order the jobs of one millisecond.
        due_at=int(float(entry.score or 0)) >> 12 if delayed else None,
        started_at=number(job["processedOn"]),
        failed_at=finished if failed else None,
        finished_at=None if failed else finished,
        error=job["failedReason"] if failed else None,
        traceback=traces[-1] if traces and isinstance(traces, list) and failed else None,
        result=_parsed(job["returnvalue"]),
        progress=_parsed(job["progress"]),
        logs=[line[:LONGEST_LOG].decode(errors="replace") for line in logs] or None,
        options=_parsed(job["opts"]),
    )


def _parsed(text: bytes | None) -> Any:
    """JSON's value, or the text itself where it is no JSON or too deep to be written out again."""
    try:
        value = json.loads(text or b"null")
        if text and len(text) > 1000:
            json.dumps([[[[value]]]])
    except (ValueError, RecursionError):
        return text
    return value
