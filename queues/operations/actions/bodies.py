"""The new body that a request for an edit or an add carries."""

import json

from queues.errors import Invalid
from queues.layouts import layout_of
from queues.layouts.capabilities import EditsJobs
from queues.layouts.new_jobs import AddsJobs
from queues.messages.decode import parse_json
from queues.messages.jsonl import from_base64
from queues.model.queue import Queue
from queues.operations.fields import RequestFields


def check_one_body(request: RequestFields) -> None:
    if len(request.given & {"body", "body_base64", "upload"}) != 1:
        raise ValueError("give exactly one of `body` and `body_base64`")


def exact_body(request: RequestFields, queue: Queue) -> bytes:
    """Decodes `body_base64`, and checks it if it is to be a job's data."""
    body = from_base64(request.body_base64 or "")
    if isinstance(layout := layout_of(queue), EditsJobs):
        check_job_data(layout, body)
    return body


def check_job_data(layout: EditsJobs | AddsJobs, data: bytes) -> None:
    try:
        layout.check_data(parse_json(data.decode()))
        json.loads(data, parse_int=str, parse_constant=_refuse_constant)
    except ValueError as error:
        raise Invalid(f"A job's data must be valid JSON: {error}.") from None


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is no number that a worker can read")
