"""Reading Resque's jobs, and the records of their failures."""

import json
from typing import Any

from queues.layouts.shared.documents import document, field_text, fields_of, parsed

_FAILURE_FIELDS = {"payload", "queue", "exception", "failed_at"}


def object_of(text: object) -> dict[str, Any]:
    """Parses a reply as a JSON object. Anything else gives an empty one."""
    return fields_of(parsed(text.decode(errors="surrogateescape"))) if isinstance(text, bytes) else {}


def is_job(fields: dict[str, Any]) -> bool:
    """Whether it is a job of Resque's. Sidekiq's have the same fields, and also a `jid`."""
    return isinstance(fields.get("class"), str) and "args" in fields and "jid" not in fields


def is_failure(fields: dict[str, Any]) -> bool:
    # JavaScript can throw a value that has no name, which leaves `exception` out.
    named = fields.keys() | ({"exception"} if {"worker", "backtrace"} <= fields.keys() else set())
    return named >= _FAILURE_FIELDS and "jid" not in fields_of(fields["payload"])


def queue_of(fields: dict[str, Any]) -> bytes | None:
    name = fields.get("queue")
    return name.encode(errors="backslashreplace") if name and isinstance(name, str) else None


def owner_of_failure(value: bytes) -> bytes | None:
    """Ruby's own retry leaves the record in the list, and marks it. It is then no dead letter."""
    failure = object_of(value)
    return queue_of(failure) if is_failure(failure) and not failure.get("retried_at") else None


def owner_of_delayed(value: bytes) -> bytes | None:
    job = object_of(value)
    return queue_of(job) if is_job(job) else None


def failed_job(value: bytes) -> bytes | None:
    """The job inside the record of its failure, exactly as it is written there."""
    return field_text(value, "payload") if is_job(fields_of(object_of(value).get("payload"))) else None


def lasting_id(body: bytes) -> bytes | None:
    """A job has no id but the one that Active Job gives it, so its class and arguments stand for one."""
    fields = object_of(body)
    job = fields_of(fields["payload"]) if is_failure(fields) else fields
    if not is_job(job):
        return None
    # While node-resque runs a job, it notes an empty list as an empty object.
    said = active_job(job).get("job_id") or [job["class"], job["args"] or []]
    return json.dumps(said, sort_keys=True).encode()


def show(body: bytes) -> bytes:
    fields = object_of(body)
    if is_failure(fields):
        job = fields_of(fields.pop("payload"))
        said = dict.fromkeys(str(part) for name in ("exception", "error") if (part := fields.pop(name, None)))
        fields = job | fields | {"error": ": ".join(said)}
    elif not (is_job(fields) and active_job(fields)):
        return body
    wrapped = active_job(fields)
    names = {"job_name": wrapped.get("job_class"), "job_id": wrapped.get("job_id")}
    return document(**(names | fields))


def active_job(job: dict[str, Any]) -> dict[str, Any]:
    """Rails wraps each of its jobs in the one argument of an adapter's class."""
    match job.get("args"):
        case [{"job_class": str(), "job_id": str()} as wrapped]:
            return fields_of(wrapped)
    return {}
