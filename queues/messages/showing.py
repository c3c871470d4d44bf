"""A message as a one-line preview, indented JSON, text or a hex dump, each of bounded size."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from queues.messages.decoding import Decoded, Number

PREVIEW_CHARS = 200
SHOWN_CHARS = 100_000
SHOWN_HEX_BYTES = 4096

Token = tuple[str, str]
"""What a piece of JSON is (key, string, number, word, or nothing), and its text."""

# Control characters, lone surrogates, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str, most: int = PREVIEW_CHARS) -> str:
    return printable(" ".join(text[:most].split())) + ("…" if len(text) > most else "")


def preview(body: bytes) -> str:
    return one_line(body[: PREVIEW_CHARS * 4 + 4].decode(errors="backslashreplace"))


@dataclass(frozen=True)
class Shown:
    form: str
    forms: tuple[str, ...]
    """The forms in which this message can be shown, best first."""
    tokens: list[Token]
    cut: bool


def show(body: bytes, decoded: Decoded, form: str | None = None) -> Shown:
    forms = (
        ("json", "text", "hex")
        if decoded.structured
        else ("hex", "text")
        if decoded.text is None
        else ("text", "hex")
    )
    form = form if form and form in forms else forms[0]
    if form == "hex":
        return Shown(form, forms, [("", _hex_dump(body[:SHOWN_HEX_BYTES]))], len(body) > SHOWN_HEX_BYTES)
    if form == "text":
        text = printable(body[:SHOWN_CHARS].decode(errors="backslashreplace"))
        return Shown(form, forms, [("", text)], len(body) > SHOWN_CHARS)
    tokens, room = [], SHOWN_CHARS
    for kind, text in json_tokens(decoded.value):
        tokens.append((kind, text[:room]))
        if (room := room - len(text)) <= 0:
            break
    return Shown(form, forms, tokens, room <= 0)


def _hex_dump(body: bytes) -> str:
    rows = ((at, body[at : at + 16]) for at in range(0, len(body), 16))
    return "\n".join(
        f"{at:08x}  {row.hex(' '):<47}  {re.sub(rb'[^ -~]', b'.', row).decode()}" for at, row in rows
    )


def json_tokens(value: Any, indent: str = "\n") -> Iterator[Token]:
    if isinstance(value, dict | list) and value:
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        for at, child in enumerate(value):
            yield "", ("," if at else opening) + indent + "  "
            if isinstance(value, dict):
                yield "key", _quoted(child)
                yield "", ": "
            yield from json_tokens(value[child] if isinstance(value, dict) else child, indent + "  ")
        yield "", indent + closing
    elif isinstance(value, Number):
        yield "number", str(value)
    elif isinstance(value, str):
        yield "string", _quoted(value)
    else:
        yield "word", json.dumps(value)


def _quoted(text: str) -> str:
    return printable(json.dumps(text, ensure_ascii=False))
