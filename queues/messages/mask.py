"""Hiding the values of secret fields. Whatever is shown, searched or grouped has passed through here."""

import base64
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from queues.messages.decode import Decoded, Sealed

MASK = "••••••"

# Between a name and its value: in JSON, escaped JSON, a query, a header, Ruby, XML and PHP's serialize().
# What follows a class such as TokenExpiredError is its message, and no secret.
_SEPARATOR = (
    r"[\w-]{0,40}+(?<!Error)(?<!Exception)"
    r"""(?:\\{0,7}";(?P<php>(?=[idsaO]:))|\\{0,7}["']?\s*+(?P<sign>=>|[:=>])\s*+)"""
)
_QUOTE = re.compile(r"""b?(\\{0,15}["'])""")
_BARE = re.compile(r"(?:(?:Bearer|Basic|Token|Digest) +)?[^\s&<]*", re.IGNORECASE)
_PHP_SCALAR = re.compile(r's:(?P<length>\d{1,9}):"|[id]:[^;]*')
_TO_LINE_END = re.compile(r"[^\r\n]*")
_TO_TAG = re.compile(r"(?:<!\[CDATA\[)?[^<]*")
_OPENS_LINE = re.compile(r"(?:\A|\n)[ \t]*[\w.-]*\Z")
_UNNAMED = re.compile(
    r"""(?<=://)([^\s/:@]{0,200}:)(?:[^\s/"]+|(?!\d{1,5}/)[^\s"]{1,400})(?=@)|\b([Bb]earer )[\w.~+/=-]{8,}"""
)
_ENCODED_JSON = re.compile(r"eyJ[A-Za-z0-9+/_-]{9,}={0,2}")
# "invalid token: expired" tells what went wrong, and is no secret.
_VERDICT = re.compile(
    r"(?i)(?:expired|revoked|invalid|missing|required|malformed|empty|unknown|denied|incorrect|not)(?![^\s.,;)])"
)
_PAIR_NAMES = ("name", "key", "Name", "Key")


class Mask:
    def __init__(self, names: Sequence[str]) -> None:
        """A name matches in any case, as a word of a longer name, and with any of `_ - space` or none."""
        words = [re.findall(r"[^\W_]+", name.lower()) or [name] for name in names]
        terms = "|".join("[-_ ]?".join(map(re.escape, each)) for each in words) or "(?!)"
        self._on = bool(names)
        self._name = re.compile(f"(?i:(?:{terms})s?)(?![a-z])")
        self._named_value = re.compile(self._name.pattern + _SEPARATOR)
        self._sign_in_bytes = re.compile(rb"[Bb]earer |://(?=[^\s/@]{1,400}@)|" + self._name.pattern.encode())
        clues = {max(each, key=len) for each in words} | {"bearer ", "://", "\\u00", "eyj"}
        self._clues = tuple(clue.encode() for clue in clues) if names else ()

    def may_hide(self, lowered: bytes) -> bool:
        """A quick test of plain text in lower case. False means that there is nothing to mask."""
        return any(clue in lowered for clue in self._clues)

    def apply(self, decoded: Decoded) -> Decoded:
        """The very same object if nothing is hidden."""
        if not self._on:
            return decoded
        if decoded.structured:
            value = self.value(decoded.value)
            # Of two equal names in an object the parser keeps one, and the text would show the other.
            same = value == decoded.value and (
                decoded.text is None or not self._named_value.search(decoded.text)
            )
            return decoded if same else replace(decoded, data=b"", text=None, value=value)
        if decoded.text is None:
            found = self._sign_in_bytes.search(decoded.data)
            if not found and not decoded.cut:
                return decoded
            return replace(decoded, data=decoded.data[: found.end() if found else 0], cut=True)
        text = self._opcodes(decoded.text) if "pickle" in decoded.layers else self.text(decoded.text)
        # The part that was cut off has not been checked, so the raw bytes count as masked.
        return decoded if text == decoded.text and not decoded.cut else replace(decoded, data=b"", text=text)

    def value(self, value: Any) -> Any:
        if not self._on:
            return value
        if isinstance(value, dict):
            hidden = self.hidden(value)
            return {name: MASK if name in hidden else self.value(child) for name, child in value.items()}
        if isinstance(value, list):
            if self.is_secret_pair(value):
                return [self.value(value[0]), MASK]
            return [self.value(child) for child in value]
        if isinstance(value, Sealed):
            return MASK
        return self.text(value) if type(value) is str else value

    def hidden(self, fields: dict[str, Any]) -> set[str]:
        """The names whose values are secret, as is `value` in {"name": "password", "value": ...}."""
        names = {name for name, child in fields.items() if self._hides(name, child)}
        for name in ("value", "Value"):
            if name in fields and any(
                self.is_secret_pair([fields.get(each), fields[name]]) for each in _PAIR_NAMES
            ):
                names.add(name)
        return names

    def is_secret_pair(self, items: list[Any]) -> bool:
        """A header is often a pair of name and value."""
        return len(items) == 2 and type(items[0]) is str and len(items[0]) < 40 and self._hides(*items)

    def _hides(self, name: str, value: Any) -> bool:
        return value not in (None, "", True, False) and bool(self._name.search(name))

    def text(self, text: str) -> str:
        if not self._on:
            return text
        parts, done = [], 0
        while found := self._named_value.search(text, done):
            start, end = _value_at(text, found)
            parts += [text[done:start], MASK if end > start else ""]
            done = end
        text = "".join(parts) + text[done:]
        if "eyJ" in text:
            text = _ENCODED_JSON.sub(self._encoded, text)
        if "://" not in text and "earer " not in text:
            return text
        return _UNNAMED.sub(lambda found: (found[1] or found[2]) + MASK, text)

    def _encoded(self, found: re.Match[str]) -> str:
        """Base64 that decoding left closed, as in broken JSON, still holds its secrets."""
        digits = found[0].rstrip("=")
        inner = base64.urlsafe_b64decode(digits[: len(digits) // 4 * 4])
        return MASK if self._sign_in_bytes.search(inner) else found[0]

    def _opcodes(self, text: str) -> str:
        """Opcodes do not say where a value ends, so every argument after a secret's name is hidden."""
        text = self.text(text)
        found = self._name.search(text)
        start = text.find("\n", found.end()) if found else -1
        return text if start < 0 else text[:start] + re.sub(r"(?m)^(\w+) .*", rf"\1 {MASK}", text[start:])


def _value_at(text: str, name: re.Match[str]) -> tuple[int, int]:
    """Where the value after a name lies. If its end cannot be told, it runs to the end of the text."""
    start = name.end()
    if name["php"] is not None:
        # A string states its length, in bytes, which is at least its length in characters.
        scalar = _PHP_SCALAR.match(text, start)
        if scalar and scalar["length"]:
            return scalar.end(), min(len(text), scalar.end() + int(scalar["length"]))
        return (start + 2, scalar.end()) if scalar else (start, len(text))
    if quote := _QUOTE.match(text, start):
        end = re.compile(r"(?<!\\)" + re.escape(quote[1])).search(text, quote.end())
        return quote.end(), end.start() if end else len(text)
    if text[start : start + 1] in ("{", "[", "("):
        return start, len(text)
    if name["sign"] == ":" and _VERDICT.match(text, start):
        return start, start
    # In a header or a setting on a line of its own, the value may hold spaces.
    whole_line = name["sign"] == ":" and (
        name[0].lower().startswith(("cookie", "authorization"))
        or _OPENS_LINE.search(text, max(0, name.start() - 60), name.start())
    )
    pattern = _TO_LINE_END if whole_line else _BARE
    bare = (_TO_TAG if name["sign"] == ">" else pattern).match(text, start)
    return start, bare.end() if bare else len(text)
