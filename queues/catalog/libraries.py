"""Keys that belong to other software, and that no layout reads as a queue.

A library keeps one job in several keys, so its keys are read-only. A framework's bookkeeping is no queue.
"""

import re
from collections.abc import Sequence

from queues.broker.client import Client
from queues.layouts import FRAMEWORKS
from queues.model.other_keys import Classification, KeyClass
from queues.model.queue import Kind

_PREFIXES = {
    "Redisson": rb"redisson_",
    "RedBeat": rb"redbeat:|:schedule\Z",
    "rq-scheduler": rb"rq:scheduler:",
    "Hangfire": rb"\{?hangfire\}?:",
    "SAQ": rb"saq:",
    "RSMQ": rb"rsmq:",
}
# An application may put a prefix of its own before the library's.
_ANY = re.compile(rb"(?:\A|:)(?:%b)" % b"|".join(b"(%b)" % each for each in _PREFIXES.values()))
_NAMES = tuple(_PREFIXES)

_SCHEDULE = re.compile(rb"(?<![a-z])(?:scheduled?|delay(?:ed)?)(?![a-z])")
_KEEPS_PAST_TIMES = "RedBeat"
"""A disabled entry stays in its schedule, with the time at which it was last due."""

_BOOKKEEPING = [each for layout in FRAMEWORKS for each in layout.bookkeeping]
_RESERVED = [layout.reserved_prefix for layout in FRAMEWORKS if layout.reserved_prefix]


def bookkeeping(name: bytes, kind: Kind) -> Classification | None:
    """Classifies a key or a pattern that has a name under which a framework keeps its records."""
    for each in _BOOKKEEPING:
        if each.kind is kind and each.name.search(name):
            return Classification(KeyClass.BOOKKEEPING, each.evidence)
    return None


def bookkeeping_among(client: Client, keys: Sequence[bytes]) -> dict[bytes, Classification]:
    """Classifies the sorted sets that a framework knows for its records by what they hold."""
    return {
        key: Classification(KeyClass.BOOKKEEPING, evidence)
        for layout in FRAMEWORKS
        for key, evidence in layout.bookkeeping_among(client, keys).items()
    }


def has_a_reserved_prefix(key: bytes) -> bool:
    return any(prefix.search(key) for prefix in _RESERVED)


def library_of(key: bytes) -> str | None:
    found = _ANY.search(key)
    return _NAMES[found.lastindex - 1] if found and found.lastindex else None


def is_a_schedule(key: bytes) -> bool:
    """Whether a member of this library's or framework's sorted set is late once its time has passed."""
    return bool(_SCHEDULE.search(key)) and library_of(key) != _KEEPS_PAST_TIMES
