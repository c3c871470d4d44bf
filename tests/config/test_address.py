from urllib.parse import quote

import pytest

from queues.broker.client import Client
from queues.errors import Unreachable
from queues.model.queue import State
from tests.support.certificates import Authority
from tests.support.processes import free_port

PASSWORDS = ["Xq7/Zk9", "Xq7#Zk9", "Xq7@Zk9", "Xq7?Zk9", "Xq7[Zk9]", "4711/Zk9", "Xq7/#@Zk9"]


@pytest.mark.parametrize("password", PASSWORDS)
def test_a_percent_encoded_password_opens_a_real_server(r, server, open_deck, password):
    r.lpush("mail", "a", "b")
    r.config_set("requirepass", password)
    deck = open_deck(url=server.url.replace("//", f"//:{quote(password, safe='')}@"))
    (stats,) = deck.monitor.look_now().samples["default"].queue_stats
    assert stats.counts[State.WAITING] == 2


def test_the_applications_own_url_opens_a_real_server(r, server, open_deck):
    r.config_set("requirepass", "Xq7@Zk9")
    deck = open_deck(url=server.url.replace("//", "//:Xq7@Zk9@") + "?family=0")
    assert deck.monitor.look_now().samples["default"].error is None


@pytest.mark.parametrize(
    ("given", "read"), [("CERT_NONE", "none"), ("CERT_REQUIRED", "required"), ("none", "none")]
)
def test_a_certificate_check_may_be_spelled_as_celery_does(load, given, read):
    assert load(redis=f"rediss://cache.example?ssl_cert_reqs={given}").redis.options["ssl_cert_reqs"] == read


@pytest.mark.parametrize("password", [each for each in PASSWORDS if each != "Xq7@Zk9"])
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


def test_the_advice_for_a_self_signed_server_in_the_hosts_variable_works(
    start_redis, load, monkeypatch, tmp_path, caplog
):
    start_redis(
        *Authority(tmp_path / "theirs").redis_options(port := free_port()), "--tls-auth-clients", "no"
    )
    monkeypatch.setenv("REDIS_URL", f"rediss://127.0.0.1:{port}")
    with pytest.raises(Unreachable) as refusal:
        Client(load('redis = "redis://other.example"').servers[0]).call("PING")
    assert "is not used" in caplog.text
    monkeypatch.setenv(*str(refusal.value).rstrip(".").split()[-1].split("=", 1))
    assert Client(load().servers[0]).call("PING") == b"PONG"
