"""Which queues each Horizon watches. Its records name a job's queue, but not the prefix of its keys."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from queues.model.keys import key_text
from queues.model.queue import DiscoveredKey

HORIZON, FAILURES, PAIR = "horizon", "failures", "pair"
"""The shapes of discovered keys that are no queues: a Horizon, a queue that failed there, and a prefix."""
CONNECTION = "connection"
"""The shape of one more: a queue connection of the application that had a job under a prefix."""

_USUAL = re.compile(rb"(.+)[_-]horizon:", re.DOTALL)

Name = tuple[bytes, bytes]
"""A prefix, and a queue."""


def fact(shape: str, horizon: bytes, detail: bytes = b"") -> DiscoveredKey:
    return DiscoveredKey("laravel", b"\0".join((b"", shape.encode(), horizon, detail)), shape)


def is_fact(discovered: DiscoveredKey) -> bool:
    return discovered.shape in (HORIZON, FAILURES, PAIR, CONNECTION)


@dataclass
class _Horizon:
    stems: set[bytes] = field(default_factory=set)
    proven: set[bytes] = field(default_factory=set)
    """The prefixes under which a job was seen that it has a record of."""


def pair(
    facts: Iterable[DiscoveredKey], seen: Collection[Name], configured: Collection[bytes]
) -> tuple[dict[Name, list[bytes]], list[Name]]:
    """Returns the Horizons of each queue, and the failed queues whose prefix is not yet known."""
    horizons: dict[bytes, _Horizon] = {}
    for each in facts:
        _, _, prefix, detail = each.key.split(b"\0", 3)
        horizon = horizons.setdefault(prefix, _Horizon())
        if each.shape in (FAILURES, PAIR):
            (horizon.stems if each.shape == FAILURES else horizon.proven).add(detail)
    known = {prefix for prefix, _ in seen} | set(configured)
    paired: dict[Name, list[bytes]] = {}
    unplaced = []
    for own, horizon in sorted(horizons.items()):
        prefixes = horizon.proven or _by_application(own, known)
        if not prefixes and len(horizons) == len(known) == 1:
            prefixes = set(configured)
        for stem in horizon.stems | {stem for prefix, stem in seen if prefix in prefixes}:
            places = {prefix for prefix in prefixes if (prefix, stem) in seen} or prefixes
            if len(places) == 1:
                paired.setdefault((min(places), stem), []).append(own)
            elif stem in horizon.stems:
                unplaced.append((own, stem))
    return paired, unplaced


def connections(discovered_keys: Iterable[DiscoveredKey]) -> dict[bytes, set[str]]:
    """By prefix, the connections whose jobs have been seen in this database."""
    found: dict[bytes, set[str]] = {}
    for each in discovered_keys:
        if each.shape == CONNECTION:
            _, _, _, prefix, name = each.key.split(b"\0", 4)
            found.setdefault(prefix, set()).add(key_text(name))
    return found


def _by_application(horizon: bytes, known: set[bytes]) -> set[bytes]:
    """By default both prefixes begin with the application's name, in words joined by "_" or "-"."""
    if not (found := _USUAL.fullmatch(horizon)):
        return set()
    usual = found[1].replace(b"-", b"_") + b"_database_"
    return {prefix for prefix in known if prefix.replace(b"-", b"_") == usual}
