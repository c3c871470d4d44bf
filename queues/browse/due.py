"""When a queue's delayed jobs fall due. They are counted by ranges of scores, and none is read."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from queues.broker.client import Client
from queues.errors import Conflict
from queues.layouts import layout_of
from queues.model.change import Command
from queues.model.queue import Bin, Queue, State

DueRange = Literal["1h", "24h", "7d", "30d"]
DUE_RANGES: dict[DueRange, tuple[int, int]] = {
    "1h": (3600, 60),
    "24h": (86400, 1800),
    "7d": (7 * 86400, 3 * 3600),
    "30d": (30 * 86400, 86400 // 2),
}
"""The seconds of each range, and of its steps."""


class DueStep(NamedTuple):
    at: float
    jobs: int


@dataclass(frozen=True)
class DueChart:
    range: DueRange
    step: int
    steps: list[DueStep]
    """They begin on whole steps of the clock, except that the first begins now."""
    overdue: int
    later: int
    shared: bool
    """Other queues keep their delayed jobs in the same keys, and those are counted too."""

    @property
    def peak(self) -> DueStep:
        return max(self.steps, key=lambda each: each.jobs)


def timed_bins(queue: Queue) -> dict[Bin, float]:
    """Returns the keys of delayed jobs whose scores are due times, each with the scores in a second."""
    scales = {bin: layout_of(queue).scores_a_second(bin) for bin in queue.bins.get(State.DELAYED, ())}
    return {bin: scale for bin, scale in scales.items() if scale}


def due_chart(client: Client, queue: Queue, others: list[Queue], range: DueRange | None) -> DueChart:
    """With no range it takes a day, or an hour if nothing is due after that."""
    if not (bins := timed_bins(queue)):
        raise Conflict(f"Redis does not keep the delayed jobs of {queue.name!r} by their due times.")
    now = client.clock.now()
    if range is None:
        range = "24h" if _counts(client, bins, [now + DUE_RANGES["1h"][0]])[-1] else "1h"
    seconds, step = DUE_RANGES[range]
    first = now // step * step
    edges = [now, *(first + step * at for at in _steps(seconds // step))]
    overdue, *counts, later = _counts(client, bins, edges)
    keys = {bin.key for bin in bins}
    shared = any(
        bin.key in keys for each in others if each.id != queue.id for bin in each.bins.get(State.DELAYED, ())
    )
    return DueChart(range, step, list(map(DueStep, edges, counts)), overdue, later, shared)


def _steps(count: int) -> range:
    """The first step is only a part of one, so there is one more to fill the range."""
    return range(1, count + 2)


def _counts(client: Client, bins: dict[Bin, float], edges: list[float]) -> list[int]:
    """Counts the jobs before the first of some times, between each two, and from the last on."""
    commands: list[Command] = []
    for bin, scale in bins.items():
        scores = ["-inf", *(repr(edge * scale) for edge in edges), "+inf"]
        commands += [("ZCOUNT", bin.key, low, f"({high}") for low, high in pairwise(scores)]
    replies, each_bin = client.all(commands), len(edges) + 1
    return [sum(replies[at::each_bin]) for at in range(each_bin)]
