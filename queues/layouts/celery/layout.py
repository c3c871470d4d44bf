"""Celery with the Redis broker: lists of envelopes, one hash of what workers hold, and results."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from queues.broker.client import Client
from queues.broker.readers.base import Reader
from queues.broker.readers.views import ViewReader
from queues.config.schema import Settings
from queues.errors import Problem, Refused
from queues.layouts.base import Bookkeeping, Intent, SampleContext, Sampling
from queues.layouts.capabilities import CountsKeys, FindsIds, SwitchesEvents
from queues.layouts.celery.bindings import BINDING, USUAL, Binding, read_bindings
from queues.layouts.celery.callbacks import LINKED
from queues.layouts.celery.commands import CommandsCeleryWorkers
from queues.layouts.celery.dead_letters import (
    NOT_EXTENDED,
    count_dead,
    dead_reader,
    results_bin,
    with_dead_letters,
)
from queues.layouts.celery.envelopes import in_a_chord, show_job
from queues.layouts.celery.event_switch import switch_events
from queues.layouts.celery.failures import READ_A_POLL, Failures
from queues.layouts.celery.held import HELD, HELD_INDEX, Held, Holds, read_held, times_taken
from queues.layouts.celery.new_jobs import AddsCeleryTasks
from queues.layouts.celery.results import (
    EXTENDED,
    IN_DATABASE,
    RESULT,
    RESULTS,
    extended_key,
    prefixes_among,
    results_key,
    show_result,
    status_of,
)
from queues.layouts.celery.retries import (
    DoubtsCeleryFailures,
    delete_failures,
    requeue_caveats,
    requeue_failures,
)
from queues.layouts.celery.roster import WorkerCounts
from queues.layouts.celery.routes import RouteReader
from queues.layouts.celery.runs import CeleryRuns
from queues.layouts.runs import RecordsRuns, RunContext, RunSource
from queues.layouts.shared.documents import missing, parsed
from queues.layouts.shared.enqueue import push
from queues.layouts.shared.failed_results import starting_with
from queues.layouts.shared.framework import Framework
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Bin, DiscoveredKey, End, Kind, Queue, QueueSettings, State
from queues.model.sample import Head, QueueStats

_NAMED = {"usual": USUAL, "colon": b":"}
"""A discovered key's version is RESULTS, the name of a separator, or a separator in hex."""

_CONTROL = re.compile(rb"(?:\.pidbox|^celeryev)$")
_REPLIES = re.compile(rb"\.reply\.[^.]+\.pidbox(?:.{1,8}\d)?$", re.DOTALL)
_CHORD_RESULTS = re.compile(rb"celery-taskset-meta-")
_COLLECTS = "Celery collects the results of a chord here."
_REMOTE_CONTROL = "Celery's workers reply to remote control here."
_IN_MEMORY = "a worker holds them in its memory; open one to revoke it"
_CHORD = "it is or may be part of a chord, which would wait for it for ever; revoke it through Celery"
_ONLY_A_RECORD = f"a result that names no queue is only a record of a failure. {NOT_EXTENDED}"
_FORGETS = "A deleted result is forgotten, so the application sees its task as PENDING."
_LEAST_SIZE = 4000
"""A failure takes six commands in a script, so a small one counts as so many bytes of its batch."""
_TURNING_ON = [
    "qdeck will send the commands enable_events and active_queues to the workers of all this "
    "application's queues. It sends them again to each new worker, and to all once a minute, "
    "until you turn this off. Their answers pass through a list in Redis that expires. "
    "It also sends active to a worker that runs a task that no event has named.",
    "Each worker then publishes about three small messages for each task, with its arguments. "
    "Any client that may subscribe can read them. qdeck masks secrets before it stores a run.",
]
_TURNING_OFF = [
    "qdeck will send the command disable_events to the workers of all this application's queues, and "
    "nothing after that. Any other monitor loses their task events too, until it turns them on again."
]


@dataclass(frozen=True)
class _Shared:
    holds: dict[bytes, dict[bytes, Holds] | None]
    failures: Failures
    workers: WorkerCounts


class Celery(
    Framework,
    CountsKeys,
    FindsIds,
    RecordsRuns,
    SwitchesEvents,
    AddsCeleryTasks,
    CommandsCeleryWorkers,
    DoubtsCeleryFailures,
):
    name = "celery"
    usual_prefix = b""
    whole_jobs = True
    batch = 1000
    bookkeeping = (
        Bookkeeping(Kind.LIST, _CHORD_RESULTS, _COLLECTS),
        Bookkeeping(Kind.ZSET, _CHORD_RESULTS, _COLLECTS),
        Bookkeeping(Kind.LIST, re.compile(rb"\.reply\.[^.]+\.pidbox"), _REMOTE_CONTROL),
    )

    def recognise(
        self, client: Client, settings: Settings, keys: Sequence[bytes], kind: Kind | None
    ) -> list[DiscoveredKey]:
        if kind is not None:
            return []
        tables = [key for key in keys if BINDING in key and not _CONTROL.search(key.partition(BINDING)[2])]
        now = client.clock.now()
        bindings = [
            (key.partition(BINDING)[0], binding)
            for key, own in read_bindings(client, tables).items()
            for binding in own
        ]
        client.state(RouteReader).note(bindings, now)
        found = [
            self._discovered_key_of(prefix, binding)
            for prefix, binding in bindings
            # A broadcast queue is a Pub/Sub channel, with a new name for each worker.
            if not binding.queue.startswith(b"bcast.")
        ]
        results = [key for key in keys if RESULT in key]
        index = Failures.of(client).index(None)
        index.look(results)
        prefixes = prefixes_among(client, results) | {
            key.partition(RESULT)[0] for key in results if key in index.known
        }
        return [*found, *map(results_key, prefixes), *map(extended_key, prefixes & index.extended)]

    def examine(self, client: Client, queues: Sequence[Queue]) -> list[DiscoveredKey]:
        """Finds out whether results have become extended, which allows a requeue."""
        found = []
        for bin in {bin for queue in queues if not queue.requeues for bin in queue.bins.get(State.DEAD, ())}:
            index, prefix = Failures.of(client).index(bin.database), bin.key.removesuffix(RESULT)
            with suppress(Refused):
                index.refresh(READ_A_POLL)
            found += [extended_key(prefix, bin.database)] * (prefix in index.extended)
        return found

    def _discovered_key_of(self, prefix: bytes, binding: Binding) -> DiscoveredKey:
        """A queue whose separator was changed is stored once for each, as jobs may wait under either."""
        if binding.separator == USUAL:
            return self.discovered_key(prefix, binding.queue, "usual")
        version = binding.separator.hex()
        return self.discovered_key(prefix, binding.queue + b"\0" + version.encode(), version)

    def queues(
        self,
        server: str,
        settings: Settings,
        discovered_keys: Sequence[DiscoveredKey],
        stored: Mapping[str, QueueSettings],
    ) -> list[Queue]:
        versions: dict[bytes, set[str]] = {}
        linked = frozenset(each.key.decode() for each in discovered_keys if each.shape == LINKED)
        for each in discovered_keys:
            if each.shape != LINKED:
                key = b"\0".join(each.key.split(b"\0")[:2])
                versions.setdefault(key, set()).add(each.shape)
        merged = [
            DiscoveredKey(self.name, key, " ".join(sorted(own - {EXTENDED})))
            for key, own in versions.items()
            if own != {EXTENDED}
        ]
        extended = {key.partition(b"\0")[::2] for key, own in versions.items() if EXTENDED in own}
        queues = with_dead_letters(super().queues(server, settings, merged, stored), extended)
        on = {each.prefix for each in queues if each.name in stored and stored[each.name].events}
        return [
            replace(each, keeps_events_on=each.prefix in on, types_with_callbacks=linked)
            if State.WAITING in each.bins
            else each
            for each in queues
        ]

    def scan_finished(self, client: Client) -> None:
        Failures.of(client).index(None).end_pass()
        client.state(RouteReader).end_pass()

    def needs_a_scan(self, client: Client) -> bool:
        return client.state(RouteReader).routes.outdated.is_set()

    def scan_other_databases(self, client: Client, queues: Sequence[Queue]) -> Iterator[list[DiscoveredKey]]:
        for database in {queue.database for queue in queues} - {None}:
            other = client.in_database(database)
            index = Failures.of(client).index(database)
            prefixes = [each.prefix for each in queues if each.database == database and index.is_counting]
            # A database that cannot be read must not stop discovery in this one.
            with suppress(Problem):
                for prefix in prefixes:
                    for keys in other.scan("MATCH", starting_with(prefix + RESULT)):
                        index.look(keys)
                        extended = [extended_key(prefix, database)] * (prefix in index.extended)
                        yield [results_key(prefix, database), *extended] if keys else []
                index.end_pass()

    def run_source(self, context: RunContext) -> RunSource:
        return CeleryRuns(context)

    def switch_events(self, client: Client, queue: Queue, on: bool) -> str:
        return switch_events(client, queue.prefix, on)

    def event_caveats(self, on: bool) -> list[str]:
        return _TURNING_ON if on else _TURNING_OFF

    def build(self, queue: Queue, version: str) -> Queue:
        if RESULTS in version.split():
            number = version.partition(IN_DATABASE)[2]
            database = int(number) if number else None
            dead = (results_bin(queue.prefix, database),)
            return replace(queue, database=database, bins={State.DEAD: dead}, refusals={"*": _ONLY_A_RECORD})
        # Any of the ten priorities may be one of the application's steps.
        main = queue.prefix + queue.stem
        separators = sorted({_NAMED.get(each) or bytes.fromhex(each) for each in version.split()})
        keys = [main, *(b"%b%b%d" % (main, each, step) for step in range(1, 10) for each in separators)]
        bins = {State.WAITING: tuple(Bin(key, Kind.LIST, End.RIGHT) for key in keys)}
        # Both views read the hash. The pending one is of the messages that have no ETA.
        for state in (State.DELAYED, State.ACTIVE):
            bins[state] = (Bin(queue.prefix + HELD, Kind.VIEW, End.LEFT, pending=state is State.ACTIVE),)
        refusals = dict.fromkeys(("delayed", "active"), _IN_MEMORY)
        return replace(queue, bins=bins, elsewhere=(State.DEAD,), refusals=refusals)

    def owned_keys(self, queues: Sequence[Queue]) -> Callable[[bytes], bool]:
        in_a_bin = super().owned_keys(queues)
        shared = {each.prefix + key for each in queues for key in (HELD_INDEX, b"_kombu.binding_deadlines")}
        return lambda key: in_a_bin(key) or key in shared or bool(_REPLIES.search(key))

    def prefetch(self, client: Client, queues: Sequence[Queue], now: float) -> _Shared:
        holds = {
            prefix: client.state(Held, prefix).refresh(client)
            for prefix in {queue.prefix for queue in queues if State.WAITING in queue.bins}
        }
        failures = Failures.of(client)
        if places := {(bin.database, bin.key) for queue in queues for bin in queue.bins.get(State.DEAD, ())}:
            failures.catch_up({start for _, start in places})
        for database, _ in places:
            # The next pass of discovery is refused too, and makes the count unknown.
            with suppress(Refused):
                failures.index(database).refresh(READ_A_POLL)
        return _Shared(holds, failures, client.state(WorkerCounts))

    def sample(self, queue: Queue, context: SampleContext) -> Sampling:
        failed, died = count_dead(context.prefetched.failures, queue, context)
        dead = {} if failed is None else {State.DEAD: failed}
        if State.WAITING not in queue.bins:
            return QueueStats.of(queue, counts=dead, dead_delta=died)
        counted = yield from self.count(queue, context)
        counted.counts |= dead
        workers = context.prefetched.workers.stats_of(queue, context.now)
        if (held := context.prefetched.holds[queue.prefix]) is None:
            return counted.stats(**workers, dead_delta=died)
        own = held.get(queue.stem, Holds())
        counted.counts |= {State.DELAYED: len(own.delayed), State.ACTIVE: len(own.active)}
        # A worker lets go of a task as it starts it, so one that is still held after its ETA is late.
        return counted.stats(
            **workers,
            dead_delta=died,
            overdue=bisect_right(own.delayed, context.now),
            due_since=own.delayed[0] if own.delayed else None,
            held=Head("", 0, min(own.active[0], context.now), context.now) if own.active else None,
        )

    def queued_at(self, entry: Entry) -> None:
        """Celery records no such time."""

    def reader(self, client: Client, queue: Queue, bin: Bin) -> Reader[Any]:
        def held(cursor: str) -> tuple[list[bytes], str | None]:
            after, pairs = client.call("ZSCAN", queue.prefix + HELD_INDEX, cursor or 0, "COUNT", 200)
            places = read_held(client, queue.prefix, times_taken(pairs)).items()
            own = [tag for tag, each in places if each.queue == queue.stem and each.has_eta != bin.pending]
            return own, _cursor(after)

        if bin.kind is not Kind.VIEW:
            return super().reader(client, queue, bin)
        return dead_reader(client, queue, bin) if bin.keyed else ViewReader(client, bin, held)

    def body_sizes(self, client: Client, queue: Queue, bin: Bin, values: Sequence[bytes]) -> list[int]:
        if not bin.keyed:
            return []
        known = Failures.of(client).index(bin.database).known
        return [max(_LEAST_SIZE, each.size if (each := known.get(value)) else 0) for value in values]

    def bodies(self, client: Client, queue: Queue, bin: Bin, entries: Sequence[Entry]) -> list[bytes]:
        values = [entry.value for entry in entries]
        if bin.kind is not Kind.VIEW:
            return values
        read = ("GET",) if bin.keyed else ("HGET", bin.key)
        stored = client.in_database(bin.database).all([(*read, value) for value in values])
        return [body or missing(value) for value, body in zip(values, stored, strict=True)]

    def having(self, client: Client, queues: Sequence[Queue], id: bytes) -> list[Queue]:
        """Only a result is stored under its task's id."""
        return [queue for queue in queues if State.WAITING not in queue.bins]

    def unlisted(self, client: Client, queue: Queue, id: bytes) -> str | None:
        status = status_of(client.in_database(queue.database), queue.prefix + RESULT + id)
        return None if status in (None, b"FAILURE") else (status or b"").decode()

    def shown(self, body: bytes) -> bytes:
        match parsed(body):
            case {"properties": dict(), "body": str()} as envelope:
                return show_job(envelope)
            case [{"properties": dict(), "body": str()} as envelope, _, _]:
                return show_job(envelope)
            case {"status": "FAILURE"} as result:
                return show_result(result)
        return body

    def caveats(self, client: Client, queue: Queue, state: State, action: str, total: int) -> list[str]:
        if (state, action) == (State.DEAD, "requeue"):
            return requeue_caveats(client, queue)
        return [_FORGETS] if (state, action) == (State.DEAD, "delete") else []

    def requeue(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        """Moves jobs to the front of the main list, which workers serve before any priority's list."""
        if intent.source.keyed:
            return requeue_failures(intent, entries)
        assert intent.target
        return [Change((push(intent.target, entry.value, front=intent.front),)) for entry in entries]

    def delete(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        if intent.source.keyed:
            return delete_failures(intent, entries)
        return [Change(refusal=_CHORD if in_a_chord(entry.value) else None) for entry in entries]


def _cursor(after: bytes) -> str | None:
    return None if after == b"0" else after.decode()


LAYOUT = Celery()
