from datetime import UTC, datetime

import pytest

from queues.messages.content import Content
from queues.messages.search import parse_moment
from queues.model.queue import Queue, State
from queues.model.times import unix_time
from tests.messages.bodies import DEFAULT_MASK, content_of, dumped

AT = int(datetime(2026, 12, 31, 1, 44, 56, tzinfo=UTC).timestamp())


@pytest.mark.parametrize("name", ["@timestamp", "CreatedAt", "pushedAt", "ENQUEUED_AT", "failed-at", "Time"])
def test_a_time_is_found_under_a_name_in_any_case(name):
    assert content_of({name: AT}).time == AT


@pytest.mark.parametrize(
    "value",
    [
        *(AT * unit for unit in (1, 10**3, 10**6, 10**9)),
        f" {AT}.0 ",
        "2026-12-31T01:44:56Z",
        "2026-12-31t01:44:56z",
        "2026-12-31T02:44:56.000000000+01:00",
        "2026-12-31T07:14:56+05:30",
        "2026-12-31T02:44:56+01:00[Europe/Paris]",
        "20261231T014456Z",
        "2026-12-31 01:44:56 UTC",
        "2026/12/31 01:44:56 UTC",
        "2026-12-31 01:44:56+00",
        "2026-12-30 20:44:56 -0500",
        "2026-12-31 02:44:56 +0100 CET m=+0.001",
        "Thu, 31 Dec 2026 01:44:56 GMT",
        "Thu Dec 31 01:44:56 UTC 2026",
        "Thu Dec 31 2026 02:44:56 GMT+0100 (Central European Standard Time)",
        "December 31, 2026 1:44:56 AM UTC",
        "2026-12-31 02:44:56 GMT +0100",
        "2026-12-31 02:44:56 UTC +01:00",
        "2026-12-31 02:44:56 utc+1",
        "2026-12-31 02:44:56GMT+01",
        "2026-12-30 20:44:56 EST-0500",
        "2026-12-30 20:44:56 EST -05:00",
        "2026-12-31 07:14:56.000 IST+05:30",
        "2026-12-30 8:44:56 PM -0500",
        "2026-12-30 8:44:56 PM EST-0500",
        "31-DEC-2026 02:44:56 CET +0100",
        "Thu Dec 31 02:44:56 GMT+01:00 2026",
    ],
)
def test_the_usual_spellings_of_a_time_are_read(value):
    assert content_of({"timestamp": value}).time == AT


@pytest.mark.parametrize(
    "value",
    [
        *(0, 12, 2026, 20261231, 20261231014456, -AT, True, None, [AT], "nan", "1e999", "1_798_681_496"),
        *("May", "Monday", "14:00", "14:00 UTC", "1.2.3", "2026.1.2.3", "10 May", "May 2026", "3 days"),
        *("01/02/2026 10:00 UTC", "2026-13-01 10:00 UTC", "2026-02-30 10:00 UTC", "2026-12-31 and more"),
        *(
            "2026-12-31 01:44:56 CST",
            "2026-12-31 01:44:56 CET-1",
            "2026-12-31 01:44:56 +9900",
            "31 Dec 2026 " + "9" * 30,
        ),
    ],
)
def test_what_is_no_time_or_is_unclear_is_not_read_as_one(value):
    assert content_of({"at": value}, time_field="at").time is None


def test_a_date_with_no_zone_counts_only_in_a_configured_field():
    message = {"created_at": "2026-12-31 01:44:56"}
    assert (content_of(message).time, content_of(message, time_field="created_at").time) == (None, AT)


def scored(score, state):
    body, queue = dumped({"created_at": AT - 86400}), Queue("default", "plain", "mail", {})
    return Content(body, str(score), queue, state, DEFAULT_MASK)


@pytest.mark.parametrize("unit", [1, 10**3, 10**6, 10**9])
def test_a_dead_letter_is_timed_by_its_score_in_any_unit(unit):
    assert scored(AT * unit, State.DEAD).time == AT


def test_another_large_score_is_not_taken_for_microseconds():
    assert unix_time(AT * 1000 * 4096) is None
    assert scored(AT * 10**6, State.WAITING).time == AT - 86400


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("30 min", 1800), ("1w", 604800), (" 2 Hours ", 7200), ("1h 30m", 5400), ("3 days ago", 259200)],
)
def test_since_takes_how_long_ago(text, seconds):
    assert parse_moment(text, AT) == AT - seconds


@pytest.mark.parametrize("hour", range(24))
def test_a_time_of_day_is_the_latest_such_time(hour):
    at = parse_moment(f" {hour}:05 ", AT)
    assert AT - 86400 < at <= AT
    assert at % 86400 == hour * 3600 + 300


@pytest.mark.parametrize("text", ["", "30", "1 month", "25:00", "soon", "2h later"])
def test_anything_else_is_explained(text):
    with pytest.raises(ValueError, match="is not a time"):
        parse_moment(text, AT)
