"""The list of all workers, their deaths, and the commands to them, with real workers."""

import base64
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from queues import codec
from queues.cli.workers import workers as workers_command
from queues.errors import Conflict, Forbidden, NotFound
from queues.layouts.celery import commands as celery_commands
from queues.model.measures import MEASURES
from queues.model.queue import State
from queues.model.worker import GONE_FOR
from queues.operations.request import ActionRequest
from queues.operations.timeline import read_timeline
from queues.operations.wording import outcome
from tests.frameworks.drivers.bullmq import BullMQ6
from tests.frameworks.drivers.celery import CeleryDriver
from tests.frameworks.drivers.rq import RQ1Driver, RQDriver
from tests.frameworks.drivers.sidekiq import SidekiqDriver
from tests.frameworks.recording import commands_during
from tests.frameworks.suite import stats
from tests.support.celery_events import Listener, bind, envelope
from tests.support.operations import act
from tests.support.processes import eventually

slow = pytest.mark.slow
PREFORK, THREADS = (["--pool=" + pool, "--concurrency=1"] for pool in ("prefork", "threads"))


class HangingCelery(CeleryDriver):
    def worker_command(self, queue):
        return [each.replace("celery_app", "celery_hanging_app") for each in super().worker_command(queue)]


class Roster(Listener):
    """A leader that is turned by hand."""

    def turn(self, names=("lease", "discovery", "runs", "sampler", "recorder", "workers")):
        self.clock.rest(self.deck.settings.poll)
        super().turn(names)

    def rows(self):
        return self.deck.roster.listing(self.deck.monitor.look_now().samples, 60).rows

    def only(self, check=lambda row: True):
        (row,) = self.until(lambda: [row for row in self.rows() if check(row)])
        return row

    def deaths(self):
        timeline = read_timeline(self.deck.catalog, self.deck.store, None, 0, self.clock.now() + 1)
        return [(each.queue, each.text) for each in timeline.events if each.kind == "worker"]

    def counts(self, queue="mail"):
        found = stats(self.deck, queue)
        return found.workers, found.gone, found.stranded

    def wait(self, seconds):
        """Lets time pass after all that was published has been heard."""
        self.catch_up()
        self.clock.advance(seconds)
        self.turn()

    def act(self, action, **request):
        operation = act(self.deck, action, "", **request)
        return operation.changed, outcome(operation)

    def preview(self, action, **request):
        return self.deck.operations.preview(ActionRequest(action=action, **request))

    def ref(self, state):
        selection = self.deck.select(self.deck.catalog.find("mail"), state)
        (message,) = self.until(lambda: selection.listing(10, selection.start()).messages)
        return codec.ref_token(message.ref)


@pytest.fixture
def watch(open_deck, r):
    return lambda config="", **more: Roster(open_deck(config, **more), r)


@pytest.fixture
def celery(server):
    driver = HangingCelery(server)
    driver.settings = {}
    driver.options = ["--heartbeat-interval=1", "--hostname=w1@test"]
    return driver


def is_busy(row):
    return row.worker.jobs


@pytest.mark.parametrize("kind", [RQDriver, pytest.param(RQ1Driver, marks=slow)])
def test_an_rq_job_is_stopped_and_its_worker_is_shut_down_warmly(kind, server, r, watch):
    driver = kind(server)
    r.set("test:slow", 1)
    driver.enqueue("mail", ["hung", "next"])
    roster = watch()
    with driver.worker("mail"):
        eventually(lambda: r.hexists("test:pids", "hung"), 60)
        row = roster.only(is_busy)
        assert (row.status, row.worker.queues, row.worker.jobs[0].type) == ("up", ("mail",), "rq_app.send")
        assert "RQ does not retry it" in " ".join(roster.preview("stop", refs=list(row.refs)).caveats)
        changed, text = roster.act("stop", refs=[roster.ref(State.ACTIVE)])
        assert (changed, "was stopped by its worker" in text) == (1, True)
        eventually(lambda: r.hexists("test:pids", "next"), 60)
        with pytest.raises(Conflict, match="no longer running"):
            roster.act("stop", refs=list(row.refs))
        name = row.worker.name
        assert "the only worker of mail" in " ".join(roster.preview("drain", worker=name).caveats)
        assert roster.act("drain", worker=name) == (
            1,
            f"The worker {name} is finishing its job, and will then shut down.",
        )
        assert roster.only().status == "draining"
        for action, reason in (("drain", "draining already"), ("undrain", "no command for that")):
            with pytest.raises(Conflict, match=reason):
                roster.preview(action, worker=name)
        r.delete("test:slow")
        # Its process may linger for a minute after this, until RQ's Pub/Sub thread next wakes.
        eventually(lambda: r.hexists(f"rq:worker:{name}", "death"), 60)
    roster.until(lambda: not roster.rows())
    roster.turn()
    assert (driver.ran(), roster.deaths()) == ({"next": 1}, [])


def test_a_death_is_recorded_once_across_leaders_and_the_worker_ages_out(server, r, watch, clock):
    driver = RQDriver(server)
    r.set("test:slow", 1)
    driver.enqueue("mail", ["lost"], job_id="job-1")
    roster = watch()
    with driver.worker("mail"):
        pid = int(eventually(lambda: r.hget("test:pids", "lost"), 60))
        name = roster.only(is_busy).worker.name
    os.kill(pid, signal.SIGKILL)
    roster.only(lambda row: row.status == "silent")
    r.delete(f"rq:worker:{name}")
    ((queue, text),) = roster.until(roster.deaths)
    assert (queue, f"{name} is gone. It was running rq_app.send job-1 (started" in text) == ("mail", True)
    with pytest.raises(Conflict, match="is gone"):
        roster.preview("drain", worker=name)
    roster.deck.monitor.release_leases()
    roster.deck.close()
    roster = watch()
    r.delete("rq:wip:mail")
    roster.until(lambda: roster.counts() == (0, 0, 0))
    assert (roster.only().worker.jobs[0].id, len(roster.deaths())) == ("job-1", 1)
    clock.advance(GONE_FOR + 1)
    roster.turn()
    assert (roster.rows(), len(roster.deaths())) == ([], 1)


@slow
def test_a_sidekiq_process_goes_quiet_and_its_death_names_its_job(server, r, watch):
    driver = SidekiqDriver(server)
    driver.enqueue("mail", ["endless"])
    roster = watch()
    with driver.worker("mail"):
        row = roster.only(is_busy)
        name = row.worker.name
        with pytest.raises(Conflict, match="no command for that"):
            roster.preview("stop", refs=[roster.ref(State.ACTIVE)])
        assert "cannot be undone" in roster.preview("drain", worker=name).caveats[-1]
        changed, text = roster.act("drain", worker=name)
        assert (changed, "reports that it is quiet" in text, roster.only().status) == (1, True, "draining")
        roster.until(lambda: roster.counts()[0] == 0)
    r.delete(name, f"{name}:workers")
    roster.clock.rest(300)
    ((queue, text),) = roster.until(roster.deaths)
    assert (queue, f"last seen running TagJob {row.worker.jobs[0].id}" in text) == ("mail", True)


@slow
def test_a_bullmq_worker_is_listed_takes_no_command_and_is_found_dead(server, r, watch):
    driver = BullMQ6(server)
    r.set("test:slow", 1)
    driver.enqueue("mail", ["lost"])
    roster = watch()
    with driver.worker("mail", TEST_OPTIONS='{"name": "w1", "skipStalledCheck": true}'):
        row = roster.only(lambda row: is_busy(row) and row.status == "up")
        assert (row.worker.name, row.worker.jobs[0].id, row.refs) == ("w1", "1", (None,))
        for request in ({"worker": "w1"}, {"refs": [roster.ref(State.ACTIVE)]}):
            with pytest.raises(Conflict, match="no command for that"):
                roster.preview("stop" if "refs" in request else "drain", **request)
    r.delete("bull:mail:1:lock")
    assert [queue for queue, _ in roster.until(roster.deaths)] == ["mail"]
    assert roster.only().status == "gone"


@slow
@pytest.mark.parametrize("prefix", ["", "app:"])
def test_a_prefork_task_is_terminated_and_a_held_one_revoked(prefix, celery, r, watch):
    celery.settings = {"broker_transport_options": {"global_keyprefix": prefix}}
    celery.options += [*PREFORK, "--task-events"]
    celery.enqueue("mail", ["slow", "held"])
    roster = watch()
    with celery.worker("mail"):
        # Its queue is known only once discovery has read the bindings since the worker started.
        row = roster.only(lambda row: is_busy(row) and row.worker.queues)
        assert (row.worker.jobs[0].type, row.worker.queues) == ("record", ("mail",))
        eventually(lambda: r.hlen(f"{prefix}unacked") == 1, 60)
        changed, text = roster.act("stop", refs=[roster.ref(State.ACTIVE)])
        assert (changed, "w1@test, which holds it, will discard it" in text) == (1, True)
        changed, text = roster.act("stop", refs=list(row.refs))
        assert (changed, "w1@test answered that it terminated it" in text) == (1, True)
        celery.enqueue("mail", ["after"])
        celery.wait_until_ran(["after"])
        with pytest.raises(Conflict, match="no longer running"):
            roster.preview("stop", refs=list(row.refs))
    assert celery.ran() == {"slow": 1, "after": 1}


@slow
def test_a_threads_pool_refuses_a_stop_and_is_drained_and_undrained(celery, r, watch):
    celery.options += THREADS
    celery.enqueue("mail", ["slow"])
    roster = watch()
    with celery.worker("mail,topical"):
        row = roster.only(lambda row: row.worker.held)
        assert (row.worker.jobs, row.worker.queues) == ((), None)
        act(roster.deck, "enable_events")
        row = roster.only(lambda row: is_busy(row) and row.worker.queues)
        with pytest.raises(Conflict, match="threads pool cannot terminate"):
            eventually(lambda: not roster.preview("stop", refs=list(row.refs)), 60)
        r.rpush("test:release", 1)
        bindings = r.smembers("_kombu.binding.topics")
        left = "The worker w1@test answered that it has left mail, topical."
        assert roster.act("drain", worker="w1@test") == (1, left)
        celery.enqueue("mail", ["later"])
        roster.until(lambda: roster.counts()[0] == 0)
        assert (roster.only().status, "later" in celery.ran()) == ("draining", False)
        assert roster.act("undrain", worker="w1@test")[0] == 1
        celery.wait_until_ran(["later"])
        assert (roster.only().status, r.smembers("_kombu.binding.topics")) == ("up", bindings)


@slow
def test_a_task_that_waits_in_a_threads_pool_is_not_reported_as_revoked(celery, r, watch):
    celery.options += THREADS
    celery.enqueue("mail", ["slow", "held"])
    celery.enqueue("mail", ["later"], delay=3600)
    roster = watch()
    with celery.worker("mail"):
        roster.until(lambda: celery.ran() and r.hlen("unacked") == 2 and stats(roster.deck, "mail"))
        with pytest.raises(Conflict, match="runs it even if it is revoked"):
            eventually(lambda: not roster.preview("stop", refs=[roster.ref(State.ACTIVE)]), 60)
        assert roster.act("stop", refs=[roster.ref(State.DELAYED)])[0] == 1


@slow
@pytest.mark.parametrize(("tag", "said"), [("slow", "has just started"), ("quick", "may have run")])
def test_a_held_task_that_starts_just_before_its_revoke_is_not_reported_as_revoked(
    tag, said, celery, r, watch, monkeypatch
):
    def revoke_late(client, queue, *more):
        celery_commands._terminate(client, queue, "w1@test", ["first"])
        eventually(lambda: sum(celery.ran().values()) == 2, 60)
        eventually(lambda: tag == "slow" or r.exists("celery-task-meta-second"), 60)
        return revoke(client, queue, *more)

    revoke = celery_commands._revoke
    monkeypatch.setattr(celery_commands, "_revoke", revoke_late)
    celery.options += PREFORK
    celery.enqueue("mail", ["slow"], task_id="first")
    celery.enqueue("mail", [tag], task_id="second")
    roster = watch()
    with celery.worker("mail"):
        roster.until(lambda: celery.ran() and r.hlen("unacked") == 1 and stats(roster.deck, "mail"))
        changed, text = roster.act("stop", refs=[roster.ref(State.ACTIVE)])
    assert (changed, said in text) == (0, True)


@slow
def test_a_killed_celery_worker_is_gone_with_its_task_and_a_stopped_one_is_not(celery, r, watch):
    celery.options += [*THREADS, "--task-events"]
    celery.enqueue("mail", ["slow"], task_id="t1")
    roster = watch()
    with celery.worker("mail"):
        roster.only(is_busy)
        roster.wait(3)
    eventually(lambda: len(r.client_list("pubsub")) == 1)
    roster.wait(11)
    assert roster.counts() == (0, 1, 1)
    roster.turn()
    ((queue, text),) = roster.deaths()
    assert (queue, "w1@test is gone. It was running record t1" in text) == ("mail", True)
    with celery.worker("mail") as process:
        roster.only(lambda row: row.status == "up")
        os.kill(process.pid, signal.SIGTERM)
        process.wait()
    roster.wait(120)
    assert (roster.counts(), len(roster.deaths())) == ((0, 0, 0), 1)


@slow
@pytest.mark.parametrize("options", [["--pool=solo"], [*THREADS, "--without-heartbeat", "--without-gossip"]])
def test_a_celery_worker_that_is_connected_but_unheard_raises_no_alarm(options, celery, r, watch):
    celery.options += options
    bind(r, "mail")
    roster = watch()
    with celery.worker("mail"):
        celery.enqueue("mail", ["slow"])
        roster.until(celery.ran)
        for seconds in (11, 200):
            roster.wait(seconds)
            assert (roster.counts(), roster.deaths()) == ((None, 0, 0), [])
    eventually(lambda: len(r.client_list("pubsub")) == 1)
    roster.wait(20)
    assert roster.counts()[0] == 0


@slow
def test_worker_gone_and_no_workers_fire_only_on_the_queue_of_a_killed_workers_task(celery, r, watch):
    celery.settings = {"task_acks_late": True}
    celery.options += [*THREADS, "--task-events"]
    bind(r, "other")
    celery.enqueue("mail", ["slow"])
    roster = watch()
    with celery.worker("mail"):
        assert roster.only(is_busy).worker.queues is None
        roster.wait(3)
    eventually(lambda: len(r.client_list("pubsub")) == 1)
    celery.enqueue("mail", ["waiting"])
    for _ in range(60):
        roster.clock.advance(2)
        roster.turn()
    sample = roster.deck.store.samples.latest(roster.client.id)
    firing = {sample.by_id[id].name: set(rules) for id, rules in sample.firing_alerts.items() if rules}
    assert (list(firing), firing["mail"] >= {"worker-gone", "no-workers"}) == (["mail"], True)


@slow
def test_the_commands_revoke_drain_and_undrain_with_no_dashboard(celery, server, r, tmp_path):
    def qdeck(*arguments):
        command = [Path(sys.executable).with_name("qdeck"), *arguments, "--yes", "--redis", server.url]
        done = subprocess.run([*command, "--data", tmp_path / "data"], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    celery.options += THREADS
    celery.enqueue("mail", ["later"], delay=3600, task_id="t1")
    with celery.worker("mail"):
        eventually(lambda: r.hlen("unacked"), 60)
        assert "record t1 was revoked" in qdeck("stop", "t1", "--queue", "mail")
        assert "has left mail" in qdeck("drain", "w1@test")
        assert "serves mail again" in qdeck("undrain", "w1@test")


def test_a_worker_that_falls_silent_while_qdeck_hears_nothing_has_not_died(r, watch):
    bind(r, "mail")
    roster = watch()
    roster.beat(0, active=1)
    roster.only()
    r.client_kill_filter(_type="pubsub")
    eventually(r.pubsub_numpat)
    roster.wait(200)
    assert (roster.rows(), roster.deaths(), roster.counts()) == ([], [], (0, 0, 0))


def test_a_celery_worker_that_starts_anew_under_its_process_id_has_died(r, watch):
    bind(r, "mail")
    roster = watch()
    roster.event("task-received", uuid="a", name="charge")
    roster.event("task-started", uuid="a")
    roster.beat(5, active=1)
    roster.beat(0, "worker-online")
    ((_, text),) = roster.until(roster.deaths)
    assert ("running charge a" in text, [row.status for row in roster.rows()]) == (True, ["gone", "up"])


def firing(roster):
    """Lets 20 seconds pass, and returns the alerts that then fire."""
    for _ in range(4):
        if roster.r.pubsub_numpat():
            roster.catch_up()
        roster.clock.advance(5)
        roster.turn()
    alerts = roster.deck.store.alerts.open(roster.client.id)
    return [(each.queue, each.summary) for each in alerts if each.status == "firing"]


def start_a_task(roster, seconds_between_beats=2):
    roster.event("task-received", uuid="a", name="charge")
    roster.event("task-started", uuid="a")
    roster.beat(1, active=1, freq=seconds_between_beats)
    roster.only(is_busy)


def test_a_death_in_a_task_of_an_unknown_queue_is_an_alert_that_the_overview_shows(r, watch, passive_client):
    bind(r, "mail")
    bind(r, "other")
    roster = watch()
    start_a_task(roster)
    roster.only(is_busy)
    mail = roster.deck.catalog.find("mail")
    assert len(roster.deck.workers(mail)) == 1
    assert MEASURES["runnable"].read(stats(roster.deck, "mail")) == 1
    roster.wait(100)
    assert firing(roster) == [(None, "the worker w1 died while it ran `charge`")]
    assert roster.deck.workers(mail) == []
    (event,) = roster.deck.store.notifications.events()
    assert event.detail.endswith("/workers?q=w1")
    assert "The worker w1 died while it ran <code>charge</code>." in passive_client.get("/").text
    assert '<a href="/workers?q=w1">Workers of celery</a>' in passive_client.get("/alerts").text
    roster.wait(900)
    assert firing(roster) == []
    assert [each.kind for each in roster.deck.store.notifications.events()] == ["firing", "withdrawn"]


@slow
def test_the_death_of_a_worker_of_two_queues_is_one_alert_and_strands_nothing_in_either(celery, r, watch):
    celery.options += THREADS
    bind(r, "mail")
    bind(r, "other")
    roster = watch()
    with celery.worker("mail,other"):
        roster.only()
        act(roster.deck, "enable_events")
        roster.only(lambda row: row.worker.queues == ("mail", "other"))
        celery.enqueue("mail", ["slow"])
        roster.only(is_busy)
        roster.wait(3)
    eventually(lambda: len(r.client_list("pubsub")) == 1)
    roster.wait(11)
    assert firing(roster) == [(None, "the worker w1@test died while it ran `record`")]
    assert (roster.counts("mail")[1:], roster.counts("other")[1:]) == ((1, 0), (1, 0))


def test_a_death_in_a_task_is_an_alert_although_the_worker_is_restarted_at_once(r, watch):
    bind(r, "mail")
    roster = watch()
    start_a_task(roster)
    roster.wait(3)
    roster.beat(0, "worker-online")
    assert firing(roster) == [("mail", "the worker w1 died while it ran `charge`")]


@slow
@pytest.mark.parametrize(
    ("rule", "fires"),
    [("depth_above = 9", True), ('held_above = "2h"', False), ('built_in_off = ["held"]', False)],
)
def test_a_celery_task_that_runs_for_too_long_is_an_alert_until_it_ends(rule, fires, r, watch):
    bind(r, "mail")
    roster = watch(f'[[alert]]\nqueue = "mail"\n{rule}')
    start_a_task(roster, seconds_between_beats=300)
    for _ in range(8):
        assert roster.deck.store.alerts.open(roster.client.id) == []
        roster.wait(230)
        roster.beat(1, active=1, freq=300)
    roster.wait(65)
    expected = [("mail", "the worker w1 has run `charge` for 32 min, limit 30 min")] * fires
    assert (firing(roster), roster.only(is_busy).status) == (expected, "up")
    roster.event("task-succeeded", uuid="a")
    roster.beat(1, freq=300)
    firing(roster)
    assert [each.kind for each in roster.deck.store.notifications.events()] == ["firing", "resolved"] * fires


@slow
def test_a_bullmq_job_that_runs_for_too_long_is_an_alert_until_its_worker_is_dead(server, r, watch):
    driver = BullMQ6(server)
    r.set("test:slow", 1)
    driver.enqueue("mail", ["hung"])
    roster = watch('[[alert]]\nqueue = "mail"\nheld_above = "10m"')
    with driver.worker("mail"):
        roster.only(is_busy)
        assert firing(roster) == []
        roster.clock.advance(600)
        ((queue, text),) = firing(roster)
        assert (queue, "has run `" in text, text.endswith("min, limit 10 min")) == ("mail", True, True)
    roster.until(lambda: not any("has run" in text for _, text in firing(roster)))


def test_a_worker_that_does_not_answer_is_not_reported_as_drained(r, watch, monkeypatch):
    monkeypatch.setattr("queues.layouts.celery.commands._served.__defaults__", (0.2,))
    bind(r, "mail")
    roster = watch()
    roster.beat(0)
    roster.only()
    with r.pubsub() as deaf:
        deaf.psubscribe("/0.celery.pidbox")
        assert roster.act("drain", worker="w1") == (
            0,
            "The worker w1 did not answer, so nothing was changed.",
        )
    with pytest.raises(NotFound):
        roster.preview("drain", worker="nobody")
    with pytest.raises(Forbidden):
        watch(read_only=True).preview("drain", worker="w1")


@slow
@pytest.mark.parametrize(
    "answer", [None, "x", 7, [1, None], {"a": 1}, {"a": ["active"], "ok": 3, "pool": []}]
)
def test_a_worker_that_answers_nonsense_is_not_reported_as_obeying(answer, r, watch, cleanup):
    def reply(message):
        command = json.loads(base64.b64decode(json.loads(message["data"])["body"]))
        if "reply_to" in command:
            r.lpush(command["reply_to"]["routing_key"], envelope({"w1": answer}))

    bind(r, "mail")
    roster = watch()
    subscription = r.pubsub()
    subscription.psubscribe(**{"/0.celery.pidbox": reply})
    thread = subscription.run_in_thread(0.01, daemon=True)
    cleanup.callback(thread.join)
    cleanup.callback(thread.stop)
    roster.event("task-started", uuid="a")
    roster.beat(1, active=1)
    refs = list(roster.only(is_busy).refs)
    assert roster.act("drain", worker="w1")[0] == 0
    with suppress(Conflict):
        changed, text = roster.act("stop", refs=refs)
        assert (changed, "may still be running" in text) == (0, True)


@slow
def test_a_celery_worker_in_a_long_warm_shutdown_has_not_died(celery, r, watch):
    celery.options += [*PREFORK, "--task-events"]
    celery.enqueue("mail", ["slow"])
    roster = watch()
    with celery.worker("mail") as process:
        roster.only(is_busy)
        roster.wait(3)
        os.kill(process.pid, signal.SIGTERM)
        roster.until(lambda: not roster.rows())
        roster.wait(200)
        assert process.poll() is None
        r.set("test:release", 1)
        process.wait()
    roster.wait(20)
    assert (roster.deaths(), roster.rows()) == ([], [])


def plant_rq_worker(r, queues):
    r.sadd("rq:queues", *(f"rq:queue:{name}" for name in queues))
    r.sadd("rq:workers", "rq:worker:w1")
    r.hset("rq:worker:w1", mapping={"queues": ",".join(queues), "last_heartbeat": "2026-01-01T00:00:00Z"})
    r.zadd(f"rq:wip:{queues[0]}", {"j1": time.time() + 60})
    job = {"status": "started", "worker_name": "w1", "description": "<b>pay(password='hunter2')"}
    r.hset("rq:job:j1", mapping=job | {"origin": queues[0], "started_at": "2026-01-01T00:00:00Z"})


def test_a_worker_of_many_queues_is_one_row_and_idle_queues_cost_no_command(r, watch):
    plant_rq_worker(r, [f"q{number}" for number in range(200)])
    roster = watch()
    samples = roster.deck.monitor.look_now().samples
    listings = []
    assert commands_during(r, lambda: listings.append(roster.deck.roster.listing(samples, 60))) < 12
    assert [len(row.worker.queues) for row in listings[0].rows] == [200]


def test_the_page_the_api_and_the_command_list_all_workers(r, server, open_client, tmp_path):
    plant_rq_worker(r, ["mail", "sms"])
    r.lpush("jobs:processing:hand", "x")
    client = open_client('[[queue]]\nname = "jobs"\nactive = "jobs:processing:hand"')
    listed = eventually(lambda: (all := client.get("/api/v1/workers").json["workers"])[1:] and all)
    assert [listed[0][name] for name in ("name", "layout", "queues")] == ["w1", "rq", ["mail", "sms"]]
    (job,) = listed[0]["jobs"]
    refusal = client.post("/api/v1/operations", json={"action": "stop", "refs": [job["ref"]]})
    assert (refusal.status_code, "does not listen" in refusal.json["error"]) == (409, True)
    assert client.get("/api/v1/workers?queue=sms").json["workers"][0]["held"] == 0
    page = client.get("/workers").text
    assert ("&lt;b&gt;pay" in page, "hunter2" in page, "no command to stop a job" in page) == (
        True,
        False,
        True,
    )
    arguments = ["w1", "--json", "--redis", server.url, "--data", str(tmp_path / "data")]
    printed = json.loads(CliRunner().invoke(workers_command, arguments).stdout)
    assert [each["jobs"][0]["id"] for each in printed["workers"]] == ["j1"]
    server.stop()
    eventually(lambda: "cannot be read" in client.get("/workers").text, 60)
