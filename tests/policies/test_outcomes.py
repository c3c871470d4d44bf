"""Policies beside workers that drop, hang, back off or are trimmed."""

import json
from collections import Counter

import pytest

from queues.errors import Conflict
from queues.messages.search import Filter
from queues.policies.breaker import HELD_WINDOWS, PROBE
from tests.frameworks.drivers.sidekiq import SidekiqDriver
from tests.support.operations import finished, numbered
from tests.support.policies import retry, runs, settled, standing
from tests.support.processes import eventually
from tests.support.workers import job

JOBS = [job(at) for at in range(1, 121)]


def restore_all(deck):
    policy, queue = standing(deck).policy, standing(deck).queue
    return finished(deck, deck.policies.restore(policy.id, queue, "ann"))


@pytest.mark.parametrize("bodies", [JOBS, [b"a", b"b"] * 60], ids=["ids", "equal"])
def test_what_a_crashing_worker_dropped_is_called_taken_and_restored_in_one_step(
    r, background, healing, working, bodies
):
    r.lpush("mail:dead", *bodies)
    working.down = True
    deck = healing(retry())
    background.until(lambda: standing(deck).state.breaker.backoff.failures)
    # From here on it pops each message, and nothing more is heard of it.
    working.down = False
    settled(background, deck)
    background.until(lambda: standing(deck).taken == 120)
    assert all(each.trash_until > deck.clock.now() + 86000 for each in runs(deck) if each.outcomes.taken)
    assert restore_all(deck).changed == 120
    assert (standing(deck).taken, standing(deck).words.state) == (0, "Stopped by ann.")
    assert Counter(r.lrange("mail:dead", 0, -1)) == Counter(bodies)


def test_sidekiq_jobs_that_a_killed_worker_had_popped_are_restored_as_they_were(
    server, r, background, healing
):
    driver = SidekiqDriver(server)
    r.set("test:failing", 1)
    driver.enqueue("mail", ["a", "b", "c"])
    with driver.worker("mail"):
        eventually(lambda: r.zcard("dead") == 3, 60)
    # The killed worker's list of its jobs would expire in a minute of Redis's own time.
    r.delete("processes", *r.keys("*:work*"))
    before, deck = r.zrange("dead", 0, -1, withscores=True), healing(retry(), queues=driver.config)
    for _ in before:
        background.until(lambda: r.rpop("queue:mail"))
    background.until(lambda: standing(deck).taken == 3)
    assert (restore_all(deck).changed, r.zrange("dead", 0, -1, withscores=True)) == (3, before)


def test_equal_messages_that_a_worker_takes_and_hangs_on_stop_it_after_the_probe(r, background, healing):
    r.lpush("mail:dead", *[b"ping"] * 100)
    deck = healing(retry())
    for _ in range(PROBE):
        background.until(lambda: r.lmove("mail", "mail:processing", "RIGHT", "LEFT"))
    background.until(lambda: standing(deck).state.facts.held == PROBE)
    background.stays(lambda: len(runs(deck)) == 1, 2 * HELD_WINDOWS * 5)
    r.delete("mail:processing")
    background.until(lambda: r.llen("mail") > PROBE)


@pytest.mark.parametrize(
    ("body", "rewrite"),
    [
        (lambda at: json.dumps({"to": at}), lambda body: json.dumps(json.loads(body) | {"attempts": 1})),
        (lambda at: f"mail {at}", lambda body: body + b"|try=1"),
    ],
    ids=["json", "text"],
)
def test_a_worker_that_rewrites_and_backs_off_does_not_let_it_drain_into_the_outage(
    r, background, healing, body, rewrite
):
    r.lpush("mail:dead", *map(body, range(100)))
    deck = healing(retry())
    for probes in (1, 2):
        for _ in range(PROBE):
            r.zadd("mail:delayed", {rewrite(background.until(lambda: r.rpop("mail"))): 2e9})
        background.stays(lambda probes=probes: len(runs(deck)) == probes, 20)
        failed = r.zrange("mail:delayed", 0, -1)
        r.pipeline().lpush("mail:dead", *failed).delete("mail:delayed").execute()
    background.until(lambda: len(runs(deck)) == 3)
    assert [each.total for each in runs(deck)] == [PROBE] * 3


def test_an_attempt_is_counted_only_for_a_message_that_was_sent(r, background, healing, working):
    r.lpush("mail:dead", *JOBS[:3])
    deck = healing(retry("10s", max_attempts=1))
    background.until(lambda: standing(deck).state.pending == 3)
    start = deck.operations.start

    def start_after_a_removal(*order, **more):
        r.lrem("mail:dead", 1, JOBS[0])
        deck.operations.start = start
        return start(*order, **more)

    deck.operations.start = start_after_a_removal
    settled(background, deck)
    r.lpush("mail:dead", JOBS[0])
    background.until(lambda: working.ran.total() == 3)
    settled(background, deck)
    assert standing(deck).state.requeued == sum(each.changed for each in runs(deck)) == 3


def test_after_a_rollback_its_count_is_that_of_the_activity(start_redis, background, healing):
    server = start_redis()
    r = server.client
    r.lpush("mail:dead", *JOBS)
    deck = healing(retry(), url=server.url)
    for _ in range(PROBE):
        background.until(lambda: r.rpop("mail"))
    r.save()
    background.until(lambda: standing(deck).state.requeued > PROBE)
    id = runs(deck)[1].id
    server.stop()
    server.start()
    background.until(lambda: deck.store.operations.get(id).status == "failed")
    background.until(lambda: r.llen("mail") and standing(deck).state.requeued == PROBE + r.llen("mail"))
    assert standing(deck).state.requeued == sum(each.changed for each in runs(deck))


def test_probes_that_die_again_are_no_new_dead_letters_and_others_are(r, background, healing, working):
    r.lpush("mail:dead", *JOBS)
    working.down = True
    deck = healing(retry(match="timeout"))

    def new():
        [stats] = deck.monitor.overview().queue_stats
        return stats.deaths.new if stats.deaths else 0

    background.until(lambda: standing(deck).state.breaker.backoff.failures == 3)
    r.lpush("mail:dead", job(900, "bad address"))
    assert background.until(new) == 1


def test_a_failure_that_resque_retry_may_have_retried_is_left_alone(r, background, healing):
    payload = {"class": "Charge", "args": [1]}
    record = {"failed_at": "2026/01/02 10:00:00 UTC", "payload": payload, "exception": "E", "error": "x"}
    r.sadd("resque:queues", "mail")
    r.rpush("resque:failed", json.dumps(record | {"backtrace": [], "worker": "h:1:mail", "queue": "mail"}))
    deck = healing(retry(), queues="")
    background.until(lambda: "It leaves 1 dead letter alone" in standing(deck).words.state)
    assert not runs(deck)


def test_retry_when_it_works_again_is_refused_while_all_policies_are_stopped(r, deck):
    r.lpush("mail:dead", *numbered(3))
    deck.policies.set_stopped(None, True, "ann")
    policy = deck.policies.until_it_works(deck.catalog.find("mail"), Filter(), {}, "ann")
    assert "All policies are stopped" in str(deck.policies.preview(policy).shares[0].problem)
    with pytest.raises(Conflict, match="All policies are stopped"):
        deck.policies.save(policy)


def test_the_last_of_some_equal_messages_is_restored_although_another_has_come_back(r, background, healing):
    r.lpush("mail:dead", *["ping"] * (PROBE + 1))
    deck = healing(retry(max_attempts=1))
    background.until(lambda: r.llen("mail") == PROBE)
    r.delete("mail")
    background.until(lambda: r.llen("mail") == 1)
    r.lpush("mail:dead", "ping")
    background.run(2)
    r.delete("mail")
    background.run(10)
    [policy] = deck.policies.listed()
    finished(deck, deck.policies.restore(policy.policy.id, deck.catalog.find("mail"), "tester"))
    assert r.llen("mail:dead") == PROBE + 1
