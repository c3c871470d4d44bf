"""The runs of Bull and BullMQ, against a ledger that real workers keep."""

import json

import pytest

from queues.layouts.bullmq import attempts
from queues.messages.mask import MASK
from tests.frameworks.drivers.bull_runs import TypedBull, TypedBullMQ, TypedBullMQ4, TypedBullMQ5, job
from tests.support.processes import eventually
from tests.support.runs import counted, figures, gaps, stored_runs, total

SECRET = "hunter2-hunter2"


def mixed(**options):
    return [
        *(job("mail", {"to": f"ann-{at}"}, **options) for at in range(5)),
        job("charge", {"fails": 2}, attempts=3, **options),
        job("charge", {"fails": 9}, attempts=2, backoff={"type": "fixed", "delay": 20}, **options),
        job("render", {"ms": 60}, delay=30, **options),
    ]


@pytest.fixture
def driver(server):
    return TypedBullMQ(server)


@pytest.fixture
def watch(open_deck, background):
    def start(config=""):
        deck = background.start(open_deck(config))
        background.until(lambda: deck.monitor.leading)
        background.run(3)
        return deck

    return start


def coverage(deck):
    [stored] = deck.store.run_sources.coverage(deck.catalog.clients["default"].id).values()
    return stored.coverage


@pytest.mark.parametrize("Driver", [TypedBullMQ, TypedBullMQ5, TypedBullMQ4, TypedBull])
def test_each_attempt_is_counted_once_and_also_after_a_restart(Driver, server, watch, background):
    driver = Driver(server)
    driver.add("jobs", mixed())
    driver.finish("jobs")
    deck = watch()
    background.until(lambda: counted(deck) == driver.counted(), 90)
    assert counted(deck)["charge", "retried"] == 3
    [render] = [run for run in stored_runs(deck) if run.preview == '{"ms":60}']
    assert render.run_seconds >= 0.055 and render.wait_seconds >= 0 and "done" in render.result
    assert [run.error for run in stored_runs(deck, outcome="failed")] == ["boom 2"]

    background.stop(deck)
    driver.add("jobs", mixed())
    driver.finish("jobs")
    deck = watch()
    background.until(lambda: counted(deck) == driver.counted(), 90)
    background.stays(lambda: counted(deck) == driver.counted(), 4)
    assert total(deck).runs == 22 and gaps(deck) == []


def test_removed_jobs_keep_their_names_times_and_data_across_a_restart(driver, watch, background):
    driver.add("jobs", mixed(removeOnComplete=True, removeOnFail=True))
    background.stop(watch())
    deck = watch()
    driver.finish("jobs")
    background.until(lambda: counted(deck) == driver.counted(), 20)
    assert [run.outcome for run in stored_runs(deck, text="ANN-3")] == ["succeeded"]
    mail = figures(deck)["jobs", "mail"]
    assert (mail.arrived, mail.run_time.count, mail.wait.count, gaps(deck)) == (5, 5, 5, [])


def test_a_backlog_whose_events_were_trimmed_is_named_by_reading_ahead(driver, watch, background, r):
    driver.add("jobs", [job("mail", removeOnComplete=True)] * 20)
    r.xtrim("bull:jobs:events", maxlen=1, approximate=False)
    deck = watch()
    driver.finish("jobs")
    background.until(lambda: counted(deck) == {("mail", "succeeded"): 20}, 20)
    assert [gap.start for gap in gaps(deck)] == [0] and total(deck).wait.count == 20


def test_events_that_are_trimmed_unread_are_a_gap(driver, watch, background, r):
    driver.add("jobs", [job("mail")] * 10)
    deck = watch()
    assert total(deck).arrived == 10 and gaps(deck) == []
    driver.finish("jobs")
    r.xtrim("bull:jobs:events", maxlen=7, approximate=False)
    [gap] = background.until(lambda: gaps(deck), 20)
    assert counted(deck) == {("mail", "succeeded"): 3} and 0 < gap.start < gap.end


def test_forgotten_jobs_that_were_removed_have_no_type_and_are_a_gap(driver, watch, background, monkeypatch):
    monkeypatch.setattr(attempts, "MOST_OPEN", 4)
    driver.add("jobs", [job("mail", removeOnComplete=True)] * 10)
    driver.finish("jobs")
    deck = watch()
    assert total(deck).succeeded == 10 and counted(deck)["", "succeeded"] >= 6 and gaps(deck)


def test_a_job_whose_name_is_empty_is_no_gap(driver, watch):
    driver.add("jobs", [job("")])
    driver.finish("jobs")
    deck = watch()
    assert (total(deck).succeeded, gaps(deck)) == (1, [])


def test_a_job_that_puts_itself_off_has_not_failed(driver, watch):
    jobs = [job("poll", {"puts_off": 3}), job("flaky", {"fails": 2, "password": SECRET}, attempts=3)]
    driver.add("jobs", jobs)
    driver.finish("jobs")
    deck = watch()
    assert (
        counted(deck)
        == driver.counted()
        == {("poll", "succeeded"): 1, ("flaky", "retried"): 2, ("flaky", "succeeded"): 1}
    )
    assert [run.error for run in stored_runs(deck, outcome="retried")] == [
        f"Error: boom {n} {MASK}" for n in (2, 1)
    ]
    assert SECRET not in str(stored_runs(deck)) and stored_runs(deck)[0].worker == "first"


def test_a_reused_id_does_not_lend_its_data_to_an_earlier_run(driver, watch):
    driver.add("jobs", [job("old", {"to": "ann"}, jobId="same", removeOnComplete=True)])
    driver.finish("jobs")
    driver.add("jobs", [job("new", {"to": "bob"}, jobId="same")])
    deck = watch()
    assert counted(deck) == {("old", "succeeded"): 1} and stored_runs(deck)[0].preview is None


@pytest.mark.slow
def test_a_stalled_attempt_is_retried_and_has_no_run_time(driver, watch, r):
    driver.add("jobs", [job("render", {"ms": 1500})])
    options = json.dumps({"lockDuration": 400, "stalledInterval": 200})
    with driver.worker("jobs", TEST_OPTIONS=options):
        eventually(lambda: r.llen("bull:jobs:active"), 60)
    driver.finish("jobs", TEST_OPTIONS=json.dumps({"stalledInterval": 200}))
    deck = watch()
    [stalled] = stored_runs(deck, outcome="retried")
    assert "stalled" in stalled.error and stalled.run_seconds is None and total(deck).succeeded == 1


def test_one_queue_whose_events_cannot_be_read_says_so_and_stops_no_other(driver, watch, background, r):
    for queue in ("jobs", "broken"):
        driver.add(queue, [job("mail", {"blob": "x" * 20_000})])
    r.xadd("bull:jobs:events", {"event": "delayed", "jobId": "\xff", "delay": "soon"})
    r.xadd("bull:jobs:events", {"nonsense": ""})
    driver.finish("jobs")
    deck = watch()
    assert counted(deck) == {("mail", "succeeded"): 1} and "bytes, not read" in stored_runs(deck)[0].preview
    r.delete("bull:broken:events")
    r.set("bull:broken:events", "text")
    background.run(3)
    stored = deck.store.run_sources.coverage(deck.catalog.clients["default"].id)
    assert sorted(each.coverage.counts for each in stored.values()) == [False, True]


def test_idle_queues_cost_one_command_together(driver, watch, background, r):
    for queue in "abc":
        driver.add(queue, [job("mail")])
    deck = watch()
    r.config_resetstat()
    background.run(10)
    calls = {name: each["calls"] for name, each in r.info("commandstats").items()}
    assert total(deck).arrived == 3 and calls["cmdstat_xread"] <= 10 and "cmdstat_xrange" not in calls


@pytest.mark.parametrize("limit", [True, 2])
def test_bull_says_that_runs_are_missing_where_it_removes_jobs(limit, server, watch, background, clock):
    driver = TypedBull(server)
    driver.add("jobs", [job("mail")])
    driver.finish("jobs")
    deck = watch()
    background.until(lambda: total(deck).succeeded == 1, 90)
    assert gaps(deck) == []
    driver.add("jobs", [job("mail", removeOnComplete=limit)] * 5)
    driver.finish("jobs")
    background.until(lambda: gaps(deck), 90)
    assert ("runs are missing" in coverage(deck).note) == (limit is True)


@pytest.mark.parametrize(
    ("options", "missed"), [({"removeOnComplete": True}, True), ({"jobId": "own"}, False)]
)
def test_bull_has_a_gap_where_only_some_jobs_are_removed(options, missed, server, watch, background, clock):
    driver = TypedBull(server)
    driver.add("jobs", [job("mail")])
    driver.finish("jobs")
    deck = watch()
    background.until(lambda: total(deck).succeeded == 1, 90)
    driver.add("jobs", [job("mail"), job("ping", **options), job("mail")])
    driver.finish("jobs")
    clock.advance(60)
    background.until(lambda: counted(deck)["mail", "succeeded"] == 3, 90)
    assert bool(gaps(deck)) == missed


def test_bull_counts_a_job_of_a_worker_whose_clock_is_behind(server, watch, background, r):
    driver = TypedBull(server)
    driver.add("jobs", [job("mail")] * 2)
    driver.finish("jobs")
    [(_, ended)] = r.zpopmin("bull:jobs:completed")
    deck = watch()
    background.until(lambda: total(deck).succeeded == 1, 90)
    r.zadd("bull:jobs:completed", {"1": ended - 10_000})
    background.until(lambda: total(deck).succeeded == 2, 10)
    background.stays(lambda: total(deck).succeeded == 2, 4)


def test_a_bull_queue_whose_keys_have_gone_has_no_gap_and_is_followed_again(server, watch, background, r):
    driver = TypedBull(server)
    driver.add("jobs", [job("mail")])
    deck = watch()
    r.flushall()
    background.run(6)
    driver.add("jobs", [job("mail")])
    driver.finish("jobs")
    background.until(lambda: total(deck).succeeded == 1, 90)
    assert gaps(deck) == []


def test_a_large_result_is_not_searched_for_secrets_and_is_left_out(driver, watch, r):
    driver.add("jobs", [job("mail")])
    result = json.dumps({"token": SECRET, "rows": list(range(10_000))})
    r.xadd("bull:jobs:events", {"event": "completed", "jobId": "1", "returnvalue": result})
    [run] = stored_runs(watch())
    assert run.result == f"({len(result):,} bytes, not read)"


@pytest.mark.slow
def test_a_death_in_a_dead_set_held_at_one_length_is_seen_though_its_queue_has_no_turn(
    driver, watch, background, monkeypatch
):
    def die():
        driver.add("jobs", [job("charge", {"fails": 1}, removeOnFail=1)])
        driver.finish("jobs")

    def sample():
        return deck.store.samples.latest(deck.catalog.clients["default"].id)

    monkeypatch.setattr("queues.monitor.sampler.READ_AFTER_A_REST", 0)
    die()
    deck = watch()
    background.until(lambda: sample().resting)
    die()
    background.until(lambda: sample().queue_stats[0].deaths.new == 1, 30)
