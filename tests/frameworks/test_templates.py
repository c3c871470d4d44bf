"""The bulk strategy, on real jobs: it must do what picking each job does, whatever happens meanwhile."""

import re

import pytest
import rq

from queues import codec
from queues.broker.batches import Batches
from queues.operations import planner
from queues.operations.plan import Plan, Strategy
from queues.operations.steps import bulk
from tests.frameworks.drivers.bullmq import BullMQ6
from tests.frameworks.drivers.rq import RQDriver
from tests.frameworks.suite import WithDeadLetters, snapshot, stats
from tests.support.operations import act, finished, messages, refs, start, undo
from tests.support.processes import ROOT

MANUAL = ROOT / "docs/servers.md"
TAGS = [f"t{at}" for at in range(12)]


@pytest.fixture(params=[BullMQ6, RQDriver])
def driver(request, server, monkeypatch):
    monkeypatch.setattr(bulk, "IDS_AT_ONCE", 4)
    return request.param(server)


@pytest.fixture
def deck(open_deck):
    return open_deck("")


@pytest.fixture
def batches(monkeypatch):
    """What each template batch answered. A test may put a function first, to run after the first."""
    answers, apply = [], Batches.apply_template

    def noting(*arguments):
        disturb = answers.pop() if answers and callable(answers[0]) else lambda: None
        answers.append(apply(*arguments))
        disturb()
        return answers[-1]

    monkeypatch.setattr(Batches, "apply_template", noting)
    return answers


def waiting_ids(deck):
    return [each.id for each in messages(deck, state="waiting")]


@pytest.mark.parametrize("action", ["requeue", "delete"])
def test_a_template_leaves_the_keys_that_picking_leaves(r, driver, deck, batches, monkeypatch, action):
    WithDeadLetters().fail(driver, deck, "mail", TAGS)
    saved = {key: (max(0, r.pttl(key)), r.dump(key)) for key in r.scan_iter()}

    def outcome():
        r.flushall()
        for key, (ttl, dump) in saved.items():
            r.restore(key, ttl, dump)
        done = act(deck, action, state="dead", all=True)
        after = driver.steady(snapshot(r))
        if action == "delete":
            undo(deck, done)
        return codec.load(Plan, done.plan).strategy, done.changed, after, driver.steady(snapshot(r))

    strategy, *by_template = outcome()
    assert (strategy, [each.changed for each in batches]) == (Strategy.BULK, [4, 8, 12])
    monkeypatch.setattr(planner, "MOST_IN_BULK", 0)
    assert outcome() == (Strategy.PICK, *by_template)


def test_jobs_that_arrive_at_either_end_during_a_purge_stay(r, driver, deck, batches):
    driver.enqueue("mail", TAGS)
    stats(deck, "mail")
    front = {"at_front": True} if driver.layout == "rq" else {"options": [{"lifo": True}]}
    batches.append(lambda: (driver.enqueue("mail", ["first"], **front), driver.enqueue("mail", ["last"])))
    assert act(deck, "delete", state="waiting", all=True).changed == 12
    with driver.worker("mail"):
        driver.wait_until_ran(["first", "last"])
    assert (driver.ran(), batches[1:]) == ({"first": 1, "last": 1}, [None])


def test_jobs_that_a_worker_takes_meanwhile_are_counted_as_gone_and_keep_their_data(r, driver, deck, batches):
    driver.enqueue("mail", TAGS)
    stats(deck, "mail")
    taken, line = waiting_ids(deck)[4:6], deck.catalog.find("mail").bins["waiting"][0]
    batches.append(lambda: (r.lpop if line.head == "left" else r.rpop)(line.key, 2))
    done = act(deck, "delete", state="waiting", all=True)
    assert (done.changed, done.gone, None in batches) == (10, 2, False)
    assert all(r.exists(f"rq:job:{id}", f"bull:mail:{id}") for id in taken)


def test_the_template_goes_on_after_a_job_that_is_not_ordinary(r, driver, deck, batches):
    WithDeadLetters().fail(driver, deck, "mail", TAGS)
    ids = [each.id for each in messages(deck)]
    r.delete(f"rq:job:{ids[5]}", f"bull:mail:{ids[5]}")
    done = act(deck, "requeue", all=True)
    assert (done.changed, done.refused) == (11, 1)
    assert [each and each.changed for each in batches] == [4, None, 11]
    assert waiting_ids(deck) == ids[:5] + ids[6:]


def test_a_purge_goes_on_behind_a_flow_and_is_undone(r, server, deck, batches, monkeypatch):
    monkeypatch.setattr(bulk, "IDS_AT_ONCE", 4)
    BullMQ6(server).call("flow", "mail")
    BullMQ6(server).enqueue("mail", TAGS)
    stats(deck, "mail")
    child, *others, parent = waiting_ids(deck)
    done = act(deck, "delete", state="waiting", all=True)
    assert (done.changed, done.refused, waiting_ids(deck)) == (12, 2, [child, parent])
    assert [each and each.changed for each in batches] == [None, 7, 11, 12]
    assert undo(deck, done).changed == 12
    assert [id for id in waiting_ids(deck) if id not in (child, parent)] == others


def test_another_process_goes_on_with_the_ids_that_were_listed(r, driver, open_deck, deck, batches):
    driver.enqueue("mail", TAGS)
    stats(deck, "mail")
    before = waiting_ids(deck)
    batches.append(deck._stopping.set)
    purge = start(deck, "delete", state="waiting", all=True)
    deck.close()
    deck.store.operations.update(purge.id, owned_until=0)
    driver.enqueue("mail", ["later"])
    heir = open_deck("")
    heir.start()
    assert (finished(heir, purge).changed, len(waiting_ids(heir))) == (12, 1)
    undo(heir, purge)
    assert waiting_ids(heir)[:12] == before


@pytest.mark.slow
def test_another_process_goes_on_behind_a_job_that_was_refused(r, driver, open_deck, deck, monkeypatch):
    WithDeadLetters().fail(driver, deck, "mail", TAGS)
    ids, apply = [each.id for each in messages(deck)], Batches.apply
    r.delete(f"rq:job:{ids[1]}", f"bull:mail:{ids[1]}")
    monkeypatch.setattr(
        Batches, "apply", lambda *given, **more: deck._stopping.set() or apply(*given, **more)
    )
    requeue = start(deck, "requeue", all=True)
    assert deck._stopping.wait(60)
    deck.close()
    deck.store.operations.update(requeue.id, owned_until=0)
    heir = open_deck("")
    heir.start()
    done = finished(heir, requeue)
    assert (done.changed, done.refused, waiting_ids(heir)) == (11, 1, ids[:1] + ids[2:])


def test_a_trim_keeps_the_newest(driver, deck, batches):
    driver.enqueue("mail", TAGS)
    stats(deck, "mail")
    before = waiting_ids(deck)
    assert (act(deck, "trim", keep=3).changed, waiting_ids(deck), bool(batches)) == (9, before[9:], True)


def test_the_manuals_redis_user_may_run_templates(r, server, driver, deck, open_deck, batches):
    WithDeadLetters().fail(driver, deck, "mail", TAGS)
    rules = re.findall(
        r"(?<= )\+[a-z|]+", "".join(re.findall(r"```text\nACL.*?```", MANUAL.read_text(), re.DOTALL))
    )
    r.execute_command("ACL", "SETUSER", "qdeck", "on", ">word", "~*", *rules)
    limited = open_deck("", url=server.url.replace("//", "//qdeck:word@"))
    assert undo(limited, act(limited, "delete", state="dead", all=True)).changed == 12
    assert (act(limited, "requeue", all=True).changed, len(list(filter(None, batches)))) == (12, 6)


def test_a_job_that_is_moved_to_the_front_does_not_hide_those_it_passed(r, driver, deck, batches):
    driver.enqueue("mail", TAGS)
    stats(deck, "mail")
    moved, line = waiting_ids(deck)[6], deck.catalog.find("mail").bins["waiting"][0]
    push = r.lpush if line.head == "left" else r.rpush
    batches.append(lambda: (r.lrem(line.key, 1, moved), push(line.key, moved)))
    done = act(deck, "delete", state="waiting", all=True)
    assert (done.changed, done.gone, waiting_ids(deck)) == (12, 0, [])


def test_both_copies_of_a_repeated_id_come_back(r, server, deck):
    RQDriver(server).enqueue("mail", TAGS)
    r.rpush("rq:queue:mail", r.lindex("rq:queue:mail", 3))
    stats(deck, "mail")
    before = waiting_ids(deck)
    assert undo(deck, act(deck, "delete", state="waiting", all=True)).refused == 0
    assert waiting_ids(deck) == before


@pytest.mark.parametrize("picked", [False, True])
def test_an_id_that_was_enqueued_again_on_another_queue_keeps_its_job(r, server, deck, picked):
    for name in ("mail", "other"):
        rq.Queue(name, connection=r).enqueue("os.getpid", job_id="sync-8")
    stats(deck, "mail")
    chosen = {"refs": refs(messages(deck, state="waiting"))} if picked else {"all": True}
    assert act(deck, "delete", state="waiting", **chosen).changed == 1
    assert [job.id for job in rq.Queue("other", connection=r).jobs] == ["sync-8"]


def test_jobs_that_compress_well_are_batched_by_their_real_size(r, server, deck, batches, monkeypatch):
    BullMQ6(server).enqueue("mail", TAGS)
    for id in range(1, 13):
        r.hset(f"bull:mail:{id}", "data", f'"{"a" * 600_000}"')
    stats(deck, "mail")
    before, restored, restore = snapshot(r), [], Batches.restore
    monkeypatch.setattr(Batches, "restore", lambda *given: restored.append(len(given[-1])) or restore(*given))
    undo(deck, act(deck, "delete", state="waiting", all=True))
    assert ([each.changed for each in batches], max(restored)) == ([2, 4, 6, 8, 10, 12], 1)
    assert snapshot(r)[b"bull:mail:7"] == before[b"bull:mail:7"]
