"""Ruling messages out of a text search by their raw bytes, a page at a time, without decoding them.

Each page takes several passes. StringZilla's vector code makes one several times as fast as bytes.find.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate

import stringzilla

from queues.messages.decode import EMBEDDED_BASE64

# Text that reads the same before and after decoding. Writers differ in the space around `,` and `:`,
# and in how they spell what follows a backslash.
_LITERAL = re.compile(r"\\\w*|([a-z0-9_.@-]+(?: +[a-z0-9_.@-]+)*)")
# An escape that may stand for literal text (those of & ' + < = > are common, and do not),
# or a string that opens with a quote, which is decoded further.
_HIDING_ESCAPE = re.compile(rb'\\(?:u(?:00(?!2[67bB]|3[c-eC-E])[2-7]|0130|212[aA])|(?<="\\)\\*")')
_EMBEDDED = [f'"{start}'.encode() for start in EMBEDDED_BASE64]
# The only letters beyond ASCII whose lower case holds an ASCII one.
_LOWERS_TO = {b"i": "\u0130".encode(), b"k": "\u212a".encode()}
_LOWER = bytes(range(256)).lower()
_BACKSLASH = ord("\\")


class Prefilter:
    """The longest part of a text that every plain JSON object holding the text must spell out."""

    def __init__(self, lowered: str) -> None:
        self._text: bytes = max(_LITERAL.findall(lowered), key=len, default="").encode()
        self._rare_letters = [mark for letter, mark in _LOWERS_TO.items() if letter in self._text]

    def sort_out(self, bodies: Sequence[bytes]) -> tuple[set[int], set[int]]:
        """Returns the bodies that may spell the text out, and those that must be decoded to tell."""
        if not self._text or not bodies:
            return set(), set(range(len(bodies)))
        page = b"".join(bodies)
        ends: list[int] = []

        def holding(find: Callable[[int], int]) -> set[int]:
            """Each search resumes at the next body, so a text that is everywhere costs one step a body."""
            found, offset = set(), 0
            while (offset := find(offset)) >= 0:
                if not ends:
                    ends.extend(accumulate(map(len, bodies)))
                found.add(at := bisect_right(ends, offset))
                offset = ends[at]
            return found

        encoded: set[int] = set()
        for mark in _EMBEDDED + ([] if page.isascii() else self._rare_letters):
            encoded |= holding(partial(stringzilla.find, page, mark))
        # Few bodies have an escape, and of those hardly any hides text.
        if _BACKSLASH in page and _HIDING_ESCAPE.search(
            b"".join([each for each in bodies if _BACKSLASH in each])
        ):
            encoded |= holding(partial(_search, _HIDING_ESCAPE, page))
        if not min(bodies)[:1] == b"{" == max(bodies)[:1]:
            encoded.update(at for at, body in enumerate(bodies) if body[:1] != b"{")
        lowered = stringzilla.translate(page, _LOWER) if self._text.islower() else page
        return holding(partial(stringzilla.find, lowered, self._text)), encoded


def _search(pattern: re.Pattern[bytes], page: bytes, start: int) -> int:
    return found.start() if (found := pattern.search(page, start)) else -1
