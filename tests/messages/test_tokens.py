"""Secrets that have no name of their own, and the ids and errors that must stay readable beside them."""

import json
import string
from random import Random

import pytest

from queues.errors import Invalid
from queues.messages.edit import Draft
from queues.messages.mask import MASK, NO_MASK
from queues.messages.mask.tokens import is_token_like
from tests.messages.bodies import DEFAULT_MASK, all_shown, content_of, dumped

TOKEN = "Zx9Qw7Lm2Kp4Vb8NtR5y"
UUID = "3f2a9c1e-7b4d-4e6f-8a90-b1c2d3e4f5a6"
JID = "9f86d081884c7d659a2feaa0"


def reset_mail(token):
    """As Sidekiq keeps Devise's mail."""
    record = {"_aj_globalid": f"gid://shop/User/{UUID}"}
    arguments = [
        "Devise::Mailer",
        "reset_password_instructions",
        "deliver_now",
        {"args": [record, token, {}]},
    ]
    job = {"job_class": "ActionMailer::MailDeliveryJob", "job_id": UUID, "arguments": arguments}
    return {"class": "Sidekiq::ActiveJob::Wrapper", "jid": JID, "args": [job], "error_message": f"no {token}"}


def test_only_the_token_of_a_reset_mail_is_masked():
    random = Random(1)
    for _ in range(300):
        token = "".join(random.choices(string.ascii_letters + string.digits + "-_", k=20))
        assert content_of(reset_mail(token)).decoded.value == reset_mail(MASK), token


@pytest.mark.parametrize(
    "job",
    [
        lambda s: {
            "class": "PasswordResetJob",
            "jid": JID,
            "args": ["order-123456", "ann2024@example.com", s],
        },
        lambda s: {"headers": {"task": "auth.send_token", "id": UUID, "root_id": UUID}, "body": [[s], {}]},
        lambda s: {
            "name": "rotate-api-key",
            "data": {"old": s, "user_id": UUID, "at": "2026-01-01T10:00:00Z"},
        },
        lambda s: {"displayName": "App\\Mail\\ResetPassword", "data": {"command": f'i:0;s:20:"{s}";'}},
        lambda s: {"id": UUID, "change": {"attribute": "api_key", "to": s}, "sku": "A1B2C3D4E5"},
        lambda s: {"sql": "INSERT INTO users (name, password) VALUES (?, ?)", "params": ["bob", s]},
        lambda s: {"subject": "Reset your password", "link": f"https://example.com/r/{s}"},
        lambda s: {"id": UUID, "type": "password_reset", "args": [UUID, s]},
    ],
)
@pytest.mark.parametrize("secret", [TOKEN, "hunter2xyzzy", "Winter2024", "sk_live_4eC39HqLyjWD", "ab12" * 16])
def test_an_object_that_names_a_secret_hides_its_token_like_values_and_no_others(job, secret):
    assert content_of(job(secret)).decoded.value == job(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "INSERT INTO users (name, password) VALUES ('bob', '{}')",
        "GET https://example.com/reset/token/{} answered 404",
        "{} is not a valid API key",
        "send_password_reset(42, '{}')",
        f"token {{}} refused, request id: {UUID}",
        "#0 /app/Auth.php(12): Auth->resetPassword(42, '{}')",
        "Reset your password here:\nhttps://example.com/r/{}",
        "[SQL: INSERT INTO users (name, password) VALUES (?, ?)]\n[parameters: ('bob', '{}')]",
    ],
)
def test_a_text_that_names_a_secret_hides_its_token_like_words(text):
    assert content_of({"error": text.format(TOKEN)}).decoded.value == {"error": text.format(MASK)}


def test_base64_is_hidden_across_its_slashes():
    text = "the secret for ann is now {} again"
    assert DEFAULT_MASK.text(text.format("wJalrX9UtnFEMI/K7MD/bPx+Rfi==")) == text.format(MASK)


@pytest.mark.parametrize("word", ["abcd-1234", "password1"])
def test_the_word_after_a_name_is_hidden_even_if_it_reads_as_an_id(word):
    assert DEFAULT_MASK.text(f"Invalid token {word} for ann") == f"Invalid token {MASK} for ann"


@pytest.mark.parametrize(
    "copy", [TOKEN.lower(), TOKEN.upper(), TOKEN[:6], TOKEN[:9], TOKEN[-6:], TOKEN[:8].lower()]
)
def test_a_copy_is_masked_in_another_case_and_cut_short(copy):
    assert content_of({"token": TOKEN, "error": f"bad …{copy}…"}).error == f"bad …{MASK}…"


def test_a_word_with_which_a_secret_begins_stays():
    shown = content_of({"password": "Winter20240101", "error": "winter sale 20240101: no Winter20"})
    assert shown.error == f"winter sale 20240101: no {MASK}"


@pytest.mark.parametrize(
    "job",
    [
        {"class": "ChargeJob", "args": [TOKEN], "error_class": "TokenError", "error": "invalid_token"},
        {"backtrace": ["/app/token.rb:3:in `get'", "/srv/9f86d081884c/a.rb:1:in `run'"], "args": [TOKEN]},
        {"id": UUID, "error": f"Job {UUID} failed: token expired"},
        {"class": "RefreshTokenJob", "jid": JID, "args": [7], "error": "550 queued as 4F3A2B1C9D"},
        {"error": 'psycopg2.OperationalError: password authentication failed for user "app_user2"'},
        {"error": "OAuth2::Error: token refused by oauth2.googleapis.com after 30000ms for order-123456"},
        {"error": 'Traceback:\n  File "/srv/9f86d081884c/token.py", line 3, in f\nKeyError: 1'},
        {"error": "no token for #<User:0x00007f3a2c001230> on ip-10-0-1-23 at 2026-01-01T10:00:00Z"},
    ],
)
def test_ids_and_errors_stay_readable(job):
    assert DEFAULT_MASK.may_hide(dumped(job).lower())
    assert not content_of(job).masked


@pytest.mark.parametrize(
    "word",
    [
        "reset_password_instructions",
        "SendPasswordResetEmailJob",
        "XMLHttpRequest",
        "Base64Decoder",
        "S3UploadJob",
        "getUserById",
        "python3.11",
        "user_12345",
        "1700000000.123",
        "eu-west-1a",
    ],
)
def test_a_name_or_a_number_is_not_token_like(word):
    assert not is_token_like(word)


@pytest.mark.parametrize("wrap", [dict, lambda job: {"payload": job}])
def test_an_edit_hides_and_keeps_a_token_that_only_the_jobs_class_names(wrap):
    job = wrap({"class": "PasswordResetJob", "args": ["ann", TOKEN]})
    draft = Draft(dumped(["ann", TOKEN]), DEFAULT_MASK, job=dumped(job))
    assert json.loads(draft.text) == ["ann", MASK]
    assert json.loads(draft.body(draft.text.replace("ann", "bob"))) == ["bob", TOKEN]


def test_an_edit_cannot_uncover_a_token_by_renaming_what_names_it():
    draft = Draft(dumped({"attribute": "api_key", "to": TOKEN}), DEFAULT_MASK)
    with pytest.raises(Invalid, match="uncover"):
        draft.body(draft.text.replace("api_key", "colour"))


def test_an_id_that_is_called_a_secret_too_is_masked():
    assert UUID not in all_shown(content_of({"id": UUID, "token": UUID}))


@pytest.mark.parametrize(
    ("key", "shown"),
    [
        (f"ratelimit:api_key:{TOKEN}", f"ratelimit:api_key:{MASK}#"),
        (f"{UUID}:tokens:used", f"{MASK}:tokens:used#"),
    ],
)
def test_a_key_that_names_a_secret_hides_its_token_and_stays_distinct(key, shown):
    assert DEFAULT_MASK.key(key.encode())[:-10] == shown
    assert DEFAULT_MASK.key(key.encode()) != DEFAULT_MASK.key(key.replace("9", "8").encode())
    assert NO_MASK.key(key.encode()) == key


@pytest.mark.parametrize("key", ["password_reset:high", "tokens:tenant:42", f"jobs:{UUID}"])
def test_any_other_key_keeps_its_name(key):
    assert DEFAULT_MASK.key(key.encode()) == key


@pytest.mark.parametrize(
    "summary",
    [
        "Delete 0 dead letters, matching {}",
        "Requeue 0 dead letters, matching {}, since 2026-01-01 10:00 UTC, at 5 a second",
        "Cancel “Requeue 0 dead letters, matching {}”",
        "Add the policy “a”. Retries dead letters matching {} after 1m, once each.",
    ],
)
@pytest.mark.parametrize("secret", ["swordfish", "sword” fish"])
def test_the_filter_in_a_summary_is_masked_once(summary, secret):
    shown = DEFAULT_MASK.summary(summary.format(f"“user.password={secret}”"))
    assert shown == summary.format(f"“user.password={MASK}” (masked fields cannot be searched)")
    assert DEFAULT_MASK.summary(shown) == shown


@pytest.mark.parametrize("match", ["type=password_reset", "token expired", f"order={UUID}"])
def test_a_filter_with_no_secret_stays(match):
    summary = f"Delete 3 dead letters, matching “{match}”"
    assert DEFAULT_MASK.summary(summary) == summary


@pytest.mark.parametrize(
    ("prefix", "rest"),
    [
        *((prefix, TOKEN) for prefix in ("sk_live_", "rk_test_", "whsec_", "ghp_", "glpat-", "sk-proj-")),
        ("sk_test_", "0123abcd"),
        ("xoxb-", "1234567890-1234567890-abcdef"),
        ("ya29.", TOKEN * 3),
        ("dop_v1_", "ab12" * 16),
        ("eyJ", f"hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.{TOKEN * 3}"),
        ("hooks.slack.com/services/", f"T0000000/B0000000/{TOKEN * 2}"),
        ("discord.com/api/webhooks/", f"123456789012345678/{TOKEN * 4}"),
        ("AKIA", "ABCDEF234567ABCD"),
        ("AIza", "Sy-" + "a1_" * 10 + "Zz"),
    ],
)
def test_a_token_with_a_vendors_prefix_is_masked_although_nothing_names_it(prefix, rest):
    def job(token):
        return {"class": "ChargeJob", "args": [token, f"ch_{TOKEN[::-1]}"], "error": f"401\n{token} is bad"}

    assert content_of(job(prefix + rest)).decoded.value == job(MASK)
    assert rest not in DEFAULT_MASK.key(f"limit:{prefix}{rest}".encode())
    assert DEFAULT_MASK.id(f"{prefix}{rest}".encode(), b"{}") == MASK.encode()


def test_ids_and_words_that_only_resemble_a_vendors_token_stay_readable():
    words = [f"{prefix}_{TOKEN}" for prefix in ("ch", "pi", "cus", "pk_live", "task_live", "cs_test")]
    words += ["ASIA", "ASIAPACIFICREGIONALOFFICE", "sk-SK", "npm_package_version", "risk-" + "a" * 40]
    assert content_of({"args": words}).decoded.value == {"args": words}


@pytest.mark.parametrize(
    "shape",
    [
        lambda secret: {"columns": ["name", "password"], "rows": [["bob", secret]]},
        lambda secret: {"change": {"field": "password"}, "new": secret},
    ],
    ids=["columns", "change"],
)
def test_a_token_is_masked_where_the_secrets_name_stands_one_level_down(shape):
    assert content_of(shape("Zx9Qw7Lm2Kp4vB")).decoded.value == shape(MASK)
