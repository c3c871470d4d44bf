"""asynq's runs, from the totals that it keeps for each queue since 0.20."""

from collections.abc import Sequence
from dataclasses import replace

from queues.layouts.shared.polled_runs import PolledSource, allowed
from queues.layouts.shared.run_totals import TOTALS_ONLY, count_gain, gain_of
from queues.model.queue import Queue
from queues.model.run import RunBatch, RunCoverage

COVERAGE = replace(
    TOTALS_ONLY, note="asynq keeps only totals for each queue. An attempt that is retried counts as failed."
)
_NO_TOTALS = RunCoverage(counts=False, note="asynq has counted no run of it. It keeps totals from 0.20 on.")


class AsynqSource(PolledSource):
    def fill(self, batch: RunBatch, queues: Sequence[Queue], now: float) -> None:
        keys = [b"%b{%b}:%b" % (q.prefix, q.stem, word) for q in queues for word in (b"processed", b"failed")]
        replies = allowed(self.client.each([("GET", key) for key in keys]))
        coverage = batch.coverage = {}
        for at, queue in enumerate(queues):
            totals = replies[2 * at : 2 * at + 2]
            coverage[queue.id] = _NO_TOTALS if totals[0] is None else COVERAGE
            count_gain(self, batch, queue.id, gain_of(self, batch, queue.id, totals), queue.id, now)
