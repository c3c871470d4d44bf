"""The resident memory of a dashboard's workers."""

from collections.abc import Callable

import psutil

from benchmarks.rig import repeating
from tests.support.processes import Dashboard

INTERVAL = 0.01


def peak_megabytes(dashboard: Dashboard, work: Callable[[], object]) -> float:
    """The most that any one worker holds while `work` runs."""
    workers = psutil.Process(dashboard.process.pid).children()
    queue_stats: list[int] = []
    with repeating(lambda: queue_stats.extend(worker.memory_info().rss for worker in workers), INTERVAL):
        work()
    return max(queue_stats) / 1e6
