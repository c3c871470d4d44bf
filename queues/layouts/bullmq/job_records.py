"""Reading what a run needs from the hashes of Bull's and BullMQ's jobs, within a bound on bytes."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from queues.broker.client import Client
from queues.layouts.bullmq.keys import key_of, number
from queues.layouts.shared.documents import fields_of, parsed
from queues.model.queue import Queue

LARGEST_FIELD = 16_000
"""Larger data, or a larger result, is left out of a run, since masking it would hold up the others."""
LARGEST_OF_A_FAILURE, BYTES_OF_FAILURES = 1_000_000, 8_000_000
"""An error may quote a secret of the data, so more of a failure is read: of one, and of all in a call."""

_SMALL = ("name", "timestamp", "opts", "processedOn", "pb", "atm", "attemptsMade", "finishedOn", "retriedOn")


@dataclass
class JobRecord:
    small: dict[str, bytes | None]
    sizes: dict[str, int]
    """The bytes in each large field that was asked for."""
    large: dict[str, bytes] = field(default_factory=dict)
    """Those of them that were small enough to be read."""

    def seconds(self, name: str) -> float | None:
        milliseconds = number(self.small[name])
        return None if milliseconds is None else milliseconds / 1000

    @property
    def options(self) -> dict[str, Any]:
        return fields_of(parsed(self.small["opts"] or b""))

    @property
    def first_due_at(self) -> float | None:
        """When its first attempt could have started."""
        created, delay = self.seconds("timestamp"), self.options.get("delay")
        return created and created + (delay / 1000 if isinstance(delay, int) and 0 < delay < 2**53 else 0)

    def value(self, name: str) -> Any:
        """Returns a large field as parsed JSON or as text, or else a few words on its size."""
        if name in self.large:
            return json_or_text(self.large[name], LARGEST_OF_A_FAILURE)
        return f"({self.sizes[name]:,} bytes, not read)" if self.sizes.get(name) else None


def json_or_text(text: bytes | None, largest: int = LARGEST_FIELD) -> Any:
    if not text or text == b"null":
        return None
    if len(text) > largest:
        return f"({len(text):,} bytes, not read)"
    value = parsed(text)
    return text.decode(errors="replace") if value is None else value


def read_records(
    client: Client, queue: Queue, wanted: dict[bytes, tuple[str, ...]], failures: Collection[bytes] = ()
) -> dict[bytes, JobRecord]:
    """Takes the large fields that are wanted of each id. A job whose hash has gone is left out."""
    commands: list[Any] = []
    for id, large in wanted.items():
        key = key_of(queue, id)
        commands += [("HMGET", key, *_SMALL), *(("HSTRLEN", key, name) for name in large)]
    replies, records = iter(client.each(commands)), {}
    for id, large in wanted.items():
        small, sizes = next(replies), {name: next(replies) for name in large}
        if isinstance(small, list) and any(small):
            known = {name: size for name, size in sizes.items() if isinstance(size, int)}
            records[id] = JobRecord(dict(zip(_SMALL, small, strict=True)), known)
    asked = [(id, names) for id, names in _readable(records, failures) if names]
    texts = client.each([("HMGET", key_of(queue, id), *names) for id, names in asked])
    for (id, names), reply in zip(asked, texts, strict=True):
        if isinstance(reply, list):
            records[id].large = {name: text for name, text in zip(names, reply, strict=True) if text}
    return records


def _readable(
    records: dict[bytes, JobRecord], failures: Collection[bytes]
) -> Iterable[tuple[bytes, list[str]]]:
    room = BYTES_OF_FAILURES
    for id, record in records.items():
        largest = LARGEST_OF_A_FAILURE if id in failures and room > 0 else LARGEST_FIELD
        names = [name for name, size in record.sizes.items() if 0 < size <= largest]
        room -= sum(record.sizes[name] for name in names) if id in failures else 0
        yield id, names
