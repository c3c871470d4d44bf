"""Sidekiq's runs: from version 7 on its figures by class, and before that its totals."""

import re
from collections.abc import Sequence
from dataclasses import replace

from queues.layouts.runs import RunContext
from queues.layouts.shared.documents import fields_of, parsed
from queues.layouts.shared.framework import members
from queues.layouts.shared.polled_runs import PolledSource, allowed
from queues.layouts.shared.run_totals import (
    TOTALS_ONLY,
    TotalsGain,
    count_gain,
    cover,
    gain_of,
    sole_queue_id,
)
from queues.layouts.sidekiq.metrics import KEPT_FOR, MOST_FIELDS, gained, keys_of, read_minute
from queues.model.keys import key_text
from queues.model.queue import Queue
from queues.model.run import RunBatch, RunCount, RunCoverage, RunGap

OPEN_MINUTES = 3
"""A worker names a minute by its own clock, so one may still grow for this long."""
MINUTES_AT_ONCE, HASHES_AT_ONCE = 250, 20
FLUSH_TAKES = 10
"""Seconds. A worker adds to the totals and then to the hashes, so these are read for so long after a gain."""

_FAILED = "An attempt that is retried counts as failed."
BY_CLASS = RunCoverage(
    single_runs=False,
    note=f"These are Sidekiq's own figures. {_FAILED} Run times are of successes only, and their percentiles "
    "may be out by half. It records no waits.",
)
TOTALS = replace(TOTALS_ONLY, note=f"Sidekiq keeps figures by class only from version 7 on. {_FAILED}")


class SidekiqSource(PolledSource):
    def __init__(self, context: RunContext) -> None:
        super().__init__(context)
        self._flushed_by: dict[bytes, float] = {}

    def forget(self) -> None:
        self._flushed_by.clear()

    def fill(self, batch: RunBatch, queues: Sequence[Queue], now: float) -> None:
        for prefix in {queue.prefix for queue in queues}:
            self._fill_prefix(batch, [queue for queue in queues if queue.prefix == prefix], now)

    def _fill_prefix(self, batch: RunBatch, queues: list[Queue], now: float) -> None:
        prefix, name = queues[0].prefix, key_text(queues[0].prefix)
        asked = [("GET", prefix + b"stat:processed"), ("GET", prefix + b"stat:failed")]
        *totals, listed = allowed(self.client.each([*asked, ("SCARD", prefix + b"queues")]))
        queue_id, gain = sole_queue_id(queues, listed), gain_of(self, batch, f"totals {name}", totals)
        by_class: bool | None = self.cursor(f"by class {name}")
        if not gain.is_empty or by_class is None:
            kinds = self._keeping_figures(prefix)
            by_class = any(kinds) if kinds else by_class
            if len(kinds) > 1:
                batch.gaps.append(RunGap(queue_id, self.looked_at or now, now))
        # Until a worker is seen, only the hashes can tell. No worker has run where there is no total.
        if by_class is not False and totals[0] is not None and self._may_have_grown(prefix, gain):
            by_class = self._read_minutes(batch, prefix, queue_id, now) or by_class
            if batch.more:
                self._flushed_by.pop(prefix, None)
            elif not by_class:
                by_class = False
        if not by_class:
            count_gain(self, batch, name, gain, queue_id, now)
        self.move(batch, f"by class {name}", by_class)
        cover(batch, queues, queue_id, BY_CLASS if by_class else TOTALS)

    def _may_have_grown(self, prefix: bytes, gain: TotalsGain) -> bool:
        """The hashes are read at the start, after a gain, and until a reading has followed its flush."""
        ticks = self.client.clock.monotonic()
        if not gain.is_empty or prefix not in self._flushed_by:
            self._flushed_by[prefix] = ticks + FLUSH_TAKES
        flushed_by = self._flushed_by[prefix]
        if ticks >= flushed_by:
            self._flushed_by[prefix] = 0
        return bool(flushed_by)

    def _keeping_figures(self, prefix: bytes) -> set[bool]:
        """Tells of each live worker whether it keeps figures by class. Older ones name no version."""
        identities = members(self.client, prefix + b"processes")
        replies = self.client.each([("HGET", prefix + identity, "info") for identity in identities])
        infos = (fields_of(parsed(each)) for each in replies if isinstance(each, bytes))
        return {bool(re.match(r"[7-9]\.|\d\d", str(info.get("version")))) for info in infos}

    def _read_minutes(self, batch: RunBatch, prefix: bytes, queue_id: str, now: float) -> bool:
        """Counts what the hashes of the open minutes have gained, and tells whether there are any."""
        name, present = key_text(prefix), int(now) // 60 * 60
        first, oldest = self.cursor(f"first {name}") or 0, present - KEPT_FOR + 60
        if 0 < first < oldest and (absent_since := self.absent_since(now)) and absent_since < oldest:
            batch.gaps.append(RunGap(queue_id, absent_since, oldest))
        minutes = range(max(first, oldest), present + 120, 60)[:MINUTES_AT_ONCE]
        named = [keys for minute in minutes for keys in keys_of(prefix, minute)]
        sizes = allowed(self.client.each([("HLEN", keys.hash) for keys in named]))
        found = [keys for keys, size in zip(named, sizes, strict=True) if size]
        following = found[HASHES_AT_ONCE].minute if len(found) > HASHES_AT_ONCE else minutes.stop
        following = max(first, min(following, present - OPEN_MINUTES * 60))
        start, open_names = f"minute {name} ", set()
        for keys in found[:HASHES_AT_ONCE]:
            cursor = start + key_text(keys.hash)
            before = self.cursor(cursor) or {}
            after = read_minute(self.client, keys, before, batch)
            for job, totals in after.items():
                if totals != before.get(job):
                    figures = gained(before.get(job, ()), totals)
                    batch.counts.append(RunCount(queue_id, job, keys.minute, figures))
            if 3 * len(after) >= MOST_FIELDS:
                batch.gaps.append(RunGap(queue_id, keys.minute, keys.minute + 60))
            if keys.minute >= following:
                open_names.add(cursor)
                self.move(batch, cursor, after)
        unread = {start + key_text(keys.hash) for keys in found[HASHES_AT_ONCE:]}
        for cursor in set(self.cursor_names(start)) - open_names - unread:
            self.move(batch, cursor, None)
        self.move(batch, f"first {name}", following)
        batch.more |= following < present - OPEN_MINUTES * 60
        return bool(found)
