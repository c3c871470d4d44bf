"""The schedules of real schedulers: listing them, running one now, and noticing a missed run."""

import json
import time

import pytest

from queues.alerts.check import CheckResult, check_server
from queues.errors import Conflict, Invalid, NotFound
from queues.monitor.schedules.query import SchedulesQuery
from queues.operations.timeline import read_timeline
from tests.frameworks.drivers.bull import Bull4, OldestBull4
from tests.frameworks.drivers.bullmq import BullMQ4, BullMQ5, BullMQ6
from tests.frameworks.drivers.celery import CeleryDriver
from tests.frameworks.drivers.schedulers import (
    BullScheduling,
    RedBeatDriver,
    RQSchedulingDriver,
    SidekiqCronDriver,
)
from tests.support.operations import act
from tests.support.processes import eventually

HOURLY = {"every": 3_600_000, "startDate": "2100-01-01"}
YEARLY = "0 0 1 7 *"
YEARLY_IN_WORDS = "At 00:00 on July 1"
slow = pytest.mark.slow


@pytest.fixture
def deck(open_deck):
    return open_deck("", poll="1s")


def listed(deck):
    return {each.name: each for each in deck.schedules.look_now(SchedulesQuery()).schedules}


def stored(deck):
    return {each.name: each for each in deck.schedules.latest(SchedulesQuery()).schedules}


def queue_names(deck):
    return sorted(each.name for each in deck.monitor.look_now().queue_stats)


def alerts(deck):
    found = deck.store.alerts.between([deck.catalog.clients["default"].id], 0, 1e11, None, 100)
    return [each for each in found if each.rule_id.startswith("missed-schedule")]


def statuses(deck):
    return sorted(each.status for each in alerts(deck))


def removals(deck):
    events = read_timeline(deck.catalog, deck.store, None, 0, 1e11).events
    return [each.text for each in events if each.text.startswith("The schedule")]


def run_now(deck, name, queue="", **more):
    return act(deck, "run_schedule", queue, schedule=name, **more)


def upsert(server, tag, rule, queue="mail"):
    BullScheduling(BullMQ6(server)).call("upsert", queue, tag=tag, rule=rule)


def remove_next_job(r):
    (id,) = r.zrange("bull:mail:delayed", 0, -1)
    r.delete("bull:mail:delayed", b"bull:mail:" + id)


@pytest.mark.parametrize(
    ("kind", "call", "field"),
    [
        (BullMQ6, "upsert", "pattern"),
        pytest.param(Bull4, "repeat", "cron", marks=slow),
        *((kind, "repeat", "pattern") for kind in (BullMQ5, BullMQ4)),
        (BullMQ5, "upsert", "pattern"),
        (OldestBull4, "repeat", "cron"),
    ],
)
def test_a_series_of_bull_is_listed_runs_once_now_and_is_missed_without_its_job(
    server, r, deck, kind, call, field
):
    driver = kind(server)
    BullScheduling(driver).call(call, "mail", tag="send", id="a:b", rule={field: YEARLY, "tz": "Asia/Tokyo"})
    series = r.zrange("bull:mail:repeat", 0, -1, withscores=True)
    found = listed(deck)["send"]
    assert (found.layout, found.queue, found.every) == (driver.layout, "mail", YEARLY_IN_WORDS)
    assert (found.zone, found.last_at, found.next_at) == ("Asia/Tokyo", None, series[0][1] / 1000)
    assert not found.missed and "send" in found.data and "hunter2" not in found.data
    done = run_now(deck, "send", key="once")
    assert (run_now(deck, "send", key="once").id, done.summary) == (done.id, "Run “send” now")
    (id,) = (each for each in r.lrange("bull:mail:wait", 0, -1) if each.startswith(b"qdeck-"))
    assert json.loads(r.hget(b"bull:mail:" + id, "opts"))["attempts"] == 3
    with driver.worker("mail"):
        driver.wait_until_ran(["send"])
    assert (driver.ran(), r.zrange("bull:mail:repeat", 0, -1, withscores=True)) == ({"send": 1}, series)
    assert queue_names(deck) == ["mail"]
    remove_next_job(r)
    assert [(each.missed, each.next_at) for each in listed(deck).values()] == [(True, None)]


@slow
@pytest.mark.parametrize(("kind", "call"), [(BullMQ6, "upsert"), (Bull4, "repeat"), (BullMQ4, "repeat")])
def test_a_series_that_has_reached_its_limit_is_finished_and_not_missed(server, deck, clock, kind, call):
    driver = kind(server)
    BullScheduling(driver).call(call, "mail", tag="send", rule={"every": 100, "limit": 2})
    with driver.worker("mail"):
        eventually(lambda: driver.ran() == {"send": 2} and not driver.r.llen("bull:mail:active"), 60)
    clock.advance(3600)
    found = listed(deck)["send"]
    assert (found.state, found.missed, found.every) == ("finished", False, "Every 0.1 seconds")


@slow
@pytest.mark.parametrize("kind", [Bull4, BullMQ4, BullMQ5])
def test_repeatable_jobs_with_colons_in_their_names_and_namesakes_are_told_apart(server, deck, kind):
    for hours, id in ((1, None), (2, "7"), (3, "a:b")):
        rule = {"every": hours * 3_600_000, "endDate": 4e12 if id == "7" else None}
        given = {"rule": {name: value for name, value in rule.items() if value}} | ({"id": id} if id else {})
        BullScheduling(kind(server)).call("repeat", "mail", tag="t", job="mail:send", **given)
    found = listed(deck)
    assert [(each.task, each.state) for each in found.values()] == [("mail:send", "active")] * 3
    assert {each.every for each in found.values()} == {"Every hour", "Every 2 hours", "Every 3 hours"}
    assert run_now(deck, min(found)).changed == 1


def test_a_lost_job_alerts_until_it_is_back_and_a_removal_goes_on_the_timeline_once(
    server, r, deck, background
):
    upsert(server, "digest", HOURLY)
    background.start(deck)
    background.until(lambda: stored(deck))
    remove_next_job(r)
    (alert,) = background.until(lambda: alerts(deck))
    assert "“digest” has no next job" in alert.summary
    background.run(1)
    assert "“digest”" in deck.monitor.overview().select(None, None)[0].health.summary
    upsert(server, "digest", HOURLY)
    background.until(lambda: statuses(deck) == ["resolved"])
    remove_next_job(r)
    background.until(lambda: statuses(deck) == ["firing", "resolved"])
    BullScheduling(BullMQ6(server)).call("unschedule", "mail", tag="digest")
    background.until(lambda: statuses(deck) == ["resolved", "withdrawn"])
    background.run(6)
    assert removals(deck) == ["The schedule “digest” was removed. Its rule was: Every hour."]


@slow
def test_a_pause_and_a_restart_of_qdeck_raise_no_alarm_but_a_late_run_does(
    server, open_deck, background, clock
):
    upsert(server, "digest", {"pattern": YEARLY})
    BullMQ6(server).call("pause", "mail")
    first = background.start(open_deck("", poll="1s"))
    due = background.until(lambda: stored(first))["digest"].next_at
    background.run(6)
    background.stop(first)
    clock.set(due + 3600)
    deck = background.start(open_deck("", poll="1s"))
    background.stays(lambda: not alerts(deck), 15)
    BullMQ6(server).call("resume", "mail")
    background.stays(lambda: not alerts(deck), 40)
    assert "overdue" in background.until(lambda: alerts(deck))[0].summary


@slow
def test_built_in_off_silences_the_alert_and_check_needs_no_dashboard(server, r, open_deck, background):
    upsert(server, "digest", HOURLY)
    remove_next_job(r)
    deck, result = open_deck(""), CheckResult()
    ((client, sample),) = deck.monitor.sample_all()
    check_server(result, deck.catalog, deck.store, client, sample, alone=True)
    assert "“digest” has no next job" in result.broken[0]
    deck = open_deck('[[alert]]\nqueue = "mail"\nbuilt_in_off = ["missed-schedule"]', poll="1s")
    background.start(deck)
    background.stays(lambda: not alerts(deck), 20)
    assert stored(deck)["digest"].confirmed


@slow
def test_a_muted_queues_missed_schedule_is_announced_only_once_the_mute_is_lifted(
    server, r, deck, background
):
    upsert(server, "digest", HOURLY)
    remove_next_job(r)
    deck.alerts.mute_glob("mail", None, 3600, "tester")
    background.start(deck)
    background.until(lambda: alerts(deck))
    background.stays(lambda: alerts(deck)[0].announced_at is None, 5)
    deck.alerts.mute_glob("mail", None, 0, "tester")
    background.until(lambda: alerts(deck)[0].announced_at)


def test_an_ambiguous_name_is_refused_and_a_bad_entry_stops_no_other(server, r, deck):
    for queue in ("mail", "billing"):
        upsert(server, "digest", HOURLY, queue)
    r.zadd("bull:mail:repeat", {"nonsense": 1, "wrong type": 2, "endless": float("inf")})
    r.set("bull:mail:repeat:wrong type", 1)
    r.hset("bull:mail:repeat:digest", "data", json.dumps("x" * 200_000))
    states = [each.state for each in deck.schedules.look_now(SchedulesQuery()).schedules]
    assert states == ["unreadable"] * 3 + ["active"] * 2
    with pytest.raises(Invalid, match="layout=bullmq queue=billing"):
        run_now(deck, "digest")
    with pytest.raises(Conflict, match="too large"):
        run_now(deck, "digest", "mail")
    with pytest.raises(NotFound):
        run_now(deck, "other")
    assert (run_now(deck, "digest", "billing").changed, r.llen("bull:billing:wait")) == (1, 1)


@slow
def test_queues_with_no_schedules_cost_no_command(server, r, deck, clock):
    BullMQ6(server).enqueue("mail", ["a"])
    ((client, sample),) = deck.monitor.sample_all()
    deck.store.samples.save(client.id, sample)
    assert deck.monitor.servers["default"].leadership.renew()
    r.config_resetstat()
    for loop in deck.schedules.loops:
        loop.turn()
    assert set(r.info("commandstats")) == {"cmdstat_config|resetstat"}


@slow
@pytest.mark.parametrize("prefix", ["redbeat:", "shop"])
def test_redbeats_entries_are_listed_and_run_now_and_a_stopped_beat_is_noticed(
    server, r, deck, clock, prefix
):
    driver = RedBeatDriver(server)
    driver.settings |= {"redbeat_key_prefix": prefix, "timezone": "Asia/Tokyo"}
    driver.call("save", "mail", tag="often", every=0.01)
    driver.call("save", "mail", tag="off", every=1, enabled=False)
    driver.call(
        "save",
        None,
        tag="unlucky",
        cron={"minute": 0, "hour": [9], "day_of_month": 13, "day_of_week": "friday"},
    )
    driver.call("tick", None)
    found = listed(deck)
    assert queue_names(deck) == ["mail"]
    assert found["often"].last_at and found["unlucky"].last_at is None
    assert (found["unlucky"].zone, found["unlucky"].queue) == ("Asia/Tokyo", "mail")
    assert time.strftime("%a %d %H:%M", time.gmtime(found["unlucky"].next_at)) == "Fri 13 00:00"
    assert "hunter2" not in found["often"].data
    series = r.zrange(f"{prefix}:schedule", 0, -1, withscores=True)
    run_now(deck, "unlucky")
    with driver.worker("mail"):
        driver.wait_until_ran(["often", "unlucky"])
    assert driver.ran() == {"often": 1, "unlucky": 1}
    assert r.zrange(f"{prefix}:schedule", 0, -1, withscores=True) == series
    # A restart of beat can leave a score that lies long before the run.
    r.zadd(f"{prefix}:schedule", {f"{prefix}unlucky": 1000})
    clock.advance(120)
    # It gives an overdue entry the present as its score, and may then wait for a dead beat's lock.
    r.zadd(f"{prefix}:schedule", {f"{prefix}often": clock.now() - 1})
    assert {name: each.missed for name, each in listed(deck).items()} == {
        "often": True,
        "off": False,
        "unlucky": False,
    }
    CeleryDriver(server).enqueue("other", ["x"])
    assert listed(deck)["unlucky"].queue is None
    with pytest.raises(Invalid, match="queue=other"):
        run_now(deck, "unlucky")
    assert (run_now(deck, "unlucky", "other").changed, r.llen("other")) == (1, 2)


@slow
def test_redbeat_in_another_watched_database_alerts_on_the_brokers_queue(
    server, r, open_deck, background, clock
):
    driver, other = RedBeatDriver(server), f"redis://127.0.0.1:{server.port}/1"
    driver.settings |= {"redbeat_redis_url": other}
    driver.call("save", "mail", tag="often", every=0.01)
    driver.call("tick", None)
    config = f'[[server]]\nname = "beat"\nurl = "{other}"'
    deck = background.start(open_deck(config, poll="1s"))
    background.until(lambda: stored(deck), 20)
    clock.advance(120)
    (alert,) = background.until(lambda: alerts(deck), 30)
    assert (alert.queue, stored(deck)["often"].server) == ("mail", "beat")
    assert (run_now(deck, "often").changed, r.llen("mail")) == (1, 2)


@slow
def test_sidekiq_crons_next_runs_are_fugits_also_in_a_zone_that_is_not_stored(server, deck, clock):
    driver = SidekiqCronDriver(server)
    rules = ["30 4 * * *", "0 9 * * 1-5 Europe/Berlin", "@monthly", "every 3 hours", "every day at 5pm"]
    rules += ["every monday at 9:30", "every day at noon", "every weekday at 7"]
    jobs = [{"name": rule, "cron": rule} for rule in rules]
    jobs += [
        {"name": "odd", "cron": "every day at five"},
        {"name": "off", "cron": "* * * * *", "status": "disabled"},
    ]
    due = driver.call("save", "mail", jobs=jobs, zone="Asia/Kolkata")
    found = listed(deck)
    assert {rule: found[rule].next_at for rule in rules} == {rule: due[rule] for rule in rules}
    assert (found["odd"].every, found["odd"].is_doubtful) == ("every day at five", True)
    clock.advance(40 * 86400)
    assert {name for name, each in listed(deck).items() if each.missed} == set(rules)


@slow
def test_a_job_of_sidekiq_cron_runs_now_and_its_alert_ends_with_its_next_run(
    server, r, deck, background, clock
):
    driver = SidekiqCronDriver(server)
    r.lpush("queue:mail", json.dumps({"class": "TagJob", "args": ["a"], "queue": "mail", "jid": "0" * 24}))
    due = driver.call("save", "mail", jobs=[{"name": "yearly", "cron": YEARLY + " UTC"}])["yearly"]
    assert queue_names(deck) == ["mail"]
    run_now(deck, "yearly")
    with driver.worker("mail"):
        driver.wait_until_ran(["yearly"])
    clock.set(due + 60)
    background.start(deck)
    background.stays(lambda: not alerts(deck), 30)
    background.until(lambda: alerts(deck))
    driver.call("poll", "mail", at=due + 5)
    background.until(lambda: statuses(deck) == ["resolved"])
    assert stored(deck)["yearly"].last_at == pytest.approx(time.time(), abs=300)
    assert (driver.ran()["yearly"], queue_names(deck)) == (1, ["mail"])


@slow
def test_rq_schedulers_jobs_are_listed_and_copied_and_late_one_off_jobs_are_overdue(
    server, r, deck, background
):
    driver = RQSchedulingDriver(server)
    r.sadd("rq:queues", "rq:queue:mail")
    driver.call("schedule", "mail", one_offs=25)
    found = listed(deck)
    assert queue_names(deck) == ["mail"]
    assert (found["hourly"].every, found["rq_app.send"].every) == ("Every hour", YEARLY_IN_WORDS)
    assert "hunter2" not in found["rq_app.send"].data
    series = r.zrange("rq:scheduler:scheduled_jobs", 0, -1, withscores=True)
    assert run_now(deck, "hourly").changed == 1
    with driver.worker("mail"):
        driver.wait_until_ran(["hourly"])
    assert r.zrange("rq:scheduler:scheduled_jobs", 0, -1, withscores=True) == series
    assert (driver.ran(), r.hget("rq:job:hourly", "status")) == ({"hourly": 1}, b"scheduled")
    background.start(deck)
    (alert,) = background.until(lambda: alerts(deck))
    assert (alert.queue, "25 jobs overdue" in alert.summary) == ("mail", True)
    driver.call("poll", "mail")
    background.until(lambda: statuses(deck) == ["resolved"])
    assert removals(deck) == []


@slow
def test_a_stopped_rq_cron_is_missed_and_only_its_successor_can_remove_a_schedule(
    server, deck, background, clock
):
    driver = RQSchedulingDriver(server)
    process = driver.call("cron", "mail", names=["kept", "dropped"])
    background.start(deck)
    found = background.until(lambda: stored(deck))["kept"]
    assert (found.every, found.next_at - found.last_at) == ("Every 10 minutes", 600)
    assert "hunter2" not in found.data
    with pytest.raises(Conflict, match="pickle"):
        run_now(deck, "kept")
    background.run(6)
    driver.call("stop_cron", "mail", process=process)
    clock.advance(700)
    background.until(lambda: statuses(deck) == ["firing", "firing"])
    assert (removals(deck), queue_names(deck)) == ([], ["mail"])
    driver.call("cron", "mail", names=["kept"])
    clock.set(None)
    clock.rest(1)
    background.until(lambda: statuses(deck) == ["resolved", "withdrawn"], 1000)
    assert len(removals(deck)) == 1
