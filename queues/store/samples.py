"""The latest sample of each server, and any fresher readings of single queues."""

import zlib
from dataclasses import replace

import sqlalchemy as sql

from queues import codec
from queues.model import Sample
from queues.store.database import Database
from queues.store.tables import samples

WHOLE = ""


class SampleRecords:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache: dict[str, tuple[object, Sample]] = {}

    def save(self, server_id: str, sample: Sample, queue_id: str = WHOLE) -> None:
        body = zlib.compress(codec.dump(sample).encode(), 1)
        with self._database.transaction() as connection:
            if queue_id == WHOLE and not sample.error:
                outdated = (samples.c.server_id == server_id) & (samples.c.at < sample.at)
                connection.execute(samples.delete().where(outdated))
            row = {"server_id": server_id, "queue_id": queue_id, "at": sample.at, "body": body}
            self._database.upsert(connection, samples, [row])

    def latest(self, server_id: str) -> Sample | None:
        """Parsed once for each change, however many pages ask."""
        mine = samples.c.server_id == server_id
        version = self._database.rows(sql.select(samples.c.queue_id, samples.c.at).where(mine))
        cached = self._cache.get(server_id)
        if cached and cached[0] == version:
            return cached[1]
        rows = self._database.rows(samples.select().where(mine))
        parts = {row.queue_id: codec.load(Sample, zlib.decompress(row.body)) for row in rows}
        sample = parts.pop(WHOLE, None)
        if sample is None:
            return None
        fresher = {each.id: each for part in parts.values() for each in part.readings}
        if fresher:
            sample = replace(sample, readings=tuple(fresher.get(each.id, each) for each in sample.readings))
        self._cache[server_id] = (version, sample)
        return sample
