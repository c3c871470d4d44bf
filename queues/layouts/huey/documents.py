"""Huey's tasks and errors as JSON documents, whichever of its serializers wrote them."""

import re
import zlib
from typing import Any

from queues.layouts.shared.documents import document, fields_of, parsed
from queues.messages.decode import MAX_DECODED_BYTES
from queues.messages.fields import moment
from queues.messages.pickles import TOO_LARGE, NotAPickle, TooLarge, first_texts, read_pickle

STAMP = 8
"""A member of a priority queue opens with the time in microseconds, in this many bytes."""

_FIELDS = (
    *("id", "name", "eta", "retries", "retry_delay", "priority", "args", "kwargs", "on_complete", "on_error"),
    *("expires", "expires_resolved", "timeout", "chord_config", "retry_backoff"),
)
_REPR = re.compile(r"""(?P<kind>\w+)\((?P<quote>['"])(?P<text>(?:(?!(?P=quote)).)+)(?P=quote)\)""")
_SIGNATURE = re.compile(rb":[0-9a-f]{40}\Z")


def stamp_of(member: bytes) -> float | None:
    """Returns the time that a priority queue's member opens with. Only a time starts with a zero byte."""
    return int.from_bytes(member[:STAMP]) / 1e6 if member[:1] == b"\0" else None


def task_of(element: bytes) -> dict[str, Any] | None:
    """Returns a task's fields under Huey's own names, or None if it is no task."""
    data = _unwrapped(element)
    try:
        task = _message(_value(data))
    except TooLarge:
        match first_texts(data):
            case ["huey.registry", "Message", id, name, *_]:
                return {"id": id, "name": name, "unread": TOO_LARGE}
        return None
    return task if task and isinstance(task.get("name"), str) else None


def failure_of(field: bytes, stored: bytes) -> dict[str, Any] | None:
    """Returns a task's own last error, and not one stored before a retry or for the rest of a pipeline."""
    if b"huey" not in _unwrapped(stored, 40)[:40]:
        return None
    try:
        value = _value(_unwrapped(stored))
    except TooLarge:
        return None
    match value:
        case {"huey.utils.Error": [dict() as error]} | {"__huey__": "error", "value": dict() as error}:
            own = str(error.get("task_id")).encode(errors="replace") == field
            return error if own and not error.get("retries") else None
    return None


def due_time(task: dict[str, Any]) -> float | None:
    return moment(task.get("eta"), assume_utc=True)


def may_be_in_a_chord(task: dict[str, Any] | None) -> bool:
    """Follows a pipeline to its end, since only its last task names the chord."""
    while task:
        if task.get("chord_config") or "unread" in task:
            return True
        task = _message(task.get("on_complete"))
    return False


def show_task(element: bytes) -> bytes:
    stamp = stamp_of(element)
    if (task := task_of(element)) is None:
        return element if stamp is None else element[STAMP:]
    return document(**_shown(task, stamp))


def show_failure(failure: dict[str, Any]) -> bytes:
    rest = {name: value for name, value in failure.items() if name not in ("task_id", "retries")}
    # Huey 2 asks for the traceback once the exception has been handled, and gets this.
    if str(rest.get("traceback")).startswith("NoneType: None"):
        del rest["traceback"]
    if plain := _REPR.fullmatch(str(rest.get("error"))):
        rest["error"] = f"{plain['kind']}: {plain['text']}"
    return document(**({"job_id": failure["task_id"]} | rest))


def _shown(task: dict[str, Any], stamp: float | None = None) -> dict[str, Any]:
    rest = dict(task)
    first = {"job_name": rest.pop("name", None), "args": rest.pop("args", None)}
    first |= {"kwargs": rest.pop("kwargs", None), "job_id": rest.pop("id", None), "enqueued_at": stamp}
    if due := due_time(task):
        first["due_at"], rest["eta"] = due, None
    for name in ("on_complete", "on_error"):
        if following := _message(rest.get(name)):
            rest[name] = _shown(following)
    return {name: value for name, value in (first | rest).items() if value}


def _unwrapped(stored: bytes, most: int = MAX_DECODED_BYTES) -> bytes:
    data = stored[STAMP:] if stored[:1] == b"\0" else stored
    if data.startswith((b"\x1f\x8b", b"x")):
        try:
            # These window bits take both gzip and zlib.
            return zlib.decompressobj(47).decompress(data, most)
        except zlib.error:
            return data
    return data


def _value(data: bytes) -> Any:
    if data[:1] == b"{":
        return parsed(data[:-41] if _SIGNATURE.match(data[-41:]) else data)
    try:
        return read_pickle(data)
    except NotAPickle:
        if len(data) >= MAX_DECODED_BYTES:
            raise TooLarge from None
        return None


def _message(value: Any) -> dict[str, Any] | None:
    match value:
        case {"huey.registry.Message": list(values)}:
            return dict(zip(_FIELDS, values, strict=False)) | {"more": values[len(_FIELDS) :]}
        case {"__huey__": "message", "value": dict(fields)}:
            return fields | {"eta": fields_of(fields.get("eta")).get("value")}
    return None
