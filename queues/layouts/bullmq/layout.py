"""BullMQ 5 and 6: ids in lists and sorted sets under PREFIX:QUEUE:, and a hash for each job."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from queues.broker.client import Client
from queues.config.schema import Settings
from queues.errors import Problem
from queues.layouts.base import Intent, SampleContext, Sampling
from queues.layouts.bullmq import actions, templates
from queues.layouts.bullmq.documents import documents
from queues.layouts.bullmq.flow import movement_of
from queues.layouts.bullmq.keys import key_of, number
from queues.layouts.bullmq.meta import VERSIONS, read_meta, unrecognised, version_of
from queues.layouts.bullmq.pause import pausing
from queues.layouts.bullmq.workers import (
    Connections,
    connections_of,
    holds_of,
    list_workers,
    named_connections,
)
from queues.layouts.capabilities import EditsJobs, HasTemplates, HasWorkers, Pauses
from queues.layouts.shared.edits import data_in_hash, edit_in_hash
from queues.layouts.shared.framework import Framework
from queues.layouts.shared.refusals import RUNNING
from queues.model.change import Change, Command, Guard
from queues.model.keys import key_text
from queues.model.message import Entry
from queues.model.queue import Bin, End, Finding, Kind, Pausing, Queue, Scores, State
from queues.model.template import Template
from queues.model.times import unix_time
from queues.model.worker import Hold, Holding, Worker

CLIENTS_EVERY = 5
"""Seconds. CLIENT LIST walks every connection of the server, so it is not asked at each poll."""


_BINS = {
    State.WAITING: (b"wait", b"paused", b"prioritized", b"waiting-children"),
    State.DELAYED: (b"delayed",),
    State.ACTIVE: (b"active",),
    State.DEAD: (b"failed",),
    State.DONE: (b"completed",),
}
_ENDINGS = tuple(b":" + name for names in (*_BINS.values(), (b"events", b"marker")) for name in names)


class BullMQ(Framework, HasWorkers, Pauses, EditsJobs, HasTemplates):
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
            name: self.finding(*name, version_of(meta[0]))
            for name, meta in zip(names, metas, strict=True)
            if isinstance(meta, list) and (meta[1] or (meta[0] or b"").startswith(b"bullmq"))
        }

    def build(self, queue: Queue, version: str) -> Queue:
        def bin(name: bytes) -> Bin:
            if name in (b"wait", b"paused", b"active"):
                return Bin(key_of(queue, name), Kind.LIST, End.RIGHT)
            scores = Scores.MILLISECONDS if name in (b"failed", b"completed") else Scores.OTHER
            return Bin(key_of(queue, name), Kind.ZSET, End.LEFT, scores, blocked=name == b"waiting-children")

        refusals = dict.fromkeys(("active:delete", "active:trim"), RUNNING)
        if version not in VERSIONS:
            refusals["*"] = unrecognised(version)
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
        strange = "*" in queue.refusals
        asked: list[Command] = [("GET", key_of(queue, b"id")), ("HGET", key_of(queue, b"meta"), "paused")]
        if strange:
            asked.append(("EXISTS", key_of(queue, b"meta-paused")))
        counted = yield from self.count(queue, context, asked)
        workers = None if context.prefetched is None else len(connections_of(queue, context.prefetched))
        return counted.reading(
            movement=movement_of(counted, context) if State.WAITING in counted.watches else None,
            due_since=next((unix_time(score // 4096) for score in counted.earliest_scores), None),
            # Another version's workers may name their connections in another way.
            workers=(workers or None) if strange else workers,
            paused=any(counted.more[1:]),
        )

    def time_command(self, queue: Queue, id: bytes) -> Command:
        return ("HGET", key_of(queue, id), "timestamp")

    def queued_at(self, entry: Entry) -> float | None:
        return unix_time(number(entry.body) or 0)

    def workers(self, client: Client, queue: Queue, holdings: Sequence[Holding]) -> list[Worker]:
        return list_workers(client, queue, self.prefetch(client, [queue], time.time()))

    def holds(
        self, client: Client, queue: Queue, bin: Bin, entries: Sequence[Entry], holdings: Sequence[Holding]
    ) -> list[Hold]:
        return holds_of(client, queue, [entry.value for entry in entries])

    def body_key(self, queue: Queue, bin: Bin, value: bytes) -> bytes:
        return key_of(queue, value)

    def bodies(self, client: Client, queue: Queue, bin: Bin, entries: Sequence[Entry]) -> list[bytes]:
        return documents(client, queue, bin, entries)

    def requeue(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        return actions.requeue(intent, entries)

    def delete(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        return actions.delete(intent, entries)

    def requeue_template(self, intent: Intent) -> Template | None:
        return templates.requeue(intent)

    def delete_template(self, intent: Intent) -> Template | None:
        return templates.delete(intent)

    def data(self, client: Client, queue: Queue, bin: Bin, entry: Entry) -> bytes:
        return data_in_hash(client, key_of(queue, entry.value))

    def edit(self, intent: Intent, entry: Entry, data: bytes) -> Change:
        return edit_in_hash(
            intent, actions.requeue(intent, [entry])[0], key_of(intent.queue, entry.value), data
        )

    def undo_target(self, client: Client, queue: Queue, bin: Bin) -> tuple[Bin, tuple[Guard, ...]]:
        # BullMQ 5 pauses and resumes by renaming one list over the other, so the wrong one loses a job.
        if bin.kind is not Kind.LIST:
            return bin, ()
        meta = read_meta(client, queue)
        return replace(bin, key=meta.line), meta.guards

    def pause(self, client: Client, queue: Queue, paused: bool, seconds: float | None) -> list[Change]:
        return pausing(client, queue, paused, read_meta(client, queue).version)

    def pause_mark(self, client: Client, queue: Queue) -> str:
        newest = client.call("XREVRANGE", key_of(queue, b"events"), "+", "-", "COUNT", 1)
        return key_text(newest[0][0]) if newest else "0-0"

    def resumed_since(self, client: Client, queue: Queue, mark: str) -> bool:
        while events := client.call("XRANGE", key_of(queue, b"events"), f"({mark}", "+", "COUNT", 500):
            if any(fields[:2] == [b"event", b"resumed"] for _, fields in events):
                return True
            mark = key_text(events[-1][0])
        return False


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


LAYOUT = BullMQ()
