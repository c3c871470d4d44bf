"""Celery's results, which are its only record of a failure."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from queues.broker.client import Client
from queues.errors import Denied
from queues.layouts.shared.documents import document, fields_of
from queues.messages.fields import moment

RESULT = b"celery-task-meta-"

# Every serializer writes the status first, so the start of a result is enough.
_STATUS = re.compile(rb"status.{1,6}?([A-Z]+)", re.DOTALL)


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


def show_result(result: dict[str, Any]) -> bytes:
    failure = fields_of(result.get("result"))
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
