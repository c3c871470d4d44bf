"""A message as a one-line preview, indented JSON, text or a hex dump, each of bounded size."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from queues.messages.content import Content
from queues.messages.decode import Number
from queues.messages.fields import moment, names_a_time
from queues.phrases import utc

PREVIEW_CHARS = 200
SHOWN_CHARS = 100_000
SHOWN_HEX_BYTES = 4096

# Control characters, lone surrogates, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_NAMES_A_TRACE = re.compile(r"(?i)trace|stack")


class SyntaxToken(NamedTuple):
    kind: str
    """key, string, number, word, or nothing for punctuation."""
    text: str
    note: str = ""
    """The date that a number stands for."""


@dataclass(frozen=True)
class Shown:
    form: str
    forms: tuple[str, ...]
    """The forms in which this message can be shown, best first."""
    tokens: list[SyntaxToken]
    cut: bool
    traces: list[tuple[str, str]]
    """Tracebacks by their field's name, with their line breaks."""


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str, most: int = PREVIEW_CHARS) -> str:
    return printable(" ".join(text[:most].split())) + ("…" if len(text) > most else "")


def preview(content: Content) -> str:
    return one_line(_as_text(content, PREVIEW_CHARS + 1))


def show(content: Content, form: str | None = None) -> Shown:
    decoded = content.decoded
    forms = ["text", "hex"]
    if decoded.structured:
        forms.insert(0, "json")
    elif decoded.text is None:
        forms.reverse()
    if content.masked:
        forms.remove("hex")
    form = form if form and form in forms else forms[0]
    if form == "hex":
        dump = _hex_dump(content.body[:SHOWN_HEX_BYTES])
        return Shown(form, tuple(forms), [SyntaxToken("", dump)], len(content.body) > SHOWN_HEX_BYTES, [])
    if form == "text":
        text = _as_text(content, SHOWN_CHARS + 1)
        return Shown(
            form,
            tuple(forms),
            [SyntaxToken("", printable(text[:SHOWN_CHARS]))],
            decoded.cut or len(text) > SHOWN_CHARS,
            [],
        )
    tokens = list(_bounded(json_tokens(decoded.value, "\n"), SHOWN_CHARS))
    traces = [(name, printable(text[:20_000])) for name, text in list(_traces(decoded.value, ""))[:5]]
    return Shown(form, tuple(forms), tokens, sum(len(each.text) for each in tokens) >= SHOWN_CHARS, traces)


def compact(value: Any, most: int = 2**62) -> str:
    """JSON on one line."""
    return "".join(token.text for token in _bounded(json_tokens(value, None), most))


def pretty(value: Any) -> str:
    return "".join(token.text for token in json_tokens(value, "\n"))


def json_tokens(value: Any, indent: str | None, name: str = "") -> Iterator[SyntaxToken]:
    if isinstance(value, dict | list) and value:
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        inner = indent and indent + "  "
        for at, child in enumerate(value):
            yield SyntaxToken("", f",{inner or ' '}" if at else opening + (inner or ""))
            if isinstance(value, dict):
                yield SyntaxToken("key", _quoted(child))
                yield SyntaxToken("", ": ")
                yield from json_tokens(value[child], inner, child)
            else:
                yield from json_tokens(child, inner)
        yield SyntaxToken("", (indent or "") + closing)
    elif isinstance(value, Number):
        date = moment(value) if indent and names_a_time(name) else None
        yield SyntaxToken("number", str(value), utc(date) if date else "")
    elif isinstance(value, str):
        yield SyntaxToken("string", _quoted(value))
    else:
        yield SyntaxToken("word", json.dumps(value))


def _as_text(content: Content, most: int) -> str:
    decoded = content.decoded
    if decoded.text is not None:
        return decoded.text[:most]
    return (
        compact(decoded.value, most)
        if decoded.structured
        else decoded.data[:most].decode(errors="backslashreplace")
    )


def _bounded(tokens: Iterator[SyntaxToken], room: int) -> Iterator[SyntaxToken]:
    for token in tokens:
        yield token if len(token.text) <= room else token._replace(text=token.text[:room])
        if (room := room - len(token.text)) <= 0:
            return


def _traces(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _traces(child, key)
    elif (
        isinstance(value, list)
        and value
        and _NAMES_A_TRACE.search(name)
        and all(type(each) is str for each in value)
    ):
        yield one_line(name), "\n".join(value)
    elif isinstance(value, str) and re.search(r'\n[ \t]*(?:at |File "|#\d|from )', value):
        yield one_line(name), value.replace("\r\n", "\n")


def _hex_dump(body: bytes) -> str:
    rows = ((at, body[at : at + 16]) for at in range(0, len(body), 16))
    return "\n".join(
        f"{at:08x}  {row.hex(' '):<47}  {re.sub(rb'[^ -~]', b'.', row).decode()}" for at, row in rows
    )


def _quoted(text: str) -> str:
    """Valid JSON in which nothing is unprintable."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))
