import json
import time
from itertools import count
from random import Random

import pytest

from queues.model.queue import State
from queues.model.sample import Flow
from tests.support.operations import MAIL
from tests.support.watching import Line

UNKNOWN_END = '[[queue]]\nname = "mail"\n'
ENDS = pytest.mark.parametrize(("push", "pop"), [("lpush", "rpop"), ("rpush", "lpop")])


@ENDS
@pytest.mark.parametrize(("arriving", "leaving"), [(15, 10), (10, 10), (5, 12), (5, 0), (0, 5), (150, 120)])
def test_in_and_out_are_counted_exactly_while_a_backlog_stands(r, watch, push, pop, arriving, leaving):
    line = Line(r, push=push, pop=pop)
    line.fill(2000)
    mail = watch(UNKNOWN_END)
    mail.run(30, line.at(arriving, leaving))
    assert mail.counted == (line.pushed, line.popped)
    mail.run(30, line.at(arriving, leaving, evenly=True))
    assert mail.flow == Flow(60 * arriving, 60 * leaving)


def test_a_config_that_names_the_wrong_end_does_not_spoil_the_counts(r, watch):
    line = Line(r, push="rpush", pop="lpop")
    line.fill(2000)
    mail = watch(MAIL)
    mail.run(30, line.at(15, 10))
    assert (mail.counted, mail.flow.lower_bound) == ((line.pushed, line.popped), False)


@pytest.mark.parametrize("burst", [1000, 60_000])
def test_a_burst_on_a_list_that_nobody_takes_from_shows_no_consumer(r, watch, burst):
    line = Line(r)
    line.fill(10)
    mail = watch(UNKNOWN_END)
    mail.run(3, lambda _: line.fill(burst))
    assert (mail.counted, mail.learnt.pop_observed, mail.stats.trend.left_at) == (
        (3 * burst, 0),
        None,
        None,
    )


def test_a_queue_that_turns_over_within_a_poll_has_lower_bounds(r, watch):
    line = Line(r)
    line.fill(20)
    mail = watch()
    mail.run(30, line.at(100, 100, evenly=True))
    assert mail.flow.lower_bound
    assert 300 < mail.flow.inflow <= line.pushed
    assert 300 < mail.flow.outflow <= line.popped


def test_a_queue_that_is_empty_at_each_poll_is_not_said_to_be_without_traffic(r, watch):
    mail = watch()
    mail.run(10, lambda _: (r.lpush("mail", "a"), r.rpop("mail")))
    assert mail.flow.unseen


@pytest.mark.parametrize("kinds", [1, 3, 40])
@pytest.mark.parametrize("seed", range(3))
def test_equal_bodies_give_bounds_that_hold_and_teach_no_wrong_end(r, watch, kinds, seed):
    random = Random(seed)
    line = Line(r, seed=seed, body=lambda _: random.randrange(kinds))
    line.fill(1000)
    mail = watch(UNKNOWN_END)
    mail.run(30, line.at(15, 10))
    assert mail.flow.lower_bound
    arrived, left = mail.counted
    assert arrived - line.pushed == left - line.popped <= 0
    assert not mail.learnt or mail.learnt.pop_observed in (None, "right")


def test_a_stack_has_lower_bounds(r, watch):
    line = Line(r, pop="lpop")
    line.fill(500)
    mail = watch(UNKNOWN_END)
    mail.run(30, line.at(10, 10))
    assert mail.flow.lower_bound
    assert mail.flow.inflow <= line.pushed
    assert mail.learnt.pop_observed == "left"


def test_removing_the_newest_message_is_not_taken_for_a_turnover(r, watch):
    line = Line(r)
    line.fill(5000)
    mail = watch()
    mail.run(5, line.at(10, 10))
    mail.run(1, lambda _: r.lpop("mail"), line.at(10, 10))
    assert mail.flow.outflow < 1000


@pytest.mark.parametrize("size", [60_000, 400_000])
def test_large_bodies_are_read_seldom_and_never_overcounted(r, watch, size):
    line = Line(r, body=lambda number: f"{number}".ljust(size))
    line.fill(10)
    mail = watch(poll="500ms")
    before = r.info()["total_net_output_bytes"]
    mail.run(32, lambda _: line.fill(1))
    assert r.info()["total_net_output_bytes"] - before < 16 * 4 * 50_000 + 32 * 10_000
    assert mail.flow.inflow == pytest.approx(120, rel=0.01)
    assert mail.flow.outflow == 0


def test_no_body_is_stored_with_a_sample(r, watch):
    line = Line(r, body=lambda number: f"hunter2-{number}")
    line.fill(100)
    mail = watch()
    mail.run(5, line.at(5, 5))
    assert "hunter2" not in repr(mail.deck.store.samples.whole(mail.client.id))


def test_without_lpos_the_figures_are_bounds_and_the_end_is_still_learnt(r, watch):
    line = Line(r)
    line.fill(500)
    r.execute_command("ACL", "SETUSER", "default", "-lpos")
    mail = watch(UNKNOWN_END)
    mail.run(10, line.at(0, 5, evenly=True))
    assert (mail.flow, mail.learnt.pop_observed) == (Flow(0, 300, lower_bound=True), "right")
    assert [each["count"] for each in r.acl_log()] == [2]


@pytest.mark.parametrize("end", ["min", "max"])
def test_a_priority_set_has_close_lower_bounds(r, watch, end):
    numbers, sign = count(), 1 if end == "min" else -1

    def add(how_many):
        r.zadd("mail", {f"job-{(number := next(numbers))}": sign * number for _ in range(how_many)})

    add(500)
    mail = watch(UNKNOWN_END)
    mail.run(40, lambda _: (add(30), getattr(r, f"zpop{end}")("mail", 20)))
    assert (mail.flow, mail.learnt.pop_observed) == (Flow(900, 600, lower_bound=True), end)


@pytest.mark.parametrize("unit", [1, 1000])
def test_a_delayed_set_counts_what_falls_due_and_what_is_taken(r, watch, unit):
    numbers = count()
    r.zadd("mail", {f"old-{at}": 1_700_000_000 * unit + at for at in range(2000)})
    mail = watch(UNKNOWN_END)

    def traffic(_):
        r.zadd("mail", {f"job-{next(numbers)}": int(mail.now * unit) for _ in range(30)})
        r.zadd("mail", {f"later-{next(numbers)}": (mail.now + 9999) * unit})
        r.zpopmin("mail", 20)

    mail.run(40, traffic)
    assert mail.flow == Flow(900, 600)


def stream_traffic(r, arriving, leaving):
    def play(_):
        for _ in range(arriving):
            r.xadd("mail", {"a": 1})
        for _, entries in r.xreadgroup("workers", "one", {"mail": ">"}, count=leaving) if leaving else ():
            r.xack("mail", "workers", *(id for id, _ in entries))

    return play


@pytest.mark.parametrize("leaving", [20, 30])
def test_a_stream_is_counted_exactly_also_while_it_keeps_up(r, watch, leaving):
    r.xgroup_create("mail", "workers", mkstream=True)
    mail = watch(UNKNOWN_END)
    mail.run(30, stream_traffic(r, 30, leaving))
    assert (mail.flow.inflow, mail.flow.outflow) == (900, leaving * 30)


def test_a_stream_that_reports_no_lag_has_a_lower_bound_that_grows_with_it(r, watch):
    r.xgroup_create("mail", "workers", mkstream=True)
    ids = [r.xadd("mail", {"a": 1}) for _ in range(1500)]
    r.xreadgroup("workers", "one", {"mail": ">"}, count=5, noack=True)
    r.xdel("mail", ids[-2])
    mail = watch(UNKNOWN_END)
    assert (mail.stats.backlog, mail.stats.backlog_is_lower_bound) == (1001, True)
    stats = mail.run(30, stream_traffic(r, 30, 20))
    assert (stats.backlog, stats.counts.get(State.WAITING)) == (1301, None)
    assert (mail.flow.inflow, mail.flow.outflow, mail.health.level) == (900, 600, "warning")


@pytest.mark.parametrize("kind", ["list", "zset", "stream"])
def test_dead_letters_at_their_cap_are_still_counted(r, watch, kind):
    numbers = count()

    def die(_):
        number = next(numbers)
        if kind == "list":
            r.pipeline().lpush("mail:dead", number).ltrim("mail:dead", 0, 49).execute()
        elif kind == "zset":
            r.zadd("mail:dead", {json.dumps({"n": number}): 1_700_000_000 + number // 3})
            r.zremrangebyrank("mail:dead", 0, -51)
        else:
            r.xadd("mail:dead", {"n": number}, maxlen=50, approximate=False)

    for _ in range(60):
        die(0)
    mail = watch('[[queue]]\nname = "mail"\ndead = "mail:dead"\n')
    assert mail.run(10).deaths.new == 0
    deaths = mail.run(40, die).deaths
    assert (deaths.new, deaths.rate, mail.firing) == (40, 30, ["new-dead"])


def test_messages_that_are_pushed_again_unchanged_count_once_each_time(r, watch):
    Line(r).fill(150)
    mail = watch(UNKNOWN_END)
    mail.run(10, lambda _: [r.rpoplpush("mail", "mail") for _ in range(4)])
    assert (mail.counted, mail.learnt.pop_observed) == ((40, 40), "right")


def test_a_message_that_priorities_keep_back_gives_the_oldest_age(r, watch):
    now = time.time()
    r.zadd("mail", {json.dumps({"enqueued_at": now - age}): score for age, score in ((600, 9), (1, 1))})
    trend = watch('[[queue]]\nname = "mail"\npop = "min"').run(2).trend
    assert (trend.oldest, trend.oldest_exact) == (pytest.approx(600, abs=60), False)
