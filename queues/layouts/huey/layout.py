"""Huey: whole tasks in a list or a priority set, a schedule, and errors among its results."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from queues.broker.client import Client
from queues.broker.readers.base import Reader
from queues.broker.readers.views import ViewReader
from queues.broker.watches.base import EndMarker
from queues.config.schema import Settings
from queues.layouts.base import Intent, SampleContext, Sampling
from queues.layouts.capabilities import CountsKeys
from queues.layouts.huey import documents
from queues.layouts.huey.failures import EXPIRING, RESULTS, HashCount, queue_of_expiring, scan_hash
from queues.layouts.shared.counts import by_counter
from queues.layouts.shared.documents import missing
from queues.layouts.shared.enqueue import add_member, place, push
from queues.layouts.shared.failed_results import FailedResults, by_whole_value, scan_failures
from queues.layouts.shared.framework import Framework
from queues.layouts.shared.watches import Memory
from queues.model.change import Change, Command
from queues.model.message import Entry
from queues.model.queue import Bin, DiscoveredKey, End, Kind, Queue, QueueSettings, Scores, State

LINE, SCHEDULE, NOTIFY = b"huey.redis.", b"huey.schedule.", b"huey.notify."

# Each fact is a discovered key of its own, since the key that shows it comes and goes. These are its prefix.
READABLE, UNREADABLE, LINE_TYPE, EXPIRES = b"", b"unreadable", b"line", b"expires"

UNKNOWN_FORMAT = "its tasks are in an unrecognised version or encoding of huey's format, so it is read-only"
_REFUSALS = {
    "dead": "Huey keeps only the error of a failed task, and not the task; enqueue it from the application",
    "delayed:requeue": "the time is inside each task, so a worker would only put it back in the schedule",
}
_CHORD = "it is or may be part of a chord, which would wait for it for ever; revoke it through Huey"
_find_failures = by_whole_value(queue_of_expiring)


@dataclass
class _Remembered:
    errors: HashCount = field(default_factory=HashCount)
    deaths: Memory = field(default_factory=Memory)
    earliest: EndMarker | None = None
    due: float = 0


class Huey(Framework, CountsKeys):
    name = "huey"
    usual_prefix = b""
    whole_jobs = True
    reserved_prefix = re.compile(rb"^huey\.")

    def recognise(
        self, client: Client, settings: Settings, keys: Sequence[bytes], kind: Kind | None
    ) -> list[DiscoveredKey]:
        if not (keys := [key for key in keys if key.startswith(b"huey.")]):
            return []
        starts = (LINE, SCHEDULE, RESULTS)
        names = {key.removeprefix(start) for key in keys for start in starts if key.startswith(start)}
        results = [key for key in keys if key.startswith(EXPIRING)]
        failing = client.state(FailedResults, _find_failures).look(client, results) if kind is None else ()
        proven = [self.discovered_key(fact, name) for name in failing for fact in (READABLE, EXPIRES)]
        return proven + self._identify(client, names, known=False)

    def scan_finished(self, client: Client) -> None:
        client.state(FailedResults, _find_failures).end_pass()

    def examine(self, client: Client, queues: Sequence[Queue]) -> list[DiscoveredKey]:
        return self._identify(client, [queue.stem for queue in queues], known=True)

    def _identify(self, client: Client, names: Collection[bytes], *, known: bool) -> list[DiscoveredKey]:
        """Finds queues by a task or an error. Two of Huey's keys without one mean another serializer."""
        found = []
        for name in names:
            line, results, *replies = client.each(_probes(name))
            *ends, scheduled = (each if isinstance(each, list) else [] for each in replies)
            elements = [*(element for end in ends for element in end), *scheduled]
            kind = line.decode() if line in (b"list", b"zset") else None
            if any(map(documents.task_of, elements)) or (
                results == b"hash" and not elements and scan_hash(client, RESULTS + name, "")[0]
            ):
                found.append(self.discovered_key(READABLE, name))
            elif elements and bool(kind) + bool(scheduled) + (results == b"hash") > 1:
                found.append(self.discovered_key(UNREADABLE, name))
            elif not known:
                continue
            found += [self.discovered_key(LINE_TYPE, name, kind)] if kind else []
        return found

    def queues(
        self,
        server: str,
        settings: Settings,
        discovered_keys: Sequence[DiscoveredKey],
        stored: Mapping[str, QueueSettings],
    ) -> list[Queue]:
        facts: dict[bytes, dict[bytes, str]] = {}
        for each in discovered_keys:
            fact, _, name = each.key.partition(b"\0")
            facts.setdefault(name, {})[fact] = each.shape
        merged = [
            self.discovered_key(
                b"", name, " ".join(shape or fact.decode() or "readable" for fact, shape in own.items())
            )
            for name, own in facts.items()
        ]
        return super().queues(server, settings, merged, stored)

    def build(self, queue: Queue, version: str) -> Queue:
        facts, name = version.split(), queue.stem
        line = Bin(LINE + name, Kind.LIST, End.RIGHT)
        if Kind.ZSET in facts:
            line = Bin(line.key, Kind.ZSET, End.LEFT, Scores.PRIORITY)
        errors = [RESULTS + name, *([EXPIRING + name + b"."] if EXPIRES.decode() in facts else [])]
        bins: dict[State, tuple[Bin, ...]] = {
            State.WAITING: (line,),
            # A score is off by the time zone of the worker that wrote it.
            State.DELAYED: (Bin(SCHEDULE + name, Kind.ZSET, End.LEFT, Scores.OTHER),),
        }
        if "readable" not in facts:
            return replace(queue, bins=bins, refusals={"*": UNKNOWN_FORMAT})
        bins[State.DEAD] = tuple(Bin(key, Kind.VIEW, End.LEFT) for key in errors)
        return replace(queue, bins=bins, elsewhere=(State.ACTIVE,), refusals=_REFUSALS)

    def owned_keys(self, queues: Sequence[Queue]) -> Callable[[bytes], bool]:
        in_bins = super().owned_keys(queues)
        notices = tuple(NOTIFY + queue.stem + b"." for queue in queues)
        return lambda key: in_bins(key) or (key.startswith(NOTIFY) and key.startswith(notices))

    def prefetch(self, client: Client, queues: Sequence[Queue], now: float) -> FailedResults:
        return client.state(FailedResults, _find_failures)

    def sample(self, queue: Queue, context: SampleContext) -> Sampling:
        kept = context.memory.last = context.memory.last or _Remembered()
        counted = yield from self.count(queue, context, [("HLEN", RESULTS + queue.stem)])
        values: dict[str, Any] = {"due_since": None}
        if counted.counts.get(State.DELAYED) and (markers := counted.watches[State.DELAYED][0].markers):
            if markers[0] is not kept.earliest:
                kept.earliest, kept.due = markers[0], _surely_due(markers[0])
            values["due_since"] = kept.due or None
        if dead := queue.bins.get(State.DEAD):
            yield from kept.errors.step(dead[0].key, counted.more[0], context.now)
            expiring: FailedResults = context.prefetched
            in_keys = expiring.count(queue.stem) if dead[1:] else 0
            if kept.errors.known is not None and in_keys is not None:
                counted.counts[State.DEAD] = len(kept.errors.known) + in_keys
                added = kept.errors.added + expiring.added[queue.stem]
                values["dead_delta"] = by_counter(context._replace(memory=kept.deaths), added)
        return counted.stats(**values)

    def queued_at(self, entry: Entry) -> float | None:
        """Only a priority queue records when a task was added."""
        return documents.stamp_of(entry.value)

    def reader(self, client: Client, queue: Queue, bin: Bin) -> Reader[Any]:
        if bin.kind is not Kind.VIEW:
            return super().reader(client, queue, bin)
        if bin.key.startswith(RESULTS):
            return ViewReader(client, bin, partial(scan_hash, client, bin.key))
        return ViewReader(
            client,
            bin,
            partial(scan_failures, client, bin.key, queue.stem, _find_failures),
        )

    def bodies(self, client: Client, queue: Queue, bin: Bin, entries: Sequence[Entry]) -> list[bytes]:
        values = [entry.value for entry in entries]
        if bin.kind is not Kind.VIEW:
            return values
        read = ("HGET", bin.key) if bin.key.startswith(RESULTS) else ("GET",)
        ids = [value.removeprefix(bin.key) for value in values]
        failures = map(
            documents.failure_of,
            ids,
            (each or b"" for each in client.all([(*read, value) for value in values])),
        )
        return [
            documents.show_failure(failure) if failure else missing(id)
            for id, failure in zip(ids, failures, strict=True)
        ]

    def shown(self, body: bytes) -> bytes:
        return documents.show_task(body)

    def requeue(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        line = intent.queue.bins[State.WAITING][0]
        if line.kind is Kind.LIST:
            return [Change((push(line, entry.value, front=intent.front),)) for entry in entries]
        if intent.front:
            ahead = place(intent.client, line, [entry.value for entry in entries], front=True)
            return [Change(change.writes, stays=True) for change in ahead]
        now = int(intent.client.clock.now() * 1e6)
        return [_stamped_anew(line, entry, now + at) for at, entry in enumerate(entries)]

    def delete(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        tasks = (documents.task_of(entry.value) for entry in entries)
        return [Change(refusal=_CHORD if documents.may_be_in_a_chord(task) else None) for task in tasks]


def _probes(name: bytes) -> list[Command]:
    line = LINE + name
    return [
        ("TYPE", line),
        ("TYPE", RESULTS + name),
        *((read, line, end, end) for read in ("LRANGE", "ZRANGE") for end in (0, -1)),
        ("ZRANGE", SCHEDULE + name, 0, 0),
    ]


def _surely_due(marker: EndMarker) -> float:
    """Returns the later of the score and the task's time, since Huey may run on local time or UTC."""
    task = documents.task_of(marker.value) if marker.whole else None
    return max(float(marker.score or 0), (task and documents.due_time(task)) or 0)


def _stamped_anew(line: Bin, entry: Entry, stamp: int) -> Change:
    """Gives a task a new time, which puts it behind the others of its priority."""
    member = stamp.to_bytes(documents.STAMP) + entry.value[documents.STAMP :]
    adding = add_member(line, member, entry.score or "0")
    return replace(adding, writes=(*adding.writes, ("ZREM", line.key, entry.value)))


LAYOUT = Huey()
