"""A decoded message with its secrets hidden, whichever form it has."""

import re
from collections.abc import Sequence
from dataclasses import replace

from queues.messages.decode import Decoded, Decoder
from queues.messages.mask.names import Names
from queues.messages.mask.redaction import MASK, Redaction, TooManySecrets, is_harmless

_ARGUMENT = re.compile(r"(?m)^(\w+) (.*)")
_VALUE_KEY = re.compile(r"(?:alue|'input)'\n")
_RECALL = re.compile(r"(?m)^\w*GET ")


class Mask:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = Names(names) if names else None

    def may_hide(self, lowered: bytes) -> bool:
        """A quick test of plain text in lower case. False means that masking changes nothing."""
        return self.names is not None and self.names.has_clue(lowered)

    def apply(self, decoded: Decoded) -> Decoded:
        """The very same object if nothing is hidden."""
        if self.names is None:
            return decoded
        # Search trusts may_hide, so nothing is hidden without its leave.
        if not decoded.cut and not self.may_hide(decoded.data.lower()):
            return decoded
        if decoded.structured and decoded.text and is_harmless(decoded.text, self.names):
            return decoded
        redaction = Redaction(self.names)
        try:
            if decoded.structured:
                return _structure(decoded, redaction)
            if decoded.text is None:
                return (
                    _hidden_whole(decoded) if redaction.read_bytes(decoded.data) or decoded.cut else decoded
                )
            if "pickle" in decoded.layers:
                text = _opcodes(decoded, self.names, redaction)
            else:
                redaction.read(decoded.text)
                text = redaction.masked(decoded.text)
        except TooManySecrets:
            return _hidden_whole(decoded)
        # The part that was cut off has not been checked, so the raw bytes count as masked.
        return decoded if text == decoded.text and not decoded.cut else replace(decoded, data=b"", text=text)


def _hidden_whole(decoded: Decoded) -> Decoded:
    return replace(decoded, data=b"", text=MASK, value=MASK if decoded.structured else None)


def _structure(decoded: Decoded, redaction: Redaction) -> Decoded:
    # Of two equal names in an object the parser keeps one, and the text would show the other.
    complete = Decoder(keep_repeats=True).decode(decoded.data).value
    found = redaction.read(complete)
    if complete != decoded.value:
        found |= redaction.read(decoded.value)
    return replace(decoded, data=b"", text=None, value=redaction.masked(decoded.value)) if found else decoded


def _opcodes(decoded: Decoded, names: Names, redaction: Redaction) -> str:
    """Opcodes do not say where a value ends, so every argument after a secret's name is hidden."""
    text = decoded.text or ""
    name = names.pattern.search(text)
    # The secret may be named in a part that is not listed.
    if redaction.read_bytes(decoded.data) and (decoded.cut or not (name or redaction.read(text))):
        return MASK
    start = text.find("\n", name.end()) if name else len(text)
    # A value can also come before its name: recalled from the memo, or in {"value": ..., "name": ...}.
    if name and (_RECALL.search(text, start) or _VALUE_KEY.search(text, 0, start)):
        start = 0
    for _, argument in _ARGUMENT.findall(text, start):
        redaction.add_secret(argument.removeprefix("b").strip("'\""))
    before = text[:start]
    redaction.read(before)
    return str(redaction.masked(before)) + _ARGUMENT.sub(rf"\1 {MASK}", text[start:])
