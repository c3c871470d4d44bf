import base64
import gzip
import pickle
from random import Random

import msgpack
import pytest

from queues.messages.mask.mask import Mask
from queues.messages.mask.redaction import MASK
from queues.messages.render import show
from tests.messages.bodies import (
    DEFAULT_MASK,
    ENCODED_SECRET,
    SECRET,
    WITH_SECRETS,
    all_shown,
    content_of,
    dumped,
)
from tests.messages.carriers import CARRIERS, planted

FRAME = 'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    '


@pytest.mark.parametrize("case", WITH_SECRETS)
def test_a_secret_shows_in_no_form(case):
    content = content_of(WITH_SECRETS[case])
    shown = all_shown(content) + (content.error or "")
    assert SECRET not in shown
    assert ENCODED_SECRET not in shown
    assert "hex" not in show(content).forms


def test_what_is_not_secret_stays():
    value = {
        "tokenizer": "bpe",
        "error": "TokenExpiredError: jwt expired",
        "url": "https://example.com:80/a@b",
    }
    assert content_of(value).decoded.value == value


def test_an_error_inside_a_masked_field_is_masked():
    assert content_of({"last_error": SECRET}, Mask(["last_error"])).error == MASK


@pytest.mark.parametrize("carrier", CARRIERS)
def test_a_planted_secret_and_its_copies_show_nowhere(carrier):
    random = Random(carrier)
    for _ in range(15):
        plant = planted(random, carrier)
        content = content_of(plant.body)
        shown = f"{all_shown(content)} {content.id} {content.kind} {content.error}"
        assert [trace for trace in plant.traces if trace in shown] == [], plant.body
        assert "hex" not in show(content).forms


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("user[password]=x7&S a\nport=1", "user[password]=#\nport=1"),
        ("Server=db;Password=a<S;", "Server=db;Password=#"),
        ("401 for https://a/b?api_key=abc&page=2 (retry)", "401 for https://a/b?api_key=#&page=2 (retry)"),
        ("a=1&user%5Bpassword%5D=abc&b=2", "a=1&user%5Bpassword%5D=#&b=2"),
        ("db:\n  password: |\n    a\n    b\n  port: 1", "db:\n  password: #\n  port: 1"),
        ("Error: bad token: abc\n    at send (a.js:1:1)", "Error: bad token: #\n    at send (a.js:1:1)"),
        ("got {'token': 'a, b', 'max_tokens': 9, 'n': 1}", "got {'token': '#', 'max_tokens': #, 'n': 1}"),
        ("password='a'b c", "password='#"),
        ('<password type="text">a<b</password><n>1</n>', '<password type="text">#</password><n>1</n>'),
        ("Invalid token 'abc123def456' for ann", "Invalid token '#' for ann"),
        ("bad token: ValueError: abc123def456", "bad token: ValueError: #"),
        ("token: expired abc123def456", "token: expired #"),
        ("ALTER USER a PASSWORD 'P@ss' VALID", "ALTER USER a PASSWORD '#' VALID"),
        ("Your password is P@ssw0rd now", "Your password is # now"),
        ("args:\n  - --password\n  - abc\n  - shop", "args:\n  - --password\n  - #\n  - shop"),
        ("Duplicate entry 'a' for key 'users.api_key'", "Duplicate entry '#' for key 'users.api_key'"),
        ("Key (api_key, shop)=(abc, 1) exists", "Key (api_key, shop)=#"),
        ("PasswordResetJob: bad abc123def456", "PasswordResetJob: bad #"),
        ("TokenForWorker: abc", "TokenForWorker: #"),
        ('got {"https://a/password": "abc"}', 'got {"https://a/password": "#"}'),
        ("https://a/b?token: abc", "https://a/b?token: #"),
        (FRAME + 'post(token="abc", to="ann")', FRAME + 'post(token="#", to="ann")'),
        (FRAME + 'token = given or "abc"', FRAME + 'token = given or "#"'),
        (FRAME + "token = 123456", FRAME + "token = #"),
        (FRAME + 'connect("password=abc")', FRAME + 'connect("password=#'),
        (FRAME + "f()\n    token = abc", FRAME + "f()\n    token = #"),
        ("ENV DB_PASSWORD swordfish", "ENV DB_PASSWORD #"),
        (f"https://{'a1' * 15}@example.com/a", "https://#@example.com/a"),
    ],
)
def test_a_secret_is_hidden_to_its_end_or_else_to_that_of_its_line_or_block(text, shown):
    assert content_of(text.encode()).decoded.text == shown.replace("#", MASK)


@pytest.mark.parametrize(
    "error",
    [
        "token expired",
        "invalid token: expired at 2026-01-01T10:00:00Z",
        "failed to refresh token: connection refused",
        'Post "https://example.com/oauth/token": dial tcp 10.0.0.1:443: i/o timeout',
        "ExpiredToken: The security token included in the request is expired",
        "Auth::Token::Expired: too old",
        "ActionController::InvalidAuthenticityToken: Can't verify CSRF token authenticity.",
        "Failed to load secret: AccessDeniedException: User is not authorized",
        "payment authorization: declined by issuer",
        'password authentication failed for user "app"',
        "SyntaxError: Unexpected token '<', \"<html>\" is not valid JSON",
        "Error: no\n    at refreshToken (/app/token.js:12:3)",
        "  File \"/app/token.py\", line 3, in get_token\n    if not token:\nKeyError: 'token'",
        "got {'type': 'password_reset', 'user': 'ann', 'password': None}",
        "List<Token> is empty",
        'Post "https://example.com/oauth/token": EOF',
        'Post "https://example.com/oauth/token": x509: certificate has expired',
        "POST https://example.com/oauth/token: EOF",
        "PasswordResetJob: SMTP timeout",
        "Users::SendPasswordMailer: user was deleted",
        FRAME + "token = r.json()[\"access_token\"]\nKeyError: 'access_token'",
        FRAME + "token = r.get('credentials').id\nKeyError: 'credentials'",
        FRAME + "r = post(url, token=token, timeout=timeout)\nTimeoutError: read timeout",
        FRAME + "post(\n        token=timeout,\n    )\nTimeoutError: read timeout",
    ],
)
def test_an_error_that_holds_no_secret_stays_readable(error):
    assert not content_of({"error": error}).masked


@pytest.mark.parametrize("value", ["1", 1, "abc", "true", "null", "", True, None, "password"])
def test_a_trivial_value_is_not_sought_elsewhere(value):
    rest = {"error": "abc: 1 password is true or null", "n": "1"}
    assert content_of(rest | {"token": value}).decoded.value.items() >= rest.items()


@pytest.mark.parametrize("write", [dict, repr])
@pytest.mark.parametrize(
    ("held", "error", "shown"),
    [
        ({"password_reset": {"reason": "timeout"}}, "SMTP timeout", "SMTP timeout"),
        ({"token_type": "access"}, "access denied", "access denied"),
        ({"tokenStatus": "timed out"}, "read timed out", "read timed out"),
        ({"token_state": "abc123def"}, "no abc123def", f"no {MASK}"),
        ({"password_reset": {"new": "swordfish"}}, "no swordfish", f"no {MASK}"),
        ({"password_confirmation": "swordfish"}, "no swordfish", f"no {MASK}"),
    ],
)
def test_words_that_describe_a_secret_are_not_sought_elsewhere(write, held, error, shown):
    assert content_of({"sent": write(held), "error": error}).error == shown


def test_a_describing_name_that_is_itself_masked_has_its_copies_masked():
    assert content_of({"state": "oregon", "error": "no oregon"}, Mask(["state"])).error == f"no {MASK}"


def test_the_input_of_a_job_is_not_the_value_of_its_name():
    assert not content_of({"type": "password_reset", "input": {"user": "ann"}}).masked


def test_a_short_value_is_masked_only_as_a_whole_word():
    shown = content_of({"pin_token": 4711, "pin": 4711, "error": "4711 is not 147110"}).decoded.value
    assert shown == {"pin_token": MASK, "pin": MASK, "error": f"{MASK} is not 147110"}


def test_a_value_that_is_a_plain_word_leaves_the_names_of_fields_alone():
    assert content_of({"token_state": "error", "error_message": "down"}).error == "down"


@pytest.mark.parametrize("held", ["password: |\n  first\n  {}\nport: 1", "got {{'tokens': ['a', '{}']}}"])
def test_each_line_and_string_of_a_hidden_block_is_sought(held):
    secret = "horse; battery<staple"
    assert content_of({"error": f"no {secret}!", "sent": held.format(secret)}).error == f"no {MASK}!"


def test_a_long_secret_is_masked_where_it_was_cut_short():
    key = Random(1).randbytes(30).hex()
    assert content_of({"token": key, "error": f"bad {key[:23]}..."}).error == f"bad {MASK}..."


def test_keys_that_read_the_same_once_masked_all_stay():
    value = {f"redis://app:{password}@db": at for at, password in enumerate("abc")}
    assert list(content_of(value).decoded.value.values()) == ["0", "1", "2"]


@pytest.mark.parametrize("write", [msgpack.packb, pickle.dumps])
def test_compressed_bytes_in_a_field_are_hidden_if_they_hold_a_secret(write):
    for name, masked in (("password", True), ("colour", False)):
        assert content_of(write({"a": gzip.compress(dumped({name: SECRET}), mtime=0)})).masked is masked


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_is_shown_up_to_a_secrets_name_without_copies_of_what_follows(protocol):
    job = pickle.dumps(("mail", "swordfish", 4711, "reset_password", ("swordfish", 4711, "abc")), protocol)
    assert content_of(job).decoded.text == f'["mail", "{MASK}", {MASK}, "reset_password" {MASK}'


def test_a_short_name_must_end_a_word():
    value = {"pin": "a", "pinCode": "b", "pinhash": "c", "shipping": "d"}
    assert list(content_of(value, Mask(["pin"])).decoded.value.values()) == [MASK, MASK, MASK, "d"]


def test_each_of_many_secrets_is_masked_in_its_copy():
    random = Random(2)
    keys = [random.randbytes(random.randint(3, 20)).hex() for _ in range(300)]
    shown = content_of([{"token": key, "error": f"no {key}!"} for key in keys]).decoded.value
    assert shown == [{"token": MASK, "error": f"no {MASK}!"}] * 300


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["token=", 'token="', "token=[", "<token>", "token:\n ", "token: expired "])
def test_two_megabytes_of_names_are_hidden_whole(unit):
    assert content_of(unit.encode() * (2_000_000 // len(unit))).decoded.text == MASK


def test_encoded_parts_share_one_budget_and_are_hidden_beyond_it():
    bomb = base64.b64encode(gzip.compress(b". " * 750_000))
    assert content_of(b" ".join([bomb] * 300)).decoded.text.split()[1:] == [MASK] * 299


@pytest.mark.parametrize("name", ["пароль", "Contraseña"])
def test_a_name_beyond_ascii_is_masked_in_any_case_and_search_is_told(name):
    mask = Mask([name])
    for body in (dumped({name.upper(): SECRET}), f"{name.upper()}={SECRET}".encode()):
        assert mask.may_hide(body.lower())
        assert SECRET not in all_shown(content_of(body, mask))


def test_an_ordinary_message_needs_no_closer_look():
    value = {"jid": "9f86d081884c7d659a2feaa0", "to": "ann@example.com", "link": "https://example.com/a"}
    assert not DEFAULT_MASK.may_hide(dumped(value))
