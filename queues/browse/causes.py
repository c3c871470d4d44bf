"""Groups messages by cause. A detail of an error is ignored only once it is seen to vary."""

from collections.abc import Callable
from dataclasses import dataclass, field

from queues.messages.causes import Keep, Symptom, kept
from queues.messages.variables import MOST_VARIABLES, Parsed

MOST_CAUSES = 500
MOST_VALUES = 8
"""A detail of an error that takes more values than these is ignored ("folded") in grouping."""
MOST_CODES = 100
"""The same for values that may be status or error codes."""


@dataclass
class Cause:
    id: str
    summary: str
    count: int
    example: str
    ref: str
    first: float | None = None
    last: float | None = None
    varies: bool = False
    """Its errors are not all equal, so it can be opened to its variants."""


@dataclass
class Member:
    """A cause, with the error of its first message, by which it is named again after a fold."""

    cause: Cause
    parsed: Parsed

    def take(self, count: int, first: float | None, last: float | None, varies: bool) -> None:
        cause = self.cause
        cause.count += count
        cause.varies |= varies
        if first and last:
            cause.first, cause.last = min(cause.first or first, first), max(cause.last or last, last)


@dataclass
class Shape:
    """The causes whose errors have the same words."""

    values: list[dict[str, bool] | None]
    """For each detail, the values seen and whether each may be a code. None once it is folded."""
    members: dict[str, Member] = field(default_factory=dict)

    def learn(self, parsed: Parsed) -> bool:
        """Notes an error's details, and tells whether one has now been folded."""
        folded = False
        for at, (seen, variable) in enumerate(zip(self.values, parsed.variables, strict=True)):
            if seen is not None and variable.gist not in seen:
                seen[variable.gist] = variable.code
                if len(seen) > MOST_CODES or len(seen) - sum(seen.values()) > MOST_VALUES:
                    self.values[at], folded = None, True
        return folded

    @property
    def keeps(self) -> str:
        return "".join(Keep.NOTHING if seen is None else Keep.GIST for seen in self.values)


@dataclass
class CauseGroups:
    opened: str | None = None
    """For the variants of a cause: what that cause keeps."""
    by_place: bool = False
    """Variants are told apart by their hosts and addresses alone."""
    shapes: dict[str, Shape] = field(default_factory=dict)
    size: int = 0
    others: int = 0
    """Messages whose causes came after the first 500."""

    @property
    def largest_first(self) -> list[Cause]:
        causes = (member.cause for shape in self.shapes.values() for member in shape.members.values())
        return sorted(causes, key=lambda cause: -cause.count)

    def add(self, symptom: Symptom, time: float | None, example: Callable[[], tuple[str, str]]) -> None:
        """`example` gives the message's text and ref.

        Once a message has been left out, nothing is folded or added: that cause's count would lack it.
        """
        shape = self.shapes.get(symptom.shape) or Shape([{} for _ in symptom.parsed.variables])
        if self.opened is None and not self.others and shape.learn(symptom.parsed):
            self._merge(shape)
        keeps = shape.keeps if self.opened is None else self._variant_keeps(self.opened, symptom.parsed)
        key = _key(symptom.parsed, keeps)
        if key not in shape.members:
            if self.others or self.size >= MOST_CAUSES:
                self.others += 1
                return
            cause = Cause(symptom.cause_id(keeps), symptom.cause_name(keeps), 0, *example())
            # The value of a field may be long, and has no details to fold.
            parsed = symptom.parsed if symptom.parsed.variables else Parsed((), ())
            shape.members[key], self.shapes[symptom.shape] = Member(cause, parsed), shape
            self.size += 1
        member = shape.members[key]
        member.take(1, time, time, member.parsed.variables != symptom.parsed.variables)

    def _merge(self, shape: Shape) -> None:
        keeps, merged = shape.keeps, dict[str, Member]()
        for member in shape.members.values():
            cause, symptom = member.cause, Symptom(member.parsed)
            cause.id, cause.summary = symptom.cause_id(keeps), symptom.cause_name(keeps)
            first = merged.setdefault(_key(member.parsed, keeps), member)
            if first is not member:
                first.take(cause.count, cause.first, cause.last, varies=True)
        self.size -= len(shape.members) - len(merged)
        shape.members = merged

    def _variant_keeps(self, opened: str, parsed: Parsed) -> str:
        pairs = zip(parsed.variables, opened.ljust(MOST_VARIABLES, Keep.NOTHING), strict=False)
        return "".join(Keep.TEXT if each.place or not self.by_place else keep for each, keep in pairs)


def _key(parsed: Parsed, keeps: str) -> str:
    return ascii(kept(parsed, keeps))
