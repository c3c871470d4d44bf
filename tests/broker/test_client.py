import tempfile
from contextlib import suppress

import pytest
import redis

from queues.broker.client import Client
from queues.config.servers import ServerConfig
from queues.errors import Unreachable
from tests.support.certificates import Authority
from tests.support.operations import act
from tests.support.processes import eventually, free_port
from tests.support.sentinel import SentinelServer


@pytest.fixture
def connect(cleanup):
    def connect(url, **more):
        client = Client(ServerConfig(name="main", url=url, **more))
        cleanup.callback(client.close)
        return client

    return connect


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "ours")


def refusal(client):
    with pytest.raises(Unreachable) as caught:
        client.call("PING")
    return str(caught.value)


def test_a_requeue_works_over_tls_with_a_private_ca_and_a_client_certificate(
    start_redis, authority, open_deck
):
    r = start_redis(*authority.redis_options(port := free_port())).client
    r.lpush("mail:dead", "a")
    act(open_deck(url=f"rediss://127.0.0.1:{port}?{authority.url_options()}"), "requeue", all=True)
    assert r.lrange("mail", 0, -1) == [b"a"]


def test_each_tls_mistake_is_named(start_redis, authority, connect, tmp_path):
    start_redis(*authority.redis_options(port := free_port()))
    url = f"rediss://127.0.0.1:{port}"
    assert "certificate verify failed" in refusal(connect(url))
    wrong = refusal(connect(f"{url}?ssl_ca_certs={Authority(tmp_path / 'theirs').file}"))
    assert "certificate verify failed" in wrong
    assert "ssl_ca_certs" in wrong
    assert "ssl_ca_certs" in refusal(connect(f"{url}?ssl_ca_certs={tmp_path}/missing.pem"))
    assert "Cannot reach" in refusal(connect(f"{url}?ssl_ca_certs={authority.file}"))


def test_a_certificate_for_another_host_is_refused_unless_the_url_allows_it(start_redis, authority, connect):
    start_redis(*authority.redis_options(port := free_port(), "DNS:other.invalid"))
    url = f"rediss://127.0.0.1:{port}?{authority.url_options()}"
    assert "mismatch" in refusal(connect(url))
    assert connect(f"{url}&ssl_check_hostname=false").call("PING") == b"PONG"
    assert connect(f"{url}&ssl_cert_reqs=none").call("PING") == b"PONG"


def test_a_user_and_a_database_number_work_over_tcp_and_a_unix_socket(start_redis, connect, cleanup):
    # pytest's own folders have paths too long for a socket.
    path = f"{cleanup.enter_context(tempfile.TemporaryDirectory())}/redis.sock"
    server = start_redis("--unixsocket", path)
    server.client.execute_command("ACL", "SETUSER", "ops", "on", ">p@ss", "~*", "+@all")
    over_socket = connect(f"unix://ops:p%40ss@{path}?db=3")
    over_socket.call("RPUSH", "mail", "a")
    assert over_socket.call("ACL", "WHOAMI") == b"ops"
    assert connect(f"redis://ops:p%40ss@127.0.0.1:{server.port}/3").call("LLEN", "mail") == 1
    assert server.client.llen("mail") == 0


@pytest.mark.parametrize("credentials", ["", ":mistaken@", "nobody:mistaken@"])
def test_wrong_credentials_are_named_but_not_shown(start_redis, connect, credentials):
    port = start_redis("--requirepass", "right").port
    text = refusal(connect(f"redis://{credentials}127.0.0.1:{port}"))
    assert text == f"Redis at 127.0.0.1:{port}/0 refused the user name or password."


@pytest.fixture
def start_sentinel(tmp_path, cleanup):
    def start(port, *options):
        sentinel = SentinelServer(tmp_path / "sentinel", "MainJobs", port, "data-secret", *options)
        cleanup.callback(sentinel.stop)
        return sentinel

    return start


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.slow
def test_a_sentinel_failover_is_followed(start_redis, start_sentinel, authority, open_deck, tls):
    def secured(port):
        return (*authority.redis_options(port), "--tls-replication", "yes") if tls else ()

    usual = ("--requirepass", "data-secret", "--masterauth", "data-secret", "--repl-diskless-sync-delay", "0")
    ports = [free_port() for _ in range(3)]
    old = start_redis(*usual, *secured(ports[0]))
    primary_port = ports[0] if tls else old.port
    new = start_redis(*usual, *secured(ports[1]), "--replicaof", "127.0.0.1", str(primary_port))
    before, after = (redis.Redis("127.0.0.1", each.port, 2, "data-secret", protocol=2) for each in (old, new))
    before.lpush("mail:dead", "a", "b")
    eventually(lambda: after.llen("mail:dead"))
    sentinel = start_sentinel(primary_port, *secured(ports[2]))
    sentinel.wait_for_replica("MainJobs")
    scheme, query = ("rediss", f"?{authority.url_options()}") if tls else ("redis", "")
    server = {
        "name": "default",
        "url": f"{scheme}://:data-secret@MainJobs/2{query}",
        "sentinels": [
            f"redis://127.0.0.1:{free_port()}",
            f"{scheme}://:{sentinel.password}@127.0.0.1:{ports[2] if tls else sentinel.port}{query}",
        ],
    }
    deck = open_deck(server=[server])
    assert act(deck, "requeue", all=True, limit=1).changed == 1
    eventually(lambda: after.llen("mail"))

    def follows():
        with suppress(Unreachable):
            return deck.catalog.clients["default"].call("CONFIG", "GET", "port")[1] == b"%d" % new.port

    # The old primary stays up and writable for a while, so nothing but asking again reveals the change.
    sentinel.client.execute_command("SENTINEL", "FAILOVER", "MainJobs")
    eventually(follows)
    assert act(deck, "requeue", all=True).changed == 1
    assert after.lrange("mail", 0, -1) == [b"b", b"a"]


def test_each_sentinel_mistake_is_named_with_no_password(start_redis, start_sentinel, connect):
    sentinel = start_sentinel(start_redis("--requirepass", "data-secret").port)
    url, right = "redis://:data-secret@MainJobs", f"redis://:{sentinel.password}@127.0.0.1:{sentinel.port}"
    eventually(sentinel.client.ping)
    client = connect(url, sentinels=[right])
    assert client.call("PING") == b"PONG"
    texts = [
        refusal(connect(url, sentinels=[right.replace(sentinel.password, "wrong-secret")])),
        refusal(connect(url.replace("MainJobs", "other"), sentinels=[right])),
        refusal(connect(url.replace("data", "wrong"), sentinels=[right])),
    ]
    assert "a sentinel refused the password" in texts[0]
    assert "no sentinel knows" in texts[1]
    assert "refused the user name or password" in texts[2]
    assert "secret" not in "".join(texts)


def test_once_no_sentinel_answers_every_command_is_refused(start_redis, start_sentinel, connect):
    sentinel = start_sentinel(start_redis("--requirepass", "data-secret").port)
    eventually(sentinel.client.ping)
    client = connect(
        "redis://:data-secret@MainJobs", sentinels=[f"redis://:{sentinel.password}@127.0.0.1:{sentinel.port}"]
    )
    client.call("PING")
    sentinel.stop()

    def refused():
        try:
            client.call("PING")
        except Unreachable:
            return True

    eventually(refused)
    assert "no sentinel answers" in refusal(client)
