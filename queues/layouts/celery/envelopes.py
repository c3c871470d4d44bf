"""Reading the job inside one of Celery's messages."""

import base64
import bz2
import lzma
from typing import Any

from queues.layouts.shared.documents import document, fields_of, parsed
from queues.messages.decode import MAX_DECODED_BYTES, decode


def json_body(envelope: dict[str, Any]) -> Any:
    """Returns the message's body if it is plain JSON, and otherwise None."""
    if envelope.get("content-type") != "application/json":
        return None
    try:
        return parsed(base64.b64decode(envelope.get("body", "")))
    except (ValueError, TypeError):
        return None


def _expanded(envelope: dict[str, Any]) -> bytes:
    """Returns the message's body, with any compression undone that `decode` does not know."""
    body = base64.b64decode(envelope.get("body", ""))
    match fields_of(envelope.get("headers")).get("compression"):
        case "application/x-bz2":
            return bz2.BZ2Decompressor().decompress(body, MAX_DECODED_BYTES)
        case "application/x-lzma":
            return lzma.LZMADecompressor().decompress(body, MAX_DECODED_BYTES)
    return body


def job_of(envelope: dict[str, Any]) -> dict[str, Any]:
    """Protocol 2 describes a job in the headers, and protocol 1 in the body."""
    headers = fields_of(envelope.get("headers"))
    return headers if "task" in headers else fields_of(json_body(envelope))


def in_a_chord(value: bytes) -> bool:
    """Where its body cannot be read, any member of a group may be one."""
    envelope = fields_of(parsed(value))
    job = job_of(envelope)
    if job.get("chord"):
        return True
    try:
        decoded = decode(_expanded(envelope))
    except (ValueError, TypeError, OSError, lzma.LZMAError):
        return bool(job.get("group"))
    match decoded.value:
        case [_, _, dict() as links]:
            # A chain that is a member hands its chord on to its last task.
            later = links.get("chain") if isinstance(links.get("chain"), list) else ()
            options = [fields_of(fields_of(each).get("options")) for each in later or ()]
            return any(each.get("chord") for each in (links, *options))
        case dict() as fields:
            return bool(fields.get("chord"))
    # A pickle is never loaded, but the names in it can be seen.
    return bool(job.get("group")) or b"group_id" in decoded.data or b"chord_size" in decoded.data


def has_callbacks(envelope: dict[str, Any]) -> bool:
    match json_body(envelope):
        case [_, _, dict() as links] | (dict() as links):
            return bool(links.get("callbacks"))
    return False


def show_job(envelope: dict[str, Any]) -> bytes:
    job = job_of(envelope)
    match payload := json_body(envelope):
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
