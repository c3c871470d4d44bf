"""The history of runs: its exactness, its alerts, its cost and its size."""

from collections.abc import Iterator

from benchmarks.jobs import celery_cost, detection, exactness, storage
from benchmarks.report import Section


def run() -> Iterator[Section]:
    for part in (exactness, detection, celery_cost, storage):
        yield from part.run()
