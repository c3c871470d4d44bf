"""Celery's failed results as their queue's dead letters."""

import json
from datetime import UTC, datetime

import pytest
import redis

from queues.errors import Conflict
from queues.layouts.celery.results import results_key
from queues.model.queue import State
from queues.operations.request import ActionRequest
from tests.frameworks.drivers.celery import CeleryDriver
from tests.frameworks.suite import TAGS, count, snapshot, stats
from tests.frameworks.test_celery import calls, sample
from tests.support.celery_events import bind
from tests.support.cluster import RedisCluster
from tests.support.operations import act, finished, messages, refs, start, traced, undo
from tests.support.processes import eventually
from tests.support.watching import Watching

slow = pytest.mark.slow


@pytest.fixture
def deck(open_deck):
    return open_deck("")


@pytest.fixture
def driver(server):
    driver = CeleryDriver(server)
    driver.settings = {"result_extended": True}
    return driver


@pytest.fixture
def other(server, cleanup):
    return cleanup.enter_context(redis.Redis(port=server.port, db=1))


def store_failures(r, ids, queue="mail", prefix="", **more):
    """Writes results as a worker does. With no queue they are not extended."""
    pipeline = r.pipeline(transaction=False)
    for id in ids:
        result = {"status": "FAILURE", "result": {"exc_type": "OSError", "exc_message": ["down"]}}
        result |= {"traceback": "", "children": [], "date_done": datetime.now(UTC).isoformat()}
        if queue:
            result |= {"name": "record", "args": [id], "kwargs": {}, "worker": "w1", "queue": queue}
        key, body = f"{prefix}celery-task-meta-{id}", json.dumps(result | more | {"task_id": id})
        pipeline.set(key, body, ex=86400)
        pipeline.execute_command("PUBLISH", key, body)
    pipeline.execute()


def waiting_ids(r, key="mail"):
    return [json.loads(each)["headers"]["id"] for each in r.lrange(key, 0, -1)[::-1]]


def use_database_1(deck):
    (client,) = deck.catalog.clients.values()
    deck.catalog.learn(client, [results_key(b"", 1)])
    deck.monitor.look_now()


def preview(deck, **request):
    return deck.operations.preview(ActionRequest(action="requeue", queue="mail", **request))


def fail(driver, deck, dead, prefix=""):
    driver.r.set("test:failing", 1)
    with driver.worker("mail"):
        eventually(lambda: count(deck, "mail", State.DEAD) == dead, 60)
        eventually(lambda: not driver.r.exists(f"{prefix}mail", f"{prefix}unacked"), 60)
    driver.r.delete("test:failing")


def test_each_failure_is_counted_once_and_a_new_one_alerts_with_no_scan(r, deck):
    bind(r, "mail")
    bind(r, "other")
    store_failures(r, ["m1", "m2"])
    store_failures(r, ["o1"], "other")
    store_failures(r, ["bare"], None)
    store_failures(r, ["copy"], worker=None)
    mail = Watching(deck)
    mail.discover()
    mail.discover()
    assert mail.look().deaths.new == 0
    assert {name: each["dead"] for name, each in sample(deck).items()} == {
        "mail": 2,
        "other": 1,
        "celery results": 2,
    }
    r.config_resetstat()
    store_failures(r, ["m3"])
    eventually(lambda: len(messages(deck)) == 3)
    assert (mail.run(1).deaths.new, mail.firing, calls(r, "scan")) == (1, ["new-dead"], 0)
    assert [(each.id, each.kind, each.error) for each in messages(deck, match="m3")] == [
        ("m3", "record", "OSError: down")
    ]
    assert [each.id for each in messages(deck, page=2, backward=True)] == ["m3", "m2", "m1"]


def test_without_arguments_the_page_names_the_setting_and_offers_no_requeue(r, deck, open_client):
    bind(r, "mail")
    store_failures(r, ["bare"], None)
    assert count(deck, "mail", State.DEAD) == 1
    with pytest.raises(Conflict, match="result_extended = True"):
        preview(deck, all=True)
    page = open_client("").get("/queue?queue=mail&state=dead").text
    assert "result_extended = True" in page and "Requeue 1" not in page
    store_failures(r, ["full"])
    store_failures(r, ["unknown"], None, name=None, worker=None)
    stats(deck, "mail")
    plan = preview(deck, all=True)
    assert plan.moving == 1 and "result_extended = True" in str(plan.forecast.refused)
    assert "knows its name" in str(plan.forecast.refused)


@pytest.mark.parametrize("database", [0, 1])
def test_each_is_sent_once_though_every_reply_is_lost(r, other, proxy, open_deck, database):
    deck, ids = open_deck("", url=proxy.url), [f"t{at:04}" for at in range(25)]
    results = [r, other][database]
    bind(r, "mail")
    store_failures(results, ids)
    use_database_1(deck) if database else stats(deck, "mail")
    before = snapshot(results)
    purge = act(deck, "delete", state="dead", all=True)
    assert (purge.changed, results.keys("celery-task-meta-*"), messages(deck)) == (25, [], [])
    assert (undo(deck, purge).changed, snapshot(results)) == (25, before)
    proxy.after(None, drop=True)
    done = act(deck, "requeue", all=True)
    assert proxy.dropped and (done.changed, waiting_ids(r), messages(deck)) == (25, ids, [])
    key = "celery-task-meta-t0000"
    assert json.loads(results.get(key))["status"] == "RETRY" and results.ttl(key) > 0


def test_a_result_that_changes_just_before_the_script_is_left_alone(r, proxy, open_deck):
    deck = open_deck("", url=proxy.url)
    bind(r, "mail")
    store_failures(r, ["again", "fine", "same"])
    stats(deck, "mail")

    def change():
        store_failures(r, ["again"])
        store_failures(r, ["fine"], status="SUCCESS")

    proxy.before(1, change)
    done = act(deck, "requeue", all=True)
    assert (done.changed, done.gone, waiting_ids(r)) == (1, 2, ["same"])
    eventually(lambda: [each.id for each in messages(deck)] == ["again"])


def test_a_failure_whose_message_celery_still_has_is_refused(r, deck):
    bind(r, "mail")
    store_failures(r, ["held", "waiting", "free"])
    r.hset("unacked", "tag", json.dumps([{"headers": {"task": "record", "id": "held"}}, "", "mail"]))
    r.zadd("unacked_index", {"tag": 1})
    r.lpush("mail", json.dumps({"headers": {"task": "record", "id": "waiting"}}))
    stats(deck, "mail")
    assert list(preview(deck, all=True).forecast.refused.values()) == [2]
    assert (act(deck, "requeue", all=True).changed, waiting_ids(r)) == (1, ["waiting", "free"])


def test_a_failure_is_no_queues_if_two_applications_could_own_it(r, deck):
    bind(r, "mail")
    r.sadd("shop:_kombu.binding.mail", "mail\x06\x16\x06\x16mail")
    store_failures(r, ["whose"])

    def dead():
        return {each.name: each.counts.get("dead") for each in deck.monitor.look_now().queue_stats}

    assert dead() == {"mail": None, "mail (shop:)": None, "celery results": 1}
    store_failures(r, ["shop-1", "shop-2"], prefix="shop:")
    assert dead() == {"mail": 1, "mail (shop:)": 2, "celery results": 0, "celery results (shop:)": 0}


def test_the_confirmation_warns_of_another_broker_that_may_share_the_results(r, other, deck):
    bind(r, "mail")
    store_failures(other, ["whose"])
    use_database_1(deck)
    assert len(preview(deck, all=True).caveats) == 1
    bind(other, "mail")
    assert "Database 1 has a Celery queue" in preview(deck, all=True).caveats[1]


def test_a_failure_with_unknown_children_stays_unless_the_request_accepts_the_risk(r, deck):
    bind(r, "mail")
    store_failures(r, ["ordinary"])
    store_failures(r, ["lost"], traceback=None)
    stats(deck, "mail")
    assert preview(deck, all=True).moving == 1
    assert (act(deck, "requeue", all=True).refused, waiting_ids(r)) == (1, ["ordinary"])
    assert act(deck, "requeue", refs=refs(messages(deck))).refused == 1
    assert act(deck, "requeue", all=True, accept_risk=True).changed == 1
    assert waiting_ids(r) == ["ordinary", "lost"]


def test_a_user_who_may_not_select_in_a_script_changes_nothing(r, other, proxy, open_deck):
    deck = open_deck("", url=proxy.url)
    bind(r, "mail")
    store_failures(other, ["t1"])
    use_database_1(deck)
    proxy.before(1, lambda: r.execute_command("ACL", "SETUSER", "default", "-select"))
    done = act(deck, "requeue", all=True)
    assert (done.status, r.llen("mail")) == ("failed", 0)
    assert b"FAILURE" in other.get("celery-task-meta-t1")


def test_with_no_subscription_a_page_scans_and_an_expired_result_leaves_the_count(r, deck, clock):
    r.execute_command("ACL", "SETUSER", "default", "-psubscribe")
    bind(r, "mail")
    store_failures(r, ["old"])
    stats(deck, "mail")
    store_failures(r, ["new"])
    eventually(lambda: [each.id for each in messages(deck)] == ["old", "new"], 60)
    r.delete("celery-task-meta-old")
    clock.advance(86401)
    assert sample(deck)["mail"]["dead"] == 1


@slow
def test_a_cluster_requeues_only_where_the_results_share_the_queues_slot(tmp_path, cleanup, open_deck):
    cluster = RedisCluster(tmp_path / "cluster", cleanup)
    for prefix, queue in (("{shop}", "mail"), ("", "other")):
        key = f"{prefix}_kombu.binding.{queue}"
        cluster[key].sadd(key, f"{queue}\x06\x16\x06\x16{queue}")
        store_failures(cluster[f"{prefix}celery-task-meta-t1"], ["t1"], queue, prefix)
    deck = open_deck("", url=cluster.url)
    assert [count(deck, name, State.DEAD) for name in ("mail", "other")] == [1, 1]
    assert act(deck, "requeue", all=True).changed == 1
    assert waiting_ids(cluster["{shop}mail"], "{shop}mail") == ["t1"]
    plan = deck.operations.preview(ActionRequest(action="requeue", queue="other", all=True))
    assert plan.moving == 0 and "another slot" in str(plan.forecast.refused)


@slow
def test_two_instances_that_requeue_at_once_send_each_task_once(r, open_deck):
    ids = [f"t{at:04}" for at in range(2500)]
    bind(r, "mail")
    store_failures(r, ids)
    decks = [open_deck(""), open_deck("")]
    assert [count(deck, "mail", State.DEAD) for deck in decks] == [2500, 2500]
    started = [start(deck, "requeue", all=True) for deck in decks]
    assert sum(finished(*each).changed for each in zip(decks, started, strict=True)) == 2500
    assert sorted(waiting_ids(r)) == ids
    assert [messages(deck) for deck in decks] == [[], []]


@slow
def test_a_requeue_from_another_database_is_resumed_after_kill_9(r, other, proxy, serve):
    ids = [f"t{at:04}" for at in range(2500)]
    bind(r, "mail")
    store_failures(other, ids)
    dashboard, hold = serve(url=proxy.url, config=""), proxy.hold(1)

    def is_counted():
        # A result shows which database is the application's once its task has been seen held.
        r.hset("unacked", "tag", json.dumps([{"headers": {"task": "record", "id": "seen"}}, "", "mail"]))
        r.zadd("unacked_index", {"tag": 1})
        store_failures(other, ["seen"], status="SUCCESS")
        return any(
            each["counts"]["dead"] == 2500
            for each in dashboard.get("/api/v1/queues").json().get("queues", ())
        )

    eventually(is_counted, 60)
    started = dashboard.post("/api/v1/operations", action="requeue", queue="mail", all=True).json()
    hold.wait()
    dashboard.kill()
    hold.release()
    assert 0 < r.llen("mail") < 2500
    store_failures(other, ["late", ids[0]])
    dashboard.start()
    done = dashboard.finished(started["id"])
    assert (done["status"], done["changed"], waiting_ids(r)) == ("done", 2500, ids)


@slow
@pytest.mark.parametrize(
    ("options", "prefix", "database"),
    [(["--pool=threads", "-E"], "", 0), (["--pool=prefork"], "shop:", 1)],
)
def test_real_failures_are_requeued_come_back_and_run_once(driver, deck, r, options, prefix, database):
    driver.options = [*options, "--concurrency=2"]
    driver.settings["broker_transport_options"] = {"global_keyprefix": prefix}
    driver.variables = {"TEST_CELERY_RESULTS": f"redis://127.0.0.1:{driver.server.port}/{database}"}
    if database:
        use_database_1(deck)
    driver.enqueue("mail", TAGS)
    id = driver.call("send_typed", "mail")
    fail(driver, deck, 4, prefix)
    first = act(deck, "requeue", refs=refs(messages(deck, match="typed")))
    assert (first.changed, driver.call("state", "mail", id=id)) == (1, "RETRY")
    assert traced(deck, first).outcomes.waiting == 1
    assert "hunter2" not in str(json.loads(r.lindex(f"{prefix}mail", 0))["headers"])
    fail(driver, deck, 4, prefix)
    assert traced(deck, first).outcomes.dead == 1
    causes = deck.causes(deck.catalog.find("mail"), State.DEAD, None).largest_first
    assert sum(act(deck, "requeue", cause=cause.id).changed for cause in causes) == 4
    with driver.worker("mail"):
        driver.wait_until_ran(TAGS)
        eventually(lambda: driver.call("state", "mail", id=id) == "SUCCESS", 60)
    assert (driver.ran(), count(deck, "mail", State.DEAD)) == (dict.fromkeys(TAGS, 1), 0)
    tries = r.lrange("test:typed", 0, -1)
    assert len(tries) == 3 and len(set(tries)) == 1 and b"UUID(" in tries[0]


@slow
def test_only_tasks_that_nothing_follows_are_requeued(driver, deck, r):
    driver.call("send_canvases", "mail")
    r.set("test:failing", 1)
    with driver.worker("mail"):
        eventually(
            lambda: (
                stats(deck, "celery results") and len([each for each in messages(deck) if each.kind]) == 8
            ),
            60,
        )
        eventually(lambda: not r.exists("mail", "unacked"), 60)
    r.delete("test:failing")
    reasons = {}
    for each in messages(deck):
        if each.kind:
            refused = preview(deck, refs=refs([each])).forecast.refused
            reasons[json.loads(each.body)["args"][0]] = next(iter(refused), "").partition(",")[0][-5:]
    in_chains = dict.fromkeys(("first", "middle", "before a group", "before a chord"), "chain")
    assert reasons == in_chains | {"member": "chord", "mail": "tasks", "last": "", "alone": ""}
    assert "link, link_error" in preview(deck, all=True).caveats[0]
    assert act(deck, "requeue", all=True).changed == 2
    (first,) = messages(deck, match="boom first")
    act(deck, "add_job", refs=refs([first]))
    with driver.worker("mail"):
        driver.wait_until_ran(["last", "alone", "first"])
    assert driver.ran() == {"last": 1, "alone": 1, "first": 1}
