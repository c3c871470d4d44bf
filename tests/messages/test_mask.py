import pytest

from queues.messages.mask import MASK, Mask
from queues.messages.render import show
from tests.messages.bodies import ENCODED_SECRET, SECRET, WITH_SECRETS, all_shown, content_of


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
