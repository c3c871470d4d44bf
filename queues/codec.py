"""Dataclasses to text, and back with validation."""

from dataclasses import astuple
from functools import cache
from math import isnan
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter

from queues.errors import Invalid
from queues.model.message import Ref
from queues.model.queue import State

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # pydantic takes a config for a bare dataclass only when it is wrapped in another type.
    return TypeAdapter(kind | None, config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


def dump(value: object) -> str:
    kind: Any = type(value)
    return _adapter(kind).dump_json(value, exclude_defaults=True).decode()


def load(kind: type[T], text: str | bytes) -> T:
    value: T | None = _adapter(kind).validate_json(text)  # type: ignore[arg-type]
    if value is None:
        raise ValueError("null in place of a value")
    return value


def ref_token(ref: Ref) -> str:
    """Short, because a page carries one for each message."""
    return "~".join(str(part) for part in astuple(ref) if part is not None)


def parse_ref(text: str) -> Ref:
    try:
        queue_id, state, part, digest, index, length, *rest = text.split("~", 6)
        ref = Ref(queue_id, State(state), int(part), digest, int(index), int(length), *rest)
        if ref.part >= 0 and 0 <= ref.index < ref.length < 2**32 and not isnan(float(ref.score or 0)):
            return ref
    except ValueError:
        pass
    raise Invalid("A ref is not one that qdeck gave out. Take refs from the list of messages.")
