from urllib.parse import quote

import pytest

from queues.model.queue import State

PASSWORDS = ["Xq7/Zk9", "Xq7#Zk9", "Xq7@Zk9", "Xq7?Zk9", "Xq7[Zk9]", "4711/Zk9", "Xq7/#@Zk9"]


@pytest.mark.parametrize("password", PASSWORDS)
def test_a_percent_encoded_password_opens_a_real_server(r, server, open_deck, password):
    r.lpush("mail", "a", "b")
    r.config_set("requirepass", password)
    deck = open_deck(url=server.url.replace("//", f"//:{quote(password, safe='')}@"))
    (reading,) = deck.monitor.look_now().samples["default"].readings
    assert reading.counts[State.WAITING] == 2


@pytest.mark.parametrize("password", PASSWORDS)
def test_a_raw_password_is_told_to_be_encoded_and_is_not_shown(complaint, password):
    text = complaint(redis=f"redis://:{password}@cache.example:6379/0")
    assert text.startswith("--redis: ")
    assert "percent-encode" in text
    assert not any(part in text for part in ("Xq7", "Zk9", "4711"))


def test_a_wrong_password_is_reported_and_is_not_shown(r, server, open_deck):
    r.config_set("requirepass", "right")
    error = open_deck(url=server.url.replace("//", "//:Xq7@")).monitor.look_now().samples["default"].error
    assert "refused the user name or password" in error
    assert "Xq7" not in error


@pytest.mark.parametrize(
    ("url", "fix"),
    [
        ("cache.example:6379", "must start with redis://"),
        ("redis://cache.example/jobs", "must be a database number"),
        ("redis://cache.example?colour=red", "unknown option"),
        ("redis://cache.example?ssl_ca_certs=ca.pem", "must start with rediss://"),
        ("redis:///0", "names no host"),
    ],
)
def test_a_wrong_url_names_the_fix(complaint, url, fix):
    assert fix in complaint(redis=url)


def test_a_scheme_may_be_in_capitals(load):
    assert load(redis=" REDIS://cache.example/2\n").redis.shown == "cache.example:6379/2"


def test_options_that_would_change_replies_or_resend_writes_are_dropped(load):
    address = load(redis="redis://cache.example?protocol=3&retry_on_timeout=1&socket_timeout=9").redis
    assert address.options == {"host": "cache.example", "socket_timeout": 9}
