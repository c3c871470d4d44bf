import json
import re
import time

import pytest

from queues.model.health import Rank
from queues.model.sample import FiringAlert, QueueStats, Sample
from queues.monitor.health import health
from tests.support.watching import Line

YESTERDAY = time.time() - 86400


def test_a_message_left_in_a_processing_list_is_a_warning_however_busy_the_other_workers_are(r, watch):
    line = Line(r)
    line.fill(5)
    mail = watch(poll="10s")
    r.lpush("mail:processing", "abandoned")

    def work(_):
        r.lpop("mail:processing", r.llen("mail:processing") - 1)
        line.fill(1)
        r.rpoplpush("mail", "mail:processing")

    mail.run(50, work)
    assert mail.health.level == "ok"
    mail.restart()
    mail.run(17, work)
    assert re.fullmatch(r"A message has been held for 1[01] min\.", mail.health.summary)


def test_a_message_that_was_held_before_qdeck_looked_goes_by_its_own_time(r, watch):
    r.lpush("mail:processing", json.dumps({"enqueued_at": YESTERDAY}))
    mail = watch()
    assert mail.run(5).trend.held < 60
    mail.run(10)
    assert mail.health.summary.startswith("A message has been held for 24 h.")


def test_an_old_message_that_was_seen_being_taken_has_been_held_only_since_then(r, watch):
    mail = watch()
    mail.run(2)
    r.lpush("mail:processing", json.dumps({"enqueued_at": YESTERDAY}))
    assert mail.run(30).trend.held < 60


def test_equal_messages_that_come_and_go_are_not_one_that_is_held(r, watch):
    r.lpush("mail:processing", "tick", "tick")
    mail = watch(poll="10s")
    for _ in range(40):
        mail.run(1, lambda _: r.lpush("mail:processing", "tick"))
        mail.run(1, lambda _: r.rpop("mail:processing"))
    assert mail.stats.trend.held < 60


def test_an_entry_that_has_been_pending_since_yesterday_is_a_warning(r, watch):
    r.xgroup_create("mail", "workers", mkstream=True)
    id = r.xadd("mail", {"a": 1})
    r.xreadgroup("workers", "one", {"mail": ">"})
    r.xclaim("mail", "workers", "one", 0, [id], idle=86_400_000)
    mail = watch("")
    assert (mail.health.rank, mail.health.summary) == (
        Rank.NEEDS_ATTENTION,
        "A message has been held for 24 h.",
    )


@pytest.mark.parametrize("unit", [1, 1000])
def test_delayed_messages_two_hours_overdue_are_a_warning(r, watch, unit):
    r.lpush("mail", "a")
    r.zadd("mail:delayed", {"late": (time.time() - 7200) * unit, "later": (time.time() + 60) * unit})
    mail = watch()
    assert mail.health.summary == "A delayed message is 2 h overdue."
    r.zrem("mail:delayed", "late")
    r.delete("mail")
    mail.run(1)
    assert mail.health.level == "ok"


def test_a_backlog_is_not_called_healthy_before_it_has_been_measured(r, watch):
    line = Line(r)
    line.fill(100)
    mail = watch()
    assert (mail.health.level, mail.health.summary) == ("unknown", "Measuring")
    mail.run(20, line.at(5, 5, evenly=True))
    assert mail.health.level == "ok"


@pytest.mark.parametrize("waiting", [[], ["a"]], ids=["never seen", "known"])
def test_the_first_dead_letters_of_a_queue_are_new_although_their_key_is(r, watch, waiting):
    r.lpush("old:dead", "x")
    for body in waiting:
        r.lpush("mail", body)
    mail = watch("")
    r.lpush("mail:dead", "x", "y")
    mail.discover()
    assert (mail.run(1).deaths.new, list(mail.sample.firing_alerts)) == (2, [mail.stats.id])


def test_a_stream_with_no_group_is_meant_to_grow(r, watch):
    r.xadd("events", {"a": 1})
    events = watch("", "events", poll="10s")
    events.run(90, lambda _: r.xadd("events", {"a": 1}))
    assert (events.firing, events.health.rank) == ([], Rank.UNSURE)


def test_a_queue_with_an_alert_still_says_that_it_is_paused_and_a_question_gets_no_full_stop():
    stats = QueueStats("default", "bullmq", "mail", "id", paused=True)
    alerts = {"id": {"missed-schedule@a": FiringAlert("is a worker taking jobs?", 0)}}
    sample = Sample(0, 0, (stats,), firing_alerts=alerts)
    assert health(stats, sample, 2).summary == "Paused. Is a worker taking jobs?"
