"""Celery's results, which are its only record of a failure."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgpack

from queues.broker.client import Client
from queues.broker.subscription import Publication
from queues.errors import Denied
from queues.layouts.celery.events import HUGE, LONGEST_NAME, MALFORMED, UnusableEvent
from queues.layouts.shared.documents import document, fields_of, parsed
from queues.messages.fields import moment
from queues.model.queue import DiscoveredKey
from queues.model.run import RunOutcome

RESULT = b"celery-task-meta-"
RESULTS, IN_DATABASE = "results", "db"
"""The version of the results' discovered key has the first, and for another database the second too."""

# Every serializer writes the status first, so the start of a result is enough.
_STATUS = re.compile(rb"status.{1,6}?([A-Z]+)", re.DOTALL)
_OUTCOMES = {b"SUCCESS": RunOutcome.SUCCEEDED, b"FAILURE": RunOutcome.FAILED, b"RETRY": RunOutcome.RETRIED}


@dataclass(eq=False)
class HeardResult:
    """A result that ends an attempt, as it was published."""

    at: float
    key: bytes
    prefix: bytes
    id: str
    outcome: RunOutcome
    body: bytes
    repeats_failure: bool = False
    """A failure that was heard just before it had the same error and traceback."""

    @property
    def size(self) -> int:
        return len(self.body) + 1000

    @property
    def is_small(self) -> bool:
        """Only then are its arguments and value kept, which bounds the memory of runs that wait."""
        return len(self.body) <= 8192

    @cached_property
    def fields(self) -> dict[str, Any]:
        """It is empty for a result that is cut, or neither JSON nor MessagePack."""
        if self.body.startswith(b"{"):
            return fields_of(parsed(self.body))
        with suppress(ValueError, TypeError):
            return fields_of(msgpack.unpackb(self.body))
        return {}

    @property
    def is_extended(self) -> bool:
        return b"worker" in self.body and "worker" in self.fields

    @property
    def is_of_no_run(self) -> bool:
        """Celery also stores a failure for the tasks of a chain that never start."""
        return self.is_extended and not self.fields["worker"]

    @property
    def cause(self) -> bytes:
        return self.body.partition(b"children")[0]


def heard_result(message: Publication) -> HeardResult | None:
    """Returns None for a state that ends no run, such as STARTED."""
    prefix, _, id = message.channel.partition(RESULT)
    if max(len(prefix), len(id)) > LONGEST_NAME:
        raise UnusableEvent(HUGE)
    if not id or b"status" not in message.body[:48]:
        raise UnusableEvent(MALFORMED)
    status = _STATUS.search(message.body, 0, 48)
    if not status or not (outcome := _OUTCOMES.get(status[1])):
        return None
    return HeardResult(
        message.at, message.channel, prefix, id.decode(errors="replace"), outcome, message.body
    )


def results_key(prefix: bytes, database: int | None = None) -> DiscoveredKey:
    """Returns the discovered key of the results in the server's own database, or in another."""
    if database is None:
        return DiscoveredKey("celery", prefix + b"\0celery results", RESULTS)
    name = b"celery results in db %d" % database
    return DiscoveredKey("celery", prefix + b"\0" + name, f"{RESULTS} {IN_DATABASE}{database}")


def failures_among(client: Client, keys: Sequence[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Yields the key and the prefix of each result that is a failure."""
    return (
        (key, key.partition(RESULT)[0]) for key, status in _statuses(client, keys) if status == b"FAILURE"
    )


def prefixes_among(client: Client, keys: Sequence[bytes]) -> set[bytes]:
    """Returns the prefixes that have results, going by a few keys of each."""
    by_prefix: dict[bytes, list[bytes]] = {}
    for key in keys:
        by_prefix.setdefault(key.partition(RESULT)[0], []).append(key)
    with suppress(Denied):
        some = [key for own in by_prefix.values() for key in own[:3]]
        return {key.partition(RESULT)[0] for key, _ in _statuses(client, some)}
    return set()


def status_of(client: Client, key: bytes) -> bytes | None:
    return next((status for _, status in _statuses(client, [key])), None)


def _statuses(client: Client, keys: Sequence[bytes]) -> Iterator[tuple[bytes, bytes]]:
    for key, start in zip(keys, client.each([("GETRANGE", key, 0, 47) for key in keys]), strict=True):
        if isinstance(start, Denied):
            raise start
        if found := isinstance(start, bytes) and _STATUS.search(start):
            yield key, found[1]


def error_of(result: dict[str, Any]) -> str:
    failure = fields_of(result.get("result"))
    said = failure.get("exc_message")
    message = ", ".join(map(str, said)) if isinstance(said, list) else said
    return ": ".join(str(part) for part in (failure.get("exc_type"), message) if part)


def show_result(result: dict[str, Any]) -> bytes:
    return document(
        job_name=result.get("name"),
        job_id=result.get("task_id"),
        **{name: result.get(name) for name in ("args", "kwargs", "queue", "retries", "worker")},
        failed_at=moment(result.get("date_done"), assume_utc=True),
        error=error_of(result),
        traceback=result.get("traceback"),
    )
