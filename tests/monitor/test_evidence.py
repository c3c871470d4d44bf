from itertools import count
from random import Random

import pytest

from queues.model.health import Rank
from tests.support.operations import MAIL
from tests.support.watching import Line


def behaviour(watching):
    return watching.learnt and watching.learnt.behaviour


def feed(r, key, cap):
    numbers = count()

    def push(_):
        for _ in range(3):
            r.pipeline().lpush(key, next(numbers)).ltrim(key, 0, cap - 1).execute()

    return push


@pytest.mark.parametrize(("push", "pop", "end"), [("lpush", "rpop", "right"), ("rpush", "lpop", "left")])
@pytest.mark.parametrize(("arriving", "leaving"), [(15, 10), (10, 10), (0, 5)])
def test_a_list_that_is_worked_off_shows_its_end_and_that_it_is_a_queue(
    r, watch, push, pop, end, arriving, leaving
):
    line = Line(r, push=push, pop=pop)
    line.fill(500)
    mail = watch("")
    mail.run(12, line.at(arriving, leaving, evenly=True))
    assert (mail.learnt.pop_observed, behaviour(mail), mail.stats.use) == (end, "queue", "queue")


def test_pushes_alone_show_no_consuming_end(r, watch):
    line = Line(r)
    line.fill(5)
    mail = watch("")
    mail.run(12, line.at(5, 0))
    assert (mail.learnt.push_observed, mail.learnt.pop_observed, behaviour(mail)) == ("left", None, None)


def test_a_few_messages_taken_from_the_other_end_do_not_overturn_what_was_seen(r, watch):
    line = Line(r)
    line.fill(500)
    mail = watch("")
    mail.run(5, line.at(5, 5))
    mail.run(5, lambda _: r.lpop("mail"))
    assert mail.learnt.pop_observed == "right"


def test_a_list_that_is_often_emptied_is_a_queue(r, watch):
    r.lpush("mail", "a")
    mail, numbers = watch(""), count()
    for _ in range(4):
        mail.run(1, lambda _: r.rpop("mail"))
        mail.run(1, lambda _: r.lpush("mail", next(numbers)))
    assert (behaviour(mail), mail.learnt.pop_observed) == ("queue", None)


def test_a_feed_from_which_one_entry_is_taken_back_never_pages(r, watch):
    r.lpush("feed:user:7", "a", "b", "c")
    feed = watch("", "feed:user:7")
    feed.run(5)
    feed.run(1, lambda _: r.lpop("feed:user:7"))
    feed.run(200)
    assert (feed.firing, feed.health.rank, behaviour(feed)) == ([], Rank.UNSURE, None)


def test_a_list_that_is_replaced_now_and_then_is_not_taken_for_a_queue(r, watch):
    r.rpush("top", "a")
    top = watch("", "top")
    for turn in range(6):
        r.pipeline().delete("top").rpush("top", *(f"{turn}-{at}" for at in range(5 + turn))).execute()
        top.run(10)
    assert behaviour(top) is None


def test_a_list_that_ltrim_holds_at_one_length_is_a_feed(r, watch):
    push = feed(r, "recent", 20)
    push(0)
    recent = watch("", "recent")
    recent.run(20, push)
    assert behaviour(recent) == "capped"


def test_a_queue_that_ltrim_holds_at_one_length_stays_a_queue_and_warns(r, watch):
    mail = watch(MAIL)
    mail.run(80, feed(r, "mail", 20))
    assert (mail.stats.use, mail.health.level) == ("queue", "warning")
    assert mail.health.summary.count("messages") == 1


def test_a_set_whose_members_get_new_scores_is_no_queue(r, watch):
    r.zadd("job-counts", {"a": 1, "b": 2, "c": 3})
    counts = watch("", "job-counts")
    counts.run(4, lambda _: r.zincrby("job-counts", 1, "c"))
    assert behaviour(counts) == "rescored"


def test_a_window_that_old_times_drop_out_of_is_not_taken_for_a_queue(r, watch):
    numbers = count()
    r.zadd("events", {f'{{"n":{next(numbers)}}}': 1_700_000_000 + at for at in range(100)})
    events = watch("", "events")

    def slide(_):
        r.zadd("events", {f'{{"n":{next(numbers)}}}': events.now for _ in range(4)})
        r.zpopmin("events", 3)

    events.run(20, slide)
    assert behaviour(events) is None


@pytest.mark.parametrize(("push", "oldest"), [("lpush", "right"), ("rpush", "left")])
def test_one_new_dead_letter_shows_the_order_of_the_dead_list(r, watch, push, oldest):
    r.lpush("mail:dead", "a")
    mail = watch("")
    mail.run(1, lambda _: getattr(r, push)("mail:dead", "b"))
    assert mail.learnt.dead_oldest_observed == oldest


def test_the_warning_of_a_cap_ends_when_the_length_changes(r, watch):
    mail = watch(MAIL)
    mail.run(30, feed(r, "mail", 20))
    assert mail.stats.trend.capped
    assert not mail.run(1, lambda _: r.lpush("mail", "more")).trend.capped


def test_a_list_that_is_named_like_a_queue_is_not_taken_for_a_feed(r, watch):
    push = feed(r, "jobs", 20)
    push(0)
    jobs = watch("", "jobs")
    jobs.run(20, push)
    assert (behaviour(jobs), jobs.stats.use) == (None, "unsure")


def test_workers_that_keep_exact_pace_beside_a_feed_are_not_hidden(r, watch):
    line = Line(r, "invoices")
    line.fill(30)
    invoices = watch("", "invoices")
    invoices.run(20, line.at(1, 1, evenly=True), feed(r, "log", 5))
    assert invoices.stats.use == "unsure"
    assert invoices.run(10, line.at(1, 0, evenly=True), feed(r, "log", 5)).use == "queue"


def test_a_list_with_any_name_is_a_feed_where_nothing_is_popped(r, watch):
    push = feed(r, "wall", 20)
    push(0)
    wall = watch("", "wall")
    wall.run(20, push)
    assert behaviour(wall) == "capped"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["recently viewed", "trimmed now and then", "ring"])
def test_lists_that_lose_elements_to_no_worker_are_not_taken_for_queues(r, watch, kind, seed):
    random, turns = Random(seed), count()
    r.lpush("things", *(f"p{at}" for at in range(8 if kind == "recently viewed" else 50)))
    things = watch("", "things")

    def play(_):
        turn = next(turns)
        if kind == "ring":
            r.rpoplpush("things", "things")
        elif kind == "recently viewed":
            item = f"p{random.randrange(25)}"
            r.pipeline().lrem("things", 0, item).lpush("things", item).ltrim("things", 0, 19).execute()
        else:
            if turn % 10 == 9:
                r.ltrim("things", 0, 49)
            r.lpush("things", *(f"{turn}-{at}" for at in range(random.randint(1, 4))))

    things.run(100, play)
    assert behaviour(things) != "queue"


def test_a_list_that_is_worked_off_in_one_batch_each_minute_is_a_queue(r, watch):
    line = Line(r)
    line.fill(1)
    mail = watch("")
    for _ in range(3):
        mail.run(29, line.at(2, 0, evenly=True))
        mail.run(1, lambda _: r.rpop("mail", 1000))
    assert behaviour(mail) == "queue"


def test_workers_that_keep_exact_pace_after_a_pause_are_no_cap(r, watch):
    line = Line(r)
    line.fill(30)
    mail = watch(MAIL)
    mail.run(6, line.at(1, 0, evenly=True))
    mail.run(90, line.at(1, 1, evenly=True), feed(r, "log", 5))
    assert (mail.health.summary, mail.flow.outflow) == ("Healthy", 60)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "alerts"), [("ratelimit:acme", []), ("exchange_rates", ["stalled"])])
def test_a_rate_limiter_whose_old_requests_are_popped_pages_nobody_once_its_client_rests(
    r, watch, name, alerts
):
    line = Line(r, name, push="rpush", pop="lpop")
    line.fill(60)
    limiter = watch("", name)
    limiter.run(30, line.at(2, 2))
    limiter.run(200)
    assert limiter.firing == alerts


def test_a_leaderboard_that_fills_up_and_then_keeps_its_best_is_no_backlog(r, watch):
    numbers = count()

    def play(_):
        r.zadd("top100", {f"player{number}": number for number in (next(numbers) for _ in range(3))})
        r.zremrangebyrank("top100", 0, -101)

    play(0)
    r.zadd("top100", {'{"guest": 1}': -1})
    top = watch("", "top100")
    top.run(50, play)
    assert behaviour(top) == "capped"
