"""arq's jobs and results as JSON documents, whether it wrote them as pickle, JSON or MessagePack."""

import json
from typing import Any

from queues.layouts.shared.documents import document, fields_of, missing, parsed
from queues.messages.decode import MAX_DECODED_BYTES, decode
from queues.messages.pickles import TOO_LARGE, NotAPickle, TooLarge, bytes_as_text, first_texts, read_pickle
from queues.messages.render import compact


def job_of(data: bytes) -> dict[str, Any] | None:
    """Returns a job's fields under arq's own short names. A result has those fields and more."""
    try:
        value = read_pickle(data) if data[:1] == b"\x80" else _other_formats(data)
    except (TooLarge, NotAPickle) as error:
        # Only so much of a large job is read.
        large = isinstance(error, TooLarge) or len(data) > MAX_DECODED_BYTES
        match first_texts(data):
            case ["t", "f", name, "a", *_] if large:
                return {"f": name, "unread": TOO_LARGE}
        return None
    job = fields_of(value)
    return job if job.keys() >= {"t", "f", "a", "k", "et"} and isinstance(job["f"], str) else None


def queue_of_failure(key: bytes, data: bytes) -> bytes | None:
    match job_of(data):
        case {"s": False, "q": str(name)} if name:
            return name.encode(errors="replace")
    return None


def show(id: bytes, data: bytes | None, due: str | None) -> bytes:
    if not data:
        return missing(id)
    if (job := job_of(data)) is None:
        return document(job_id=id, due_at=due, data=bytes_as_text(data))
    error, attributes = _error(job["r"]) if "r" in job else (None, None)
    return document(
        job_name=job["f"],
        args=job.get("a") or None,
        kwargs=job.get("k") or None,
        unread=job.get("unread"),
        job_id=id,
        tries=job.get("t"),
        enqueued_at=job.get("et"),
        due_at=due and round(float(due)) if due not in ("inf", "-inf") else None,
        started_at=job.get("st"),
        failed_at=job.get("ft"),
        error=error,
        attributes=attributes,
    )


def _other_formats(data: bytes) -> Any:
    if data[:1] == b"{":
        return parsed(data)
    decoded = decode(data, embedded=False)
    return parsed(compact(decoded.value)) if decoded.structured else None


def _error(raised: Any) -> tuple[str, Any]:
    """A pickled exception is its class, its arguments and perhaps attributes. It has no traceback."""
    if not isinstance(raised, dict) or len(raised) != 1:
        return _text(raised), None
    ((name, parts),) = raised.items()
    arguments, attributes = (parts, None) if isinstance(parts, list) else ([], parts)
    if isinstance(parts, dict) and isinstance(parts.get("args"), list):
        attributes = dict(parts)
        arguments = attributes.pop("args")
    said = _text(arguments[0] if len(arguments) == 1 else arguments) if arguments else ""
    return ": ".join(filter(None, (name.removeprefix("builtins."), said))), attributes or None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
