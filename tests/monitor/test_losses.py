"""Messages that vanish with Redis's data are lost. Their alerts are withdrawn, never resolved."""

import time

import pytest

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
