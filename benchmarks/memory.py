"""The resident memory of a dashboard's workers."""

import threading
from collections.abc import Callable

import psutil

from tests.support.processes import Dashboard

INTERVAL = 0.01


def peak_megabytes(dashboard: Dashboard, work: Callable[[], object]) -> float:
    """The most that any one worker holds while `work` runs."""
    workers = psutil.Process(dashboard.process.pid).children()
    readings: list[int] = []
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(INTERVAL):
            readings.extend(worker.memory_info().rss for worker in workers)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        finished.set()
        watcher.join()
    return max(readings) / 1e6
