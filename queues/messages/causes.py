"""A cause: the messages whose errors have the same words, and agree in the particulars that it keeps.

Its id says which particulars those are. So the id alone selects its messages, in any worker and whatever
else the pile holds by then.
"""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache

from queues.messages.content import Content
from queues.messages.fields import field
from queues.messages.particulars import ANY, MOST_PARTICULARS, Parsed, Particular, parse
from queues.messages.render import compact, one_line, printable
from queues.model.keys import digest

NO_ERROR = "(no error)"
NO_VALUE = "(missing)"
ID_PATTERN = rf"^[0-9a-f]{{16}}[0-2]{{1,{MOST_PARTICULARS}}}(:.{{1,200}})?$"
"""A digest, a `Keep` for each particular, and the field that it groups by, if any."""


class Keep(StrEnum):
    """How much of one particular a cause keeps."""

    NOTHING = "0"
    GIST = "1"
    TEXT = "2"


@dataclass(frozen=True)
class Symptom:
    """What one message is grouped by: its error, or the value of a field."""

    parsed: Parsed
    by: str | None = None
    absent: bool = False

    @cached_property
    def shape(self) -> str:
        """The same for all errors that differ only in their particulars."""
        places = [each.place for each in self.parsed.particulars]
        return digest(ascii((self.parsed.words, places, self.by, self.absent)).encode())

    def cause_id(self, keeps: str) -> str:
        keeps = keeps.rstrip(Keep.NOTHING) or Keep.NOTHING
        name = digest(ascii((self.shape, str(keeps), kept(self.parsed, keeps))).encode())
        return name + keeps + (f":{self.by}" if self.by else "")

    def cause_name(self, keeps: str) -> str:
        pairs = zip(self.parsed.words, (*kept(self.parsed, keeps), ""), strict=True)
        return one_line("".join(words + value for words, value in pairs), 300)


def kept(parsed: Parsed, keeps: str) -> list[str]:
    """Returns what a cause keeps of each particular."""
    return list(map(_kept_of, parsed.particulars, keeps.ljust(MOST_PARTICULARS, Keep.NOTHING)))


def _kept_of(particular: Particular, keep: str) -> str:
    if keep == Keep.NOTHING:
        return ANY
    return particular.gist if keep == Keep.GIST else particular.text


def symptom_of(content: Content, by: str | None = None) -> Symptom:
    if by is None:
        return _of_error(content.error)
    value = field(content.decoded.value, by)
    if value is None:
        return Symptom(Parsed((NO_VALUE,), ()), by, absent=True)
    return Symptom(Parsed((str(value) if isinstance(value, str) else compact(value),), ()), by)


@lru_cache(maxsize=2000)
def _of_error(error: str | None) -> Symptom:
    return Symptom(parse(printable(error or NO_ERROR)), absent=not error)


def keeps_of(cause_id: str) -> str:
    return cause_id.partition(":")[0][16:]


def field_of(cause_id: str) -> str | None:
    return cause_id.partition(":")[2] or None
