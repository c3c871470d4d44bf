"""Which messages a filter keeps. It sees only masked content, so it cannot find a secret."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from queues.config.values import parse_duration
from queues.messages.causes import cause_id, cause_of
from queues.messages.content import Content
from queues.messages.fields import field, moment
from queues.messages.mask import Mask
from queues.messages.prefilter import Prefilter
from queues.messages.render import compact

_PUNCTUATION = re.compile(r'[][{}",:\\]')


def parse_moment(text: str) -> float:
    with suppress(ValueError):
        return time.time() - parse_duration(text)
    if found := moment(text.strip(), assume_utc=True):
        return found
    raise ValueError('is not a time; write how long ago, as "2h", or a UTC date, as "2026-01-31 14:00"')


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("should not be blank")
    return text


def _a_moment(text: object) -> str:
    parse_moment(str(text))
    return str(text)


_Moment = Annotated[str, BeforeValidator(_a_moment)]


@dataclass(frozen=True)
class Filter:
    match: str | None = None
    """Text to contain, in any case; or `path=value` for a field."""
    cause: str | None = None
    since: float | None = None
    until: float | None = None

    def __bool__(self) -> bool:
        return any(vars(self).values())


class TypedFilter(BaseModel):
    """A filter as it is typed, in a query, an order or a command."""

    match: Annotated[str, Field(max_length=1000), AfterValidator(_not_blank)] | None = Field(
        None, description="Text to contain, in any case; or `path=value`."
    )
    cause: str | None = Field(None, pattern=r"^[0-9a-f]{16}(:.{1,200})?$")
    since: _Moment | None = Field(None, description="Unix time, a date, or how long ago.")
    until: _Moment | None = None

    def fixed(self) -> Filter:
        since, until = (parse_moment(text) if text else None for text in (self.since, self.until))
        return Filter(self.match, self.cause, since, until)


class Matcher:
    def __init__(self, filter: Filter, mask: Mask) -> None:
        self._filter, self._mask = filter, mask
        self._needle = _lower(filter.match or "")
        pair = re.fullmatch(r"\s*([\w.-]+)\s*=\s*(.*?)\s*", filter.match or "", re.DOTALL)
        self._field = (pair[1], _lower(pair[2].strip('"'))) if pair else None
        self._prefilter = Prefilter(self._field[1] if self._field else self._needle)
        self._by = (filter.cause or "").partition(":")[2] or None

    def pick(self, bodies: Sequence[bytes], content_at: Callable[[int], Content]) -> list[int]:
        only_text = not (self._filter.cause or self._filter.since or self._filter.until)
        return [
            at
            for at, certain in self._candidates(bodies)
            if (certain and only_text) or self._keeps(content_at(at), certain)
        ]

    def _candidates(self, bodies: Sequence[bytes]) -> Iterator[tuple[int, bool]]:
        """Those that may hold the text, and whether they certainly do."""
        if not self._needle:
            yield from ((at, True) for at in range(len(bodies)))
            return
        spelled, encoded = self._prefilter.sort_out(bodies)
        needle = self._needle.encode(errors="surrogatepass")
        for at in sorted(spelled | encoded):
            if at in encoded or self._field:
                yield at, False
            else:
                lowered = bodies[at].lower()
                yield at, needle in lowered and not self._mask.may_hide(lowered)

    def _keeps(self, content: Content, has_text: bool) -> bool:
        filter = self._filter
        if filter.since or filter.until:
            at = content.time
            if at is None or not (filter.since or at) <= at <= (filter.until or at):
                return False
        if filter.cause and cause_id(cause_of(content, self._by), self._by) != filter.cause:
            return False
        return has_text or self._contains(content)

    def _contains(self, content: Content) -> bool:
        decoded, needle = content.decoded, self._needle
        if decoded.structured:
            if self._field and (value := field(decoded.value, self._field[0])) is not None:
                return _lower(value if isinstance(value, str) else compact(value)) == self._field[1]
            if any(needle in _lower(text) for text in _texts(decoded.value)):
                return True
            # Text copied from a preview may span several fields.
            if _PUNCTUATION.search(needle) and needle in _lower(compact(decoded.value)):
                return True
        text = decoded.data.decode(errors="replace") if decoded.text is None else decoded.text
        return needle in _lower(text)


def _lower(text: str) -> str:
    """A capital sigma lowers by its place in the word, which differs between a word and a part of it."""
    return text.lower().replace("\u03c2", "\u03c3")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _texts(child)
    else:
        yield value if isinstance(value, str) else compact(value)
