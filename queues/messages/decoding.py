"""Bytes to something a person can read. Nothing decoded is ever written back."""

import json
from dataclasses import dataclass
from typing import Any

MAX_DECODED_BYTES = 1_000_000
MAX_DEPTH = 64


class Number(str):
    """A JSON number as it was written, so that showing it never rounds it."""

    __slots__ = ()


@dataclass(frozen=True)
class Decoded:
    text: str | None
    """None for bytes that are not UTF-8."""
    structured: bool = False
    value: Any = None


def decode(body: bytes) -> Decoded:
    try:
        text = body.decode()
    except UnicodeDecodeError:
        return Decoded(None)
    if len(body) <= MAX_DECODED_BYTES:
        try:
            value = json.loads(text, parse_int=Number, parse_float=Number, parse_constant=Number)
            if text.count("[") + text.count("{") <= MAX_DEPTH or _depth(value) <= MAX_DEPTH:
                return Decoded(text, True, value)
        except (ValueError, RecursionError):
            pass
    return Decoded(text)


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        level = [child for each in level for child in (each.values() if isinstance(each, dict) else each)]
        depth += 1
    return depth
