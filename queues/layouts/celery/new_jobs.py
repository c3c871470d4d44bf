"""New tasks of Celery, as messages of its protocol 2 in JSON."""

import base64
import json
from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from queues.broker.client import Client
from queues.errors import Conflict, Invalid
from queues.layouts.celery.envelopes import job_of, json_body
from queues.layouts.celery.results import StoredResult
from queues.layouts.new_jobs import AddsJobs, NewJob
from queues.layouts.shared.documents import fields_of, parsed
from queues.layouts.shared.enqueue import push
from queues.model.change import Change
from queues.model.keys import key_text
from queues.model.message import Entry
from queues.model.queue import Bin, Kind, Queue, State

_REPEATABLE = {"timelimit", "ignore_result"}
_NO_LINKS = dict.fromkeys(("callbacks", "errbacks", "chain", "chord"))
_LONGEST_REPR = 1024
_COPIED = "copied"
_HIDDEN = {"argsrepr": "(...)", "kwargsrepr": "{...}"}
"""Workers log these and send them in events. The first sender may have kept a secret out of them."""


class AddsCeleryTasks(AddsJobs):
    empty_data = '{"args": [], "kwargs": {}}'
    new_job_note = "It is sent as JSON, which workers must accept, and has no chain, chord or callbacks."

    def check_data(self, data: object) -> None:
        fields = data if isinstance(data, dict) else {"": None}
        fits = isinstance(fields.get("args", []), list) and isinstance(fields.get("kwargs", {}), dict)
        if not fits or fields.keys() - {"args", "kwargs"}:
            raise Invalid('A task\'s data is a JSON object, as in {"args": [1], "kwargs": {"to": "ann"}}.')

    def copy_of(self, client: Client, queue: Queue, bin: Bin, entry: Entry) -> NewJob:
        match parsed(entry.body or b"" if bin.kind is Kind.VIEW else entry.value):
            case {"status": str(), "name": str(name), "args": list(args), "kwargs": dict(kwargs)}:
                return NewJob(name, _data(args, kwargs), {_COPIED: True})
            case {"status": str()}:
                raise Conflict(
                    "Its result does not hold its arguments. Set result_extended = True in Celery."
                )
            case [dict() as envelope, _, _] | (dict() as envelope):
                job = job_of(envelope)
                match json_body(envelope):
                    case [list(args), dict(kwargs), _] | {"args": list(args), "kwargs": dict(kwargs)} if (
                        "task" in job
                    ):
                        options = {name: value for name, value in job.items() if name in _REPEATABLE}
                        return NewJob(str(job["task"]), _data(args, kwargs), options | {_COPIED: True})
        raise Conflict("That task cannot be run again: its arguments are not plain JSON.")

    def add_job(self, client: Client, queue: Queue, job: NewJob, front: bool) -> Change:
        return Change((push(queue.bins[State.WAITING][0], envelope_of(job, queue), front=front),))


def copy_of_result(result: StoredResult) -> NewJob:
    """Returns the task of a result that has its arguments, under its own id."""
    fields = result.fields
    return NewJob(fields["name"], _data(fields["args"], fields["kwargs"]), {_COPIED: True}, result.id)


def envelope_of(job: NewJob, queue: Queue, more_headers: Mapping[str, object] | None = None) -> bytes:
    data = fields_of(parsed(job.data))
    args, kwargs = data.get("args", []), data.get("kwargs", {})
    headers: dict[str, object] = {
        "lang": "py",
        "task": job.name,
        "id": job.id,
        "root_id": job.id,
        "parent_id": None,
        "group": None,
        "retries": 0,
        "timelimit": [None, None],
        "argsrepr": repr(tuple(args))[:_LONGEST_REPR],
        "kwargsrepr": repr(kwargs)[:_LONGEST_REPR],
        "origin": "qdeck",
    }
    headers |= _HIDDEN if job.options.get(_COPIED) else {}
    headers.update(more_headers or {})
    properties = {
        "correlation_id": job.id,
        "reply_to": "",
        "delivery_mode": 2,
        "delivery_info": {"exchange": "", "routing_key": key_text(queue.stem)},
        "priority": 0,
        "body_encoding": "base64",
        "delivery_tag": str(uuid4()),
    }
    envelope = {
        "body": base64.b64encode(json.dumps([args, kwargs, _NO_LINKS]).encode()).decode(),
        "content-encoding": "utf-8",
        "content-type": "application/json",
        "headers": headers | {name: value for name, value in job.options.items() if name in _REPEATABLE},
        "properties": properties,
    }
    return json.dumps(envelope).encode()


def _data(args: list[Any], kwargs: dict[str, Any]) -> bytes:
    return json.dumps({"args": args, "kwargs": kwargs}).encode()
