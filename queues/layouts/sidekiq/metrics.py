"""The figures that Sidekiq keeps from version 7 on: a hash for each minute, and a histogram for each class.

A hash has CLASS|p for the runs, CLASS|f for those that raised, and CLASS|ms for the time of the others.
"""

import struct
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise, zip_longest
from math import sqrt
from typing import NamedTuple

from queues.broker.client import Client
from queues.broker.replies import pairs
from queues.layouts.shared.polled_runs import MALFORMED, TOO_LARGE, WRONG_TYPE, allowed, whole_number
from queues.model.histogram import Histogram
from queues.model.keys import key_bytes, key_text
from queues.model.run import RunBatch, RunFigures

KEPT_FOR = 8 * 3600
MOST_FIELDS = 15_000
LONGEST_CLASS = 400
_ENDS = (
    *(20, 30, 45, 65, 100, 150, 225, 335, 500, 750, 1100, 1700, 2500, 3800, 5750, 8500, 13_000),
    *(20_000, 30_000, 45_000, 65_000, 100_000, 150_000, 225_000, 335_000, 10**10),
)
"""Milliseconds at which each bucket of a histogram ends."""
_STARTS = (0, *_ENDS[:-1])
_MIDDLES = (10, *(sqrt(start * end) for start, end in pairwise(_ENDS[:-1])), 410_000)
_PLACES = {b"p": 0, b"f": 1, b"ms": 2}

ClassTotals = dict[str, list[int]]
"""By class: its runs, its failures, its milliseconds, and then its histogram's counts."""


class MinuteKeys(NamedTuple):
    minute: int
    hash: bytes
    before_class: bytes
    after_class: bytes
    """A histogram's key has the class between these two."""


def keys_of(prefix: bytes, minute: int) -> tuple[MinuteKeys, MinuteKeys]:
    """Returns the names in Sidekiq 7, and in 8."""
    t = datetime.fromtimestamp(minute, UTC)
    seven = (f"j|{t:%Y%m%d}|{t.hour}:{t.minute}", "", f"-{t:%d-%H}:{t.minute}")
    eight = (f"j|{t:%y%m%d}|{t.hour}:{t:%M}", "h|", f"-{t.day}-{t.hour}:{t.minute}")
    first, second = (
        MinuteKeys(minute, prefix + hash.encode(), prefix + before.encode(), after.encode())
        for hash, before, after in (seven, eight)
    )
    return first, second


def read_minute(client: Client, keys: MinuteKeys, before: ClassTotals, batch: RunBatch) -> ClassTotals:
    """Reads a minute's hash, and the histograms of the classes that have run since `before`."""
    totals: ClassTotals = {}
    for field, value in _fields(client, keys.hash, batch).items():
        name, _, metric = field.rpartition(b"|")
        if (number := whole_number(value)) is None or len(name) > LONGEST_CLASS:
            batch.skip(MALFORMED)
        elif metric in _PLACES:
            totals.setdefault(key_text(name), [0, 0, 0])[_PLACES[metric]] = number
    grown = {name: each for name, each in totals.items() if each != before.get(name, [])[:3]}
    names = (keys.before_class + key_bytes(name) + keys.after_class for name in grown)
    packed = allowed(client.each([("GETRANGE", key, 0, 2 * len(_ENDS) - 1) for key in names]))
    for each, counts in zip(grown.values(), packed, strict=True):
        if isinstance(counts, bytes):
            each += struct.unpack_from(f">{len(counts) // 2}H", counts)
    return before | grown


def _fields(client: Client, key: bytes, batch: RunBatch) -> dict[bytes, bytes]:
    fields: dict[bytes, bytes] = {}
    cursor = b"0"
    while len(fields) < MOST_FIELDS:
        (reply,) = allowed(client.each([("HSCAN", key, cursor, "COUNT", 1000)]))
        if not isinstance(reply, list):
            batch.skip(WRONG_TYPE)
            return fields
        cursor = reply[0]
        fields |= pairs(reply[1])
        if cursor == b"0":
            return fields
    batch.skip(TOO_LARGE)
    return fields


def gained(before: Sequence[int], after: Sequence[int]) -> RunFigures:
    runs, failed, milliseconds, *counts = (max(0, b - a) for a, b in zip_longest(before, after, fillvalue=0))
    return RunFigures(max(0, runs - failed), failed, run_time=_run_times(counts, milliseconds))


def _run_times(counts: Sequence[int], milliseconds: int) -> Histogram:
    """Sidekiq's buckets are wide, so the times are placed within them to agree with their exact sum."""
    histogram, guessed = Histogram(), sum(count * at for count, at in zip(counts, _MIDDLES, strict=False))
    for count, start, middle, end in zip(counts, _STARTS, _MIDDLES, _ENDS, strict=False):
        if count:
            histogram.add(min(max(middle * milliseconds / guessed, start), end) / 1000, count)
    return histogram
