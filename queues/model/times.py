"""Telling a time from any other number or text."""

import re
from datetime import UTC, timedelta, timezone
from functools import lru_cache

from dateutil import parser

SECONDS_RANGE = (10**9, 10**10)
"""Unix times from 2001 to 2286. A number outside it, in either unit, is not taken for a time."""


def unix_time(number: float) -> float | None:
    """Seconds since 1970, if the number is a plausible time in seconds or in milliseconds."""
    low, high = SECONDS_RANGE
    return next((number / unit for unit in (1, 1000) if low * unit <= number < high * unit), None)


def unix_time_in_any_unit(number: float) -> float | None:
    """Also microseconds and nanoseconds, which are a million times seconds and milliseconds."""
    return unix_time(number) or unix_time(number / 10**6)


_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?(?:[eE]\+?[0-9]+)?")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# dateutil fills in whatever is missing, and guesses at 01/02/2026. So it is given only whole, clear dates.
_WHOLE_DATE = re.compile(
    rf"""
    \d{{4}}([-/.])(?:0?[1-9]|1[0-2])\1\d\d?(?:$|[T\ ]\d\d?:|T\d\d)
  | \d{{4}}(?:0[1-9]|1[0-2])\d\dT\d\d
  | (?:[a-z]{{3,9}},?\ )?
    (?: \d\d?[-\ /]{_MONTH}[-\ /]\d{{4}}\b | {_MONTH}\ +\d\d?,?\ (?:[\d:]{{8}}\ (?:\S+\ )?)?\d{{4}}\b )
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# JavaScript, Go and Java name the zone beside its offset. dateutil would read GMT+0100 as an hour behind.
_ZONE_NAME = re.compile(
    rf"""
    (?<=[\d\ ])(?i: (?:GMT|UTC?)\ *(?=[+-]\d) | (?![AP]M\b|{_MONTH})[A-Z]{{1,5}}\ *(?=[+-]\d\d:?\d\d) )
  | (?:(?<=[+-]\d{{4}})|(?<=[+-]\d\d:\d\d))\ [(A-Z].*
  | \[[\w/+-]+\]$
    """,
    re.VERBOSE,
)
# CET-1 is an hour ahead to POSIX, and an hour behind to others.
_UNCLEAR_ZONE = re.compile(r":\d\d(?:[.,]\d+)? *(?:[AP]M +)?(?![AP]M\b)[A-Z]+ *[+-]\d", re.IGNORECASE)
# The names that the time zone database gives to one offset alone, with their hours. CST and IST are not among
# them. PST and CDT are read as RFC 5322 defines them, although Manila and Havana use these names too.
_NAMED_OFFSETS = {
    name: hours
    for hours, names in {
        -11: "SST",
        -10: "HST",
        -9: "AKST HDT",
        -8: "PST AKDT",
        -7: "MST PDT",
        -6: "MDT",
        -5: "EST CDT",
        -4: "AST EDT",
        -3.5: "NST",
        -3: "ADT",
        -2.5: "NDT",
        0: "WET",
        1: "CET MET BST WAT WEST",
        2: "CEST MEST EET CAT SAST",
        3: "EEST EAT IDT MSK",
        5: "PKT",
        7: "WIB",
        8: "AWST HKT WITA",
        9: "JST KST WIT",
        9.5: "ACST",
        10: "AEST",
        10.5: "ACDT",
        11: "AEDT",
        12: "NZST",
        13: "NZDT",
    }.items()
    for name in names.split()
}
DAY = 86400
_CLOCK = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))? ?(?:utc|z)?")
_WITHIN_HOUR = re.compile(r"(?<=\d):([0-5]\d):([0-5]\d(?:[.,]\d+)?)(?!\d)")


def read_time(text: str, *, assume_utc: bool = False) -> float | None:
    """Unix time from a number or a date. A date with no zone could be hours out, so it is skipped."""
    if _NUMBER.fullmatch(text):
        return unix_time_in_any_unit(float(text))
    if not _WHOLE_DATE.match(text):
        return None
    text, seconds = _ZONE_NAME.sub("", text), 0.0
    if _UNCLEAR_ZONE.search(text):
        return None
    # Parsing is slow, so the messages of one hour share it.
    if clock := _WITHIN_HOUR.search(text):
        seconds = int(clock[1]) * 60 + float(clock[2].replace(",", "."))
        text = f"{text[: clock.start()]}:00:00{text[clock.end() :]}"
    start = _parse_date(text, assume_utc)
    return None if start is None else unix_time(start + seconds)


@lru_cache(maxsize=2000)
def _parse_date(text: str, assume_utc: bool) -> float | None:
    def zone(name: str | None, offset: int | None) -> timezone:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name in _NAMED_OFFSETS:
            return timezone(timedelta(hours=_NAMED_OFFSETS[name]))
        if name or not assume_utc:
            raise ValueError("The zone is unknown: a name such as CST stands for several.")
        return UTC

    try:
        return parser.parse(text, tzinfos=zone).timestamp()
    except (ValueError, ArithmeticError):
        return None


def time_today(lowered: str, now: float) -> float | None:
    """For a time of day in UTC, such as 14:00."""
    clock = _CLOCK.fullmatch(lowered)
    return (
        now // DAY * DAY + int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3] or 0) if clock else None
    )
