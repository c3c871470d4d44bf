"""Keys of libraries that no layout reads. Each keeps a job in several keys, so they are read-only."""

import re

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


def library_of(key: bytes) -> str | None:
    found = _ANY.search(key)
    return _NAMES[found.lastindex - 1] if found and found.lastindex else None


def is_a_schedule(key: bytes) -> bool:
    """Of a library's or framework's set of times: whether a member that is past its time is late."""
    return bool(_SCHEDULE.search(key)) and library_of(key) != _KEEPS_PAST_TIMES
