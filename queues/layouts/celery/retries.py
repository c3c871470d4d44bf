"""Requeuing and deleting Celery's failures, and what forbids a requeue."""

from collections.abc import Iterator, Sequence
from itertools import islice

from queues.broker.client import Client
from queues.broker.readers.bins import reader
from queues.config.schema import Settings
from queues.layouts.base import Intent
from queues.layouts.celery.bindings import BINDING
from queues.layouts.celery.callbacks import SeenCallbacks
from queues.layouts.celery.dead_letters import NOT_EXTENDED
from queues.layouts.celery.envelopes import job_of
from queues.layouts.celery.failures import FailureIndex, Failures, journal_writes
from queues.layouts.celery.held import Held
from queues.layouts.celery.new_jobs import copy_of_result, envelope_of
from queues.layouts.celery.result_places import databases_of
from queues.layouts.celery.results import LONGEST_RESULT, StoredResult, read_results
from queues.layouts.shared.documents import fields_of, parsed
from queues.layouts.shared.doubts import DoubtsFailures
from queues.layouts.shared.enqueue import push
from queues.model.change import Change, Guard
from queues.model.message import Entry
from queues.model.queue import Bin, Queue, State

_NO_OPTIONS = (
    "Each is sent as JSON, with its id and arguments. A result does not show callbacks (link, link_error) "
    "or the call's options, so it runs without any."
)
_SAME_NAME = (
    "Database {} has a Celery queue of the same name. If its results go to the same database as this one's, "
    "some of these may be its tasks."
)
_NO_ARGUMENTS = f"its result lacks its arguments: {NOT_EXTENDED}"
_NEVER_STARTED = "no worker started it, as when none knows its name, and Celery then keeps no arguments"
_NOT_JSON = f"its result is not JSON, or is over {LONGEST_RESULT // 1_000_000} MB"
_CHORD = "it is in a group and so may be part of a chord, whose callback would never run"
_CHAIN = "it is or may be part of a chain, whose later tasks would never run"
_CHILDREN = "it had started other tasks, which would be started twice"
_UNKNOWN_CHILDREN = (
    "it ended by a hard time limit, a lost process or a Reject, so it may have started other tasks, "
    "which would be started twice"
)
_LINKED = "a task of its name has been seen with a callback, so it may have one too, which would be lost"
_FOLLOWED = (
    "it is a task that others have been seen to follow, so it may have a callback, which would be lost"
)
_TOO_NEW = "it failed too recently to tell whether it is part of a chain; try again"
_IN_BROKER = "its message is still waiting or held by a worker, so Celery may run it again by itself"
_HELD_UNKNOWN = "qdeck cannot read what workers hold, so Celery may run it again by itself"
_APART = "its result is in another slot of the Cluster; give broker and results one global_keyprefix {tag}"
_NEXT_IN_LINE, _AFTER_A_TIMEOUT = 100, 5000
"""How many waiting messages are searched. A worker gives a message back at the front, but at a time limit at
the back."""


class DoubtsCeleryFailures(DoubtsFailures):
    def doubt(self, body: bytes, settings: Settings, now: float) -> str | None:
        result = StoredResult(b"", body)
        return _shown_obstacle(result) or (_UNKNOWN_CHILDREN if result.omits_children else None)

    def doubt_by_other_jobs(self, client: Client, queue: Queue, bin: Bin, body: bytes) -> str | None:
        result, callbacks = StoredResult(b"", body), client.state(SeenCallbacks)
        if Failures.of(client).index(bin.database).was_copied(result):
            return _CHAIN
        if callbacks.is_linked(queue, result.fields.get("name")):
            return _LINKED
        return _FOLLOWED if callbacks.is_followed(result.fields.get("name")) else None


def requeue_caveats(client: Client, queue: Queue) -> list[str]:
    caveats = [_NO_OPTIONS]
    if rivals := _rival_databases(client, queue):
        caveats.append(_SAME_NAME.format(", ".join(rivals)))
    return caveats


def _rival_databases(client: Client, queue: Queue) -> list[str]:
    """A result does not name its broker, so a database of results may be shared unnoticed."""
    apart = {bin.database for bin in queue.bins[State.DEAD]} - {None}
    others = set(databases_of(client)) - {client.database} if apart else set()
    binding = ("EXISTS", queue.prefix + BINDING + queue.stem)
    return [str(each) for each in sorted(others) if client.in_database(each).each([binding]) == [1]]


def requeue_failures(intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    """One script sends the task and marks its result as RETRY, as Celery does for a task's own retry."""
    assert intent.target
    client, source, target = intent.client, intent.source, intent.target
    index = Failures.of(client).index(source.database)
    index.complete(source.key)
    results = _still_failed(intent, entries)
    in_broker = _ids_in_broker(client, intent.queue, [each for each in results if each])

    def change(result: StoredResult) -> Change:
        if client.apart(source.key, result.key) or client.apart(source.key, target.key):
            return Change(refusal=_APART)
        if refusal := _shown_obstacle(result) or _other_obstacle(result, index, in_broker):
            return Change(refusal=refusal)
        message = envelope_of(copy_of_result(result), intent.queue, _kept_headers(result))
        retried = result.body.replace(b'"FAILURE"', b'"RETRY"', 1)
        writes = (push(target, message, front=intent.front), ("SET", result.key, retried, "KEEPTTL"))
        noted = journal_writes(source.key, result.key)
        return Change((*writes, *noted), _is_unchanged(result), risk=_risk(intent, result))

    return [change(result) if result else Change(refusal=Guard.GONE) for result in results]


def delete_failures(intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    def change(result: StoredResult) -> Change:
        if intent.client.apart(intent.source.key, result.key):
            return Change(refusal=_APART)
        noted = journal_writes(intent.source.key, result.key)
        return Change(noted, _is_unchanged(result), stash=(result.key,), restore=noted)

    results = _still_failed(intent, entries)
    return [change(result) if result else Change(refusal=Guard.GONE) for result in results]


def _still_failed(intent: Intent, entries: Sequence[Entry]) -> list[StoredResult | None]:
    """Returns each entry's result, or None where that is no longer the same failure."""
    database, keys = intent.source.database, [entry.value for entry in entries]
    results = read_results(intent.client.in_database(database), keys, LONGEST_RESULT)
    same = [
        result if result.is_failure and repr(result.at) == entry.score else None
        for entry, result in zip(entries, results, strict=True)
    ]
    gone = (key for key, result in zip(keys, same, strict=True) if result is None)
    Failures.of(intent.client).index(database).changed.update(gone)
    return same


def _is_unchanged(result: StoredResult) -> tuple[Guard, ...]:
    """The status and the time, which has microseconds, tell one failure of a task from any other result."""
    parts = [(0, result.body[:48])]
    if result.time_text:
        parts.append((result.body.find(result.time_text), result.time_text))
    return tuple(
        Guard(("GETRANGE", result.key, at, at + len(text) - 1), text, Guard.GONE) for at, text in parts
    )


def _shown_obstacle(result: StoredResult) -> str | None:
    """Returns what forbids a requeue, as far as the result itself shows."""
    if not (result.body.startswith(b"{") and result.fields):
        return _NOT_JSON
    if not result.has_arguments:
        return _NEVER_STARTED if result.is_extended else _NO_ARGUMENTS
    if result.fields.get("group_id"):
        return _CHORD
    return _CHILDREN if result.fields.get("children") else None


def _other_obstacle(result: StoredResult, index: FailureIndex, in_broker: set[str] | None) -> str | None:
    if index.was_copied(result):
        return _CHAIN
    if index.may_miss_copies(result):
        return _TOO_NEW
    if in_broker is None:
        return _HELD_UNKNOWN
    return _IN_BROKER if result.id in in_broker else None


def _risk(intent: Intent, result: StoredResult) -> str | None:
    if result.omits_children:
        return _UNKNOWN_CHILDREN
    is_linked = intent.client.state(SeenCallbacks).is_linked(intent.queue, result.fields.get("name"))
    return _LINKED if is_linked else None


def _kept_headers(result: StoredResult) -> dict[str, object]:
    fields = result.fields
    headers = {"parent_id": fields.get("parent_id")}
    if isinstance(stamped := fields.get("stamped_headers"), list):
        stamps = {name: fields[name] for name in stamped if isinstance(name, str) and name in fields}
        return headers | {"stamped_headers": list(stamps), "stamps": stamps}
    return headers


def _ids_in_broker(client: Client, queue: Queue, results: Sequence[StoredResult]) -> set[str] | None:
    """A worker stores a failure before it acknowledges the message, and may die or give it back between."""
    timed_out = any(b"TimeLimitExceeded" in each.body[:100] for each in results)
    waiting = set(_waiting_ids(client, queue, _AFTER_A_TIMEOUT if timed_out else _NEXT_IN_LINE))
    held = client.state(Held, queue.prefix).ids(client)
    return None if held is None else waiting | held


def _waiting_ids(client: Client, queue: Queue, most: int) -> Iterator[str]:
    bins = queue.bins[State.WAITING]
    for bin, length in zip(bins, client.all([("LLEN", bin.key) for bin in bins]), strict=True):
        line = reader(client, bin)
        for entry in islice(line.walk(line.open(skip=max(0, length - most)) if length else None), most):
            yield str(job_of(fields_of(parsed(entry.value))).get("id"))
