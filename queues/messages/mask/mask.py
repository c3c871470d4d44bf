"""A decoded message with its secrets hidden, whichever form it has."""

import re
from collections.abc import Sequence
from dataclasses import replace

from queues.messages.decode import Decoded, Decoder, decode
from queues.messages.mask.names import Names
from queues.messages.mask.redaction import MASK, Redaction, TooManySecrets, covered, is_harmless
from queues.messages.mask.tokens import tokens_near_names
from queues.model.keys import key_text
from queues.model.queue import name_tag

NOT_SEARCHED = "masked fields cannot be searched"

# The filter in a summary. It may hold quotes itself, so it ends at the last, or where the summary goes on.
_FILTER = re.compile(
    r"(?<=matching “)(.*?)”(?=”\Z|[^”]*+\Z|, (?:held|since|until|at|starting) | \(masked )", re.DOTALL
)
_WORD = re.compile(r"\S+")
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
        try:
            return _masked(decoded, self.names, Redaction(self.names))
        except TooManySecrets:
            return _hidden_whole(decoded)

    def text(self, text: str) -> str:
        """Something that a person has typed, such as a filter."""
        data = text.encode(errors="backslashreplace")
        return self.apply(Decoded(data, text)).text or ""

    def summary(self, text: str) -> str:
        """The words for an operation or a policy, with the secrets in their filter and keys hidden."""

        def hide(found: re.Match[str]) -> str:
            shown = self.text(found[1])
            return found[0] if shown == found[1] else f"{shown}” ({NOT_SEARCHED})"

        return self.keys_in(_FILTER.sub(hide, text) if "matching “" in text else text)

    def keys_in(self, text: str) -> str:
        """A sentence of qdeck's own, with the secrets hidden in any key or pattern that it quotes."""
        if not (names := self.names) or not names.pattern.search(text):
            return text

        def hide(word: re.Match[str]) -> str:
            return word[0] if MASK in word[0] else covered(word[0], list(tokens_near_names(word[0], names)))

        return _WORD.sub(hide, text)

    def key(self, key: bytes) -> str:
        """The name of a key or a channel. If a part is hidden, a digest tells it from its like."""
        text = key_text(key)
        spans = list(tokens_near_names(text, self.names)) if self.names else []
        return covered(text, spans) + name_tag(key) if spans else text

    def pattern(self, glob: str) -> str:
        """A pattern of keys, with a star for each secret."""
        spans = list(tokens_near_names(glob, self.names)) if self.names else []
        return covered(glob, spans).replace(MASK, "*") if spans else glob

    def id(self, id: bytes, body: bytes) -> bytes:
        """An id that is kept apart from its body, without the secrets of that body."""
        if self.names is None or (body.isascii() and not self.may_hide(body.lower())):
            return id
        decoded, text = decode(body), id.decode(errors="backslashreplace")
        redaction = Redaction(self.names)
        try:
            redaction.read(text)
            masked = _masked(decoded, self.names, redaction)
            shown = MASK if masked.text == MASK and id in decoded.data else redaction.masked(text)
        except TooManySecrets:
            shown = MASK
        return id if shown == text else shown.encode()


NO_MASK = Mask(())


def _masked(decoded: Decoded, names: Names, redaction: Redaction) -> Decoded:
    if decoded.structured:
        return _structure(decoded, redaction)
    if decoded.text is None:
        return _hidden_whole(decoded) if redaction.read_bytes(decoded.data) or decoded.cut else decoded
    if "pickle" in decoded.layers:
        text = _opcodes(decoded, names, redaction)
    else:
        redaction.read(decoded.text)
        text = redaction.masked(decoded.text)
    # The part that was cut off has not been checked, so the raw bytes count as masked.
    return decoded if text == decoded.text and not decoded.cut else replace(decoded, data=b"", text=text)


def _hidden_whole(decoded: Decoded) -> Decoded:
    return replace(decoded, data=b"", text=MASK, value=MASK if decoded.structured else None)


def _structure(decoded: Decoded, redaction: Redaction) -> Decoded:
    # Of two equal names in an object the parser keeps one, and the text would show the other.
    complete = Decoder(keep_repeats=True).decode(decoded.data).value
    redaction.note_ids(complete)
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
