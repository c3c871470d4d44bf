"""Counting a queue's bins, as part of a sample."""

from collections.abc import Generator, Iterable
from itertools import islice
from typing import Any, NamedTuple

from queues.broker.readers.bins import length_command
from queues.errors import Problem
from queues.model.change import Command
from queues.model.queue import Bin, Kind, Queue, State


class Counted(NamedTuple):
    counts: dict[State, int]
    lengths: dict[State, list[int]]
    """Of each bin, for the states that have a count."""
    error: str | None
    more: list[Any]
    """The replies to the further commands. One that Redis refused is None."""

    def next_line(self, queue: Queue) -> Bin:
        """The first bin that has a waiting message, of which there must be one."""
        lines = zip(queue.bins[State.WAITING], self.lengths[State.WAITING], strict=True)
        return next(bin for bin, length in lines if length)


def count_bins(queue: Queue, more: Iterable[Command] = ()) -> Generator[list[Command], list[Any], Counted]:
    """One round of a sample. A state whose bins are shared, or are views, is the layout's own to count."""
    own = [
        (state, bins)
        for state, bins in queue.bins.items()
        if not bins[0].shared and bins[0].kind is not Kind.VIEW
    ]
    replies = iter((yield [*[length_command(bin) for _, bins in own for bin in bins], *more]))
    counts, lengths, error = {}, {}, None
    for state, bins in own:
        answers = list(islice(replies, len(bins)))
        if problems := [each for each in answers if isinstance(each, Problem)]:
            error = str(problems[0])
        else:
            counts[state], lengths[state] = sum(answers), answers
    return Counted(counts, lengths, error, [None if isinstance(each, Problem) else each for each in replies])
