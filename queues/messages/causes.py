"""A cause: the messages whose errors have the same words, and agree in the variables that it keeps.

Its id says which variables those are. So the id alone selects its messages, in any worker and whatever
else the queue holds by then.
"""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache

from queues.messages.content import Content
from queues.messages.fields import field
from queues.messages.render import compact, one_line, printable
from queues.messages.variables import ANY, MOST_VARIABLES, Parsed, Variable, parse
from queues.model.keys import digest

NO_ERROR = "(no error)"
NO_VALUE = "(missing)"
ID_PATTERN = rf"^[0-9a-f]{{16}}[0-2]{{1,{MOST_VARIABLES}}}(:.{{1,200}})?$"
"""A digest, a `Keep` for each variable, and the field that it groups by, if any."""


class Keep(StrEnum):
    """How much of one variable a cause keeps."""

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
        """The same for all errors that differ only in their variables."""
        places = [each.place for each in self.parsed.variables]
        return digest(ascii((self.parsed.words, places, self.by, self.absent)).encode())

    def cause_id(self, keeps: str) -> str:
        keeps = keeps.rstrip(Keep.NOTHING) or Keep.NOTHING
        name = digest(ascii((self.shape, str(keeps), kept(self.parsed, keeps))).encode())
        return name + keeps + (f":{self.by}" if self.by else "")

    def cause_name(self, keeps: str) -> str:
        pairs = zip(self.parsed.words, (*kept(self.parsed, keeps), ""), strict=True)
        return one_line("".join(words + value for words, value in pairs), 300)


def kept(parsed: Parsed, keeps: str) -> list[str]:
    """Returns what a cause keeps of each variable."""
    return list(map(_kept_of, parsed.variables, keeps.ljust(MOST_VARIABLES, Keep.NOTHING)))


def _kept_of(variable: Variable, keep: str) -> str:
    if keep == Keep.NOTHING:
        return ANY
    return variable.gist if keep == Keep.GIST else variable.text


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
