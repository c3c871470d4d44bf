import json
import traceback
from collections import Counter, defaultdict
from random import Random

import pytest

from queues.browse.causes import MOST_CAUSES, CauseGroups
from queues.messages.causes import NO_ERROR, keeps_of, symptom_of
from queues.messages.search import Filter, Matcher
from tests.messages.bodies import DEFAULT_MASK, cause_of, content_of
from tests.messages.raising.errors import after_a_miss, in_a_group, raised, wrapped

PRISMA = """
Invalid `prisma.user.create()` invocation in
/app/jobs/signup.js:{0}:31

  {0} const name = "{1}"
→ 13 await prisma.user.create({{
       data: {{ name: "{1}" }}
     }})

{2}
    at handleRequestError (/app/library.js:121:7315)
"""
UNIQUE = "Unique constraint failed on the fields: (`email`)"


def invalid(name, message, given):
    return {"status": 422, "detail": [{"loc": ["body", name], "msg": message, "input": given}]}


def piled(contents, by=None, **options):
    pile = CauseGroups(**options)
    for content in contents:
        pile.add(symptom_of(content, by), None, lambda: ("", ""))
    return pile.largest_first


def with_errors(errors):
    return [content_of({"error": error}) for error in errors]


def summaries(errors):
    return [cause.summary for cause in piled(with_errors(errors))]


def selected(id, contents):
    matcher = Matcher(Filter(cause=id), DEFAULT_MASK)
    return matcher.sift([each.body for each in contents], contents.__getitem__).picks


def test_errors_of_real_libraries_are_grouped_by_their_kind():
    kinds, errors = zip(*raised(20), strict=True)
    contents, groups = with_errors(errors), defaultdict(list)
    assert set(Counter(kinds).values()) == {20}
    for cause in piled(contents):
        (kind,) = {kinds[at] for at in selected(cause.id, contents)}
        groups[kind].append(cause)
    assert {kind: causes for kind, causes in groups.items() if causes[0].count < 19} == {}


@pytest.mark.parametrize(
    "errors",
    [
        ("smtp timeout connecting to mx0", "smtp timeout connecting to mx2"),
        ("timeout after 30012 ms (req 7f3a)", "timeout after 30007 ms (req beef)"),
        ("no 123e4567-e89b-12d3-a456-426614174000", "no abcdefab-abcd-4bcd-abcd-abcdefabcdef"),
        ("no blob 3f2a9c1b", "no blob e1234567", "no blob 12345678", "no blob deadbeef"),
        ("refused by 10.0.0.1:5432", "refused by 192.168.14.200:5432", "refused by [::1]:5432"),
        ("refused by fe80::1", "refused by 2001:db8::beef"),
        ("bounced: ann@example.com", "bounced: bob.b+x@mail.example.org"),
        ("order 404 not found", "order 17 not found"),
        ("No such customer: cus_NffrFeUfNV2Hib", "No such customer: cus_9s6XKzkNRiz8i3"),
        ("HTTP 503 from ledger-0.example", "HTTP 503 from ledger-3.example"),
        ("expired at 2026-01-31T14:00:00Z", "expired at 2026-02-01T09:30:12.5+01:00"),
        ("Error: 17 rows failed", "Error: 1,200 rows failed"),
        (PRISMA.format(12, "Ann", UNIQUE), PRISMA.format(14, "Bob", UNIQUE)),
        [invalid("age", "Input should be a valid integer", given) for given in ("old", "young")],
        ("no ORD100234", "no ORD100235"),
        ("order #131026 failed", "order #131047 failed"),
        [f"no parcel {number}" for number in range(131000, 131020)],
        [f"GET https://a.example/api?id={id}&at=2026-01-0{id}T10:00:00Z: failed" for id in (1, 2)],
    ],
)
def test_errors_that_differ_in_variables_are_one_cause(errors):
    assert len(summaries(errors)) == 1


@pytest.mark.parametrize(
    "errors",
    [
        ("S3 timeout", "EC2 timeout"),
        ("S3Error", "EC2Error"),
        [f"upstream said {status}" for status in range(400, 452)],
        [f"request failed ({status})" for status in range(400, 452)],
        [f"Prisma P{code}" for code in range(2000, 2030)],
        [f"KeyError: '{letter * 3}'" for letter in "ghijklmnopqrstuvwxyz"],
        [json.dumps({"code": code, "message": "x"})[:-1] for code in (500, 404)],
        [{"code": code, "message": "x"} for code in (500, 404, "E_FULL")],
        ({"why": "full"}, {"why": "shut"}),
        ("exit 1", "exit 137"),
        ("550 5.1.1 rejected", "550 5.7.1 rejected"),
        ("no sha1", "no sha256", "no ipv4", "no ipv6"),
        ("payment: 402", "payment: 429", "gave up after 429", "gave up after 503"),
        ("status 429 retries used up", "status 503 retries used up"),
        ("INVALID 4031", "INVALID 4032"),
        ("timeout at /api/s3/put", "timeout at /api/ec2/put"),
        ("job dead", "job added"),
        ("timeout at api.stripe.com", "timeout at api.sendgrid.com"),
        ("ECONNREFUSED 127.0.0.1:5432", "ECONNREFUSED 127.0.0.1:6379"),
        ("no customer.id", "no customer.email"),
        ("x " * 400 + "full", "x " * 400 + "shut"),
        ("Validation failed:\n  - no name", "Validation failed:\n  - no age"),
        (PRISMA.format(12, "Ann", UNIQUE), PRISMA.format(12, "Ann", "Argument `email` is missing.")),
        [
            f"a.JobException: failed\n\tat a.B.c(B.java:4)\nCaused by: a.{name}: x"
            for name in ("Full", "Shut")
        ],
        (NO_ERROR, None),
        [{"statusCode": 400, "message": [text, "no name"]} for text in ("bad email", "bad amount")],
        (invalid("age", "Required", 1), invalid("name", "Required", 1), invalid("age", "Too low", 1)),
        [{"status": 400, "detail": {"title": ["required"], name: ["required"]}} for name in ("age", "value")],
        [{"message": "invalid", "details": [{"field": name}]} for name in ("age", "name")],
        [{"code": 500, "stack": [f"Error: {text}", "    at a (x.js:1:1)"]} for text in ("full", "shut")],
        [f"Error: failed\n    at a (x.js:1:1) {{ code: '{code}' }}" for code in ("ECONNRESET", "EACCES")],
        [f"AADSTS{code}: failed" for code in (7000215, *range(700016, 700030), *range(50011, 50030))],
        [f"(#{code}) send failed" for code in range(131026, 131048)],
        ("send failed: 131026", "send failed: 131047"),
        [f"failed with HRESULT {code}" for code in ("80070005", "8007000E", "887A0005", "887A0006")],
        [f"failed with {code}" for code in ("80070005", "8007000E", "C0000005", "c0000135")],
        [
            f"GET https://a.example{path}?action={to}"
            for path in ("", "/", "/api")
            for to in ("pay", "refund")
        ],
    ],
)
def test_errors_that_differ_in_words_or_codes_are_apart(errors):
    assert len(summaries(errors)) == len(errors)


def test_a_variable_is_folded_once_the_pile_shows_that_it_varies():
    errors = [f"batch {number}: upstream said {429 if number % 3 else 401}" for number in range(1, 31)]
    assert summaries(errors[:2]) == errors[:2]
    assert summaries(errors) == ["batch #: upstream said 429", "batch #: upstream said 401"]


def test_each_value_of_a_query_folds_by_itself():
    url = "GET https://a.example/api?user={}&action={}: failed"
    errors = [url.format(user, action) for action in ("charge", "refund") for user in "ghijklmnopq"]
    assert summaries(errors) == [url.format("#", "charge"), url.format("#", "refund")]


@pytest.mark.parametrize(
    ("run", "summary"),
    [
        (
            lambda: wrapped(lambda: after_a_miss(TimeoutError("slow"))),
            "RuntimeError: job failed ← TimeoutError: slow; KeyError: 'cached'",
        ),
        (
            lambda: in_a_group(KeyError("to")),
            "ExceptionGroup: unhandled errors in a TaskGroup ← KeyError: 'to'",
        ),
    ],
)
def test_a_traceback_reads_the_same_as_a_list_of_its_lines(run, summary):
    with pytest.raises((RuntimeError, ExceptionGroup)) as caught:
        run()
    parts = traceback.format_exception(caught.value)
    text = "".join(parts)
    for stored in (text, parts, text.split("\n"), text.splitlines(), ["earlier", text, ""]):
        assert cause_of(content_of({"traceback": stored})) == summary


def test_every_id_selects_exactly_what_was_counted_in_any_order():
    random = Random(3)

    def error():
        host = random.choice(
            ["a.example.com", "10.0.0.1", f"{random.choice('ghijklmnopqr')}.example.org", "7"]
        )
        status, batch = random.choice([401, 429, 5]), random.randrange(random.choice([3, 30]))
        return random.choice(
            [f"{host} said {status}", f"batch {batch} at {host}:{status}", f"S{batch}", None]
        )

    for size in (5, 40, 300):
        contents = with_errors(error() for _ in range(size))
        causes = piled(contents)
        assert {each.id for each in piled(random.sample(contents, size))} == {each.id for each in causes}
        assert sorted(at for each in causes for at in selected(each.id, contents)) == list(range(size))
        for cause in causes:
            own = selected(cause.id, contents)
            assert len(own) == cause.count
            for by_place in (True, False):
                for variant in piled(
                    [contents[at] for at in own], opened=keeps_of(cause.id), by_place=by_place
                ):
                    picks = selected(variant.id, contents)
                    assert (len(picks), set(picks) <= set(own)) == (variant.count, True)


def test_counts_stay_exact_once_there_are_too_many_causes():
    words = ["".join(chr(103 + int(digit)) for digit in str(number)) for number in range(MOST_CAUSES)]
    contents = with_errors(["batch 1", "batch 2", *words, *(f"batch {number}" for number in range(20))])
    causes = piled(contents)
    assert len(causes) == MOST_CAUSES
    assert [len(selected(cause.id, contents)) for cause in causes[:3]] == [2, 2, 1]


def test_long_values_of_a_field_that_differ_at_their_end_are_apart():
    assert len(piled([content_of({"url": "x" * 400 + end}) for end in "ab"], "url")) == 2


@pytest.mark.parametrize(
    ("message", "summary"),
    [
        (
            {"error": 'Traceback (most recent call last):\n  File "a.py", line 3\n    g()\nKeyError: to\n'},
            "KeyError: to",
        ),
        ({"error": "TypeError: no to\n    at send (mail.js:3:9)"}, "TypeError: no to"),
        (
            {"error": "java.io.IOException: shut\n\tat a.B.c(B.java:4)\nCaused by: x"},
            "java.io.IOException: shut",
        ),
        ({"error": {"name": "TypeError", "message": "no to"}}, "TypeError: no to"),
        ({"error": {"status": 503, "detail": "down"}}, "code 503: down"),
        ({"Error": {"Message": "failed", "Cause": {"Code": "E_FULL"}}}, "failed: E_FULL"),
        ({"ErrorMessage": "bad"}, "bad"),
        ({"error": "failed", "error_message": "disk full"}, "failed: disk full"),
        ({"error": "invalid_grant", "error_description": "revoked"}, "invalid_grant: revoked"),
        ({"Headers": {"LAST-ERROR": "bad"}}, "bad"),
        ({"error_class": "Timeout::Error", "error_message": ""}, "Timeout::Error"),
        ({"error_class": "KeyError", "error_message": "no to"}, "KeyError: no to"),
        ({"error": "failed", "errorCode": 429}, "code 429: failed"),
        ({"error": 0, "error_message": "disk full"}, "disk full"),
        ({"error": "0", "error_message": "disk full"}, "disk full"),
        ({"error": 28, "error_message": "disk full"}, "code 28: disk full"),
        ({"error": 0}, NO_ERROR),
        ({"error": ["#1 timeout", "#2 denied", None, ""]}, "#2 denied"),
        ({"error": ["TypeError: no to", "at send (mail.js:3:9)"]}, "TypeError: no to"),
        ({"error": {"statusCode": 400, "message": ["no to", "no from"]}}, "code 400: no to, no from"),
        (
            {"error": "Error: x\n    at a (x.js:1:1) {\n  errno: -13,\n  code: 'EACCES'\n}"},
            "Error: x (code: EACCES)",
        ),
        ({"error": " "}, NO_ERROR),
        ({"error": {}, "error_code": 0}, NO_ERROR),
    ],
)
def test_the_error_is_found_and_stripped_of_its_frames(message, summary):
    assert cause_of(content_of(message)) == summary


def test_a_configured_field_beats_the_usual_ones():
    assert cause_of(content_of({"error": "a", "Last": {"Why": "b"}}, error_field="last.why")) == "b"
