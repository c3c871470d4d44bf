"""Celery's results, which are its only record of a failure."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from queues.broker.client import Client
from queues.errors import Denied
from queues.layouts.shared.documents import document, fields_of
from queues.messages.fields import moment

RESULT = b"celery-task-meta-"
RESULTS_REST = 50
"""After results have been counted, they are left alone for so many times as long as that took."""
RESULTS_STALE = 3600

# Every serializer writes the status first, so the start of a result is enough.
_STATUS = re.compile(rb"status.{1,6}?([A-Z]+)", re.DOTALL)


@dataclass
class Failures:
    """The failed results of one server, counted as discovery passes over its keys."""

    counting: bool = True
    found: dict[bytes, set[bytes]] = field(default_factory=dict)
    denied: set[bytes] = field(default_factory=set)
    spent: float = 0
    counts: dict[bytes, int | None] | None = None
    counted_at: float = 0
    known: dict[bytes, set[bytes]] = field(default_factory=dict)
    added: Counter[bytes] = field(default_factory=Counter)
    """How many have been new since the first count. Results expire, so the count alone would hide them."""

    def look(self, client: Client, keys: Sequence[bytes]) -> set[bytes]:
        """Answers the prefixes under which there are results."""
        began, prefixes = time.monotonic(), set()
        for key, status in zip(keys, read_statuses(client, keys), strict=True):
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
            if self.counts is not None:
                for prefix, ids in self.found.items():
                    self.added[prefix] += len(ids - self.known.get(prefix, set()))
            self.known = self.found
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


def read_statuses(client: Client, keys: Sequence[bytes]) -> list[bytes | None]:
    """Empty for a key that holds no result, and None for one that may not be read."""
    statuses: list[bytes | None] = []
    for start in client.each([("GETRANGE", key, 0, 47) for key in keys]):
        found = _STATUS.search(start) if isinstance(start, bytes) else None
        if isinstance(start, Denied):
            statuses.append(None)
        else:
            statuses.append(found[1] if found else b"")
    return statuses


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
