"""Runs that a framework only counts, in one total of those processed and one of those that failed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from queues.layouts.shared.polled_runs import MALFORMED, PolledSource, whole_number
from queues.model.queue import Queue
from queues.model.run import NO_QUEUE, NO_TYPE, RunBatch, RunCount, RunCoverage, RunFigures, RunGap

TOTALS_ONLY = RunCoverage(types=False, times=False, single_runs=False)


class TotalsGain(NamedTuple):
    processed: int = 0
    failed: int = 0
    was_reset: bool = False

    @property
    def is_empty(self) -> bool:
        return not any(self)


def gain_of(source: PolledSource, batch: RunBatch, name: str, replies: Sequence[Any]) -> TotalsGain:
    """Takes the two totals, and returns what they have gained since a cursor, which it moves."""
    processed, failed = map(whole_number, replies)
    if processed is None or failed is None:
        batch.skip(MALFORMED)
        return TotalsGain(was_reset=True)
    before = source.cursor(name) or (processed, failed)
    source.move(batch, name, (processed, failed))
    if processed < before[0] or failed < before[1]:
        return TotalsGain(was_reset=True)
    return TotalsGain(processed - before[0], failed - before[1])


def count_gain(
    source: PolledSource, batch: RunBatch, name: str, gain: TotalsGain, queue_id: str, now: float
) -> None:
    """Counts a gain whose `processed` includes its failures. The totals are not raised in one step."""
    if gain.is_empty:
        return
    if gain.was_reset or source.absent_since(now) is not None:
        batch.gaps.append(RunGap(queue_id, source.looked_at or 0, now))
        source.move(batch, f"early {name}", None)
        return
    succeeded = gain.processed - gain.failed - (source.cursor(f"early {name}") or 0)
    source.move(batch, f"early {name}", -succeeded if succeeded < 0 else None)
    batch.counts.append(RunCount(queue_id, NO_TYPE, now, RunFigures(max(succeeded, 0), gain.failed)))


def sole_queue_id(queues: Sequence[Queue], listed: Any) -> str:
    """Figures for a whole server are a queue's if it is the only one. `listed` is the framework's count."""
    return queues[0].id if len(queues) == 1 and listed in (0, 1) else NO_QUEUE


def cover(batch: RunBatch, queues: Sequence[Queue], queue_id: str, coverage: RunCoverage) -> None:
    """Gives the coverage to the one queue, or to the server. Then its queues say where their runs are."""
    elsewhere = replace(
        coverage, counts=False, note="Its runs are counted only with all the server's queues."
    )
    batch.coverage = {**batch.coverage, **{queue.id: elsewhere for queue in queues}, queue_id: coverage}
