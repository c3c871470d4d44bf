import json
from datetime import timedelta

import pytest
from rq import Queue, RateLimit, SimpleWorker
from rq.group import Group
from rq.scheduler import RQScheduler
from rq.suspension import suspend

from queues.errors import Conflict
from queues.layouts.rq.workers import are_alive
from queues.model.queue import State
from tests.frameworks.drivers.rq import RQ1Driver, RQDriver
from tests.frameworks.suite import WithItsOwnRetry, count, snapshot, stats
from tests.support.operations import act, messages, refs, undo
from tests.support.processes import eventually


class TestRQ(WithItsOwnRetry):
    Driver = RQDriver

    @pytest.mark.parametrize("config", ["", '[prefixes]\nrq = ["shop:jobs"]'])
    def test_a_custom_prefix_is_found_with_or_without_config(self, driver, open_deck, config):
        driver.prefix, deck = "shop:jobs", open_deck(config)
        self.fail(driver, deck, "mail", ["t1"])
        assert [each.layout for each in deck.monitor.look_now().queue_stats] == ["rq"]
        assert act(deck, "requeue", all=True).changed == 1
        assert driver.counts("mail")["waiting"] == 1


class TestRQ1(WithItsOwnRetry):
    Driver = RQ1Driver

    def test_a_running_job_whose_id_holds_a_colon_is_shown_with_its_worker(self, driver, deck, r):
        r.set("test:slow", 1)
        driver.enqueue("mail", ["t1"], job_id="order:7")
        with driver.worker("mail"):
            eventually(lambda: r.exists("test:pids"), 60)
            stats(deck, "mail")
            (job,) = messages(deck, state="active")
            r.delete("test:slow")
            driver.wait_until_ran(["t1"])
        assert (job.id, job.kind, bool(job.holder)) == ("order:7", "rq_app.send", True)


@pytest.fixture
def deck(open_deck):
    return open_deck("")


@pytest.fixture
def mail(r):
    return Queue("mail", connection=r)


class UnreachableWorker(SimpleWorker):
    """It takes no commands by Pub/Sub. After a short burst, RQ can hang as it stops that thread."""

    def subscribe(self):
        pass


def work(queue):
    UnreachableWorker([queue], connection=queue.connection).work(burst=True, logging_level="CRITICAL")


def fail(deck, queue, number=1, **options):
    jobs = [queue.enqueue("builtins.int", f"x{at}", **options) for at in range(number)]
    work(queue)
    stats(deck, queue.name)
    return jobs


def test_a_dead_job_shows_its_call_error_traceback_and_time_of_failure(deck, mail):
    (job,) = fail(deck, mail)
    job.refresh()
    (message,) = messages(deck)
    body = json.loads(message.body)
    assert (message.id, message.kind, body["call"]) == (job.id, "builtins.int", "builtins.int('x0')")
    assert message.error == "ValueError: invalid literal for int() with base 10: 'x0'"
    assert body["traceback"] == job.latest_result().exc_string
    assert message.time == job.ended_at.timestamp()


def test_arguments_that_the_description_leaves_out_are_still_found(deck, mail):
    mail.enqueue("builtins.len", "needle", description="Weekly report")
    mail.enqueue("builtins.len", "hay " * 50 + "needle")
    mail.enqueue("builtins.len", "hay")
    stats(deck, "mail")
    assert len(messages(deck, state="waiting", match="needle")) == 2


def test_a_job_without_its_hash_is_listed_as_missing_and_the_rest_are_requeued(deck, mail, r):
    lost, *_ = fail(deck, mail, 3)
    r.delete(lost.key)
    assert [each.id for each in messages(deck, match="Missing")] == [lost.id]
    assert act(deck, "requeue", all=True).changed == 2
    assert lost.id not in mail.job_ids
    assert not r.exists(lost.key)
    assert act(deck, "delete", state="dead", all=True).changed == 1


def test_expired_ids_are_not_counted_and_looking_leaves_them(deck, mail, r):
    fail(deck, mail)
    fail(deck, mail, failure_ttl=1)
    eventually(lambda: count(deck, "mail", State.DEAD) == 1)
    assert r.zcard(mail.failed_job_registry.key) == 2
    assert mail.failed_job_registry.count == 1


def test_a_job_that_the_application_has_enqueued_again_is_neither_doubled_nor_destroyed(deck, mail):
    (job,) = fail(deck, mail)
    mail.enqueue_job(job)
    assert act(deck, "requeue", all=True).changed == 0
    assert act(deck, "delete", state="dead", all=True).changed == 1
    assert [each.id for each in mail.jobs] == [job.id]


def test_a_requeue_renews_the_time_that_a_job_may_wait(deck, mail, r):
    (job,) = fail(deck, mail, ttl=500)
    act(deck, "requeue", all=True)
    assert 0 < r.ttl(job.key) <= 500


def test_dead_and_waiting_jobs_can_go_to_the_front(deck, mail):
    (dead,) = fail(deck, mail)
    first, second = (mail.enqueue("builtins.int") for _ in range(2))
    act(deck, "requeue", all=True, front=True)
    act(deck, "requeue", state="waiting", refs=refs(messages(deck, state="waiting"))[2:], front=True)
    assert mail.job_ids == [second.id, dead.id, first.id]


def test_undo_restores_a_jobs_group_and_dependents(deck, mail, r):
    group = Group.create(r)
    (job,) = group.enqueue_many(mail, [Queue.prepare_data("builtins.int")])
    mail.enqueue("builtins.int", depends_on=job)
    assert [each.name for each in deck.monitor.look_now().queue_stats] == ["mail"]
    before = snapshot(r)
    purge = act(deck, "delete", state="waiting", all=True)
    assert not r.exists(group.key, job.key, job.dependents_key)
    undo(deck, purge)
    assert snapshot(r) == before


def test_a_rate_limited_job_is_not_requeued_past_its_limit(deck, mail):
    fail(deck, mail, rate_limit=RateLimit(key="smtp", concurrency=1))
    assert act(deck, "requeue", all=True).changed == 0
    assert (mail.count, mail.failed_job_registry.count) == (0, 1)


def test_a_due_job_is_left_to_a_live_scheduler(deck, mail, r):
    mail.enqueue_in(timedelta(0), "builtins.int")
    later = mail.enqueue_in(timedelta(hours=1), "builtins.int")
    RQScheduler([mail], connection=r).acquire_locks()
    stats(deck, "mail")
    act(deck, "requeue", state="delayed", all=True)
    assert mail.job_ids == [later.id]


def test_a_running_job_is_shown_with_its_worker_and_cannot_be_deleted(deck, mail, server):
    job = mail.enqueue("select.select", [], [], [], 5)
    with RQDriver(server).worker("mail"):
        eventually(lambda: count(deck, "mail", State.ACTIVE) == 1)
        assert [(each.id, each.kind) for each in messages(deck, state="active")] == [
            (job.id, "select.select")
        ]
        # RQ lists the job as started before its child process notes the worker's name on it.
        eventually(lambda: mail.connection.hget(job.key, "worker_name"))
        assert [(each.held, each.alive) for each in deck.workers(deck.catalog.find("mail"))] == [(1, True)]
        with pytest.raises(Conflict, match="worker is running"):
            act(deck, "delete", state="active", all=True)


def test_a_suspended_queue_shows_its_pause_its_head_and_no_workers(deck, mail, r):
    work(mail)
    job = mail.enqueue("builtins.int")
    assert not stats(deck, "mail").paused
    suspend(r)
    found = stats(deck, "mail")
    assert (found.paused, found.workers, found.heads[0].time) == (True, 0, job.enqueued_at.timestamp())


def test_a_worker_of_an_unknown_version_makes_its_queue_read_only(deck, mail, r):
    fail(deck, mail)
    worker = SimpleWorker([mail], connection=r)
    worker.version = "9.0.0"
    worker.register_birth()
    with pytest.raises(Conflict, match=r"RQ 9\.0\.0"):
        act(deck, "requeue", all=True)
    worker.register_death()
    assert act(deck, "requeue", all=True).changed == 1


def test_hand_made_keys_with_similar_names_stay_plain(deck, mail, r):
    mail.enqueue("builtins.int")
    r.rpush("rq:queue:own", "1")
    r.rpush("app:queue:own", "1")
    r.sadd("app:queues", "app:queue:own")
    layouts = {each.name: each.layout for each in deck.monitor.look_now().queue_stats}
    assert layouts == {"mail": "rq", "rq:queue:own": "plain", "app:queue:own": "plain"}


def test_a_denied_command_makes_only_its_figure_unknown(open_deck, mail, server, r):
    mail.enqueue("builtins.int")
    r.execute_command("ACL", "SETUSER", "looker", "on", ">pw", "~*", "+@read", "+@connection", "-sscan")
    found = stats(open_deck("", server.url.replace("//", "//looker:pw@")), "mail")
    assert (found.layout, found.counts[State.WAITING], found.workers) == ("rq", 1, None)


def test_a_worker_counts_only_while_it_listens(deck, mail, r):
    mail.enqueue("builtins.int")
    worker = SimpleWorker([mail], connection=r)
    worker.register_birth()
    with r.pubsub() as commands:
        commands.subscribe(worker.pubsub_channel_name)
        eventually(lambda: stats(deck, "mail").workers == 1)
    eventually(lambda: stats(deck, "mail").workers == 0)
    assert r.exists(worker.key)


def test_a_worker_whose_subclass_sets_the_prefix_is_alive_on_the_usual_channel(deck, r):
    (broker,) = deck.catalog.clients.values()
    with r.pubsub() as commands:
        commands.subscribe("rq:pubsub:one")
        eventually(lambda: are_alive(broker, b"shop", ["one", "other"]) == [True, False])
