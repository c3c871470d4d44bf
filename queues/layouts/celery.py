"""Celery with the Redis broker: lists of envelopes, one hash of what workers hold, and results."""

import base64
import json
import re
import threading
import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from queues.broker.bins import length_command
from queues.broker.link import Link
from queues.broker.spans import Reader, Span
from queues.broker.views import ViewReader
from queues.config.schema import Settings
from queues.errors import Problem, Refused
from queues.layouts.base import Intent, Survey, Visit
from queues.layouts.framework import Framework, document, missing
from queues.layouts.heads import look_at_heads
from queues.layouts.placing import push
from queues.messages.fields import moment
from queues.model import Bin, Change, End, Entry, Finding, Head, Kind, Queue, Reading, State

BINDING, RESULT = b"_kombu.binding.", b"celery-task-meta-"
HELD, HELD_INDEX = b"unacked", b"unacked_index"
RESULTS = "results"
SEPARATORS = {"usual": b"\x06\x16", "colon": b":"}
"""A finding's version is one of these, or RESULTS. Celery's manual suggests the colon for priorities."""

HELD_STEPS = 5
"""Steps of about a thousand held messages in one sample."""
BINDING_STEPS = 50
RESULTS_REST = 50
"""After results have been counted, they are left alone for so many times as long as that took."""
RESULTS_STALE = 3600

_CONTROL = re.compile(rb"(?:\.pidbox|^celeryev)$")
_REPLIES = re.compile(rb"\.reply\.[^.]+\.pidbox(?:(?:\x06\x16|:)\d)?$")
# Every serializer writes the status first, so the start of a result is enough.
_STATUS = re.compile(rb"status.{1,6}?([A-Z]+)", re.DOTALL)
_IN_MEMORY = "a worker holds them in its memory; revoke them through Celery"
_CHORD = "its chord would wait for it for ever; revoke it through Celery"


@dataclass(frozen=True)
class _Binding:
    route: bytes
    is_pattern: bool
    queue: bytes
    separator: str


@dataclass
class _Held:
    """What workers hold under one prefix. A message is read once; after that, only its tag is."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    known: dict[bytes, tuple[bytes, float]] = field(default_factory=dict)
    seen: set[bytes] = field(default_factory=set)
    cursor: bytes = b"0"
    mark: list[Any] | None = None
    """The index's size and newest member when the last pass began."""
    dues: dict[bytes, list[float]] | None = None
    """By queue and in order, as of the last complete pass. A message with no ETA has 0."""

    def refresh(self, link: Link, prefix: bytes) -> dict[bytes, list[float]] | None:
        with self.lock:
            try:
                self._go_on(link, prefix)
            except Refused:
                self.cursor, self.dues = b"0", None
            except Problem:
                self.cursor, self.dues = b"0", None
                raise
            return self.dues

    def _go_on(self, link: Link, prefix: bytes) -> None:
        index = prefix + HELD_INDEX
        if self.cursor == b"0":
            mark = link.all([("ZCARD", index), ("ZRANGE", index, -1, -1, "WITHSCORES")])
            if mark == self.mark and self.dues is not None:
                return
            self.mark, self.seen = mark, set()
        for _ in range(HELD_STEPS):
            self.cursor, pairs = link.call("ZSCAN", index, self.cursor, "COUNT", 1000)
            self.seen.update(pairs[::2])
            self.known |= _read_held(link, prefix, [tag for tag in pairs[::2] if tag not in self.known])
            if self.cursor == b"0":
                self.known = {tag: self.known[tag] for tag in self.seen & self.known.keys()}
                self.dues = {}
                for stem, due in sorted(self.known.values()):
                    self.dues.setdefault(stem, []).append(due)
                return


@dataclass
class _Failures:
    """The failed results of one server, counted as discovery passes over its keys."""

    counting: bool = True
    found: dict[bytes, set[bytes]] = field(default_factory=dict)
    denied: set[bytes] = field(default_factory=set)
    spent: float = 0
    counts: dict[bytes, int | None] | None = None
    counted_at: float = 0

    def look(self, link: Link, keys: Sequence[bytes]) -> set[bytes]:
        """Answers the prefixes under which there are results."""
        began, prefixes = time.monotonic(), set()
        for key, status in zip(keys, _statuses(link, keys), strict=True):
            prefix, _, task_id = key.partition(RESULT)
            if status is None:
                self.denied.add(prefix)
            elif status:
                prefixes.add(prefix)
            if status == b"FAILURE":
                self.found.setdefault(prefix, set()).add(task_id)
        self.spent += time.monotonic() - began
        return prefixes

    def end_pass(self) -> None:
        now = time.monotonic()
        if self.counting:
            self.counts = {prefix: len(ids) for prefix, ids in self.found.items()}
            self.counts |= dict.fromkeys(self.denied)
            self.found, self.denied, self.counted_at = {}, set(), now
        rest = min(self.spent * RESULTS_REST, RESULTS_STALE / 4)
        self.counting = rest < 1 or now - self.counted_at >= rest
        if self.counting:
            self.spent = 0

    def count(self, prefix: bytes) -> int | None:
        if self.counts is None or time.monotonic() - self.counted_at > RESULTS_STALE:
            return None
        return self.counts.get(prefix, 0)


@dataclass(frozen=True)
class _Shared:
    dues: dict[bytes, dict[bytes, list[float]] | None]
    failures: _Failures


class Celery(Framework):
    name = "celery"
    usual_prefix = b""
    batch = 1000

    def __init__(self) -> None:
        self._held: dict[tuple[str, bytes], _Held] = {}
        self._failures: dict[str, _Failures] = {}

    def recognise(
        self, link: Link, settings: Settings, keys: Sequence[bytes], kind: Kind | None
    ) -> list[Finding]:
        if kind is not None:
            return []
        tables = [key for key in keys if BINDING in key and not _CONTROL.search(key.partition(BINDING)[2])]
        found = [
            self.finding(key.partition(BINDING)[0], binding.queue, binding.separator)
            for key, bindings in _bindings(link, tables).items()
            for binding in bindings
            # A broadcast queue is a Pub/Sub channel, with a new name for each worker.
            if not binding.queue.startswith(b"bcast.")
        ]
        failures = self._failures.setdefault(link.id, _Failures())
        if failures.counting and (results := [key for key in keys if RESULT in key]):
            found += [self.finding(each, b"celery results", RESULTS) for each in failures.look(link, results)]
        return found

    def passed(self, link: Link) -> None:
        self._failures.setdefault(link.id, _Failures()).end_pass()

    def build(self, queue: Queue, version: str) -> Queue:
        if version == RESULTS:
            return replace(
                queue,
                bins={State.DEAD: (Bin(queue.prefix + RESULT, Kind.VIEW, End.LEFT),)},
                refusals={"*": "a result is only a record of a failure, and Celery keeps no job to retry"},
            )
        # Any of the ten priorities may be one of the application's steps.
        main = queue.prefix + queue.stem
        keys = [main, *(b"%b%b%d" % (main, SEPARATORS[version], step) for step in range(1, 10))]
        bins = {State.WAITING: tuple(Bin(key, Kind.LIST, End.RIGHT) for key in keys)}
        # Both views read the hash. The pending one is of the messages that are due.
        for state in (State.DELAYED, State.ACTIVE):
            bins[state] = (Bin(queue.prefix + HELD, Kind.VIEW, End.LEFT, pending=state is State.ACTIVE),)
        refusals = dict.fromkeys(("delayed", "active"), _IN_MEMORY)
        return replace(queue, bins=bins, elsewhere=(State.DEAD,), refusals=refusals)

    def claims(self, queues: Sequence[Queue]) -> Callable[[bytes], bool]:
        in_a_bin = super().claims(queues)
        shared = {each.prefix + key for each in queues for key in (HELD_INDEX, b"_kombu.binding_deadlines")}
        return lambda key: in_a_bin(key) or key in shared or bool(_REPLIES.search(key))

    def share(self, link: Link, queues: Sequence[Queue], now: float) -> _Shared:
        dues = {
            prefix: self._held.setdefault((link.id, prefix), _Held()).refresh(link, prefix)
            for prefix in {queue.prefix for queue in queues if State.WAITING in queue.bins}
        }
        return _Shared(dues, self._failures.setdefault(link.id, _Failures()))

    def survey(self, queue: Queue, visit: Visit) -> Survey:
        bins = queue.bins.get(State.WAITING, ())
        lengths = yield [length_command(bin) for bin in bins]
        if not bins:
            failed = visit.shared.failures.count(queue.prefix)
            return Reading.of(queue, counts={} if failed is None else {State.DEAD: failed})
        counts: dict[State, int] = {}
        heads: tuple[Head, ...] = ()
        error = next((str(each) for each in lengths if isinstance(each, Problem)), None)
        if not error:
            counts[State.WAITING] = sum(lengths)
            if first := next((bin for bin, length in zip(bins, lengths, strict=True) if length), None):
                heads = yield from look_at_heads(first, visit, lambda entry: None)
        if (held := visit.shared.dues[queue.prefix]) is not None:
            dues = held.get(queue.stem, [])
            active = bisect_right(dues, visit.now)
            counts |= {State.DELAYED: len(dues) - active, State.ACTIVE: active}
        return Reading.of(queue, counts=counts, error=error, backlog=counts.get(State.WAITING), heads=heads)

    def reader(self, link: Link, queue: Queue, bin: Bin) -> Reader[Span]:
        def failed(cursor: str) -> tuple[list[bytes], str | None]:
            pattern = re.sub(rb"[\\*?\[\]]", rb"\\\g<0>", bin.key) + b"*"
            after, keys = link.call("SCAN", cursor or 0, "MATCH", pattern, "COUNT", 1000)
            statuses = zip(keys, _statuses(link, keys), strict=True)
            return sorted(key for key, status in statuses if status == b"FAILURE"), _cursor(after)

        def held(cursor: str) -> tuple[list[bytes], str | None]:
            after, pairs = link.call("ZSCAN", queue.prefix + HELD_INDEX, cursor or 0, "COUNT", 200)
            now, places = time.time(), _read_held(link, queue.prefix, pairs[::2]).items()
            own = [tag for tag, (stem, due) in places if stem == queue.stem and (due <= now) == bin.pending]
            return own, _cursor(after)

        if bin.kind is not Kind.VIEW:
            return super().reader(link, queue, bin)
        view: Reader[Any] = ViewReader(link, bin, failed if State.DEAD in queue.bins else held)
        return view

    def bodies(self, link: Link, queue: Queue, bin: Bin, entries: Sequence[Entry]) -> list[bytes]:
        values = [entry.value for entry in entries]
        if bin.kind is not Kind.VIEW:
            return values
        read = ("GET",) if State.DEAD in queue.bins else ("HGET", bin.key)
        stored = link.all([(*read, value) for value in values])
        return [body or missing(value) for value, body in zip(values, stored, strict=True)]

    def shown(self, body: bytes) -> bytes:
        match _parse(body):
            case {"properties": dict(), "body": str()} as envelope:
                return _show_job(envelope)
            case [{"properties": dict(), "body": str()} as envelope, _, _]:
                return _show_job(envelope)
            case {"status": "FAILURE"} as result:
                return _show_result(result)
        return body

    def requeue(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        """Only to the front. That is the main list's, since workers serve it before any sub-list."""
        assert intent.target
        return [Change((push(intent.target, entry.value, front=intent.front),)) for entry in entries]

    def delete(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        return [Change(refusal=_CHORD if _in_a_chord(entry.value) else None) for entry in entries]


def _cursor(after: bytes) -> str | None:
    return None if after == b"0" else after.decode()


def _parse(text: bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _fields(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _bindings(link: Link, tables: Sequence[bytes]) -> dict[bytes, list[_Binding]]:
    found: dict[bytes, list[_Binding]] = {key: [] for key in tables}
    cursors = dict.fromkeys(tables, b"0")
    for _ in range(BINDING_STEPS if tables else 0):
        replies = link.each([("SSCAN", key, cursor, "COUNT", 1000) for key, cursor in cursors.items()])
        pages = {key: page for key, page in zip(cursors, replies, strict=True) if isinstance(page, list)}
        for key, (_, members) in pages.items():
            found[key] += filter(None, map(_binding, members))
        if not (cursors := {key: cursor for key, (cursor, _) in pages.items() if cursor != b"0"}):
            break
    return found


def _binding(member: bytes) -> _Binding | None:
    for name, separator in SEPARATORS.items():
        if len(parts := member.split(separator)) == 3 and parts[2]:
            return _Binding(parts[0], bool(parts[1]), parts[2], name)
    return None


def _read_held(link: Link, prefix: bytes, tags: Sequence[bytes]) -> dict[bytes, tuple[bytes, float]]:
    """The queue and the ETA of each message that is still held."""

    @cache
    def queue_of(exchange: bytes, route: bytes) -> bytes:
        table = prefix + BINDING + exchange
        bound = (
            each.queue
            for each in (_bindings(link, [table])[table] if exchange else ())
            if each.route == route or (each.is_pattern and fnmatchcase(route, each.route.replace(b"#", b"*")))
        )
        return min(bound, default=route)

    places = {}
    # Bodies may be large, so few are in memory at once.
    for start in range(0, len(tags), 100):
        some = tags[start : start + 100]
        for tag, text in zip(some, link.all([("HGET", prefix + HELD, tag) for tag in some]), strict=True):
            match _parse(text or b""):
                case [dict() as envelope, exchange, route]:
                    names = (str(each or "").encode(errors="replace") for each in (exchange, route))
                    places[tag] = queue_of(*names), moment(_job(envelope).get("eta"), assume_utc=True) or 0
    return places


def _statuses(link: Link, keys: Sequence[bytes]) -> list[bytes | None]:
    """Empty for a key that holds no result, and None for one that may not be read."""
    statuses: list[bytes | None] = []
    for start in link.each([("GETRANGE", key, 0, 47) for key in keys]):
        found = _STATUS.search(start) if isinstance(start, bytes) else None
        statuses.append(found[1] if found else None if type(start) is Refused else b"")
    return statuses


def _payload(envelope: dict[str, Any]) -> Any:
    """None unless it is plain JSON."""
    if envelope.get("content-type") != "application/json":
        return None
    try:
        return _parse(base64.b64decode(envelope.get("body", "")))
    except (ValueError, TypeError):
        return None


def _job(envelope: dict[str, Any]) -> dict[str, Any]:
    """Protocol 2 describes a job in the headers, and protocol 1 in the body."""
    headers = _fields(envelope.get("headers"))
    return headers if "task" in headers else _fields(_payload(envelope))


def _in_a_chord(value: bytes) -> bool:
    envelope = _fields(_parse(value))
    job = _job(envelope)
    match job.get("group") and _payload(envelope):
        case [_, _, dict() as links]:
            return bool(links.get("chord"))
    return bool(job.get("chord"))


def _show_job(envelope: dict[str, Any]) -> bytes:
    job = _job(envelope)
    match payload := _payload(envelope):
        case [args, kwargs, dict() as links] if job:
            payload = {name: link for name, link in links.items() if link} or None
        case _ if "task" in job:
            args, kwargs = (job.get(name, job.get(f"{name}repr")) for name in ("args", "kwargs"))
            payload = None
        case _:
            args = kwargs = None
    return document(
        job_name=job.get("task"),
        args=args,
        kwargs=kwargs or None,
        job_id=job.get("id"),
        retries=job.get("retries"),
        due_at=job.get("eta"),
        expires=job.get("expires"),
        priority=envelope["properties"].get("priority"),
        group=job.get("group"),
        parent_id=job.get("parent_id"),
        origin=job.get("origin"),
        content_type=envelope.get("content-type"),
        **{"links" if "task" in job else "payload": payload},
    )


def _show_result(result: dict[str, Any]) -> bytes:
    failure = _fields(result.get("result"))
    said = failure.get("exc_message")
    message = ", ".join(map(str, said)) if isinstance(said, list) else said
    return document(
        job_name=result.get("name"),
        job_id=result.get("task_id"),
        **{name: result.get(name) for name in ("args", "kwargs", "queue", "retries", "worker")},
        failed_at=moment(result.get("date_done"), assume_utc=True),
        error=": ".join(str(part) for part in (failure.get("exc_type"), message) if part),
        traceback=result.get("traceback"),
    )
