import pytest

from queues.model.queue import State
from queues.model.sample import Flow
from tests.support.judging import POLL, queue

RULE = '[[alert]]\nqueue = "mail"\n'


def bound(waiting, **more):
    return queue(waiting=waiting, backlog_is_lower_bound=True, **more)


def test_a_lower_bound_above_the_limit_fires_and_says_that_it_is_one(judging):
    watch = judging(RULE + "depth_above = 500")
    watch.see(bound(1000))
    assert watch.news[0].headline == "mail on default: at least 1,000 waiting, limit 500"


def test_a_lower_bound_under_the_limit_neither_fires_nor_resolves(judging):
    watch = judging(RULE + "depth_above = 5000")
    watch.see(bound(1000), seconds=100)
    assert watch.announced == []
    watch.see(queue(waiting=6000))
    watch.see(bound(1000), seconds=600)
    assert watch.announced == ["firing"]


def test_age_and_stall_fire_on_a_lower_bound(judging):
    watch = judging(RULE + 'oldest_above = "5m"')
    watch.see(bound(1000, oldest=400, stalled=400))
    assert len(watch.firing) == 2


@pytest.mark.parametrize(
    ("wrong", "near", "text", "state"),
    [
        ({"active": 1, "held": 86400}, {"active": 1, "held": 1799}, "held for 24 h", State.ACTIVE),
        (
            {"delayed": 9, "overdue_for": 7200},
            {"delayed": 9, "overdue_for": 899},
            "overdue by 2 h",
            State.DELAYED,
        ),
    ],
)
def test_held_and_overdue_messages_fire_after_a_minute_and_resolve_when_gone(
    judging, wrong, near, text, state
):
    watch = judging()
    watch.see(queue(**near), seconds=100)
    watch.see(queue(**wrong), seconds=60)
    assert watch.announced == []
    watch.see(queue(**wrong))
    (news,) = watch.news
    assert text in news.headline
    assert news.detail.endswith(f"state={state}")
    assert not watch.last.firing_alerts[queue().id][watch.firing[0]].about_backlog
    watch.see(queue(active=1, delayed=9), seconds=400)
    assert watch.announced == ["firing"], "an age that is unknown is no recovery"
    watch.see(queue(), seconds=60)
    assert watch.announced == ["firing", "resolved"]


def standing_still(seconds, **more):
    return queue(waiting=50, workers=0, delayed=3, stalled=seconds, overdue_for=seconds, **more)


def test_a_paused_queue_pages_neither_while_paused_nor_when_it_is_resumed(judging):
    watch = judging(RULE + "no_workers = true")
    watch.see(standing_still(7200, paused=True), seconds=600)
    watch.restart()
    watch.see(standing_still(7800), seconds=290)
    assert watch.announced == []
    watch.see(standing_still(8100), seconds=20)
    assert "stalled" in watch.firing
    assert len(watch.firing) == 2


def test_pausing_a_queue_withdraws_its_alert_with_no_all_clear(judging):
    watch = judging()
    watch.see(queue(waiting=50, stalled=400))
    watch.see(queue(waiting=50, stalled=410, paused=True), seconds=100)
    assert watch.announced == ["firing", "withdrawn"]
    assert "the queue was paused" in watch.news[-1].headline


def test_no_workers_never_fires_while_messages_flow_out(judging):
    watch = judging()
    watch.see(queue(waiting=50, workers=0, flow=Flow(10, 10)), seconds=600)
    assert watch.announced == []
    watch.see(queue(waiting=50, workers=0, flow=Flow(10, 0)), seconds=70)
    assert watch.firing == ["no-workers"]


def test_no_workers_never_fires_between_the_long_jobs_of_a_worker_that_is_not_on_record(judging):
    watch = judging()
    watch.see(queue(waiting=50, workers=0))
    for waiting in (49, 48, 47):
        watch.see(queue(waiting=waiting, workers=0, left_at=watch.now + POLL), seconds=900)
    assert watch.announced == []


def test_no_workers_fires_soon_after_those_on_record_have_gone(judging):
    watch = judging()
    watch.see(queue(waiting=50, workers=2, left_at=watch.now))
    watch.see(queue(waiting=49, workers=0, left_at=watch.now), seconds=37 * POLL)
    assert watch.firing == ["no-workers"]


def test_a_notice_leads_with_the_reason_and_gives_in_and_out(judging):
    watch = judging()
    watch.see(queue(waiting=50, stalled=400, measured=True, left_at=watch.now - 400, flow=Flow(300, 0)))
    (news,) = watch.news
    assert news.headline.startswith("mail on default: Consumers stopped at ")
    assert "in 300/min, out 0/min" in news.detail


def test_a_queue_that_is_not_sampled_again_is_judged_by_a_new_rule(judging):
    watch, same = judging(), queue(waiting=50)
    watch.see(same, seconds=30)
    watch.save(depth_above="10")
    watch.see(same)
    assert watch.announced == ["firing"]


def test_a_queue_that_is_not_sampled_again_is_judged_again_after_an_outage(judging):
    watch, same = judging(RULE + 'depth_above = 10\nfor = "20s"'), queue(waiting=50)
    watch.see(same)
    watch.see(same, error="Connection refused")
    watch.see(same, seconds=30)
    assert watch.announced == ["firing"]


def test_the_history_of_a_list_that_stands_still_is_never_read(judging):
    watch, asked = judging(), []
    watch.tracker = type(watch.tracker)(POLL, None, lambda *args: asked.append(args) or [])
    for _ in range(3):
        watch.see(queue(waiting=50))
    assert asked == []
    watch.see(queue(waiting=51))
    assert asked
