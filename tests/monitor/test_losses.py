"""Messages that vanish with Redis's data are lost. Their alerts are withdrawn, never resolved."""

import time
from itertools import count

import pytest

from queues.model.queue import State
from tests.support.operations import MAIL
from tests.support.watching import Line


def dead_letters(r):
    r.lpush("mail:dead", "a", "b", "c")


def pending_entries(r):
    r.xgroup_create("mail", "workers", mkstream=True)
    ids = [r.xadd("mail", {"n": number}) for number in range(2)]
    r.xreadgroup("workers", "one", {"mail": ">"})
    r.xclaim("mail", "workers", "one", 0, ids, idle=86_400_000)


def overdue_messages(r):
    r.zadd("mail:delayed", {"late": time.time() - 7200})


def restart(server):
    server.stop()
    server.start()


def flush(server):
    server.client.flushall()


@pytest.mark.parametrize(("wipe", "event"), [(restart, "restarted or failed over"), (flush, "was flushed")])
@pytest.mark.parametrize(
    ("config", "fill", "lost"),
    [
        (MAIL + '[[alert]]\nqueue = "mail"\ndead_above = 0\n', dead_letters, "3 dead became 0"),
        ("", pending_entries, "2 active became 0"),
        (MAIL, overdue_messages, "1 delayed became 0"),
    ],
    ids=["dead", "pending", "delayed"],
)
def test_what_redis_loses_is_reported_and_its_alert_is_withdrawn(
    server, watch, wipe, event, config, fill, lost
):
    fill(server.client)
    mail = watch(config)
    mail.run(35)
    assert len(mail.firing) == 1
    wipe(server)
    mail.run(3)
    mail.discover()
    mail.restart()
    mail.run(12)
    assert (mail.firing, mail.health.level) == ([], "warning")
    assert mail.health.summary.startswith(f"Redis {event} at")
    assert f"lost messages: {lost}" in mail.health.summary
    news = mail.deck.store.notifications.events()
    assert [each.kind for each in news] == ["firing", "withdrawn"]
    assert "Redis lost its messages" in news[1].headline


def test_a_restart_that_keeps_the_data_loses_nothing(server, r, watch):
    line = Line(r)
    line.fill(20)
    dead_letters(r)
    mail = watch()
    mail.run(10, line.at(1, 1, evenly=True))
    run_id = mail.sample.vitals.run_id
    r.rpop("mail", 2)
    r.save()
    restart(server)
    mail.run(3)
    assert mail.sample.vitals.run_id != run_id
    assert (mail.stats.backlog, mail.health.summary) == (18, "3 dead letters")


def test_a_flush_of_another_database_loses_nothing(r, watch):
    line = Line(r)
    line.fill(20)
    mail = watch()
    r.pipeline().select(1).flushdb().select(0).rpop("mail", 2).execute()
    mail.run(1)
    assert (mail.sample.calls.flushes, mail.stats.backlog, mail.stats.loss) == (1, 18, None)


def evict(r, key, policy="allkeys-random"):
    """Fills a cache until Redis has evicted a key."""
    r.config_set("maxmemory-policy", policy)
    r.config_set("maxmemory", r.info()["used_memory"] + 500_000)
    for number in count():
        r.set(f"cache:{number}", "x" * 50_000, ex=600)
        if not r.exists(key):
            break
    r.config_set("maxmemory", 0)


def evict_only_the_cache(r):
    evict(r, "cache:0", "volatile-random")
    r.config_set("maxmemory-policy", "allkeys-random")


def backlog(r):
    r.lpush("mail", *range(50))


@pytest.mark.parametrize(
    ("config", "fill", "lost"),
    [
        (MAIL + '[[alert]]\nqueue = "mail"\ndepth_above = 9\n', backlog, "50 waiting became 0"),
        ("", pending_entries, "2 active became 0"),
    ],
    ids=["list", "stream"],
)
def test_a_queue_that_redis_evicts_is_reported_and_its_alert_is_withdrawn(r, watch, config, fill, lost):
    fill(r)
    mail = watch(config)
    mail.run(35)
    evict(r, "mail")
    mail.run(20)
    assert mail.health.summary.endswith(f"may have lost messages: {lost}.")
    assert [each.kind for each in mail.deck.store.notifications.events()] == ["firing", "withdrawn"]


def test_an_eviction_is_reported_though_a_producer_makes_the_key_anew(r, watch):
    line = Line(r)
    line.fill(500)
    mail = watch()
    mail.run(5, line.at(1, 0, evenly=True))
    evict(r, "mail")
    assert mail.run(1, line.at(1, 0, evenly=True)).loss.counts == {State.WAITING: (510, 2)}


def stream_backlog(r):
    r.xgroup_create("mail", "workers", mkstream=True)
    for number in range(50):
        r.xadd("mail", {"n": number})


def work_and_delete(r):
    ((_, entries),) = r.xreadgroup("workers", "one", {"mail": ">"})
    ids = [id for id, _ in entries]
    r.pipeline().xack("mail", "workers", *ids).xdel("mail", *ids).execute()


@pytest.mark.parametrize(
    ("fill", "work"),
    [
        (backlog, lambda r: r.rpop("mail", 50)),
        (backlog, lambda r: r.ltrim("mail", 0, -51)),
        (lambda r: r.zadd("mail", {n: n for n in range(50)}), lambda r: r.zpopmin("mail", 50)),
        (stream_backlog, work_and_delete),
    ],
    ids=["rpop", "ltrim", "zpopmin", "xdel"],
)
def test_a_backlog_that_a_worker_takes_at_once_while_a_cache_evicts_is_no_loss(r, watch, fill, work):
    fill(r)
    mail = watch('[[queue]]\nname = "mail"')
    assert mail.run(5).backlog == 50
    work(r)
    evict_only_the_cache(r)
    assert (mail.run(1).backlog, mail.stats.loss) == (0, None)
