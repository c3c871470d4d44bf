import pytest

from queues.messages.causes import NO_ERROR, cause_of
from tests.messages.bodies import content_of


def cause(error):
    return cause_of(content_of({"error": error}))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("smtp timeout connecting to mx0", "smtp timeout connecting to mx2"),
        ("timeout after 30012 ms (req 7f3a)", "timeout after 30007 ms (req 91bc)"),
        ("timeout (req 7f3a)", "timeout (req beef)"),
        ("no 123e4567-e89b-12d3-a456-426614174000", "no abcdefab-abcd-4bcd-abcd-abcdefabcdef"),
        ("refused by 10.0.0.1:5432", "refused by 192.168.14.200:6432"),
        ("refused by fe80::1", "refused by 2001:db8::beef"),
        ("bounced: ann@example.com", "bounced: bob.b+x@mail.example.org"),
    ],
)
def test_errors_that_differ_in_particulars_are_one_cause(one, other):
    assert cause(one) == cause(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("HTTP 404", "HTTP 500"), ("404 Client Error", "429 Client Error"), ("S3Error", "EC2Error")],
)
def test_codes_and_classes_tell_causes_apart(one, other):
    assert cause(one) != cause(other)


@pytest.mark.parametrize(
    ("error", "summary"),
    [
        (
            'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    g()\nKeyError: to\n',
            "KeyError: to",
        ),
        ("TypeError: no to\n    at send (mail.js:3:9)", "TypeError: no to"),
        ("java.io.IOException: shut\n\tat a.B.c(B.java:4)\nCaused by: x", "java.io.IOException: shut"),
        ({"name": "TypeError", "message": "no to"}, "TypeError: no to"),
        (" ", NO_ERROR),
    ],
)
def test_a_traceback_is_known_by_its_exception(error, summary):
    assert cause(error) == summary


def test_a_configured_field_beats_the_usual_ones():
    assert cause_of(content_of({"error": "a", "last": {"why": "b"}}, error_field="last.why")) == "b"
