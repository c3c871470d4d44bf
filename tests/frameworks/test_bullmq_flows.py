"""Flows that BullMQ's own producer made, and its own workers ran."""

import json
from unittest.mock import patch

import pytest

from queues.broker.batches import Batches
from queues.broker.nodes import Node
from queues.browse.flows import flow_of, with_waits
from queues.layouts.bullmq import dependencies, stuck_parents, tree
from queues.model.queue import State
from queues.operations.request import ActionRequest
from tests.frameworks.drivers.bullmq import BullMQ4, BullMQ5, BullMQ6, OldestBullMQ4, UnversionedBullMQ5
from tests.frameworks.suite import stats
from tests.frameworks.test_bullmq import as_its_own_call
from tests.support.cluster import RedisCluster
from tests.support.operations import act, messages, refs, undo
from tests.support.policies import retry, runs
from tests.support.processes import eventually
from tests.support.watching import Watching

FAIL, IGNORE = "failParentOnFailure", "ignoreDependencyOnFailure"
REMOVE, CONTINUE = "removeDependencyOnFailure", "continueParentOnFailure"
OPTIONS = {
    BullMQ6: (None, FAIL, IGNORE, REMOVE, CONTINUE),
    BullMQ5: (None, FAIL, IGNORE, REMOVE, CONTINUE),
    UnversionedBullMQ5: (None, FAIL, IGNORE, REMOVE),
    BullMQ4: (None, FAIL, REMOVE),
    OldestBullMQ4: (None, FAIL),
}
NEVER = "1 parent can never run, as a child has failed or is gone; see the end of Waiting."


@pytest.fixture
def driver(server):
    return BullMQ6(server)


@pytest.fixture
def deck(open_deck):
    return open_deck("")


def child(tag, option=None, **more):
    return {"tag": tag, "queue": "mail", "opts": {option: True} if option else {}, **more}


def run_flow(driver, *children, **more):
    """Runs the children of the job `top` in `reports`, until the one called `bad` has failed."""
    r = driver.r
    r.sadd("test:poison", "bad")
    driver.call("tree", "mail", tree={"tag": "top", "queue": "reports", "children": children}, **more)
    with driver.worker("mail"):
        eventually(lambda: r.zscore("bull:mail:failed", "bad") and not r.exists("bull:mail:wait"), 60)
        eventually(lambda: not r.exists("bull:mail:active"), 60)
    r.delete("test:poison")


def stage_parent(r, id, children, waiting=True):
    """Writes a parent in `mail` as BullMQ does, for shapes that its producer makes slowly or never."""
    r.hset("bull:mail:meta", mapping={"version": "bullmq:6.9.0", "opts.maxLenEvents": 10_000})
    r.xadd("bull:mail:events", {"event": "added"})
    with r.pipeline(transaction=False) as pipeline:
        pipeline.hset(f"bull:mail:{id}", mapping={"name": "sum", "timestamp": 1})
        pipeline.zadd("bull:mail:waiting-children", {id: 1})
        for each in children:
            pipeline.sadd(f"bull:mail:{id}:dependencies", f"bull:mail:{each}")
            pipeline.hset(f"bull:mail:{each}", mapping={"timestamp": 1, "parentKey": f"bull:mail:{id}"})
        pipeline.execute()


def stage_failure(r, id):
    r.hset(f"bull:mail:{id}", mapping={"finishedOn": 2, "failedReason": "boom"})
    r.zadd("bull:mail:failed", {id: 2})


def reasons(deck, action, state, queue="mail"):
    plan = deck.operations.preview(ActionRequest(action=action, queue=queue, state=state, all=True))
    return plan.moving, list(plan.forecast.refused)


def watching(deck, name):
    queue = Watching(deck, name)
    queue.discover()
    queue.look()
    return queue


@pytest.mark.parametrize(
    ("kind", "option"),
    [
        pytest.param(kind, option, marks=() if (kind, option) == (BullMQ6, FAIL) else pytest.mark.slow)
        for kind, options in OPTIONS.items()
        for option in options
    ],
)
def test_a_child_is_retried_as_its_own_call_retries_it(server, deck, kind, option):
    driver = kind(server)
    run_flow(driver, child("good"), child("bad", option))
    if option in (IGNORE, CONTINUE):
        with driver.worker("reports"):
            eventually(lambda: driver.r.zcard("bull:reports:completed"), 60)
    stats(deck, "mail")
    assert as_its_own_call(driver, "retry", lambda: act(deck, "requeue", all=True)).changed == 1


@pytest.mark.slow
@pytest.mark.parametrize("parent_is_gone", [False, True])
def test_a_completed_child_is_run_again_as_its_own_call_runs_it(driver, deck, r, parent_is_gone):
    run_flow(driver, child("good"), child("bad"))
    if parent_is_gone:
        r.delete("bull:reports:top")
    stats(deck, "mail")
    assert as_its_own_call(driver, "rerun", lambda: act(deck, "requeue", state="done", all=True)).changed == 1


@pytest.mark.slow
@pytest.mark.parametrize("option", [IGNORE, CONTINUE])
def test_a_parent_that_has_gone_on_without_a_child_completes_though_that_is_retried(driver, deck, r, option):
    run_flow(driver, child("good"), child("bad", option))
    stats(deck, "mail")
    assert act(deck, "requeue", all=True).changed == 1
    with driver.worker("reports"):
        eventually(lambda: r.exists("bull:reports:completed", "bull:reports:failed"), 60)
    assert r.zrange("bull:reports:completed", 0, -1) == [b"top"]
    with driver.worker("mail"):
        eventually(lambda: r.zcard("bull:mail:completed") == 2, 60)
    assert driver.ran() == {"good": 1, "bad": 1, "top": 1}


@pytest.mark.slow
def test_a_policy_retries_a_child_and_its_parent_completes(driver, r, open_deck, background):
    run_flow(driver, child("good"), child("bad"))
    deck = background.start(open_deck(retry(), poll="1s"))
    background.until(lambda: runs(deck) and r.exists("bull:mail:wait"))
    with driver.worker("mail"), driver.worker("reports"):
        eventually(lambda: r.zcard("bull:reports:completed"), 60)
    assert driver.ran() == {"good": 1, "bad": 1, "top": 1}


def test_a_nested_flow_is_unhealthy_until_its_failed_child_is_retried_and_then_completes(driver, deck, r):
    run_flow(driver, child("good"), child("middle", children=[child("bad")]))
    reports = watching(deck, "reports")
    assert NEVER in reports.health.summary
    selection = deck.select(deck.catalog.find("reports"))
    (row,) = with_waits(selection, selection.listing(10, selection.start()).messages)
    assert row.preview.startswith("Waits for 1 of 2 children; 1 can never run")
    assert reasons(deck, "delete", "dead") == (0, [dependencies.PARENT_DEPENDS])
    assert reasons(deck, "delete", "waiting", "reports") == (0, [dependencies.HAS_CHILDREN])
    assert act(deck, "requeue", refs=refs(messages(deck))).changed == 1
    assert reports.run(10).stuck_parents is None
    with driver.worker("mail"), driver.worker("reports"):
        driver.wait_until_ran(["top"])
    assert driver.ran() == dict.fromkeys(["good", "bad", "middle", "top"], 1)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [BullMQ6, BullMQ4])
def test_a_parent_that_its_child_failed_is_retried_only_once_the_child_has_completed(server, deck, r, kind):
    driver = kind(server)
    run_flow(driver, child("bad", FAIL))
    with driver.worker("reports"), driver.worker("mail"):
        eventually(lambda: r.zcard("bull:reports:failed"), 60)
        stats(deck, "reports")
        assert reasons(deck, "requeue", "dead", "reports") == (0, [dependencies.CHILDREN_FIRST])
        act(deck, "requeue", all=True)
        eventually(lambda: r.zcard("bull:mail:completed"), 60)
        assert act(deck, "requeue", queue="reports", all=True).changed == 1
        eventually(lambda: r.zcard("bull:reports:completed"), 60)
    assert driver.ran() == {"bad": 1, "top": 1}


@pytest.mark.slow
def test_a_delayed_child_is_promoted_as_its_own_call_promotes_it(driver, deck):
    driver.call("tree", "mail", tree={"tag": "top", "children": [{"tag": "later", "opts": {"delay": 10**7}}]})
    stats(deck, "mail")
    assert as_its_own_call(driver, "promote", lambda: act(deck, "requeue", state="delayed", all=True)).changed
    moved = act(deck, "requeue", state="waiting", all=True, front=True)
    assert (moved.changed, moved.refused, dependencies.WAITS in moved.note) == (1, 1, True)


def test_the_tree_shows_the_failed_child_first_and_masked(driver, open_client, r):
    run_flow(driver, child("good"), child("bad"), data={"password": "hunter2-hunter2"})
    r.hset("bull:mail:bad", "failedReason", "<b>refused</b> hunter2-hunter2")
    client = open_client("")
    (message,) = client.get("/api/v1/messages?queue=reports").json["messages"]
    answer = client.get("/api/v1/flow", query_string={"ref": message["ref"]}).json
    top, bad, good = answer["jobs"]
    assert (top["summary"], top["asked_for"]) == ("Waits for 1 of 2 children; 1 has failed", True)
    assert [(each["queue"], each["state"], each["parent"]) for each in (bad, good)] == [
        ("mail", "dead", 0),
        ("mail", "done", 0),
    ]
    page = client.get("/message", query_string={"ref": good["ref"]}).text
    assert "&lt;b&gt;refused" in page
    assert "Requeue job bad" in page
    assert "hunter2" not in page + json.dumps(answer)
    assert top["summary"] in client.get("/queue?queue=reports&state=waiting").text


def test_a_failed_child_among_thousands_is_found_in_few_commands(deck, r):
    stage_parent(r, "top", range(3000))
    stage_failure(r, 1234)
    assert stats(deck, "mail").stuck_parents.count == 1
    (parent,) = messages(deck, state="waiting")
    with patch.object(Node, "send", autospec=True, side_effect=Node.send) as send:
        top = flow_of(deck.catalog, parent.ref)
    assert top.summary == "Waits for 3,000 of 3,000 children; at least 1 has failed"
    assert (top.children[0].id, top.not_shown) == ("1234", 3000 - tree.MOST_CHILDREN)
    assert send.call_count < 20 and sum(len(call.args[1]) for call in send.call_args_list) < 1500


def test_a_cycle_a_missing_child_and_junk_do_not_break_the_tree(deck, r):
    stage_parent(r, "a", ["b", "lost", "junk"])
    stage_parent(r, "b", ["a"])
    r.delete("bull:mail:lost", "bull:mail:junk")
    r.rpush("bull:mail:junk", "x")
    r.sadd("bull:mail:a:dependencies", b"\xff")
    assert stats(deck, "mail").stuck_parents.count == 2
    top = flow_of(deck.catalog, messages(deck, state="waiting")[0].ref)
    (a,) = top.children
    assert (top.id, a.summary) == ("b", "Waits for 4 of 4 children; 2 are gone")
    assert [(each.id, each.is_gone) for each in a.children] == [
        ("lost", True),
        ("\\xff", True),
        ("junk", False),
    ]


def test_stuck_parents_are_counted_in_turns_and_those_with_running_children_are_not(deck, r):
    for at in range(25):
        stage_parent(r, f"p{at:02}", [f"c{at}"])
    mail = watching(deck, "mail")
    assert (mail.stats.counts[State.WAITING], mail.run(20).stuck_parents) == (25, None)
    for at in range(3, 25):
        stage_failure(r, f"c{at}")
    mail.run(4 * stuck_parents.EVERY * round(1 / min(1, mail.poll)))
    assert "At least 22 parents can never run" in mail.health.summary
    assert act(deck, "requeue", all=True).changed == 22
    mail.now += stuck_parents.EVERY
    assert mail.look().stuck_parents is None


def test_a_queue_without_parents_costs_nothing_and_a_denied_command_hides_no_stuck_parent(deck, r):
    stage_parent(r, "top", ["bad"])
    stage_failure(r, "bad")
    r.zrem("bull:mail:waiting-children", "top")
    mail = watching(deck, "mail")
    assert "cmdstat_sscan" not in r.info("commandstats")
    r.zadd("bull:mail:waiting-children", {"top": 1})
    r.execute_command("ACL", "SETUSER", "default", "-smismember")
    assert mail.run(1).stuck_parents.count == 1


def test_a_child_whose_parent_is_gone_can_be_deleted(deck, r):
    stage_parent(r, "top", ["bad"])
    stage_failure(r, "bad")
    r.delete("bull:mail:top", "bull:mail:top:dependencies", "bull:mail:waiting-children")
    stats(deck, "mail")
    assert flow_of(deck.catalog, messages(deck)[0].ref).is_gone
    assert undo(deck, act(deck, "delete", state="dead", all=True)).changed == 1


def test_one_job_of_a_flow_takes_only_its_own_batch_off_the_fast_path(deck, r):
    ids = [f"job-{at:04}" for at in range(1200)]
    stage_parent(r, "top", ids)
    with r.pipeline(transaction=False) as pipeline:
        for id in ids:
            pipeline.hset(f"bull:mail:{id}", mapping={"opts": "{}", "parent": '{"id":"top"}'})
            stage_failure(pipeline, id)
        pipeline.hset(f"bull:mail:{ids[3]}", "parent", '{"id":"top","idof":true}')
        pipeline.srem("bull:mail:top:dependencies", f"bull:mail:{ids[3]}")
        pipeline.hset("bull:mail:top:failed", f"bull:mail:{ids[3]}", "boom")
        pipeline.execute()
    stats(deck, "mail")
    with (
        patch.object(Batches, "apply", autospec=True, side_effect=Batches.apply) as singly,
        patch.object(Batches, "apply_template", autospec=True, side_effect=Batches.apply_template) as in_bulk,
    ):
        assert act(deck, "requeue", all=True).changed == 1200
    assert (singly.call_count, in_bulk.call_count, r.scard("bull:mail:top:dependencies")) == (1, 4, 1200)
    assert [id.decode() for id in r.lrange("bull:mail:wait", 0, -1)[::-1]] == ids


@pytest.mark.slow
def test_a_child_whose_parent_must_be_written_in_another_slot_is_refused(tmp_path, cleanup, open_deck):
    cluster, parent = RedisCluster(tmp_path, cleanup), "{b}:reports:top"
    near, far = cluster["{a}"], cluster["{b}"]
    near.hset("{a}:mail:meta", "version", "bullmq:6.9.0")
    near.xadd("{a}:mail:events", {"event": "added"})
    for id in ("plain", "ignored"):
        near.hset(f"{{a}}:mail:{id}", mapping={"timestamp": 1, "finishedOn": 2, "parentKey": parent})
        near.zadd("{a}:mail:failed", {id: 2})
    far.hset(parent, mapping={"timestamp": 1, "finishedOn": 3})
    far.hset(f"{parent}:failed", "{a}:mail:ignored", "boom")
    deck = open_deck("", url=cluster.primaries[0].url)
    stats(deck, "mail")
    assert reasons(deck, "requeue", "dead") == (1, [dependencies.OTHER_SLOT])
    assert (act(deck, "requeue", all=True).changed, near.lrange("{a}:mail:wait", 0, -1)) == (1, [b"plain"])
