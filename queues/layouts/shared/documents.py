"""Jobs as JSON: reading it, changing a field of it, and writing it for display."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from queues.layouts.shared.refusals import MISSING

_PUNCTUATION = re.compile(r"[\s,:]*")


def parsed(text: bytes | str) -> Any:
    """Parses JSON, and returns None for anything else or for what is nested too deep."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def fields_of(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _fields(text: str) -> Iterator[tuple[str, int, int]]:
    """Yields each top-level name of a JSON object, with where its value begins and ends."""
    decoder = json.JSONDecoder()

    def token(at: int) -> int:
        gap = _PUNCTUATION.match(text, at)
        return gap.end() if gap else at

    end = text.index("{") + 1
    while text[token(end)] != "}":
        name, end = decoder.raw_decode(text, token(end))
        _, end = decoder.raw_decode(text, start := token(end))
        yield name, start, end


def field_text(value: bytes, name: str) -> bytes | None:
    """One top-level field of a JSON object, exactly as it is written."""
    text = value.decode(errors="surrogateescape")
    found = {each: text[start:end] for each, start, end in _fields(text)}
    return found[name].encode(errors="surrogateescape") if name in found else None


def rewritten(value: bytes, fields: Mapping[str, object]) -> bytes:
    """Sets top-level fields of a JSON object that has some already, and leaves every other byte alone.

    A value that is given as bytes is JSON already.
    """
    text = value.decode(errors="surrogateescape")
    texts = {
        name: new.decode(errors="surrogateescape") if isinstance(new, bytes) else json.dumps(new)
        for name, new in fields.items()
    }
    parts, absent, copied, end = [], dict(texts), 0, 0
    for name, start, end in _fields(text):
        if name in texts:
            parts += [text[copied:start], texts[name]]
            copied = end
            absent.pop(name, None)
    added = (f',"{name}":{new}' for name, new in absent.items())
    return "".join([*parts, text[copied:end], *added, text[end:]]).encode(errors="surrogateescape")


def document(**fields: Any) -> bytes:
    """A job as JSON, for a framework that does not store it so. Empty fields are left out.

    qdeck reads these names: job_id, job_name, enqueued_at, due_at, failed_at, error and traceback.
    """
    present = {name: value for name, value in fields.items() if value not in (None, b"", "")}
    return json.dumps(present, default=lambda data: data.decode(errors="backslashreplace")).encode()


def missing(job_id: bytes) -> bytes:
    return document(job_id=job_id, missing=True, error=f"Missing: {MISSING}")
