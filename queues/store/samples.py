"""The latest sample of each server, and the stats of single queues that were read after an action."""

import zlib
from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sql

from queues import codec
from queues.model.sample import QueueStats, Sample
from queues.store.database import Database
from queues.store.tables import samples

WHOLE = ""
"""In place of a queue's id: the row that holds the sample of all queues."""
_DELETE_OLDER = samples.delete().where(
    samples.c.server_id == sql.bindparam("server"), samples.c.at < sql.bindparam("time")
)


class _EncodedStats(NamedTuple):
    revision: int | None
    json: bytes


class SampleRecords:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache: dict[str, tuple[object, Sample]] = {}
        self._written: dict[str, dict[str, _EncodedStats]] = {}
        insert = database.insert(samples)
        self._upsert = insert.on_conflict_do_update(
            index_elements=samples.primary_key, set_={name: insert.excluded[name] for name in ("at", "body")}
        )

    def save(self, server_id: str, sample: Sample, queue_id: str = WHOLE) -> None:
        lines = self._lines(server_id, sample) if queue_id == WHOLE else [codec.dump(sample).encode()]
        body = zlib.compress(b"\n".join(lines), 1)
        with self._database.transaction() as connection:
            if queue_id == WHOLE and not sample.error:
                connection.execute(_DELETE_OLDER, {"server": server_id, "time": sample.at})
            row = {"server_id": server_id, "queue_id": queue_id, "at": sample.at, "body": body}
            connection.execute(self._upsert, row)
        if queue_id == WHOLE:
            self._cache[server_id] = ([(WHOLE, sample.at)], sample)

    def whole(self, server_id: str) -> Sample | None:
        """Returns the sampler's own last sample, without the fresher stats of single queues."""
        rows = self._database.rows(
            samples.select().where(samples.c.server_id == server_id, samples.c.queue_id == WHOLE)
        )
        return _parse(rows[0].body) if rows else None

    def latest(self, server_id: str) -> Sample | None:
        """Returns the sample with any fresher stats of single queues. It is parsed once for each change."""
        mine = samples.c.server_id == server_id
        version = self._database.rows(
            sql.select(samples.c.queue_id, samples.c.at).where(mine).order_by(samples.c.queue_id)
        )
        cached = self._cache.get(server_id)
        if cached and cached[0] == version:
            return cached[1]
        rows = self._database.rows(samples.select().where(mine))
        parts = {row.queue_id: _parse(row.body) for row in rows}
        sample = parts.pop(WHOLE, None)
        if sample is None:
            return None
        fresher = {
            each.id: _with_trend(each, sample.by_id[each.id], part.at)
            for part in parts.values()
            for each in part.queue_stats
            if each.id in sample.by_id
        }
        if fresher:
            sample = replace(sample, queue_stats=tuple((sample.by_id | fresher).values()))
        self._cache[server_id] = (version, sample)
        return sample

    def _lines(self, server_id: str, sample: Sample) -> list[bytes]:
        """Gives each queue a line of JSON, and reuses the line of one that was not sampled again."""
        before, written, revisions = self._written.get(server_id, {}), {}, sample.revisions
        for stats in sample.queue_stats:
            line, revision = before.get(stats.id), revisions.get(stats.id)
            if not (line and revision and line.revision == revision):
                line = _EncodedStats(revision, codec.dump(stats).encode())
            written[stats.id] = line
        self._written[server_id] = written
        header = codec.dump(replace(sample, queue_stats=(), revisions={})).encode()
        return [header, *(line.json for line in written.values())]


def _parse(body: bytes) -> Sample:
    first, *lines = zlib.decompress(body).split(b"\n")
    sample = codec.load(Sample, first)
    return replace(
        sample,
        queue_stats=sample.queue_stats + codec.load(tuple[QueueStats, ...], b"[%b]" % b",".join(lines)),
    )


def _with_trend(stats: QueueStats, sampled: QueueStats, at: float) -> QueueStats:
    """Gives stats that were read after an action the sampler's trend, less the old head's age and stall."""
    stats, trend = replace(stats, holdings=sampled.holdings), sampled.trend
    if trend is None or stats.backlog is None:
        return stats
    oldest = max((max(0, at - head.time) for head in stats.heads if head.time), default=None)
    fresh = replace(trend, backlog=stats.backlog, oldest=oldest, oldest_exact=oldest is not None, stalled=0)
    return replace(stats, trend=fresh)
