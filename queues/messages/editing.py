"""A message as text to edit, and edited text as the new message. A mask is never written back."""

import base64
import difflib
import gzip
import json
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from queues.errors import Conflict, Invalid
from queues.messages.decoding import Decoded, decode, parse_json
from queues.messages.masking import MASK, Mask
from queues.messages.showing import compact, pretty, printable

MAX_EDITED_BYTES = 100_000

_WRAPPERS: dict[str, Callable[[bytes], bytes]] = {
    "gzip": lambda data: gzip.compress(data, mtime=0),
    "zlib": zlib.compress,
    "base64": base64.b64encode,
    "string": lambda data: json.dumps(data.decode()).encode(),
}


class Draft:
    def __init__(self, body: bytes, mask: Mask) -> None:
        self._mask, self._original = mask, decode(body, embedded=False)
        original = self._original
        if original.text is None or not _WRAPPERS.keys() >= set(original.layers):
            raise Conflict("Only text and JSON can be edited. Download this message, and add a new one.")
        if original.cut or len(original.data) > MAX_EDITED_BYTES:
            raise Conflict("A message of more than 100 kB cannot be edited. Download it, and add a new one.")
        self.text = self._shown(original)
        if not original.structured and printable(lines := self.text.replace("\r\n", "\n")) != lines:
            raise Conflict("This message holds control characters, which an edit would not keep.")

    def body(self, edited: str) -> bytes:
        """In the same wrapping layers as the original."""
        original, edited = self._original, edited.replace("\r\n", "\n")
        if original.structured:
            try:
                value = self._unmasked(parse_json(edited), original.value, "")
            except ValueError as error:
                raise Invalid(f"The edit is not valid JSON: {error}.") from None
            edited = compact(value)
        elif edited.count(MASK) > (original.text or "").count(MASK):
            raise Invalid("The edit still holds the mask. This message is not JSON, so type the value again.")
        elif "\r\n" in (original.text or ""):
            edited = edited.replace("\n", "\r\n")
        data = edited.encode(errors="backslashreplace")
        for layer in reversed(original.layers):
            data = _WRAPPERS[layer](data)
        return data

    def diff(self, edited: str) -> list[str]:
        new = self._shown(decode(self.body(edited), embedded=False))
        lines = list(difflib.unified_diff(self.text.splitlines(), new.splitlines(), lineterm="", n=2))
        return [line for line in lines[2:] if not line.startswith("@@")]

    def _shown(self, decoded: Decoded) -> str:
        return (
            pretty(self._masked(decoded.value)) if decoded.structured else self._mask.text(decoded.text or "")
        )

    def _masked(self, value: Any) -> Any:
        """JSON in a string stays a string here, so one with a secret inside is hidden whole."""
        if isinstance(value, dict):
            return {
                name: MASK if self._mask.hides(name, child) else self._masked(child)
                for name, child in value.items()
            }
        if isinstance(value, list):
            pair = self._mask.value(value) if len(value) == 2 and type(value[0]) is str else ()
            return (
                [self._masked(value[0]), MASK]
                if pair[1:] == [MASK]
                else [self._masked(child) for child in value]
            )
        if type(value) is not str:
            return value
        opened = replace(decode(json.dumps([value]).encode()), text=None)
        if self._mask.apply(opened) is opened:
            return value
        return self._mask.text(value) if opened.value == [value] and self._mask.text(value) != value else MASK

    def _unmasked(self, new: Any, old: Any, path: str) -> Any:
        """Wherever the edit left a value as it was shown, the original value."""
        if _alike(new, self._masked(old)) or (new == MASK and old is not None and self._hidden(path)):
            return old
        if isinstance(new, dict):
            before = old if isinstance(old, dict) else {}
            return {
                name: self._unmasked(child, before.get(name), f"{path}.{name}") for name, child in new.items()
            }
        if isinstance(new, list):
            return self._unmasked_list(new, old if isinstance(old, list) else [], path)
        if isinstance(new, str) and MASK in new:
            raise Invalid(
                f"The value at {path[1:] or 'the top'} holds the mask. Leave it as it was, or retype it all."
            )
        return new

    def _hidden(self, path: str) -> bool:
        return self._mask.hides(path.rpartition(".")[2], "value")

    def _unmasked_list(self, new: list[Any], old: list[Any], path: str) -> list[Any]:
        """Items may have moved, and a secret must stay with its own item."""
        shown = self._masked(old)
        unused = dict(enumerate(shown))
        twins = {}
        for at, item in enumerate(new):
            alike = [was for was, each in unused.items() if _alike(item, each)]
            if alike and (len(new) == len(old) or all(old[was] == old[alike[0]] for was in alike)):
                twins[at] = at if at in alike else alike[0]
                del unused[twins[at]]
        in_place = len(new) == len(old) and all(at == was for at, was in twins.items())
        return [
            old[twins[at]]
            if at in twins
            else self._unmasked(item, old[at] if in_place else None, f"{path}.{at}")
            for at, item in enumerate(new)
        ]


def _alike(one: Any, other: Any) -> bool:
    """Equality alone would take the number 1 for the string "1"."""
    return bool(one == other) and compact(one) == compact(other)
