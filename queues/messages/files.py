"""A file to import: an export, or bare messages on lines or in a JSON array."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from itertools import chain, count
from typing import IO, cast

from queues.errors import Invalid
from queues.messages.jsonl import MAX_LINE_BYTES, STRING, ExportLine, parse_line

MAX_ELEMENT_CHARS = 1_000_000
_EXPORTED = re.compile(r'\{\s*"(?:body|fields)(?:_base64)?"', re.IGNORECASE)
_ARRAY = re.compile(r'\[\s*(?:[][{"\d-]|(?:null|true|false)\b|$)')
_SPACE = re.compile(r"\s*")
_SPACE_BETWEEN = re.compile(rf"({STRING})|\s+")
_ADVICE = "If these are messages as they stand, choose the format `lines`, or `json` for an array"


class Format(StrEnum):
    EXPORT = "export"
    LINES = "lines"
    JSON = "json"

    @property
    def words(self) -> str:
        return {
            Format.EXPORT: "an export of qdeck's",
            Format.LINES: "one message on each line",
            Format.JSON: "a JSON array of messages",
        }[self]


class MessageFile:
    """A file of messages, which can be read once. With no format given, its first line decides."""

    def __init__(self, file: IO[bytes], format: Format | None = None) -> None:
        buffered = io.BufferedReader(cast(io.RawIOBase, file))
        encoding = json.detect_encoding(buffered.peek(4))
        # A byte that is no text is carried along, so that the error can name its line.
        self._text = io.TextIOWrapper(buffered, encoding, errors="surrogateescape")
        self._given, self.format = format, format or Format.EXPORT
        self._number = 1
        self.first: ExportLine | None = None

    def __iter__(self) -> Iterator[ExportLine]:
        try:
            for line in self._messages():
                self.first = self.first or line
                yield line
        except UnicodeError:
            raise self.refusal("is not UTF-8 text; save the file as UTF-8") from None
        except ValueError as error:
            known = self._given or (self.first and self.format is Format.EXPORT)
            raise self.refusal(str(error) if known else f"{error}. {_ADVICE}") from None

    def refusal(self, cause: str) -> Invalid:
        """Returns the error for the message that was read last."""
        place = "Element" if self.format is Format.JSON else "Line"
        return Invalid(f"{place} {self._number}: {cause}. Nothing was imported.")

    def _messages(self) -> Iterator[ExportLine]:
        start = self._text.read(MAX_ELEMENT_CHARS)
        self.format = self._given or _format_of(start)
        texts = self._elements(start) if self.format is Format.JSON else self._lines(start)
        if self.format is Format.EXPORT:
            return (parse_line(text.strip()) for text in texts)
        return (ExportLine(text.encode()) for text in (texts if self._given else self._unambiguous(texts)))

    def _unambiguous(self, texts: Iterator[str]) -> Iterator[str]:
        """Refuses a guessed format where it could turn a damaged file's pieces into messages."""
        first_is_json = None
        for text in texts:
            if _EXPORTED.match(text) and _is_export(text):
                raise ValueError("is a line of an export, but the file does not begin as one")
            if self.format is Format.LINES:
                is_json = _is_json(text)
                if text.startswith("{") and not is_json:
                    raise ValueError("begins as JSON, but is not a whole JSON object")
                if first_is_json not in (None, is_json):
                    raise ValueError(f"is {'' if is_json else 'not '}JSON, unlike the first line")
                first_is_json = is_json
            yield text

    def _lines(self, start: str) -> Iterator[str]:
        *whole, cut = start.split("\n")
        rest = iter(lambda: self._text.readline(MAX_LINE_BYTES + 1), "")
        for self._number, line in enumerate(chain(whole, [cut + next(rest, "")], rest), 1):
            if len(line) > MAX_LINE_BYTES:
                raise ValueError("is longer than the limit of 64 MB")
            # Files that were joined have a byte order mark at the start of each.
            if (text := line.lstrip("\ufeff")).strip():
                yield text.strip(" \n")

    def _elements(self, text: str) -> Iterator[str]:
        """Yields an array's elements one at a time, so that memory does not grow with the array."""
        decoder, at = json.JSONDecoder(parse_int=float), _after_space(text, 0)
        if text[at : at + 1] != "[":
            raise ValueError("the file does not begin with [")
        for self._number in count(1):
            if len(text) - at < MAX_ELEMENT_CHARS and (more := self._text.read(2 * MAX_ELEMENT_CHARS)):
                text, at = text[at:] + more, 0
            begin = at = _after_space(text, at + 1)
            if text[at : at + 1] == "]":
                break
            try:
                value, end = decoder.raw_decode(text, begin)
            except (json.JSONDecodeError, RecursionError):
                raise ValueError("is not valid JSON, or is longer than the limit of 1 MB") from None
            at = _after_space(text, end)
            if text[at : at + 1] not in (",", "]"):
                raise ValueError("is not followed by a comma or by ]")
            yield value if isinstance(value, str) else _on_one_line(text[begin:end])
            if text[at] == "]":
                break
        if (text[at + 1 :] + self._text.read(MAX_ELEMENT_CHARS)).strip():
            raise ValueError("ends the array, but the file goes on")


def _format_of(start: str) -> Format:
    first, _, rest = start.strip().partition("\n")
    if _EXPORTED.match(first) or _is_export(first):
        return Format.EXPORT
    arrays_on_lines = rest and _is_json(first.rstrip())
    return Format.JSON if _ARRAY.match(first) and not arrays_on_lines else Format.LINES


def _is_json(text: str) -> bool:
    """Whether it is a JSON object or array. One that is too long to parse is judged by its ends."""
    if text[0] + text[-1] not in ("{}", "[]"):
        return False
    with suppress(ValueError, RecursionError):
        return len(text) > MAX_ELEMENT_CHARS or json.loads(text, parse_int=float) is not None
    return False


def _is_export(text: str) -> bool:
    with suppress(ValueError):
        return bool(parse_line(text))
    return False


def _after_space(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at


def _on_one_line(source: str) -> str:
    """Puts JSON on one line without parsing it, since that could change its numbers."""
    return _SPACE_BETWEEN.sub(r"\1", source) if "\n" in source else source
