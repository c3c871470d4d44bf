import pytest

from queues.model.sample import Vitals
from queues.monitor.vitals import memory_words, read_vitals, remarks
from tests.support.operations import MAIL
from tests.support.processes import eventually


def remark(deck, topic):
    client = deck.catalog.clients["default"]
    return next(each for each in remarks(client, read_vitals(client), 0.9) if each.topic == topic)


@pytest.mark.parametrize(
    ("config", "topic", "level", "words"),
    [
        ({}, "Memory", "", "no maxmemory"),
        ({"maxmemory": 100_000_000}, "Memory", "good", "of 100.0 MB"),
        ({"maxmemory": 500_000}, "Memory", "bad", "of 500.0 kB"),
        ({}, "Eviction", "good", "drops no queue"),
        ({"maxmemory-policy": "allkeys-lru"}, "Eviction", "", "until maxmemory is set"),
        ({"maxmemory": "1gb", "maxmemory-policy": "allkeys-lru"}, "Eviction", "bad", "drop a whole queue"),
        ({"maxmemory": "1gb", "maxmemory-policy": "volatile-ttl"}, "Eviction", "warn", "keys that expire"),
        ({}, "Persistence", "bad", "loses every message"),
        ({"save": "3600 1"}, "Persistence", "warn", "Snapshots only"),
        ({"appendonly": "yes"}, "Persistence", "good", "append-only file is on"),
    ],
)
def test_a_servers_settings_are_judged_by_what_they_do_to_queues(deck, r, config, topic, level, words):
    for name, value in config.items():
        r.config_set(name, value)
    found = remark(deck, topic)
    assert found.level == level
    assert words in found.text


def test_the_time_left_follows_from_the_rate():
    rest = {"version": "", "policy": "", "evicted": 0, "blocked": 0, "appending": False, "save_failed": False}
    assert "full in about 12 min" in memory_words(Vitals(used=400, limit=1000, rate=50, **rest))
    assert "full in" not in memory_words(Vitals(used=400, limit=1000, rate=-50, **rest))


def test_the_page_shows_blocked_clients_and_each_queues_memory(open_client, r, cleanup):
    r.lpush("mail:dead", *[b"x" * 100_000] * 30)
    worker = r.connection_pool.get_connection()
    cleanup.callback(worker.disconnect)
    worker.send_command("BRPOP", "mail", 0)
    eventually(lambda: r.info("clients")["blocked_clients"])
    page = open_client().get("/servers").text
    assert "1 blocked" in page
    assert any(f"3.{tenth} MB" in page.partition("mail")[2] for tenth in range(6))


@pytest.mark.parametrize(
    ("denied", "words"), [("info", "permission for INFO"), ("config", "CONFIG is not allowed")]
)
def test_the_page_names_a_denied_command_and_shows_the_rest(open_client, server, r, denied, words):
    r.execute_command("ACL", "SETUSER", "ops", "on", ">pw", "~*", "+@all", f"-{denied}")
    r.lpush("mail", "a")
    client = open_client(MAIL, url=server.url.replace("//", "//ops:pw@"))
    page = client.get("/servers").text
    assert words in page and "mail" in page
    assert client.get("/api/v1/queues").json["queues"][0]["counts"]["waiting"] == 1
