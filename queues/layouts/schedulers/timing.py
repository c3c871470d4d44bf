"""When a schedule runs: its rule in words, and the times that a cron pattern gives."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from cronsim.explain import Expression

LONGEST_PATTERN = 400
_ALIASES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_LONG_NAME = re.compile(r"([a-z]{3})[a-z]+", re.IGNORECASE)


@dataclass(frozen=True)
class Timing:
    words: str
    pattern: str | None = None
    """As the application wrote it."""
    zone: str | None = None


@dataclass(frozen=True)
class Cron:
    """A pattern of five fields, or of six with the seconds first."""

    fields: str
    both_days: bool = False
    """A day must match both day fields, as in Celery. In cron, either is enough if both are given."""

    def after(self, at: float, zone: tzinfo) -> float | None:
        return _after(self, at, zone)

    def matches(self, at: float, zone: tzinfo) -> bool:
        return self.after(at - 1, zone) == at

    @property
    def depends_on_the_hour(self) -> bool:
        return self.fields.split()[-4:] != ["*"] * 4

    @property
    def words(self) -> str:
        parts = self.fields.upper().split()
        expression = Expression(parts if len(parts) == 6 else ["0", *parts])
        expression.day_and |= self.both_days
        return expression.explain()


@lru_cache(maxsize=20_000)
def _after(cron: Cron, at: float, zone: tzinfo) -> float | None:
    times = CronSim(cron.fields, datetime.fromtimestamp(at, zone))
    times.day_and |= cron.both_days
    # In the hour that the end of summer time repeats, the first answers can lie before `at`.
    return next((each.timestamp() for each in times if each.timestamp() > at), None)


@lru_cache(maxsize=2000)
def _parsed(pattern: str, both_days: bool) -> Cron | None:
    fields = _LONG_NAME.sub(r"\1", _ALIASES.get(pattern, pattern)).replace("?", "*")
    try:
        CronSim(fields, datetime.fromtimestamp(0, UTC))
    except (CronSimError, AssertionError, TypeError):
        return None
    return Cron(fields, both_days)


def cron_of(pattern: str, both_days: bool = False) -> Cron | None:
    """Returns None for a pattern in a dialect that the library does not know."""
    return _parsed(pattern.strip(), both_days) if len(pattern) <= LONGEST_PATTERN else None


def by_pattern(pattern: str, cron: Cron | None, zone: str | None = None) -> Timing:
    return Timing(cron.words if cron else pattern, pattern, zone)


def by_interval(seconds: float) -> Timing:
    if not 0 < seconds < 1e11:
        raise ValueError("no interval")
    units = ((86400, "day"), (3600, "hour"), (60, "minute"))
    size, unit = next((each for each in units if seconds % each[0] == 0), (1, "second"))
    return Timing(f"Every {unit}" if seconds == size else f"Every {seconds / size:,.10g} {unit}s")


def zone_named(name: str | None) -> tzinfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ValueError, LookupError, OSError):
        return None
