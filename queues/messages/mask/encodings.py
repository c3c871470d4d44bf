"""What a text says once its escapes, or the base64 inside it, are undone."""

import base64
import html
import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from queues.messages.mask.spans import Span

MAX_ESCAPINGS = 3
MIN_BASE64 = 16

_ESCAPE = re.compile(
    r"""
    %[0-9a-fA-F]{2}(?:%[89abAB][0-9a-fA-F]){0,3}
  | \\x[0-9a-fA-F]{2}(?:\\x[89abAB][0-9a-fA-F]){0,3}
  | \\u[0-9a-fA-F]{4}(?:\\u[dD][c-fC-F][0-9a-fA-F]{2})?
  | \\[nrt"'/\\]
  | &(?:amp|lt|gt|quot|apos|\#\d{1,7}|\#[xX][0-9a-fA-F]{1,6});
  | \x00
    """,
    re.VERBOSE,
)
_SIMPLE = {"\\n": "\n", "\\r": "\r", "\\t": "\t", "\0": ""}
# Writers that wrap base64 do so at 60 characters or more.
_BASE64 = re.compile(
    rf"[\w+/-]{{{MIN_BASE64}}}(?:[\w+/-]{{44,}}+(?:\r?\n[\w+/-]++)*+|[\w+/-]*+)=?=?", re.ASCII
)
_BYTES_LITERAL = re.compile(r"""\bb(['"])((?:\\.|(?!\1).)*+)""")
_IN_LITERAL = re.compile(rb"""\\(?:x[0-9a-f]{2}|[nrt"'\\])""")
_HIGH_BYTE = re.compile(rb"\\x[89a-f][0-9a-f]")
_PRINTABLE = bytes(range(32, 127)) + b"\t\r\n"


class UnescapedText(NamedTuple):
    """A text with some escapes undone, and the way back to places in the original."""

    text: str
    source: "UnescapedText | None" = None
    ends: Sequence[int] = ()
    """Where each undone escape ends, here and in the source."""
    source_ends: Sequence[int] = ()

    def original(self, start: int, end: int) -> Span:
        if self.source is None:
            return start, end
        return self.source.original(self._in_source(start), self._in_source(end))

    def _in_source(self, place: int) -> int:
        at = bisect_right(self.ends, place) - 1
        return place if at < 0 else self.source_ends[at] + place - self.ends[at]


def unescaped_forms(text: str) -> list[UnescapedText]:
    """The text itself, and then with one more level of percent, backslash and HTML escapes undone."""
    found = [UnescapedText(text)]
    while len(found) <= MAX_ESCAPINGS and _ESCAPE.search(found[-1].text):
        found.append(_unescaped(found[-1]))
    return found


def _unescaped(source: UnescapedText) -> UnescapedText:
    ends, source_ends, saved = [], [], 0

    def undo(escape: re.Match[str]) -> str:
        nonlocal saved
        plain = _plain(escape[0])
        saved += len(escape[0]) - len(plain)
        source_ends.append(escape.end())
        ends.append(escape.end() - saved)
        return plain

    return UnescapedText(_ESCAPE.sub(undo, source.text), source, ends, source_ends)


def _plain(escape: str) -> str:
    if len(escape) <= 2:
        return _SIMPLE.get(escape, escape[-1])
    if escape[0] == "&":
        return html.unescape(escape)
    if escape[1] == "u":
        return str(json.loads(f'"{escape}"'))
    data = bytes.fromhex(escape.replace("%", "").replace("\\x", ""))
    return data.decode(errors="ignore") or data.decode("latin-1")


def base64_runs(text: str) -> Iterator[tuple[Span, list[bytes]]]:
    """Each span that may be base64, with what it may stand for: other text may be joined to its start."""
    for run in _BASE64.finditer(text):
        digits = "".join(run[0].split()).rstrip("=")
        if digits not in (digits.lower(), digits.upper()):
            shifted = filter(is_mostly_text, (from_base64(digits[skip:]) for skip in (1, 2, 3)))
            yield run.span(), [from_base64(digits[max(0, digits.find("H4sI", 0, 200)) :]), *shifted]


def escaped_bytes(text: str) -> Iterator[tuple[Span, bytes]]:
    """Binary data in text: each b'...' of Python, and the whole, as a msgpack field is shown."""
    if "\\x" not in text:
        return
    parts = [(literal.span(), literal[2], _IN_LITERAL) for literal in _BYTES_LITERAL.finditer(text)]
    for span, escaped, pattern in [*parts, ((0, len(text)), text, _HIGH_BYTE)]:
        data = pattern.sub(_byte, escaped.encode(errors="replace"))
        if data.decode(errors="ignore").encode() != data:
            yield span, data


def _byte(escape: re.Match[bytes]) -> bytes:
    written = escape[0].decode()
    return bytes.fromhex(written[2:]) if len(written) == 4 else _plain(written).encode()


def from_base64(digits: str) -> bytes:
    return base64.urlsafe_b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + "==")


def is_mostly_text(data: bytes) -> bool:
    return len(data.translate(None, _PRINTABLE)) * 3 < len(data)
