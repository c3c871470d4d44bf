"""The rule for secrets that have no name of their own: near a secret's name, token-like values are hidden."""

import re
from collections.abc import Iterator
from typing import Any

from queues.messages.fields import WRAPPERS
from queues.messages.headlines import is_frame
from queues.messages.mask.names import Names
from queues.messages.mask.spans import Span

_WORD = re.compile(r"[\w@!$+-][\w@!#$%^*+~.-]{6,}[\w@!#$%^*+~-]", re.ASCII)
_REST_OF_BASE64 = re.compile(r"(?:/[\w+/-]*+)?=*+", re.ASCII)
_PART = re.compile(r"[^_.-]{6,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HAS_BOTH = re.compile(r"(?=.*\d).*[A-Za-z]")
_LONG_RUN = re.compile(r"[a-z]{24}|[A-Z]{24}|[A-Za-z][_-]\d{9}")
_UNSPEAKABLE = re.compile(r"(?i:[b-df-hj-np-tv-xz]{6}|[jqxz][b-df-hj-np-tv-xz]{3})")
# A date, an e-mail address, an address in memory, or a number with a unit.
_NO_TOKEN = re.compile(
    r"\d{4}-\d\d-\d\d.*|[^@]++@[\w-]++\.[A-Za-z.]++|0x[\da-f]{1,16}|[\d.]{1,9}[A-Za-z]{1,3}"
)
# Such as psycopg2, Base64Decoder and getUserById.
_NAME_IN_CODE = re.compile(
    r"[a-z]++\d|[A-Z]{0,4}[a-z]*+\d{0,3}(?:(?=[AEIOU]|.[a-z]{0,3}[aeiouy])[A-Z][a-z]++)++"
)

_ID = r"(?:(?<![A-Za-z])(?i:(?:[a-z]|uu|gu|global|request|trace)?ids?)|(?<=[a-z])(?:Id|ID|Uuid)s?)"
_AFTER_ID = re.compile(rf"""{_ID}\\?["']?(?: ?[=:]>? ?| )\\?["']?\Z""")
_AFTER_NAME = re.compile(r"""\w*+ (?:(?:is|was|provided):? )?["']?""")
_ID_FIELD = re.compile(
    rf"{_ID}\Z|\A(?i:reply_to|delivery_tag|origin|host(?:name)?|worker(?:_name)?|queue|traceparent|group)\Z"
)
_ERROR_FIELD = re.compile(r"(?i)err(?:or|\b)|exc(?:eption|_)|fail|trace|stack|reason")
_ABOUT_THE_JOB = (*WRAPPERS, "payload")
_LINE = re.compile(r"[^\r\n]++")


def is_token_like(word: str) -> bool:
    """Whether it looks random, unlike a word, a name in code, a date or an id such as order-1234."""
    if len(word) < 8 or _NO_TOKEN.fullmatch(word):
        return False
    if _LONG_RUN.search(word):
        return True
    if _NAME_IN_CODE.fullmatch(word):
        return False
    if _changes_often(word) or (len(word) >= 16 and _UNSPEAKABLE.search(word)):
        return True
    return any(_HAS_BOTH.match(part) and not _NAME_IN_CODE.fullmatch(part) for part in _PART.findall(word))


def _changes_often(word: str) -> bool:
    """Random text changes its case, or between letters and digits, more often than names do."""
    pieces = _PIECE.findall(word)
    changes = len(pieces) - len(re.findall(r"[A-Za-z\d]+", word))
    return changes >= 3 and changes * 5 >= len(word) and sum(map(len, pieces)) < 3.5 * len(pieces)


def token_spans(text: str, start: int, end: int) -> Iterator[Span]:
    """The token-like words in a part of a text, except those that it calls ids."""
    while word := _WORD.search(text, start, end):
        start = word.end()
        if is_token_like(word[0]) and not _AFTER_ID.search(text, max(0, word.start() - 20), word.start()):
            rest = _REST_OF_BASE64.match(text, start, end)
            start = rest.end() if rest else start
            yield word.start(), start


def tokens_near_names(text: str, names: Names) -> Iterator[Span]:
    """Yields the token-like words of a text that names a secret, outside any traceback frames."""
    if not names.pattern.search(text):
        return
    lines = [line.span() for line in _LINE.finditer(text) if not _is_frame(line[0])]
    named = [name for start, end in lines for name in names.pattern.finditer(text, start, end)]
    for name in named:
        # Right after the name, a word with letters and digits is the secret even if it reads as an id.
        gap = _AFTER_NAME.match(text, name.end(), name.end() + 80)
        word = _WORD.match(text, gap.end(), gap.end() + 200) if gap else None
        if word and _HAS_BOTH.match(word[0]) and not _NO_TOKEN.fullmatch(word[0]):
            yield word.span()
    for start, end in lines if named else ():
        yield from token_spans(text, start, end)


def _is_frame(line: str) -> bool:
    """A PHP frame that quotes arguments does not count as a frame, since it may show a secret."""
    return len(line) < 500 and is_frame(line) and "('" not in line and ", '" not in line


def names_a_secret(value: dict[str, Any] | list[Any], names: Names) -> bool:
    """Whether one of its values names a secret, as a job's class may. An error does not count."""
    if isinstance(value, list):
        return any(_is_label(item, names) for item in value)
    return any(
        names_a_secret(child, names)
        if name in _ABOUT_THE_JOB and isinstance(child, dict)
        else _has_a_label(child, names) and not is_error_field(name) and not names.pattern.search(name)
        for name, child in value.items()
    )


def _has_a_label(value: Any, names: Names) -> bool:
    """A list or object of mere words, such as a table's columns, describes the values that are beside it."""
    if not isinstance(value, dict | list):
        return _is_label(value, names)
    words = value.values() if isinstance(value, dict) else value
    if not (all(type(each) is str for each in words) and names_a_secret(value, names)):
        return False
    return not any(next(token_spans(each, 0, len(each)), None) for each in words)


def _is_label(value: Any, names: Names) -> bool:
    if type(value) is not str or not names.pattern.search(value):
        return False
    return not value.endswith(("Error", "Exception")) and not _is_frame(value)


def is_id_field(name: str) -> bool:
    """Whether it identifies a job, a record or a worker."""
    return bool(_ID_FIELD.search(name[-40:]))


def is_error_field(name: str) -> bool:
    return bool(_ERROR_FIELD.search(name))
