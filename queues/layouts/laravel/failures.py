"""Finding Horizons, and counting each queue's failed jobs there."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from queues.broker.client import Client
from queues.broker.zset_counts import ZsetCounts
from queues.errors import Refused
from queues.layouts.laravel import horizon
from queues.layouts.laravel.pairing import CONNECTION, FAILURES, HORIZON, PAIR, fact
from queues.model.queue import DiscoveredKey

BUDGET = 20_000
"""Records that one poll may read."""
MOST_TURNS = 40


class Failures:
    """Of one server."""

    def __init__(self) -> None:
        self._sets = ZsetCounts(horizon.owners, BUDGET, negated=True)
        self._retried: dict[bytes, int] = {}
        self._owed: dict[bytes, int] = {}
        """For each set, the turns that are still to take."""
        self._horizons: set[bytes] = set()
        self._jobs: dict[bytes, list[bytes]] = {}
        """For each prefix of queues, the ids of the jobs that were last seen there."""

    def counts(self, client: Client, key: bytes) -> tuple[Counter[bytes] | None, Counter[bytes | None]]:
        """For each queue, its dead letters and a running total of new ones.

        A retry changes nothing in the set, and shows only when its block has its turn. Retries come in
        runs, so one that is found has every block read again.
        """
        for _ in range(MOST_TURNS):
            if (counts := self._sets.counts(client, key)) is None:
                break
            retried, owed = self._sets.unowned(client, key), self._owed.get(key, 0) - 1
            if retried > self._retried.get(key, retried):
                owed = self._sets.round(client, key)
            self._retried[key], self._owed[key] = retried, max(0, owed)
            if owed <= 0:
                break
        return counts, self._sets.added(client, key).copy()

    def recognise(self, client: Client, keys: Sequence[bytes]) -> list[DiscoveredKey]:
        found, prefixes = [], set()
        for key in keys:
            if key.endswith((horizon.FAILED, horizon.RECENT)):
                prefix = key.removesuffix(horizon.FAILED if key.endswith(horizon.FAILED) else horizon.RECENT)
                if b"\0" not in prefix and horizon.has_records(client, key, prefix):
                    prefixes.add(prefix)
        self._horizons |= prefixes
        for prefix in prefixes:
            found.append(fact(HORIZON, prefix))
            with suppress(Refused):
                self.counts(client, prefix + horizon.FAILED)
                # These are known even of a set that has been read only in part.
                stems = self._sets.lowest(client, prefix + horizon.FAILED)
                found += [fact(FAILURES, prefix, stem) for stem in stems if stem]
        return found + _pairs(client, prefixes, self._jobs.copy())

    def saw(self, client: Client, jobs: dict[bytes, list[bytes]]) -> list[DiscoveredKey]:
        """Takes the ids of some jobs, by the prefix of their queues."""
        self._jobs |= jobs
        return _pairs(client, self._horizons.copy(), jobs)


def _pairs(client: Client, horizons: set[bytes], jobs: dict[bytes, list[bytes]]) -> list[DiscoveredKey]:
    trials = [(own, prefix, id) for own in horizons for prefix, ids in jobs.items() for id in ids]
    records = client.each([("HMGET", own + id, "id", "connection") for own, _, id in trials])
    found = set()
    for (own, prefix, id), record in zip(trials, records, strict=True):
        if isinstance(record, list) and record[0] == id:
            found |= {fact(PAIR, own, prefix), fact(CONNECTION, own, b"%b\0%b" % (prefix, record[1] or b""))}
    return list(found)
