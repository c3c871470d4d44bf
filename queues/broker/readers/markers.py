"""Finding a span of a list again, after producers, consumers and others have changed the list.

Positions count from the tail, where producers push, so that consumers never change them. Producers do,
by the same amount for every element, and the span's marker tells that amount.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from math import inf
from typing import Any

from queues.broker.client import Client
from queues.broker.readers.spans import ListSpan, WriteCount, fitting
from queues.broker.readers.writes import count_writes
from queues.broker.turns import TurnHolder, rotating, turn_key
from queues.errors import Conflict, Problem
from queues.model.change import Command
from queues.model.keys import digest
from queues.model.queue import Bin, End

MARKER_LENGTH = 8
DIGEST = 16
LARGE = 16_000
"""Bytes above which an element is not read again and again only to mark a place."""


class ListView:
    """Reads ranges of a list together with its length."""

    def __init__(self, client: Client, bin: Bin) -> None:
        self._client, self._bin = client, bin
        self.turn = ""
        """The holder of a stalled rotation, as of the last read."""

    def read(self, turn: str | None, *ranges: tuple[int, int]) -> tuple[int, list[list[bytes]]]:
        """The length, and the elements of each (position, count), newest first.

        `turn` is the stalled rotation that the caller has been reading in, or None for a new reader.
        """
        key, from_left = self._bin.key, self._bin.head is not End.RIGHT
        commands: list[Command] = [("LLEN", key)]
        for start, count in ranges:
            ends = (-(start + count), -(start + 1)) if from_left else (start, start + count - 1)
            commands.append(("LRANGE", key, *ends))
        if self._bin.may_rotate:
            commands.append(("GET", turn_key(self._bin)))
        # Redis runs the commands of one small pipeline back to back, so these agree.
        replies = self._client.each(commands)
        holder = replies.pop() if self._bin.may_rotate else None
        for reply in replies:
            if isinstance(reply, Problem):
                raise reply
        self._check_turn(turn, holder if isinstance(holder, bytes) else b"")
        return replies[0], [values[::-1] if from_left else values for values in replies[1:]]

    def writes(self) -> WriteCount | None:
        return count_writes(self._client, self._bin.key)

    def windows(self, span: ListSpan, start: int, stop: float = inf) -> Iterator[tuple[int, int, str]]:
        """Each position from `start` toward the head, the list's length, and the marker that stands there."""
        step, width = fitting(span.size), fitting(span.size, MARKER_LENGTH)
        while start < stop:
            step = int(min(step, stop - start))
            length, (values,) = self.read(span.turn, (start, step + width - 1))
            names = digests(values)
            for at in range(min(step, len(values))):
                yield start + at, length, names[at * DIGEST : (at + width) * DIGEST]
            if len(values) < step:
                return
            start += step

    def _check_turn(self, expected: str | None, holder: bytes) -> None:
        """A stalled rotation leaves every message in the list, so it can be read while it stays stalled."""
        self.turn = holder.decode()
        at_rest = not holder or TurnHolder.parse(holder).is_stalled(self._client.clock.now())
        if expected == self.turn or (expected is None and at_rest):
            return
        if expected:
            raise Conflict("The order of these dead letters changed while they were read. Start again.")
        raise rotating()


def digests(values: Iterable[bytes]) -> str:
    return "".join(map(digest, values))


def split(names: str) -> list[str]:
    return [names[at : at + DIGEST] for at in range(0, len(names), DIGEST)]


def marker_fields(newest_first: Sequence[bytes]) -> dict[str, Any]:
    """The `marker` and `inset` of a span that ends with these elements."""
    values = newest_first[:MARKER_LENGTH]
    inset = next((at for at, value in enumerate(values) if len(value) <= LARGE), 0)
    small = len(list(takewhile(lambda value: len(value) <= LARGE, values[inset:])))
    return {"marker": digests(values[: inset + max(small, 1)]), "inset": inset}


def spare_marker_fields(marks: Iterable[tuple[int, str]]) -> dict[str, Any]:
    """The `spare_markers` and `offsets` for some (offset, digest). A body that repeats marks no place."""
    distinct = sorted(set(marks))
    times = Counter(name for _, name in distinct)
    unique = [(offset, name) for offset, name in distinct if times[name] == 1]
    return {
        "spare_markers": "".join(name for _, name in unique),
        "offsets": tuple(offset for offset, _ in unique),
    }


def spare_markers_of(span: ListSpan) -> list[tuple[int, str]]:
    return [*enumerate(split(span.marker)), *zip(span.offsets, split(span.spare_markers), strict=False)]


def marker_fits(span: ListSpan, names: str, start: int = 0) -> bool:
    """Tells whether the digests match the marker from `start` on, as far as both go and it is unread."""
    expected = span.marker[start * DIGEST : span.count * DIGEST]
    width = min(len(expected), len(names))
    return width > 0 and names[:width] == expected[:width]


def settle(view: ListView, span: ListSpan) -> tuple[ListSpan | None, bool]:
    """The span as it stands now, or None if it has gone; and whether its end had to be guessed."""
    width = len(span.marker) // DIGEST
    grown = view.read(span.turn)[0] - span.length
    # The likeliest readings need no consumer: all growth is arrivals, or all shrinking lies behind the span.
    guesses = [span.arrivals + max(0, grown), max(0, span.arrivals + grown)]
    # A marker whose bodies repeat may fit by chance. One with a `reach` must fit in only one place.
    doubtful = span.reach and len(set(split(span.marker))) < width
    for guess in dict.fromkeys(guesses[:1] if doubtful else guesses):
        length, (window,) = view.read(span.turn, (guess, width))
        if marker_fits(span, digests(window)):
            return _moved(span, guess, length), False
    if doubtful:
        windows = view.windows(span, span.arrivals, span.arrivals + span.reach)
        fits = list(islice((each for each in windows if each[2] == span.marker), 2))
        return (_moved(span, *fits[0][:2]), False) if len(fits) == 1 else (None, True)
    # A body that also stood among the elements that have been dealt with repeats, and so marks no place.
    unique = spare_marker_fields(spare_markers_of(span))
    pairs = zip(split(unique["spare_markers"]), unique["offsets"], strict=True)
    offsets = {name: offset for name, offset in pairs if offset < span.count}
    reach, found = span.reach or inf, []
    for start, stop in (
        (span.arrivals, span.arrivals + reach),
        (int(max(0, span.arrivals - reach)), span.arrivals),
    ):
        for at, length, names in view.windows(span, start, stop):
            if marker_fits(span, names):
                return _moved(span, at, length), False
            if (offset := offsets.get(names[:DIGEST])) is not None:
                found.append((offset, -at, length, names))
    if not found:
        return None, True
    # The span now ends at the newest mark that is left. Of equal copies, the one that takes in least.
    offset, back, length, names = min(found)
    later = spare_marker_fields((each - offset, name) for name, each in offsets.items() if each > offset)
    shorter = replace(span, count=span.count - offset, marker=names, inset=0, **later)
    return _moved(shorter, -back, length), offset > MARKER_LENGTH


def _moved(span: ListSpan, arrivals: int, length: int) -> ListSpan:
    return replace(span, count=min(span.count, length - arrivals), arrivals=arrivals, length=length)
