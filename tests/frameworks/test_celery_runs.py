"""Celery's runs and task events, with real workers."""

import json

import pytest

from queues.errors import Conflict, Forbidden
from queues.model.queue import State
from queues.operations.wording import outcome
from tests.frameworks.drivers.celery import CeleryDriver
from tests.frameworks.suite import count, stats
from tests.support.celery_events import Heartbeats, Listener, bind, envelope
from tests.support.operations import act, messages
from tests.support.processes import eventually
from tests.support.runs import figures, gaps, stored_runs, total

PARTS = ["ok"] * 5 + ["fail"] * 3 + ["retry"] * 2
"""They make 12 runs."""
PREFORK = ["--pool=prefork", "--concurrency=2"]
slow = pytest.mark.slow


@pytest.fixture
def driver(server):
    driver = CeleryDriver(server)
    driver.settings = {}
    driver.options.append("--heartbeat-interval=1")
    return driver


@pytest.fixture
def beats(r, cleanup):
    beats = Heartbeats(r)
    cleanup.callback(beats.close)
    return beats


@pytest.fixture
def listen(open_deck, r):
    return lambda **more: Listener(open_deck("", **more), r)


def writes(r):
    names = ("lpush", "sadd", "expire", "eval", "evalsha")
    return {name: r.info("commandstats").get(f"cmdstat_{name}", {}).get("calls") for name in names}


def test_events_results_and_heartbeats_together_count_each_run_once_and_mask_it(driver, beats, listen):
    driver.options.append("--task-events")
    driver.send("mail", PARTS, kwargs={"password": "hunter2-hunter2", "seconds": 0.02})
    listener = listen()
    with driver.worker("mail"):
        beats.wait_for(12)
        listener.until(lambda: total(listener.deck).runs >= 12)
        assert stats(listener.deck, "mail").workers == 1
        (worker,) = listener.deck.workers(listener.deck.catalog.find("mail"))
    assert listener.outcomes() == {("mail", "play"): (7, 3, 2, 0)}
    runs = stored_runs(listener.deck)
    assert (worker.queues, worker.alive, {run.worker for run in runs}) == (("mail",), True, {worker.name})
    assert all(run.run_seconds >= 0.02 and run.wait_seconds >= 0 for run in runs)
    assert all("password" in run.preview and "hunter2" not in repr(run) for run in runs)
    assert {run.error for run in runs if run.outcome == "failed"} == {"RuntimeError('boom')"}
    coverage = listener.coverage("mail")
    assert (coverage.times, coverage.arrivals, coverage.remedy) == (True, False, None)
    assert "leaves out the time in the queue" in coverage.note
    assert (gaps(listener.deck), listener.skipped()) == ([], {})


@slow
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"task_ignore_result": True}, {("mail", ""): (0, 0, 0, 12)}),
        ({"task_track_started": True}, {("mail", ""): (7, 3, 2, 0)}),
        ({"result_extended": True}, {("mail", "play"): (7, 3, 2, 0)}),
    ],
)
def test_without_events_qdeck_counts_what_it_hears_and_sends_nothing(
    driver, beats, listen, r, settings, expected
):
    driver.settings = settings
    driver.send("mail", PARTS)
    commands = r.pubsub(ignore_subscribe_messages=True)
    commands.psubscribe("*pidbox*")
    listener = listen()
    with driver.worker("mail"):
        beats.wait_for(12)
        before = writes(r)
        assert listener.outcomes() == expected
        assert writes(r) == before
    assert [commands.get_message(timeout=0.1) for _ in range(2)] == [None, None]
    commands.close()
    coverage = listener.coverage("mail")
    assert (coverage.outcomes, coverage.times) == ("task_ignore_result" not in settings, False)
    assert coverage.remedy == "enable_events"


@slow
def test_a_prefork_worker_with_a_prefix_and_another_database_tells_every_kind_of_end(
    driver, beats, listen, server
):
    url = f"redis://127.0.0.1:{server.port}/"
    driver.variables = {"TEST_REDIS_URL": url + "3", "TEST_CELERY_RESULTS": url + "5"}
    driver.options = [*PREFORK, "--task-events", "--heartbeat-interval=1"]
    driver.settings = {
        "broker_transport_options": {"global_keyprefix": "shop:"},
        "task_send_sent_event": True,
        "task_acks_late": True,
    }
    driver.send("other", ["ok"])
    listener = listen(url=url + "3")
    failed = driver.send("mail", [*PARTS, "reject", "ignore", "die"])[5]
    driver.send("mail", ["ok"], expires=-1)
    driver.send("mail", ["fail", "ok", "ok"], chained=True)
    (late,) = driver.send("mail", ["ok"], countdown=2)
    with driver.worker("mail"):
        beats.wait_for(18)
        listener.until(lambda: total(listener.deck).judged >= 17)
    found = listener.outcomes()
    assert found == {("mail", "play"): (9, 5, 3, 0), (None, ""): (0, 0, 0, 1)}
    deck = listener.deck
    assert figures(deck)["mail", "play"].arrived == 16
    waits = {run.id: run.wait_seconds for run in stored_runs(deck)}
    assert waits[late] < waits[failed] or waits[late] < 2
    assert count(deck, "celery results in db 5", State.DEAD) >= 5
    assert failed in {json.loads(each.body)["job_id"] for each in messages(deck, "celery results in db 5")}


@slow
def test_runs_are_counted_once_while_events_come_on_and_they_stay_on_for_new_workers(
    driver, beats, listen, r
):
    driver.send("other", ["ok"])
    driver.send("mail", ["ok"] * 7 + ["fail", "retry", "retry"])
    listener = listen()
    deck = listener.deck
    with driver.worker("mail"):
        beats.wait_for(12)
        driver.send("mail", ["ok"] * 30, kwargs={"seconds": 0.03})
        assert (
            outcome(act(deck, "enable_events"))
            == "Task events are kept on from now on. 1 worker turned them on."
        )
        beats.wait_for(42)
        listener.until(lambda: total(deck).runs >= 42)
    assert deck.catalog.find("mail").keeps_events_on
    deck.monitor.release_leases()
    deck.close()
    listener = listen()
    deck = listener.deck
    with driver.worker("mail"):
        listener.until(lambda: ("mail",) in [each.queues for each in listener.workers()])
        ids = driver.send("mail", ["ok", "fail"])
        listener.until(lambda: total(deck).runs >= 44)
        assert outcome(act(deck, "disable_events")).endswith("1 worker turned them off.")
        beats.wait_for(44, workers=2)
    all_runs = listener.settle()
    assert (all_runs.succeeded, all_runs.failed, all_runs.retried, all_runs.unknown) == (40, 2, 2, 0)
    assert all(run.run_seconds is not None for run in stored_runs(deck) if run.id in ids)
    assert figures(deck)["mail", "play"].failed == 1
    assert not deck.catalog.find("mail").keeps_events_on
    assert not r.exists("_kombu.binding.reply.celery.pidbox")
    assert all(r.ttl(key) > 0 for key in r.scan_iter("*.reply.*"))
    assert [(gap.start > 0, gap.end > gap.start) for gap in gaps(deck) if not gap.queue_id] == [(True, True)]


def test_events_cannot_be_turned_on_for_another_layout_nor_be_kept_on_in_read_only_mode(listen, open_deck, r):
    bind(r, "mail")
    r.rpush("plain", "x")
    deck = open_deck("")
    deck.monitor.look_now()
    with pytest.raises(Conflict, match="no task events"):
        act(deck, "enable_events", "plain")
    assert outcome(act(deck, "enable_events")).endswith("No worker is listening to remote control now.")
    before = r.info("commandstats")["cmdstat_publish"]["calls"]
    listener = listen(read_only=True)
    listener.turn()
    assert listener.deck.catalog.find("mail").keeps_events_on
    assert (r.info("commandstats")["cmdstat_publish"]["calls"], listener.coverage().remedy) == (before, None)
    with pytest.raises(Forbidden):
        act(listener.deck, "disable_events")


def test_the_dialog_says_what_will_be_sent_and_the_api_takes_the_action(open_client, r):
    bind(r, "mail")
    client = open_client("")
    dialog = client.post("/confirm?queue=mail&action=enable_events", headers={"HX-Request": "true"}).text
    assert "Turn on task events?" in dialog and "enable_events and active_queues" in dialog
    started = client.post("/api/v1/operations", json={"action": "enable_events", "queue": "mail"}).json
    assert client.application.extensions["deck"].operations.wait(started["id"], 30).status == "done"
    assert "Turn on task events" in client.get("/activity").text
    beat = envelope({"type": "worker-heartbeat", "hostname": "celery@one", "processed": 1, "active": 1})
    page = eventually(
        lambda: (
            r.publish("/0.celeryev/worker.heartbeat", beat)
            and "celery@one" in (text := client.get("/queue/panels?queue=mail").text)
            and text
        )
    )
    assert "Turn off task events" in page and "Requeue its" not in page
