"""A task's hash as a JSON document. The numbers are those of TaskMessage in asynq.proto."""

from queues.layouts.asynq.protobuf import bytes_at, integer_at, map_at, read_fields
from queues.layouts.shared.documents import document, fields_of, missing, parsed
from queues.messages.pickles import bytes_as_text

HASH_FIELDS = ("msg", "state", "pending_since", "result")
NO_ERROR = "No error recorded: it was archived before it had failed"

_ID, _QUEUE = 3, 4
_NUMBERS = {"retried": 6, "max_retry": 5, "failed_at": 11, "completed_at": 13, "timeout": 8, "deadline": 9}


def is_task(message: bytes, id: bytes, queue: bytes) -> bool:
    fields = read_fields(message)
    return (bytes_at(fields, _ID), bytes_at(fields, _QUEUE)) == (id, queue)


def is_whole_task(element: bytes) -> bool:
    """Whether an element is a task as JSON, which is how asynq stored them before 0.18."""
    return element[:1] == b"{" and fields_of(parsed(element)).keys() >= {"Type", "Payload", "ID", "Queue"}


def show(
    id: bytes, message: bytes | None, state: bytes | None, since: bytes | None, result: bytes | None
) -> bytes:
    if message is None:
        return id if is_whole_task(id) else missing(id)
    fields = read_fields(message)
    if bytes_at(fields, _ID) != id:
        return document(job_id=id, state=state, data=bytes_as_text(message))
    return document(
        job_name=bytes_at(fields, 1),
        payload=bytes_as_text(bytes_at(fields, 2)),
        headers={bytes_as_text(name): value for name, value in map_at(fields, 15).items()} or None,
        job_id=id,
        state=state,
        group=bytes_at(fields, 14),
        error=bytes_at(fields, 7) or (NO_ERROR if state == b"archived" else None),
        enqueued_at=seconds(since),
        **{name: integer_at(fields, number) or None for name, number in _NUMBERS.items()},
        retention=integer_at(fields, 12) or None,
        # Its key holds a hash of the payload, against which a guess at a secret could be tested.
        unique=bool(bytes_at(fields, 10)) or None,
        result=result and bytes_as_text(result),
    )


def seconds(nanoseconds: bytes | None) -> float | None:
    return int(nanoseconds) / 1e9 if nanoseconds and nanoseconds.isdigit() and len(nanoseconds) < 21 else None
