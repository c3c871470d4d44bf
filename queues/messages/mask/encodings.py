"""What a text says once its escapes, or the base64 inside it, are undone."""

import base64
import html
import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from queues.messages.mask.spans import Span

MAX_ESCAPINGS = 3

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
_BASE64 = re.compile(r"[\w+/-]{60,}+(?:\r?\n[\w+/-]++)*+={0,2}|[\w+/-]{16,}+={0,2}", re.ASCII)
_PRINTABLE = bytes(range(32, 127)) + b"\t\r\n"


@dataclass(frozen=True, slots=True)
class Reading:
    """A text with some escapes undone, and the way back to places in the original."""

    text: str
    source: "Reading | None" = None
    ends: list[int] = field(default_factory=list)
    """Where each undone escape ends, here and in the source."""
    source_ends: list[int] = field(default_factory=list)

    def original(self, start: int, end: int) -> Span:
        if self.source is None:
            return start, end
        return self.source.original(self._in_source(start), self._in_source(end))

    def _in_source(self, place: int) -> int:
        at = bisect_right(self.ends, place) - 1
        return place if at < 0 else self.source_ends[at] + place - self.ends[at]


def readings(text: str) -> list[Reading]:
    """The text itself, and then with one more level of percent, backslash and HTML escapes undone."""
    found = [Reading(text)]
    while len(found) <= MAX_ESCAPINGS and _ESCAPE.search(found[-1].text):
        found.append(_unescaped(found[-1]))
    return found


def _unescaped(source: Reading) -> Reading:
    ends, source_ends, saved = [], [], 0

    def undo(escape: re.Match[str]) -> str:
        nonlocal saved
        plain = _plain(escape[0])
        saved += len(escape[0]) - len(plain)
        source_ends.append(escape.end())
        ends.append(escape.end() - saved)
        return plain

    return Reading(_ESCAPE.sub(undo, source.text), source, ends, source_ends)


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
    """Each stretch that may be base64, with what it may stand for: other text may be joined to its start."""
    for run in _BASE64.finditer(text):
        digits = "".join(run[0].split()).rstrip("=")
        if digits not in (digits.lower(), digits.upper()):
            shifted = filter(is_mostly_text, (from_base64(digits[skip:]) for skip in (1, 2, 3)))
            yield run.span(), [from_base64(digits[max(0, digits.find("H4sI", 0, 200)) :]), *shifted]


def from_base64(digits: str) -> bytes:
    return base64.urlsafe_b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + "==")


def is_mostly_text(data: bytes) -> bool:
    return len(data.translate(None, _PRINTABLE)) * 3 < len(data)
