"""Reading the job inside one of Celery's messages."""

import base64
from typing import Any

from queues.layouts.shared.documents import document, fields_of, parsed


def _payload(envelope: dict[str, Any]) -> Any:
    """None unless it is plain JSON."""
    if envelope.get("content-type") != "application/json":
        return None
    try:
        return parsed(base64.b64decode(envelope.get("body", "")))
    except (ValueError, TypeError):
        return None


def job_of(envelope: dict[str, Any]) -> dict[str, Any]:
    """Protocol 2 describes a job in the headers, and protocol 1 in the body."""
    headers = fields_of(envelope.get("headers"))
    return headers if "task" in headers else fields_of(_payload(envelope))


def in_a_chord(value: bytes) -> bool:
    envelope = fields_of(parsed(value))
    job = job_of(envelope)
    match job.get("group") and _payload(envelope):
        case [_, _, dict() as links]:
            return bool(links.get("chord"))
    return bool(job.get("chord"))


def show_job(envelope: dict[str, Any]) -> bytes:
    job = job_of(envelope)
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
