"""Finding the other places where a secret stands, in time that does not grow with the number of secrets."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from queues.messages.mask.encodings import from_base64
from queues.messages.mask.spans import Span
from queues.messages.mask.tokens import is_token_like

MIN_CHARS = 4
"""A shorter value, such as "1", stands in many places by chance."""

_WHOLE_WORD_BELOW = 6
_PIECE = 16
_END_LENGTHS = (6, 8, 10, 12)
_FEW = 100
_TRIVIAL = {"true", "false", "null", "none", "undefined", "bearer", "basic", "token", "secret", "password"}

_SCHEME = re.compile(r"(?i)\A(?:(?:bearer|basic|token|digest) +|<!\[CDATA\[)")
_MAY_END = re.compile(r"""[\s&;,"'<)\]}]""")
_WORD = re.compile(r"""[^\s&;,"'<>()\[\]{}=:\\\x00-\x1f]{6,}+""")
_PLAIN = re.compile(r"[A-Z]?[a-z]{1,14}(?:[_.-]?[A-Z]?[a-z]{1,14}+){0,3}+\.?|\d{4}-\d\d-\d\d(?:T\d\d)?")
_ACRONYM = re.compile(r"[A-Z]{2,8}")
_VALUE = re.compile(r"""(?:=|: |["'>]|^\s*+(?:- )?)([^\s&;,"'<>=]{6,}+)(?=[&;,"'<]|\s*+$)""")
_STRING = re.compile(r"""(["'])((?:\\.|(?!\1).)*+)\1?( ?(?::|=>))?""")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{8,400}={0,2}")
_WORDS_OR_NUMBER = re.compile(r"[\W_]*+(?:(?:[A-Z]?[a-z]++|[A-Z]++|\d++)(?:[\W_]++|\Z))++")
_REST_OF_WORD = re.compile(r"[A-Za-z0-9]*+")


def is_opaque(word: str) -> bool:
    """Whether it looks like a key or a password, and not like a word, a field's name or a date."""
    return len(word) > 40 or not _PLAIN.fullmatch(word)


def is_wording(text: str) -> bool:
    """Whether it is made of plain words only."""
    return all(_ACRONYM.fullmatch(word) or not is_opaque(word) for word in text.split())


def beginnings(hidden: str) -> set[str]:
    """Where the end was unclear, the secret may be only the start of what is hidden."""
    value = _without_scheme(hidden)
    return {value[: end.start()] for end in islice(_MAY_END.finditer(value, 0, 100), 3)}


def candidates(hidden: str) -> set[str]:
    """What the secret may be. A hidden value can hold more, such as a scheme or other cookies."""
    value = _without_scheme(hidden)
    found = {value}
    found.update(filter(is_opaque, _WORD.findall(value)))
    for line in value.splitlines():
        parts = [line.strip().removeprefix("- "), *_VALUE.findall(line)]
        parts += [string for _, string, is_key in _STRING.findall(line) if not is_key]
        found.update(part for part in parts if len(part) >= _WHOLE_WORD_BELOW)
    if _BASE64.fullmatch(value):
        plain = from_base64(value.rstrip("=")).decode(errors="replace").strip()
        if plain.isprintable() and "\ufffd" not in plain:
            found |= {plain, plain.partition(":")[2]}
    return found


def _without_scheme(hidden: str) -> str:
    return _SCHEME.sub("", hidden.strip())


class Copies:
    """A secret is sought in any case and in pieces, which also finds it cut short or wrapped."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._pieces = {
            _folded(piece)
            for secret in secrets
            if len(secret) >= MIN_CHARS and secret.lower() not in _TRIVIAL
            for spelling in (*_spellings(secret), *_ends(secret))
            for piece in _pieces(spelling)
        }

    def spans(self, text: str) -> Iterator[Span]:
        """Yields the copies in order. Each span covers whole words, which may hold the rest of a copy."""
        backwards, done = text[::-1], 0
        for start, end in sorted(self._occurrences(_folded(text))):
            in_a_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
            if end <= done or (in_a_word and end - start < _WHOLE_WORD_BELOW):
                continue
            start -= _word_length(backwards, len(text) - start, len(text) - done)
            done = end + _word_length(text, end, len(text))
            yield start, done

    def _occurrences(self, text: str) -> Iterator[Span]:
        if len(self._pieces) <= _FEW:
            for piece in self._pieces:
                at = text.find(piece)
                while at >= 0:
                    yield at, at + len(piece)
                    at = text.find(piece, at + len(piece))
            return
        lengths = defaultdict(set)
        for piece in self._pieces:
            lengths[piece[:MIN_CHARS]].add(len(piece))
        for at in range(len(text)):
            for length in lengths.get(text[at : at + MIN_CHARS], ()):
                if text[at : at + length] in self._pieces:
                    yield at, at + length


def _folded(text: str) -> str:
    """Lowers the case without changing the position of any character."""
    return text.replace("\u0130", "i").lower().replace("\u03c2", "\u03c3")


def _ends(secret: str) -> Iterator[str]:
    """The shortest start and end of a token that are no word or number, which is what a log may keep."""
    if " " in secret or not is_token_like(secret[:100]):
        return
    for ends in ([secret[:length] for length in _END_LENGTHS], [secret[-length:] for length in _END_LENGTHS]):
        yield from islice((end for end in ends if not _WORDS_OR_NUMBER.fullmatch(end)), 1)


def _word_length(text: str, start: int, limit: int) -> int:
    found = _REST_OF_WORD.match(text, start, max(start, limit))
    return len(found[0]) if found else 0


def _spellings(secret: str) -> Iterator[str]:
    """Escapes are undone in the text instead, since writers differ in what they escape."""
    yield from {secret, secret.replace(" ", "+"), secret.replace("'", "''")}
    if _WHOLE_WORD_BELOW <= len(secret) <= 100:
        data = secret.encode(errors="replace")
        yield data.hex()
        # Base64 spells the same bytes in three ways, and their neighbours decide the digits at both ends.
        for before, skipped in enumerate((0, 2, 3)):
            yield base64.b64encode(bytes(before) + data).decode()[skipped : (before + len(data)) * 4 // 3]


def _pieces(text: str) -> list[str]:
    return [text[at : at + _PIECE] for at in range(0, len(text) - _PIECE, _PIECE)] + [text[-_PIECE:]]
