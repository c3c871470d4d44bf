"""Which of the results that are heard belong to this database's tasks. A subscription hears all databases."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from queues.broker.client import Client
from queues.broker.replies import info_fields
from queues.layouts.celery.results import HeardResult

MOST_PLACES, MOST_DATABASES = 20, 32
CHECK_EVERY, SEARCH_EVERY = 300, 10
"""Seconds between two searches for one prefix's database, after one that has found it or has not."""
_KEYS_A_COMMAND = 200
_USUAL_DATABASES = range(16)


class ResultPlace(NamedTuple):
    database: int
    prefix: bytes


class ResultPlaces:
    def __init__(self, client: Client, known: Iterable[ResultPlace]) -> None:
        self._client = client
        self.known = list(known)
        """Where results of this database's tasks have been found, the latest last."""
        self._search_at: dict[bytes, float] = {}
        self._examples: dict[bytes, HeardResult] = {}

    def note_own(self, result: HeardResult) -> None:
        """Takes a result whose id was seen in this database's events or messages."""
        if len(self._examples) < MOST_PLACES:
            self._examples[result.prefix] = result

    def search(self, now: float) -> list[ResultPlace]:
        """Looks for the noted results in the server's databases, and returns where they are."""
        examples, self._examples, found = self._examples, {}, []
        if len(self._search_at) > MOST_PLACES:
            self._search_at.clear()
        for prefix, result in examples.items():
            if now < self._search_at.get(prefix, -inf):
                continue
            self._search_at[prefix] = now + SEARCH_EVERY
            if (database := self._database_of(result)) is not None:
                self._search_at[prefix] = now + CHECK_EVERY
                found.append(place := ResultPlace(database, prefix))
                self.known = [*(each for each in self.known if each != place), place][-MOST_PLACES:]
        return found

    def own_among(self, results: Sequence[HeardResult]) -> set[bytes]:
        """Returns the keys of those that lie in a known place or, if none is known, in this database."""
        by_database: dict[int, set[bytes]] = defaultdict(set)
        for result in results:
            for place in self.known or [ResultPlace(self._client.database, result.prefix)]:
                if place.prefix == result.prefix:
                    by_database[place.database].add(result.key)
        return {key for database, keys in by_database.items() for key in self._existing(database, list(keys))}

    def _existing(self, database: int, keys: list[bytes]) -> list[bytes]:
        """Most often all exist or none does, which one command tells of many keys."""
        if self._client.is_cluster:
            return keys
        client = self._client.in_database(database)
        groups = [keys[at : at + _KEYS_A_COMMAND] for at in range(0, len(keys), _KEYS_A_COMMAND)]
        existing, mixed = [], []
        for group, count in zip(groups, client.each([("EXISTS", *each) for each in groups]), strict=True):
            if count == len(group):
                existing += group
            elif isinstance(count, int) and count:
                mixed += group
        counts = client.each([("EXISTS", key) for key in mixed])
        return existing + [key for key, count in zip(mixed, counts, strict=True) if count == 1]

    def _database_of(self, result: HeardResult) -> int | None:
        likely = dict.fromkeys([*(each.database for each in reversed(self.known)), self._client.database])
        for database in likely:
            if self._existing(database, [result.key]):
                return database
        others = (each for each in databases_of(self._client) if each not in likely)
        return next((each for each in others if self._existing(each, [result.key])), None)


def databases_of(client: Client) -> Sequence[int]:
    """Returns the numbers of the server's databases that hold keys."""
    (reply,) = client.each([("INFO", "keyspace")])
    if not isinstance(reply, bytes):
        return _USUAL_DATABASES
    numbers = (name.removeprefix("db") for name in info_fields(reply))
    return [int(each) for each in numbers if each.isdigit()][:MOST_DATABASES]
