"""Telling a Unix time from any other number."""

SECONDS_RANGE = (10**9, 10**10)
"""Unix times from 2001 to 2286. A number outside it, in either unit, is not taken for a time."""


def unix_time(number: float) -> float | None:
    """Seconds since 1970, if the number is a plausible time in seconds or in milliseconds."""
    low, high = SECONDS_RANGE
    return next((number / unit for unit in (1, 1000) if low * unit <= number < high * unit), None)
