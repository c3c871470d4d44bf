"""Hiding the values of secret fields. Whatever is shown, searched or grouped has passed through here."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from queues.messages.decoding import Decoded, Sealed

MASK = "••••••"

# Between a name and its value: in JSON, escaped JSON, a query, a header, Ruby, XML and PHP's serialize().
_SEPARATOR = r"""[\w-]{0,40}(?:\\{0,7}";s:\d{1,9}:|\\{0,7}["']?\s{0,20}(?:=>|[:=>])\s{0,20})"""
_QUOTE = re.compile(r"""b?(\\*["'])""")
_BARE = re.compile(r"(?:(?:Bearer|Basic|Token|Digest) +)?[^\s&<]*", re.IGNORECASE)
_UNNAMED = re.compile(r"(?<=://)([^\s/:@]{0,200}:)[^\s/@]{1,200}(?=@)|\b([Bb]earer )[\w.~+/=-]{8,}")


class Mask:
    def __init__(self, names: Sequence[str]) -> None:
        """A name matches in any case, as a word of a longer name, and with any of `_ - space` or none."""
        words = [re.findall(r"[^\W_]+", name.lower()) or [name] for name in names]
        terms = "|".join("[-_ ]?".join(map(re.escape, each)) for each in words) or "(?!)"
        self._on = bool(names)
        self._name = re.compile(f"(?i:(?:{terms})s?)(?![a-z])")
        self._named_value = re.compile(self._name.pattern + _SEPARATOR)
        self._name_in_bytes = re.compile(self._name.pattern.encode())
        clues = {max(each, key=len) for each in words} | {"bearer ", "://", "\\u00"}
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
            found = self._name_in_bytes.search(decoded.data)
            if not found and not decoded.cut:
                return decoded
            return replace(decoded, data=decoded.data[: found.end() if found else 0], cut=True)
        text = self._opcodes(decoded.text) if "pickle" in decoded.layers else self.text(decoded.text)
        # The part that was cut off has not been checked, so the raw bytes count as masked.
        return decoded if text == decoded.text and not decoded.cut else replace(decoded, data=b"", text=text)

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                name: MASK if self.hides(name, child) else self.value(child) for name, child in value.items()
            }
        if isinstance(value, list):
            # A header is often a pair of name and value.
            if len(value) == 2 and type(value[0]) is str and len(value[0]) < 40 and self.hides(*value):
                return [self.value(value[0]), MASK]
            return [self.value(child) for child in value]
        if isinstance(value, Sealed):
            return MASK
        return self.text(value) if type(value) is str else value

    def hides(self, name: str, value: Any) -> bool:
        return value not in (None, "", True, False) and bool(self._name.search(name))

    def text(self, text: str) -> str:
        if not self._on:
            return text
        parts, done = [], 0
        while found := self._named_value.search(text, done):
            start, end = _value_at(text, found.end())
            parts += [text[done:start], MASK if end > start else ""]
            done = end
        text = "".join(parts) + text[done:]
        if "://" not in text and "earer " not in text:
            return text
        return _UNNAMED.sub(lambda found: (found[1] or found[2]) + MASK, text)

    def _opcodes(self, text: str) -> str:
        """Opcodes do not say where a value ends, so every argument after a secret's name is hidden."""
        text = self.text(text)
        found = self._name.search(text)
        start = text.find("\n", found.end()) if found else -1
        return text if start < 0 else text[:start] + re.sub(r"(?m)^(\w+) .*", rf"\1 {MASK}", text[start:])


def _value_at(text: str, start: int) -> tuple[int, int]:
    """Where the value that begins here lies. If its end cannot be told, it runs to the end of the text."""
    if quote := _QUOTE.match(text, start):
        end = re.compile(r"(?<!\\)" + re.escape(quote[1])).search(text, quote.end())
        return quote.end(), end.start() if end else len(text)
    bare = _BARE.match(text, start)
    return start, bare.end() if bare and text[start : start + 1] not in ("{", "[", "(") else len(text)
