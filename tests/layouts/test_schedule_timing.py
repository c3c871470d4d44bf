"""The words and the times of cron patterns."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from queues.layouts.schedulers.timing import by_pattern, cron_of

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    ("pattern", "both_days", "after", "expected"),
    [
        ("30 0 9 * * *", False, "2026-01-01T10:00+01:00", "2026-01-02T09:00:30+01:00"),
        ("0 9 * * *", False, "2026-03-28T09:00+01:00", "2026-03-29T09:00+02:00"),
        ("30 2 * * *", False, "2026-03-28T02:30+01:00", "2026-03-29T03:00+02:00"),
        ("30 2 * * *", False, "2026-10-25T02:10+01:00", "2026-10-26T02:30+01:00"),
        ("0 0 13 * friday", False, "2026-01-01T00:00+01:00", "2026-01-02T00:00+01:00"),
        ("0 0 13 * friday", True, "2026-01-01T00:00+01:00", "2026-02-13T00:00+01:00"),
    ],
)
def test_the_next_run_follows_seconds_summer_time_and_both_meanings_of_the_day_fields(
    pattern, both_days, after, expected
):
    found = cron_of(pattern, both_days).after(datetime.fromisoformat(after).timestamp(), BERLIN)
    assert found == datetime.fromisoformat(expected).timestamp()


@pytest.mark.parametrize("pattern", ["", "at dawn", "0 0 * * mon%2", "0 0 * * 1#2/3", "0 " * 300])
def test_a_pattern_that_is_not_understood_is_shown_as_it_is_written(pattern):
    assert by_pattern(pattern, cron_of(pattern)).words == pattern
