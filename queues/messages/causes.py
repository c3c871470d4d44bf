"""Folding errors that differ only in their particulars into one cause."""

import re
from functools import lru_cache

from queues.messages.content import Content
from queues.messages.fields import field
from queues.messages.render import compact, one_line
from queues.model.keys import digest

NO_ERROR = "(no error)"
NO_VALUE = "(missing)"

_PARTICULARS = re.compile(
    r"""
    (?P<code>  # A code or a class tells causes apart, so its digits stay.
        (?i:\b(?:https?(?:/[\d.]+)?|status(?:[ _]?code)?|code|errno|error|sqlstate|returned|responded\ with))
        ["']?[ :=\[(]{0,3}\d{1,5}\b(?![.,]?\d|\ ?(?:ms|s|bytes|rows|items)\b)
      | (?:^|(?<=:\ ))[1-5]\d\d(?=:?\ [A-Z]|\ \d\.\d\.\d|$)
      | \b[A-Z][\w.]{0,80}(?:Error|Exception)\b | \b(?:ORA-|E)\d{4,5}\b
    )
  | (?P<label>(?i:\b(?:req|request|id|trace|job|txn|ref))[ :=\#]{1,2})[a-fA-F]{4,}\b
  | \b\w{1,12}://[^\s"')]+
  | \b[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+
  | \b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b
  | \[[0-9a-fA-F:]*:[0-9a-fA-F:]*\](?::\d+)?
  | (?<![\w:])(?:[0-9a-f]{1,4}(?::[0-9a-f]{1,4}){0,6})?::[0-9a-f]{1,4}(?::[0-9a-f]{1,4}){0,6}\b
  | \b[a-f]{8,}\b
  | (?<![^\W_])[^\W\d_]{0,40}\d[^\W_]*(?:[.:,-]\d[^\W_]*)*
    """,
    re.VERBOSE,
)


@lru_cache(maxsize=2000)
def fold(error: str) -> str:
    """Ids, numbers and addresses become #."""
    return _PARTICULARS.sub(lambda found: found["code"] or f"{found['label'] or ''}#", error)


def cause_of(content: Content, by: str | None = None) -> str:
    """By its error, or by the value of any field."""
    if by is None:
        return one_line(fold(content.error[:500]), 300) if content.error else NO_ERROR
    value = field(content.decoded.value, by)
    return (
        NO_VALUE if value is None else one_line(value if isinstance(value, str) else compact(value, 301), 300)
    )


@lru_cache(maxsize=2000)
def cause_id(summary: str, by: str | None) -> str:
    """It names the field too, so that it alone can select the cause's messages."""
    return digest(summary.encode()) + (f":{by}" if by else "")
