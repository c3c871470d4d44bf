"""A shop's Redis with no config: what qdeck misses, makes up and costs. It runs in real time."""

import os
from collections.abc import Iterator

from benchmarks.report import Section
from benchmarks.shop import costs, night, score


def run() -> Iterator[Section]:
    seed = int(os.environ.get("SHOP_SEED", "100"))
    yield from score.sections(night.run(seed), seed)
    yield costs.one_sample()
    yield costs.idle_queues()
