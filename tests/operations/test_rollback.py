"""Redis can go back in time, and can evict. `done` means that it was read, and holds the result."""

import io
import signal
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from queues.broker.client import Client
from queues.broker.progress import Progress
from queues.broker.receipts import Receipt
from queues.errors import Unreachable
from queues.messages.files import MessageFile
from tests.support.cluster import RedisCluster
from tests.support.operations import MAIL, act, finished, numbered, start, undo
from tests.support.processes import eventually
from tests.support.sentinel import SentinelPair


def restart(server):
    server.stop()
    server.start()


def held(r, key="mail"):
    return r.lrange(key, 0, -1)[::-1]


def importing(deck, bodies):
    file = io.BytesIO(b"".join(b'{"body": "%b"}\n' % body for body in bodies))
    return deck.operations.start(deck.operations.upload(MessageFile(file), {"queue": "mail"}), "tester")


def prepared(r, deck, work):
    """A function that starts an operation, after which `mail` should hold 13,000 messages."""
    if work == "import":
        return lambda: importing(deck, numbered(13_000))
    if work == "requeue":
        r.lpush("mail:dead", *numbered(13_000))
        return lambda: start(deck, "requeue", all=True)
    r.lpush("mail", *numbered(13_000))
    trim = act(deck, "trim", keep=0, drop="newest")
    return lambda: deck.operations.undo(trim.id, "tester")


@pytest.mark.parametrize("work", ["import", "requeue", "undo"])
def test_an_operation_goes_on_from_a_snapshots_receipt(server, r, proxy, proxied, work):
    begin = prepared(r, proxied, work)
    proxy.after(proxy.batches + 2, r.save)
    proxy.after(proxy.batches + 4, lambda: restart(server))
    done = finished(proxied, begin())
    assert (done.status, done.changed, held(r)) == ("done", 13_000, numbered(13_000))


@pytest.mark.parametrize("work", ["import", "requeue", "undo"])
def test_with_a_snapshot_from_before_it_began_it_fails_and_can_be_run_again(server, r, proxy, proxied, work):
    begin = prepared(r, proxied, work)
    r.save()
    proxy.after(proxy.batches + 3, lambda: restart(server))
    done = finished(proxied, begin())
    assert (done.status, done.changed, "went back" in done.note, held(r)) == ("failed", 0, True, [])
    assert (finished(proxied, begin()).status, held(r)) == ("done", numbered(13_000))


@pytest.mark.parametrize("saved_at", [0, 3])
def test_an_undo_that_redis_forgets_afterwards_is_corrected_and_can_be_asked_for_again(
    server, r, proxy, proxied, saved_at
):
    begin = prepared(r, proxied, "undo")
    proxy.before(proxy.batches + 1 + saved_at, r.save)
    first = finished(proxied, begin())
    restart(server)
    restored = r.llen("mail")
    second = finished(proxied, begin())
    first = proxied.store.operations.get(first.id)
    assert (first.status, first.changed, second.changed) == ("failed", restored, 13_000 - restored)
    assert held(r) == numbered(13_000)


def test_a_restart_that_forgets_nothing_changes_no_outcome(server, r, deck):
    r.lpush("mail:dead", "a")
    done = act(deck, "requeue", all=True)
    r.save()
    restart(server)
    eventually(
        lambda: (
            deck.upkeep.tend(deck.catalog.clients["default"])
            or deck.operations.wait(done.id, 5).run_id != done.run_id
        )
    )
    again = deck.store.operations.get(done.id)
    assert (again.status, again.changed, again.note, again.ended_at) == ("done", 1, None, done.ended_at)


def test_a_receipt_that_is_evicted_after_the_end_is_no_sign_that_redis_went_back(server, r, deck):
    r.config_set("maxmemory-policy", "volatile-lru")
    r.lpush("mail:dead", "a")
    done = act(deck, "delete", state="dead", all=True)
    eventually(lambda: r.ttl(r.keys("*:receipt")[0]) > 0)
    r.config_set("maxmemory", 1)
    eventually(lambda: not r.keys("*:receipt"))
    r.config_set("maxmemory", 0)
    deck.upkeep.tend(deck.catalog.clients["default"])
    r.save()
    restart(server)
    assert (undo(deck, done).changed, deck.store.operations.get(done.id).status) == (1, "done")


def test_a_demoted_primary_is_not_asked_for_the_receipt(start_redis, r, deck):
    r.replicaof("127.0.0.1", start_redis().port)
    receipt = Receipt(deck.catalog.clients["default"], "some", b"mail", b"mail")
    with pytest.raises(Unreachable, match="read-only replica"):
        receipt.catch_up(Progress(batch=2, stamp="some"))


def test_nothing_that_a_running_operation_or_an_undo_needs_can_expire(r, proxy, proxied):
    r.config_set("maxmemory-policy", "volatile-lru")
    r.lpush("mail:dead", *numbered(3000))
    expiring = []
    proxy.after(None, lambda: expiring.extend(key for key in r.scan_iter() if r.ttl(key) > 0))
    done = act(proxied, "trim", state="dead", keep=5, drop="newest")
    assert (expiring, [r.ttl(key) for key in r.keys("*:records")]) == ([], [-1])
    assert undo(proxied, done).changed == 2995


def test_an_import_whose_receipt_is_evicted_stops_and_doubles_nothing(r, proxy, proxied):
    proxy.after(3, lambda: r.delete(*r.keys("qdeck:*:receipt")), drop=True)
    done = finished(proxied, importing(proxied, numbered(5000)))
    assert (done.status, "evicted" in done.note, held(r)) == ("failed", True, numbered(2000))


def test_an_undo_whose_trash_is_evicted_is_not_done(r, proxy, proxied):
    begin = prepared(r, proxied, "undo")
    proxy.after(proxy.batches + 2, lambda: r.delete(*r.keys("qdeck:*:records")))
    done = finished(proxied, begin())
    assert (done.status, done.changed, "11,000 messages" in done.note) == ("failed", r.llen("mail"), True)


@contextmanager
def frozen(replica):
    replica.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        replica.process.send_signal(signal.SIGCONT)


def waits_for_replicas(deck, operation):
    return "replica" in (deck.store.operations.get(operation.id).note or "")


def test_done_waits_for_the_replicas(start_redis, open_deck):
    primary = start_redis("--repl-diskless-sync-delay", "0")
    replica = start_redis("--replicaof", "127.0.0.1", str(primary.port))
    primary.client.lpush("mail:dead", "a")
    eventually(lambda: primary.client.wait(1, 100))
    deck = open_deck(url=primary.url)
    with frozen(replica):
        running = start(deck, "requeue", all=True)
        eventually(lambda: waits_for_replicas(deck, running))
        assert deck.store.operations.get(running.id).running
    assert (finished(deck, running).status, replica.client.llen("mail")) == ("done", 1)


@pytest.mark.parametrize("work", ["import", "undo"])
@pytest.mark.slow
def test_a_sentinel_failover_loses_nothing(tmp_path, cleanup, open_deck, work):
    pair = SentinelPair(tmp_path / "sentinel", cleanup)
    deck = open_deck(pair.config + MAIL)
    begin, send, sent = prepared(pair["mail"], deck, work), Client.script, []

    def script(*arguments):
        sent.append(True)
        if len(sent) == 3:
            pair.primary.client.set("replicated", 1)
            eventually(lambda: pair.primary.client.wait(1, 100))
        if len(sent) == 4:
            # The old primary goes on taking writes, which its replica no longer gets.
            pair.fail_over()
        return send(*arguments)

    with patch.object(Client, "script", script):
        done = finished(deck, begin())
    assert (done.status, done.changed, held(pair.primary.client)) == ("done", 13_000, numbered(13_000))


@pytest.mark.slow
@pytest.mark.parametrize("key", ["mail", "mail:dead"])
def test_a_failover_on_either_side_of_a_requeue_across_slots_loses_and_doubles_nothing(
    tmp_path, cleanup, open_deck, key
):
    cluster = RedisCluster(tmp_path / "cluster", cleanup)
    primary = cluster.owner(key)
    replica = cluster.add_replica(primary)
    cluster["mail:dead"].lpush("mail:dead", *numbered(3500))
    eventually(lambda: primary.client.wait(1, 100))
    deck, send, sent = open_deck(url=cluster.url), Client.script, []

    def script(client, name, *arguments):
        sent.append(name)
        if sent.count("apply") == 2 and name == "apply":
            # The replica hears no more, until it has been promoted.
            replica.client.config_set("masterauth", "wrong")
            primary.client.client_kill_filter(_type="replica")
        return send(client, name, *arguments)

    with patch.object(Client, "script", script):
        running = start(deck, "requeue", all=True)
        eventually(lambda: waits_for_replicas(deck, running))
        cluster.fail_over(primary, replica, caught_up=False)
        done = finished(deck, running)
    assert (done.status, held(cluster["mail"]), cluster.keys("mail:dead")) == ("done", numbered(3500), [])
