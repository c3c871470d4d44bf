"""Resque's runs, from its totals for all queues."""

from collections.abc import Sequence
from dataclasses import replace

from queues.layouts.resque.workers import read_processes
from queues.layouts.shared.polled_runs import PolledSource, allowed
from queues.layouts.shared.run_totals import TOTALS_ONLY, count_gain, cover, gain_of, sole_queue_id
from queues.model.keys import key_text
from queues.model.queue import Queue
from queues.model.run import RunBatch, RunGap

COVERAGE = replace(
    TOTALS_ONLY,
    note="Resque keeps only totals for all its queues. They do not tell which failures are retried.",
)


class ResqueSource(PolledSource):
    def fill(self, batch: RunBatch, queues: Sequence[Queue], now: float) -> None:
        for prefix in {queue.prefix for queue in queues}:
            own, name = [queue for queue in queues if queue.prefix == prefix], key_text(prefix)
            asked = [("GET", prefix + b"stat:processed"), ("GET", prefix + b"stat:failed")]
            *totals, listed = allowed(self.client.each([*asked, ("SCARD", prefix + b"queues")]))
            queue_id, gain = sole_queue_id(own, listed), gain_of(self, batch, f"totals {name}", totals)
            cover(batch, own, queue_id, COVERAGE)
            if gain.is_empty:
                continue
            # Ruby counts a failed job as processed too, and node-resque does not.
            kinds = sorted({each.is_ruby for each in read_processes(self.client, prefix)})
            kinds = kinds or self.cursor(f"ruby {name}")
            self.move(batch, f"ruby {name}", kinds)
            if kinds == [False]:
                gain = gain._replace(processed=gain.processed + gain.failed)
            elif kinds != [True] and gain.failed:
                gain = gain._replace(processed=max(gain.processed, gain.failed))
                batch.gaps.append(RunGap(queue_id, now, now))
            count_gain(self, batch, name, gain, queue_id, now)
